"""The path q(s) of a program: its moves with their corners rounded, at no particular speed.

The parameter is the distance along the programmed moves. Near a corner it is split between the
two moves, so that q and its first two derivatives are continuous.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.blends import blend_roundings, blend_sample, blend_widths, largest
from scara_control.paths.moves import Indices, PathSample, in_time
from scara_control.paths.route import Route, RouteSample
from scara_control.paths.smoothing import smooth_polylines

_ROUNDING = 1e-12


class Overlaps(Protocol):
    """Corners that get their shape from two moves that overlap in time, as in anticipation."""

    @property
    def corners(self) -> Indices: ...

    @property
    def knots(self) -> Array:
        """A row for each corner: distances from its start to its end, where curvature may jump."""

    def sample(self, corners: Indices, distance: Array) -> tuple[PathSample, PathSample]:
        """Return the later and the earlier move, with derivatives by the distance."""


class Path:
    """``before`` and ``after`` say how far along the path each corner's rounding reaches."""

    def __init__(self, route: Route, overlaps: Overlaps | None = None) -> None:
        self.route, self.offsets, self._overlaps = route, route.offsets, overlaps
        corner = self.offsets[1:]
        self.before, self.after = np.zeros((2, len(route)))
        self.overlapped = np.zeros(len(route), bool)
        knots = []
        if overlaps:
            self.overlapped[overlaps.corners] = True
            self.before[overlaps.corners] = corner[overlaps.corners] - overlaps.knots[:, 0]
            self.after[overlaps.corners] = overlaps.knots[:, -1] - corner[overlaps.corners]
            knots.append(overlaps.knots.ravel())

        self._rounding = blend_roundings(route)
        self._spline, self.smoothed = smooth_polylines(route, self._rounding, self.overlapped)
        self._width = blend_widths(route, self._rounding, self.smoothed, self.before, self.after)
        self.before, self.after = self.before + self._width, self.after + self._width
        self.stops = ~(self.overlapped | self.smoothed) & (self._width == 0)

        plain = ~self.smoothed
        knots += [corner[plain], (corner - self.before)[plain], (corner + self.after)[plain]]
        steady = self._width * (1 - 2 * self._rounding)
        knots += [(corner - steady)[plain], (corner + steady)[plain]]
        knots += [self._spline.knots] if self._spline else []
        for index, curve in route.shapes.curves.items():
            knots.append(np.linspace(self.offsets[index], corner[index], len(curve.control) - 2))
        # Between two of these distances, the path has derivatives of every order.
        self.knots: Array = np.unique(np.concatenate(([0.0], *knots)))

    @property
    def length(self) -> float:
        return float(self.offsets[-1])

    def at(self, distance: Array) -> Array:
        """Return q, dq/ds and d²q/ds², with the shape (3, rows, 4)."""
        return self.route.joints(self.sample(self.move_at(distance), distance))

    def move_at(self, distance: Array) -> Indices:
        """Return the move in which each distance lies. Pauses have no length, so it is none."""
        moving = np.flatnonzero(~self.route.still)
        return moving[np.searchsorted(self.offsets[moving[1:]], distance, side="right")]

    def is_rounded(self, moves: Indices, distance: Array) -> tuple[Indices, Indices]:
        """Return the rows that lie in a blend or an overlap, and the corner of each."""
        entering = distance > self.offsets[moves + 1] - self.before[moves]
        entering &= self.before[moves] > 0
        leaving = (distance < self.offsets[moves] + self.after[moves - 1]) & ~self.stops[moves - 1]
        rows = np.flatnonzero(entering | leaving)
        return rows, moves[rows] - ~entering[rows]

    def sample(
        self, moves: Indices, distance: Array, rates: tuple[Array, Array] | None = None
    ) -> RouteSample:
        """``rates`` are the distance's two derivatives by time. Without them, its speed is 1."""
        lengths = self.route.lengths[moves]
        s = (distance - self.offsets[moves]) / lengths
        s[distance > self.offsets[moves + 1] - _ROUNDING] = 1.0
        current = PathSample(moves.copy(), np.maximum(s, 0.0), 1 / lengths, 0 * lengths)
        rows, corners = self.is_rounded(moves, distance)
        previous = PathSample.steady(corners, 0.0)
        timed = self.overlapped[corners]
        for chosen in (np.flatnonzero(timed), np.flatnonzero(~timed)):
            if not len(chosen):
                continue
            corner, at = corners[chosen], distance[rows[chosen]]
            if self._overlaps and timed[chosen[0]]:
                later, earlier = self._overlaps.sample(corner, at)
            else:
                shape = self._width[corner], self._rounding[corner]
                later, earlier = blend_sample(self.route, corner, *shape, at)
            for whole, where, part in ((current, rows[chosen], later), (previous, chosen, earlier)):
                for column, values in zip(whole, part, strict=True):
                    column[where] = values

        smoothed = self._spline.at(distance, moves) if self._spline else None
        if rates:
            rate, acceleration = rates
            current = _in_time(current, rate, acceleration)
            previous = _in_time(previous, rate[rows], acceleration[rows])
            if smoothed:
                in_time(smoothed[1], rate[smoothed[0]], acceleration[smoothed[0]])
        return RouteSample(current, rows, previous, smoothed)

    def misses(self) -> Array:
        """Return how near the tool comes to the end of each move, as it was programmed."""
        route, result = self.route, np.zeros(len(self.route))
        rounded = np.flatnonzero(~self.stops & (route.via != "exact"))
        for corners in np.array_split(rounded, len(rounded) // 2000 + 1) if len(rounded) else ():
            points, at = route.corner_points(corners), self.offsets[corners + 1]
            # At the corner's own distance, a smoothed path is within the tolerance of it.
            reach = 2 * route.via_value[corners] * self.smoothed[corners]
            low = np.maximum(at - self.before[corners] - reach, 0.0)
            high = np.minimum(at + self.after[corners] + reach, self.length)

            def nearness(rows: Indices, distance: Array, points: Array = points) -> Array:
                near = route.points(self.sample(self.move_at(distance), distance))
                return np.asarray(-np.linalg.norm(near - points[rows], axis=1))

            result[corners] = -largest(nearness, low, high, zooms=4)
        return result


def _in_time(sample: PathSample, rate: Array, acceleration: Array) -> PathSample:
    move, s, slope, curve = sample
    return PathSample(move, s, slope * rate, curve * rate**2 + slope * acceleration)
