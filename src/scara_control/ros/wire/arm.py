"""What the planner's status says of the arm, so that a client needs no robot file."""

from collections.abc import Mapping
from typing import NamedTuple

from scara_control.model.kinematics import Geometry
from scara_control.model.robot import Robot


class Arm(NamedTuple):
    geometry: Geometry
    # The joints from base to tool, and in the order of their roles.
    joint_names: list[str]
    role_names: list[str]


def describe_arm(robot: Robot) -> dict[str, str]:
    return {
        "geometry": " ".join(str(float(value)) for value in robot.geometry),
        "joints": "\n".join(robot.joint_names),
        "roles": "\n".join(robot.role_names),
    }


def read_arm(values: Mapping[str, str]) -> Arm | None:
    try:
        *numbers, vertical = map(float, values["geometry"].split())
        geometry = Geometry._make((*numbers, int(vertical)))
        return Arm(geometry, values["joints"].split("\n"), values["roles"].split("\n"))
    except (KeyError, TypeError, ValueError):
        return None
