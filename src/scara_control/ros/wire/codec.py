"""Trajectory messages to and from their serialised form, through NumPy.

rclpy builds a dozen Python objects for each point: 82 ms for the course's JointTrajectory. But in
a serialised message (plain CDR, the same under every middleware) the points lie at a fixed stride,
so NumPy can view them in place.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import InputError
from scara_control.model.trajectory import Trajectory
from scara_control.ros.wire.records import (
    Layout,
    blank_records,
    pack,
    point_record,
    times,
    unpack,
)

TASK_TOPIC = "task_setpoints"
JOINT_TOPIC = "joint_setpoints"
JOINT_MOVES_TOPIC = "joint_moves"

_FIELDS = ("position", "velocity", "acceleration")
_TASK_AXES = [0, 1, 2, 5]
_TASK_JOINT = "tool"
_LARGEST_TILT = 1e-6


@dataclass(frozen=True)
class Window:
    """One message: some points of the motion that ``stamp_ns`` names, or none, to close it."""

    stamp_ns: int
    points: Trajectory


_JOINT_LAYOUTS = {
    n: Layout(
        JOINT_TOPIC,
        point_record(n, n, ("efforts", "<u4")),
        {"velocities": n, "accelerations": n, "efforts": 0, "next": n},
        f"{n} positions, {n} velocities, {n} accelerations and no effort",
    )
    for n in (3, 4)
}
_TASK_LAYOUT = Layout(
    TASK_TOPIC,
    point_record(7, 6),
    {"velocities": 1, "accelerations": 1, "next": 1},
    "one transform, one velocity and one acceleration",
)


def encode_joints(window: Window, names: Sequence[str]) -> bytes:
    """Return a serialised trajectory_msgs/JointTrajectory."""
    layout = _JOINT_LAYOUTS[len(names)]
    records = blank_records(layout, window.points)
    for field, values in zip(_FIELDS, window.points.arrays[1:], strict=True):
        records[field] = values[:, : len(names)]
    return pack(layout, window.stamp_ns, "", names, records)


def decode_joints(data: bytes, names: Sequence[str]) -> Window:
    """Read a serialised trajectory_msgs/JointTrajectory, with its joints in the order ``names``."""
    stamp_ns, _, found, records = unpack(_JOINT_LAYOUTS[len(names)], data)
    if sorted(found) != sorted(names):
        raise InputError(JOINT_TOPIC, f"the joints must be {list(names)}, but are {found[:10]}")
    order = [found.index(name) for name in names]
    arrays = np.zeros((3, len(records), 4))
    arrays[:, :, : len(names)] = [records[field][:, order] for field in _FIELDS]
    return Window(stamp_ns, Trajectory(times(records), *arrays))


def encode_task(window: Window, frame: str) -> bytes:
    """Return a serialised trajectory_msgs/MultiDOFJointTrajectory."""
    points = window.points
    records = blank_records(_TASK_LAYOUT, points)
    pose, *rates = (records[field] for field in _FIELDS)
    pose[:, :3] = points.position[:, :3]
    pose[:, 5], pose[:, 6] = np.sin(points.position[:, 3] / 2), np.cos(points.position[:, 3] / 2)
    for twists, values in zip(rates, points.arrays[2:], strict=True):
        twists[:, _TASK_AXES] = values
    return pack(_TASK_LAYOUT, window.stamp_ns, frame, [_TASK_JOINT], records)


def decode_task(data: bytes, frame: str) -> Window:
    """Read a serialised trajectory_msgs/MultiDOFJointTrajectory. Its yaw comes out wrapped."""
    stamp_ns, found, _, records = unpack(_TASK_LAYOUT, data)
    if found not in ("", frame):
        raise InputError(TASK_TOPIC, f"the frame must be '{frame}', but is '{found}'")
    x, y, z, qx, qy, qz, qw = records["position"].T
    if not np.all(np.hypot(qx, qy) < _LARGEST_TILT * np.hypot(qz, qw)):
        raise InputError(TASK_TOPIC, "each rotation must be a quaternion about the z axis")
    position = np.column_stack((x, y, z, 2 * np.arctan2(qz, qw)))
    rates = (records[field][:, _TASK_AXES] for field in ("velocity", "acceleration"))
    return Window(stamp_ns, Trajectory(times(records), position, *rates))
