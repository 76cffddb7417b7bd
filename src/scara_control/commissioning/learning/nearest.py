"""For each logged point, the point of the planned path that is nearest."""

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory

# In s: how far along the plan a point is looked for, and how finely at first.
_FARTHEST, _COARSE = 0.2, 0.005
_REFINEMENTS = 4


def nearest_times(path: Trajectory, time: Array, points: Array, stickiness: float) -> Array:
    """Return the times of ``path`` that minimise distance² + (stickiness · time shift)²."""

    def cost(times: Array) -> Array:
        gaps = path.at(times).position - points
        return np.asarray(np.sum(gaps**2, axis=1) + (stickiness * (times - time)) ** 2)

    def keep_better(trial: Array) -> None:
        costs = cost(trial)
        is_better = costs < least
        best[is_better], least[is_better] = trial[is_better], costs[is_better]

    best, least = time.copy(), cost(time)
    # Where the plan rests, Gauss-Newton steps alone would never get going.
    for shift in np.geomspace(_COARSE, _FARTHEST, 16):
        keep_better(time - shift)
        keep_better(time + shift)
    for refinement in range(2 * _REFINEMENTS):
        _, position, rate, _ = path.at(best).arrays
        pull = np.sum((points - position) * rate, axis=1) - stickiness**2 * (best - time)
        step = pull / (np.sum(rate**2, axis=1) + stickiness**2 + 1e-18)
        keep_better(best + np.clip(step, -0.03, 0.03) / 4 ** (refinement % 2))
    return best


def distances(path: Trajectory, time: Array, points: Array) -> Array:
    nearest = path.at(nearest_times(path, time, points, 0.0)).position
    return np.asarray(np.linalg.norm(nearest - points, axis=1))
