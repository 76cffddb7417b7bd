"""Several runs side by side in one core's vector registers, from the same ticks as a single run."""

from collections.abc import Callable, Sequence

from loop_compiler.batched import Batched
from scara_control.simulation.closed_loop import ClosedLoop, Run, Steps

# Two AVX2 registers for each number, so that one is worked on while the other's result is due.
WIDTH = 8

# Starts up to `WIDTH` runs afresh.
Group = Callable[[], list[Steps]]


class SideBySide:
    """The general code serves every run. The code of `specialize` serves most, and is quicker."""

    def __init__(self, loop: ClosedLoop, example: Steps) -> None:
        self._ticks = loop.plain_ticks
        self._example = next(example)
        self._general = Batched(self._ticks, self._example, WIDTH)
        self._special: Batched | None = None

    def specialize(self, sample: Sequence[Group]) -> None:
        """Compile again, for the numbers that these runs share and the ways that they take."""
        for group in sample:
            _finish(self._general, group())
        common = self._general.specialization()
        self._special = Batched(self._ticks, self._example, WIDTH, common)

    def run(self, group: Group) -> list[Run]:
        runs = self._special and _finish(self._special, group())
        return runs or _finish(self._general, group()) or []


def _finish(ticks: Batched, runs: list[Steps]) -> list[Run] | None:
    """Return None if the code gives up."""
    waiting = {index: next(run) for index, run in enumerate(runs)}
    ended: dict[int, Run] = {}
    while waiting:
        if (results := ticks(list(waiting.values()))) is None:
            return None
        for index, result in zip(list(waiting), results, strict=True):
            try:
                waiting[index] = runs[index].send(result)
            except StopIteration as end:
                ended[index] = end.value
                del waiting[index]
    return [ended[index] for index in range(len(runs))]
