"""From noisy positions and efforts to linear equations in the base parameters.

Positions are smoothed lightly and differentiated. Then both sides of τ = Y β pass through the same
Gaussian filter, which takes the noise out and, being linear, leaves the equation true.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from experiment_io.errors import RefusedError
from experiment_io.tables import Array

Mask = NDArray[np.bool_]

LONGEST_DELAY = 0.05

# The first filter's width, as a fraction of the second's.
_FIRST_STAGE = 0.25
# Below this fraction of its top speed, or this many times its noise, a joint may be at rest.
_REST_FRACTION, _REST_NOISES = 0.005, 3.0
_MOST_REST = 0.02


@dataclass(frozen=True)
class FilteredLog:
    """``effort(delay)`` = ``regressor`` β, by sample and joint, wherever ``valid``.

    Friction at rest is whatever holds the joint, so a joint's equation is valid only in motion.
    A sample is ``whole`` if no gap or end of the log is near it. ``offset`` is the part of the
    efforts that needs no parameter.
    """

    time: Array
    regressor: Array
    offset: Array
    valid: Mask
    whole: Mask
    # Gives the efforts, or their derivative, at the samples less a delay.
    logged: Callable[[float, int], Array]

    def effort(self, delay: float, derivative: int = 0) -> Array:
        """Return the smoothed efforts of ``delay`` seconds before each sample, less the offset."""
        return self.logged(delay, derivative) - (0.0 if derivative else self.offset)

    def during(self, samples: Mask) -> FilteredLog:
        return replace(self, valid=self.valid & samples[:, None])

    @staticmethod
    def join(parts: Sequence[FilteredLog]) -> FilteredLog:
        def logged(delay: float, derivative: int) -> Array:
            return np.concatenate([part.logged(delay, derivative) for part in parts])

        names = ("time", "regressor", "offset", "valid", "whole")
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return FilteredLog(**arrays, logged=logged)


def filter_log(
    source: str,
    logged_at: Array,
    position: Array,
    efforts: Array,
    columns: Callable[[Array, Array, Array, Array], Iterable[Array]],
    smoothing: float,
    least_motion: Array | float = 0.0,
    offset: Callable[[Array, Array, Array, Array], Array] | None = None,
) -> FilteredLog:
    """``columns`` and ``offset`` take q, v, a and sign(v). The times start at 0.

    ``smoothing`` is the standard deviation of the filter, in seconds. A joint that moves no more
    than its ``least_motion`` shows only how its servo gives way, and is taken to stand still.
    """
    tick = float(np.median(np.diff(logged_at)))
    smoothing = max(smoothing, 2 * tick)
    first = max(_FIRST_STAGE * smoothing, 0.8 * tick)
    margin = 4 * (smoothing + first) + LONGEST_DELAY
    if logged_at[-1] < 4 * margin:
        raise RefusedError(f"{source} lasts {logged_at[-1]:.3g} s: too short to fit")
    time = np.arange(0, logged_at[-1], tick)
    # A spline would overshoot where messages were stamped in bursts.
    raw = PchipInterpolator(logged_at, position)(time)
    q = _smooth(raw, first / tick)
    v = np.gradient(q, tick, axis=0)
    a = np.pad(np.diff(q, 2, axis=0), ((1, 1), (0, 0)), mode="edge") / tick**2
    held = np.column_stack([np.interp(time, logged_at, u) for u in efforts.T])
    effort = _smooth(held, first / tick)

    still = np.ptp(q, axis=0) <= least_motion
    v[:, still] = a[:, still] = 0.0
    resting = np.abs(v) <= np.maximum(
        _REST_FRACTION * np.percentile(np.abs(v), 99, axis=0),
        _REST_NOISES * _speed_noise(raw, tick, first),
    )
    direction, rest = (_smooth(x, first / tick) for x in (np.sign(v), resting.astype(float)))

    thin = slice(None, None, max(int(first / tick), 1))
    time, q, v, a, effort, direction, rest = (
        values[thin] for values in (time, q, v, a, effort, direction, rest)
    )
    step = float(time[1])
    width, kept = smoothing / step, slice(None, None, round(2 * smoothing / step))
    regressor = [_smooth(column, width)[kept] for column in columns(q, v, a, direction)]
    known = _smooth(offset(q, v, a, direction), width) if offset else np.zeros(q.shape)
    broken = maximum_filter1d(_in_gap(logged_at, time, tick), 2 * round(margin / step) + 1)
    whole = (broken == 0) & (time > margin) & (time < time[-1] - margin)
    valid = (_smooth(rest, width) < _MOST_REST) & whole[:, None]
    curve = CubicSpline(time, _smooth(effort, width))
    return FilteredLog(
        time[kept],
        np.stack(regressor, axis=-1),
        known[kept],
        valid[kept],
        whole[kept],
        lambda delay, derivative: curve(time[kept] - delay, derivative),
    )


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
