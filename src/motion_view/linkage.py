"""Where a URDF's links are. A pose is a 4 x 4 matrix from a link's frame to the root's.

This asks less of a URDF than Pinocchio does, which refuses joints without limits.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from experiment_io.errors import InputError
from motion_view.stage import Array, Trace


@dataclass(frozen=True)
class Joint:
    """``column`` is the joint's place in a row of positions, or None if it stays at 0."""

    parent: str
    child: str
    origin: Array
    axis: Array
    slides: bool
    limits: tuple[float, float]
    column: int | None


class Linkage:
    """The tree of a URDF whose joints ``names`` move. In ``joints``, parents come first."""

    def __init__(self, urdf: str, names: Sequence[str], place: str = "URDF") -> None:
        try:
            self.robot = ElementTree.fromstring(urdf)
            self.links = {link.attrib["name"]: link for link in self.robot.findall("link")}
            found = {j.attrib["name"]: _joint(j, names) for j in self.robot.findall("joint")}
            self.moving = [found[name] for name in names]
            (self.root,) = self.links.keys() - {joint.child for joint in found.values()}
        except (ElementTree.ParseError, ValueError) as error:
            raise InputError(place, f"is not a tree of links and joints: {error}") from None
        except KeyError as error:
            raise InputError(place, f"lacks {error}") from None
        self.joints: list[Joint] = []
        waiting = {joint.child: joint for joint in found.values()}
        reached = [self.root]
        for link in reached:
            for child in [name for name, joint in waiting.items() if joint.parent == link]:
                self.joints.append(waiting.pop(child))
                reached.append(child)
        if set(reached) != self.links.keys():
            raise InputError(place, "its joints do not join its links into one tree")

    def poses(self, positions: Array) -> dict[str, Array]:
        """Return each link's poses, rows x 4 x 4, for rows of positions."""
        still = np.tile(np.eye(4), (len(positions), 1, 1))
        poses = {self.root: still}
        for joint in self.joints:
            poses[joint.child] = poses[joint.parent] @ joint.origin
            if joint.column is not None:
                motion, q = still.copy(), positions[:, joint.column]
                if joint.slides:
                    motion[:, :3, 3] = np.outer(q, joint.axis)
                else:
                    motion[:, :3, :3] = _rotations(joint.axis, q)
                poses[joint.child] = poses[joint.child] @ motion
        return poses

    def path(self, trace: Trace, positions: Array) -> Array:
        """Return where the traced point is, rows x 3."""
        # In parts, because all poses of a long run at once would take gigabytes.
        parts = np.array_split(positions, math.ceil(len(positions) / 10_000))
        point = np.array([*trace.point, 1.0])
        return np.concatenate([self.poses(part)[trace.link][:, :3] @ point for part in parts])


def origin_of(element: Element) -> Array:
    pose = np.eye(4)
    roll, pitch, yaw = map(_rotations, np.eye(3), numbers(element, "origin", "rpy"))
    pose[:3, :3] = yaw @ pitch @ roll
    pose[:3, 3] = numbers(element, "origin", "xyz")
    return pose


def numbers(element: Element, path: str, attribute: str, default: str = "0 0 0") -> Array:
    """Return an attribute of the child at ``path``, which has as many numbers as ``default``."""
    child = element.find(path)
    text = default if child is None else child.get(attribute, default)
    values = np.array(text.split(), float)
    if len(values) != len(default.split()) or not np.isfinite(values).all():
        raise ValueError(f"{attribute} is '{text}'")
    return values


def _rotations(axis: Array, angles: Array) -> Array:
    """Rodrigues' formula, for a unit axis. Importing SciPy's would slow every command's start."""
    cross, angles = np.cross(np.eye(3), axis), np.asarray(angles)[..., None, None]
    return np.asarray(np.eye(3) + np.sin(angles) * cross + (1 - np.cos(angles)) * cross @ cross)


def _joint(element: Element, names: Sequence[str]) -> Joint:
    name, axis = element.attrib["name"], numbers(element, "axis", "xyz", "1 0 0")
    ends = {end.tag: end.attrib["link"] for end in element if end.tag in ("parent", "child")}
    lower, upper = (_limit(element, side) for side in ("lower", "upper"))
    return Joint(
        parent=ends["parent"],
        child=ends["child"],
        origin=origin_of(element),
        axis=axis / (np.linalg.norm(axis) or 1.0),
        slides=element.get("type") == "prismatic",
        limits=(lower, upper),
        column=names.index(name) if name in names else None,
    )


def _limit(joint: Element, side: str) -> float:
    """Limits only size a sketch, so one that makes no sense is not an error."""
    try:
        return float(numbers(joint, "limit", side, "0")[0])
    except ValueError:
        return 0.0
