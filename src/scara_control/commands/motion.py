"""What ``scara plan``, ``sim`` and ``run`` do. ``setup`` holds the options of an `Experiment`."""

from pathlib import Path
from typing import Any

from experiment_io.console import print_notes, progress_display
from experiment_io.errors import InputError, raise_fault
from experiment_io.outputs import Outputs
from motion_view.viewer import Viewer
from plant_ros.deployment import Deployment
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.programs.program import Program
from scara_control.reports.outcome import Outcome
from scara_control.reports.stage import describe_stage
from scara_control.ros.job import Job, describe_dry_run, prepare_job
from scara_control.ros.run import run_on_nodes
from scara_control.settings.driver import PLANT
from scara_control.simulation.offline import simulate


def plan(program: str, out: Path, view: bool, **setup: Any) -> None:
    outputs = Outputs(out, False)
    with Viewer(view) as viewer:
        with progress_display() as progress:
            experiment, loaded = _load(program, setup)
            motion = prepare_motion(experiment, loaded, progress, closed_loop=False)
            print_notes(motion.notes)
        _finish(outputs, viewer, Outcome.of(experiment, motion))


def sim(program: str, out: Path, view: bool, bag: bool, **setup: Any) -> None:
    outputs = Outputs(out, bag)
    with Viewer(view) as viewer:
        with progress_display() as progress:
            experiment, loaded = _load(program, setup)
            motion = prepare_motion(experiment, loaded, progress)
            print_notes(motion.notes)
            log = simulate(experiment, motion, progress)
        _finish(outputs, viewer, Outcome.of(experiment, motion, log))


def run(
    program: str,
    out: Path,
    view: bool,
    bag: bool,
    namespace: str | None,
    lockstep: bool,
    attach: bool,
    dry_run: bool,
    **setup: Any,
) -> None:
    outputs = Outputs(out, bag and not dry_run)
    with Viewer(view) as viewer:
        with progress_display() as progress:
            experiment, loaded = _load(program, setup)
            driven = experiment.settings.driver.driver != PLANT
            if (driven and lockstep) or (dry_run and not driven):
                cause = "a driver keeps its own time" if driven else "needs a --driver"
                raise InputError("--lockstep" if driven else "--dry-run", cause)
            deployment = Deployment.from_options("scara", namespace, lockstep, attach, driven)
            # The nodes check the motion too, but this way nothing is started for one that fails.
            if driven or attach:
                job = prepare_job(experiment, loaded, deployment, dry_run, progress)
            else:
                job = Job(prepare_motion(experiment, loaded, progress))
            motion, log = job.motion, None
            print_notes(motion.notes)
            if not dry_run:
                stage = describe_stage(experiment, motion.plan.task, motion.joints)
                deployment = viewer.follow(stage, deployment, progress)
                log = run_on_nodes(experiment, motion, deployment, progress)
        more = describe_dry_run(experiment, job) if dry_run else {}
        _finish(outputs, viewer, Outcome.of(experiment, motion, log), more)


def _load(program: str, setup: dict[str, Any]) -> tuple[Experiment, Program]:
    experiment = Experiment.load(**setup)
    print_notes(experiment.robot.remarks)
    return experiment, load_program(program)


def _finish(
    outputs: Outputs, viewer: Viewer, outcome: Outcome, more: dict[str, str] | None = None
) -> None:
    with outputs.writing(outcome.title) as facts:
        # Matplotlib is slow to import, and neither a refusal nor the running loop needs it.
        from scara_control.reports.files import write_files

        facts |= write_files(outputs.folder, outcome, outputs.bag) | (more or {})
    fault = outcome.log.fault if outcome.log else None
    viewer.replay(outputs.folder, fault)
    raise_fault(fault)
