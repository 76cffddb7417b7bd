"""One tick of the CLIK: its saturated feedback, its guarded inverse, and a Runge-Kutta step.

These are scalar functions that `loop_compiler` can compile.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from scara_control.model.generated_dynamics import advance, weigh
from scara_control.model.kinematics import (
    ELBOW,
    REST,
    SHOULDER,
    SINGULAR_MARGIN,
    WRIST,
    Geometry,
    Vector,
    link_vectors,
    tool_motion,
)
from scara_control.model.robot import Robot
from scara_control.model.vectors import add, minus
from scara_control.settings.planning import ClikSettings

# How fast and how hard an error is closed: in m/s and m/s², and for the yaw in rad/s and rad/s².
_CLOSING_SPEED, _CLOSING_ACCELERATION = 0.1, 1.0
_CLOSING_TURN_SPEED, _CLOSING_TURN_ACCELERATION = 0.5, 4.0
# The guards act within about 1/GUARD_RATE seconds of their bound. They lie beyond what a checked
# motion may do, so that they never hide from the check that a motion is too fast.
GUARD_RATE = 100.0
_GUARD_ANGLE = SINGULAR_MARGIN / 2
_GUARD_ANGLE_SQUARED = _GUARD_ANGLE**2
_GUARD_SPEED_FACTOR, _FASTEST, _STRONG_RATE = 5.0, 100.0, 500.0
# With the sine of the elbow's angle below this, J⁻¹ would magnify a measured error too much.
_NEARLY_SINGULAR = 0.1


class Clik(NamedTuple):
    """Its geometry is upright, so its task vectors are in the order of `plane_order`."""

    geometry: Geometry
    kp: float
    kd: float
    # The speeds at which the guards hold these two joints.
    shoulder_speed: float
    elbow_speed: float


def make_clik(robot: Robot, settings: ClikSettings) -> Clik:
    shoulder, elbow = (
        _GUARD_SPEED_FACTOR * min(robot.joints[role].speed_limit, _FASTEST)
        for role in (SHOULDER, ELBOW)
    )
    upright = robot.geometry._replace(vertical=2)
    return Clik(upright, float(settings.kp), float(settings.kd), shoulder, elbow)


def closed_loop_tick(
    clik: Clik,
    q: Vector,
    v: Vector,
    measured_q: Vector,
    measured_v: Vector,
    planned_q: Vector,
    planned_v: Vector,
    planned_a: Vector,
    span: float,
) -> tuple[Vector, Vector]:
    """Return the setpoints ``span`` seconds after q and v, with the error of the measured arm.

    The task is that of the planned joints, whose acceleration is its mean over the tick. Near a
    singularity, which only a joint move passes, the error is taken in the joints.
    """
    g = clik.geometry
    sine = math.sin(g.elbow_offset + g.elbow_sign * planned_q[ELBOW])
    if abs(sine) < _NEARLY_SINGULAR:
        pull = feedback(clik, planned_q, planned_v, measured_q, measured_v)
        a = add(planned_a, pull)
        return advance(advance(q, v, span), a, span * span / 2), advance(v, a, span)
    wanted, wanted_rate, _ = tool_motion(g, planned_q, planned_v)
    pose, rate, _ = tool_motion(g, measured_q, measured_v)
    later_q = advance(advance(planned_q, planned_v, span), planned_a, span * span / 2)
    later_rate = tool_motion(g, later_q, advance(planned_v, planned_a, span))[1]
    mean = advance(REST, minus(later_rate, wanted_rate), 1 / span)
    demand = add(mean, feedback(clik, wanted, wanted_rate, pose, rate))
    return step(clik, math.copysign(1.0, sine), q, v, demand, REST, span)


def step(
    clik: Clik, side: float, q: Vector, v: Vector, mean: Vector, fall: Vector, span: float
) -> tuple[Vector, Vector]:
    """Integrate a task acceleration that goes evenly from ``mean + fall`` to ``mean - fall``."""
    half = span / 2
    a1 = joint_acceleration(clik, side, q, v, add(mean, fall))
    v2 = advance(v, a1, half)
    a2 = joint_acceleration(clik, side, advance(q, v, half), v2, mean)
    v3 = advance(v, a2, half)
    a3 = joint_acceleration(clik, side, advance(q, v2, half), v3, mean)
    v4 = advance(v, a3, span)
    a4 = joint_acceleration(clik, side, advance(q, v3, span), v4, minus(mean, fall))
    return advance(q, weigh(v, v2, v3, v4), span / 6), advance(v, weigh(a1, a2, a3, a4), span / 6)


def feedback(clik: Clik, xd: Vector, vd: Vector, x: Vector, v: Vector) -> Vector:
    """Return ``K_D ė + K_P e``, saturated so that a large error closes at a steady speed."""
    speed, hardest = _CLOSING_SPEED, _CLOSING_ACCELERATION
    return (
        _pull(clik, xd[0] - x[0], vd[0] - v[0], speed, hardest),
        _pull(clik, xd[1] - x[1], vd[1] - v[1], speed, hardest),
        _pull(clik, xd[2] - x[2], vd[2] - v[2], speed, hardest),
        _pull(clik, xd[3] - x[3], vd[3] - v[3], _CLOSING_TURN_SPEED, _CLOSING_TURN_ACCELERATION),
    )


def _pull(clik: Clik, error: float, rate: float, speed: float, hardest: float) -> float:
    return _clamp(clik.kd * (rate + _clamp(clik.kp / clik.kd * error, speed)), hardest)


def joint_acceleration(clik: Clik, side: float, q: Vector, v: Vector, demand: Vector) -> Vector:
    """Return ``J⁻¹ (demand - J̇ v)``, unless the elbow would straighten or fold, or a joint race.

    Only the elbow changes the wrist's distance from the shoulder, so J is solved a joint at a
    time. A guard on one joint then costs accuracy in that joint's direction alone.
    """
    g = clik.geometry
    upper_x, upper_y, fore_x, fore_y, hand_x, hand_y, _ = link_vectors(g, q)
    upper_rate, bend_rate = g.shoulder_sign * v[SHOULDER], g.elbow_sign * v[ELBOW]
    fore_rate = upper_rate + bend_rate
    hand_rate = fore_rate + g.wrist_sign * v[WRIST]
    # A link r that turns at the rate ω accelerates its end by -ω² r.
    first, second, third = upper_rate * upper_rate, fore_rate * fore_rate, hand_rate * hand_rate
    x = demand[0] + first * upper_x + second * fore_x + third * hand_x + demand[3] * hand_y
    y = demand[1] + first * upper_y + second * fore_y + third * hand_y - demand[3] * hand_x
    wrist_x, wrist_y = upper_x + fore_x, upper_y + fore_y
    outwards, around = x * wrist_x + y * wrist_y, y * wrist_x - x * wrist_y

    # The bend runs from 0 (straight) to π (folded) on either side.
    lengths = g.upper_arm_length * g.forearm_length
    cross = side * (upper_x * fore_y - upper_y * fore_x)
    bend, bend_rate = math.atan2(cross, upper_x * fore_x + upper_y * fore_y), side * bend_rate
    bending = -outwards / max(cross, lengths * _GUARD_ANGLE)
    bending = _within_speed(bending, bend_rate, clik.elbow_speed)
    # A critically damped approach to each guard is the fastest one allowed, so neither is crossed.
    damped = (bending / GUARD_RATE + 2 * bend_rate) / GUARD_RATE
    to_straight, to_folded = bend - _GUARD_ANGLE, math.pi - _GUARD_ANGLE - bend
    if not -to_straight < damped < to_folded:
        damped = min(max(damped, -max(to_straight, 0.0)), max(to_folded, 0.0))
        bending = GUARD_RATE * (GUARD_RATE * damped - 2 * bend_rate)
    elbow = side * bending

    radius_squared = max(wrist_x * wrist_x + wrist_y * wrist_y, lengths * _GUARD_ANGLE_SQUARED)
    shoulder = (around - (wrist_x * fore_x + wrist_y * fore_y) * elbow) / radius_squared
    shoulder = _within_speed(shoulder, upper_rate, clik.shoulder_speed)
    return (
        g.shoulder_sign * shoulder,
        g.elbow_sign * elbow,
        g.slide_sign * demand[2],
        g.wrist_sign * (demand[3] - shoulder - elbow),
    )


def _within_speed(acceleration: float, rate: float, bound: float) -> float:
    # Within its speed limit a joint may speed up as hard as a very strong arm does.
    quick = _STRONG_RATE if abs(rate) * _GUARD_SPEED_FACTOR < 1.2 * bound else GUARD_RATE
    coming = rate + acceleration / quick
    return acceleration if abs(coming) <= bound else quick * (_clamp(coming, bound) - rate)


def _clamp(value: float, bound: float) -> float:
    return bound if value > bound else -bound if value < -bound else value
