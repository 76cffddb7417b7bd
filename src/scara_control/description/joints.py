"""The arm's joints: the URDF's values, the robot YAML's over them, and defaults for the rest."""

import math
from collections.abc import Mapping
from typing import Any

from experiment_io.errors import InputError
from experiment_io.yaml_document import Entry
from scara_control.description.arm import Arm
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
        optional: dict[str, Any] = {
            key: given[key].positive() for key in ("kp", "kd") if key in given
        }
        if "acceleration" in given:
            optional["acceleration_limit"] = given["acceleration"].positive()
        if "jerk" in given:
            optional["jerk_limit"] = given["jerk"].positive()
        if "rated_effort" in given:
            optional["rated_effort"] = given["rated_effort"].positive()
        optional["continuous"] = joint.kind == "continuous"
        if "coulomb_friction" in given:
            optional["coulomb_friction"] = given["coulomb_friction"].non_negative()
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
        if joint.kind != "continuous" and not replaced:
            found.append("no range, so none is checked; set 'lower' and 'upper'")
    elif lower > upper:
        lower, upper = upper, lower
        if not replaced:
            found.append(
                "the lower and upper limits are swapped, and were read the other way round"
            )
    lower = given["lower"].number() if "lower" in given else lower
    upper = given["upper"].number() if "upper" in given else upper
    if not lower < upper or math.isfinite(lower) != math.isfinite(upper):
        place = next((given[key].place for key in ("lower", "upper") if key in given), joint.place)
        cause = f"joint '{joint.name}' needs lower < upper, but has {lower:g} and {upper:g}"
        raise InputError(place, cause)
    if joint.turns and math.isfinite(upper) and max(-lower, upper) >= 20:
        found.append("the range is many turns wide; limits are in radians, not degrees")
    if not joint.turns and 20 <= upper - lower < math.inf:
        found.append(f"the stroke is {upper - lower:g} m; URDF takes metres, not millimetres")
    return lower, upper


def _limit(joint: UrdfJoint, given: Mapping[str, Entry], key: str, found: list[str]) -> float:
    if key in given:
        return given[key].positive()
    if 0 < joint.values.get(key, 0.0) < math.inf:
        return joint.values[key]
    found.append(f"the {key} limit is 0 or missing, so none is checked; set '{key}'")
    return math.inf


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
