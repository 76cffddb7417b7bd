"""Stand-ins for links whose meshes are missing: a hub on each joint, and bars between them."""

import itertools
import math
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from motion_view.linkage import Joint, Linkage
from motion_view.stage import Array

Color = tuple[int, ...]
"""Red, green, blue and opacity, each from 0 to 255."""

_BARS, _HUB, _ROD = (
    ((222, 224, 220, 255), (33, 107, 191, 255)),
    (56, 61, 71, 255),
    (173, 181, 191, 255),
)
SKETCH = "sketch"
_ZERO = np.zeros(3)


def sketch_links(linkage: Linkage) -> dict[str, list[Element]]:
    """Return URDF <visual> elements for every link, each with the name `SKETCH`."""
    span = sum(float(np.linalg.norm(joint.origin[:3, 3])) for joint in linkage.joints)
    radius = 0.017 * (span or 1.0)
    solids: dict[str, list[Element]] = {name: [] for name in linkage.links}
    # Where each link's bars start, how many joints turn it, and how thick it is.
    starts, turns, radii = {linkage.root: _ZERO}, {linkage.root: 0}, {linkage.root: 1.3 * radius}
    for joint in linkage.joints:
        parent, child, moves = joint.parent, joint.child, joint.column is not None
        turns[child] = turns[parent] + (moves and not joint.slides)
        radii[child] = min(radii[parent], radius) if moves else radii[parent]
        if not moves and turns[parent]:
            radii[child] = radius / 2
        starts[child] = _ZERO
        ends = [_ZERO]
        if moves and joint.slides and turns[parent]:
            # A quill. A slide's origin may be anywhere, so it is drawn where the next joint is.
            starts[child], radii[child] = _next_origin(linkage, joint), radius / 2
            ends = [starts[child] - (starts[child] @ joint.axis) * joint.axis]
            reach = [starts[child], *(ends[0] - limit * joint.axis for limit in joint.limits)]
            solids[child] += _rod(reach, joint.axis, radius / 3)
            solids[parent] += _hub(_in_parent(joint, ends[0]), _axis(joint), radius)
        elif moves and joint.slides:
            # A carriage on a column.
            travel = [_in_parent(joint, limit * joint.axis) for limit in (0.0, *joint.limits)]
            solids[parent] += _rod(travel, _axis(joint), 0.8 * radius)
            solids[child] += _hub(_ZERO, joint.axis, radius)
        elif moves:
            solids[child] += _hub(_ZERO, joint.axis, radii[child])
        start, end = starts[parent], _in_parent(joint, ends[0])
        rise = ((end - start) @ _axis(joint)) * _axis(joint) if moves else _ZERO
        # A base rises first, like a column; an arm reaches out first.
        corner = end - rise if turns[parent] else start + rise
        thickness = radii[parent if moves else child]
        for a, b in itertools.pairwise((start, corner, end)):
            solids[parent] += _bar(a, b, thickness, _BARS[turns[parent] % 2])
    # RViz paints a whole link like its first visual, and the hubs are as dark as its background.
    return {name: sorted(parts, key=_is_hub) for name, parts in solids.items()}


def _is_hub(visual: Element) -> bool:
    return visual.find(f"material[@name='{_material_name(_HUB)}']") is not None


def _material_name(color: Color) -> str:
    return f"{SKETCH}_{bytes(color).hex()}"


def _next_origin(linkage: Linkage, joint: Joint) -> Array:
    after = [other for other in linkage.joints if other.parent == joint.child]
    return after[0].origin[:3, 3] if after else _ZERO


def _axis(joint: Joint) -> Array:
    return joint.origin[:3, :3] @ joint.axis


def _in_parent(joint: Joint, point: Array) -> Array:
    return joint.origin[:3, :3] @ point + joint.origin[:3, 3]


def _rod(points: list[Array], axis: Array, radius: float) -> list[Element]:
    along = sorted(points, key=lambda point: float(point @ axis))
    return _bar(along[0] - radius * axis, along[-1] + radius * axis, radius, _ROD)


def _hub(centre: Array, axis: Array, radius: float) -> list[Element]:
    return _bar(centre - 1.2 * radius * axis, centre + 1.2 * radius * axis, 1.45 * radius, _HUB)


def _bar(start: Array, end: Array, radius: float, color: Color) -> list[Element]:
    if np.linalg.norm(end - start) < radius / 100:
        return []
    x, y, z = end - start
    length, rpy = math.hypot(x, y, z), (0.0, math.atan2(math.hypot(x, y), z), math.atan2(y, x))
    parts = [_visual("cylinder", (start + end) / 2, rpy, color, radius=radius, length=length)]
    if color in _BARS:
        parts += [_visual("sphere", p, (0.0, 0.0, 0.0), color, radius=radius) for p in (start, end)]
    return parts


def _visual(kind: str, at: Array, rpy: Iterable[float], color: Color, **sizes: float) -> Element:
    def text(values: Iterable[float]) -> str:
        return " ".join(f"{value:.6g}" for value in values)

    visual = Element("visual", name=SKETCH)
    SubElement(visual, "origin", xyz=text(at), rpy=text(rpy))
    SubElement(SubElement(visual, "geometry"), kind, {k: text([x]) for k, x in sizes.items()})
    material = SubElement(visual, "material", name=_material_name(color))
    SubElement(material, "color", rgba=text(value / 255 for value in color))
    return visual
