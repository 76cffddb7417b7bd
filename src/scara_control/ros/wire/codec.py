"""Trajectory messages to and from their serialised form, through NumPy.

rclpy builds a dozen Python objects for each point: 82 ms for the course's JointTrajectory. But in
a serialised message (plain CDR, the same under every middleware) the points lie at a fixed stride,
so NumPy can view them in place.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import InputError
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.ros.wire.notes import is_note, read_note, write_note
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

_FIELDS = ("position", "velocity", "acceleration")
# How many numbers a transform and the two twists have.
_WIDTHS = (7, 6, 6)
_TASK_AXES = [0, 1, 2, 5]
_TASK_JOINT = "tool"
_LARGEST_TILT = 1e-6


@dataclass(frozen=True)
class Window:
    """One message: some points of the motion that ``stamp_ns`` names, or none, to close it."""

    stamp_ns: int
    points: Trajectory
    events: tuple[Event, ...] = ()
    # Task setpoints only: the joints of a motion with joint moves, and the load at its start.
    joints: Trajectory | None = None
    load: Load | None = None


_JOINT_LAYOUTS = {
    n: Layout(
        JOINT_TOPIC,
        point_record(n, n, ("efforts", "<u4")),
        {"velocities": n, "accelerations": n, "efforts": 0, "next": n},
        f"{n} positions, {n} velocities, {n} accelerations and no effort",
    )
    for n in (3, 4)
}
_TASK_LAYOUTS = {
    n: Layout(
        TASK_TOPIC,
        point_record(7 * n, 6 * n),
        {"velocities": n, "accelerations": n, "next": n},
        "one transform, one velocity and one acceleration" + " for each name" * (n > 1),
    )
    for n in (1, 4, 5)
}


def encode_joints(window: Window, names: Sequence[str]) -> bytes:
    """Return a serialised trajectory_msgs/JointTrajectory."""
    layout = _JOINT_LAYOUTS[len(names)]
    records = blank_records(layout, window.points)
    for field, values in zip(_FIELDS, window.points.arrays[1:], strict=True):
        records[field] = values[:, : len(names)]
    return pack(layout, window.stamp_ns, write_note(window.events), names, records)


def decode_joints(data: bytes, names: Sequence[str]) -> Window:
    """Read a serialised trajectory_msgs/JointTrajectory, with its joints in the order ``names``."""
    stamp_ns, note, found, records = unpack(lambda _: _JOINT_LAYOUTS[len(names)], data)
    if sorted(found) != sorted(names):
        raise InputError(JOINT_TOPIC, f"the joints must be {list(names)}, but are {found[:10]}")
    order = [found.index(name) for name in names]
    arrays = np.zeros((3, len(records), 4))
    arrays[:, :, : len(names)] = [records[field][:, order] for field in _FIELDS]
    return Window(stamp_ns, Trajectory(times(records), *arrays), read_note(note, JOINT_TOPIC)[0])


def encode_task(window: Window, frame: str, names: Sequence[str] = ()) -> bytes:
    """Return a serialised trajectory_msgs/MultiDOFJointTrajectory.

    After the tool come the joints ``names``, if the window has them, each with its value in x.
    """
    points, joints = window.points, window.joints
    names = [_TASK_JOINT, *(() if joints is None else names)]
    layout = _TASK_LAYOUTS[len(names)]
    records = blank_records(layout, points)
    pose, *rates = (records[field] for field in _FIELDS)
    pose[:, :3] = points.position[:, :3]
    pose[:, 6::7] = 1.0
    pose[:, 5], pose[:, 6] = np.sin(points.position[:, 3] / 2), np.cos(points.position[:, 3] / 2)
    for twists, values in zip(rates, points.arrays[2:], strict=True):
        twists[:, _TASK_AXES] = values
    if joints is not None:
        for field, width, values in zip(_FIELDS, _WIDTHS, joints.arrays[1:], strict=True):
            records[field][:, width::width] = values[:, : len(names) - 1]
    if note := write_note(window.events, window.load):
        names.append(note)
    return pack(layout, window.stamp_ns, frame, names, records)


def decode_task(data: bytes, frame: str, names: Sequence[str] = ()) -> Window:
    """Read a serialised trajectory_msgs/MultiDOFJointTrajectory. Its yaw comes out wrapped.

    The joints that it may carry are read only if their ``names`` are given.
    """
    stamp_ns, found, entries, records = unpack(_task_layout, data)
    if found not in ("", frame):
        raise InputError(TASK_TOPIC, f"the frame must be '{frame}', but is '{found}'")
    x, y, z, qx, qy, qz, qw = records["position"][:, :7].T
    if not np.all(np.hypot(qx, qy) < _LARGEST_TILT * np.hypot(qz, qw)):
        raise InputError(TASK_TOPIC, "each rotation must be a quaternion about the z axis")
    time, position = times(records), np.column_stack((x, y, z, 2 * np.arctan2(qz, qw)))
    rates = (records[field][:, _TASK_AXES] for field in ("velocity", "acceleration"))
    events, load = read_note(entries.pop(), TASK_TOPIC) if _has_note(entries) else ((), None)
    joints = None
    if names and entries[1:]:
        if entries[1:] != list(names):
            raise InputError(TASK_TOPIC, f"after the tool the joints must be {list(names)}")
        arrays = np.zeros((3, len(records), 4))
        arrays[:, :, : len(names)] = [
            records[field][:, width::width] for field, width in zip(_FIELDS, _WIDTHS, strict=True)
        ]
        joints = Trajectory(time, *arrays)
    return Window(stamp_ns, Trajectory(time, position, *rates), events, joints, load)


def _has_note(names: Sequence[str]) -> bool:
    return bool(names) and is_note(names[-1])


def _task_layout(names: Sequence[str]) -> Layout:
    return _TASK_LAYOUTS.get(len(names) - _has_note(names), _TASK_LAYOUTS[1])
