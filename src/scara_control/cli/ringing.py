"""The commands for an arm that rings or lags."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

import scara_control as api
from experiment_io.command_line import command_context
from scara_control.cli.collisions import showing_collisions
from scara_control.cli.commissioning import loaded_robot_options
from scara_control.cli.options import PROGRAM_HELP, cell_option, read_numbers, task_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from scara_control.api.keywords import CellOptions, LoadOptions, TaskOptions

_at_option = partial(click.option, "--at", callback=read_numbers, metavar="Q1,Q2,...")
_topic_option = click.option("--topic", help="The bag's topic. [default: the fullest that fits]")


@click.command()
@loaded_robot_options
@cell_option
@_at_option(help="The joints' pose, from base to tool. [default: mid-range, with a square elbow]")
@click.option("--strength", default=1.0, show_default=True, metavar="FACTOR", help="Of the taps.")
@command_context()
def tap(out: Path, at: list[float] | None, strength: float, **robot: Unpack[CellOptions]) -> None:
    """Write a program of small taps that make the arm ring.

    Writes program.yaml, to run like any other and then give its log to `scara resonance`. The tool
    moves by a few millimetres, inside the limits and clear of the --cell.

    \b
    Example:
      scara tap --robot light --out out/tap
    """
    from experiment_io.command import produce

    work = partial(api.tap, at=at, strength=strength, **robot)
    with showing_collisions(out):
        produce(api.Excitation, lambda progress: work(progress=progress), out)


@click.command()
@click.argument("log")
@loaded_robot_options
@click.option(
    "--signal",
    type=click.Choice(["acceleration", "effort", "position"]),
    help="What to read from the log. [default: the first of these that it has]",
)
@_topic_option
@_at_option(help="The pose that `scara tap` was given, for a log that has no joints.")
@command_context()
def resonance(
    log: str,
    out: Path,
    signal: str | None,
    topic: str | None,
    at: list[float] | None,
    **robot: Unpack[LoadOptions],
) -> None:
    """Find the frequencies at which the arm rings, their damping, and its stiffness.

    LOG is a CSV file with the columns t,ax,ay,az, or t and tau.JOINT or q.JOINT. It may also be a
    ROS 2 bag of Imu or JointState. Writes robot.yaml, with which motions are shaped, and
    spectrum.csv, summary.json and report.html.

    \b
    Example:
      scara resonance out/tapped/log.csv --robot light --out out/resonance
    """
    from experiment_io.command import produce

    work = partial(api.resonance, log, signal=signal, topic=topic, at=at, **robot)
    produce(api.Resonances, lambda progress: work(progress=progress), out)


@click.command(epilog=PROGRAM_HELP)
@task_options
@click.argument("log")
@_topic_option
@command_context()
def learn(
    program: str, log: str, out: Path, topic: str | None, **options: Unpack[TaskOptions]
) -> None:
    """Turn the log of a run into a correction for the program's next run.

    LOG is a CSV file with the columns t and q.JOINT, at 100 Hz or more, or a ROS 2 bag. Give the
    options that the run had, with its --correction if it had one. Writes correction.csv,
    summary.json and report.html.

    \b
    Example:
      scara learn course out/sim/log.csv --out out/learn
    """
    from experiment_io.command import produce

    work = partial(api.learn, program, log, topic=topic, **options)
    produce(api.Learning, lambda progress: work(progress=progress), out)
