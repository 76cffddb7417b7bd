"""The commands that talk to a running SCARA."""

from typing import Any

import click

from experiment_io.command_line import execute

_namespace = click.option(
    "--namespace", default="scara", show_default=True, metavar="NAME", help="The nodes' namespace."
)


@click.command()
@click.argument("program", required=False)
@click.option("--pose", metavar="X,Y,Z,YAW", help="Move the tool there, in place of a program.")
@click.option(
    "--speed",
    type=click.FloatRange(0, 100, min_open=True),
    default=25.0,
    show_default=True,
    metavar="PERCENT",
    help="The share of the limits that a move to a pose uses.",
)
@_namespace
def goal(**arguments: Any) -> None:
    """Send a program or a pose to running nodes, and wait for the result.

    Exits with 0 when it is done, 3 when it is refused and 4 when it is aborted. Ctrl-C stops the
    arm.

    \b
    Example:
      scara goal --pose 0.6,-0.5,0.3,0
    """
    execute("scara_control.commands.operate:goal", **arguments)


@click.command()
@click.argument("action", type=click.Choice(["stop", "reset", "pause", "resume", "speed"]))
@click.argument("percent", type=click.FloatRange(0, 100), required=False)
@_namespace
def tell(**arguments: Any) -> None:
    """Stop, reset, pause or resume a running SCARA, or set its speed in PERCENT.

    \b
    Example:
      scara tell speed 50
    """
    execute("scara_control.commands.operate:tell", **arguments)


COMMANDS = (goal, tell)
