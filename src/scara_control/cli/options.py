"""The options that several commands share. Each is the API's keyword of the same name."""

from typing import Any

import click

from experiment_io.command_line import options, out_option

PROGRAM_HELP = (
    "PROGRAM is a YAML program, a waypoint table (t,x,y,z,yaw; t and yaw optional), G-code, "
    "an Epson .pts file, or the name of a shipped program, such as 'course'."
)


def read_numbers(_: Any, __: Any, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"'{text}' is not a number, or several with commas") from None


def _read_gains(_: Any, __: Any, texts: tuple[str, ...]) -> dict[str, list[float] | None] | None:
    if not all("=" in text for text in texts):
        raise click.BadParameter("must be NAME=VALUE, as in stiffness=300")
    pairs = (text.split("=", 1) for text in texts)
    return {name.strip(): read_numbers(_, __, value) for name, value in pairs} or None


def _read_names(_: Any, __: Any, text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


description_options = options(
    click.option("--tool", metavar="LINK", help="The link that follows the path."),
    click.option("--xacro-args", metavar="'NAME:=VALUE ...'", help="Arguments of a xacro file."),
)
robot_options = options(
    click.option(
        "--robot",
        metavar="FILE",
        help="URDF, xacro, robot YAML, or a shipped robot: light, light-elastic or belt. "
        "[default: course]",
    ),
    description_options,
)
cell_option = click.option(
    "--cell", metavar="FILE", help="The obstacles around the arm, or the shipped 'workcell'."
)
settings_option = click.option(
    "--settings",
    metavar="FILE",
    multiple=True,
    help="A parameter file, or a shipped preset, over config/scara.yaml. May be repeated.",
)
task_options = options(
    click.argument("program"),
    out_option,
    robot_options,
    cell_option,
    click.option(
        "--payload", type=float, metavar="KG", help="The true load. [default: the robot file's]"
    ),
    click.option(
        "--assumed-payload",
        type=float,
        metavar="KG",
        help="The load that the controller and the check are told. [default: the true one]",
    ),
    click.option(
        "--timing",
        type=click.Choice(["program", "fastest"]),
        help="The program's own times, or the fastest that the joints allow. [default: program]",
    ),
    click.option(
        "--effort-reserve",
        type=float,
        metavar="SHARE",
        help="The share of each effort limit to keep back for feedback. [default: 0.1 for the "
        "fastest timing in a closed loop, else 0]",
    ),
    click.option(
        "--continuous-duty/--no-continuous-duty",
        default=None,
        help="Slow the moves until the motors keep their rated efforts, were the program repeated "
        "for ever. [default: on]",
    ),
    click.option(
        "--shape",
        metavar="HZ",
        help="Shape the motion against ringing at this frequency. 'model' uses the robot's "
        "stiffness, and 'off' does not shape. [default: as the robot file says]",
    ),
    click.option(
        "--shaper",
        type=click.Choice(["zvd", "zv", "ei"]),
        help="The kind of shaper for a frequency. [default: zvd]",
    ),
    click.option("--correction", metavar="FILE", help="A correction.csv from `scara learn`."),
    click.option(
        "--seed",
        type=int,
        metavar="N",
        help="Chooses the simulated plant's noise and model errors.",
    ),
    settings_option,
)
integral_option = click.option(
    "--integral/--no-integral", default=None, help="Add integral action to computed-torque."
)
law_options = options(
    click.option(
        "--controller",
        metavar="LAW",
        help="The control law: computed-torque, adaptive, pd, or your own .py file. "
        "[default: computed-torque]",
    ),
    click.option(
        "--gain",
        "gains",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_read_gains,
        help="A gain of the law: kp, kd or ki, or one of your own law's. May be repeated.",
    ),
    integral_option,
)
rounds_option = click.option(
    "--rounds",
    default=1,
    metavar="N",
    help="Run N times, and learn from each run. Keeps the best log, with its correction.csv.",
)
loop_options = options(
    click.option(
        "--speed", type=float, metavar="PERCENT", help="The speed override. [default: 100]"
    ),
    click.option(
        "--closed-loop-clik",
        is_flag=True,
        default=None,
        help="Close the inverse kinematics' loop on the measured arm.",
    ),
    click.option(
        "--plant-robot", metavar="FILE", help="The simulated arm's true model. [default: --robot]"
    ),
)
driver_options = options(
    click.option(
        "--driver",
        type=click.Choice(["trajectory", "effort"]),
        help="Drive outside hardware, in place of the plant. Read docs/hardware.md first.",
    ),
    click.option("--states", metavar="TOPIC", help="The driver's JointState."),
    click.option("--commands", metavar="TOPIC", help="The driver's input."),
    click.option(
        "--allow-effort",
        is_flag=True,
        default=None,
        help="Opt in to torques, of which the driver may keep the last for ever.",
    ),
    click.option(
        "--joints",
        metavar="A,B,C,D",
        callback=_read_names,
        help="The order of an array of efforts. [default: as the receiver says]",
    ),
    click.option(
        "--approach",
        is_flag=True,
        default=None,
        help="Move slowly to the program's start, if the arm is elsewhere.",
    ),
    click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing."),
)
