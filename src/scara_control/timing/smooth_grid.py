"""The grid for a timing with jerk limits: steps of about equal times, finer towards each rest."""

from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.mesh import Mesh
from scara_control.paths.moves import Indices, Mask, spread
from scara_control.timing.grid import Grid, GridLimits
from scara_control.timing.joint_limits import SIGNS

# A run has about this many steps, whose times lie between these bounds.
_STEPS, _SHORTEST_STEP, _LONGEST_STEP = 45, 0.002, 0.012
# Near rest the speed changes fast, so an interval is at most this fraction of its distance from it.
_GRADING = 0.3
# An end interval covers at most this fraction of the way to the nearest knot.
_END_FRACTION = 0.15
# Two knots nearer than this many steps would leave an interval too short to compute with.
_NEAREST = 0.02


class _Ends(NamedTuple):
    """Each array has a row for the runs' starts, and one for their ends."""

    distance: Array
    # The length of the interval there, which has a constant jerk, and about that jerk.
    reach: Array
    jerk: Array

    @property
    def inner(self) -> Array:
        return np.asarray(self.distance + self.reach * [[1], [-1]])


def smooth_grid(
    coarse: Grid, limits: GridLimits, speeds: Array, knots: Mask, bent: Mask
) -> tuple[Grid, Array]:
    """Return the grid, and a guess at the squared speed in each interval.

    ``speeds`` are those at the ends of the ``coarse`` intervals without jerk limits. An interval
    that starts at one of the ``knots`` still does so, and a ``bent`` one is not made longer.
    """
    run, ends = np.cumsum(coarse.first) - 1, _ends(coarse, limits, knots)
    # Where the curvature changes fast, the jerk bounds the speed itself.
    twist = np.abs(limits.third_order[0][0]).reshape(len(run), -1).max(axis=1, initial=0.0)
    fastest = np.cbrt(2 / (twist + 1e-30))

    def speed(distance: Array, runs: Indices) -> Array:
        row = np.searchsorted(coarse.low, distance, side="right") - 1
        done = (distance - coarse.low[row]) / coarse.length[row]
        without_jerk = np.sqrt(speeds[row, 0] ** 2 * (1 - done) + speeds[row, 1] ** 2 * done)
        from_rest = np.cbrt(4.5 * ends.jerk[:, runs] * (distance - ends.distance[:, runs]) ** 2)
        return np.asarray(np.min([without_jerk, *from_rest, fastest[row]], axis=0))

    # The step is set at the coarse nodes between the end intervals, and at those intervals.
    within = (coarse.low > ends.inner[0, run]) & (coarse.low < ends.inner[1, run])
    each = np.arange(run[-1] + 1)
    points = np.concatenate((coarse.low[within], *ends.inner))
    order = np.argsort(points)
    points, runs = points[order], np.concatenate((run[within], each, each))[order]
    is_node = np.append(knots[within], np.ones(2 * len(each), bool))[order]
    longest = np.where(bent | np.roll(bent, 1), coarse.length, np.inf)[within]
    longest = np.append(longest, _GRADING * ends.reach)[order]

    seconds = np.bincount(run, 2 * coarse.length / speeds.sum(axis=1))
    seconds += np.cbrt(6 * ends.reach / ends.jerk).mean(axis=0)
    step = np.clip(seconds / _STEPS, _SHORTEST_STEP, _LONGEST_STEP)
    mesh = Mesh(points, np.minimum(longest, speed(points, runs) * step[runs]), _GRADING)
    low, runs = _nodes(mesh, points[is_node], mesh.count[is_node], runs[is_node])

    firsts = np.searchsorted(runs, each)
    low, runs = np.insert(low, firsts, ends.distance[0]), np.insert(runs, firsts, each)
    high = np.append(low[1:], 0.0)
    high[np.searchsorted(runs, each, side="right") - 1] = ends.distance[1]
    return Grid(coarse.run[coarse.first][runs], low, high), speed((low + high) / 2, runs) ** 2


def _nodes(mesh: Mesh, given: Array, count: Array, runs: Indices) -> tuple[Array, Indices]:
    """Return the ``given`` nodes, those that the mesh puts between them, and the run of each."""
    goes_on = np.append(runs[1:] == runs[:-1], False)
    crowded = np.append(np.diff(count) < _NEAREST, False) & goes_on & np.roll(goes_on, 1)
    given, count, runs, goes_on = (values[~crowded] for values in (given, count, runs, goes_on))
    widths = np.append(np.diff(count), 0.0) * goes_on
    parts = np.maximum(np.ceil(widths - 0.2), 1).astype(int)
    before, number = spread(parts)
    nodes = mesh.position(count[before] + widths[before] * number / parts[before])
    nodes[number == 0] = given
    return nodes, runs[before]


def _ends(grid: Grid, limits: GridLimits, knots: Mask) -> _Ends:
    """An end interval lasts as long as the arm can keep its full jerk from rest."""
    first, last, needs = grid.first, grid.last, limits.second_order
    rows = np.array([3 * np.flatnonzero(first), 3 * np.flatnonzero(last) + 2])
    pushing = SIGNS[..., None] * needs.push[rows] * SIGNS / needs.room[:, rows]
    acceleration = 1 / (pushing.max(axis=(0, 3)) + 1e-30)
    jerk = 1 / (np.abs(limits.third_order[0][2, rows]).max(axis=2, initial=0.0) + 1e-30)
    speed = 1 / (needs.speed[rows] + 1e-30)
    jerk = np.minimum(jerk, np.minimum(acceleration, speed / _SHORTEST_STEP) / _SHORTEST_STEP)
    reach = jerk * np.minimum(acceleration / jerk, np.sqrt(speed / jerk)) ** 3 / 6

    distance = np.array([grid.low[first], grid.high[last]])
    inner, starts = np.where(knots & ~first, grid.low, np.nan), np.flatnonzero(first)
    to_knot = np.abs([np.fmin.reduceat(inner, starts), np.fmax.reduceat(inner, starts)] - distance)
    # A move that only its jerk bounds turns that round after a twelfth of its way.
    reach = np.minimum(np.fmin(reach, _END_FRACTION * to_knot), (distance[1] - distance[0]) / 12)
    return _Ends(distance, reach, jerk)
