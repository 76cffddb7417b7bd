"""When each sample of the feedback was taken, whatever its stamp is worth."""

import statistics

# A stamp that runs this much ahead of the sender's clock has jumped.
_LARGEST_LEAD_NS = 250_000_000
_SAMPLES_FOR_PERIOD = 30


class SampleClock:
    """Follows the stamps while they advance, and the times of sending while they do not."""

    def __init__(self) -> None:
        self._time_ns = 0
        self._last: tuple[int, int] | None = None
        self._steps: list[int] = []

    def place(self, stamp_ns: int, sent_ns: int) -> int:
        """Return the sample's time, which never decreases. With good stamps it is the stamp."""
        if self._last is None:
            self._time_ns = stamp_ns or sent_ns
        else:
            step, waited = stamp_ns - self._last[0], max(sent_ns - self._last[1], 0)
            if not 0 < step < waited + _LARGEST_LEAD_NS:
                step = waited
            self._time_ns += step
            if len(self._steps) < _SAMPLES_FOR_PERIOD:
                self._steps.append(step)
        self._last = stamp_ns, sent_ns
        return self._time_ns

    @property
    def period_ns(self) -> int | None:
        """The usual step of the first samples, or None until there are enough."""
        if len(self._steps) < _SAMPLES_FOR_PERIOD:
            return None
        return max(round(statistics.median(self._steps)), 1)
