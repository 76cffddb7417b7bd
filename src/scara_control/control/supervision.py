"""The supervisor's state machine, as scalar functions that `loop_compiler` can compile.

                        follow             stop or fault              at rest
    WATCHING ─▶ HOLDING ───────▶ MOVING ───────────────▶ STOPPING ───────────▶ STOPPED ─▶ BRAKED
                  ▲ ▲   the end    │                                              │          │
                  │ └──────────────┘                                              │          │
                  └────────────────────────────── reset ──────────────────────────┴──────────┘

While WATCHING, something else is in charge of the arm. A stop or fault while HOLDING passes through
STOPPING within the tick. An arm that has brakes and cannot be held is left to them, as BRAKED. The
first cause stays until the reset.
"""

from typing import NamedTuple

from scara_control.control import faults
from scara_control.control.checkpoint import Approach, Checkpoint, nearest_pass, not_approached
from scara_control.control.clock import Clock, RampLimits, Setpoint
from scara_control.control.faults import NO_FAULT, Fault, no_fault
from scara_control.control.feedback import (
    LONGEST_REPEAT,
    FeedbackLimits,
    FeedbackMonitor,
    Measurement,
    at_rest,
    expecting,
    read_feedback,
)
from scara_control.model.kinematics import REST, Vector

WATCHING, HOLDING, MOVING, STOPPING, STOPPED, BRAKED = range(6)

# One noisy velocity is no overspeed.
_OVERSPEED_SECONDS = 0.02
# An arm may pass a checkpoint this much earlier or later than it should, beyond a driver's lag.
_PASSING_SECONDS = 0.1


class SafetyLimits(NamedTuple):
    period_ns: float
    feedback: FeedbackLimits
    lower: Vector
    upper: Vector
    range_margin: Vector
    following_error: Vector
    saturation_time: float
    # After a longer time without a command, a drive's watchdog may have closed the brakes.
    command_gap: float
    arrival_tolerance: Vector
    arrival_time: float
    # The steepest change of the clock's rate, per second, in a stop and in any other ramp.
    stop_slope: float
    ramp_slope: float
    ramp_limits: RampLimits
    # Whether the arm is known to brake when commands stop.
    has_brakes: bool
    # The force on the tool that must stop the arm, in N, or 0.
    contact_force: float


class Supervision(NamedTuple):
    mode: int
    fault: Fault
    clock: Clock
    setpoint: Setpoint
    feedback: FeedbackMonitor
    approach: Approach
    overspeed_for: float
    saturated_for: float


class ClockCommand(NamedTuple):
    """What the clock is told in a tick: its rate, and the next two points at which it must act."""

    override: float
    checkpoint: Checkpoint
    end_ns: float


def resting(mode: int, q: Vector) -> Supervision:
    """Return the state at the start, and after a reset."""
    clock, setpoint = Clock(0.0, 0.0, 0.0), Setpoint(q, REST, REST)
    return Supervision(mode, no_fault(), clock, setpoint, at_rest(q), not_approached(), 0.0, 0.0)


def following(state: Supervision, first: Vector, override: float) -> Supervision:
    """Return ``state`` as it starts a motion at ``first``. No time may pass in the first tick."""
    return state._replace(
        mode=MOVING,
        clock=Clock(0.0, override, 0.0),
        setpoint=Setpoint(first, REST, REST),
        feedback=expecting(state.feedback, first),
        approach=not_approached(),
    )


def stopped_by(state: Supervision, fault: Fault) -> Supervision:
    """Return ``state`` as it begins to brake for ``fault``, unless it has a cause already."""
    mode, _, clock, setpoint, feedback, approach, overspeed_for, saturated_for = state
    if mode > MOVING:
        return state
    mode = STOPPING if mode == MOVING else STOPPED
    return Supervision(
        mode, fault, clock, setpoint, feedback, approach, overspeed_for, saturated_for
    )


def supervise(
    limits: SafetyLimits,
    command: ClockCommand,
    state: Supervision,
    clock: Clock,
    setpoint: Setpoint,
    elapsed: float,
    measurement: Measurement,
    saturated: bool,
) -> Supervision:
    """Return the state for the tick that starts ``elapsed`` seconds after the one of ``state``.

    ``clock`` and ``setpoint`` are where the motion has got to. ``saturated`` is of the last effort.
    """
    mode, fault, approach = state.mode, state.fault, state.approach
    feedback, found = read_feedback(
        limits.feedback, state.feedback, state.setpoint, elapsed, measurement
    )
    q, checkpoint = feedback.position, command.checkpoint
    if mode == WATCHING:
        here = Setpoint(q, REST, REST)
        return Supervision(mode, found, clock, here, feedback, approach, 0.0, 0.0)

    if clock.path_ns >= checkpoint.path_ns - _PASSING_SECONDS * 1e9 and mode <= STOPPING:
        approach = _approach(limits, checkpoint, approach, feedback, clock.path_ns, elapsed)
        must_wait = approach.miss > 1.0 or mode == STOPPING
        if checkpoint.at_rest and clock.path_ns >= checkpoint.path_ns and must_wait:
            clock = Clock(checkpoint.path_ns, 0.0 if mode == STOPPING else clock.rate, 0.0)
            setpoint = Setpoint(checkpoint.position, REST, REST)
    if clock.path_ns >= command.end_ns:
        clock = Clock(command.end_ns, 0.0, 0.0)

    overspeed_for, saturated_for = 0.0, state.saturated_for
    if found.cause == NO_FAULT and not feedback.invalid:
        # An effort that swings from limit to limit is off them now and then, so this only leaks.
        if saturated or saturated_for > 0.0:
            saturated_for = max(saturated_for + (elapsed if saturated else -elapsed), 0.0)
        overspeed_for = state.overspeed_for + min(elapsed, _OVERSPEED_SECONDS / 2)
        found, too_fast = _check_joints(limits, setpoint, feedback, overspeed_for)
        overspeed_for = overspeed_for if too_fast else 0.0
        if found.cause == NO_FAULT and saturated_for > limits.saturation_time:
            found = Fault(faults.SATURATION, 0, saturated_for)
    if found.cause == NO_FAULT and approach.overdue > 0.0:
        found = _check_arrival(limits, checkpoint, approach)
    hold_here = elapsed > limits.command_gap and (MOVING <= mode <= STOPPING or feedback.invalid)
    if hold_here:
        # The arm has not been on its path meanwhile, so there is no path to brake along.
        clock = Clock(state.clock.path_ns, 0.0, 0.0)
        found = found if found.cause == faults.STALE else Fault(faults.COMMAND_GAP, 0, elapsed)

    if found.cause != NO_FAULT and mode <= MOVING:
        mode, fault = STOPPING, found
    elif mode == MOVING and command.end_ns <= clock.path_ns < checkpoint.path_ns:
        mode = HOLDING

    if mode == STOPPING and clock.rate == 0.0:
        mode = STOPPED
        # Whatever keeps the arm off its setpoint is not to be pushed against.
        hold_here = hold_here or found.cause >= faults.JUMP or feedback.has_jumped
        hold_here = hold_here or fault.cause == faults.CONTACT
        saturated_for /= 2
    elif mode == STOPPED:
        cannot_hold = found.cause >= faults.STALE and found.cause != faults.RANGE
        mode = BRAKED if cannot_hold and limits.has_brakes else mode
        is_back = state.feedback.age > LONGEST_REPEAT and not feedback.invalid
        hold_here = found.cause == faults.JUMP or is_back
    if hold_here:
        setpoint = Setpoint(q, REST, REST)
        feedback = feedback if feedback.invalid else expecting(feedback, q)
    return Supervision(
        mode, fault, clock, setpoint, feedback, approach, overspeed_for, saturated_for
    )


def has_reached(state: Supervision, checkpoint: Checkpoint) -> bool:
    """Return whether the checkpoint's events are due. After a stop they never are."""
    is_due = state.mode == MOVING and state.clock.path_ns >= checkpoint.path_ns
    return is_due and state.approach.miss <= 1.0


def _approach(
    limits: SafetyLimits,
    checkpoint: Checkpoint,
    last: Approach,
    feedback: FeedbackMonitor,
    path_ns: float,
    elapsed: float,
) -> Approach:
    is_due = path_ns >= checkpoint.path_ns
    joint, miss = last.joint, last.miss
    if not feedback.invalid and (is_due or not checkpoint.at_rest):
        before = feedback.position if checkpoint.at_rest else feedback.previous_position
        worst, distance = nearest_pass(
            checkpoint.position, limits.arrival_tolerance, before, feedback.position
        )
        if checkpoint.at_rest or distance < miss:
            joint, miss = worst, distance
    return Approach(joint, miss, last.overdue + elapsed if is_due else 0.0)


def _check_arrival(limits: SafetyLimits, checkpoint: Checkpoint, approach: Approach) -> Fault:
    patience = limits.arrival_time if checkpoint.at_rest else limits.feedback.lag + _PASSING_SECONDS
    if approach.miss <= 1.0 or approach.overdue <= patience:
        return no_fault()
    distance = approach.miss * limits.arrival_tolerance[approach.joint]
    return Fault(faults.NOT_ARRIVED, approach.joint, distance)


def _check_joints(
    limits: SafetyLimits, setpoint: Setpoint, feedback: FeedbackMonitor, overspeed_for: float
) -> tuple[Fault, bool]:
    """Return what trips, and whether a joint is too fast in this tick."""
    q, v, (qd, vd, _) = feedback.position, feedback.velocity, setpoint
    found, too_fast, lag = no_fault(), False, limits.feedback.lag
    fastest, allowed, margin = limits.feedback.speed, limits.following_error, limits.range_margin
    for joint in (0, 1, 2, 3):
        speed, error = abs(v[joint]), abs(q[joint] - qd[joint])
        if speed > fastest[joint]:
            too_fast = True
            if overspeed_for > _OVERSPEED_SECONDS:
                found = Fault(faults.OVERSPEED, joint, speed)
        if error > allowed[joint]:
            # A joint that is late runs after its setpoint. One that runs away earns no allowance.
            closing = speed if v[joint] * (qd[joint] - q[joint]) > 0.0 else 0.0
            if error > allowed[joint] + lag * max(closing, abs(vd[joint])):
                found = Fault(faults.FOLLOWING, joint, error)
        # A joint that was reset outside its range may be held there, and led back.
        if error - lag * speed > margin[joint]:
            excess = max(limits.lower[joint] - q[joint], q[joint] - limits.upper[joint])
            if excess > margin[joint] and found.cause == NO_FAULT:
                found = Fault(faults.RANGE, joint, q[joint])
    return found, too_fast
