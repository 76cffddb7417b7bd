"""A quaternion, as ROS gives it, as the yaw of a SCARA's tool."""

import math

import numpy as np

from experiment_io.errors import InputError
from scara_control.model.kinematics import Vector, plane_order
from scara_control.model.robot import Robot

_LARGEST_TILT = 2e-3


def yaw_of(robot: Robot, quaternion: Vector, place: str) -> float:
    """Return the yaw that an orientation x, y, z, w in the root frame means.

    It may be the tool link's true orientation, or a plain turn about the vertical by the yaw.
    """
    if not 0 < (norm := math.hypot(*quaternion)) < math.inf:
        raise InputError(place, "the orientation must be a quaternion; for no turn, set w to 1")
    x, y, z, w = np.divide(quaternion, norm)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    rotation = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    first, second, vertical = plane_order(robot.geometry)
    tilt = math.dist(rotation[vertical], robot.vertical_in_tool)
    if tilt < _LARGEST_TILT:
        # Yaw is the heading of the tool's x axis, or of its y axis where x points up or down.
        heading = rotation[:, 0 if abs(robot.vertical_in_tool[0]) < 0.9 else 1]
    elif math.dist(rotation[vertical], np.eye(3)[vertical]) < _LARGEST_TILT:
        heading = rotation[:, first]
    else:
        raise InputError(
            place,
            f"the orientation tilts {robot.tool_link} by "
            f"{math.degrees(2 * math.asin(min(tilt / 2, 1))):.3g}°, and this arm can only turn it "
            f"about the {'xyz'[vertical]} axis",
        )
    return math.atan2(heading[second], heading[first])
