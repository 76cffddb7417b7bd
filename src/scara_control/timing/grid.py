"""Runs of a path cut into intervals, and all that bounds the path speed in them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Indices, Mask, spread
from scara_control.paths.path import Path
from scara_control.timing.constraints import PLANNED, TimingConstraints
from scara_control.timing.joint_limits import JointLimits, PathConstraint

# An interval's ends are looked at from this fraction inside it, since curvature may jump there.
INSIDE = 1e-6

# A bound on a vector's length is replaced by a polygon inside its circle, with corners on the axes.
_SIDES_PER_QUADRANT = 4
_SIDE = np.pi / 2 / _SIDES_PER_QUADRANT
_NORMALS = (np.arange(-_SIDES_PER_QUADRANT, _SIDES_PER_QUADRANT) + 0.5) * _SIDE
_ALONG, _ACROSS = np.array([np.cos(_NORMALS), np.sin(_NORMALS)]) / np.cos(_SIDE / 2)
# The derivative at the start, the middle and the end of an interval, from the values there.
_DERIVATIVE = np.array([[-3.0, 4.0, -1.0], [-1.0, 0.0, 1.0], [1.0, -4.0, 3.0]])
_STRAIGHT = 1e-9


class Grid(NamedTuple):
    """An entry for each interval. A run goes from rest to rest."""

    run: Indices
    low: Array
    high: Array

    @property
    def length(self) -> Array:
        return self.high - self.low

    @property
    def first(self) -> Mask:
        return np.asarray(self.run != np.append(-1, self.run[:-1]))

    @property
    def last(self) -> Mask:
        return np.asarray(self.run != np.append(self.run[1:], -1))

    def only(self, intervals: Indices) -> Grid:
        return Grid(self.run[intervals], self.low[intervals], self.high[intervals])

    def split(self, counts: Indices, speeds: Array) -> tuple[Grid, Array]:
        """Cut the intervals into parts that take equal times, given the speeds at their ends."""
        old, number = spread(counts)
        times = np.column_stack((number, number + 1)) / counts[old, None]
        first, last = speeds[old, :1], speeds[old, 1:]
        speeds = first + (last - first) * times
        fractions = times * (first + speeds) / (first + last)
        low, high = (self.low[old, None] + self.length[old, None] * fractions).T
        high = np.where(number + 1 == counts[old], self.high[old], high)
        return Grid(self.run[old], low, high), speeds


@dataclass(frozen=True)
class PathLimits:
    """All that bounds the path speed. Its arrays have a column for each move."""

    path: Path
    constraints: TimingConstraints
    joints: JointLimits
    # Bounds on the distance's own three derivatives, which stand for a stated time.
    pace: Array
    # The joints' and the tool's jerks, which for an S-curve without a limit are defaults.
    joint_jerk: Array
    tool_jerk: Array
    # Up to this distance, accelerations, efforts and jerks get no more than this fraction.
    opening: tuple[float, float] = (0.0, 1.0)


class GridLimits:
    """The limits at some ``fractions`` of each interval, which has a row for each of them.

    An interval with a ``slowdown`` above 1 must fit its limits even if passed that much faster.
    """

    def __init__(
        self, limits: PathLimits, grid: Grid, fractions: Array, slowdown: Array | float = 1.0
    ) -> None:
        self._limits, self._grid, self._count = limits, grid, len(fractions)
        path, constraints = limits.path, limits.constraints
        distance = (grid.low[:, None] + grid.length[:, None] * fractions).ravel()
        self._moves = moves = path.move_at(distance)
        self._joints = path.route.joints(path.sample(moves, distance), path.route.on_the_way(moves))
        self._slowdown = np.repeat(np.ones(len(grid.run)) * slowdown, self._count)
        self._fractions = np.array(
            [constraints.speed_fraction[moves], constraints.effort_fraction[moves]]
        )
        self._unrounded = np.ones(len(moves), bool)
        self._unrounded[path.is_rounded(moves, distance)[0]] = False
        # As in its own profile, a move with a stated time may use all of the limits.
        self._fractions[:, constraints.timed[moves] & self._unrounded] = 1.0
        self._softness = np.where(distance < limits.opening[0], limits.opening[1], 1.0)
        self._fractions[1] = np.minimum(self._fractions[1], self._softness)

    @cached_property
    def _tool(self) -> Array:
        route = self._limits.path.route
        tool = route.tool_motion(self._joints, self._moves)
        # On an arc the stated rates are those along it. Only in a corner does curvature count.
        tool[2, (route.shapes.angle[self._moves] != 0) & self._unrounded, :3] = 0.0
        return tool

    @cached_property
    def second_order(self) -> PathConstraint:
        limits, moves, route = self._limits, self._moves, self._limits.path.route
        velocity, sliding = self._joints[1], np.zeros(1)
        if limits.joints.dry_friction.any():
            # Dry friction is counted on to help only where a joint slides one way all through.
            signs = (np.sign(velocity) * (np.abs(velocity) > 1e-4)).reshape(-1, self._count, 4)
            sliding = np.repeat(np.trunc(signs.mean(axis=1)), self._count, axis=0)
        along = Trajectory(moves.astype(float), *self._joints)
        events = route.events(np.arange(0.5, len(route)))
        speed_fraction, effort_fraction = self._fractions
        needs = limits.joints.constraint(along, events, speed_fraction, effort_fraction, sliding)

        # The program's rates add columns of push and inertial terms, as fractions of their limits.
        speed, columns = np.maximum(needs.speed, 1 / limits.pace[0, moves]), []
        most_speed, hardest, hardest_turn, _ = limits.constraints.tool[:, moves]
        hardest, hardest_turn = hardest * self._softness, hardest_turn * self._softness
        if np.isfinite(most_speed).any():
            speed = np.maximum(speed, np.linalg.norm(self._tool[1, :, :3], axis=1) / most_speed)
        if np.isfinite(hardest).any():
            first, second = self._tool[1:, :, :3]
            columns.append(_polygon(np.array([first, second]))[0] / hardest[:, None])
        if np.isfinite(hardest_turn).any():
            columns.append(self._tool[1:, :, 3:] / hardest_turn[:, None])
        if (pushing := 1 / limits.pace[1, moves, None]).any():
            columns.append(np.array([pushing, 0 * pushing]))
        push, inertial = np.concatenate([np.array(needs[1:3]), *columns], axis=2)
        added = len(push[0]) - len(needs.push[0])
        drag = np.concatenate((needs.drag, np.zeros((len(moves), added))), axis=1)
        room = np.concatenate((needs.room, np.ones((2, len(moves), added))), axis=2)
        used = (np.abs(push) + np.abs(inertial) + np.abs(drag)).max(axis=0) > 1e-12
        room = room[:, :, used] * (PLANNED / self._slowdown**2)[:, None]
        speed *= self._slowdown / PLANNED
        return PathConstraint(
            speed, push[:, used], inertial[:, used], drag[:, used], room, needs.efforts
        )

    @cached_property
    def third_order(self) -> tuple[Array, Array]:
        """Return c with shape (3, rows, limits), and e with shape (rows, limits), for the jerks.

        With x the squared path speed, each limit is ``|c₀ x + c₁ x'/2 + c₂ x''/2| + e x ≤ 1 / √x``.
        It needs the start, the middle and the end of each interval.
        """
        limits, moves = self._limits, self._moves
        allowed = limits.joint_jerk[:, moves].T * self._fractions[1, :, None]
        columns = [self._jerk_terms(self._joints) / allowed]
        if (own := 1 / limits.pace[2, moves, None]).any():
            columns.append(np.array([0 * own, 0 * own, own]))
        asides = [np.zeros(column.shape[1:]) for column in columns]
        if np.isfinite(most := (limits.tool_jerk[moves] * self._softness)[:, None]).any():
            sides, aside = _polygon(self._jerk_terms(self._tool[:, :, :3])[::-1])
            columns.append(sides[::-1] / most)
            asides.append(np.ones(sides.shape[1:]) * aside[:, None] / most)
        terms, aside = np.concatenate(columns, axis=2), np.concatenate(asides, axis=1)
        used = np.abs(terms).max(axis=(0, 1)) > 1e-12
        scale = self._slowdown[:, None] ** 3 / PLANNED
        return terms[:, :, used] * scale, aside[:, used] * scale

    def _jerk_terms(self, along: Array) -> Array:
        """Return the factors of ``p''' ṡ³ + 3 p'' ṡ s̈ + p' s⃛``."""
        curve = along[2].reshape(len(self._grid.run), 3, -1)
        third = _DERIVATIVE @ curve / self._grid.length[:, None, None]
        return np.array([third.reshape(along[2].shape), 3 * along[2], along[1]])


def _polygon(vectors: Array) -> tuple[Array, Array]:
    """Return linear bounds on the length of a weighted sum of ``vectors``, the tangent first.

    Each vector gets a factor for each pair of opposite sides of a polygon in the path's plane.
    The second result is how far the last vector stands out of that plane.
    """
    tangent = _direction(vectors[0])
    along = (vectors * tangent).sum(axis=2, keepdims=True)
    rest = vectors - along * tangent
    if np.abs(rest).max() < _STRAIGHT:
        return along, np.zeros(len(tangent))
    normal = _direction(rest[1] + _STRAIGHT * rest[-1])
    across = (rest * normal).sum(axis=2, keepdims=True)
    aside = np.linalg.norm(rest[-1] - across[-1] * normal, axis=1)
    return along * _ALONG + across * _ACROSS, aside


def _direction(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300))
