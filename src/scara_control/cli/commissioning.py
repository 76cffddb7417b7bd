"""The commands that find a robot's geometry, its dynamics and its gains."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

import scara_control as api
from experiment_io.command_line import command_context, options, out_option
from scara_control.cli.collisions import showing_collisions
from scara_control.cli.options import (
    cell_option,
    integral_option,
    read_numbers,
    robot_options,
    settings_option,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from scara_control.api.keywords import CellOptions, LoadOptions, RobotOptions, TuneOptions

loaded_robot_options = options(
    out_option,
    robot_options,
    click.option(
        "--payload",
        type=float,
        metavar="KG",
        help="The known load during the motion. [default: the robot file's, or none]",
    ),
)
_option = partial(click.option, show_default=True)


@click.command()
@click.argument("table")
@out_option
@robot_options
@command_context()
def calibrate(table: str, out: Path, **robot: Unpack[RobotOptions]) -> None:
    """Fit link lengths, joint zeros and the tool's offset to touches of points.

    TABLE is a CSV file with a row for each touch: q.JOINT for each joint, and the point's x, y and
    z. Without those three, touch one point with both elbows. Writes robot.yaml, errors.csv,
    summary.json and report.html.

    \b
    Example:
      scara calibrate config/touches.csv --out out/calibrate
    """
    from experiment_io.command import produce

    produce(api.Calibration, lambda _: api.calibrate(table, **robot), out)


@click.command()
@loaded_robot_options
@cell_option
@_option("--duration", default=30.0, metavar="SECONDS", help="About how long the motion lasts.")
@_option("--speed", default=0.5, metavar="SHARE", help="Of the speed and acceleration limits.")
@_option("--range", default=0.8, metavar="SHARE", help="Of each joint's range, about its middle.")
@_option("--seed", default=0, metavar="N", help="Another gives another motion.")
@command_context()
def excite(
    out: Path, duration: float, speed: float, range: float, seed: int, **robot: Unpack[CellOptions]
) -> None:
    """Write a program whose log shows a robot's masses and friction.

    Writes program.yaml, to run like any other and then give its log to `scara identify`. It stays
    inside the joints' limits, and clear of the --cell. The robot needs no inertials.

    \b
    Example:
      scara excite --duration 10 --out out/excite
    """
    from experiment_io.command import produce

    work = partial(api.excite, duration=duration, speed=speed, range=range, seed=seed, **robot)
    with showing_collisions(out):
        produce(api.Excitation, lambda progress: work(progress=progress), out)


@click.command()
@click.argument("log")
@loaded_robot_options
@click.option(
    "--validate",
    metavar="LOG",
    help="Another log, with the same load, to test on. [default: a quarter of LOG]",
)
@click.option("--topic", help="The bag's JointState topic. [default: the fullest with efforts]")
@_option(
    "--smoothing",
    type=float,
    metavar="SECONDS",
    help="The filter's width. [default: 0.02, or more for a noisy log]",
)
@command_context()
def identify(
    log: str,
    out: Path,
    validate: str | None,
    topic: str | None,
    smoothing: float | None,
    **robot: Unpack[LoadOptions],
) -> None:
    """Fit masses and friction to a log of positions and efforts.

    LOG is a CSV file with the columns t, q.JOINT and tau.JOINT, or a ROS 2 bag of JointState.
    Writes robot.yaml, summary.json and report.html. The robot needs no inertials.

    \b
    Example:
      scara identify out/sim/log.csv --out out/identify
    """
    from experiment_io.command import produce

    work = partial(api.identify, log, validate=validate, topic=topic, smoothing=smoothing, **robot)
    produce(api.Identification, lambda progress: work(progress=progress), out)


@click.command()
@click.option("--rate", type=float, metavar="HZ", help="Of the feedback. [default: the settings']")
@click.option(
    "--delay",
    type=float,
    metavar="SECONDS",
    help="From a measurement to its effort, motor lag included. [default: the settings']",
)
@click.option(
    "--kp",
    callback=read_numbers,
    metavar="GAINS",
    help="Position gains to judge: one, or shoulder,elbow,slide,wrist. [default: the present ones]",
)
@click.option("--kd", callback=read_numbers, metavar="GAINS", help="Velocity gains.")
@click.option("--controller", metavar="LAW", help="computed-torque (the default), adaptive or pd.")
@integral_option
@out_option
@robot_options
@settings_option
@command_context()
def tune(out: Path, rate: float | None, **keywords: Unpack[TuneOptions]) -> None:
    """Judge the gains at a loop rate and delay, and propose robust ones.

    Writes tuned.yaml, to pass as --settings, and summary.json.

    \b
    Example:
      scara tune --rate 250 --delay 0.008 --out out/tune
    """
    from experiment_io.command import produce

    produce(api.Tuning, lambda _: api.tune(rate=rate, **keywords), out)
