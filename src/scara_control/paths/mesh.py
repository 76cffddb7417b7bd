"""Nodes along a path whose spacing follows a wanted size, and changes only gradually."""

import numpy as np

from scara_control.model.kinematics import Array


class Mesh:
    """The spacing is at most ``size`` at ``points``, and changes by at most ``slope`` per metre.

    ``count`` is the number of spacings, not a whole one, from the first point to each.
    """

    def __init__(self, points: Array, size: Array, slope: float) -> None:
        rise = slope * (points - points[0])
        from_before = np.minimum.accumulate(size - rise) + rise
        from_after = np.minimum.accumulate((size + rise)[::-1])[::-1] - rise
        self._points, self.size = points, np.minimum(from_before, from_after)
        # Between two points the size is linear, so the integral of 1 / size is a logarithm.
        gaps = np.diff(points)
        growth = np.diff(self.size) / np.maximum(gaps, 1e-300)
        self._growth = np.where(np.abs(growth) > 1e-9, growth, 1e-9)
        counts = np.log1p(self._growth * gaps / self.size[:-1]) / self._growth
        self.count: Array = np.concatenate(([0.0], np.cumsum(counts)))

    def position(self, count: Array) -> Array:
        """Return where that many spacings from the first point end."""
        row = np.clip(np.searchsorted(self.count, count) - 1, 0, len(self._growth) - 1)
        growth = self._growth[row]
        beyond = self.size[row] * np.expm1(growth * (count - self.count[row])) / growth
        return np.asarray(self._points[row] + beyond)
