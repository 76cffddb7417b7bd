"""Find the stretches of a signal in which the arm rings freely.

Free ringing follows from its own past, by linear prediction. A tap does not, so it shows in what
the prediction misses, and nobody needs to say when it came.
"""

from typing import NamedTuple

import numpy as np

from scara_control.commissioning.signals import Signal
from scara_control.model.kinematics import Array

_HIGHEST_RATE, _DETECTION_RATE = 500.0, 125.0
_ORDER, _REWEIGHTINGS = 12, 6
# A tap is missed by this many times the usual, and by this share of the worst.
_OUTLIER, _OF_THE_WORST = 5.0, 0.02
# In s: left out before and after a tap, and the shortest and the longest stretch.
_BEFORE, _AFTER, _SHORTEST, _LONGEST = 0.03, 0.02, 0.3, 3.0
_MOST_STRETCHES = 24


class RingDown(NamedTuple):
    """Evenly spaced rows from ``start`` seconds of the log on, with a column for each channel."""

    start: float
    period: float
    values: Array

    @property
    def time(self) -> Array:
        return np.arange(len(self.values), dtype=np.float64) * self.period


def find_ring_downs(signal: Signal, at_rest: np.ndarray | None = None) -> list[RingDown]:
    """``at_rest`` says of each row whether the arm is in the pose that is asked about."""
    from scipy.interpolate import CubicSpline
    from scipy.ndimage import label

    even = np.arange(signal.time[0], signal.time[-1], signal.period)
    values = CubicSpline(signal.time, signal.values)(even)
    time, values = _averaged(even, values, 1 / (signal.period * _HIGHEST_RATE))
    period = float(time[1] - time[0])
    coarse_time, coarse = _averaged(time, values, 1 / (period * _DETECTION_RATE))
    taps = coarse_time[_is_unforeseen(coarse)]
    gaps = np.flatnonzero(np.diff(signal.time) > 4 * signal.period)
    taps = np.concatenate((taps, signal.time[gaps], signal.time[gaps + 1]))
    if at_rest is not None:
        taps = np.concatenate((taps, signal.time[~at_rest]))
    taps = np.sort(taps)
    is_free = np.searchsorted(taps, time - _AFTER) == np.searchsorted(taps, time + _BEFORE)
    is_free &= ~np.isin(np.searchsorted(signal.time, time) - 1, gaps)

    labels, count = label(is_free)
    found = []
    for rows in (np.flatnonzero(labels == number) for number in range(1, count + 1)):
        if len(rows) * period >= _SHORTEST:
            rows = rows[: round(_LONGEST / period)]
            found.append(RingDown(float(time[rows[0]]), period, values[rows]))
    strongest = sorted(found, key=lambda each: -each.values.var(axis=0).sum())[:_MOST_STRETCHES]
    return sorted(strongest, key=lambda each: each.start)


def _averaged(time: Array, values: Array, ratio: float) -> tuple[Array, Array]:
    size = max(int(ratio + 1e-6), 1)
    count = len(time) // size * size
    return time[:count:size], values[:count].reshape(count // size, size, -1).mean(axis=1)


def _is_unforeseen(values: Array) -> np.ndarray:
    if len(values) < 4 * _ORDER:
        return np.zeros(len(values), bool)
    # Differences are free of the offset, such as gravity's.
    steps = np.lib.stride_tricks.sliding_window_view(np.diff(values, axis=0), _ORDER + 1, axis=0)
    past, present, weights = steps[..., :-1], steps[..., -1], np.ones(len(steps))
    floor = 1e-4 * np.abs(present).max() + 1e-300
    for _ in range(_REWEIGHTINGS):
        rows = (past * weights[:, None, None]).reshape(-1, _ORDER)
        predictor = np.linalg.lstsq(rows, (present * weights[:, None]).ravel(), rcond=1e-9)[0]
        miss = np.linalg.norm(past @ predictor - present, axis=1)
        weights = 1 / np.hypot(miss, 2 * np.median(miss) + floor)
    limit = max(_OUTLIER * float(np.median(miss)), _OF_THE_WORST * float(miss.max()), floor)
    return np.pad(miss > limit, (_ORDER + 1, 0))
