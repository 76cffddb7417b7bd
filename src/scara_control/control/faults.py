"""What the supervisor stops an arm for. Inside the loop a fault is a value, not an exception."""

from typing import NamedTuple

# EXTERNAL is a stop that was asked for, or a fault that is found outside the control step.
NO_FAULT, EXTERNAL, LAW_FAILED, COMMAND_GAP, NOT_ARRIVED = range(5)
# The feedback cannot be believed.
STALE, NOT_FINITE, FROZEN, JUMP = range(5, 9)
# The feedback shows that something keeps the arm off its setpoint.
FOLLOWING, RANGE, OVERSPEED, SATURATION, CONTACT = range(9, 14)


class Fault(NamedTuple):
    cause: int
    joint: int
    # The error, position, speed or time that tripped.
    value: float


_NONE = Fault(NO_FAULT, 0, 0.0)


def no_fault() -> Fault:
    return _NONE
