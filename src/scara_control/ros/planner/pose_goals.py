"""A ``goal_pose`` message as a pose of the tool."""

import math

from geometry_msgs.msg import PoseStamped

from experiment_io.errors import InputError
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.programs.poses import yaw_of
from scara_control.ros.wire.topics import POSE_TOPIC


def read_pose(message: PoseStamped, robot: Robot) -> Vector:
    """Return x, y, z and yaw. RViz's tool can only send z = 0, so that z is NaN: "as it is"."""
    frame = robot.root_frame
    if message.header.frame_id not in ("", frame):
        cause = f"the frame must be '{frame}', but is '{message.header.frame_id}'"
        raise InputError(POSE_TOPIC, cause)
    p, r = message.pose.position, message.pose.orientation
    if not math.isfinite(p.x + p.y + p.z + r.x + r.y + r.z + r.w):
        raise InputError(POSE_TOPIC, "a value is not finite")
    return p.x, p.y, p.z or math.nan, yaw_of(robot, (r.x, r.y, r.z, r.w), POSE_TOPIC)
