"""What ``horseshoe sim``, ``run`` and ``sweep`` do. ``setup`` holds an `Experiment`'s options."""

import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import Any

from experiment_io.console import progress_display
from experiment_io.errors import InputError, raise_fault
from experiment_io.outputs import Outputs
from experiment_io.progress import Progress
from experiment_io.settings import build_settings
from horseshoe_sim.settings import NAMESPACE, GridSettings
from horseshoe_sim.simulation.experiment import Experiment
from horseshoe_sim.simulation.offline import ThrowLog, simulate
from horseshoe_sim.simulation.online import run_on_node
from horseshoe_sim.simulation.sweep import sweep_throws
from horseshoe_sim.viewing import describe_stage
from motion_view.viewer import Viewer
from plant_ros.deployment import Deployment


def sim(out: Path, view: bool, bag: bool, **setup: Any) -> None:
    outputs, experiment = Outputs(out, bag), Experiment.load(**setup)
    with Viewer(view) as viewer:
        with progress_display() as progress:
            log = simulate(experiment.scene, experiment.settings, progress)
        _finish(outputs, viewer, log)


def run(
    out: Path,
    view: bool,
    bag: bool,
    namespace: str | None,
    lockstep: bool,
    attach: bool,
    **setup: Any,
) -> None:
    deployment = Deployment.from_options(NAMESPACE, namespace, lockstep, attach)
    outputs, experiment = Outputs(out, bag), Experiment.load(**setup)
    with Viewer(view) as viewer:
        with progress_display() as progress:
            stage = describe_stage(experiment.scene, experiment.settings)
            log = run_on_node(experiment, viewer.follow(stage, deployment, progress), progress)
        _finish(outputs, viewer, log)


def sweep(out: Path, **setup: Any) -> None:
    outputs = Outputs(out)
    values = {field.name: setup.pop(field.name) for field in dataclasses.fields(GridSettings)}
    grid, experiment = build_settings(GridSettings, values, "sweep"), Experiment.load(**setup)
    if not experiment.settings.drag:
        raise InputError("--drag", "a sweep needs drag, because only a shoe at rest is scored")
    with progress_display() as progress:
        result = sweep_throws(experiment.scene, experiment.settings, grid, progress)
    from horseshoe_sim.reports.ringer_map import TITLE, write_sweep

    with outputs.writing(TITLE) as facts:
        facts |= write_sweep(out, result)


def _finish(outputs: Outputs, viewer: Viewer, log: ThrowLog) -> None:
    with progress_display() as progress:
        others = [] if log.fault else _other_angles(log, progress)
    with outputs.writing(log.title) as facts:
        from horseshoe_sim.reports.files import write_files

        facts |= write_files(outputs.folder, log, others, outputs.bag)
    viewer.replay(outputs.folder, log.fault)
    raise_fault(log.fault)


def _other_angles(log: ThrowLog, progress: Progress) -> list[ThrowLog]:
    """Return the same throw from five more start angles, but for any that starts in the stake."""
    others = []
    for turn in range(60, 360, 60):
        progress("Throwing at other angles", turn / 360)
        settings = dataclasses.replace(log.settings, angle=log.settings.angle + turn)
        with suppress(InputError):
            others.append(simulate(log.scene, settings))
    return others
