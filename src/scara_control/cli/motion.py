"""The commands that take one program through one motion."""

from typing import Any

import click

from experiment_io.command_line import bag_option, execute, node_options, options
from motion_view.command_line import view_option
from scara_control.cli.driver import driver_options
from scara_control.cli.options import PROGRAM_HELP, task_options

_loop_options = options(
    click.option(
        "--speed",
        "supervisor__speed_override",
        type=click.FloatRange(1, 100),
        metavar="PERCENT",
        callback=lambda _, __, percent: percent and percent / 100,
        help="The speed override. [default: 100]",
    ),
    click.option(
        "--plant-robot", metavar="FILE", help="The simulated arm's true model. [default: --robot]"
    ),
    view_option,
    bag_option,
)


@click.command(epilog=PROGRAM_HELP)
@task_options
@view_option
def plan(**arguments: Any) -> None:
    """Plan a motion and check it against the robot's limits.

    Writes plan.csv, summary.json and report.html.

    \b
    Example:
      scara plan course --out out/plan
    """
    execute("scara_control.commands.motion:plan", **arguments)


@click.command(epilog=PROGRAM_HELP)
@task_options
@_loop_options
def sim(**arguments: Any) -> None:
    """Simulate the closed loop offline, without ROS.

    Writes log.csv, summary.json and report.html.

    \b
    Example:
      scara sim course --assumed-payload 0 --out out/sim
    """
    execute("scara_control.commands.motion:sim", **arguments)


@click.command(epilog=PROGRAM_HELP)
@task_options
@_loop_options
@node_options
@click.option(
    "--one-process",
    "loop__one_process",
    is_flag=True,
    default=None,
    help="Run all nodes in one process.",
)
@driver_options
def run(**arguments: Any) -> None:
    """Run the closed loop through ROS 2 nodes, on the plant or on real hardware.

    Starts planner, CLIK, controller and plant, a process each, and writes log.csv, summary.json
    and report.html. With --driver, an outside driver takes the plant's place.

    \b
    Examples:
      scara run course --out out/run
      scara run course --driver trajectory --states /joint_states \\
          --commands /arm_controller/joint_trajectory --approach --dry-run
    """
    execute("scara_control.commands.motion:run", **arguments)


COMMANDS = (plan, sim, run)
