"""Second-order closed-loop inverse kinematics (CLIK): task setpoints to joint setpoints.

    a = J⁻¹ (ẍ_d + K_D ė + K_P e - J̇ v),    e = x_d - x(q)

makes the error obey ``ë + K_D ė + K_P e = 0``. The feedback is taken once a tick. The rest is
integrated by Runge-Kutta along the cubics between the setpoints. Those meet both position and
velocity at every tick, so a jump in acceleration inside a tick leaves no error behind.
"""

import cmath
import math
from collections.abc import Sequence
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
    elbow_side,
    forward_kinematics,
    plane_order,
    to_root,
    tool_motion,
    whole_turns,
)
from scara_control.model.robot import Robot
from scara_control.settings.planning import ClikSettings
from scara_control.trajectory import Trajectory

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
_BLOCK = 500


class _Law(NamedTuple):
    """Its geometry is upright, so its task vectors are in the order of `plane_order`."""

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
    law = _Law(g._replace(vertical=2), settings.kp, settings.kd, elbow_side(g, start), *bounds)
    turns = whole_turns(forward_kinematics(g, start)[3] - task.position[0, 3])
    order = [*plane_order(g), 3]
    position = (task.position + (0, 0, 0, turns))[:, order]
    velocity, acceleration = task.velocity[:, order], task.acceleration[:, order]
    spans = np.diff(task.time)
    # The accelerations at the start, the middle and the end of the cubic between two setpoints.
    middle = np.diff(velocity, axis=0) / spans[:, None]
    bulge = np.diff(position, axis=0) / spans[:, None] - (velocity[:-1] + velocity[1:]) / 2
    bulge *= 6 / spans[:, None]
    starts = (array[:-1] for array in (position, velocity, acceleration))
    setpoints = np.stack((*starts, middle + bulge, middle, middle - bulge), axis=1)

    rows = np.empty((len(task), 13))
    rows[:, 0] = task.time
    q, v = tuple(map(float, start)), REST
    for first in range(0, len(spans), _BLOCK):
        progress("Solving the inverse kinematics", first / len(task))
        block, states = slice(first, min(first + _BLOCK, len(spans))), []
        for values, span in zip(setpoints[block].tolist(), spans[block].tolist(), strict=True):
            xd, vd, ad, *cubic = values
            pull = _feedback(law, q, v, xd, vd)
            states.append(q + v + _acceleration(law, q, v, ad, pull))
            q, v = _step(law, q, v, cubic, pull, span)
        rows[block, 1:] = states

    end, goal = float(task.time[-1]), position[-1].tolist()
    settling: list[Vector] = []
    while len(settling) * span < _LONGEST_SETTLING:
        pull = _feedback(law, q, v, goal, REST)
        a = _acceleration(law, q, v, REST, pull)
        speed, error = max(map(abs, v)), math.dist(forward_kinematics(g, q), to_root(g, goal))
        stuck = speed < _AT_REST and max(map(abs, a)) < _AT_REST * _GUARD_RATE
        if stuck or (error < _THERE and speed < _NEARLY_AT_REST):
            break
        settling.append((round(end + len(settling) * span, 9), *q, *v, *a))
        q, v = _step(law, q, v, (REST, REST, REST), pull, span)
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
    law: _Law, q: Vector, v: Vector, cubic: Sequence[Vector], pull: Vector, span: float
) -> tuple[Vector, Vector]:
    """``cubic`` is the task's acceleration at the start, the middle and the end of the step."""
    half, (first, middle, last) = span / 2, cubic
    a1 = _acceleration(law, q, v, first, pull)
    v2 = advance(v, a1, half)
    a2 = _acceleration(law, advance(q, v, half), v2, middle, pull)
    v3 = advance(v, a2, half)
    a3 = _acceleration(law, advance(q, v2, half), v3, middle, pull)
    v4 = advance(v, a3, span)
    a4 = _acceleration(law, advance(q, v3, span), v4, last, pull)
    return advance(q, weigh(v, v2, v3, v4), span / 6), advance(v, weigh(a1, a2, a3, a4), span / 6)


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


def _acceleration(law: _Law, q: Vector, v: Vector, ad: Vector, pull: Vector) -> Vector:
    """Return ``J⁻¹ (ad + pull - J̇ v)``, unless the elbow would straighten or fold, or a joint race.

    Only the elbow changes the wrist's distance from the shoulder, so J is solved a joint at a
    time. A guard on one joint then costs accuracy in that joint's direction alone. Points of the
    plane are complex numbers, and a link r that turns at ω accelerates its end by -ω² r.
    """
    g, _, _, side, shoulder_speed, elbow_speed = law
    _, _, upper_length, fore_length, tool_x, tool_y, _, o1, o2, o4, s1, s2, s3, s4, _ = g
    first, bend = o1 + s1 * q[SHOULDER], o2 + s2 * q[ELBOW]
    upper_rate, bend_rate = s1 * v[SHOULDER], s2 * v[ELBOW]
    fore_rate = upper_rate + bend_rate
    upper, fore = cmath.rect(upper_length, first), cmath.rect(fore_length, first + bend)
    turn = ad[3] + pull[3]
    demand = complex(ad[0] + pull[0], ad[1] + pull[1])
    demand += upper_rate * upper_rate * upper + fore_rate * fore_rate * fore
    if tool_x or tool_y:
        hand = complex(tool_x, tool_y) * cmath.rect(1.0, first + bend + o4 + s4 * q[WRIST])
        demand += hand * complex((fore_rate + s4 * v[WRIST]) ** 2, -turn)
    back, lengths = (upper + fore).conjugate(), upper_length * fore_length
    demand *= back

    # The bend runs from 0 (straight) to π (folded) on either side.
    bend, bend_rate = side * math.remainder(bend, math.tau), side * bend_rate
    sine = math.sin(bend)
    bending = -demand.real / (lengths * (sine if sine > _GUARD_ANGLE else _GUARD_ANGLE))
    if abs(bend_rate + bending / _GUARD_RATE) > elbow_speed:
        bending = _to_speed(bending, bend_rate, elbow_speed)
    # A critically damped approach to each guard is the fastest one allowed, so neither is crossed.
    damped = (bending / _GUARD_RATE + 2 * bend_rate) / _GUARD_RATE
    to_straight, to_folded = bend - _GUARD_ANGLE, math.pi - _GUARD_ANGLE - bend
    if not -to_straight < damped < to_folded:
        damped = min(max(damped, -max(to_straight, 0.0)), max(to_folded, 0.0))
        bending = _GUARD_RATE * (_GUARD_RATE * damped - 2 * bend_rate)
    elbow = side * bending

    radius_squared = max(abs(back) ** 2, lengths * _GUARD_ANGLE * _GUARD_ANGLE)
    shoulder = (demand.imag - (back * fore).real * elbow) / radius_squared
    if abs(upper_rate + shoulder / _GUARD_RATE) > shoulder_speed:
        shoulder = _to_speed(shoulder, upper_rate, shoulder_speed)
    return s1 * shoulder, s2 * elbow, s3 * (ad[2] + pull[2]), s4 * (turn - shoulder - elbow)


def _to_speed(acceleration: float, rate: float, bound: float) -> float:
    return _GUARD_RATE * (_clamp(rate + acceleration / _GUARD_RATE, bound) - rate)


def _clamp(value: float, bound: float) -> float:
    return bound if value > bound else -bound if value < -bound else value
