"""What is remembered of a sweep's rows, in memory that does not grow beyond a bound."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.simulation.sweep.runner import Batch

# Runs are independent draws, so the first ones are a fair sample of any number of them.
SAMPLE_SIZE = 100_000
_PERCENTILES = {"p5": 5, "median": 50, "p95": 95, "p99": 99}
_NUMBER = re.compile(r"(?<![\w.])-?\d[\d.]*(e[-+]?\d+)?")


@dataclass
class FaultKind:
    """Faults that differ in their numbers alone."""

    first_run: int
    first_fault: str
    runs: int = 0


class Tally:
    """Counts, extremes and the worst run cover all rows, and percentiles the `sample`.

    The worst run has the largest peak error, among those that faulted if any did.
    """

    def __init__(self, columns: Sequence[str], sample_size: int = SAMPLE_SIZE) -> None:
        self._columns = {name: index for index, name in enumerate(columns)}
        self._sample = np.empty((sample_size, len(columns)))
        self._least, self._most = np.full(len(columns), np.inf), np.full(len(columns), -np.inf)
        self._kinds: dict[str, FaultKind] = {}
        self._worst_rank = (-1.0, 0.0)
        self.runs = self.faults = self.saturated = 0
        self.worst: dict[str, float] = {}
        self.worst_fault: str | None = None

    def add(self, batch: Batch) -> None:
        numbers, column = batch.numbers, self._columns
        room = self._sample[self.runs : self.runs + len(numbers)]
        room[:] = numbers[: len(room)]
        self._least = np.minimum(self._least, numbers.min(axis=0))
        self._most = np.maximum(self._most, numbers.max(axis=0))
        self.saturated += int(np.count_nonzero(numbers[:, column["saturated_ticks"]]))
        for run, fault in enumerate(batch.faults, self.runs):
            if fault:
                self._kinds.setdefault(_NUMBER.sub("", fault), FaultKind(run, fault)).runs += 1
                self.faults += 1
        ranks = list(map(tuple, numbers[:, [column["faulted"], column["peak_error_m"]]].tolist()))
        if (rank := max(ranks)) > self._worst_rank:
            row, self._worst_rank = ranks.index(rank), rank
            self.worst = dict(zip(column, numbers[row].tolist(), strict=True))
            self.worst_fault = batch.faults[row]
        self.runs += len(numbers)

    @property
    def fault_kinds(self) -> list[FaultKind]:
        return sorted(self._kinds.values(), key=lambda kind: -kind.runs)

    def sample(self, name: str) -> Array:
        return self._sample[: self.runs, self._columns[name]]

    def spread(self, name: str) -> dict[str, float]:
        index = self._columns[name]
        middle = np.percentile(self.sample(name), list(_PERCENTILES.values())).tolist()
        return {
            "min": float(self._least[index]),
            **dict(zip(_PERCENTILES, middle, strict=True)),
            "max": float(self._most[index]),
        }
