"""Speed profiles of many moves at once, each normalised to a distance of 1.

The speed ramps up, cruises and ramps down. In a trapezoid the acceleration is constant over a
ramp. In an S-curve it rises and falls at a constant jerk, each for the fraction ``rounding`` of it.
"""

from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.blends import unit_ramp
from scara_control.paths.moves import Indices, Mask

DEFAULT_ROUNDING = 0.25


@dataclass(frozen=True)
class Profiles:
    duration: Array
    ramp_in: Array
    ramp_out: Array
    rounding: Array

    @property
    def peak(self) -> Array:
        return np.asarray(1 / (self.duration - (self.ramp_in + self.ramp_out) / 2))

    def peak_rates(self) -> tuple[Array, Array, Array]:
        """Return the largest speed, acceleration and jerk. A trapezoid's jerk counts as 0."""
        ramp = np.minimum(self.ramp_in, self.ramp_out)
        acceleration = self.peak / (ramp * (1 - self.rounding))
        rise = np.where(self.rounding > 0, self.rounding * ramp, np.inf)
        return self.peak, acceleration, acceleration / rise

    def switches(self) -> Array:
        """Return for each move the six times between its ends at which its jerk may jump."""
        fractions = np.column_stack((self.rounding, 1 - self.rounding, np.ones(len(self.rounding))))
        ending = self.duration[:, None] - self.ramp_out[:, None] * fractions[:, ::-1]
        return np.column_stack((self.ramp_in[:, None] * fractions, ending))

    def at(self, moves: Indices, time: Array) -> tuple[Array, Array, Array]:
        """Return the fraction of the way, its rate and its acceleration, ``time`` into ``moves``.

        Where the acceleration jumps, it has the value that holds from then on.
        """
        duration, peak = self.duration[moves], self.peak[moves]
        ramp_in, ramp_out = self.ramp_in[moves], self.ramp_out[moves]
        # A sample that lies on a switch but for rounding belongs to the phase after it.
        later = time + 1e-12
        ending = later >= duration - ramp_out
        ramp = np.where(ending, ramp_out, ramp_in)
        since = np.where(ending, duration - time, time) / ramp
        since[(time < 1e-12) | (later >= duration)] = 0.0
        way, speed, slope = unit_ramp(np.minimum(since, 1.0), self.rounding[moves])
        way = peak * ramp * (way + np.maximum(since - 1, 0.0))
        ramping = np.where(ending, later < duration, (later >= 0) & (later < ramp_in))
        slope *= np.where(ending, -peak, peak) * ramping / ramp
        return np.where(ending, 1 - way, way), peak * speed, slope


def ramp_to(speed: Array, acceleration: Array, jerk: Array, s_curve: Mask) -> tuple[Array, Array]:
    """Return the shortest ramp up to ``speed``, and its rounding. Unstated rates are infinite."""
    limited = s_curve & np.isfinite(jerk)
    jerk = np.where(limited, jerk, 1.0)
    rise = np.minimum(acceleration / jerk, np.sqrt(speed / jerk))
    full, plain = speed / (jerk * rise) + rise, DEFAULT_ROUNDING * s_curve
    ramp = np.where(limited, full, speed / (acceleration * (1 - plain)))
    return ramp, np.where(limited, rise / full, plain)


def top_speed(acceleration: Array, jerk: Array, s_curve: Mask) -> Array:
    """Return the speed that is reached with no time to cruise. Some rate must be finite."""
    limited = s_curve & np.isfinite(jerk)
    jerk = np.where(limited, jerk, 1.0)
    # The speed V covers the distance where V times its ramp is 1.
    rounded = np.cbrt(jerk / 4)
    reached = np.minimum(acceleration, np.sqrt(rounded * jerk))
    rise = reached / jerk
    full = 2 / (rise + np.sqrt(rise**2 + 4 / reached))
    return np.where(limited, full, np.sqrt(acceleration * (1 - DEFAULT_ROUNDING * s_curve)))


def ramp_within(
    duration: Array, acceleration: Array, jerk: Array, s_curve: Mask
) -> tuple[Array, Array]:
    """Return the ramp and rounding of a move that takes ``duration``, at least 2 / `top_speed`."""
    limited = s_curve & np.isfinite(jerk)
    plain = DEFAULT_ROUNDING * s_curve
    # This is T/2 - √(T² - 4/a) / 2, in a form that does not cancel.
    inverse = 1 / (acceleration * (1 - plain))
    root = np.sqrt(np.maximum(duration**2 - 4 * inverse, 0.0))
    ramp, rounding = 2 * inverse / (duration + root), plain
    if limited.any():
        slow, fast = 1 / duration, np.minimum(2 / duration, top_speed(acceleration, jerk, s_curve))
        for _ in range(52):
            middle = (slow + fast) / 2
            late = 1 / middle + ramp_to(middle, acceleration, jerk, s_curve)[0] > duration
            slow, fast = np.where(late, middle, slow), np.where(late, fast, middle)
        found = ramp_to(fast, acceleration, jerk, s_curve)
        ramp, rounding = np.where(limited, found, (ramp, rounding))
    return np.minimum(ramp, duration / 2), np.asarray(rounding, float)
