"""The commands that find a robot's dynamics from its motion."""

import math
from typing import Any

import click

from experiment_io.command_line import Decorator, execute, options, out_option
from scara_control.cli.options import robot_options


class _Range(click.FloatRange):
    """Click's own lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("must be a number.", param, ctx)
        return number


_common_options = options(
    out_option,
    click.option(
        "--robot",
        metavar="FILE",
        help="URDF, xacro or robot YAML; it needs no inertials. [default: the course's]",
    ),
    robot_options,
    click.option(
        "--payload",
        type=float,
        metavar="KG",
        help="The known load during the motion. [default: the robot file's, or none]",
    ),
)


def _share(*names: str, default: float, help: str) -> Decorator:
    kind = _Range(0.05, 1)
    return click.option(
        *names, type=kind, default=default, show_default=True, metavar="SHARE", help=help
    )


@click.command()
@_common_options
@click.option(
    "--duration",
    type=_Range(2, 600),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="About how long the motion lasts.",
)
@_share("--speed", "speed_share", default=0.5, help="Of the speed and acceleration limits.")
@_share("--range", "range_share", default=0.8, help="Of each joint's range, about its middle.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another gives another motion.")
def excite(**arguments: Any) -> None:
    """Write a program whose log shows a robot's masses and friction.

    Writes program.yaml, to run like any other and then give its log to `scara identify`. It stays
    inside the joints' limits, but knows of no obstacle.

    \b
    Example:
      scara excite --duration 10 --out out/excite
    """
    execute("scara_control.commands.excite:excite", **arguments)


@click.command()
@click.argument("log")
@_common_options
@click.option(
    "--validate",
    metavar="LOG",
    help="Another log, with the same load, to test on. [default: a quarter of LOG]",
)
@click.option("--topic", help="The bag's JointState topic. [default: the fullest with efforts]")
@click.option(
    "--smoothing",
    type=_Range(0.002, 0.5),
    default=0.02,
    show_default=True,
    metavar="SECONDS",
    help="The filter's width; more suits coarse encoders and slow motions.",
)
def identify(**arguments: Any) -> None:
    """Fit masses and friction to a log of positions and efforts.

    LOG is a CSV file with the columns t, q.JOINT and tau.JOINT, or a ROS 2 bag of JointState.
    Writes robot.yaml, summary.json and report.html.

    \b
    Example:
      scara identify out/sim/log.csv --out out/identify
    """
    execute("scara_control.commands.identify:identify", **arguments)


COMMANDS = (excite, identify)
