"""The commands that simulate one program many times."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

import scara_control as api
from experiment_io.command_line import Decorator, command_context
from experiment_io.errors import raise_fault
from scara_control.cli.options import (
    PROGRAM_HELP,
    law_options,
    loop_options,
    read_numbers,
    task_options,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from scara_control.api.keywords import CompareOptions, SweepOptions


@click.command(epilog=PROGRAM_HELP)
@task_options
@loop_options
@click.option(
    "--controller",
    metavar="LAW",
    multiple=True,
    help="A law to compare: computed-torque, computed-torque+integral, adaptive, pd, or your own "
    ".py file. May be repeated. [default: all that are shipped]",
)
@command_context()
def compare(
    program: str, out: Path, controller: tuple[str, ...], **options: Unpack[CompareOptions]
) -> None:
    """Simulate one task under several control laws, and report them side by side.

    Writes errors.csv, summary.json and report.html.

    \b
    Example:
      scara compare course --assumed-payload 0 --settings realistic --out out/compare
    """
    from experiment_io.command import produce

    work = partial(api.compare, program, controller=controller, **options)
    produce(api.Comparison, lambda progress: work(progress=progress), out)


def _range_option(name: str, text: str) -> Decorator:
    return click.option(f"--{name}-range", metavar="LOW,HIGH", callback=read_numbers, help=text)


@click.command(epilog=PROGRAM_HELP)
@click.option("--runs", default=1000, metavar="N", help="How many runs. [default: 1000]")
@_range_option("payload", "The true load, in kg. [default: 0.5 to 1.5 times --payload]")
@_range_option(
    "load-factor",
    "A factor on every true load. [default: 0.5,1.5 in place of the payload's range, for a "
    "program that picks up loads]",
)
@_range_option(
    "model-error",
    "The largest share by which masses, inertias and friction are off. [default: 0,0.2]",
)
@_range_option("delay", "The time that a command takes to reach the drives, in s.")
@_range_option("kp", "A factor on the position gains.")
@_range_option("kd", "A factor on the velocity gains.")
@click.option(
    "--jobs",
    type=int,
    metavar="N",
    help="How many processes. The results do not depend on it. [default: one per core]",
)
@task_options
@law_options
@loop_options
@command_context()
def sweep(program: str, out: Path, runs: int, **options: Unpack[SweepOptions]) -> None:
    """Simulate many runs with varied loads, model errors, delays or gains.

    Each run draws its values evenly from the ranges, as --seed decides. One number in place of a
    range holds that value. The controller is told the same load in all runs. Writes runs.csv,
    summary.json, report.html, and worst.yaml for the command that replays the worst run.

    \b
    Examples:
      scara sweep course --runs 2000 --out out/sweep
      scara sweep course --delay-range 0,0.02 --kd-range 0.5,1.5
    """
    from experiment_io.command import produce

    work = partial(api.sweep, program, runs=runs, **options)
    raise_fault(produce(api.SweepResult, lambda progress: work(progress=progress), out).fault)
