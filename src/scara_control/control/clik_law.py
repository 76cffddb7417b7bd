"""One tick of the CLIK: its saturated feedback, its guarded inverse, and a Runge-Kutta step."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from scara_control.model.generated_dynamics import advance, weigh
from scara_control.model.kinematics import (
    ELBOW,
    SHOULDER,
    SINGULAR_MARGIN,
    WRIST,
    Geometry,
    Vector,
    tool_motion,
)
from scara_control.settings.planning import ClikSettings

# How fast and how hard an error is closed: in m/s and m/s², and for the yaw in rad/s and rad/s².
CLOSING_SPEED, CLOSING_ACCELERATION = 0.1, 1.0
CLOSING_TURN_SPEED, CLOSING_TURN_ACCELERATION = 0.5, 4.0
# The guards act within about 1/GUARD_RATE seconds of their bound. They lie beyond what a checked
# motion may do, so that they never hide from the check that a motion is too fast.
GUARD_RATE = 100.0
_GUARD_ANGLE = SINGULAR_MARGIN / 2
GUARD_SPEED_FACTOR = 5.0


class Law(NamedTuple):
    """Its geometry is upright, so its task vectors are in the order of `plane_order`."""

    geometry: Geometry
    kp: float
    kd: float
    side: float
    shoulder_speed: float
    elbow_speed: float


def step(
    law: Law, q: Vector, v: Vector, cubic: Sequence[Vector], pull: Vector, span: float
) -> tuple[Vector, Vector]:
    """``cubic`` is the task's acceleration at the start, the middle and the end of the step."""
    half, (first, middle, last) = span / 2, cubic
    a1 = joint_acceleration(law, q, v, first, pull)
    v2 = advance(v, a1, half)
    a2 = joint_acceleration(law, advance(q, v, half), v2, middle, pull)
    v3 = advance(v, a2, half)
    a3 = joint_acceleration(law, advance(q, v2, half), v3, middle, pull)
    v4 = advance(v, a3, span)
    a4 = joint_acceleration(law, advance(q, v3, span), v4, last, pull)
    return advance(q, weigh(v, v2, v3, v4), span / 6), advance(v, weigh(a1, a2, a3, a4), span / 6)


def feedback(law: Law, q: Vector, v: Vector, xd: Vector, vd: Vector) -> Vector:
    """Return ``K_D ė + K_P e``, saturated so that a large error closes at a steady speed."""
    x, rate, _ = tool_motion(law.geometry, q, v)
    speed, hardest = CLOSING_SPEED, CLOSING_ACCELERATION
    return (
        saturated_pull(law, xd[0] - x[0], vd[0] - rate[0], speed, hardest),
        saturated_pull(law, xd[1] - x[1], vd[1] - rate[1], speed, hardest),
        saturated_pull(law, xd[2] - x[2], vd[2] - rate[2], speed, hardest),
        saturated_pull(
            law, xd[3] - x[3], vd[3] - rate[3], CLOSING_TURN_SPEED, CLOSING_TURN_ACCELERATION
        ),
    )


def saturated_pull(
    law: Law | ClikSettings, error: float, rate: float, speed: float, hardest: float
) -> float:
    return _clamp(law.kd * (rate + _clamp(law.kp / law.kd * error, speed)), hardest)


def joint_acceleration(law: Law, q: Vector, v: Vector, ad: Vector, pull: Vector) -> Vector:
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
    if abs(bend_rate + bending / GUARD_RATE) > elbow_speed:
        bending = _to_speed(bending, bend_rate, elbow_speed)
    # A critically damped approach to each guard is the fastest one allowed, so neither is crossed.
    damped = (bending / GUARD_RATE + 2 * bend_rate) / GUARD_RATE
    to_straight, to_folded = bend - _GUARD_ANGLE, math.pi - _GUARD_ANGLE - bend
    if not -to_straight < damped < to_folded:
        damped = min(max(damped, -max(to_straight, 0.0)), max(to_folded, 0.0))
        bending = GUARD_RATE * (GUARD_RATE * damped - 2 * bend_rate)
    elbow = side * bending

    radius_squared = max(abs(back) ** 2, lengths * _GUARD_ANGLE * _GUARD_ANGLE)
    shoulder = (demand.imag - (back * fore).real * elbow) / radius_squared
    if abs(upper_rate + shoulder / GUARD_RATE) > shoulder_speed:
        shoulder = _to_speed(shoulder, upper_rate, shoulder_speed)
    return s1 * shoulder, s2 * elbow, s3 * (ad[2] + pull[2]), s4 * (turn - shoulder - elbow)


def _to_speed(acceleration: float, rate: float, bound: float) -> float:
    return GUARD_RATE * (_clamp(rate + acceleration / GUARD_RATE, bound) - rate)


def _clamp(value: float, bound: float) -> float:
    return bound if value > bound else -bound if value < -bound else value
