"""The supervisor's state machine, as scalar functions that Numba can compile.

                follow             stop or fault              at rest
    HOLDING ───────────▶ MOVING ───────────────▶ STOPPING ───────────▶ STOPPED ──▶ RELEASED
       ▲ ▲     the end     │                                              │  cannot hold  │
       │ └─────────────────┘                                              │               │
       └───────────────────────────────── reset ──────────────────────────┴───────────────┘

A stop or fault while HOLDING passes through STOPPING within the tick. RELEASED leaves the arm to
its brakes: no effort is commanded. The first cause stays until the reset.
"""

import math
from typing import NamedTuple

from scara_control.control.clock import Clock, RampLimits, Rows, Setpoint, advance, read_path
from scara_control.model.kinematics import REST, Vector

HOLDING, MOVING, STOPPING, STOPPED, RELEASED = range(5)
NO_FAULT, OUTSIDE, STALE, NOT_FINITE, FROZEN, FOLLOWING, RANGE, OVERSPEED, SATURATION = range(9)
"""OUTSIDE is a stop that was asked for, or a fault that only a node can see."""

# One noisy velocity is no overspeed.
_OVERSPEED_SECONDS = 0.02


class Rules(NamedTuple):
    period_ns: float
    lower: Vector
    upper: Vector
    range_margin: Vector
    speed: Vector
    following_error: Vector
    # How far a driver may be behind its setpoints, in s.
    lag: float
    feedback_timeout: float
    frozen_travel: float
    saturation_time: float
    stop_slope: float
    ramp_slope: float
    ramp_limits: RampLimits
    # Whether the arm brakes when commands stop.
    has_brakes: bool


class Fault(NamedTuple):
    cause: int
    joint: int
    value: float


class Watch(NamedTuple):
    """The last position seen, the setpoint when it was new, and how long troubles have lasted."""

    position: Vector
    setpoint_then: Vector
    # There is no position to trust, so the caller must take the setpoint for the state.
    blind: bool
    blind_for: float
    fast_for: float
    saturated_for: float


class Supervision(NamedTuple):
    mode: int
    fault: Fault
    clock: Clock
    # The rate that the clock is to run at, and the path time at which the motion ends.
    override: float
    end_ns: float
    setpoint: Setpoint
    watch: Watch


def hold(q: Vector, override: float) -> Supervision:
    """Return the state at the start, and after a reset."""
    fault, clock = Fault(NO_FAULT, 0, 0.0), Clock(0.0, 0.0, 0.0)
    watch = Watch(q, q, False, 0.0, 0.0, 0.0)
    return Supervision(HOLDING, fault, clock, override, 0.0, Setpoint(q, REST, REST), watch)


def follow(state: Supervision, end_ns: float) -> Supervision:
    """Start a motion. Its first tick has 0 for ``elapsed_ns``."""
    clock = Clock(0.0, state.override, 0.0)
    return Supervision(
        MOVING, state.fault, clock, state.override, end_ns, state.setpoint, state.watch
    )


def supervise(
    rules: Rules,
    k: Vector,
    rows: Rows,
    state: Supervision,
    elapsed_ns: float,
    arrived: bool,
    q: Vector,
    v: Vector,
    saturated: bool,
) -> Supervision:
    """Return the state for the tick that starts ``elapsed_ns`` after the last one did.

    ``q`` and ``v`` count only if feedback has ``arrived``. ``saturated`` is of the last effort.
    """
    mode, fault, clock, setpoint = state.mode, state.fault, state.clock, state.setpoint
    if mode == MOVING:
        clock = advance(clock, state.override, elapsed_ns)
        clock, setpoint = read_path(
            rows, clock, state.override, rules.ramp_slope, rules.ramp_limits, k, rules.period_ns
        )
    elif mode == STOPPING:
        clock = advance(clock, 0.0, elapsed_ns)
        clock, setpoint = read_path(
            rows, clock, 0.0, rules.stop_slope, rules.ramp_limits, k, rules.period_ns
        )
    if clock.path_ns >= state.end_ns:
        clock = Clock(state.end_ns, 0.0, 0.0)

    watch, found = _inspect(
        rules, state.watch, setpoint, elapsed_ns / 1e9, arrived, q, v, saturated
    )
    if found.cause != NO_FAULT and mode <= MOVING:
        mode, fault = STOPPING, found
    elif mode == MOVING and clock.path_ns >= state.end_ns:
        mode = HOLDING

    if mode == STOPPING and clock.rate == 0.0:
        mode = STOPPED
        if found.cause >= FOLLOWING:
            # Whatever keeps the arm off its setpoint is not to be pushed against.
            setpoint = Setpoint(q, REST, REST)
            watch = Watch(q, q, False, 0.0, 0.0, watch.saturated_for / 2)
    elif mode == STOPPED and found.cause != NO_FAULT and found.cause != RANGE and rules.has_brakes:
        mode = RELEASED
    elif mode == STOPPED and state.watch.blind and not watch.blind:
        setpoint = Setpoint(q, REST, REST)
    return Supervision(mode, fault, clock, state.override, state.end_ns, setpoint, watch)


def _inspect(
    rules: Rules,
    watch: Watch,
    setpoint: Setpoint,
    elapsed: float,
    arrived: bool,
    q: Vector,
    v: Vector,
    saturated: bool,
) -> tuple[Watch, Fault]:
    qd, vd = setpoint.position, setpoint.velocity
    doubt = NO_FAULT
    if not arrived:
        doubt = STALE
    elif not math.isfinite(q[0] + q[1] + q[2] + q[3] + v[0] + v[1] + v[2] + v[3]):
        doubt = NOT_FINITE
    elif q == watch.position:
        for joint in range(4):
            travel = abs(qd[joint] - watch.setpoint_then[joint])
            if travel > rules.frozen_travel:
                doubt = FROZEN
    if doubt != NO_FAULT:
        waited = watch.blind_for + elapsed
        patience = rules.feedback_timeout + (rules.lag if doubt == FROZEN else 0.0)
        cause = doubt if doubt == NOT_FINITE or waited > patience else NO_FAULT
        watch = Watch(watch.position, watch.setpoint_then, True, waited, 0.0, watch.saturated_for)
        return watch, Fault(cause, 0, waited)

    # An effort that swings from limit to limit is off them now and then, so this only leaks away.
    saturated_for = max(watch.saturated_for + (elapsed if saturated else -elapsed), 0.0)
    found = Fault(SATURATION if saturated_for > rules.saturation_time else NO_FAULT, 0, 0.0)
    fast_for = 0.0
    for joint in range(4):
        speed, error = abs(v[joint]), abs(q[joint] - qd[joint])
        if speed > rules.speed[joint]:
            fast_for = watch.fast_for + min(elapsed, _OVERSPEED_SECONDS / 2)
            if fast_for > _OVERSPEED_SECONDS:
                found = Fault(OVERSPEED, joint, speed)
        if error > rules.following_error[joint] + rules.lag * max(speed, abs(vd[joint])):
            found = Fault(FOLLOWING, joint, error)
        # A joint that was reset outside its range may be held there, and led back.
        excess = max(rules.lower[joint] - q[joint], q[joint] - rules.upper[joint])
        if min(excess, error - rules.lag * speed) > rules.range_margin[joint]:
            found = Fault(RANGE, joint, q[joint]) if found.cause == NO_FAULT else found
    then = watch.setpoint_then if q == watch.position else qd
    return Watch(q, then, False, 0.0, fast_for, saturated_for), found
