"""Solid shapes, of which the arm's links, its tools and the obstacles around it are made."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import REST, Array, Vector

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
    # When the file was last changed, so that what is cached for a shape never outlives it.
    modified: int = 0

    @property
    def matrix(self) -> Array:
        """The 4 x 4 transform from the shape's frame to the one that it is given in."""
        return np.reshape(self.placement, (4, 4))

    def placed(self, matrix: Array) -> Shape:
        return dataclasses.replace(self, placement=tuple(matrix.ravel().tolist()))

    def transformed(self, matrix: Array) -> Shape:
        return self.placed(matrix @ self.matrix)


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


class Contact(NamedTuple):
    """A touch that a program means. Without a ``link`` it is of all that is fixed to the tool."""

    obstacle: str
    link: str = ""


class Carried(NamedTuple):
    """The shapes of the tool and its part, from the tool link, in level axes that turn with it."""

    # Each is None until the program states it: the arm may still hold that of an earlier one.
    tool: tuple[Shape, ...] | None = None
    part: tuple[Shape, ...] | None = None
    # The part's shapes are from this pose, which is that of the tool's point when it was picked.
    part_frame: Vector = REST

    def after(self, earlier: Carried) -> Carried:
        """Return this with what it leaves unstated taken from ``earlier``."""
        picked = earlier if self.part is None else self
        return picked._replace(tool=earlier.tool if self.tool is None else self.tool)


NOTHING = Carried()
