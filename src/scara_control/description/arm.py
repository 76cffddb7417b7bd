"""Find the SCARA in a URDF's tree: its vertical, its tool, its joints, and what must be locked."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pinocchio

from experiment_io.errors import InputError
from scara_control.description.rewriting import lock_joints
from scara_control.description.urdf import Urdf, UrdfJoint

MAX_TILT = math.radians(3)

# Names that mark a tool, the most telling first.
_TOOL_NAMES = r"tool0", r"tool|tcp|tool_?(link|frame|tip)", r"ee(_link)?|end_effector", r"flange"
_SENSORS = r"camera|(^|[/_-])(cam|imu)([/_-]|$)|optical|lidar"
_MOST_LISTED = 12


@dataclass(frozen=True)
class Arm:
    """``vertical`` is the root frame's axis, 0 to 2, that the ``joints`` are parallel to."""

    vertical: int
    tool: str
    # From base to tool.
    joints: tuple[UrdfJoint, ...]
    # Every other joint that could move, and where it is held.
    locked: dict[str, float]


def find_arm(urdf: Urdf, held: Mapping[str, float], tool: str | None, vertical: int | None) -> Arm:
    """``held`` joints are locked. The ``vertical`` is z by default, or y if that makes a SCARA."""
    trees = [_Tree(urdf, held, axis) for axis in ((2, 1) if vertical is None else (vertical,))]
    links = [tool] if tool else list(urdf.links)
    tree = next((tree for tree in trees if any(map(tree.is_scara, links))), trees[0])
    tool = tool or tree.obvious_tool()
    joints = tree.arm_to(tool)
    tree.check(tool, joints)
    return Arm(tree.vertical, tool, joints, _rest_positions(urdf, held, {j.name for j in joints}))


class _Tree:
    """The URDF at its zero pose, seen with one axis as the vertical."""

    def __init__(self, urdf: Urdf, held: Mapping[str, float], vertical: int) -> None:
        self.held = set(held)
        urdf = lock_joints(urdf, held)
        self.urdf, self.vertical, self.paths = urdf, vertical, urdf.paths()
        self.frames = {urdf.root: pinocchio.SE3.Identity()}
        self.tilts: dict[str, float] = {}
        for joint in urdf.joints.values():
            self.frames[joint.child] = self.frames[joint.parent] * joint.origin
            along = abs((self.frames[joint.child].rotation @ joint.axis)[vertical])
            self.tilts[joint.name] = math.acos(min(along, 1.0))

    def is_upright(self, joint: UrdfJoint) -> bool:
        return joint.moves and not joint.mimic and self.tilts[joint.name] <= MAX_TILT

    def arm_to(self, link: str) -> tuple[UrdfJoint, ...]:
        return tuple(filter(self.is_upright, self.paths[link]))

    def is_scara(self, link: str) -> bool:
        return _order(self.arm_to(link)).count("P") == 1 and len(self.arm_to(link)) in (3, 4)

    def obvious_tool(self) -> str:
        """Return the tool, or for what is no SCARA the link that shows best why not."""
        carried = [link for link in self.urdf.links if self.is_scara(link)]
        if not carried:
            return max(self.paths, key=lambda link: sum(j.moves for j in self.paths[link]))
        # The links that are rigid with an arm's last joint, and so are no fingers.
        hand = [link for link in carried if self._last_moving(link) is self.arm_to(link)[-1]]
        hand = [link for link in hand if not self._is_on_finger(link)] or hand
        most = max(len(self.arm_to(link)) for link in hand)
        hand = [link for link in hand if len(self.arm_to(link)) == most]
        hand = [link for link in hand if not re.search(_SENSORS, link.lower())] or hand

        named = [link for name in _TOOL_NAMES for link in hand if _is_called(link, name)]
        places = np.array([self.frames[link].translation for link in named]).reshape(-1, 3)
        if named and np.allclose(places, places[0], rtol=0, atol=1e-9):
            return named[0]
        onward = [joint for joint in self.urdf.joints.values() if joint.parent in hand]
        moving = [joint for joint in onward if joint.moves]
        if not named and len(moving) == 1 and self._is_arm_joint(moving[0]):
            return moving[0].child
        ends = [
            link for link in hand if not any(j.parent == link and j.child in hand for j in onward)
        ]
        if not named and len(ends) == 1:
            return ends[0]
        candidates = ", ".join(list(dict.fromkeys(named + ends + hand))[:_MOST_LISTED])
        raise InputError(self.urdf.source, f"choose the tool link with --tool, from: {candidates}")

    def check(self, tool: str, joints: Sequence[UrdfJoint]) -> None:
        names = [joint.name for joint in joints]
        path = [joint for joint in self.paths[tool] if joint.moves]
        for joint in path:
            if joint.mimic and joint.mimic[0] in names:
                cause = f"joint '{joint.name}' moves the tool, and mimics '{joint.mimic[0]}'"
                raise self._no_scara(joint.place, cause)
            # A rail under a whole SCARA is locked; an arm that lacks its slide is told why.
            is_rail = not joint.turns and self.is_scara(tool)
            if not (joint.mimic or is_rail or joint.name in names):
                tilt = math.degrees(self.tilts[joint.name])
                motion = ", so it moves in a vertical plane" if joint.turns and tilt > 80 else ""
                cause = (
                    f"the axis of joint '{joint.name}' is {tilt:.3g}° from the vertical{motion}, "
                    f"and may be {math.degrees(MAX_TILT):.0f}° at most"
                )
                raise self._no_scara(joint.place, cause)
        if not self.is_scara(tool):
            order = _order(joints)
            cause = (
                f"'{tool}' hangs on {order.count('R')} revolute and {order.count('P')} prismatic "
                f"joints ({', '.join(names[:_MOST_LISTED]) or 'none'}), and needs 2 or 3, and 1"
            )
            raise self._no_scara(self.urdf.source, cause)

    def _last_moving(self, link: str) -> UrdfJoint:
        return next(joint for joint in reversed(self.paths[link]) if joint.moves)

    def _is_on_finger(self, link: str) -> bool:
        """Tell whether, past the first three joints, the way to ``link`` takes one of a pair."""
        names = [joint.name for joint in self.paths[link]]
        beyond = self.paths[link][names.index(self.arm_to(link)[2].name) + 1 :]
        free = [j for j in self.urdf.joints.values() if j.moves or j.name in self.held]
        return any(
            joint.name != other.name and joint.parent == other.parent and joint.kind == other.kind
            for joint in beyond
            if joint.moves or joint.name in self.held
            for other in free
        )

    def _is_arm_joint(self, joint: UrdfJoint) -> bool:
        """Tell an axis that is meant to be vertical, or that carries the tool, from a finger."""
        beyond = [link for link, path in self.paths.items() if any(j is joint for j in path)]
        carries_tool = any(_is_called(link, name) for link in beyond for name in _TOOL_NAMES)
        tilted = self.tilts[joint.name] < math.pi / 4
        return self.is_upright(joint) or (joint.turns and (carries_tool or tilted))

    def _no_scara(self, place: str, cause: str) -> InputError:
        hint = "see --tool, and a robot YAML's 'locked' (to hold a joint) and 'up' (the vertical)"
        return InputError(place, f"not a SCARA: {cause}; {hint}")


def _order(joints: Sequence[UrdfJoint]) -> str:
    return "".join("R" if joint.turns else "P" for joint in joints)


def _is_called(link: str, pattern: str) -> bool:
    return re.search(rf"(^|[/_-])({pattern})$", link.lower()) is not None


def _rest_positions(urdf: Urdf, held: Mapping[str, float], arm: set[str]) -> dict[str, float]:
    """Hold each other joint as near to 0 as its range allows, or where its leader puts it."""
    others = [j for j in urdf.joints.values() if j.kind != "fixed" and j.name not in arm]
    positions = {}
    for joint in others:
        lower, upper = sorted(joint.values.get(key, 0.0) for key in ("lower", "upper"))
        nearest = 0.0 if joint.kind == "continuous" else min(max(0.0, lower), upper)
        positions[joint.name] = held.get(joint.name, nearest)
    for joint in others:
        if joint.mimic and joint.name not in held:
            leader, multiplier, offset = joint.mimic
            positions[joint.name] = multiplier * positions.get(leader, 0.0) + offset
    return positions
