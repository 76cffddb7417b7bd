"""What ``horseshoe sim``, ``run`` and ``sweep`` do. ``setup`` holds an `Experiment`'s options."""

import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import Any

from experiment_io.console import print_facts, progress_display
from experiment_io.errors import InputError, raise_fault
from experiment_io.progress import Progress
from experiment_io.results import REPORT_NAME, check_writable
from experiment_io.settings import build_settings
from horseshoe_sim.settings import GridSettings
from horseshoe_sim.simulation.experiment import Experiment
from horseshoe_sim.simulation.offline import ThrowLog, simulate
from horseshoe_sim.simulation.online import run_on_node
from horseshoe_sim.simulation.sweep import sweep_throws
from plant_ros.deployment import Deployment


def sim(out: Path, **setup: Any) -> None:
    check_writable(out)
    experiment = Experiment.load(**setup)
    with progress_display() as progress:
        log = simulate(experiment.scene, experiment.settings, progress)
    _finish(out, log)


def run(out: Path, namespace: str | None, lockstep: bool, attach: bool, **setup: Any) -> None:
    deployment = Deployment.from_options("horseshoe", namespace, lockstep, attach)
    check_writable(out)
    experiment = Experiment.load(**setup)
    with progress_display() as progress:
        log = run_on_node(experiment, deployment, progress)
    _finish(out, log)
    raise_fault(log.fault)


def sweep(out: Path, **setup: Any) -> None:
    check_writable(out)
    values = {field.name: setup.pop(field.name) for field in dataclasses.fields(GridSettings)}
    grid, experiment = build_settings(GridSettings, values, "sweep"), Experiment.load(**setup)
    if not experiment.settings.drag:
        raise InputError("--drag", "a sweep needs drag, because only a shoe at rest is scored")
    with progress_display() as progress:
        result = sweep_throws(experiment.scene, experiment.settings, grid, progress)
    from horseshoe_sim.reports.ringer_map import TITLE, write_sweep

    print_facts(TITLE, write_sweep(out, result) | {"Report": str(out / REPORT_NAME)})


def _finish(out: Path, log: ThrowLog) -> None:
    with progress_display() as progress:
        others = [] if log.fault else _other_angles(log, progress)
        progress("Writing the report", 0.0)
        # Matplotlib is slow to import, and neither an error nor the running node needs it.
        from horseshoe_sim.reports.files import title, write_files

        facts = write_files(out, log, others)
    print_facts(title(log), facts | {"Report": str(out / REPORT_NAME)})


def _other_angles(log: ThrowLog, progress: Progress) -> list[ThrowLog]:
    """Return the same throw from five more start angles, but for any that starts in the stake."""
    others = []
    for turn in range(60, 360, 60):
        progress("Throwing at other angles", turn / 360)
        settings = dataclasses.replace(log.settings, angle=log.settings.angle + turn)
        with suppress(InputError):
            others.append(simulate(log.scene, settings))
    return others
