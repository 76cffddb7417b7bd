"""Plane geometry. A point is the complex number x + iy, and a polygon an array of its corners."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from lagrange_dynamics.stops import Vector

Points = NDArray[np.complex128]
Array = NDArray[np.float64]


def placed(outline: Points, q: Vector) -> Points:
    """Return ``outline`` turned by ``q[2]`` and moved to ``q[0]``, ``q[1]``."""
    return np.asarray(complex(q[0], q[1]) + outline * np.exp(1j * q[2]))


def coordinates(points: Points) -> Array:
    """Return the points with a last axis of x and y."""
    return np.stack([points.real, points.imag], axis=-1)


def area(polygon: Points) -> float:
    """Return the area, which is negative if the corners run clockwise."""
    local = polygon - polygon[0]
    return float(_cross(local, np.roll(local, -1)).sum() / 2)


def centroid(polygon: Points) -> complex:
    a = polygon - polygon[0]
    b = np.roll(a, -1)
    return complex(polygon[0] + (_cross(a, b) * (a + b)).sum() / (6 * area(polygon)))


def polar_moment(polygon: Points) -> float:
    """Return the integral of x² + y² over the area."""
    a, b = polygon, np.roll(polygon, -1)
    return float((_cross(a, b) * (abs(a) ** 2 + (a.conj() * b).real + abs(b) ** 2)).sum() / 12)


def square_moment(polygon: Points) -> complex:
    """Return the integral of (x + iy)² over the area."""
    a, b = polygon, np.roll(polygon, -1)
    return complex((_cross(a, b) * (a * a + a * b + b * b)).sum() / 12)


def contains(polygon: Points, point: complex) -> bool:
    """Return whether the polygon winds around ``point``."""
    rays = polygon - point
    return bool(abs(np.angle(np.roll(rays, -1) * rays.conj()).sum()) > np.pi)


def corner_distances(points: Points, polygon: Points) -> Array:
    """Return the distance of each point (row) from each edge (column)."""
    edges, offsets = np.roll(polygon, -1) - polygon, points[:, None] - polygon
    return np.asarray(abs(offsets - np.clip((offsets / edges).real, 0, 1) * edges))


def crossings(first: Points, second: Points) -> NDArray[np.bool_]:
    """Return which edges of ``first`` (row) pass through which of ``second`` (column)."""

    def straddles(a: Points, b: Points) -> NDArray[np.bool_]:
        sides = _cross(np.roll(b, -1) - b, a[:, None] - b)
        # Rounding must not put the corners of edges that are in line on opposite sides.
        sides[abs(sides) < 1e-15] = 0.0
        return np.asarray(sides * np.roll(sides, -1, axis=0) < 0)

    return straddles(first, second) & straddles(second, first).T


def distance(first: Points, second: Points) -> float:
    """Return the distance between two polygons, which is 0 if they overlap."""
    if crossings(first, second).any() or contains(first, second[0]) or contains(second, first[0]):
        return 0.0
    return float(min(corner_distances(first, second).min(), corner_distances(second, first).min()))


def hull(polygon: Points) -> list[int]:
    """Return the indices of the corners of the convex hull, in rising order."""
    return sorted(ConvexHull(coordinates(polygon)).vertices.tolist())


def largest_bay(polygon: Points) -> Points | None:
    """Return the largest hollow between a polygon and its hull, from one tip round to the other."""
    corners, size = hull(polygon), len(polygon)
    ends = [*corners[1:], corners[0] + size]
    bays = [polygon[np.arange(a, b + 1) % size] for a, b in zip(corners, ends, strict=True)]
    bay = max(bays, key=lambda points: abs(area(points)))
    return bay if abs(area(bay)) > 1e-9 * abs(area(polygon)) else None


def _cross(a: Points, b: Points) -> Array:
    return np.asarray(a.real * b.imag - a.imag * b.real)
