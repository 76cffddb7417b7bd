"""What ``scara compare`` does: one motion and one plant, under several control laws."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiment_io.console import print_notes, progress_display
from experiment_io.outputs import Outputs
from scara_control.control.laws import LAW_NAMES
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.reports.outcome import Outcome
from scara_control.simulation.offline import simulate

WITH_INTEGRAL = "computed-torque+integral"
VARIANT_NAMES = sorted((*LAW_NAMES, WITH_INTEGRAL))


def compare(program: str, out: Path, laws: Sequence[str], **setup: Any) -> None:
    """A law that faults is a result like any other, and does not fail the command."""
    outputs, outcomes = Outputs(out), {}
    with progress_display() as progress:
        experiment = Experiment.load(**setup)
        print_notes(experiment.robot.remarks)
        motion = prepare_motion(experiment, load_program(program), progress)
        print_notes(motion.notes)
        for name in dict.fromkeys(laws or VARIANT_NAMES):
            variant = _with_law(experiment, name)
            outcomes[name] = Outcome.of(variant, motion, simulate(variant, motion, progress))
    title = f"{motion.plan.program.name} on {experiment.robot.name}, control laws compared"
    with outputs.writing(title) as facts:
        from scara_control.reports.comparison import write_comparison

        facts |= write_comparison(out, title, outcomes)


def _with_law(experiment: Experiment, name: str) -> Experiment:
    controller, integral = experiment.settings.controller, name == WITH_INTEGRAL
    ki = controller.ki if integral else None
    controller = replace(controller, law=name.partition("+")[0], integral=integral, ki=ki)
    return replace(experiment, settings=replace(experiment.settings, controller=controller))
