"""What ``scara plan``, ``sim`` and ``run`` do. ``setup`` holds the options of an `Experiment`."""

from pathlib import Path
from typing import Any

from experiment_io.console import print_facts, print_notes, progress_display
from experiment_io.errors import raise_fault
from experiment_io.progress import Progress
from experiment_io.results import REPORT_NAME, check_writable
from plant_ros.deployment import Deployment
from scara_control.planning.loading import load_program
from scara_control.reports.outcome import Outcome
from scara_control.simulation.experiment import Experiment
from scara_control.simulation.motion import Motion, prepare_motion
from scara_control.simulation.offline import simulate
from scara_control.simulation.online import run_on_nodes


def plan(program: str, out: Path, **setup: Any) -> None:
    with progress_display() as progress:
        outcome = Outcome.of(*_prepare(program, out, setup, progress))
    _finish(out, outcome)


def sim(program: str, out: Path, **setup: Any) -> None:
    with progress_display() as progress:
        experiment, motion = _prepare(program, out, setup, progress)
        log = simulate(experiment, motion, progress)
    _finish(out, Outcome.of(experiment, motion, log))
    raise_fault(log.fault)


def run(
    program: str, out: Path, namespace: str | None, lockstep: bool, attach: bool, **setup: Any
) -> None:
    deployment = Deployment.from_options("scara", namespace, lockstep, attach)
    with progress_display() as progress:
        # The nodes check the motion too, but this way nothing is started for one that fails.
        experiment, motion = _prepare(program, out, setup, progress)
        log = run_on_nodes(experiment, motion, deployment, progress)
    _finish(out, Outcome.of(experiment, motion, log))
    raise_fault(log.fault)


def _prepare(
    program: str, out: Path, setup: dict[str, Any], progress: Progress
) -> tuple[Experiment, Motion]:
    check_writable(out)
    experiment = Experiment.load(**setup)
    print_notes(experiment.robot.remarks)
    motion = prepare_motion(experiment, load_program(program), progress)
    print_notes(motion.notes)
    return experiment, motion


def _finish(out: Path, outcome: Outcome) -> None:
    with progress_display() as progress:
        progress("Writing the report", 0.0)
        # Matplotlib is slow to import, and neither a refusal nor the running loop needs it.
        from scara_control.reports.files import write_files

        facts = write_files(out, outcome)
    print_facts(outcome.title, facts | {"Report": str(out / REPORT_NAME)})
