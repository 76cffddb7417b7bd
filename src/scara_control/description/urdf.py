"""What a URDF says, as it says it, with the line of each link and joint.

urdfdom rejects files that lack a limit, drops a malformed inertial in silence and names no lines.
So files are read here, and Pinocchio gets them once they are mended.
"""

from __future__ import annotations

import re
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
_NEWEST_VERSION = (1, 2)
# The numbers that are read from a joint's elements.
_VALUES = {
    "limit": ("lower", "upper", "velocity", "effort", "acceleration", "deceleration", "jerk"),
    "dynamics": ("damping", "friction"),
    "safety_controller": ("soft_lower_limit", "soft_upper_limit"),
}
# What else a joint may hold without a note, because it is read elsewhere or asks nothing of us.
_KNOWN = {"parent", "child", "origin", "axis", "mimic", "calibration", "k_position", "k_velocity"}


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
    """``values`` holds the file's attributes of <limit>, <dynamics> and <safety_controller>."""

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
    # The elements and attributes that mean nothing to us.
    unread: tuple[str, ...] = ()

    @property
    def turns(self) -> bool:
        return self.kind in ("revolute", "continuous")

    @property
    def moves(self) -> bool:
        return self.turns or self.kind == "prismatic"

    def motion(self, position: float) -> Any:
        """Return the child's placement in the joint's frame."""
        twist = np.zeros(6)
        if self.moves:
            twist[slice(3, 6) if self.turns else slice(0, 3)] = position * self.axis
        return pinocchio.exp6(twist)


@dataclass(frozen=True)
class Urdf:
    """``joints`` are by name, each after the one that carries it."""

    source: str
    name: str
    element: Element
    reader: ElementReader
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
    version = robot.get("version", "1.0")
    if re.fullmatch(r"\d\.\d+", version) and tuple(map(int, version.split("."))) > _NEWEST_VERSION:
        raise InputError(places[robot], f"URDF {version} is unknown; the newest is 1.2")
    reader = ElementReader(places)
    links = {name: reader.inertial(link) for name, link in reader.named(robot, "link").items()}
    if not 0 < len(links) <= MAX_LINKS:
        hint = "; if it only defines macros, give the file that calls them" * (not links)
        raise InputError(source, f"has {len(links)} links, and must have 1 to {MAX_LINKS}{hint}")
    joints = [reader.joint(name, joint) for name, joint in reader.named(robot, "joint").items()]
    root, ordered = _order_tree(source, list(links), joints)
    return Urdf(source, robot.get("name") or "robot", robot, reader, root, links, ordered)


class ElementReader:
    """Reads the parts of a URDF. ``places`` has each element's file and line, for errors."""

    def __init__(self, places: dict[Element, str]) -> None:
        self.places = places

    def named(self, robot: Element, tag: str) -> dict[str, Element]:
        found: dict[str, Element] = {}
        for element in robot.findall(tag):
            name = element.get("name", "")
            if not name or not name.isprintable() or name in found:
                raise InputError(self.places[element], f"a <{tag}> needs a name of its own")
            found[name] = element
        return found

    def inertial(self, link: Element) -> Inertial | None:
        element = link.find("inertial")
        if element is None:
            return None
        origin, inertia = self.origin(element), element.find("inertia")
        tensor = np.array(
            [[self._number(inertia, "i" + "".join(sorted(a + b))) for a in "xyz"] for b in "xyz"]
        )
        mass = self._number(element.find("mass"), "value")
        rotated = origin.rotation @ tensor @ origin.rotation.T
        complete = inertia is not None and element.find("mass") is not None
        return Inertial(self.places[element], mass, origin.translation.copy(), rotated, complete)

    def joint(self, name: str, element: Element) -> UrdfJoint:
        place, kind = self.places[element], element.get("type", "")
        if kind not in _KINDS:
            raise InputError(place, f"joint '{name}' has type '{kind}'; {suggest(kind, _KINDS)}")
        parent, child = (
            "" if (end := element.find(tag)) is None else end.get("link", "")
            for tag in ("parent", "child")
        )
        values: dict[str, float] = {}
        unread = []
        mimic, axis = None, np.array([1.0, 0.0, 0.0])
        if kind != "fixed":
            axis = self.vector(element.find("axis"), "xyz", "1 0 0")
            if not axis.any():
                raise InputError(place, f"the axis of joint '{name}' has length 0")
            for tag, keys in _VALUES.items():
                for part in element.findall(tag)[:1]:
                    values |= {key: self._number(part, key) for key in keys if key in part.attrib}
                    odd = sorted(part.attrib.keys() - {*keys, *_KNOWN})
                    unread += [f"{key} of <{tag}>" for key in odd]
            unread += [f"<{part.tag}>" for part in element if part.tag not in {*_VALUES, *_KNOWN}]
            if (follows := element.find("mimic")) is not None:
                multiplier = self._number(follows, "multiplier", "1")
                mimic = (follows.get("joint", ""), multiplier, self._number(follows, "offset"))
        axis = axis / np.abs(axis).max()
        direction = axis / np.linalg.norm(axis)
        origin = self.origin(element)
        return UrdfJoint(
            name, place, kind, parent, child, origin, direction, values, mimic, tuple(unread)
        )

    def origin(self, element: Element) -> Any:
        origin = element.find("origin")
        position = self.vector(origin, "xyz", "0 0 0")
        if origin is None:
            return pinocchio.SE3.Identity()
        place, keys = self.places[origin], ("xyz", "rpy", "quat_xyzw")
        # A pose that is passed over would put everything after it in the wrong place.
        for key in origin.attrib.keys() - set(keys):
            raise InputError(place, f"<origin> has no attribute '{key}'; {suggest(key, keys)}")
        if "quat_xyzw" not in origin.attrib:
            angles = self.vector(origin, "rpy", "0 0 0")
            return pinocchio.SE3(pinocchio.rpy.rpyToMatrix(angles), position)
        quaternion = self.vector(origin, "quat_xyzw", "0 0 0 1")
        if "rpy" in origin.attrib or not np.linalg.norm(quaternion) > 1e-9:
            raise InputError(place, "quat_xyzw must not be 0, or stand beside rpy")
        return pinocchio.XYZQUATToSE3([*position, *quaternion / np.linalg.norm(quaternion)])

    def _number(self, element: Element | None, key: str, default: str = "0") -> float:
        if element is not None and element.tag in ("limit", "safety_controller"):
            # Exporters write "inf" or 1e308 for no limit.
            text = element.attrib[key].strip().lower()
            if text.lstrip("+-") in ("inf", "infinity"):
                return float(text)
            value = parse_number(text, self.places[element], f"{key} of <{element.tag}>")
            return value if abs(value) < _LARGEST else value * np.inf
        return float(self.vector(element, key, default)[0])

    def vector(self, element: Element | None, key: str, default: str) -> Array:
        if element is None or key not in element.attrib:
            return np.array(default.split(), float)
        place, name = self.places[element], f"{key} of <{element.tag}>"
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
