"""Measure the delay of a torque loop while it holds its arm.

A small random dither rides on the shoulder's effort. A driver that reports its efforts shows the
dither again, and the lag at which the two correlate is the delay of the whole loop. Of any other
driver only the way from its state to our command can be seen.
"""

import math
import random
from typing import NamedTuple

import numpy as np

_FEWEST_SAMPLES, _SHORTEST_NS = 150, 250_000_000
_LONGEST_DELAY_NS = 100_000_000
# A correlation counts from this many standard errors, and a lag from this fraction of the peak.
_SIGNIFICANT, _NEAR_PEAK = 4.5, 0.3
_JITTER_PERCENTILE = 98


class LoopDelay(NamedTuple):
    """In seconds. ``jitter`` is how much later than usual nearly all commands are at most."""

    delay: float
    jitter: float
    # Whether the way through the driver is included.
    echoed: bool

    def describe(self) -> str:
        way = "to the reported effort" if self.echoed else "to our command; the rest is not seen"
        delay, jitter = self.delay * 1e3, self.jitter * 1e3
        return f"{delay:.1f} ms from a state {way}, with {jitter:.1f} ms of jitter"


class DelayMeter:
    def __init__(self, period_ns: float) -> None:
        self._period_ns = period_ns
        self._random = random.Random(0)
        self._rows: list[tuple[int, int, float, float]] = []

    def dither(self, time_ns: int, latency_ns: int, reported_effort: float) -> float:
        """Note a state that is being answered, and return 1 or -1 for its command."""
        sign = self._random.choice((-1.0, 1.0))
        self._rows.append((time_ns, latency_ns, reported_effort, sign))
        return sign

    @property
    def done(self) -> bool:
        rows = self._rows
        return len(rows) >= _FEWEST_SAMPLES and rows[-1][0] - rows[0][0] >= _SHORTEST_NS

    def result(self) -> LoopDelay:
        period, first_ns = self._period_ns, self._rows[0][0]
        time, latency, reported, sign = np.array([(t - first_ns, *r) for t, *r in self._rows]).T
        # A command that is missing is the last one, held for longer.
        lateness = np.diff(time + latency) - period
        jitter = max(float(np.percentile(lateness, _JITTER_PERCENTILE)), 0.0) / 1e9
        if np.isfinite(reported).all() and np.ptp(reported) > 0:
            # A state reports the effort of the tick before it, so one period is no delay.
            delays = np.arange(0.0, _LONGEST_DELAY_NS, period)
            rows = np.searchsorted(time, time - delays[:, None] - period / 2) - 1
            standard = (reported - reported.mean()) / reported.std()
            correlation = np.where(rows >= 0, sign[rows], 0.0) @ standard / len(time)
            least = _SIGNIFICANT / math.sqrt(len(time))
            if correlation.max() > least:
                weights = correlation * (correlation > max(_NEAR_PEAK * correlation.max(), least))
                return LoopDelay(float(weights @ delays / weights.sum()) / 1e9, jitter, True)
        return LoopDelay(float(np.median(latency)) / 1e9, jitter, False)
