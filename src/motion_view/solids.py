"""The shapes of a URDF's links, as coloured meshes in each link's frame."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import trimesh

from motion_view.linkage import Linkage, numbers, origin_of
from motion_view.sketch import SKETCH, Color, sketch_links

_UNPAINTED: Color = (190, 194, 200, 255)


class Solid(NamedTuple):
    mesh: Any
    color: Color


def link_solids(linkage: Linkage) -> tuple[dict[str, list[Solid]], list[str]]:
    """Return each link's solids, one to a colour, and the links that had to be sketched."""
    solids: dict[str, list[Solid]] = {name: [] for name in linkage.links}
    sketched = []
    for name, link in linkage.links.items():
        for visual in link.findall("visual"):
            try:
                solids[name] += list(_visual_solids(visual, linkage.robot))
            # Each format's reader has errors of its own for a damaged file.
            except Exception:
                sketched.append(name)
    if not any(solids.values()):
        # A bare root that only places the robot is the world, and no part of it.
        carries = any(joint.parent == linkage.root for joint in linkage.moving)
        sketched += [name for name in linkage.links if name != linkage.root or carries]
    sketches = {n: parts for n, parts in sketch_links(linkage).items() if parts and n in sketched}
    for name, visuals in sketches.items():
        solids[name] += [s for visual in visuals for s in _visual_solids(visual, linkage.robot)]
    drawn = f"visual[@name='{SKETCH}']"
    names = [n for n, link in linkage.links.items() if n in sketches or link.findall(drawn)]
    return {name: _by_color(parts) for name, parts in solids.items()}, names


def _visual_solids(visual: Element, robot: Element) -> Iterator[Solid]:
    (shape,) = visual.findall("geometry/*")
    color = _material_color(visual, robot)
    for mesh in _read_meshes(shape) if shape.tag == "mesh" else [_primitive(shape)]:
        if mesh.area > 0:
            paint = _own_color(mesh) or color or _UNPAINTED
            yield Solid(mesh.apply_transform(origin_of(visual)), paint)


def _primitive(shape: Element) -> Any:
    if shape.tag == "box":
        return trimesh.creation.box(numbers(shape, ".", "size"))
    radius = float(shape.attrib["radius"])
    if shape.tag == "sphere":
        return trimesh.creation.icosphere(radius=radius)
    return trimesh.creation.cylinder(radius, float(shape.attrib["length"]), sections=48)


def _read_meshes(shape: Element) -> list[Any]:
    # As a Path, a name can only be a file on this machine, and never an address to fetch.
    path = Path(shape.attrib["filename"].removeprefix("file://"))
    if not path.is_absolute() or not path.is_file():
        raise FileNotFoundError(path)
    scene = trimesh.load(path, force="scene")
    if scene.units:
        scene = scene.convert_units("meters")
    scale = np.diag([*numbers(shape, ".", "scale", "1 1 1"), 1.0])
    meshes = [m.apply_transform(scale) for m in scene.dump() if len(getattr(m, "faces", ()))]
    if not meshes:
        raise ValueError(f"{path} has no faces")
    return meshes


def _own_color(mesh: Any) -> Color | None:
    """As in RViz, a mesh's own material goes before the URDF's."""
    material = getattr(mesh.visual, "material", None)
    return None if material is None else tuple(material.main_color.tolist())


def _material_color(visual: Element, robot: Element) -> Color | None:
    material = visual.find("material")
    if material is None:
        return None
    namesakes = [m for m in robot.iter("material") if m.get("name") == material.get("name")]
    for candidate in (material, *namesakes):
        if candidate.find("color") is not None:
            rgba = numbers(candidate, "color", "rgba", "1 1 1 1").clip(0, 1)
            return tuple(round(255 * share) for share in rgba.tolist())
    return None


def _by_color(solids: list[Solid]) -> list[Solid]:
    """A browser draws one large mesh much faster than a hundred small ones."""
    groups = defaultdict(list)
    for mesh, color in solids:
        bare = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        groups[color].append(bare.smooth_shaded)
    return [Solid(trimesh.util.concatenate(meshes), color) for color, meshes in groups.items()]
