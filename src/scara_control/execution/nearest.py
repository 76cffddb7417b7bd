"""For each logged point, the point of the planned path that is nearest."""

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory

# In s: how far along the plan a point is looked for, and how finely at first.
_FARTHEST, _COARSE = 0.2, 0.002
_SHIFTS, _REFINEMENTS, _BLOCK = 10, 4, 20_000
_STILL = 1e-9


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
    # Where the plan rests, Gauss-Newton steps would never get going. So the search starts at the
    # ends of that rest.
    moving = path.time[1:][np.abs(np.diff(path.position, axis=0)).max(axis=1) > _STILL]
    if not len(moving):
        return best
    row = np.searchsorted(moving, time)
    before, after = moving[np.maximum(row - 1, 0)], moving[np.minimum(row, len(moving) - 1)]
    for shift in np.geomspace(_COARSE, _FARTHEST, _SHIFTS):
        keep_better(before - shift)
        keep_better(after + shift)
    for refinement in range(2 * _REFINEMENTS):
        _, position, rate, _ = path.at(best).arrays
        pull = np.sum((points - position) * rate, axis=1) - stickiness**2 * (best - time)
        step = pull / (np.sum(rate**2, axis=1) + stickiness**2 + 1e-18)
        keep_better(best + np.clip(step, -0.03, 0.03) / 4 ** (refinement % 2))
    return best


def distances(path: Trajectory, time: Array, points: Array) -> Array:
    """Return how far each point is from the part of ``path`` around its ``time``."""
    result = np.empty(len(time))
    for first in range(0, len(time), _BLOCK):
        rows = slice(first, first + _BLOCK)
        nearest = path.at(nearest_times(path, time[rows], points[rows], 0.0)).position
        result[rows] = np.linalg.norm(nearest - points[rows], axis=1)
    return result
