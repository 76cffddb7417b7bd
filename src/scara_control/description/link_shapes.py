"""The shapes of a robot's links: the robot YAML's, else the URDF's collisions, else its visuals."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio

from experiment_io.errors import InputError
from scara_control.description.arm import Arm
from scara_control.description.meshes import mesh_shape
from scara_control.description.packages import find_file
from scara_control.description.robot_file import LINK_KEYS, RobotFile
from scara_control.description.shapes import read_shapes
from scara_control.description.units import FileUnits
from scara_control.description.urdf import Urdf
from scara_control.model.shapes import LinkShapes, Shape

# Files give a gram or less to a link that is only a frame.
_LIGHTEST_SOLID = 1e-3


class LinkGeometry:
    """``path`` is the URDF's file, if it has one. Meshes are looked for from there."""

    def __init__(self, urdf: Urdf, file: RobotFile, path: Path | None) -> None:
        self._urdf, self._search_path = urdf, file.package_path
        self._near = path or Path("robot_description")
        self._sections = file.sections("links", urdf.links, LINK_KEYS)
        self._elements = {link.attrib["name"]: link for link in urdf.element.findall("link")}
        self._files: dict[str, Path] = {}

    def of_element(self, element: Element) -> tuple[Shape, ...]:
        """Return a <visual> or <collision> in its link's frame, or raise why it is unusable."""
        reader, parts = self._urdf.reader, element.findall("geometry/*")
        if len(parts) != 1:
            raise InputError(reader.places[element], f"<{element.tag}> needs one <geometry>")
        origin = reader.origin(element).homogeneous
        return tuple(shape.transformed(origin) for shape in self._shapes(parts[0]))

    def of_link(self, name: str) -> tuple[Shape, ...] | None:
        """Return a link's solids in its own frame, or None if nothing describes them."""
        if entry := self._sections.get(name, {}).get("shape"):
            return read_shapes(entry, FileUnits())
        link = self._elements[name]
        elements = link.findall("collision") or link.findall("visual")
        return sum(map(self.of_element, elements), ()) if elements else None

    def placed(self, arm: Arm) -> tuple[LinkShapes, ...]:
        """Return the links that have a shape, or that must have one."""
        urdf, moving = self._urdf, [joint.name for joint in arm.joints]
        links, bare = [], {}
        for name, path in urdf.paths().items():
            depth, frame = sum(joint.name in moving for joint in path), pinocchio.SE3.Identity()
            for joint in path:
                frame = frame * joint.origin
            try:
                shapes = self.of_link(name)
            except InputError as error:
                if "shape" in self._sections.get(name, {}):
                    raise
                links.append(LinkShapes(name, depth, (), str(error)))
                continue
            if shapes is None:
                bare[name] = LinkShapes(name, depth, (), "the URDF has no <collision> or <visual>")
            else:
                solids = tuple(shape.transformed(frame.homogeneous) for shape in shapes)
                links.append(LinkShapes(name, depth, solids, allowed=self._may_touch(name)))
        # A bare link is only a frame, unless it has a mass or is all there is of a rigid body.
        heads = [arm.joints[0].parent, *(joint.child for joint in arm.joints)]
        described = {link.depth for link in links}
        for name, link in bare.items():
            inertial = urdf.links[name]
            weighs = link.depth > 0 and inertial is not None and inertial.mass > _LIGHTEST_SOLID
            if weighs or (name in heads and link.depth not in described):
                links.append(link)
        return tuple(links)

    def _may_touch(self, name: str) -> tuple[str, ...]:
        entry = self._sections.get(name, {}).get("may_touch")
        items = entry.one_or_more() if entry else []
        return tuple(self._urdf.require_link(item.text(), item.place) for item in items)

    def _shapes(self, part: Element) -> list[Shape]:
        reader, kind = self._urdf.reader, part.tag
        if kind == "mesh":
            name = part.get("filename", "")
            if name not in self._files:
                self._files[name] = find_file(name, self._near, self._search_path)
            if not self._files[name].is_file():
                raise InputError(reader.places[part], f"the mesh '{name}' is not found")
            scale = reader.vector(part, "scale", "1 1 1")
            return [mesh_shape(self._files[name], tuple(scale.tolist()))]
        keys = {"box": ["size"], "sphere": ["radius"]}.get(kind, ["radius", "length"])
        if kind not in ("box", "sphere", "cylinder", "capsule") or set(keys) - part.attrib.keys():
            raise InputError(reader.places[part], f"<{kind}> is no shape, or lacks its size")
        default = "0 0 0" if kind == "box" else "0"
        size = tuple(abs(x) for key in keys for x in reader.vector(part, key, default).tolist())
        if kind != "capsule":
            return [Shape(kind, size)] if any(size) else []
        ends = (pinocchio.SE3(np.eye(3), np.array([0, 0, z * size[1] / 2])) for z in (-1, 1))
        balls = [Shape("sphere", size[:1]).transformed(end.homogeneous) for end in ends]
        return [Shape("cylinder", size), *balls]
