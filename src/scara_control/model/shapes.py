"""Solid shapes, of which the arm's links, its tools and the obstacles around it are made."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array, Vector

_IDENTITY = tuple(np.eye(4).ravel().tolist())


@dataclass(frozen=True)
class Shape:
    """A solid about the origin of its own frame, as in URDF.

    | ``kind``     | ``size``                                |
    |--------------|-----------------------------------------|
    | "box"        | The lengths along x, y and z            |
    | "cylinder"   | The radius, and the length along z      |
    | "sphere"     | The radius                              |
    | "mesh"       | The scales of ``file`` along x, y and z |
    | "half_space" | None: it is all that lies below z = 0   |
    """

    kind: str
    size: Vector
    file: str = ""
    # The 16 entries of `matrix`, as a tuple so that shapes can be compared and hashed.
    placement: Vector = _IDENTITY

    @property
    def matrix(self) -> Array:
        """The 4 x 4 transform from the shape's frame to the one that it is given in."""
        return np.reshape(self.placement, (4, 4))

    def transformed(self, matrix: Array) -> Shape:
        return dataclasses.replace(self, placement=tuple((matrix @ self.matrix).ravel().tolist()))


@dataclass(frozen=True)
class LinkShapes:
    """A link's solids in the root frame, with every joint at 0."""

    name: str
    # How many of the arm's joints lie between the root and this link.
    depth: int
    shapes: tuple[Shape, ...]
    # Why its shape is not known, or not all of it.
    unknown: str = ""
    # The links that it may touch.
    allowed: tuple[str, ...] = ()
