"""Inverse dynamics that estimates the load as it moves, and cancels what is left unexplained.

The dynamics are linear in the undeclared mass m, so the effort that the model misses is

    r = τ - B(q) a - n(q, v) - F s = m Y(q, v, a) + f s + d

Y is the effort per kilogram, s the direction of sliding, f the slide's undeclared dry friction,
and d all the rest. r, Y and s pass through the same low-pass filter. A Kalman filter finds m and f
from the slide's row, where gravity always excites m, and d is what remains in each row.

τ is the effort after saturation, so a saturated joint teaches nothing false.
"""

from typing import NamedTuple

from loop_compiler.tuples import clamp, replaced
from scara_control.control.law import RESTING, Law, Model, corrected, directions
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST, SLIDE, Vector
from scara_control.model.robot import GRAVITY
from scara_control.model.vectors import add, advance, blend, minus, saturate, times

# The filter's variances are relative to that of one second of measurements. The mass then settles
# at this rate, in 1/s. Friction starts uncertain and changes slowly.
_MASS_RATE = 20.0
_FIRST_MASS_VARIANCE = 50.0
_FIRST_FRICTION_VARIANCE = 50.0
_FRICTION_DRIFT = 10.0
# A slide that has settled within the dead band must leave this many before learning resumes.
_WAKING = 5.0
_VERTICAL = (0.0, 0.0, 1.0, 0.0)
# The heaviest load, as a multiple of the slide's own inertia, if its effort has no limit.
_HEAVIEST = 100.0


class Belief(NamedTuple):
    """The undeclared mass in kg and the slide's friction in N, with their covariance."""

    mass: float
    friction: float
    mass_variance: float
    covariance: float
    friction_variance: float


class Memory(NamedTuple):
    started: bool
    # The slide rests at its setpoint, and nothing is learnt.
    asleep: bool
    belief: Belief
    # The filtered r, Y and the slide's s.
    missed: Vector
    per_kilogram: Vector
    sliding: float
    # Of the last tick: the effort less known friction, as late as it acts, then s, a_d and v_d - v.
    effort: Vector
    direction: float
    ad: Vector
    lag: Vector


def step(
    model: Model, memory: Memory, q: Vector, v: Vector, qd: Vector, vd: Vector, ad: Vector
) -> tuple[Vector, Memory]:
    """``τ = B(q) y + n(q, v) + m Y(q, v, y) + (F + f) s + d``, with y as in computed torque."""
    h, lag = model.period, minus(vd, v)
    belief, missed, per_kilogram = memory.belief, memory.missed, memory.per_kilogram
    band = model.dead_band * (_WAKING if memory.asleep else 1.0)
    sliding, asleep = memory.sliding, abs(vd[SLIDE]) <= RESTING and abs(qd[SLIDE] - q[SLIDE]) < band
    if memory.started:
        # Differencing the error, and not the velocity, is harmless when a state was skipped.
        a = advance(memory.ad, minus(memory.lag, lag), 1 / h)
        needed, unit = _efforts(model, advance(q, v, -h / 2), advance(v, a, -h / 2), a)
        unexplained, fraction = minus(memory.effort, needed), model.gains.observer * h
        # Cancelling the friction that holds a resting joint would make it hunt. So there, only the
        # estimated weight counts as missed, and no weight turns the arm.
        if max(abs(vd[0]), abs(vd[1]), abs(vd[3])) <= RESTING:
            unexplained, unit = times(unexplained, _VERTICAL), times(unit, _VERTICAL)
        if asleep:
            unexplained = replaced(unexplained, SLIDE, belief.mass * unit[SLIDE])
        missed, per_kilogram = (
            blend(missed, unexplained, fraction),
            blend(per_kilogram, unit, fraction),
        )
        sliding += fraction * (memory.direction - sliding)
        if not asleep:
            belief = _learn(model, belief, missed[SLIDE], per_kilogram[SLIDE], sliding)

    s = directions(model, vd, ad)
    needed, unit = _efforts(model, q, v, corrected(model.gains, q, v, qd, vd, ad))
    dry = times(model.coulomb_friction, s)
    # The terms in m and f of d cancel their filtered parts, and leave what the filter lags by.
    learnt = advance(missed, minus(unit, per_kilogram), belief.mass)
    learnt = advance(learnt, (0.0, 0.0, s[SLIDE] - sliding, 0.0), belief.friction)
    effort = saturate(add(add(needed, dry), learnt), model.effort_limits)

    arrived = h / (h + model.delay) if memory.started else 1.0
    acting = blend(memory.effort, minus(effort, dry), arrived)
    direction = memory.direction + arrived * (s[SLIDE] - memory.direction)
    return effort, Memory(
        True, asleep, belief, missed, per_kilogram, sliding, acting, direction, ad, lag
    )


def _efforts(model: Model, q: Vector, v: Vector, a: Vector) -> tuple[Vector, Vector]:
    """Return the model's efforts, and what one more kilogram would add to them."""
    needed = inverse_dynamics(q, v, a, model.k, 0.0)
    unit = minus(inverse_dynamics(q, v, a, model.k_heavier, 0.0), needed)
    return add(needed, times(model.extra_inertia, a)), unit


def _learn(model: Model, belief: Belief, missed: float, unit: float, sliding: float) -> Belief:
    """One step of the Kalman filter on ``missed = mass unit + friction sliding``."""
    mass, friction, mm, mf, ff = belief
    h, known = model.period, model.coulomb_friction[SLIDE]
    rate = min(_MASS_RATE, model.gains.observer / 2)
    mm = min(mm + h * (rate / GRAVITY) ** 2, _FIRST_MASS_VARIANCE)
    ff = min(ff + h * _FRICTION_DRIFT, _FIRST_FRICTION_VARIANCE)
    surprise = missed - mass * unit - friction * sliding
    # At rest, friction holds any effort up to its limit, which says nothing about the mass.
    held = (known + friction) * (1 - abs(sliding))
    surprise -= clamp(surprise, -held, held)
    to_mass, to_friction = mm * unit + mf * sliding, mf * unit + ff * sliding
    weight = 1 / (1 / h + unit * to_mass + sliding * to_friction)
    strongest = min(model.effort_limits[SLIDE], _HEAVIEST * model.inertia[SLIDE] * GRAVITY)
    heaviest = max(strongest / GRAVITY - model.payload, 0.0)
    return Belief(
        clamp(mass + weight * to_mass * surprise, -model.payload, heaviest),
        clamp(friction + weight * to_friction * surprise, -known, strongest / 4),
        mm - weight * to_mass * to_mass,
        mf - weight * to_mass * to_friction,
        ff - weight * to_friction * to_friction,
    )


def estimate(model: Model, memory: Memory) -> Vector:
    belief = memory.belief
    return max(model.payload + belief.mass, 0.0), model.coulomb_friction[SLIDE] + belief.friction


_UNSURE = Belief(0.0, 0.0, _FIRST_MASS_VARIANCE, 0.0, _FIRST_FRICTION_VARIANCE)
LAW = Law(
    step,
    start=Memory(False, False, _UNSURE, REST, REST, 0.0, REST, 0.0, REST, REST),
    estimate=estimate,
    estimate_names=("payload", "slide_friction"),
)
