"""A joint trajectory from outside, such as MoveIt's, as checked setpoints at every tick.

Between two points the joints follow joint_trajectory_controller's splines: a quintic where both
have velocities and accelerations, and a cubic where both have velocities. For positions alone
that controller steps the velocity, which no arm can follow. Here the joints keep its straight
lines and its times, but start and stop smoothly.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from experiment_io.errors import InputError, RefusedError
from experiment_io.text import printable
from scara_control.cell.cell_file import Cell
from scara_control.cell.check import Stretch, check_motion
from scara_control.model.kinematics import Array, Vector, whole_turns
from scara_control.model.limits import check_ranges, check_rates
from scara_control.model.robot import Robot
from scara_control.model.shapes import NOTHING, Carried
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.timing.constraints import MAX_TICKS

START_TOLERANCE = 0.01
"""How far a point at time 0 may be from the arm, in m or rad. It is MoveIt's default too."""

_SOURCE = "joint trajectory"
_AT_REST = 1e-6
# The gap between the arm and the first point is closed within this time.
_SECONDS_TO_JOIN = 1.0
# A point without velocities is passed without stopping, if that leaves its lines by less than this.
_MAX_ROUNDING = 1e-3


class JointNamesError(InputError):
    """A trajectory does not name exactly the robot's joints."""


class StaleTrajectoryError(InputError):
    """A trajectory was to be over by now."""


class TrajectoryPoint(NamedTuple):
    """``time`` is in seconds from the start. Velocities and accelerations may be empty."""

    time: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    accelerations: Sequence[float] = ()


@dataclass(frozen=True)
class JointTrajectory:
    """Well-formed points, with the joints in role order. NaN stands for a rate left out."""

    points: Trajectory
    # How long the arm waits before the points' time starts.
    delay: float
    # How near its last point each joint must end.
    goal_tolerances: Vector

    @staticmethod
    def read(
        robot: Robot,
        names: Sequence[str],
        points: Sequence[TrajectoryPoint],
        starts_in: float = 0.0,
        goal_tolerances: Mapping[str, float] | None = None,
    ) -> JointTrajectory:
        """A start in the past means now, and a tolerance that is not above 0 means none."""
        stated = goal_tolerances or {}
        if strangers := printable(", ".join(sorted(stated.keys() - robot.joint_names))):
            raise JointNamesError(_SOURCE, f"has tolerances for unknown joints: {strangers}")
        if sorted(names) != sorted(robot.joint_names):
            given, needed = (printable(", ".join(n)) for n in (names, robot.joint_names))
            raise JointNamesError(_SOURCE, f"names the joints [{given}], and not [{needed}]")
        if not points:
            raise InputError(_SOURCE, "has no points")
        roles = [robot.role_names.index(name) for name in names]
        values = np.zeros((3, len(points), 4))
        for index, point in enumerate(points):
            _check_point(point, index, len(names), points[index - 1].time if index else None)
            for field, given_values in zip(values, point[1:], strict=True):
                field[index, roles] = given_values if len(given_values) else math.nan
        if np.any(np.abs(values[1, -1]) > _AT_REST):
            raise InputError(_SOURCE, "must end at rest, but its last point has a velocity")
        if (overdue := -starts_in - points[-1].time) > 0:
            raise StaleTrajectoryError(_SOURCE, f"by its stamp it ended {overdue:.3g} s ago")
        tolerances = (stated.get(name, 0.0) for name in robot.role_names)
        return JointTrajectory(
            Trajectory(np.array([point.time for point in points]), *values),
            max(starts_in, 0.0),
            tuple(tolerance if tolerance > 0 else math.inf for tolerance in tolerances),
        )

    @property
    def duration(self) -> float:
        return self.delay + float(self.points.time[-1])

    def setpoints(
        self,
        robot: Robot,
        dynamics: Vector | None,
        start: Vector,
        period_ns: int,
        cell: Cell = (),
        carried: Carried = NOTHING,
    ) -> Trajectory:
        """Return the motion of an arm at rest at ``start``. Refuse a limit, or a collision."""
        period = period_ns / 1e9
        if self.duration > MAX_TICKS * period:
            cause = f"lasts {self.duration:g} s; the limit is {MAX_TICKS * period:g} s"
            raise InputError(_SOURCE, cause)
        points, gap = self._from_rest(robot, np.array(start))
        ticks = max(1, math.ceil((self.delay + points.time[-1]) / period - 1e-6))
        time = tick_times(ticks + 1, period_ns)
        states = _sample(points, time - self.delay)
        rest = np.zeros((2, 4))
        joining = np.array([0.0, min(points.time[-1], _SECONDS_TO_JOIN)])
        states += _sample(
            Trajectory(joining, np.array([gap, rest[0]]), rest, rest), time - self.delay
        )
        states[1:, -1] = 0.0
        joints = Trajectory(time, *states)
        check_ranges(robot, time, joints.position, self.locate, np.array(start))
        check_rates(robot, dynamics, joints, self.locate)
        whole = [Stretch(0.0, time[-1], carried, frozenset(), _SOURCE)]
        check_motion(robot, cell, time, joints.position, whole, self.locate, is_there=True)
        return joints

    def missed_tolerance(self, robot: Robot, q: Vector) -> str:
        """Say which joint of an arm that ended at ``q`` is outside its goal tolerance, if any."""
        errors = (self.points.position[-1] - q).tolist()
        for joint, error, tolerance in zip(
            robot.joints, errors, self.goal_tolerances, strict=False
        ):
            miss = abs(error - joint.continuous * whole_turns(error))
            if miss > tolerance:
                return (
                    f"joint {joint.name} ended {miss:.3g} {joint.unit} from its goal, "
                    f"over its tolerance of {tolerance:g} {joint.unit}"
                )
        return ""

    def locate(self, time: float) -> str:
        """Say where the motion is at ``time``, as the start of a message."""
        time -= self.delay
        index = min(int(np.searchsorted(self.points.time, time)), len(self.points) - 1)
        return f"{_SOURCE}: on the way to point {index} (t = {time:.3f} s)"

    def _from_rest(self, robot: Robot, start: Array) -> tuple[Trajectory, Array]:
        """Return points from time 0, all with velocities, and the arm's offset from the first."""
        time, q, v, a = (array.copy() for array in self.points.arrays)
        if time[0] > 0:
            time = np.concatenate(([0.0], time))
            q, v, a = (np.vstack(rows) for rows in ((start, q), (0 * start, v), (0 * start, a)))
        for role, joint in enumerate(robot.joints):
            if joint.continuous:
                q[:, role] += whole_turns(start[role] - q[0, role])
            if abs(start[role] - q[0, role]) > START_TOLERANCE:
                raise RefusedError(
                    f"{_SOURCE}: its point at time 0 has joint {joint.name} at {q[0, role]:.4g} "
                    f"{joint.unit}, but the joint is at {start[role]:.4g} {joint.unit}"
                )
        if np.any(np.abs(v[0]) > _AT_REST):
            raise RefusedError(f"{_SOURCE}: its point at time 0 has a velocity, but the arm rests")
        if len(time) == 1:
            # MoveIt sends this for a goal that the arm is at already.
            time = np.array([0.0, _SECONDS_TO_JOIN])
            q, v, a = (np.repeat(rows, 2, axis=0) for rows in (q, v, a))
        missing = np.isnan(v).any(axis=1)
        v[missing], a[missing] = (rates[missing] for rates in _rates_along_lines(time, q))
        return Trajectory(time, q, v, a), start - q[0]


def _check_point(point: TrajectoryPoint, index: int, joints: int, before: float | None) -> None:
    place = f"{_SOURCE}, point {index}"
    for name, values in zip(point._fields[1:], point[1:], strict=True):
        if len(values) != joints and (len(values) or name == "positions"):
            raise InputError(place, f"has {len(values)} {name} for {joints} joints")
        if not all(map(math.isfinite, values)):
            raise InputError(place, f"one of its {name} is not finite")
    if len(point.accelerations) and not len(point.velocities):
        raise InputError(place, "has accelerations but no velocities")
    if before is None and not point.time >= 0:
        raise InputError(place, "its time is negative")
    if before is not None and not point.time > before:
        raise InputError(place, "its time must be later than that of the point before")


def _rates_along_lines(time: Array, q: Array) -> tuple[Array, Array]:
    """Return rates that follow a densely sampled curve, and stop at the corners of a sparse one."""
    v, a = np.zeros((2, *q.shape))
    span = np.diff(time)[:, None]
    slope = np.diff(q, axis=0) / span
    # Those of the parabola through each point and its two neighbours.
    a[1:-1] = 2 * np.diff(slope, axis=0) / (span[:-1] + span[1:])
    v[1:-1] = slope[:-1] + a[1:-1] * span[:-1] / 2
    # At its middle, a parabola is a h² / 8 from the line.
    rounding = np.abs(a[1:-1]) * np.maximum(span[:-1], span[1:]) ** 2 / 8
    corners = 1 + np.flatnonzero(rounding.max(axis=1) > _MAX_ROUNDING)
    v[corners] = a[corners] = 0.0
    return v, a


def _sample(points: Trajectory, time: Array) -> Array:
    """Return positions, velocities and accelerations, (3, rows, 4). Outside, the ends are held."""
    span = np.diff(points.time)[:, None]
    q0, v0, a0 = (rows[:-1] for rows in points.arrays[1:])
    q1, v1, a1 = (rows[1:] for rows in points.arrays[1:])
    # Everything is per span from here on, so that each piece runs over s from 0 to 1.
    dq, v0, v1, a0, a1 = q1 - q0, v0 * span, v1 * span, a0 * span**2, a1 * span**2
    # A cubic is the quintic that has the cubic's accelerations at its ends.
    cubic = np.isnan(a0 + a1)
    a0 = np.where(cubic, 6 * dq - 4 * v0 - 2 * v1, a0)
    a1 = np.where(cubic, 2 * v0 + 4 * v1 - 6 * dq, a1)
    terms = np.array(
        [
            *(q0, v0, a0 / 2),
            10 * dq - 6 * v0 - 4 * v1 - 1.5 * a0 + 0.5 * a1,
            -15 * dq + 8 * v0 + 7 * v1 + 1.5 * a0 - a1,
            6 * dq - 3 * v0 - 3 * v1 - 0.5 * a0 + 0.5 * a1,
        ]
    )
    inside = np.clip(time, 0.0, points.time[-1])
    piece = np.minimum(np.searchsorted(points.time, inside, side="right"), len(span)) - 1
    s, polynomial = (inside - points.time[piece])[:, None] / span[piece], np.polynomial.polynomial
    states = np.array(
        [
            polynomial.polyval(s, polynomial.polyder(terms, order)[:, piece], tensor=False)
            / span[piece] ** order
            for order in range(3)
        ]
    )
    states[1:, time != inside] = 0.0
    return states
