"""Velocities from positions alone."""

import math

from scara_control.model.kinematics import REST, Vector
from scara_control.model.vectors import advance, minus

# The observer's time constant is this many ticks, and no shorter than at 1 kHz: faster feedback is
# better spent on averaging out the encoders' steps.
_TICKS, _SHORTEST_TICK = 1.1, 1e-3


def observer_pole(period: float, dt: float) -> float:
    """Return the share of an error that is left after ``dt``, in a loop that ticks every period."""
    return math.exp(-dt / (_TICKS * max(period, _SHORTEST_TICK)))


def observe(
    position: Vector, velocity: Vector, q: Vector, expected: Vector, dt: float, pole: float
) -> tuple[Vector, Vector]:
    """Return the estimates ``dt`` later, given the reading q and the ``expected`` acceleration.

    This is the critically damped alpha-beta filter. It lags only behind the acceleration that was
    not expected, so a motion that is followed well is estimated without lag.
    """
    predicted = advance(position, advance(velocity, expected, dt / 2), dt)
    surprise = minus(q, predicted)
    return (
        advance(predicted, surprise, 1 - pole * pole),
        advance(advance(velocity, expected, dt), surprise, (1 - pole) * (1 - pole) / dt),
    )


class VelocityEstimator:
    """For quantised positions that arrive about every ``period_ns``. Vectors have four values."""

    def __init__(self, period_ns: int) -> None:
        self._period = period_ns / 1e9
        self._position: Vector | None = None
        self._velocity = REST

    def reset(self, q: Vector) -> None:
        """Take the arm to rest at q. The first `update` does this by itself."""
        self._position, self._velocity = q, REST

    def update(self, q: Vector, dt: float, expected_acceleration: Vector = REST) -> Vector:
        """Return the velocity at the reading q, which was taken ``dt`` seconds after the last."""
        if self._position is None:
            self.reset(q)
        elif dt > 0:
            pole = observer_pole(self._period, dt)
            self._position, self._velocity = observe(
                self._position, self._velocity, q, expected_acceleration, dt, pole
            )
        return self._velocity
