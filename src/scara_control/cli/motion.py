"""The commands that take one program through one motion."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

import scara_control as api
from experiment_io.command_line import bag_option, command_context, no_wait_option, node_options
from motion_view.command_line import view_option
from scara_control.cli.collisions import showing_collisions
from scara_control.cli.options import (
    PROGRAM_HELP,
    driver_options,
    law_options,
    loop_options,
    read_numbers,
    rounds_option,
    task_options,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from experiment_io.progress import Progress
    from experiment_io.result import Result
    from motion_view.viewer import Viewer
    from scara_control.api.keywords import PlanOptions, RunOptions, SimulateOptions


@click.command(epilog=PROGRAM_HELP)
@task_options
@law_options
@view_option
@command_context()
def plan(program: str, out: Path, view: bool, **options: Unpack[PlanOptions]) -> None:
    """Plan a motion and check it against the robot's limits.

    Writes plan.csv, summary.json and report.html.

    \b
    Example:
      scara plan course --out out/plan
    """
    from motion_view.viewer import run_experiment

    def work(progress: Progress, _: Viewer) -> api.PlanResult:
        return api.plan(program, progress=progress, **options)

    with showing_collisions(out):
        run_experiment(api.PlanResult, work, out, view, bag=False)


@click.command(epilog=PROGRAM_HELP)
@task_options
@law_options
@loop_options
@rounds_option
@click.option(
    "--start",
    metavar="A,B,C,D",
    callback=read_numbers,
    help="The joints' first positions, from base to tool. [default: the program's start]",
)
@click.option(
    "--new-target",
    "new_targets",
    type=(float, str),
    multiple=True,
    metavar="SECONDS PROGRAM",
    help="At that time, this program takes over without a stop. May be repeated.",
)
@click.option("--inputs", metavar="FILE", help="A table of t and each input's 0 or 1.")
@click.option("--parts", metavar="FILE", help="A table of t, x, y and yaw: what the camera sees.")
@click.option(
    "--duration",
    type=float,
    metavar="SECONDS",
    help="End a program that reacts after this time. [default: 60 for 'repeat: forever']",
)
@view_option
@bag_option
@command_context()
def sim(
    program: str,
    out: Path,
    start: list[float] | None,
    new_targets: list[tuple[float, str]],
    inputs: str | None,
    parts: str | None,
    duration: float | None,
    view: bool,
    bag: bool,
    **options: Unpack[SimulateOptions],
) -> None:
    """Simulate the closed loop offline, without ROS.

    Writes log.csv, summary.json and report.html.

    \b
    Example:
      scara sim course --assumed-payload 0 --out out/sim
    """
    from motion_view.viewer import run_experiment

    def work(progress: Progress, _: Viewer) -> api.RunResult:
        return api.simulate(
            program,
            start=start,
            new_targets=new_targets,
            inputs=inputs,
            parts=parts,
            duration=duration,
            progress=progress,
            **options,
        )

    with showing_collisions(out):
        run_experiment(api.RunResult, work, out, view, bag)


@click.command(epilog=PROGRAM_HELP)
@task_options
@law_options
@loop_options
@rounds_option
@view_option
@bag_option
@node_options
@no_wait_option
@click.option("--one-process", is_flag=True, default=None, help="Run all nodes in one process.")
@driver_options
@click.option("--recover", is_flag=True, help="Go on from where this program was stopped.")
@command_context()
def run(program: str, out: Path, view: bool, bag: bool, **options: Unpack[RunOptions]) -> None:
    """Run the closed loop through ROS 2 nodes, on the plant or on real hardware.

    Starts planner, CLIK, controller and plant, a process each, and writes log.csv, summary.json
    and report.html. With --driver, an outside driver takes the plant's place.

    \b
    Examples:
      scara run course --out out/run
      scara run course --driver trajectory --states /joint_states \\
          --commands /arm_controller/joint_trajectory --approach --dry-run
    """
    from motion_view.viewer import run_experiment

    def work(progress: Progress, viewer: Viewer) -> Result:
        return api.run(program, viewer=viewer, progress=progress, **options)

    dry_run = options.get("dry_run")
    kind: type[Result] = api.PlanResult if dry_run else api.RunResult
    with showing_collisions(out):
        run_experiment(kind, work, out, view, bag and not dry_run)
