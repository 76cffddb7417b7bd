"""The ``scara`` command's options. `commands` does the work, imported late for a quick --help."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scara_control import __version__

_PROGRAM_HELP = (
    "PROGRAM is a YAML program, a waypoint table (.csv with the columns t,x,y,z,yaw) or the name "
    "of a shipped program, such as 'course'."
)


def _finite_mass(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value >= 0):
        raise click.BadParameter(f"must be a mass of at least 0 kg, but is {value:g}")
    return value


def _task_options(command: Callable[..., None]) -> Callable[..., None]:
    folder = click.Path(path_type=Path)
    mass: dict[str, Any] = {"type": float, "metavar": "KG", "callback": _finite_mass}
    for option in reversed(
        (
            click.argument("program"),
            click.option(
                "--out",
                type=folder,
                metavar="DIR",
                help="Where the results go. [default: out/COMMAND]",
            ),
            click.option(
                "--robot", metavar="FILE", help="URDF or robot YAML. [default: the course robot]"
            ),
            click.option("--tool", metavar="LINK", help="The link that follows the path."),
            click.option("--payload", **mass, help="The true load. [default: the robot file's]"),
            click.option(
                "--assumed-payload",
                **mass,
                help="The load that the controller and the check are told. [default: the true one]",
            ),
            click.option(
                "--controller",
                type=click.Choice(["computed-torque"]),
                expose_value=False,
                help="The control law.",
            ),
            click.option(
                "--settings",
                metavar="FILE",
                help="Rate and gains, over those of config/scara.yaml.",
            ),
        )
    ):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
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
def plan(**options: Any) -> None:
    """Plan a motion and check it against the robot's limits.

    Writes plan.csv, summary.json and report.html.

    \b
    Example:
      scara plan course --out out/plan
    """
    _execute("plan", options)


@main.command(epilog=_PROGRAM_HELP)
@_task_options
def sim(**options: Any) -> None:
    """Simulate the closed loop offline, without ROS.

    Writes log.csv, summary.json and report.html.

    \b
    Example:
      scara sim course --assumed-payload 0 --out out/sim
    """
    _execute("sim", options)


@main.command(epilog=_PROGRAM_HELP)
@_task_options
@click.option("--lockstep", is_flag=True, help="Step when the command is there, not on the clock.")
@click.option("--namespace", metavar="NAME", help="The nodes' namespace. [default: a private one]")
@click.option("--attach", is_flag=True, help="Use the nodes that already run in --namespace.")
def run(**options: Any) -> None:
    """Run the closed loop through four ROS 2 nodes.

    Starts planner, CLIK, controller and plant, a process each, and writes log.csv, summary.json
    and report.html.

    \b
    Example:
      scara run course --out out/run
    """
    if options["attach"] and not options["namespace"]:
        raise click.UsageError("--attach needs the --namespace of the running nodes")
    if options["attach"] and options["lockstep"]:
        raise click.UsageError("with --attach, the running plant decides on lockstep")
    _execute("run", options)


def _execute(command: str, options: dict[str, Any]) -> None:
    from experiment_io.console import exit_on_error

    with exit_on_error():
        from scara_control import commands

        options["out"] = options["out"] or Path("out", command)
        getattr(commands, command)(commands.Request(**options))
