"""The ``scara`` command's options. `commands` does the work, imported late for a quick --help."""

from pathlib import Path
from typing import Any

import click

from experiment_io.command_line import CONTEXT, execute, node_options, options, out_option
from scara_control import __version__

_PROGRAM_HELP = (
    "PROGRAM is a YAML program, a waypoint table (t,x,y,z,yaw; t and yaw optional) or the name "
    "of a shipped program, such as 'course'."
)

_robot_options = options(
    click.option("--tool", metavar="LINK", help="The link that follows the path."),
    click.option("--xacro-args", metavar="'NAME:=VALUE ...'", help="Arguments of a xacro file."),
)
_task_options = options(
    click.argument("program"),
    out_option,
    click.option(
        "--robot", metavar="FILE", help="URDF, xacro or robot YAML. [default: the course's]"
    ),
    _robot_options,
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
        "--controller",
        type=click.Choice(["computed-torque"]),
        expose_value=False,
        help="The control law.",
    ),
    click.option("--settings", metavar="FILE", help="Rate and gains, over config/scara.yaml."),
)


@click.group(context_settings=CONTEXT)
@click.version_option(__version__, prog_name="scara")
def main() -> None:
    """Plan, simulate and run the motions of a SCARA.

    \b
    Example:
      scara sim course --out out/sim

    Exit status: 0 done, 2 bad input, 3 refused as impossible, 4 fault while running.
    """


@main.command(epilog=_PROGRAM_HELP)
@_task_options
def plan(**arguments: Any) -> None:
    """Plan a motion and check it against the robot's limits.

    Writes plan.csv, summary.json and report.html.

    \b
    Example:
      scara plan course --out out/plan
    """
    execute("scara_control.commands:plan", **arguments)


@main.command(epilog=_PROGRAM_HELP)
@_task_options
def sim(**arguments: Any) -> None:
    """Simulate the closed loop offline, without ROS.

    Writes log.csv, summary.json and report.html.

    \b
    Example:
      scara sim course --assumed-payload 0 --out out/sim
    """
    execute("scara_control.commands:sim", **arguments)


@main.command(epilog=_PROGRAM_HELP)
@_task_options
@node_options
def run(**arguments: Any) -> None:
    """Run the closed loop through four ROS 2 nodes.

    Starts planner, CLIK, controller and plant, a process each, and writes log.csv, summary.json
    and report.html.

    \b
    Example:
      scara run course --out out/run
    """
    execute("scara_control.commands:run", **arguments)


@main.command()
@click.argument("file", required=False)
@_robot_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON, and draw only with --out.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where workspace.png and report.html go. [default: out/robot]",
)
@click.option(
    "--starter",
    type=click.Path(path_type=Path),
    metavar="YAML",
    help="Write a robot YAML to fill in.",
)
def robot(**arguments: Any) -> None:
    """Say what was understood of a robot, and what is missing.

    FILE is a URDF, a xacro file or a robot YAML; without one, the course robot is shown.

    \b
    Example:
      scara robot my_arm.urdf --starter my_arm.yaml
    """
    execute("scara_control.robot_command:show_robot", **arguments)
