"""From the numbers of runs to their rows of runs.csv."""

import csv
import io
from typing import Any, NamedTuple

import numpy as np

from scara_control.control.law import Gains
from scara_control.model.kinematics import Array
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.closed_loop import ClosedLoop, Run
from scara_control.simulation.experiment import Experiment
from scara_control.simulation.motion import Motion
from scara_control.sweep.variation import QUANTITIES, Case, Variation

# A batch is worth sending, and yet soon done: some tens of milliseconds.
_COMPILED_TICKS_PER_BATCH = 200_000


class Batch(NamedTuple):
    """Consecutive runs, as lines of the table, and as its numbers and its faults apart."""

    text: str
    numbers: Array
    faults: list[str | None]


class Runner:
    def __init__(
        self, experiment: Experiment, motion: Motion, variation: Variation, runs: int
    ) -> None:
        self.experiment, self.motion, self.variation, self.runs = (
            experiment,
            motion,
            variation,
            runs,
        )
        self.loop = ClosedLoop(experiment, motion, runs)
        robot = experiment.robot
        self._order = robot.chain_order
        self.joints = [robot.joints[role] for role in self._order]
        # The table's columns, but for the last, which is the fault in words.
        self.columns = (
            *("run", "seed", *(quantity.column for quantity in QUANTITIES)),
            *("peak_error_m", "rms_error_m", *(f"peak_effort.{j.name}" for j in self.joints)),
            *("saturated_ticks", "ticks", "faulted"),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled code cannot be sent to a process, which reads it from the cache instead."""
        return Runner, (self.experiment, self.motion, self.variation, self.runs)

    @property
    def header(self) -> str:
        return _lines([(*self.columns, "fault")])

    def batch_size(self, jobs: int) -> int:
        size = _COMPILED_TICKS_PER_BATCH // len(self.motion.joints) if self.loop.compiled else 1
        return max(min(size, self.runs // jobs), 1)

    def gains(self, case: Case) -> Gains:
        gains = self.loop.gains
        if case.kp == case.kd == 1:
            return gains
        kp, kd = [case.kp * k for k in gains.kp], [case.kd * k for k in gains.kd]
        return gains._replace(kp=tuple(kp), kd=tuple(kd))

    def run(self, case: Case) -> Run:
        plant = PlantSettings(**vars(self.experiment.settings.plant) | plant_changes(case))
        return self.loop.run(case.payload, None, plant, self.gains(case))

    def __call__(self, numbers: range) -> Batch:
        cases = [self.variation.case(number) for number in numbers]
        runs = [self.run(case) for case in cases]
        rows = [
            (
                *case,
                run.peak_error,
                run.rms_error,
                *[run.peak_effort[role] for role in self._order],
                run.saturated_ticks,
                run.ticks,
                int(run.fault is not None),
            )
            for case, run in zip(cases, runs, strict=True)
        ]
        faults = [run.fault for run in runs]
        text = _lines([(*row, fault) for row, fault in zip(rows, faults, strict=True)])
        return Batch(text, np.array(rows, float), faults)


def plant_changes(case: Case) -> dict[str, Any]:
    """Return the plant's settings that a case replaces."""
    return {name: getattr(case, name) for name in ("seed", "load_factor", "model_error", "delay")}


def _lines(rows: list[tuple[Any, ...]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
