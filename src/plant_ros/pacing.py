"""When a plant's ticks are due, on a clock that is handed in."""

import time
from collections.abc import Callable


def wall_clock() -> Callable[[], int]:
    """Return a clock that gives the time of day in ns, and never jumps."""
    offset_ns = time.time_ns() - time.monotonic_ns()
    return lambda: time.monotonic_ns() + offset_ns


class Pace:
    """The schedule of ticks. It slips by ``skipped_ns``, the time that is not made up for.

    A simulated clock reads 0 until it is first set, and goes back when a bag starts again. The
    schedule then begins anew.
    """

    def __init__(self, period_ns: int, now_ns: Callable[[], int]) -> None:
        self.skipped_ns = 0
        self._period_ns, self._now_ns = period_ns, now_ns
        self._epoch_ns = self._last_ns = now_ns()

    def stamp_ns(self, tick: int) -> int:
        return self._epoch_ns + tick * self._period_ns

    def is_stamp(self, stamp_ns: int, tick: int) -> bool:
        """Return whether this is the stamp of one of the states up to ``tick``."""
        return stamp_ns in range(self._epoch_ns, self.stamp_ns(tick) + 1, self._period_ns)

    def ticks_due(self, tick: int, most: int | None = None) -> int:
        """Return how many ticks are due after ``tick``. Any beyond ``most`` are skipped."""
        now_ns = self._now_ns()
        if now_ns < self._last_ns or not self._last_ns:
            self._epoch_ns, self.skipped_ns = now_ns - tick * self._period_ns, 0
        self._last_ns = now_ns
        due = (now_ns - self._epoch_ns - self.skipped_ns) // self._period_ns - tick
        if most is not None and due > most:
            self.skipped_ns += (due - most) * self._period_ns
            return most
        return due

    def real_time_factor(self, tick: int) -> float:
        """Return the simulated time over the clock's, since the start."""
        simulated_ns = tick * self._period_ns
        return simulated_ns / (simulated_ns + self.skipped_ns) if self.skipped_ns else 1.0
