"""The trapezoidal speed profile, normalised to a distance of 1."""

import math

import numpy as np

from scara_control.model.kinematics import Array


def least_acceleration(distance: float, duration: float) -> float:
    """Return 4 L / T², with which the profile is a triangle."""
    return 4 * distance / duration**2


def ramp_time(distance: float, duration: float, acceleration: float) -> float:
    """Return T/2 - √(T² - 4 L / a) / 2, in a form that does not cancel for short distances."""
    root = math.sqrt(max(duration**2 - 4 * distance / acceleration, 0.0))
    return min(2 * distance / acceleration / (duration + root), duration / 2)


def trapezoid(t: Array, duration: float, ramp: float) -> tuple[Array, Array, Array]:
    """Return the share of the way, its rate and its acceleration, at the times ``t``.

    Where the acceleration jumps, it has the value that holds from then on.
    """
    peak = 1 / (duration - ramp)
    slope = peak / ramp
    left = duration - t
    # A sample that lies on a switch but for rounding belongs to the phase after it.
    later = t + 1e-12
    phases = [later < 0, later < ramp, later < duration - ramp, later < duration]
    return (
        np.select(phases, [0, slope * t**2 / 2, peak * (t - ramp / 2), 1 - slope * left**2 / 2], 1),
        np.select(phases, [0.0, slope * np.maximum(t, 0), peak, slope * left], 0.0),
        np.select(phases, [0.0, slope, 0.0, -slope], 0.0),
    )
