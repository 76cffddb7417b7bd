"""A robot YAML to fill in. As it is written, it describes the same robot as its URDF."""

import json
import math
import os
from pathlib import Path

import numpy as np

from experiment_io.errors import InputError
from experiment_io.text import user_path
from scara_control.description.expansion import parse_arguments
from scara_control.description.loading import Description
from scara_control.description.robot_file import ROBOT_FORMAT
from scara_control.model.robot import Joint
from scara_control.settings.robot import RobotSettings

# What stands for a value that only the user knows. It is no number, so it cannot be left in.
_UNKNOWN = "FILL_IN"


def starter_yaml(description: Description, files: RobotSettings, folder: Path) -> str:
    """Return the text of a robot YAML that will stand in ``folder``."""
    if not files.robot or description.file.entries:
        raise InputError("--starter", "needs a URDF or xacro file, not a robot YAML")
    robot, arm = description.robot, description.arm
    urdf = os.path.relpath(user_path(files.robot).resolve(), folder.resolve())
    lines = [
        "# A robot YAML for scara_control. Remove the '# ' before each line that you fill in.",
        *(f"# - {remark}" for remark in robot.remarks),
        f"format: {ROBOT_FORMAT}",
        f"urdf: {_quote(urdf)}",
        *([f"xacro_args: {_quote(parse_arguments(files.xacro_args))}"] if files.xacro_args else []),
        f"tool: {_quote(arm.tool)}",
        "# tool_offset: [0, 0, 0]  # m, in the tool link's axes",
        f"# up: {'xyz'[arm.vertical]}  # the root link's axis that points up",
        *([f"locked: {_quote(arm.locked)}"] if arm.locked else []),
        "joints:",
    ]
    for role in robot.chain_order:
        lines += _joint_lines(robot.joints[role])
    lines.append("links:  # inertia is about the vertical through the centre of mass")
    for joint, following in zip(arm.joints, (*arm.joints[1:], None), strict=True):
        inertial = description.urdf.links[joint.child]
        halfway = np.zeros(3)
        if following and following.parent == joint.child:
            halfway = following.origin.translation / 2
        centre = ", ".join(f"{x:.4g}" for x in (inertial.centre if inertial else halfway) + 0.0)
        lines += [
            f"  {_quote(joint.child)}:",
            f"    # mass: {_number(inertial.mass if inertial else math.inf)}  # kg",
            f"    # centre: [{centre}]  # m, in the link's axes{'' if inertial else '; a guess'}",
            f"    # inertia: {_UNKNOWN}  # kg m²",
        ]
    return "\n".join(lines) + "\n"


def _joint_lines(joint: Joint) -> list[str]:
    unit, effort = joint.unit, joint.effort_unit
    return [f"  {_quote(joint.name)}:"] + [
        f"    # {key}: {_number(value)}  # {comment}"
        for key, value, comment in (
            ("lower", joint.lower, unit),
            ("upper", joint.upper, unit),
            ("velocity", joint.speed_limit, f"{unit}/s"),
            ("acceleration", joint.acceleration_limit, f"{unit}/s²"),
            ("jerk", joint.jerk_limit, f"{unit}/s³"),
            ("effort", joint.effort_limit, effort),
            ("rated_effort", joint.rated_effort, effort),
            ("damping", joint.damping, f"{effort} s/{unit}"),
            ("coulomb_friction", joint.coulomb_friction, effort),
            ("gear_ratio", math.inf, f"rad of the motor per {unit}"),
            ("rotor_inertia", math.inf, "kg m²"),
        )
    ]


def _number(value: float) -> str:
    return f"{value:.10g}" if math.isfinite(value) else _UNKNOWN


def _quote(value: object) -> str:
    """JSON is YAML too, and its quotes keep any name intact."""
    return json.dumps(value, ensure_ascii=False)
