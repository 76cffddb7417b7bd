"""Trajectories as ros2_control's joint_trajectory_controller accepts and interpolates them."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import Vector

# The precision of a 32-bit float, which is what the real controller compares with.
_AT_REST = 2.0**-23


class Point(NamedTuple):
    """Any field but the position may be empty."""

    time_ns: int
    position: Vector
    velocity: Vector = ()
    acceleration: Vector = ()
    effort: Vector = ()


class Request(NamedTuple):
    """A JointTrajectory. Its times count from ``stamp_ns``, where 0 stands for its arrival."""

    names: Sequence[str]
    points: Sequence[Point]
    stamp_ns: int = 0


def accept(
    request: Request, joints: Sequence[str], now_ns: int, takes_efforts: bool = False
) -> list[Point]:
    """Return the points in the order of ``joints``, or refuse what any version would refuse.

    That is for the default parameters, and nothing checks for NaN. Only an effort interface
    ``takes_efforts``.
    """
    names, points, stamp_ns = request
    if sorted(names) != sorted(joints):
        raise RefusedError(f"its joints are {list(names)}, and the controller's {list(joints)}")
    if not points:
        raise RefusedError("it has no points")
    if any(abs(speed) > _AT_REST for speed in points[-1].velocity):
        raise RefusedError("the velocity of its last point is not zero")
    if stamp_ns and stamp_ns + points[-1].time_ns < now_ns:
        raise RefusedError("it ends in the past")
    for index, point in enumerate(points):
        if index and point.time_ns <= points[index - 1].time_ns:
            raise RefusedError(f"point {index} is not later than the one before it")
        lengths = {len(point.position), *map(len, filter(None, point[2:]))}
        if lengths != {len(names)}:
            raise RefusedError(f"point {index} does not have one value for each joint")
        if point.effort and not takes_efforts:
            raise RefusedError(f"point {index} has an effort")
    order = [names.index(joint) for joint in joints]

    def ordered(values: Vector) -> Vector:
        return values and tuple([values[column] for column in order])

    return [Point(point.time_ns, *map(ordered, point[1:])) for point in points]


class Spline:
    """The way from the state ``before`` through ``points``, whose times are absolute.

    If the first point is not later than ``before``, nothing leads to it: the command jumps.
    """

    def __init__(self, before: Point, points: Sequence[Point]) -> None:
        self.points = points
        self._before = before
        self._times = [point.time_ns for point in points]

    def sample(self, time_ns: int) -> Point:
        """Return position, velocity and acceleration. The last point lasts for ever."""
        coming = bisect.bisect_right(self._times, time_ns)
        if coming == len(self.points):
            last = self.points[-1]
            rest = (0.0,) * len(last.position)
            return Point(time_ns, last.position, *(values or rest for values in last[2:]))
        start = self.points[coming - 1] if coming else self._before
        return interpolate(start, self.points[coming], time_ns)


def interpolate(start: Point, end: Point, time_ns: int) -> Point:
    """Match what both points have: linear for positions, cubic with velocities, else quintic."""
    span, t = (end.time_ns - start.time_ns) / 1e9, (time_ns - start.time_ns) / 1e9
    rows = []
    for joint in range(len(start.position)):
        c0, c1, c2, c3, c4, c5 = _coefficients(start, end, joint, span)
        rows.append(
            (
                c0 + t * (c1 + t * (c2 + t * (c3 + t * (c4 + t * c5)))),
                c1 + t * (2 * c2 + t * (3 * c3 + t * (4 * c4 + t * 5 * c5))),
                2 * c2 + t * (6 * c3 + t * (12 * c4 + t * 20 * c5)),
            )
        )
    efforts = zip(start.effort or end.effort, end.effort, strict=False)
    effort = tuple([first + (last - first) * t / span for first, last in efforts])
    position, velocity, acceleration = zip(*rows, strict=True)
    return Point(time_ns, position, velocity, acceleration, effort)


def _coefficients(start: Point, end: Point, joint: int, h: float) -> Vector:
    q = start.position[joint]
    slope = (end.position[joint] - q) / h
    if not (start.velocity and end.velocity):
        return q, slope, 0.0, 0.0, 0.0, 0.0
    quintic = bool(start.acceleration and end.acceleration)
    v, a = start.velocity[joint], start.acceleration[joint] if quintic else 0.0
    # What the higher terms must add at the end, each scaled to an acceleration.
    dq, dv = (slope - v) / h - a / 2, (end.velocity[joint] - v) / h - a
    if not quintic:
        return q, v, 3 * dq - dv, (dv - 2 * dq) / h, 0.0, 0.0
    da = end.acceleration[joint] - a
    return (
        q,
        v,
        a / 2,
        (10 * dq - 4 * dv + da / 2) / h,
        (7 * dv - 15 * dq - da) / h**2,
        (6 * dq - 3 * dv + da / 2) / h**3,
    )
