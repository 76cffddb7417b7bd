"""The arm's joints: the URDF's values, the robot YAML's over them, and defaults for the rest."""

import math
from collections.abc import Mapping
from typing import Any

from experiment_io.errors import InputError
from experiment_io.yaml_document import Entry
from scara_control.description.arm import Arm
from scara_control.description.ringing import read_spring
from scara_control.description.robot_file import JOINT_KEYS, RobotFile
from scara_control.description.urdf import Urdf, UrdfJoint
from scara_control.model.robot import Drive, Joint


def read_joints(urdf: Urdf, arm: Arm, file: RobotFile, notes: list[str]) -> list[Joint]:
    """Return the joints from base to tool, and add a note for each value that is not the file's."""
    sections = file.sections("joints", (joint.name for joint in arm.joints), JOINT_KEYS)
    doubts: dict[str, list[str]] = {}
    joints = []
    for depth, joint in enumerate(arm.joints):
        given = sections.get(joint.name, {})
        found: list[str] = []
        lower, upper = _range(joint, given, found)
        speed, effort = (_limit(joint, given, key, found) for key in ("velocity", "effort"))
        damping = joint.values.get("damping", 0.0)
        if "damping" in given:
            damping = given["damping"].non_negative()
        elif damping < 0:
            damping = 0.0
            found.append("negative damping, taken as 0; set 'damping'")
        # Files often carry a simulator's round number here, which a controller must not push with.
        if joint.values.get("friction") and "coulomb_friction" not in given:
            found.append("the URDF's dry friction is not modelled; set 'coulomb_friction'")
        if joint.unread:
            found.append(f"the URDF's {', '.join(joint.unread)} cannot be read, and is passed over")
        optional: dict[str, Any] = {
            key: given[key].positive() for key in ("kp", "kd", "rated_effort") if key in given
        }
        optional["acceleration_limit"] = _acceleration(joint, given, found)
        optional["jerk_limit"] = (
            given["jerk"].positive() if "jerk" in given else _stated(joint, "jerk")
        )
        optional["continuous"] = joint.kind == "continuous"
        if "coulomb_friction" in given:
            optional["coulomb_friction"] = given["coulomb_friction"].non_negative()
        optional |= read_spring(given)
        drive = _drive(urdf, arm, joint, given)
        limits = (lower, upper, speed, effort)
        joints.append(
            Joint(joint.name, not joint.turns, depth, *limits, damping, drive, **optional)
        )
        for doubt in found:
            doubts.setdefault(doubt, []).append(joint.name)
    notes += [f"{', '.join(names)}: {doubt}" for doubt, names in doubts.items()]
    return joints


def _range(joint: UrdfJoint, given: Mapping[str, Entry], found: list[str]) -> tuple[float, float]:
    lower, upper = (joint.values.get(key, 0.0) for key in ("lower", "upper"))
    replaced = "lower" in given and "upper" in given
    if joint.kind == "continuous" or lower == upper:
        lower, upper = -math.inf, math.inf
    elif lower > upper:
        lower, upper = upper, lower
        if not replaced:
            found.append(
                "the lower and upper limits are swapped, and were read the other way round"
            )
    lower, upper = _softened(joint, lower, upper, found) if not replaced else (lower, upper)
    lower = given["lower"].number() if "lower" in given else lower
    upper = given["upper"].number() if "upper" in given else upper
    if not lower < upper or math.isfinite(lower) != math.isfinite(upper):
        place = next((given[key].place for key in ("lower", "upper") if key in given), joint.place)
        cause = f"joint '{joint.name}' needs lower < upper, but has {lower:g} and {upper:g}"
        raise InputError(place, cause)
    if joint.kind != "continuous" and math.isinf(upper):
        found.append("no range, so it is not moved on a driver; set 'lower' and 'upper'")
    if joint.turns and math.isfinite(upper) and max(-lower, upper) >= 20:
        found.append("the range is many turns wide; limits are in radians, not degrees")
    if not joint.turns and 20 <= upper - lower < math.inf:
        found.append(f"the stroke is {upper - lower:g} m; URDF takes metres, not millimetres")
    return lower, upper


def _softened(
    joint: UrdfJoint, lower: float, upper: float, found: list[str]
) -> tuple[float, float]:
    """Narrow a range to the <safety_controller>'s. Exporters write 0 to 0 where there is none."""
    low, high = (joint.values.get(f"soft_{end}_limit") for end in ("lower", "upper"))
    if not low and not high:
        return lower, upper
    soft = (lower if low is None else max(low, lower), upper if high is None else min(high, upper))
    if soft != (lower, upper):
        found.append("the range is that of the URDF's <safety_controller>")
    return soft


def _stated(joint: UrdfJoint, key: str) -> float:
    value = joint.values.get(key, 0.0)
    return value if value > 0 else math.inf


def _limit(joint: UrdfJoint, given: Mapping[str, Entry], key: str, found: list[str]) -> float:
    limit = given[key].positive() if key in given else _stated(joint, key)
    if math.isinf(limit):
        effect = "it is not moved on a driver" if key == "velocity" else "none is checked"
        found.append(f"the {key} limit is 0 or missing, so {effect}; set '{key}'")
    return limit


def _acceleration(joint: UrdfJoint, given: Mapping[str, Entry], found: list[str]) -> float:
    if "acceleration" in given:
        return given["acceleration"].positive()
    limits = {_stated(joint, key) for key in ("acceleration", "deceleration")} - {math.inf}
    if len(limits) > 1:
        found.append("the lower of the acceleration and deceleration limits holds for both")
    return min(limits, default=math.inf)


def _drive(urdf: Urdf, arm: Arm, joint: UrdfJoint, given: Mapping[str, Entry]) -> Drive:
    # A negative ratio is a motor that turns against the joint.
    ratios = {joint.name: given["gear_ratio"].number() if "gear_ratio" in given else 1.0}
    if "coupling" in given:
        others = [other.name for other in arm.joints if other is not joint]
        ratios |= {name: e.number() for name, e in given["coupling"].mapping(others).items()}
    link = joint.parent
    if "motor_link" in given:
        link = urdf.require_link(given["motor_link"].text(), given["motor_link"].place)
    carriers = frozenset(carrier.name for carrier in urdf.paths()[link])
    rotor, friction = (
        given[key].non_negative() if key in given else 0.0
        for key in ("rotor_inertia", "motor_friction")
    )
    return Drive(ratios, carriers, rotor, friction)
