"""Upright prisms over rounded rectangles, and the distances between them.

A SCARA's joints keep every upright prism upright. The distance between two of them follows from a
gap in the plane and a gap in height, which is far cheaper than a distance between general solids.
Points of the plane are complex numbers, so turning one is a multiplication.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scara_control.description.meshes import load_mesh
from scara_control.model.kinematics import Array
from scara_control.model.shapes import Shape

Points = NDArray[np.complex128]

_CORNERS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)], float)[:, :, None]
# The headings that are tried for the smallest rectangle around a mesh.
_HEADINGS = np.exp(1j * np.radians(np.arange(0, 90, 3)))
_UPRIGHT = 1e-7


class Prisms(NamedTuple):
    """Rectangles with the half sides ``half_x`` and ``half_y``, grown by ``radius``."""

    centre: Any
    # The direction of the rectangle's x, of length 1.
    heading: Any
    half_x: Any
    half_y: Any
    radius: Any
    # The height of the middle.
    z: Any
    half_z: Any

    def take(self, rows: Any) -> Prisms:
        return Prisms(*[values[rows] for values in self])

    def extents(self) -> Array:
        """Return half of the size along x, y and z."""
        cos, sin = np.abs(self.heading.real), np.abs(self.heading.imag)
        x, y = self.half_x * cos + self.half_y * sin, self.half_x * sin + self.half_y * cos
        return np.array(np.broadcast_arrays(x + self.radius, y + self.radius, self.half_z))


def enclosing_prism(shape: Shape) -> tuple[Prisms, bool]:
    """Return a prism around a shape whose z is vertical, and whether the two are the same."""
    matrix = shape.matrix
    axes, (x, y, z) = matrix[:3, :3], matrix[:3, 3].tolist()
    upright = math.hypot(axes[0, 2], axes[1, 2]) < _UPRIGHT
    if shape.kind == "sphere" or (shape.kind == "cylinder" and upright):
        half_z = shape.size[1] / 2 if shape.kind == "cylinder" else shape.size[0]
        disc = Prisms(complex(x, y), 1 + 0j, 0.0, 0.0, shape.size[0], z, half_z)
        return disc, shape.kind == "cylinder"
    if shape.kind == "mesh":
        return prism_around(np.array(load_mesh(shape).vertices()) @ axes.T + (x, y, z)), False
    if shape.kind == "cylinder":
        radius, length = shape.size
        across, along = math.hypot(axes[0, 2], axes[1, 2]), abs(axes[2, 2])
        half_x, half_z = (
            length / 2 * a + radius * b for a, b in ((across, along), (along, across))
        )
        heading = complex(axes[0, 2], axes[1, 2]) / across
        return Prisms(complex(x, y), heading, half_x, radius, 0.0, z, half_z), False
    level = np.hypot(axes[0], axes[1])
    heading = complex(*axes[:2, level.argmax()]) / level.max()
    flat, half = (axes[0] + 1j * axes[1]) / heading, np.array(shape.size) / 2
    half_x, half_y, half_z = (np.abs([flat.real, flat.imag, axes[2]]) @ half).tolist()
    box = Prisms(complex(x, y), heading, half_x, half_y, 0.0, z, half_z)
    return box, bool(level.min() < _UPRIGHT)


def prism_around(vertices: Array) -> Prisms:
    """Return the rectangle or the disc with the least area around ``vertices``."""
    points, (low, high) = (
        vertices[:, 0] + 1j * vertices[:, 1],
        np.percentile(vertices[:, 2], (0, 100)),
    )
    sparse = points[:: math.ceil(len(points) / 2000), None] / _HEADINGS
    heading = _HEADINGS[(np.ptp(sparse.real, axis=0) * np.ptp(sparse.imag, axis=0)).argmin()]
    x, y = (points / heading).real, (points / heading).imag
    centre = heading * complex(x.min() + x.max(), y.min() + y.max()) / 2
    half_x, half_y, radius = np.ptp(x) / 2, np.ptp(y) / 2, np.abs(points - centre).max()
    if math.pi * radius**2 < 4 * half_x * half_y:
        return Prisms(centre, heading, 0.0, 0.0, radius, (low + high) / 2, (high - low) / 2)
    return Prisms(centre, heading, half_x, half_y, 0.0, (low + high) / 2, (high - low) / 2)


def combined(first: Array, second: Array) -> Array:
    """Return the distance that gaps along two square directions give; negative for an overlap."""
    outside = np.sqrt(np.maximum(first, 0.0) ** 2 + np.maximum(second, 0.0) ** 2)
    return np.asarray(outside + np.minimum(np.maximum(first, second), 0.0))


def vertical_gaps(a: Prisms, b: Prisms) -> Array:
    return np.asarray(np.abs(a.z - b.z) - a.half_z - b.half_z)


def level_gaps(a: Prisms, b: Prisms, exact_below: Array | float = math.inf) -> Array:
    """Return the distances in the plane. Those over ``exact_below`` may be too small.

    Seen along one rectangle's axes, the other lies in a box, and the distance to that box is a
    lower bound. It is exact for a disc, and by the separating axis theorem for an overlap.
    Two rectangles that are apart are nearest at a corner of one of them.
    """
    offset, turn = b.centre - a.centre, b.heading * a.heading.conj()
    from_a, from_b = offset * a.heading.conj(), -offset * b.heading.conj()
    cos, sin = np.abs(turn.real), np.abs(turn.imag)

    def bound(seen: Points, own: Prisms, other: Prisms) -> Array:
        x = np.abs(seen.real) - own.half_x - other.half_x * cos - other.half_y * sin
        y = np.abs(seen.imag) - own.half_y - other.half_x * sin - other.half_y * cos
        return combined(x, y)

    gaps, radii = np.maximum(bound(from_a, a, b), bound(from_b, b, a)), a.radius + b.radius
    rectangles = (a.half_x + a.half_y) * (b.half_x + b.half_y) > 0
    if len(rows := np.flatnonzero(rectangles & (gaps > 0) & (gaps - radii < exact_below))):
        halves = np.array([a.half_x, a.half_y, b.half_x, b.half_y])[:, rows]
        gaps[rows] = np.minimum(
            _corner_gaps(from_a[rows], turn[rows], halves[:2], halves[2:]),
            _corner_gaps(from_b[rows], turn[rows].conj(), halves[2:], halves[:2]),
        )
    return np.asarray(gaps - radii)


def gaps_inside(a: Prisms, disc: Prisms) -> Array:
    """Return how far ``a`` is from leaving ``disc``."""
    seen = (disc.centre - a.centre) * a.heading.conj()
    farthest = np.hypot(np.abs(seen.real) + a.half_x, np.abs(seen.imag) + a.half_y)
    return np.asarray(disc.radius - farthest - a.radius)


def _corner_gaps(centre: Points, turn: Points, own: Array, other: Array) -> Array:
    """Return the distance from a rectangle at the origin to the nearest corner of another."""
    sides = _CORNERS * other
    corners = centre + turn * (sides[:, 0] + 1j * sides[:, 1])
    x = np.maximum(np.abs(corners.real) - own[0], 0.0)
    y = np.maximum(np.abs(corners.imag) - own[1], 0.0)
    return np.asarray(np.sqrt((x * x + y * y).min(axis=0)))
