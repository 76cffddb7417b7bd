"""Lines that are too short for a blend at each end become one smooth curve.

The curve is a cubic B-spline whose control points lie on the lines (Schoenberg's approximation).
So it keeps straight parts straight, never swings outside the points, and does not depend on how
they are spaced. Its knots are as far apart as the blend tolerance allows.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.blends import miss_per_width
from scara_control.paths.mesh import Mesh
from scara_control.paths.moves import Indices, Mask
from scara_control.paths.route import TURN_LENGTH, Route

# A faster change of the knots' spacing would show in the curvature.
_GRADING = 0.15
# This much of a tolerance is used, so that it holds between the samples too.
_USED = 0.95
_WEIGHTS = np.array([1.0, 1.0, 1.0, TURN_LENGTH])
_WINDOW = np.linspace(-1.3, 1.3, 8)


class Spline(NamedTuple):
    """Cubics that each hold from a distance in ``low`` to that in ``high``."""

    low: Array
    high: Array
    # The pose and its three derivatives at the start of each, with the shape (4, cubics, 4).
    start: Array

    @property
    def knots(self) -> Array:
        return np.concatenate((self.low, self.high))

    def poses(self, cubic: Indices, distance: Array) -> Array:
        """Return the pose and its two derivatives, with the shape (3, rows, 4)."""
        pose, slope, curve, twist = self.start[:, cubic]
        d = (distance - self.low[cubic])[:, None]
        return np.array(
            [
                pose + d * (slope + d * (curve / 2 + d * twist / 6)),
                slope + d * (curve + d * twist / 2),
                curve + d * twist,
            ]
        )


class Smoothing(NamedTuple):
    spline: Spline
    # Which moves it covers, at least in part.
    covered: Mask

    @property
    def knots(self) -> Array:
        return self.spline.knots

    def at(self, distance: Array, moves: Indices) -> tuple[Indices, Array]:
        """Return the rows that lie on a spline, and their `Spline.poses`."""
        cubic = np.searchsorted(self.spline.low, distance, side="right") - 1
        inside = (cubic >= 0) & (distance < self.spline.high[cubic]) & self.covered[moves]
        rows = np.flatnonzero(inside)
        return rows, self.spline.poses(cubic[rows], distance[rows])


def smooth_polylines(
    route: Route, rounding: Array, overlapped: Mask
) -> tuple[Smoothing | None, Mask]:
    """Return the splines, and the corners that they round. ``overlapped`` corners are left."""
    smoothed = np.zeros(len(route), bool)
    if np.count_nonzero(corners := route.corners("blend")) < 2:
        return None, smoothed
    lines = ~route.in_joints & ~route.shapes.bent & ~overlapped & ~np.roll(overlapped, 1)
    lines &= [move.step.kind != "jump" for move in route.moves]
    corners &= lines & np.roll(lines, -1)
    directions = route.shapes.drift * _WEIGHTS / np.maximum(route.lengths, 1e-300)[:, None]
    bend = np.linalg.norm(np.roll(directions, -1, axis=0) - directions, axis=1)
    wanted = route.via_value / (miss_per_width(rounding) * bend + 1e-12)
    crowded = corners & np.roll(corners, 1) & (wanted + np.roll(wanted, 1) > route.lengths)
    smoothed = crowded | np.roll(crowded, -1)
    if not smoothed.any():
        return None, smoothed

    ends = np.flatnonzero(np.diff(smoothed, prepend=False)).reshape(-1, 2)
    parts = [_fit(route, first, last, wanted[first:last]) for first, last in ends.tolist()]
    low, high, start = zip(*parts, strict=True)
    spline = Spline(np.concatenate(low), np.concatenate(high), np.concatenate(start, axis=1))
    return Smoothing(spline, smoothed | np.roll(smoothed, 1)), smoothed


def _fit(route: Route, first: int, last: int, widths: Array) -> Spline:
    """Return the spline for the moves from ``first`` to ``last``."""
    corners = route.offsets[first : last + 2]
    poses = np.vstack((route.shapes.start[first : last + 1], route.shapes.end[last]))
    # The corners, and the middle of each line.
    points = np.column_stack((corners[:-1], (corners[:-1] + corners[1:]) / 2)).ravel()
    points = np.append(points, corners[-1])
    tolerance = np.pad(route.via_value[first:last], 1, "edge")
    size = np.full(len(points), min((corners[-1] - corners[0]) / 3, 2 * widths.max()))
    # Where another corner is rounded too, the spline joins the middle of the outer line exactly.
    if route.via[first - 1] != "stop":
        points, size = points[1:], size[1:]
        size[0] = min(size[0], route.lengths[first] / 5)
    if route.via[last] != "stop":
        points, size = points[:-1], size[:-1]
        size[-1] = min(size[-1], route.lengths[last] / 5)

    def polyline(distance: Array) -> Array:
        return np.stack([np.interp(distance, corners, values) for values in poses.T], axis=-1)

    while True:
        mesh = Mesh(points, size, _GRADING)
        knots = mesh.position(np.linspace(0, mesh.count[-1], max(math.ceil(mesh.count[-1]), 3) + 1))
        knots[[0, -1]] = points[[0, -1]]
        spline = _spline(knots, polyline(_control_windows(knots)).mean(axis=1))

        checked = np.sort(np.concatenate((points, knots)))
        cubic = np.searchsorted(knots[1:-1], checked, side="right")
        error = (spline.poses(cubic, checked)[0] - polyline(checked)) * _WEIGHTS
        excess = np.linalg.norm(error, axis=1) / (_USED * np.interp(checked, corners, tolerance))
        if excess.max() <= 1:
            return spline
        # New knots shift all errors a little, so what is nearly over is mended too.
        over = excess > 0.85
        # One spacing for all that is over, and around it, keeps the knots even on an even curve.
        at, spacing = checked[over], np.diff(knots)[cubic[over]]
        typical = np.median(excess[over][spacing > 0.7 * spacing.max()])
        finer = spacing.max() * min(math.sqrt(0.8 / typical), 0.9)
        near = np.searchsorted(at, points + 2 * finer) > np.searchsorted(at, points - 2 * finer)
        near[np.searchsorted(points, at)] = True
        size[near] = np.minimum(size[near], finer)


def _control_windows(knots: Array) -> Array:
    """Return a row of distances around each control point's own, its Greville abscissa.

    Their mean hides where between two of the user's points a control point happens to fall.
    """
    padded = np.pad(knots, 2, "edge")
    centre = (padded[:-2] + padded[1:-1] + padded[2:]) / 3
    return np.asarray(centre[:, None] + (padded[2:] - padded[:-2])[:, None] / 4 * _WINDOW)


def _spline(knots: Array, control: Array) -> Spline:
    """Return the cubics of the clamped B-spline with these ``control`` points."""
    spans = np.pad(np.diff(knots), 2)[:, None]
    slopes = 3 * np.diff(control, axis=0) / (spans[:-2] + spans[1:-1] + spans[2:])
    before, after = spans[1:-2], spans[2:-1]
    curve = 2 * np.diff(slopes, axis=0) / (before + after)
    slope = slopes[:-1] + curve * before / 2
    pose = control[1:-1] - slope * (after - before) / 3 + curve * before * after / 6
    twist = np.diff(curve, axis=0) / after[:-1]
    return Spline(knots[:-1], knots[1:], np.array([pose[:-1], slope[:-1], curve[:-1], twist]))
