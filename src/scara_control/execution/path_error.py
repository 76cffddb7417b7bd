"""Tell how late a servoed arm is from how far it is off its path."""

import numpy as np

from scara_control.execution.nearest import distances
from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory

_MOST_ROWS, _TRIED_LAGS = 2000, 120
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

    tangents = np.gradient(commanded, time, axis=0)
    return lag, distances(Trajectory(time, commanded, tangents, tangents), time - lag, measured)
