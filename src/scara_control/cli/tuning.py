"""The commands that help to choose a control law and its gains."""

from typing import Any

import click

from experiment_io.command_line import execute, out_option
from scara_control.cli.control import integral_option, law_option
from scara_control.cli.options import PROGRAM_HELP, robot_options, task_options


def _four(context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    try:
        values = [] if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"'{text}' is not a number, or four with commas") from None
    return values * 4 if len(values) == 1 else values or None


@click.command()
@click.option("--rate", type=float, metavar="HZ", help="Of the feedback. [default: the settings']")
@click.option(
    "--delay",
    "controller__expected_delay",
    type=float,
    metavar="SECONDS",
    help="From a measurement to its effort, motor lag included. [default: the settings']",
)
@click.option(
    "--kp",
    "controller__kp",
    callback=_four,
    metavar="GAINS",
    help="Position gains to judge: one, or shoulder,elbow,slide,wrist. [default: the present ones]",
)
@click.option("--kd", "controller__kd", callback=_four, metavar="GAINS", help="Velocity gains.")
@law_option
@integral_option
@out_option
@click.option("--robot", metavar="FILE", help="URDF, xacro or robot YAML. [default: the course's]")
@robot_options
@click.option("--settings", metavar="FILE", multiple=True, help="A parameter file, or a preset.")
def tune(**arguments: Any) -> None:
    """Judge the gains at a loop rate and delay, and propose robust ones.

    Writes tuned.yaml, to pass as --settings, and summary.json.

    \b
    Example:
      scara tune --rate 250 --delay 0.008 --out out/tune
    """
    execute("scara_control.commands.tune:tune", **arguments)


@click.command(epilog=PROGRAM_HELP)
@task_options
@click.option(
    "--plant-robot", metavar="FILE", help="The simulated arm's true model. [default: --robot]"
)
@click.option(
    "--controller",
    "laws",
    metavar="LAW",
    multiple=True,
    help="A law to compare. May be repeated. [default: all]",
)
def compare(**arguments: Any) -> None:
    """Simulate one task under several control laws, and report them side by side.

    Writes errors.csv, summary.json and report.html.

    \b
    Example:
      scara compare course --assumed-payload 0 --settings realistic --out out/compare
    """
    execute("scara_control.commands.compare:compare", **arguments)


# The list of laws takes the place of the options that choose one.
compare.params = [p for p in compare.params if not str(p.name).startswith("controller__")]

COMMANDS = (tune, compare)
