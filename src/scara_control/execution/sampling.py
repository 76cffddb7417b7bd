"""When each sample of the feedback was taken, whatever its stamp is worth."""

import statistics

# A stamp that runs this much ahead of the arrivals has jumped.
_LARGEST_LEAD_NS = 250_000_000
_SAMPLES_FOR_PERIOD = 30
# Messages come late and never early, so an early arrival says much more than a late one.
_LATE_WEIGHT, _EARLY_WEIGHT, _EARLIEST_SHARE = 0.03, 0.3, 0.2


class SampleClock:
    """Follows the stamps while they advance, and the smoothed arrivals while they do not.

    ``period_ns`` is the usual step of the first samples, or None until there are enough.
    """

    def __init__(self) -> None:
        self.period_ns: int | None = None
        self._time_ns = 0
        self._last: tuple[int, int] | None = None
        self._delay_ns = 0
        self._steps: list[int] = []

    def place(self, stamp_ns: int, arrived_ns: int) -> int:
        """Return the sample's time, which never decreases. With good stamps it is the stamp."""
        if self._last is None:
            self._time_ns = stamp_ns or arrived_ns
        else:
            step, waited = stamp_ns - self._last[0], max(arrived_ns - self._last[1], 0)
            if not 0 < step < waited + _LARGEST_LEAD_NS:
                step = self._smooth(waited)
            self._time_ns += step
            if self.period_ns is None:
                self._steps.append(step)
                if len(self._steps) == _SAMPLES_FOR_PERIOD:
                    self.period_ns = max(round(statistics.median(self._steps)), 1)
        self._last = stamp_ns, arrived_ns
        return self._time_ns

    def _smooth(self, waited_ns: int) -> int:
        """Return a step that is nearly a whole number of periods."""
        if self.period_ns is None:
            return waited_ns
        owed = self._delay_ns + waited_ns
        step = max(int(owed / self.period_ns + _EARLIEST_SHARE), 1) * self.period_ns
        step += round((owed - step) * (_LATE_WEIGHT if owed > step else _EARLY_WEIGHT))
        step = max(step, 0)
        self._delay_ns = owed - step
        return step
