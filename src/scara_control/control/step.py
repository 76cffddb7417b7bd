"""The control step: reference, supervisor and law. The node and the offline loop both call it.

It is a pure function, with its clock handed in as the time since the last step, and it compiles.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from scara_control.control.clock import Rows, advance_clock, read_path
from scara_control.control.contact import follow_load, observe_contact, without_reading
from scara_control.control.faults import LAW_FAILED, NO_FAULT, Fault
from scara_control.control.feedback import LONGEST_REPEAT, Measurement, believed_state
from scara_control.control.law import Law, Model
from scara_control.control.supervision import (
    BRAKED,
    MOVING,
    STOPPED,
    STOPPING,
    WATCHING,
    ClockCommand,
    SafetyLimits,
    Supervision,
    has_reached,
    stopped_by,
    supervise,
)
from scara_control.model.kinematics import REST, Vector
from scara_control.model.vectors import reaches

SEND, STAY_SILENT, EVENTS_DUE = range(3)
"""What the caller is to do.

Silence lets a drive's watchdog close its brakes. Events may change the model for this very tick,
so the caller applies them, and then takes the step again with the next checkpoint.
"""


class ControlState(NamedTuple):
    supervision: Supervision
    # The law's own, such as its integrals.
    memory: Any
    effort: Vector
    # A `ContactObserver`, if the step was made with one, and else 0.
    contact: Any = 0


ControlStep = Callable[
    [SafetyLimits, Model, Rows, ClockCommand, ControlState, float, Measurement],
    tuple[int, ControlState],
]


def watch_contact(
    observer: Any,
    now: Supervision,
    k: Vector,
    payload: float,
    command: ClockCommand,
    delay: float,
    elapsed: float,
    effort: Vector,
) -> tuple[Any, Supervision]:
    """Stop a moving arm on which a force acts that ``effort`` and the model do not explain."""
    if now.mode != MOVING or now.feedback.invalid or not elapsed > 0:
        return without_reading(observer), now
    q, wanted = now.feedback.position, now.setpoint.velocity
    observer = follow_load(observer, payload, command.checkpoint.path_ns, elapsed, wanted)
    observer, fault = observe_contact(observer, k, delay, elapsed, q, effort, wanted)
    return observer, now if fault.cause == NO_FAULT else stopped_by(now, fault)


def _ignore_contact(
    observer: Any,
    now: Supervision,
    k: Vector,
    payload: float,
    command: ClockCommand,
    delay: float,
    elapsed: float,
    effort: Vector,
) -> tuple[Any, Supervision]:
    return observer, now


@functools.lru_cache(maxsize=32)
def control_step_for(law: Law, with_contact: bool = False) -> ControlStep:
    """Return the step around one law. Each law has its own, so that it compiles into the step."""
    law_step, law_failed = law.step, law.failed
    watch = watch_contact if with_contact else _ignore_contact

    def control_step(
        limits: SafetyLimits,
        model: Model,
        rows: Rows,
        command: ClockCommand,
        state: ControlState,
        elapsed_ns: float,
        measurement: Measurement,
    ) -> tuple[int, ControlState]:
        # The reference: where along its path the arm should be by now.
        last = state.supervision
        clock, setpoint = last.clock, last.setpoint
        if MOVING <= last.mode <= STOPPING:
            rate = command.override if last.mode == MOVING else 0.0
            slope = limits.ramp_slope if last.mode == MOVING else limits.stop_slope
            clock = advance_clock(clock, rate, elapsed_ns)
            clock, setpoint = read_path(
                rows, clock, rate, slope, limits.ramp_limits, model.k, limits.period_ns
            )

        # The supervisor: whether it may go on.
        saturated = reaches(state.effort, model.effort_limits)
        now = supervise(
            limits, command, last, clock, setpoint, elapsed_ns / 1e9, measurement, saturated
        )
        elapsed = elapsed_ns / 1e9
        contact, now = watch(
            state.contact, now, model.k, model.payload, command, model.delay, elapsed, state.effort
        )
        mode, feedback = now.mode, now.feedback
        if has_reached(now, command.checkpoint):
            return EVENTS_DUE, state
        if mode in (WATCHING, BRAKED) or (mode == STOPPED and feedback.age > LONGEST_REPEAT):
            return STAY_SILENT, ControlState(now, state.memory, REST, contact)

        # The law. A braking goes by the model alone, rather than by a reading that has jumped.
        qd, vd, ad = now.setpoint
        q, v = believed_state(feedback, now.setpoint)
        if feedback.has_jumped and mode == STOPPING:
            q, v = qd, vd
        effort, memory = law_step(model, state.memory, q, v, qd, vd, ad)
        if law_failed(memory):
            now = stopped_by(now, Fault(LAW_FAILED, 0, 0.0))
        return SEND, ControlState(now, memory, effort, contact)

    return control_step
