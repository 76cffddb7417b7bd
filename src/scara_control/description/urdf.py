"""What a URDF says, as it says it, with the line of each link and joint.

urdfdom rejects files that lack a limit, drops a malformed inertial in silence and names no lines.
So files are read here, and Pinocchio gets them once they are mended.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio

from experiment_io.errors import InputError, suggest
from experiment_io.text import parse_number
from scara_control.description.xml_file import parse_xml
from scara_control.model.kinematics import Array

MAX_LINKS = 1000

_KINDS = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
_LARGEST = 1e9


@dataclass(frozen=True)
class Inertial:
    """A link's mass, its centre, and its inertia tensor about that centre, in the link's axes."""

    place: str
    mass: float
    centre: Array
    tensor: Array
    # False where <mass> or <inertia> is missing.
    complete: bool = True


@dataclass(frozen=True)
class UrdfJoint:
    """``values`` holds the attributes of <limit> and <dynamics> that the file gives."""

    name: str
    place: str
    kind: str
    parent: str
    child: str
    origin: Any
    axis: Array
    values: dict[str, float]
    # The joint that this one follows, the multiplier and the offset.
    mimic: tuple[str, float, float] | None

    @property
    def turns(self) -> bool:
        return self.kind in ("revolute", "continuous")

    @property
    def moves(self) -> bool:
        return self.turns or self.kind == "prismatic"


@dataclass(frozen=True)
class Urdf:
    """``joints`` are by name, each after the one that carries it."""

    source: str
    name: str
    element: Element
    root: str
    links: dict[str, Inertial | None]
    joints: dict[str, UrdfJoint]

    def require_link(self, name: str, place: str) -> str:
        if name not in self.links:
            raise InputError(place, f"the robot has no link '{name}'; {suggest(name, self.links)}")
        return name

    def paths(self) -> dict[str, tuple[UrdfJoint, ...]]:
        """Return the joints from the root to each link."""
        paths: dict[str, tuple[UrdfJoint, ...]] = {self.root: ()}
        for joint in self.joints.values():
            paths[joint.child] = (*paths[joint.parent], joint)
        return paths


def parse_urdf(text: str, source: str) -> Urdf:
    robot, places = parse_xml(text, source)
    for element, place in places.items():
        if element.tag.startswith("xacro:"):
            raise InputError(place, "this is xacro, which runs code; end its name in .xacro if so")
    if robot.tag != "robot":
        raise InputError(places[robot], f"a URDF starts with <robot>, not <{robot.tag}>")
    reader = _Reader(places)
    links = {name: reader.inertial(link) for name, link in reader.named(robot, "link").items()}
    if not 0 < len(links) <= MAX_LINKS:
        hint = "; if it only defines macros, give the file that calls them" * (not links)
        raise InputError(source, f"has {len(links)} links, and must have 1 to {MAX_LINKS}{hint}")
    joints = [reader.joint(name, joint) for name, joint in reader.named(robot, "joint").items()]
    root, ordered = _order_tree(source, list(links), joints)
    return Urdf(source, robot.get("name") or "robot", robot, root, links, ordered)


class _Reader:
    def __init__(self, places: dict[Element, str]) -> None:
        self._places = places

    def named(self, robot: Element, tag: str) -> dict[str, Element]:
        found: dict[str, Element] = {}
        for element in robot.findall(tag):
            name = element.get("name", "")
            if not name or not name.isprintable() or name in found:
                raise InputError(self._places[element], f"a <{tag}> needs a name of its own")
            found[name] = element
        return found

    def inertial(self, link: Element) -> Inertial | None:
        element = link.find("inertial")
        if element is None:
            return None
        origin, inertia = self._origin(element), element.find("inertia")
        tensor = np.array(
            [[self._number(inertia, "i" + "".join(sorted(a + b))) for a in "xyz"] for b in "xyz"]
        )
        mass = self._number(element.find("mass"), "value")
        rotated = origin.rotation @ tensor @ origin.rotation.T
        complete = inertia is not None and element.find("mass") is not None
        return Inertial(self._places[element], mass, origin.translation.copy(), rotated, complete)

    def joint(self, name: str, element: Element) -> UrdfJoint:
        place, kind = self._places[element], element.get("type", "")
        if kind not in _KINDS:
            raise InputError(place, f"joint '{name}' has type '{kind}'; {suggest(kind, _KINDS)}")
        parent, child = (
            "" if (end := element.find(tag)) is None else end.get("link", "")
            for tag in ("parent", "child")
        )
        values: dict[str, float] = {}
        mimic, axis = None, np.array([1.0, 0.0, 0.0])
        if kind != "fixed":
            axis = self._vector(element.find("axis"), "xyz", "1 0 0")
            if not axis.any():
                raise InputError(place, f"the axis of joint '{name}' has length 0")
            for tag, keys in (
                ("limit", ("lower", "upper", "velocity", "effort")),
                ("dynamics", ("damping", "friction")),
            ):
                for part in element.findall(tag)[:1]:
                    values |= {key: self._number(part, key) for key in keys if key in part.attrib}
            if (follows := element.find("mimic")) is not None:
                multiplier = self._number(follows, "multiplier", "1")
                mimic = (follows.get("joint", ""), multiplier, self._number(follows, "offset"))
        axis = axis / np.abs(axis).max()
        direction = axis / np.linalg.norm(axis)
        origin = self._origin(element)
        return UrdfJoint(name, place, kind, parent, child, origin, direction, values, mimic)

    def _origin(self, element: Element) -> Any:
        xyz, rpy = (self._vector(element.find("origin"), key, "0 0 0") for key in ("xyz", "rpy"))
        return pinocchio.SE3(pinocchio.rpy.rpyToMatrix(rpy), xyz)

    def _number(self, element: Element | None, key: str, default: str = "0") -> float:
        if element is not None and element.tag == "limit":
            # Exporters write "inf" or 1e308 for no limit.
            text = element.attrib[key].strip().lower()
            if text.lstrip("+-") in ("inf", "infinity"):
                return float(text)
            value = parse_number(text, self._places[element], f"{key} of <limit>")
            return value if abs(value) < _LARGEST else value * np.inf
        return float(self._vector(element, key, default)[0])

    def _vector(self, element: Element | None, key: str, default: str) -> Array:
        if element is None or key not in element.attrib:
            return np.array(default.split(), float)
        place, name = self._places[element], f"{key} of <{element.tag}>"
        vector = np.array([parse_number(word, place, name) for word in element.attrib[key].split()])
        if len(vector) != len(default.split()) or np.abs(vector).max() > _LARGEST:
            raise InputError(place, f"{name} must be {len(default.split())} number(s) below 1e9")
        return vector


def _order_tree(
    source: str, links: list[str], joints: list[UrdfJoint]
) -> tuple[str, dict[str, UrdfJoint]]:
    below: dict[str, list[UrdfJoint]] = {link: [] for link in links}
    carried: set[str] = set()
    for joint in joints:
        for link in (joint.parent, joint.child):
            if link not in below:
                cause = f"joint '{joint.name}' names the unknown link '{link}'"
                raise InputError(joint.place, f"{cause}; {suggest(link, links)}")
        if joint.child in carried:
            raise InputError(joint.place, f"link '{joint.child}' is the child of two joints")
        carried.add(joint.child)
        below[joint.parent].append(joint)
    roots = [link for link in links if link not in carried]
    if len(roots) != 1:
        raise InputError(source, f"needs exactly one root link, but has: {', '.join(roots[:10])}")
    ordered = list(below[roots[0]])
    for joint in ordered:
        ordered += below[joint.child]
    if len(ordered) != len(joints):
        raise InputError(source, "some of its links form a loop")
    return roots[0], {joint.name: joint for joint in ordered}
