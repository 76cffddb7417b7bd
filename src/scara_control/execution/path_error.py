"""Tell how late a servoed arm is from how far it is off its path."""

import numpy as np

from scara_control.model.kinematics import Array

_MOST_ROWS, _TRIED_LAGS, _ITERATIONS = 2000, 120, 4
# A driver that samples its trajectory a cycle ahead may seem early by this many seconds.
_EARLIEST = 0.02


def lag_and_path_error(
    time: Array, commanded: Array, measured: Array, longest: float
) -> tuple[float, Array]:
    """Return the delay that best explains the ``measured`` points, and their distances to the path.

    The delay is in s, and at most ``longest``. The path runs through the ``commanded`` points.
    """

    def at(points: Array, times: Array) -> Array:
        return np.column_stack([np.interp(times, time, column) for column in points.T])

    some = slice(None, None, len(time) // _MOST_ROWS + 1)
    lags = np.linspace(-_EARLIEST, longest, _TRIED_LAGS)
    for _ in range(2):
        costs = [np.sum((at(commanded, time[some] - lag) - measured[some]) ** 2) for lag in lags]
        # Where the arm has not moved, all delays fit, and the smallest is taken.
        lag, step = float(lags[np.lexsort((np.abs(lags), costs))[0]]), lags[1] - lags[0]
        lags = np.linspace(lag - step, lag + step, 21)

    # Each point slides along the path by Gauss-Newton steps, and keeps the nearest that it found.
    tangents, times = np.gradient(commanded, time, axis=0), time - lag
    distance = np.linalg.norm(commanded - measured, axis=1)
    for _ in range(_ITERATIONS + 1):
        offset, tangent = measured - at(commanded, times), at(tangents, times)
        distance = np.minimum(distance, np.linalg.norm(offset, axis=1))
        slide = np.sum(offset * tangent, axis=1) / (np.sum(tangent**2, axis=1) + 1e-12)
        times = times + np.clip(slide, -longest / 4, longest / 4)
    return lag, distance
