"""The margins of one joint's sampled loop.

Inverse dynamics leaves a double integrator for each joint. Around it are the hold of one tick, the
delay, the gains, and where they are used the velocity estimator and the adaptive law's observer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from scara_control.control.estimation import observer_pole

# Angles per tick, up to the Nyquist frequency.
_ANGLES = np.geomspace(1e-6, math.pi, 1200)
_Z = np.exp(1j * _ANGLES)
_LONGEST_DELAY = 1.0
# No rate bears such a gain, and a much larger one would overflow.
_HOPELESS = 1e30


@dataclass(frozen=True)
class JointLoop:
    """Times are in seconds. ``gain`` is the acceleration that results per unit asked for."""

    period: float
    delay: float
    position_only: bool
    kp: float
    kd: float
    ki: float = 0.0
    observer: float = 0.0
    # The delay that the observer allows for.
    expected_delay: float = 0.0
    gain: float = 1.0

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """Those of the `response`, in Hz."""
        return np.asarray(_ANGLES / (math.tau * self.period))

    def response(self) -> NDArray[np.complex128]:
        """Return the open loop, cut at the effort, for each of the frequencies."""
        h, z = self.period, _Z
        position, velocity = h * h * (z + 1) / (2 * (z - 1) ** 2), h / (z - 1)
        if self.position_only:
            pole = observer_pole(h, h)
            velocity = position * (1 - pole) ** 2 / h * z * (z - 1) / (z - pole) ** 2
        feedback = (self.kp + self.ki * h / (z - 1)) * position + self.kd * velocity
        if self.observer:
            fraction, arrived = self.observer * h, h / (h + self.expected_delay)
            smooth, acting = fraction * z / (z - 1 + fraction), arrived / (z - 1 + arrived)
            feedback = (feedback + smooth * velocity * (z - 1) / (z * h)) / (1 - smooth * acting)
        whole, part = divmod(self.delay / h, 1)
        late = np.exp(-1j * whole * _ANGLES) * (1 - part + part / z)
        return np.asarray(self.gain * feedback * late)

    @property
    def stable(self) -> bool:
        """Nyquist's criterion: 1 + L must undo the quarter turn of each of its integrators."""
        if self.kp <= 0:
            # Nothing holds the position, though nothing need oscillate.
            return False
        if max(self.kp, self.kd, self.ki) > _HOPELESS:
            return False
        phase = np.unwrap(np.angle(1 + self.response()))
        start = -math.pi / 2 * (2 + bool(self.ki) + bool(self.observer))
        start += (phase[0] - start + math.pi) % math.tau - math.pi
        return bool(abs(start + phase[-1] - phase[0]) < 1)

    @property
    def sensitivity(self) -> float:
        """The most by which the loop amplifies a disturbance: 2 is robust, infinite unstable."""
        return float(1 / np.abs(1 + self.response()).min()) if self.stable else math.inf

    @property
    def longest_delay(self) -> float:
        """The delay at which the loop becomes unstable, or 0 if it is so without any."""
        return largest(lambda delay: replace(self, delay=delay).stable, _LONGEST_DELAY)

    def slowed(self, fraction: float) -> "JointLoop":
        """Return the loop whose gains give the same response, ``fraction`` times as fast."""
        return replace(
            self, kp=self.kp * fraction**2, kd=self.kd * fraction, ki=self.ki * fraction**3
        )


def largest(holds: Callable[[float], bool], upper: float) -> float:
    """Return the largest value up to ``upper`` for which ``holds``, or 0, to three digits."""
    lower = upper
    while not holds(lower):
        lower, upper = lower / 2, lower
        if lower < 1e-6:
            return 0.0
    while upper - lower > 1e-3 * lower:
        middle = (lower + upper) / 2
        lower, upper = (middle, upper) if holds(middle) else (lower, middle)
    return lower
