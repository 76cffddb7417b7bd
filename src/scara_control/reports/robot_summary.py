"""What was understood of a robot: as JSON, and in words."""

import math
from typing import Any

from scara_control.description.fidelity import effort_errors, position_error
from scara_control.description.loading import Description
from scara_control.model.kinematics import ELBOW, SLIDE
from scara_control.model.path_kinematics import wrist_distance
from scara_control.model.robot import Joint, Robot
from scara_control.reports.tracking import format_length

ROBOT_SUMMARY_FORMAT = 1

_ROLES = ("shoulder", "elbow", "slide", "wrist")


def summarise_robot(description: Description) -> dict[str, Any]:
    """A limit that is not known is null."""
    robot, full = description.robot, description.full
    g, slide, sound = robot.geometry, robot.joints[SLIDE], not robot.problems
    return {
        "format": ROBOT_SUMMARY_FORMAT,
        "name": robot.name,
        "order": "".join("P" if role == SLIDE else "R" for role in robot.chain_order),
        "root_link": robot.root_frame,
        "tool_link": description.arm.tool,
        "vertical": "xyz"[g.vertical],
        "link_lengths_m": [g.upper_arm_length, g.forearm_length],
        "tool_offset_m": math.hypot(g.tool_x, g.tool_y),
        "wrist_reach_m": wrist_reach(robot),
        "height_m": [
            _known(z)
            for z in sorted(g.tool_z + g.slide_sign * q for q in (slide.lower, slide.upper))
        ],
        "joints": [_joint(robot.joints[role], _ROLES[role]) for role in robot.chain_order],
        "locked": description.arm.locked,
        "has_dynamics": sound,
        "lifted_mass_kg": robot.masses.lifted if sound else None,
        "payload_kg": robot.masses.payload,
        "position_error_m": position_error(robot, full),
        "effort_errors": effort_errors(robot, full) if sound else None,
        "notes": list(robot.notes),
        "problems": list(robot.problems),
    }


def wrist_reach(robot: Robot) -> list[float]:
    """Return the least and greatest distance of the wrist axis from the shoulder axis."""
    g, elbow = robot.geometry, robot.joints[ELBOW]
    low, high = sorted(g.elbow_offset + g.elbow_sign * q for q in (elbow.lower, elbow.upper))
    if high - low >= math.tau:
        low, high = 0.0, math.pi
    straight_or_folded = range(math.ceil(low / math.pi), math.floor(high / math.pi) + 1)
    distances = [
        wrist_distance(g, a) for a in (low, high, *(n * math.pi for n in straight_or_folded))
    ]
    return [min(distances), max(distances)]


def describe_robot(summary: dict[str, Any]) -> dict[str, str]:
    """Return the summary as labelled lines."""
    arm = "{:.4g} m and {:.4g} m".format(*summary["link_lengths_m"])
    if summary["tool_offset_m"] > 1e-6:
        arm += f", with the tool {summary['tool_offset_m']:.4g} m off the wrist axis"
    low, high = summary["height_m"]
    heights = "is not bounded" if low is None else f"from {_tidy(low)} to {_tidy(high)} m"
    near, far = map(_tidy, summary["wrist_reach_m"])
    reach = "Wrist's reach" if summary["tool_offset_m"] > 1e-6 else "Reach"
    agreement = f"tool position {format_length(summary['position_error_m'])}"
    dynamics = "none that can be used, so it can be planned for but not simulated"
    if summary["has_dynamics"]:
        errors = list(zip(summary["order"], summary["effort_errors"], strict=True))
        torque, force = (max(e for kind, e in errors if kind == wanted) for wanted in "RP")
        agreement += f", torque {torque:.2g} N m, force {force:.2g} N"
        dynamics = f"usable; the slide lifts {summary['lifted_mass_kg']:.4g} kg"
        dynamics += f" and a load of {summary['payload_kg']:g} kg" if summary["payload_kg"] else ""
    return {
        "Kind": f"{summary['order']}, from {summary['root_link']} to {summary['tool_link']}",
        "Links": arm,
        reach: f"{near} to {far} m from the shoulder axis; {summary['vertical']} {heights}",
        "Dynamics": dynamics,
        "Closed form": f"differs from Pinocchio's full model by at most: {agreement}",
    }


def joint_table(robot: Robot) -> list[list[str]]:
    """Return the joints and their limits, after a header row."""

    def limit(value: float, unit: str) -> str:
        return f"{value:.4g} {unit}" if math.isfinite(value) else "none"

    rows = [["Joint", "Role", "Range", "Speed", "Acceleration", "Effort"]]
    for role in robot.chain_order:
        joint = robot.joints[role]
        span = f"{joint.lower:.4g} to " if math.isfinite(joint.lower) else ""
        rows.append(
            [
                joint.name,
                _ROLES[role],
                span + limit(joint.upper, joint.unit),
                limit(joint.speed_limit, f"{joint.unit}/s"),
                limit(joint.acceleration_limit, f"{joint.unit}/s²"),
                limit(joint.effort_limit, joint.effort_unit),
            ]
        )
    return rows


def _joint(joint: Joint, role: str) -> dict[str, Any]:
    return {
        "name": joint.name,
        "role": role,
        "lower": _known(joint.lower),
        "upper": _known(joint.upper),
        "velocity": _known(joint.speed_limit),
        "acceleration": _known(joint.acceleration_limit),
        "effort": _known(joint.effort_limit),
    }


def _known(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _tidy(metres: float) -> str:
    return f"{round(metres, 4) + 0.0:g}"
