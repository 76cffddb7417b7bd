"""The ``horseshoe`` command's options. The API does the work, and is imported late."""

from pathlib import Path
from typing import Any

import click

import horseshoe_sim as api
from experiment_io.command_line import (
    CONTEXT,
    Decorator,
    bag_option,
    command_context,
    node_options,
    options,
    out_option,
)
from experiment_io.settings import declarations
from horseshoe_sim.settings import GridSettings, ThrowSettings
from motion_view.command_line import view_command, view_option

_METAVARS = {
    "speed": "M/S",
    "spin": "RAD/S",
    "max_spin": "RAD/S",
    "angle": "DEG",
    "restitution": "E",
    "friction": "MU",
    "drag": "K",
    "duration": "S",
}


def _setting_options(settings_class: type, *left_out: str) -> Decorator:
    return options(
        *(
            click.option(
                f"--{declared.name.replace('_', '-')}",
                type=declared.kind,
                metavar=_METAVARS.get(declared.name, "N"),
                help=f"{declared.description}. [default: {declared.default:g}]",
            )
            for declared in declarations(settings_class)
            if declared.name not in left_out
        )
    )


_scene_option = click.option(
    "--scene", metavar="FILE", help="Shoe, stake and start, over config/horseshoe.yaml."
)
_throw_options = options(
    out_option, view_option, bag_option, _setting_options(ThrowSettings), _scene_option
)


@click.group(context_settings=CONTEXT)
@click.version_option(package_name="scara_control", prog_name="horseshoe")
def main() -> None:
    """Throw a horseshoe at its stake.

    \b
    Example:
      horseshoe sim --out out/sim

    Exit status: 0 done, 2 bad input, 4 fault while running.
    """


@main.command()
@_throw_options
@command_context()
def sim(out: Path, view: bool, bag: bool, **keywords: Any) -> None:
    """Simulate a throw offline, without ROS.

    Writes log.csv, summary.json and report.html.

    \b
    Example:
      horseshoe sim --angle 90 --restitution 1 --friction 0 --drag 0
    """
    from motion_view.viewer import run_experiment

    run_experiment(
        api.ThrowResult,
        lambda progress, _: api.simulate(progress=progress, **keywords),
        out,
        view,
        bag,
    )


@main.command()
@_throw_options
@node_options
@command_context()
def run(out: Path, view: bool, bag: bool, **keywords: Any) -> None:
    """Throw on the ROS 2 plant node, at 1 kHz.

    Writes log.csv, summary.json and report.html. The plant needs no commands, so with --lockstep
    it runs as fast as it can.

    \b
    Example:
      horseshoe run --out out/run
    """
    from motion_view.viewer import run_experiment

    run_experiment(
        api.ThrowResult,
        lambda progress, viewer: api.run(progress=progress, viewer=viewer, **keywords),
        out,
        view,
        bag,
    )


@main.command()
@out_option
@_setting_options(GridSettings)
@_setting_options(ThrowSettings, "angle", "spin")
@_scene_option
@command_context()
def sweep(out: Path, **keywords: Any) -> None:
    """Draw the map of ringers over start angle and spin.

    Writes runs.csv, summary.json and report.html.

    \b
    Example:
      horseshoe sweep --restitution 0.1 --out out/sweep
    """
    from experiment_io.command import produce

    produce(api.SweepResult, lambda progress: api.sweep(progress=progress, **keywords), out)


main.add_command(view_command("horseshoe"))
