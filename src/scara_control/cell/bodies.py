"""The solids of the arm and the cell: where they are at any pose, and how far apart.

Everything here is in axes whose z is the robot's vertical.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import coal
import numpy as np
from numpy.typing import NDArray

from scara_control.cell.prisms import (
    Points,
    Prisms,
    combined,
    enclosing_prism,
    gaps_inside,
    level_gaps,
    vertical_gaps,
)
from scara_control.description.meshes import load_mesh, triangles
from scara_control.model.kinematics import (
    ELBOW,
    REST,
    SHOULDER,
    SLIDE,
    WRIST,
    Array,
    Geometry,
    link_vectors,
)
from scara_control.model.shapes import Shape

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

# The ways in which two bodies can turn against each other, as the `turns` of each.
_TURNINGS = [(low, high) for high in (1, 2, 3) for low in range(high)]
_FEW_TRIANGLES = 200


@dataclass(frozen=True)
class Body:
    """A solid with every joint at 0. ``turns`` revolute joints carry it, and perhaps the slide."""

    name: str
    shape: Shape
    turns: int = 0
    lifted: bool = False
    # For the wall of a round zone: the solid is what lies around the cylinder, at any height.
    hollow: bool = False
    # For a mesh that stands for several bodies: the prism around this one's triangles.
    piece: Prisms | None = None


class Gaps(NamedTuple):
    """Lower bounds on how far apart two bodies are: in the plane, in height, and in space."""

    level: Array
    vertical: Array
    distance: Array


class Bodies:
    def __init__(self, g: Geometry, bodies: Sequence[Body]) -> None:
        self.bodies = bodies
        ux, uy, fx, fy, *_ = link_vectors(g, REST)
        self._links = complex(ux, uy), complex(fx, fy)
        # With every joint at 0: the origin, and the axes of shoulder, elbow and wrist.
        self.pivots: Points = np.cumsum([0, complex(g.base_x, g.base_y), *self._links])
        self.turns = np.array([body.turns for body in bodies])
        self._lifts = g.slide_sign * np.array([body.lifted for body in bodies])
        self._hollow = np.array([body.hollow for body in bodies])
        self._is_intricate = np.array(
            [
                b.shape.kind == "mesh" and load_mesh(b.shape).num_tris > _FEW_TRIANGLES
                for b in bodies
            ]
        )
        self._at_zero = np.reshape([body.shape.placement for body in bodies], (-1, 4, 4))
        found = [(b.piece, False) if b.piece else _enclosing_prism(b.shape) for b in bodies]
        self.prisms = Prisms(*map(np.array, zip(*(prism for prism, _ in found), strict=True)))
        self._exact = np.array([exact for _, exact in found])
        self._offsets = self.prisms.centre - self.pivots[self.turns]
        # Turning about its own centre does not move an upright cylinder.
        own = np.hypot(self.prisms.half_x, self.prisms.half_y) + self.prisms.radius * ~self._exact
        self._reach = np.abs(self._offsets) + own
        # Multiplying joint positions by this gives the angle of each turning, and the height.
        angles = np.zeros((4, 4))
        signs = (g.shoulder_sign, g.elbow_sign, g.wrist_sign)
        for turns, role in enumerate((SHOULDER, ELBOW, WRIST), start=1):
            angles[role, turns:] = signs[turns - 1]
        self._angles = angles[:, 1:]
        relative = [angles[:, high] - angles[:, low] for low, high in _TURNINGS]
        self.coordinates: Array = np.column_stack([*relative, np.eye(4)[SLIDE]])
        self._moving = np.flatnonzero(self.turns + np.abs(self._lifts))
        self._levers = self.levers(self._moving)
        middles = np.array([self.prisms.centre.real, self.prisms.centre.imag, self.prisms.z])
        extents = np.where(self._hollow, math.inf, self.prisms.extents())
        self._boxes = np.array([middles - extents, middles + extents])

    def levers(self, first: Indices, second: Indices | None = None) -> Array:
        """Return how far a point of ``first`` can move per unit of each of the `coordinates`.

        That is against ``second``, which no more joints may carry, or else against the ground.
        """
        own = self.turns[first]
        other = 0 if second is None else self.turns[second]
        lengths = (0.0, *map(abs, self._links), 0.0)
        columns = [
            (other == low) * ((own > high) * lengths[high] + (own == high) * self._reach[first])
            for low, high in _TURNINGS
        ]
        lift = self._lifts[first] - (0.0 if second is None else self._lifts[second])
        return np.column_stack([*columns, np.abs(lift)])

    def swept_boxes(self, q: Array, steps: Array) -> tuple[Array, Array]:
        """Return the corners of a box around each body and stretch, as (3, bodies, stretches).

        ``q`` has the shape (paths, poses, 4), and ``steps`` the `coordinates`' travel in between.
        """
        moving, flat = self._moving, q.reshape(-1, 4)
        (rotations, pivots), turns = self._frames(flat), self.turns[moving]
        rotations, prisms = rotations[turns], self.prisms.take(moving[:, None])
        centres = pivots[turns] + rotations * self._offsets[moving, None]
        heights = prisms.z + self._lifts[moving, None] * flat[:, SLIDE]
        extents = prisms._replace(heading=prisms.heading * rotations).extents()
        values = np.array([centres.real, centres.imag, heights, *extents]).reshape(
            6, -1, *q.shape[:2]
        )
        # Each side of a box moves no faster than the body's points do.
        values = (values[..., 1:] + values[..., :-1]).reshape(6, len(moving), -1)
        steps = steps.reshape(-1, steps.shape[2]).T
        values[3:5] += self._levers[:, :-1] @ steps[:-1]
        values[5] += self._levers[:, -1:] * steps[-1]
        low, high = np.repeat(self._boxes[..., None], steps.shape[1], axis=3)
        low[:, moving], high[:, moving] = (
            (values[:3] - values[3:]) / 2,
            (values[:3] + values[3:]) / 2,
        )
        return low, high

    def gaps(self, q: Array, first: Indices, second: Indices, exact_below: Array) -> Gaps:
        """Return the gaps of a pair at each row of ``q``. Large ones may come out too small."""
        frames = self._frames(q)
        a, b = (self._placed(q, frames, bodies) for bodies in (first, second))
        level, vertical = level_gaps(a, b, exact_below), vertical_gaps(a, b)
        hollow = self._hollow[second]
        if hollow.any():
            level[hollow], vertical[hollow] = gaps_inside(a.take(hollow), b.take(hollow)), -1e3
        distance = combined(level, vertical)
        loose = ~((self._exact[first] & self._exact[second]) | hollow) & (distance < exact_below)
        if len(rows := np.flatnonzero(loose)):
            found = self._by_coal(q[rows], first[rows], second[rows], exact_below[rows])
            distance[rows] = np.maximum(found, distance[rows])
        return Gaps(level, vertical, distance)

    def nearest(self, q: Array, first: int, second: int) -> Any:
        """Return coal's result for the distance between two bodies."""
        result, (a, b) = coal.DistanceResult(), self._for_coal(q, np.array([first, second]))
        coal.distance(*a, *b, coal.DistanceRequest(), result)
        return result

    def meeting_point(self, q: Array, first: int, second: int) -> Array:
        """Return the point of ``first`` that is nearest to ``second``."""
        if not self._hollow[second]:
            return np.array(self.nearest(q, first, second).getNearestPoint1())
        wall, place = self.prisms.take(second), self.matrices(q, [first])[0][:3, 3]
        outwards = complex(*place[:2]) - wall.centre
        point = wall.centre + wall.radius * np.exp(1j * np.angle(outwards))
        return np.array([point.real, point.imag, place[2]])

    def is_inside(self, q: Array, inner: int, mesh: int) -> bool:
        """Tell whether a point of ``inner`` lies in a mesh, of which coal sees only the surface."""
        shape, (own, other) = self.bodies[inner].shape, self.matrices(q, [inner, mesh])
        point = load_mesh(shape).vertex(0) if shape.kind == "mesh" else np.zeros(3)
        vertices, faces = triangles(self.bodies[mesh].shape)
        vertices = vertices - np.linalg.solve(other, own @ [*point, 1.0])[:3]
        if (vertices.min(axis=0) > 0).any() or (vertices.max(axis=0) < 0).any():
            return False
        corners = vertices[faces.T]
        a, b, c = corners / (np.linalg.norm(corners, axis=2, keepdims=True) + 1e-300)
        # The solid angles of a closed surface's triangles add up to 4π inside, and to 0 outside.
        halves = np.arctan2(
            (a * np.cross(b, c)).sum(axis=1), 1 + (a * b + b * c + c * a).sum(axis=1)
        )
        return bool(abs(halves.sum()) > 0.99 * math.tau)

    def _by_coal(self, q: Array, first: Indices, second: Indices, exact_below: Array) -> Array:
        placed = zip(self._for_coal(q, first), self._for_coal(q, second), strict=True)
        distances, nearness = exact_below.copy(), coal.CollisionRequest()
        request, slow = (
            coal.DistanceRequest(),
            self._is_intricate[first] | self._is_intricate[second],
        )
        for row, (a, b) in enumerate(placed):
            # Asking whether a large mesh is near is many times as quick as asking how near.
            if slow[row] and distances[row] < math.inf:
                nearness.security_margin = distances[row]
                if not coal.collide(*a, *b, nearness, coal.CollisionResult()):
                    continue
            distances[row] = coal.distance(*a, *b, request, coal.DistanceResult())
        return distances

    def _for_coal(self, q: Array, bodies: Indices) -> Iterator[tuple[Any, Any]]:
        for index, matrix in zip(bodies.tolist(), self.matrices(q, bodies), strict=True):
            yield _solid(self.bodies[index].shape), coal.Transform3s(matrix[:3, :3], matrix[:3, 3])

    def _frames(self, q: Array) -> tuple[Points, Points]:
        """Return the rotation and the pivot for each number of turns, as (4, rows)."""
        rotations, pivots = np.ones((4, len(q)), complex), np.zeros((4, len(q)), complex)
        angles = (q @ self._angles).T
        rotations.real[1:], rotations.imag[1:] = np.cos(angles), np.sin(angles)
        pivots[1] = self.pivots[1]
        pivots[2] = self.pivots[1] + self._links[0] * rotations[1]
        pivots[3] = pivots[2] + self._links[1] * rotations[2]
        return rotations, pivots

    def _placed(self, q: Array, frames: tuple[Points, Points], bodies: Indices) -> Prisms:
        at = self.turns[bodies] * len(q) + np.arange(len(q))
        rotation, pivot, p = frames[0].take(at), frames[1].take(at), self.prisms.take(bodies)
        z = p.z + self._lifts[bodies] * q[:, SLIDE]
        centre = pivot + rotation * self._offsets[bodies]
        return Prisms(centre, rotation * p.heading, p.half_x, p.half_y, p.radius, z, p.half_z)

    def matrices(self, q: Array, bodies: Sequence[int] | Indices) -> Array:
        """Return the 4 x 4 placement of each body's shape: at one pose, or at a row of its own."""
        q, turns = np.broadcast_to(q, (len(bodies), 4)), self.turns[bodies]
        turn, pivot = (values[turns, np.arange(len(q))] for values in self._frames(q))
        shift, motion = pivot - turn * self.pivots[turns], np.tile(np.eye(4), (len(q), 1, 1))
        motion[:, 0, 0] = motion[:, 1, 1] = turn.real
        motion[:, 0, 1], motion[:, 1, 0] = -turn.imag, turn.imag
        motion[:, :3, 3] = np.transpose([shift.real, shift.imag, self._lifts[bodies] * q[:, SLIDE]])
        return np.asarray(motion @ self._at_zero[bodies])


_enclosing_prism = functools.lru_cache(maxsize=4096)(enclosing_prism)


@functools.lru_cache(maxsize=4096)
def _solid(shape: Shape) -> Any:
    if shape.kind == "mesh":
        return load_mesh(shape)
    return {"box": coal.Box, "cylinder": coal.Cylinder, "sphere": coal.Sphere}[shape.kind](
        *shape.size
    )
