"""Second-order closed-loop inverse kinematics (CLIK): task setpoints to joint setpoints.

    a = J⁻¹ (ẍ_d + K_D ė + K_P e - J̇ v),    e = x_d - x(q)

makes the error obey ``ë + K_D ė + K_P e = 0``. The feedback is taken once a tick. The rest is
integrated by Runge-Kutta along the cubics between the setpoints. Those meet both position and
velocity at every tick, so a jump in acceleration inside a tick leaves no error behind.
"""

import math
from typing import NamedTuple

import numpy as np

from experiment_io.progress import Progress, no_progress
from scara_control.model.generated_dynamics import advance, weigh
from scara_control.model.kinematics import (
    ELBOW,
    REST,
    SHOULDER,
    SINGULAR_MARGIN,
    WRIST,
    Geometry,
    Vector,
    elbow_angle,
    elbow_side,
    forward_kinematics,
    link_vectors,
    plane_order,
    tool_motion,
    whole_turns,
)
from scara_control.model.robot import Robot
from scara_control.settings.planning import ClikSettings
from scara_control.trajectory import Trajectory, hermite

LONGEST_STEP = 0.005
"""The widest spacing of task setpoints, in seconds, at which the integration is stable."""

# How fast and how hard an error is closed: in m/s and m/s², and for the yaw in rad/s and rad/s².
_CLOSING_SPEED, _CLOSING_ACCELERATION = 0.1, 1.0
_CLOSING_TURN_SPEED, _CLOSING_TURN_ACCELERATION = 0.5, 4.0
# The guards act within about 1/_GUARD_RATE seconds of their bound. They lie beyond what a checked
# motion may do, so that they never hide from the check that a motion is too fast.
_GUARD_RATE = 100.0
_GUARD_ANGLE = SINGULAR_MARGIN / 2
_GUARD_SPEED_FACTOR = 5.0
_FASTEST = 100.0
_AT_REST, _NEARLY_AT_REST, _THERE = 1e-6, 1e-3, 5e-7
_LONGEST_SETTLING = 60.0
_CLOSED = 1e-12


class _Law(NamedTuple):
    geometry: Geometry
    kp: float
    kd: float
    side: float
    shoulder_speed: float
    elbow_speed: float


def solve_clik(
    robot: Robot,
    task: Trajectory,
    start: Vector,
    settings: ClikSettings,
    progress: Progress = no_progress,
) -> Trajectory:
    """Return joint setpoints that follow ``task`` from rest at ``start``, on its elbow side.

    Where an error is left at the end of the task, they go on until the arm is at rest.
    """
    g = robot.geometry
    bounds = (
        _GUARD_SPEED_FACTOR * min(robot.joints[role].speed_limit, _FASTEST)
        for role in (SHOULDER, ELBOW)
    )
    law = _Law(g, settings.kp, settings.kd, elbow_side(g, start), *bounds)
    turns = whole_turns(forward_kinematics(g, start)[3] - task.position[0, 3])
    setpoints = np.stack((task.position + (0, 0, 0, turns), task.velocity, task.acceleration), 1)

    rows = np.empty((len(task), 13))
    q, v = start, REST
    here = setpoints[0].tolist()
    for row in range(len(task) - 1):
        if row % 500 == 0:
            progress("Solving the inverse kinematics", row / len(task))
        pull = _feedback(law, q, v, here[0], here[1])
        rows[row] = (task.time[row], *q, *v, *_acceleration(law, q, v, here[2], pull))
        there = setpoints[row + 1].tolist()
        span = float(task.time[row + 1] - task.time[row])
        q, v = _step(law, q, v, (here[0], here[1], there[0], there[1]), pull, span)
        here = there

    end, goal = float(task.time[-1]), here[0]
    settling: list[Vector] = []
    while len(settling) * span < _LONGEST_SETTLING:
        pull = _feedback(law, q, v, goal, REST)
        a = _acceleration(law, q, v, REST, pull)
        speed, error = max(map(abs, v)), math.dist(forward_kinematics(g, q), goal)
        stuck = speed < _AT_REST and max(map(abs, a)) < _AT_REST * _GUARD_RATE
        if stuck or (error < _THERE and speed < _NEARLY_AT_REST):
            break
        settling.append((round(end + len(settling) * span, 9), *q, *v, *a))
        q, v = _step(law, q, v, (goal, REST, goal, REST), pull, span)
    settling.append((round(end + len(settling) * span, 9), *q, *REST, *REST))
    joints = Trajectory.from_rows(np.concatenate((rows[:-1], settling)))
    for values in () if robot.has_wrist else joints.arrays[1:]:
        values[:, WRIST] = 0.0
    return joints


def close_gap(planned: Trajectory, start: Vector, settings: ClikSettings) -> Trajectory:
    """Return joint setpoints that join ``planned`` from rest at ``start``.

    This is the same law with the identity for J, so it holds in a singularity too.
    """
    bounds = [(_CLOSING_SPEED, _CLOSING_ACCELERATION)] * 4
    bounds[WRIST] = _CLOSING_TURN_SPEED, _CLOSING_TURN_ACCELERATION
    spans = np.diff(planned.time).tolist()
    gaps: list[tuple[Vector, Vector, Vector]] = []
    gap, rate = tuple(np.subtract(start, planned.position[0]).tolist()), REST
    while max(map(abs, gap)) > _CLOSED or max(map(abs, rate)) > _CLOSED * _GUARD_RATE:
        there = max(map(abs, gap)) < _THERE and max(map(abs, rate)) < _NEARLY_AT_REST
        if there and len(gaps) >= len(spans):
            break
        span = spans[min(len(gaps), len(spans) - 1)]
        errors = zip(gap, rate, bounds, strict=True)
        pull = tuple([_pull(settings, -e, -de, *bound) for e, de, bound in errors])
        gaps.append((gap, rate, pull))
        gap, rate = advance(advance(gap, rate, span), pull, span**2 / 2), advance(rate, pull, span)
    more = np.arange(1, len(gaps) - len(spans) + 1) * spans[-1]
    joints = planned.held_over(np.append(planned.time, np.round(planned.time[-1] + more, 9)))
    joints.position[len(gaps) :] += gap
    for array, values in zip(joints.arrays[1:], zip(*gaps, strict=True), strict=False):
        array[: len(gaps)] += values
    return joints


def _step(
    law: _Law,
    q: Vector,
    v: Vector,
    ends: tuple[Vector, Vector, Vector, Vector],
    pull: Vector,
    span: float,
) -> tuple[Vector, Vector]:
    """``ends`` are the pose and velocity of the setpoints before and after the step."""
    half = span / 2
    first, last = hermite(*ends, span, 0.0)[2], hermite(*ends, span, span)[2]
    middle = hermite(*ends, span, half)[2]
    a1 = _acceleration(law, q, v, first, pull)
    v2 = advance(v, a1, half)
    a2 = _acceleration(law, advance(q, v, half), v2, middle, pull)
    v3 = advance(v, a2, half)
    a3 = _acceleration(law, advance(q, v2, half), v3, middle, pull)
    v4 = advance(v, a3, span)
    a4 = _acceleration(law, advance(q, v3, span), v4, last, pull)
    return advance(q, weigh(v, v2, v3, v4), span / 6), advance(v, weigh(a1, a2, a3, a4), span / 6)


def _acceleration(law: _Law, q: Vector, v: Vector, ad: Vector, pull: Vector) -> Vector:
    drift = tool_motion(law.geometry, q, v)[2]
    return _guarded_inverse(law, q, v, advance(advance(ad, pull, 1.0), drift, -1.0))


def _feedback(law: _Law, q: Vector, v: Vector, xd: Vector, vd: Vector) -> Vector:
    """Return ``K_D ė + K_P e``, saturated so that a large error closes at a steady speed."""
    x, rate, _ = tool_motion(law.geometry, q, v)
    speed, hardest = _CLOSING_SPEED, _CLOSING_ACCELERATION
    return (
        _pull(law, xd[0] - x[0], vd[0] - rate[0], speed, hardest),
        _pull(law, xd[1] - x[1], vd[1] - rate[1], speed, hardest),
        _pull(law, xd[2] - x[2], vd[2] - rate[2], speed, hardest),
        _pull(law, xd[3] - x[3], vd[3] - rate[3], _CLOSING_TURN_SPEED, _CLOSING_TURN_ACCELERATION),
    )


def _pull(
    law: _Law | ClikSettings, error: float, rate: float, speed: float, hardest: float
) -> float:
    return _clamp(law.kd * (rate + _clamp(law.kp / law.kd * error, speed)), hardest)


def _guarded_inverse(law: _Law, q: Vector, v: Vector, demand: Vector) -> Vector:
    """Return ``J⁻¹ demand``, except where the elbow would straighten or fold, or a joint race.

    Only the elbow changes the wrist's distance from the shoulder, so J is solved a joint at a
    time. A guard on one joint then costs accuracy in that joint's direction alone.
    """
    g = law.geometry
    ux, uy, fx, fy, hx, hy, _ = link_vectors(g, q)
    px, py = ux + fx, uy + fy
    first, second, vertical = plane_order(g)
    ax, ay = demand[first] + hy * demand[3], demand[second] - hx * demand[3]
    lengths = g.upper_arm_length * g.forearm_length

    # The bend runs from 0 (straight) to π (folded) on either side.
    bend, bend_rate = law.side * elbow_angle(g, q), law.side * g.elbow_sign * v[ELBOW]
    bending = -(ax * px + ay * py) / (lengths * max(math.sin(bend), _GUARD_ANGLE))
    bending = _limit_speed(bending, bend_rate, law.elbow_speed)
    # A critically damped approach to each guard is the fastest one allowed, so neither is crossed.
    to_straight, to_folded = bend - _GUARD_ANGLE, math.pi - _GUARD_ANGLE - bend
    bending = max(bending, -_GUARD_RATE * (_GUARD_RATE * max(to_straight, 0.0) + 2 * bend_rate))
    bending = min(bending, _GUARD_RATE * (_GUARD_RATE * max(to_folded, 0.0) - 2 * bend_rate))
    elbow = law.side * bending

    radius_squared = max(px * px + py * py, lengths * _GUARD_ANGLE**2)
    shoulder = (px * ay - py * ax - (px * fx + py * fy) * elbow) / radius_squared
    shoulder = _limit_speed(shoulder, g.shoulder_sign * v[SHOULDER], law.shoulder_speed)
    return (
        g.shoulder_sign * shoulder,
        g.elbow_sign * elbow,
        g.slide_sign * demand[vertical],
        g.wrist_sign * (demand[3] - shoulder - elbow),
    )


def _limit_speed(acceleration: float, rate: float, bound: float) -> float:
    return _GUARD_RATE * (_clamp(rate + acceleration / _GUARD_RATE, bound) - rate)


def _clamp(value: float, bound: float) -> float:
    return bound if value > bound else -bound if value < -bound else value
