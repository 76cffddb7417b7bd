"""A ``goal_pose`` message as a pose of the tool."""

import math

from geometry_msgs.msg import PoseStamped

from experiment_io.errors import InputError
from scara_control.model.kinematics import Vector
from scara_control.ros.wire.states import POSE_TOPIC

_LARGEST_TILT = 1e-3


def read_pose(message: PoseStamped, frame: str) -> Vector:
    """Return x, y, z and yaw. RViz's tool can only send z = 0, so that z is NaN: "as it is"."""
    if message.header.frame_id not in ("", frame):
        cause = f"the frame must be '{frame}', but is '{message.header.frame_id}'"
        raise InputError(POSE_TOPIC, cause)
    p, r = message.pose.position, message.pose.orientation
    if not math.isfinite(p.x + p.y + p.z + r.x + r.y + r.z + r.w):
        raise InputError(POSE_TOPIC, "a value is not finite")
    if not math.hypot(r.x, r.y) < _LARGEST_TILT * math.hypot(r.z, r.w):
        raise InputError(POSE_TOPIC, "the orientation must be a quaternion about the z axis")
    return p.x, p.y, p.z or math.nan, 2 * math.atan2(r.z, r.w)
