"""From noisy positions and efforts to linear equations in the base parameters.

Positions are smoothed lightly and differentiated. Then both sides of τ = Y β pass through the same
Gaussian filter, which takes the noise out and, being linear, leaves the equation true.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from experiment_io.errors import RefusedError
from scara_control.commissioning.identification.base_parameters import BaseParameters
from scara_control.commissioning.identification.recording import Recording
from scara_control.model.kinematics import SLIDE, Array

Mask = NDArray[np.bool_]

LONGEST_DELAY = 0.05

# The first filter's width, as a share of the second's.
_FIRST_STAGE = 0.25
# A joint that moves less, in rad and in m, shows only how its servo gives way.
_LEAST_TURN, _LEAST_STROKE = 0.02, 0.002
# Below this share of its top speed, or this many times its noise, a joint may be at rest.
_REST_SHARE, _REST_NOISES = 0.005, 3.0
_MOST_REST = 0.02


@dataclass(frozen=True)
class Equations:
    """``effort(delay)`` = ``regressor`` β, by sample and joint, wherever ``valid``.

    Friction at rest is whatever holds the joint, so a joint's equation is valid only in motion.
    """

    time: Array
    regressor: Array
    valid: Mask
    logged: Callable[..., Array]

    def effort(self, delay: float, derivative: int = 0) -> Array:
        """Return the smoothed efforts that were logged ``delay`` seconds before each sample."""
        return self.logged(self.time - delay, derivative)

    def during(self, samples: Mask) -> "Equations":
        return Equations(self.time, self.regressor, self.valid & samples[:, None], self.logged)


def build_equations(recording: Recording, base: BaseParameters, smoothing: float) -> Equations:
    """``smoothing`` is the standard deviation of the filter, in seconds."""
    tick = recording.period
    smoothing = max(smoothing, 2 * tick)
    first = max(_FIRST_STAGE * smoothing, 0.8 * tick)
    margin = 4 * (smoothing + first) + LONGEST_DELAY
    if recording.time[-1] < 4 * margin:
        raise RefusedError(f"{recording.source} lasts {recording.time[-1]:.3g} s: too short to fit")
    time = np.arange(0, recording.time[-1], tick)
    # A spline would overshoot where messages were stamped in bursts.
    raw = PchipInterpolator(recording.time, recording.position)(time)
    q = _smooth(raw, first / tick)
    v = np.gradient(q, tick, axis=0)
    a = np.pad(np.diff(q, 2, axis=0), ((1, 1), (0, 0)), mode="edge") / tick**2
    held = np.column_stack([np.interp(time, recording.time, u) for u in recording.effort.T])
    effort = _smooth(held, first / tick)

    least = np.where(np.arange(base.size) == SLIDE, _LEAST_STROKE, _LEAST_TURN)
    still = np.ptp(q, axis=0) < least
    v[:, still] = a[:, still] = 0.0
    resting = np.abs(v) <= np.maximum(
        _REST_SHARE * np.percentile(np.abs(v), 99, axis=0),
        _REST_NOISES * _speed_noise(raw, tick, first),
    )
    direction, rest = (_smooth(x, first / tick) for x in (np.sign(v), resting.astype(float)))

    thin = slice(None, None, max(int(first / tick), 1))
    time, q, v, a, effort, direction, rest = (
        values[thin] for values in (time, q, v, a, effort, direction, rest)
    )
    step = float(time[1])
    width, kept = smoothing / step, slice(None, None, round(2 * smoothing / step))
    columns = [_smooth(column, width)[kept] for column in base.columns(q, v, a, direction)]
    broken = maximum_filter1d(_in_gap(recording.time, time, tick), 2 * round(margin / step) + 1)
    whole = (broken == 0) & (time > margin) & (time < time[-1] - margin)
    valid = (_smooth(rest, width) < _MOST_REST) & whole[:, None]
    logged = CubicSpline(time, _smooth(effort, width))
    return Equations(time[kept], np.stack(columns, axis=-1), valid[kept], logged)


def _smooth(values: Array, width: float) -> Array:
    return np.asarray(gaussian_filter1d(values, width, axis=0, mode="nearest", truncate=5.0))


def _speed_noise(positions: Array, tick: float, width: float) -> Array:
    """Return the standard deviation that white noise on ``positions`` gives the smoothed speed."""
    # Fourth differences are blind to motion, and have 70 times the noise's variance. Their upper
    # quartile is 1.15 deviations, and is not 0 for an encoder that rests half of the time.
    noise = np.percentile(np.abs(np.diff(positions, 4, axis=0)), 75, axis=0) / (1.15 * np.sqrt(70))
    return np.asarray(noise * np.sqrt(tick / (4 * np.sqrt(np.pi) * width**3)))


def _in_gap(logged: Array, time: Array, tick: float) -> NDArray[np.uint8]:
    """Tell for each ``time`` whether so many rows are missing there that the motion is unknown."""
    spans = np.diff(logged)[np.searchsorted(logged, time, side="right") - 1]
    return np.asarray(spans > max(3.5 * tick, 0.015), np.uint8)
