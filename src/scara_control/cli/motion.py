"""The commands that take one program through one motion."""

from typing import Any

import click

from experiment_io.command_line import execute, node_options
from scara_control.cli.options import PROGRAM_HELP, task_options


@click.command(epilog=PROGRAM_HELP)
@task_options
def plan(**arguments: Any) -> None:
    """Plan a motion and check it against the robot's limits.

    Writes plan.csv, summary.json and report.html.

    \b
    Example:
      scara plan course --out out/plan
    """
    execute("scara_control.commands:plan", **arguments)


@click.command(epilog=PROGRAM_HELP)
@task_options
def sim(**arguments: Any) -> None:
    """Simulate the closed loop offline, without ROS.

    Writes log.csv, summary.json and report.html.

    \b
    Example:
      scara sim course --assumed-payload 0 --out out/sim
    """
    execute("scara_control.commands:sim", **arguments)


@click.command(epilog=PROGRAM_HELP)
@task_options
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


COMMANDS = (plan, sim, run)
