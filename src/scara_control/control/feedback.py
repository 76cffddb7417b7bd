"""From what a driver reports to a state that can be fed back, or to the reason why it cannot."""

import math
from typing import NamedTuple

from scara_control.control.clock import Setpoint
from scara_control.control.estimation import observe
from scara_control.control.faults import FROZEN, JUMP, NO_FAULT, NOT_FINITE, STALE, Fault, no_fault
from scara_control.model.kinematics import REST, Vector
from scara_control.model.vectors import advance

LONGEST_REPEAT = 0.025
"""A driver may repeat a reading for this many seconds, while its bus is slower than its loop."""


class Measurement(NamedTuple):
    """The values count only if they have ``arrived``. A velocity that is not reported is NaN."""

    arrived: bool
    position: Vector
    velocity: Vector


class FeedbackLimits(NamedTuple):
    timeout: float
    # How far a trajectory driver may be behind its setpoints, in s.
    lag: float
    frozen_travel: float
    # A reading has jumped if it moves by ``jump`` more than ``speed`` explains.
    speed: Vector
    jump: Vector
    # A whole turn for each continuous joint, whose driver may report it within ±π, and else 0.
    wrap: Vector
    # Whether a velocity of exactly 0 is a measurement. Some drivers report 0 for ever.
    trusts_velocity: bool
    observer_time_constant: float


class FeedbackMonitor(NamedTuple):
    """``position`` and ``velocity`` are of the last valid reading, ``age`` seconds ago."""

    position: Vector
    velocity: Vector
    age: float
    previous_position: Vector
    observer_position: Vector
    observer_velocity: Vector
    # The setpoint at the time when the reading last changed.
    setpoint_at_change: Vector
    # There is no state to feed back in this tick.
    invalid: bool
    invalid_for: float
    # Since the last reset, a reading has moved further than the arm can.
    has_jumped: bool


def at_rest(q: Vector) -> FeedbackMonitor:
    return FeedbackMonitor(q, REST, 0.0, q, q, REST, q, False, 0.0, False)


def expecting(monitor: FeedbackMonitor, setpoint: Vector) -> FeedbackMonitor:
    """Return ``monitor`` for a ``setpoint`` that was set there, and has not travelled there."""
    q, v, age, before, position, velocity, _, invalid, invalid_for, has_jumped = monitor
    return FeedbackMonitor(
        q, v, age, before, position, velocity, setpoint, invalid, invalid_for, has_jumped
    )


def read_feedback(
    limits: FeedbackLimits,
    last: FeedbackMonitor,
    setpoint: Setpoint,
    elapsed: float,
    measurement: Measurement,
) -> tuple[FeedbackMonitor, Fault]:
    """Take in a measurement that comes ``elapsed`` seconds after the tick with ``setpoint``."""
    arrived, q, v = measurement
    age = last.age + elapsed
    if not arrived:
        return _invalid(last, STALE, age, elapsed, limits.timeout)
    if not math.isfinite(q[0] + q[1] + q[2] + q[3]):
        return _invalid(last, NOT_FINITE, age, elapsed, -1.0)
    wrap, before = limits.wrap, last.position
    if wrap[0] + wrap[1] + wrap[3] > 0:
        q = (
            _unwrapped(q[0], before[0], wrap[0]),
            _unwrapped(q[1], before[1], wrap[1]),
            q[2],
            _unwrapped(q[3], before[3], wrap[3]),
        )

    qd, at_change, unchanged = setpoint.position, last.setpoint_at_change, q == before
    for joint in (0, 1, 2, 3):
        travel, step = abs(qd[joint] - at_change[joint]), abs(q[joint] - before[joint])
        if unchanged and travel > limits.frozen_travel:
            return _invalid(last, FROZEN, age, elapsed, limits.timeout + limits.lag)
        if step > limits.jump[joint]:
            possible = travel + limits.speed[joint] * age
            possible += LONGEST_REPEAT * abs(last.velocity[joint])
            if step > limits.jump[joint] + possible:
                jumped = FeedbackMonitor(q, REST, 0.0, q, q, REST, qd, False, 0.0, True)
                return jumped, Fault(JUMP, joint, step)

    position, velocity = last.observer_position, last.observer_velocity
    if limits.trusts_velocity and math.isfinite(v[0] + v[1] + v[2] + v[3]):
        position, velocity = q, v
    else:
        if age > limits.timeout:
            position, velocity = q, REST
        elif age > 0:
            position, velocity = observe(
                position, velocity, q, setpoint.acceleration, age, limits.observer_time_constant
            )
        v = (
            _reported_or(v[0], velocity[0]),
            _reported_or(v[1], velocity[1]),
            _reported_or(v[2], velocity[2]),
            _reported_or(v[3], velocity[3]),
        )
    at_change = at_change if unchanged else qd
    valid = FeedbackMonitor(
        q, v, 0.0, before, position, velocity, at_change, False, 0.0, last.has_jumped
    )
    return valid, no_fault()


def believed_state(monitor: FeedbackMonitor, setpoint: Setpoint) -> tuple[Vector, Vector]:
    """Return the positions and velocities to feed back.

    A reading is carried forward for a moment. After that there is only the setpoint to go by, so a
    law acts by its model alone.
    """
    q, v, age = monitor.position, monitor.velocity, monitor.age
    if not monitor.invalid:
        return q, v
    if age > LONGEST_REPEAT:
        return setpoint.position, setpoint.velocity
    a = setpoint.acceleration
    return advance(q, advance(v, a, age / 2), age), advance(v, a, age)


def _invalid(
    last: FeedbackMonitor, cause: int, age: float, elapsed: float, patience: float
) -> tuple[FeedbackMonitor, Fault]:
    waited = last.invalid_for + elapsed
    monitor = FeedbackMonitor(
        last.position,
        last.velocity,
        age,
        last.position,
        last.observer_position,
        last.observer_velocity,
        last.setpoint_at_change,
        True,
        waited,
        last.has_jumped,
    )
    return monitor, Fault(cause if waited > patience else NO_FAULT, 0, waited)


def _unwrapped(angle: float, near: float, turn: float) -> float:
    return angle + turn * math.floor((near - angle) / turn + 0.5) if turn > 0 else angle


def _reported_or(reported: float, estimate: float) -> float:
    return reported if math.isfinite(reported) and reported != 0.0 else estimate
