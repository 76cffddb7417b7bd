"""PoseStamped messages, to and from poses of the tool."""

import math

from geometry_msgs.msg import PoseStamped

from experiment_io.errors import InputError
from scara_control.model.kinematics import Vector, to_root
from scara_control.model.robot import Robot
from scara_control.programs.poses import yaw_of
from scara_control.ros.wire.topics import POSE_TOPIC


def read_pose(message: PoseStamped, robot: Robot) -> Vector:
    """Return x, y, z and yaw. RViz's tool can only send z = 0, so that z is NaN: "as it is"."""
    x, y, z, yaw = read_exact_pose(message, robot, POSE_TOPIC)
    return x, y, z or math.nan, yaw


def read_exact_pose(message: PoseStamped, robot: Robot, place: str) -> Vector:
    """Here z = 0 is a height like any other, and only NaN keeps the tool's own."""
    frame = robot.root_frame
    if message.header.frame_id not in ("", frame):
        cause = f"the frame must be '{frame}', but is '{message.header.frame_id}'"
        raise InputError(place, cause)
    p, r = message.pose.position, message.pose.orientation
    if not math.isfinite(p.x + p.y + r.x + r.y + r.z + r.w) or math.isinf(p.z):
        raise InputError(place, "a value is not finite")
    return p.x, p.y, p.z, yaw_of(robot, (r.x, r.y, r.z, r.w), place)


def write_pose(pose: Vector, robot: Robot) -> PoseStamped:
    """The orientation is a plain turn about the vertical. The stamp is left at 0."""
    message = PoseStamped()
    message.header.frame_id = robot.root_frame
    p, r, half = message.pose.position, message.pose.orientation, pose[3] / 2
    p.x, p.y, p.z = pose[:3]
    r.x, r.y, r.z, r.w = to_root(robot.geometry, (0.0, 0.0, math.sin(half), math.cos(half)))
    return message
