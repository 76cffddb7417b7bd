"""The quickest time law for runs of a path, each from rest to rest, under all their limits."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scara_control.model import generated_dynamics
from scara_control.model.kinematics import Array
from scara_control.paths.moves import Indices, Mask
from scara_control.paths.path import Path
from scara_control.timing.constraints import Takeover, TimingConstraints, count_ticks
from scara_control.timing.grid import INSIDE, Grid, GridLimits, PathLimits
from scara_control.timing.joint_limits import SIGNS, JointLimits
from scara_control.timing.profile import Profiles
from scara_control.timing.smooth import FRACTIONS, smooth_time_law
from scara_control.timing.smooth_grid import smooth_grid
from scara_control.timing.time_law import TimeLaw
from scara_control.timing.toppra import fastest_speeds

S_CURVE_SECONDS = 0.04
"""Without a jerk limit, an S-curve's acceleration takes this long to rise to its limit."""

_ENDS = np.array([INSIDE, 1 - INSIDE])
# The coarse grid has steps of about this length or turn, and this many in a blend's half or a move.
_COARSE_LENGTH, _COARSE_TURN, _FEWEST_COARSE, _MOST_COARSE = 0.02, 0.2, 4, 40
# Without jerk limits, the fine grid has about this many intervals, with times between these bounds.
_INTERVALS, _FINEST, _COARSEST = 400, 0.001, 0.004
# Runs are solved together, in groups of about this many coarse intervals.
_GROUP = 500
_SHORTEST, _PARTS = 1e-10, 3
# A stated time gives a move its ramps. Their rates are not exact on a grid, so they get some slack.
_RAMP_SLACK = 1.1


class OptimalTiming:
    """``run`` has the number of each move's run, and ``profiles`` those of the stated times."""

    def __init__(
        self,
        path: Path,
        constraints: TimingConstraints,
        limits: JointLimits,
        profiles: Profiles,
        run: Indices,
        period_ns: int,
        takeover: Takeover | None,
    ) -> None:
        self._path, self._period_ns = path, period_ns
        route, timed = path.route, constraints.timed & ~path.route.still
        pace = np.array(profiles.peak_rates()) * route.lengths
        pace[1:] *= _RAMP_SLACK
        pace = np.where(timed & (pace > 0), pace, math.inf)
        soft = (
            constraints.s_curve
            & ~timed
            & np.isinf(constraints.tool[3])
            & ~np.bool_(limits.limits_jerk)
        )
        joint_jerk = np.where(soft, _default_jerks(limits, soft)[:, None], limits.jerk[:, None])
        tool_jerk = np.where(soft, constraints.tool[1] / S_CURVE_SECONDS, constraints.tool[3])
        self._limits = PathLimits(path, constraints, limits, pace, joint_jerk, tool_jerk)
        # In a takeover the time to plan counts for more than the last thousandth of the motion.
        self._finest = _COARSEST if takeover else _FINEST
        if takeover and not route.still[0]:
            self._limits = replace(self._limits, opening=self._opening(takeover))
        self._smooth = np.bincount(run, constraints.s_curve) > 0
        self._coarse, self._knots, self._bent = self._coarse_grid(run)
        self._slowdowns: list[tuple[Array, Array]] = []

    def _opening(self, takeover: Takeover) -> tuple[float, float]:
        """Return how far the arm gets on the path while it still brakes, and on what fraction."""
        start = Grid(np.zeros(1, int), np.zeros(1), self._path.offsets[1:2])
        limits = replace(self._limits, opening=(math.inf, takeover.fraction))
        needs = GridLimits(limits, start, _ENDS[:1]).second_order
        hardest, seconds = 1 / (SIGNS * needs.push / needs.room).max(), takeover.seconds
        distance = min(hardest * seconds**2 / 2, seconds / needs.speed[0], start.high[0] / 2)
        return float(distance), takeover.fraction

    def slow_down(self, distance: Array, factor: Array) -> None:
        """From now on, look closer at these places, which were passed ``factor`` times too fast."""
        self._slowdowns.append((distance, factor))

    def solve(self, runs: Mask, heat_prices: Array) -> TimeLaw:
        """``heat_prices`` are in seconds per second, for each joint's squared effort."""
        smooth = self._smooth | bool(heat_prices.any())
        parts = [self._without_jerk(rows) for rows in self._groups(runs & ~smooth)]
        parts += [self._with_jerk(rows, heat_prices) for rows in self._groups(runs & smooth)]
        return TimeLaw.join(parts)

    def _groups(self, runs: Mask) -> Iterator[Indices]:
        rows = np.flatnonzero(runs[self._coarse.run])
        firsts = np.flatnonzero(self._coarse.first[rows])
        cuts = firsts[np.unique(firsts // _GROUP, return_index=True)[1]]
        yield from np.split(rows, cuts)[1:]

    def _coarse_grid(self, run: Indices) -> tuple[Grid, Mask, Mask]:
        """Cut wherever curvature, limits or load may jump. Mark those cuts, and the bends."""
        path, route, limits = self._path, self._path.route, self._limits
        constraints = limits.constraints
        rules = np.vstack(
            (constraints.tool, constraints.speed_fraction, constraints.effort_fraction, limits.pace)
        )
        changes = np.flatnonzero((rules[:, 1:] != rules[:, :-1]).any(axis=0)).tolist()
        corners = path.offsets[1:][np.array(changes + route.with_events, int)]
        nodes = np.unique(np.concatenate((path.knots, corners, limits.opening[:1])))
        # Of nodes that differ only by rounding, the end of a move is the one to keep.
        nearest = path.offsets[
            np.minimum(np.searchsorted(path.offsets, nodes - _SHORTEST), len(route))
        ]
        nodes = np.unique(np.where(nearest < nodes + _SHORTEST, nearest, nodes))
        nodes = nodes[np.append(True, np.diff(nodes) > _SHORTEST)]

        middle, length = (nodes[:-1] + nodes[1:]) / 2, np.diff(nodes)
        moves = path.move_at(middle)
        turn = np.abs(route.shapes.angle[moves]) * length / route.lengths[moves]
        on_spline = path.smoothed[moves] | path.smoothed[moves - 1]
        rounded, overlapped = np.zeros((2, len(moves)), bool)
        rows, corners = path.is_rounded(moves, middle)
        rounded[rows], overlapped[rows] = True, path.overlapped[corners]
        bent = route.shapes.bent[moves] | rounded
        fewest = np.where(on_spline | (rounded & ~overlapped), 2, _FEWEST_COARSE)
        counts = np.clip(length / _COARSE_LENGTH, fewest, _MOST_COARSE)
        counts = np.ceil(np.maximum(counts, turn / _COARSE_TURN)).astype(int)
        grid, _ = Grid(run[moves], nodes[:-1], nodes[1:]).split(counts, np.ones((len(moves), 2)))
        knots = np.zeros(len(grid.run), bool)
        knots[np.cumsum(counts) - counts] = True
        return grid, knots, np.repeat(bent, counts)

    def _without_jerk(self, rows: Indices) -> TimeLaw:
        grid = self._coarse.only(rows)
        speeds = fastest_speeds(grid, GridLimits(self._limits, grid, _ENDS).second_order, None)
        seconds = self._seconds(grid, speeds)
        step = np.clip(seconds.sum() / _INTERVALS, self._finest, _COARSEST)
        grid, speeds = grid.split(np.ceil(seconds / step).astype(int), speeds)
        grid, old, slowdown = self._refined(grid, ends=True)
        needs = GridLimits(self._limits, grid, _ENDS, slowdown).second_order
        speeds = fastest_speeds(grid, needs, speeds[old])
        if (np.abs(needs.drag) * speeds.reshape(-1, 1) > 0.1 * needs.room).any():
            speeds = fastest_speeds(grid, needs, fastest_speeds(grid, needs, speeds))
        seconds, zero = self._seconds(grid, speeds), np.zeros(len(speeds))
        change = (speeds[:, 1] - speeds[:, 0]) / seconds
        return TimeLaw(*grid, seconds, speeds[:, 0], change, zero, zero)

    def _with_jerk(self, rows: Indices, heat_prices: Array) -> TimeLaw:
        coarse = self._coarse.only(rows)
        limits = GridLimits(self._limits, coarse, FRACTIONS)
        speeds = fastest_speeds(
            coarse, limits.second_order.only(np.arange(3 * len(rows)) % 3 != 1), None
        )
        self._seconds(coarse, speeds)
        grid, guess = smooth_grid(coarse, limits, speeds, self._knots[rows], self._bent[rows])
        grid, old, slowdown = self._refined(grid, ends=False)
        limits = GridLimits(self._limits, grid, FRACTIONS, slowdown)
        return smooth_time_law(grid, limits, guess[old], heat_prices)

    def _seconds(self, grid: Grid, speeds: Array) -> Array:
        """Return each interval's time, or refuse a motion that is too long to cut any finer."""
        seconds = 2 * grid.length / speeds.sum(axis=1)
        count_ticks(self._path.route, seconds.sum(), self._period_ns)
        return np.asarray(seconds)

    def _refined(self, grid: Grid, ends: bool) -> tuple[Grid, Indices, Array]:
        """Return the grid cut finer at the places that `slow_down` named, or also at its ``ends``.

        For each new interval, also return the old one and how much it must be slowed.
        """
        old, slowdown = np.arange(len(grid.run)), np.ones(len(grid.run))
        for distance, factor in self._slowdowns:
            rows = np.maximum(np.searchsorted(grid.low, distance) - 1, 0)
            inside = (grid.low[rows] <= distance) & (distance <= grid.high[rows])
            more = np.ones(len(slowdown))
            for near in (-1, 0, 1):
                np.maximum.at(more, np.clip(rows[inside] + near, 0, len(more) - 1), factor[inside])
            counts = np.where((more > 1) & (ends | ~(grid.first | grid.last)), _PARTS, 1)
            # An excess between two samples falls with the square of their distance.
            slowdown = np.repeat(slowdown * more ** (1 / counts), counts)
            grid, old = grid.split(counts, np.ones((len(counts), 2)))[0], np.repeat(old, counts)
        return grid, old, slowdown


def _default_jerks(limits: JointLimits, needed: Mask) -> Array:
    hardest = limits.acceleration
    if limits.dynamics and needed.any():
        inertia = np.diag(generated_dynamics.mass_matrix(limits.robot.home, limits.dynamics))
        hardest = np.minimum(hardest, limits.effort / inertia)
    return np.asarray(hardest / S_CURVE_SECONDS)
