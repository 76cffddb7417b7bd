"""One motion and one plant, under several control laws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from experiment_io.charts import Chart
from experiment_io.errors import InputError
from experiment_io.keywords import takes_keywords
from experiment_io.progress import Progress, no_progress
from experiment_io.result import Contents, Result
from scara_control.api.inputs import ProgramSource, input_files, with_law
from scara_control.api.keywords import CompareOptions
from scara_control.api.motion import prepare
from scara_control.api.results import PlanResult, RunResult
from scara_control.control.laws import LAW_NAMES, make_law
from scara_control.execution.experiment import Experiment
from scara_control.reports.comparison import comparison_contents, error_chart
from scara_control.reports.outcome import Outcome
from scara_control.settings.driver import TRAJECTORY
from scara_control.simulation import offline

if TYPE_CHECKING:
    from typing_extensions import Unpack

_WITH_INTEGRAL = "computed-torque+integral"


class Comparison(Result):
    """Each law's error over time, and its summary under ``summary["laws"]``."""

    SUMMARY_KEY, TABLE_NAME, FILE_NAMES = "ranking", "errors.csv", ()

    runs: Mapping[str, RunResult] = {}
    """Each law's whole run, by name. Empty for a comparison that was loaded from a folder."""

    @property
    def ranking(self) -> list[str]:
        """The laws from the least RMS error to the most. Those that faulted come last."""
        return list(self.summary["ranking"])

    def _charts(self) -> list[Chart]:
        return [error_chart(self.columns)]


@takes_keywords(CompareOptions)
def compare(
    program: ProgramSource | PlanResult,
    *,
    controller: Sequence[object] | Mapping[str, object] = (),
    progress: Progress = no_progress,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Simulate one motion under several control laws, with the same plant and the same noise.

    ``controller`` lists the laws, each as for `simulate`, or maps names of your choice to them. By
    default all shipped laws are compared. The other keywords are the options of ``scara compare``.
    """
    experiment, motion = prepare(program, options, progress)
    if experiment.settings.driver.driver == TRAJECTORY:
        raise InputError("the settings", "name a position servo, which uses no control law of ours")
    variants = _variants(experiment, controller or sorted((*LAW_NAMES, _WITH_INTEGRAL)))
    logs = {name: offline.simulate(each, motion, progress) for name, each in variants.items()}
    inputs = input_files(experiment, motion.plan.program)

    def contents() -> Contents:
        outcomes = {name: Outcome.of(variants[name], motion, log) for name, log in logs.items()}
        return replace(comparison_contents(outcomes), inputs=inputs)

    result = Comparison(contents)
    result.runs = {name: RunResult.of(variants[name], motion, log) for name, log in logs.items()}
    return result


def _variants(experiment: Experiment, laws: object) -> dict[str, Experiment]:
    if isinstance(laws, Mapping):
        return {str(name): _variant(experiment, law) for name, law in laws.items()}
    if isinstance(laws, str | Path) or not isinstance(laws, Sequence):
        laws = [laws]
    variants: dict[str, Experiment] = {}
    for law in laws:
        variant = _variant(experiment, law)
        name = make_law(variant.robot, variant.settings.controller).name
        name = _WITH_INTEGRAL if variant.settings.controller.integral else name
        if name in variants and (not isinstance(law, str) or variants[name] != variant):
            cause = f"two laws are called {name}; rename one, or give them as a dict by name"
            raise InputError("controller", cause)
        variants[name] = variant
    return variants


def _variant(experiment: Experiment, law: object) -> Experiment:
    settings, integral = experiment.settings, isinstance(law, str) and law == _WITH_INTEGRAL
    ki = settings.controller.ki if integral else None
    controller = replace(settings.controller, integral=integral, ki=ki)
    if isinstance(law, str) and law.partition("+")[0] in LAW_NAMES:
        controller = replace(controller, law_gains=None)
    experiment = replace(experiment, settings=replace(settings, controller=controller))
    return with_law(experiment, "computed-torque" if integral else law, None)
