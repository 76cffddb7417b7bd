"""From the numbers of runs to their rows of runs.csv."""

import csv
import io
import threading
import uuid
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scara_control.control.law import Gains
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion
from scara_control.model.kinematics import Array
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.closed_loop import ClosedLoop, Steps
from scara_control.simulation.sweep.together import WIDTH, Group, SideBySide
from scara_control.simulation.sweep.variation import QUANTITIES, Case, Variation

# A batch is worth sending, and yet soon done: some tens of milliseconds.
_COMPILED_TICKS_PER_BATCH = 800_000
# A second compilation, for what the first runs have in common, pays from this many ticks.
_TICKS_TO_SPECIALIZE, _SAMPLE_RUNS = 5_000_000, 8 * WIDTH


class Batch(NamedTuple):
    """Consecutive runs, as lines of the table, and as its numbers and its faults apart."""

    text: str
    numbers: Array
    faults: list[str | None]


class Runner:
    def __init__(
        self, experiment: Experiment, motion: Motion, variation: Variation, runs: int
    ) -> None:
        self.experiment, self.motion = experiment, motion
        self.variation, self.runs = variation, runs
        self._identity = uuid.uuid4()
        self._side_by_side: SideBySide | None = None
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
        """Compiled code cannot be sent to a process, which makes its own, once for all batches."""
        return _restore, (self._identity, self.experiment, self.motion, self.variation, self.runs)

    @property
    def header(self) -> str:
        return _lines([(*self.columns, "fault")])

    def batch_size(self, jobs: int) -> int:
        """The same runs go side by side, and so round alike, whatever the number of jobs."""
        if not self.loop.compiled:
            return 1
        size = min(_COMPILED_TICKS_PER_BATCH // len(self.motion.joints), self.runs // jobs)
        return max(size // WIDTH, 1) * WIDTH

    def warm_up(self) -> None:
        """Compile the loop, if that pays. Do it before the workers start, and they share it."""
        if not self.loop.compiled:
            return
        self._side_by_side = SideBySide(self.loop, self._start([self.variation.case(0)])[0])
        if self.runs * len(self.motion.joints) >= _TICKS_TO_SPECIALIZE:
            sample = [self.variation.case(run) for run in range(min(_SAMPLE_RUNS, self.runs))]
            self._side_by_side.specialize(self._groups(sample))

    def gains(self, case: Case) -> Gains:
        gains = self.loop.gains
        if case.kp == case.kd == 1:
            return gains
        kp, kd = [case.kp * k for k in gains.kp], [case.kd * k for k in gains.kd]
        return gains._replace(kp=tuple(kp), kd=tuple(kd))

    def __call__(self, numbers: range) -> Batch:
        cases = [self.variation.case(number) for number in numbers]
        if self._side_by_side:
            runs = [run for group in self._groups(cases) for run in self._side_by_side.run(group)]
        else:
            runs = [self.loop.run(*self._arguments(case)) for case in cases]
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

    def _arguments(self, case: Case) -> tuple[float, None, PlantSettings, Gains]:
        plant = PlantSettings(**vars(self.experiment.settings.plant) | plant_changes(case))
        return case.payload, None, plant, self.gains(case)

    def _start(self, cases: Sequence[Case]) -> list[Steps]:
        return [self.loop.steps(*self._arguments(case)) for case in cases]

    def _groups(self, cases: Sequence[Case]) -> list[Group]:
        starts = range(0, len(cases), WIDTH)
        return [partial(self._start, cases[first : first + WIDTH]) for first in starts]


_restored: dict[uuid.UUID, Runner] = {}
_restoring = threading.Lock()


def _restore(identity: uuid.UUID, *arguments: Any) -> Runner:
    with _restoring:
        if identity not in _restored:
            runner = Runner(*arguments)
            runner.warm_up()
            _restored.clear()
            _restored[identity] = runner
        return _restored[identity]


def plant_changes(case: Case) -> dict[str, Any]:
    """Return the plant's settings that a case replaces."""
    return {name: getattr(case, name) for name in ("seed", "load_factor", "model_error", "delay")}


def _lines(rows: list[tuple[Any, ...]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
