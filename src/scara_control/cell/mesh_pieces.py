"""Cut a mesh into a few pieces, so that the prisms around them leave its empty spaces free.

A whole cell from CAD is often one mesh, whose one prism would hold the arm and so rule out nothing.
"""

import functools
from typing import Any

import numpy as np

from scara_control.cell.prisms import Prisms, prism_around
from scara_control.description.meshes import triangles
from scara_control.model.kinematics import Array
from scara_control.model.shapes import Shape

_MOST_PIECES = 16
# Boxes are compared as if they were this much larger each way, in m, so that flat ones count.
_GROWTH = 0.03
# A cut must leave no more than this fraction of the volume.
_WORTHWHILE = 0.8


@functools.lru_cache(maxsize=256)
def piece_prisms(shape: Shape) -> list[Prisms]:
    """Return prisms that together hold every triangle of a mesh whose z is vertical."""
    vertices, faces = triangles(shape)
    waiting = [(vertices @ shape.matrix[:3, :3].T + shape.matrix[:3, 3])[faces]]
    pieces: list[Prisms] = []
    while waiting:
        corners = waiting.pop(0)
        halves = _cut(corners) if len(waiting) + len(pieces) + 2 <= _MOST_PIECES else []
        waiting += halves
        pieces += [] if halves else [prism_around(corners.reshape(-1, 3))]
    return pieces


def _cut(corners: Array) -> list[Array]:
    """Return the two sets of triangles with the smallest boxes, or none if that gains little."""
    low, high = corners.min(axis=1), corners.max(axis=1)

    def volumes(order: Any) -> Array:
        sizes = np.maximum.accumulate(high[order]) - np.minimum.accumulate(low[order])
        return np.asarray((sizes + 2 * _GROWTH).prod(axis=1))

    best, halves = _WORTHWHILE * volumes(np.arange(len(corners)))[-1], []
    # Sorting by size, too, parts a floor or a post from the small things on it.
    for key in (*(low + high).T, *(high - low).T):
        order = np.argsort(key, kind="stable")
        both = volumes(order)[:-1] + volumes(order[::-1])[-2::-1]
        if len(both) and both.min() < best:
            best, halves = both.min(), np.split(corners[order], [both.argmin() + 1])
    return halves
