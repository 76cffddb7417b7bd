"""From the numbers of runs to their rows of runs.csv."""

import csv
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from loop_compiler.lanes import LANES, LanesDifferError
from scara_control.control.law import Gains
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion
from scara_control.model.kinematics import Array
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.closed_loop import ClosedLoop, Run
from scara_control.simulation.sweep.together import may_go_together, run_together
from scara_control.simulation.sweep.variation import QUANTITIES, Case, Variation

# A batch is worth sending, and yet soon done: some tens of milliseconds.
_COMPILED_TICKS_PER_BATCH = 400_000
# Running side by side needs a second compilation, which only sweeps of this many ticks repay.
_TICKS_FOR_LANES = 40_000_000
_TRIAL_GROUPS = 6


class Batch(NamedTuple):
    """Consecutive runs, as lines of the table, and as its numbers and its faults apart."""

    text: str
    numbers: Array
    faults: list[str | None]


class Runner:
    def __init__(
        self,
        experiment: Experiment,
        motion: Motion,
        variation: Variation,
        runs: int,
        together: bool = False,
    ) -> None:
        self.experiment, self.motion, self.variation, self.runs = (
            experiment,
            motion,
            variation,
            runs,
        )
        # Whether runs are tried side by side.
        self.together = together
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
        return Runner, (self.experiment, self.motion, self.variation, self.runs, self.together)

    @property
    def header(self) -> str:
        return _lines([(*self.columns, "fault")])

    def batch_size(self, jobs: int) -> int:
        """The same runs go side by side, and so round alike, whatever the number of jobs."""
        size = _COMPILED_TICKS_PER_BATCH // len(self.motion.joints) if self.loop.compiled else 1
        group = LANES if self.together else 1
        return max(min(size, self.runs // jobs) // group, 1) * group

    def warm_up(self) -> None:
        """Compile or load the loops before the workers start, and choose between them."""
        cases = [self.variation.case(run) for run in range(_TRIAL_GROUPS * LANES)]
        self._run(cases[0])
        many = self.runs * len(self.motion.joints) >= _TICKS_FOR_LANES
        if many and may_go_together(
            self.loop, self.experiment.plant_robot, map(self._plant, cases)
        ):
            groups = [self._run_together(group) for group in _groups(cases)]
            self.together = 2 * groups.count(None) <= len(groups)

    def gains(self, case: Case) -> Gains:
        gains = self.loop.gains
        if case.kp == case.kd == 1:
            return gains
        kp, kd = [case.kp * k for k in gains.kp], [case.kd * k for k in gains.kd]
        return gains._replace(kp=tuple(kp), kd=tuple(kd))

    def __call__(self, numbers: range) -> Batch:
        cases = [self.variation.case(number) for number in numbers]
        runs: list[Run] = []
        for group in _groups(cases):
            joined = self._run_together(group) if self.together and len(group) == LANES else None
            runs += joined or map(self._run, group)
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

    def _plant(self, case: Case) -> PlantSettings:
        return PlantSettings(**vars(self.experiment.settings.plant) | plant_changes(case))

    def _run(self, case: Case) -> Run:
        return self.loop.run(case.payload, None, self._plant(case), self.gains(case))

    def _run_together(self, cases: Sequence[Case]) -> list[Run] | None:
        """Return None if the runs part ways."""
        steps = [self.loop.steps(c.payload, None, self._plant(c), self.gains(c)) for c in cases]
        try:
            return run_together(self.loop.law, steps)
        except LanesDifferError:
            return None


def _groups(cases: list[Case]) -> list[list[Case]]:
    return [cases[first : first + LANES] for first in range(0, len(cases), LANES)]


def plant_changes(case: Case) -> dict[str, Any]:
    """Return the plant's settings that a case replaces."""
    return {name: getattr(case, name) for name in ("seed", "load_factor", "model_error", "delay")}


def _lines(rows: list[tuple[Any, ...]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
