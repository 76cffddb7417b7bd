"""The ``cart-pendulum`` command's options. The API does the work, and is imported late."""

import os
from pathlib import Path
from typing import Any

import click

import cart_pendulum_sim as api
from cart_pendulum_sim.options import OPTIONS, flag
from experiment_io.command_line import (
    CONTEXT,
    bag_option,
    command_context,
    no_wait_option,
    node_options,
    options,
    out_option,
)
from motion_view.command_line import view_command, view_option
from plant_ros.graph import NODE_ENVIRONMENT

_TASK_HELP = """\b
Tasks:
  free      No force. Shows that energy and momentum are kept.
  balance   LQR holds both up through a push, then moves the cart.
  swing-up  From both hanging to both balanced."""

_task_options = options(
    click.argument("task", type=click.Choice(["free", "balance", "swing-up"])),
    out_option,
    view_option,
    bag_option,
    *(click.option(flag(name), metavar=o.metavar, help=o.help) for name, o in OPTIONS.items()),
)


@click.group(context_settings=CONTEXT)
@click.version_option(package_name="scara_control", prog_name="cart-pendulum")
def main() -> None:
    """Swing up and balance two pendulums on one cart.

    \b
    Example:
      cart-pendulum sim swing-up --out out/swing-up

    Exit status: 0 done, 2 bad input, 3 refused as impossible, 4 fault while running.
    """
    # Before NumPy loads: BLAS threads only slow the optimiser's small matrices down.
    os.environ.update(NODE_ENVIRONMENT | dict(os.environ))


@main.command(epilog=_TASK_HELP)
@_task_options
@command_context()
def sim(out: Path, view: bool, bag: bool, **keywords: Any) -> None:
    """Simulate a task offline, without ROS.

    Writes log.csv, summary.json and report.html.

    \b
    Example:
      cart-pendulum sim swing-up --lengths 0.5,0.14 --out out/sim
    """
    from motion_view.viewer import run_experiment

    run_experiment(
        api.CartResult,
        lambda progress, _: api.simulate(progress=progress, **keywords),
        out,
        view,
        bag,
    )


@main.command(epilog=_TASK_HELP)
@_task_options
@node_options
@no_wait_option
@command_context()
def run(out: Path, view: bool, bag: bool, **keywords: Any) -> None:
    """Run a task through two ROS 2 nodes.

    Starts controller and plant, a process each, and writes log.csv, summary.json and report.html.

    \b
    Example:
      cart-pendulum run balance --out out/run
    """
    from motion_view.viewer import run_experiment

    run_experiment(
        api.CartResult,
        lambda progress, viewer: api.run(progress=progress, viewer=viewer, **keywords),
        out,
        view,
        bag,
    )


main.add_command(view_command("cart-pendulum"))
