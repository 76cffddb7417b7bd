"""The cell in a report: around the path, and where the arm comes nearest to it."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from experiment_io.animation import Animation, Scene, Shape
from experiment_io.charts import BLUE, RED
from scara_control.cell.cell_file import Cell
from scara_control.cell.check import Encounter
from scara_control.cell.drawing import drawn_cell
from scara_control.description.meshes import load_mesh
from scara_control.model import shapes
from scara_control.model.kinematics import Array, Geometry, plane_order, tool_poses

# Each view turns a point, given in `plane_order`, into the screen's right and up.
_TURN, _TILT = math.radians(28), math.radians(24)
_RIGHT = np.array([math.cos(_TURN), math.sin(_TURN), 0.0])
_UP = np.array(
    [-math.sin(_TURN) * math.sin(_TILT), math.cos(_TURN) * math.sin(_TILT), math.cos(_TILT)]
)
VIEWS = {"In 3D": np.column_stack([_RIGHT, _UP]), "From above": np.eye(3, 2)}

# Each solid's fill and outline.
_OBSTACLE, _ARM, _STRUCK = ("#ddd3c2", "#8f8068"), ("#e3e8ee", "#566273"), ("#f6c9b0", RED)
_SLAB, _ZONE = ("#eef0f3", "#c9ced6"), ("#e8b23a", "#e8b23a")
_ROUND = np.exp(2j * np.pi * np.arange(48) / 48)
_MOST_PATH_POINTS, _MOST_NAMES = 1000, 12

Solid = tuple[Array, tuple[str, str]]
"""Points whose hull is the solid, in `plane_order`, and its colours."""


def cell_solids(cell: Cell, g: Geometry, marked: str = "") -> list[Solid]:
    kinds = {item.name: "zone" if item.keep_in else item.shape.kind for item in cell}
    colors = {"zone": _ZONE, "half_space": _SLAB}
    return [
        (_points(shape, g), _STRUCK if name == marked else colors.get(kinds[name], _OBSTACLE))
        for name, shape, _ in drawn_cell(cell, g)
    ]


def bulk(solids: Iterable[Solid]) -> list[Array]:
    """Return the points that a picture must hold. Slabs and zones may run out of it."""
    return [points for points, colors in solids if colors not in (_SLAB, _ZONE)]


def outlines(solids: Iterable[Solid], view: Array) -> list[Shape]:
    """Return the solids' silhouettes, from the back to the front, with the flat slabs first."""
    eye, result = np.cross(*view.T), []

    def depth(solid: Solid) -> tuple[bool, float]:
        points = solid[0]
        is_slab = solid[1] == _SLAB or np.ptp(points[:, 2]) < 0.01 * np.ptp(points[:, 0])
        return not is_slab, float(points.mean(axis=0) @ eye + 0.5 * points[:, 2].max() * eye[2])

    for points, (fill, edge) in sorted(solids, key=depth):
        flat = points @ view
        farthest = (flat @ np.array([_ROUND.real, _ROUND.imag])).round(9).argmax(axis=0)
        hull = flat[list(dict.fromkeys(farthest.tolist()))]
        result += [Shape("polygon", hull, fill), Shape("line", [*hull, hull[0]], edge, size=1)]
    return result


def _names(cell: Cell, g: Geometry, view: Array) -> list[Shape]:
    solid = {o.name: o.shape for o in cell if not o.keep_in and o.shape.kind != "half_space"}
    if len(solid) > _MOST_NAMES:
        return []
    tops = {name: (_points(shape, g) @ view) for name, shape in solid.items()}
    return [
        Shape("text", points[[(points @ [0.2, 1]).argmax()]], _OBSTACLE[1], text=name[:24])
        for name, points in tops.items()
    ]


def encounter_picture(found: Encounter, path: Array) -> Animation:
    """Draw the arm where it meets an obstacle, or is nearest to one. ``path`` has joints' rows."""
    scene, g = found.scene, found.scene.geometry
    order = list(plane_order(g))
    marked = (found.link, found.obstacle)
    solids = cell_solids(scene.cell, g, found.obstacle) + [
        (_points(shape, g), _STRUCK if name in marked else _ARM)
        for name, shape in scene.arm_shapes(found.q)
    ]
    way = tool_poses(g, path[:: math.ceil(len(path) / _MOST_PATH_POINTS)])[:, order]
    point = np.array([found.point])[:, order]
    extent = np.concatenate([way, point, *bulk(solids)])
    scenes = []
    for title, view in VIEWS.items():
        drawn = outlines(solids, view) + (_names(scene.cell, g, view) if "above" in title else [])
        drawn += [
            Shape("line", way @ view, BLUE, size=1.5),
            Shape("dots", point @ view, RED, size=10),
        ]
        scenes.append(Scene(title, [found.time], drawn, square_around(extent @ view)))
    return Animation(scenes, columns=2)


def square_around(points: Array) -> tuple[float, float, float, float]:
    low, high = points.min(axis=0), points.max(axis=0)
    (x, y), half = (low + high) / 2, 0.55 * (high - low).max()
    return x - half, x + half, y - half, y + half


def _points(shape: shapes.Shape, g: Geometry) -> Array:
    points: Sequence[Sequence[float]] | Array
    if shape.kind == "mesh":
        points = load_mesh(shape).vertices()
    elif shape.kind == "box":
        points = list(itertools.product(*((-side / 2, side / 2) for side in shape.size)))
    else:
        radius, rings = shape.size[0], [(1.0, z * shape.size[-1] / 2) for z in (-1, 1)]
        if shape.kind == "sphere":
            rings = [(abs(turn.real), radius * turn.imag) for turn in _ROUND[::2]]
        points = [(p.real, p.imag, z) for size, z in rings for p in radius * size * _ROUND[::2]]
    placed = np.asarray(points) @ shape.matrix[:3, :3].T + shape.matrix[:3, 3]
    return np.asarray(placed[:, list(plane_order(g))])
