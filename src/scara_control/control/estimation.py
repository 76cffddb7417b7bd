"""Velocities from positions alone."""

import math

from scara_control.model.kinematics import Vector
from scara_control.model.vectors import advance, minus

# The observer's time constant is this many ticks, and no shorter than at 1 kHz: faster feedback is
# better spent on averaging out the encoders' steps.
_TICKS, _SHORTEST_TICK = 1.1, 1e-3


def observer_time_constant(period: float) -> float:
    return _TICKS * max(period, _SHORTEST_TICK)


def observer_pole(period: float, dt: float) -> float:
    """Return the fraction of an error that is left after ``dt``, in a loop with this period."""
    return math.exp(-dt / observer_time_constant(period))


def observe(
    position: Vector, velocity: Vector, q: Vector, expected: Vector, dt: float, time_constant: float
) -> tuple[Vector, Vector]:
    """Return the estimates ``dt`` later, given the reading q and the ``expected`` acceleration.

    This is the critically damped alpha-beta filter. It lags only behind the acceleration that was
    not expected, so a motion that is followed well is estimated without lag.
    """
    pole = math.e ** (-dt / time_constant)
    predicted = advance(position, advance(velocity, expected, dt / 2), dt)
    surprise = minus(q, predicted)
    return (
        advance(predicted, surprise, 1 - pole * pole),
        advance(advance(velocity, expected, dt), surprise, (1 - pole) * (1 - pole) / dt),
    )
