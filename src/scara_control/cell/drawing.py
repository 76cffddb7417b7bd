"""A cell as plain solids, which the report, the 3D view and RViz all draw."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pinocchio

from scara_control.cell.cell_file import Cell
from scara_control.model.kinematics import Array, Geometry, to_root
from scara_control.model.shapes import Shape

# Red, green, blue and opacity.
Color = tuple[float, float, float, float]
_SOLID, _FLAT, _ZONE = (0.62, 0.56, 0.47, 1.0), (0.8, 0.82, 0.85, 0.5), (0.95, 0.7, 0.1, 1.0)
# As fractions of the arm's reach: a half-space's slab, and the rods along a zone's edges.
_SLAB_WIDTH, _SLAB_THICKNESS, _ROD_RADIUS = 2.4, 0.01, 0.005
_CIRCLE = np.exp(2j * np.pi * np.arange(25) / 24)


class Drawn(NamedTuple):
    name: str
    shape: Shape
    color: Color


def drawn_cell(cell: Cell, g: Geometry) -> Iterator[Drawn]:
    """A half-space is a slab as wide as the arm reaches, and a zone is a frame of rods."""
    reach = g.upper_arm_length + g.forearm_length
    base = np.array([*to_root(g, (g.base_x, g.base_y, g.tool_z, 0.0))[:3], 1.0])
    for obstacle in cell:
        name, shape = obstacle.name, obstacle.shape
        if shape.kind == "half_space":
            shift, thickness = np.eye(4), _SLAB_THICKNESS * reach
            shift[:3, 3] = (*np.linalg.solve(shape.matrix, base)[:2], -thickness / 2)
            slab = Shape("box", (_SLAB_WIDTH * reach, _SLAB_WIDTH * reach, thickness))
            yield Drawn(name, slab.placed(shape.matrix @ shift), _FLAT)
        elif obstacle.keep_in:
            for start, end in _edges(shape):
                rod = _rod(start, end, _ROD_RADIUS * reach)
                yield Drawn(name, rod.transformed(shape.matrix), _ZONE)
        else:
            yield Drawn(name, shape, _SOLID)


def _edges(zone: Shape) -> list[tuple[Array, Array]]:
    if zone.kind == "box":
        x, y, height = zone.size
        outline = np.array([x + 1j * y, -x + 1j * y, -x - 1j * y, x - 1j * y, x + 1j * y]) / 2
    else:
        outline, height = zone.size[0] * _CIRCLE, zone.size[1]
    low, high = (
        np.column_stack([outline.real, outline.imag, 0 * outline.real + z])
        for z in (-height / 2, height / 2)
    )
    posts = list(zip(low, high, strict=True))[: -1 : (len(outline) - 1) // 4]
    return [*itertools.pairwise(low), *itertools.pairwise(high), *posts]


def _rod(start: Array, end: Array, radius: float) -> Shape:
    x, y, z = end - start
    turn = pinocchio.rpy.rpyToMatrix(0, math.atan2(math.hypot(x, y), z), math.atan2(y, x))
    placement = pinocchio.SE3(turn, (start + end) / 2).homogeneous
    return Shape("cylinder", (radius, math.hypot(x, y, z))).placed(placement)
