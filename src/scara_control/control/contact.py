"""A momentum observer, which notices a force on the arm that its model does not explain.

Over a tick, the change of the joints' momentum shows the effort that acted on them. The residual

    r = M(q) a + n(q, v) + F s - τ

is what the motors' effort τ and the dry friction F s leave unexplained. Filtered, it is the effort
of an outside force, plus the model's error. In a fast move an error of 5% is as large as a hard
knock, so each joint has a Kalman filter that learns its error as r ≈ θ · x. For shoulder and elbow
the regressors x are the two accelerations, the coupling of the links and the direction of sliding.
For the slide they are the effort for one more kilogram, its acceleration, its speed and direction.

A mass at the tool changes θ in one direction, which is learnt anew at the start and after each
event. An event that declares no new load may have picked any. An effort that acts later than
declared leaves a residual in proportion to its slope, which is learnt too.

What is left is contact if it passes a threshold, widened by all that cannot be known just then.
The wrist is not watched, because a force on the tool hardly turns it.
"""

import math
from typing import NamedTuple

from scara_control.control.faults import CONTACT, Fault, no_fault
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST, Vector
from scara_control.model.robot import GRAVITY
from scara_control.model.vectors import advance, blend, minus

# The time constant of each of the two filters in a row, in s and at least in ticks.
_FILTER_SECONDS, _FILTER_TICKS = 0.004, 2.0
# A joint that is slower than this, in rad/s or m/s, may stick with any friction up to its limit.
_STICKING = 0.01
# The fractions of the model's effort, and of the residual's noise, that are not believed.
_UNLEARNT, _NOISE = 0.005, 0.04
# By how many standard deviations the learnt error may be off.
_DEVIATIONS = 3.0
# What was learnt is forgotten in about this many seconds.
_MEMORY_SECONDS = 5000.0
# A picked part's weight is on the tool once the slide has gone this far, in m, or the arm has
# moved for this many seconds.
_LIFT_OFF, _LIFT_OFF_SECONDS = 0.01, 1.0
# The standard deviation of a declared change of the load, as a fraction of it.
_DECLARED_ERROR = 0.2
# The standard deviation of the declared delay, in s.
_DELAY_ERROR = 0.002


class ContactLimits(NamedTuple):
    """Each vector is by role."""

    threshold: Vector
    coulomb_friction: Vector
    # For shoulder, elbow and slide: the variances of θ before anything is learnt,
    # and the θ of 1 kg at the tool.
    variances: tuple[Vector, Vector, Vector]
    kilogram: tuple[Vector, Vector, Vector]
    # The standard deviations, in kg, of a load that is not declared and at least of one that is.
    undeclared_load: float
    declared_load: float
    elbow_offset: float
    shoulder_sign: float
    elbow_sign: float
    # The slide's effort that holds 1 kg.
    weight_per_kilogram: float


class Lateness(NamedTuple):
    """One more element of θ: the error of the delay, whose regressor is the effort's slope."""

    # After the first and the second filter.
    slopes: tuple[float, float]
    estimate: float
    variance: float
    # With the other elements.
    covariance: Vector


class JointObserver(NamedTuple):
    # After the first and the second filter: the regressors, and the signals of `_signals`.
    regressors: tuple[Vector, Vector]
    signals: tuple[Vector, Vector]
    residual: float
    estimate: Vector
    covariance: tuple[Vector, Vector, Vector, Vector]
    lateness: Lateness


class LoadChange(NamedTuple):
    # The model's load, and the path time of the next event.
    payload: float
    event_ns: float
    # Of the last event: the standard deviation of its load, and the most weight that it changes.
    deviation: float
    weight: float
    # The fraction of the lift-off that is still to come.
    lifting: float


class ContactObserver(NamedTuple):
    limits: ContactLimits
    joints: tuple[JointObserver, JointObserver, JointObserver]
    # How many readings in a row there have been, up to 3.
    readings: int
    position: Vector
    # The means over the last tick, and its length.
    velocity: Vector
    effort: Vector
    elapsed: float
    load: LoadChange


def new_observer(limits: ContactLimits, payload: float) -> ContactObserver:
    def joint(variances: Vector, kilogram: Vector) -> JointObserver:
        nothing, covariance = (REST, REST), _plus_diagonal((REST,) * 4, variances)
        lateness = Lateness((0.0, 0.0), 0.0, _DELAY_ERROR**2, REST)
        start = JointObserver(nothing, nothing, 0.0, REST, covariance, lateness)
        return _less_sure(start, kilogram, limits.undeclared_load)

    shoulder, elbow, slide = map(joint, limits.variances, limits.kilogram)
    joints, load = (shoulder, elbow, slide), LoadChange(payload, math.inf, 0.0, 0.0, 0.0)
    return ContactObserver(limits, joints, 0, REST, REST, REST, 0.0, load)


def without_reading(last: ContactObserver) -> ContactObserver:
    """Return the observer after a tick in which the position or the effort was not known."""
    limits, joints, _, q, v, effort, elapsed, load = last
    return ContactObserver(limits, joints, 0, q, v, effort, elapsed, load)


def follow_load(
    last: ContactObserver, payload: float, event_ns: float, elapsed: float, wanted: Vector
) -> ContactObserver:
    """Doubt the load again if the model's ``payload`` has changed, or an event has happened.

    ``event_ns`` is the path time of the next event, and ``wanted`` is the setpoint's velocity.
    """
    limits, joints, readings, q, v, effort, span, load = last
    shoulder, elbow, slide = joints
    _, _, deviation, weight, lifting = load
    change = abs(payload - load.payload)
    if change > 0.0 or (event_ns != load.event_ns and load.event_ns < math.inf):
        declared = max(_DECLARED_ERROR * change, limits.declared_load)
        deviation = declared if change > 0.0 else limits.undeclared_load
        weight, lifting = (change + _DEVIATIONS * deviation) * GRAVITY, 1.0
        shoulder = _less_sure(shoulder, limits.kilogram[0], deviation)
        elbow = _less_sure(elbow, limits.kilogram[1], deviation)
        slide = _less_sure(slide, limits.kilogram[2], deviation)
    elif lifting > 0.0:
        moving = 1.0 if _dot(wanted, wanted) > 0.0 else 0.0
        lifting -= elapsed * (abs(wanted[2]) / _LIFT_OFF + moving / _LIFT_OFF_SECONDS)
        if lifting <= 0.0:
            slide, weight = _less_sure(slide, limits.kilogram[2], deviation), 0.0
    load = LoadChange(payload, event_ns, deviation, weight, lifting)
    return ContactObserver(limits, (shoulder, elbow, slide), readings, q, v, effort, span, load)


def observe_contact(
    last: ContactObserver,
    k: Vector,
    delay: float,
    elapsed: float,
    q: Vector,
    sent: Vector,
    wanted: Vector,
) -> tuple[ContactObserver, Fault]:
    """Take in the reading ``q``, and the effort that was ``sent`` over the ``elapsed`` seconds.

    That effort acts after about ``delay``. ``k`` is the model's, and ``wanted`` is the setpoint's
    velocity.
    """
    limits, v = last.limits, advance(REST, minus(q, last.position), 1 / elapsed)
    effort = blend(last.effort, sent, elapsed / (elapsed + delay)) if last.readings else sent
    shoulder, elbow, slide = last.joints
    fault = no_fault()
    if last.readings >= 2:
        # All is taken at the reading before, which lies between the last two ticks.
        span, mean_v = (elapsed + last.elapsed) / 2, blend(last.velocity, v, 0.5)
        a = advance(REST, minus(v, last.velocity), 1 / span)
        needed = inverse_dynamics(last.position, mean_v, a, k, 0.0)
        acting = blend(last.effort, effort, 0.5)
        residual = minus(needed, acting)
        # An effort that changes quickly may have acted earlier or later, or have been lost.
        slope = advance(REST, minus(effort, last.effort), 1 / span)
        unsure = advance(REST, minus(effort, last.effort), max(delay / 2 / span, 1.0))

        bend = limits.elbow_offset + limits.elbow_sign * last.position[1]
        cos, sin = math.cos(bend), math.sin(bend)
        w1, w2 = limits.shoulder_sign * mean_v[0], limits.elbow_sign * mean_v[1]
        a1, a2 = limits.shoulder_sign * a[0], limits.elbow_sign * a[1]
        x = (a1, a2, (2 * a1 + a2) * cos - (2 * w1 + w2) * w2 * sin, _direction(mean_v[0]))
        signals = _signals(residual[0], slope[0], unsure[0], acting[0], 0.0, x)
        shoulder, fault = _watch(limits, 0, shoulder, span, x, signals, wanted[0], fault)
        x = (a1, a2, a1 * cos + w1 * w1 * sin, _direction(mean_v[1]))
        signals = _signals(residual[1], slope[1], unsure[1], acting[1], 0.0, x)
        elbow, fault = _watch(limits, 1, elbow, span, x, signals, wanted[1], fault)
        x = (a[2] + limits.weight_per_kilogram, a[2], mean_v[2], _direction(mean_v[2]))
        signals = _signals(residual[2], slope[2], unsure[2], acting[2], last.load.weight, x)
        slide, fault = _watch(limits, 2, slide, span, x, signals, wanted[2], fault)
    readings, joints = min(last.readings + 1, 3), (shoulder, elbow, slide)
    return ContactObserver(limits, joints, readings, q, v, effort, elapsed, last.load), fault


def _direction(speed: float) -> float:
    return math.copysign(1.0, speed) if abs(speed) > _STICKING else 0.0


def _signals(
    residual: float, slope: float, unsure: float, effort: float, weight: float, x: Vector
) -> Vector:
    """Return the residual, whether the joint may stick, the effort in doubt, and its slope."""
    return residual, 1.0 - abs(x[3]), abs(unsure) + _UNLEARNT * abs(effort) + weight, slope


def _watch(
    limits: ContactLimits,
    joint: int,
    last: JointObserver,
    span: float,
    regressors: Vector,
    signals: Vector,
    wanted: float,
    fault: Fault,
) -> tuple[JointObserver, Fault]:
    """Filter one joint's values, compare them, and learn from them."""
    gain = span / (span + max(_FILTER_SECONDS, _FILTER_TICKS * span))
    slopes, late, late_variance, cross = last.lateness
    first_slope = slopes[0] + gain * (signals[3] - slopes[0])
    slope = slopes[1] + gain * (first_slope - slopes[1])
    signals = (signals[0], signals[1], signals[2], abs(signals[0] - last.residual))
    first_x = blend(last.regressors[0], regressors, gain)
    first = blend(last.signals[0], signals, gain)
    x, second = blend(last.regressors[1], first_x, gain), blend(last.signals[1], first, gain)
    residual, sticking, doubt, noise = second

    estimate, rows, friction = last.estimate, last.covariance, limits.coulomb_friction[joint]
    spread: Vector = (_dot(rows[0], x), _dot(rows[1], x), _dot(rows[2], x), _dot(rows[3], x))
    spread, late_spread = advance(spread, cross, slope), _dot(cross, x) + late_variance * slope
    variance = max(_dot(spread, x) + late_spread * slope, 0.0)
    surprise = residual + friction * x[3] - _dot(estimate, x) - late * slope
    most_friction = abs(friction - estimate[3]) + _DEVIATIONS * math.sqrt(max(rows[3][3], 0.0))
    unknown = sticking * most_friction + doubt + _NOISE * noise
    threshold = limits.threshold[joint]
    if abs(surprise) > threshold + unknown + _DEVIATIONS * math.sqrt(variance):
        fault = Fault(CONTACT, joint, abs(surprise))

    # The filters make neighbouring ticks alike, so each counts for only a part of a measurement.
    weight = 1 / (variance + (threshold * threshold / 4 + unknown * unknown) * 2 / gain)
    if wanted == 0.0 and regressors[3] != 0.0:
        # A joint that slides when it should rest is being pushed, which must not be learnt.
        weight = 0.0
    rows = (
        advance(rows[0], spread, -weight * spread[0]),
        advance(rows[1], spread, -weight * spread[1]),
        advance(rows[2], spread, -weight * spread[2]),
        advance(rows[3], spread, -weight * spread[3]),
    )
    forgotten = minus(limits.variances[joint], (rows[0][0], rows[1][1], rows[2][2], rows[3][3]))
    rows = _plus_diagonal(rows, advance(REST, _positive(forgotten), span / _MEMORY_SECONDS))
    estimate = advance(estimate, spread, weight * surprise)
    lateness = Lateness(
        (first_slope, slope),
        late + weight * late_spread * surprise,
        late_variance - weight * late_spread * late_spread,
        advance(cross, spread, -weight * late_spread),
    )
    return JointObserver((first_x, x), (first, second), signals[0], estimate, rows, lateness), fault


def _less_sure(last: JointObserver, kilogram: Vector, deviation: float) -> JointObserver:
    """The filters start afresh too, since what they hold belongs to the old load."""
    nothing, rows, load = (REST, REST), last.covariance, advance(REST, kilogram, deviation)
    covariance = (
        advance(rows[0], load, load[0]),
        advance(rows[1], load, load[1]),
        advance(rows[2], load, load[2]),
        advance(rows[3], load, load[3]),
    )
    _, late, late_variance, cross = last.lateness
    lateness = Lateness((0.0, 0.0), late, late_variance, cross)
    return JointObserver(nothing, nothing, last.residual, last.estimate, covariance, lateness)


def _plus_diagonal(
    rows: tuple[Vector, Vector, Vector, Vector], d: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    a, b, c, e = rows
    return (
        (a[0] + d[0], a[1], a[2], a[3]),
        (b[0], b[1] + d[1], b[2], b[3]),
        (c[0], c[1], c[2] + d[2], c[3]),
        (e[0], e[1], e[2], e[3] + d[3]),
    )


def _positive(a: Vector) -> Vector:
    return max(a[0], 0.0), max(a[1], 0.0), max(a[2], 0.0), max(a[3], 0.0)


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
