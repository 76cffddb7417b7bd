"""Trajectory messages to and from their serialised form, through NumPy.

rclpy builds a dozen Python objects for each point: 82 ms for the course's JointTrajectory. But in
a serialised message (plain CDR, the same under every middleware) the points lie at a fixed stride,
so NumPy can view them in place.

A record below starts at a point's first number, which is aligned to 8 bytes. The length of the
first sequence comes before that, so it is at the end of the previous point's record.
"""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import InputError
from scara_control.model.load import Event, Load
from scara_control.nodes.wire_notes import is_note, read_note, write_note
from scara_control.trajectory import Trajectory

TASK_TOPIC = "task_setpoints"
JOINT_TOPIC = "joint_setpoints"

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"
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


@dataclass(frozen=True)
class _Layout:
    topic: str
    record: np.dtype[Any]
    # The value of each sequence length in a record.
    lengths: dict[str, int]
    rule: str

    @property
    def last_size(self) -> int:
        """The size of a message's last record, which no other point follows."""
        return int(self.record.fields["next"][1])  # type: ignore[index]


def _record(positions: int, rates: int, *efforts: tuple[str, str]) -> np.dtype[Any]:
    fields: list[Any] = [("position", "<f8", positions)]
    fields += [("velocities", "<u4"), ("velocity", "<f8", rates)]
    fields += [("accelerations", "<u4"), ("acceleration", "<f8", rates)]
    fields += [*efforts, ("sec", "<i4"), ("nanosec", "<u4"), ("next", "<u4")]
    return np.dtype(fields, align=True)


_JOINT_LAYOUTS = {
    n: _Layout(
        JOINT_TOPIC,
        _record(n, n, ("efforts", "<u4")),
        {"velocities": n, "accelerations": n, "efforts": 0, "next": n},
        f"{n} positions, {n} velocities, {n} accelerations and no effort",
    )
    for n in (3, 4)
}
_TASK_LAYOUTS = {
    n: _Layout(
        TASK_TOPIC,
        _record(7 * n, 6 * n),
        {"velocities": n, "accelerations": n, "next": n},
        "one transform, one velocity and one acceleration" + " for each name" * (n > 1),
    )
    for n in (1, 4, 5)
}


def encode_joints(window: Window, names: Sequence[str]) -> bytes:
    """Return a serialised trajectory_msgs/JointTrajectory."""
    layout = _JOINT_LAYOUTS[len(names)]
    records = _blank_records(layout, window.points)
    for field, values in zip(_FIELDS, window.points.arrays[1:], strict=True):
        records[field] = values[:, : len(names)]
    return _pack(layout, window.stamp_ns, write_note(window.events), names, records)


def decode_joints(data: bytes, names: Sequence[str]) -> Window:
    """Read a serialised trajectory_msgs/JointTrajectory, with its joints in the order ``names``."""
    stamp_ns, note, found, records = _unpack(lambda _: _JOINT_LAYOUTS[len(names)], data)
    if sorted(found) != sorted(names):
        raise InputError(JOINT_TOPIC, f"the joints must be {list(names)}, but are {found[:10]}")
    order = [found.index(name) for name in names]
    arrays = np.zeros((3, len(records), 4))
    arrays[:, :, : len(names)] = [records[field][:, order] for field in _FIELDS]
    return Window(stamp_ns, Trajectory(_times(records), *arrays), read_note(note, JOINT_TOPIC)[0])


def encode_task(window: Window, frame: str, names: Sequence[str] = ()) -> bytes:
    """Return a serialised trajectory_msgs/MultiDOFJointTrajectory.

    After the tool come the joints ``names``, if the window has them, each with its value in x.
    """
    points, joints = window.points, window.joints
    names = [_TASK_JOINT, *(() if joints is None else names)]
    layout = _TASK_LAYOUTS[len(names)]
    records = _blank_records(layout, points)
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
    return _pack(layout, window.stamp_ns, frame, names, records)


def decode_task(data: bytes, frame: str, names: Sequence[str] = ()) -> Window:
    """Read a serialised trajectory_msgs/MultiDOFJointTrajectory. Its yaw comes out wrapped.

    The joints that it may carry are read only if their ``names`` are given.
    """
    stamp_ns, found, entries, records = _unpack(_task_layout, data)
    if found not in ("", frame):
        raise InputError(TASK_TOPIC, f"the frame must be '{frame}', but is '{found}'")
    x, y, z, qx, qy, qz, qw = records["position"][:, :7].T
    if not np.all(np.hypot(qx, qy) < _LARGEST_TILT * np.hypot(qz, qw)):
        raise InputError(TASK_TOPIC, "each rotation must be a quaternion about the z axis")
    time, position = _times(records), np.column_stack((x, y, z, 2 * np.arctan2(qz, qw)))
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


def _task_layout(names: Sequence[str]) -> _Layout:
    return _TASK_LAYOUTS.get(len(names) - _has_note(names), _TASK_LAYOUTS[1])


def _times(records: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray((records["sec"].astype(np.int64) * 1_000_000_000 + records["nanosec"]) / 1e9)


def _blank_records(layout: _Layout, points: Trajectory) -> NDArray[Any]:
    records = np.zeros(len(points), layout.record)
    for field, length in layout.lengths.items():
        records[field] = length
    nanoseconds = np.rint(points.time * 1e9).astype(np.int64)
    records["sec"], records["nanosec"] = np.divmod(nanoseconds, 1_000_000_000)
    return records


def _pack(
    layout: _Layout, stamp_ns: int, frame: str, names: Sequence[str], records: NDArray[Any]
) -> bytes:
    body = bytearray(struct.pack("<iI", *divmod(stamp_ns, 1_000_000_000)))

    def put(length: int) -> None:
        body.extend(bytes(-len(body) % 4) + struct.pack("<I", length))

    def put_text(text: str) -> None:
        encoded = text.encode() + b"\0"
        put(len(encoded))
        body.extend(encoded)

    put_text(frame)
    put(len(names))
    for name in names:
        put_text(name)
    put(len(records))
    if len(records):
        put(layout.lengths["next"])
        body.extend(bytes(-len(body) % 8))
        body.extend(records.tobytes()[: layout.last_size - layout.record.itemsize])
    return _LITTLE_ENDIAN_CDR + body


def _unpack(
    layout_of: Callable[[Sequence[str]], _Layout], data: bytes
) -> tuple[int, str, list[str], NDArray[Any]]:
    layout = layout_of(())
    body = memoryview(data)[len(_LITTLE_ENDIAN_CDR) :]
    offset = 8

    def take() -> int:
        nonlocal offset
        offset += -offset % 4 + 4
        return int(struct.unpack_from("<I", body, offset - 4)[0])

    def take_text() -> str:
        nonlocal offset
        length = take()
        offset += length
        return bytes(body[offset - length : offset - 1]).decode(errors="replace")

    if data[:2] != _LITTLE_ENDIAN_CDR[:2]:
        raise InputError(layout.topic, "the message is not little-endian CDR")
    try:
        sec, nanosec = struct.unpack_from("<iI", body)
        frame = take_text()
        names = [take_text() for _ in range(take())]
        layout, count = layout_of(names), take()
        first_length = take() if count else layout.lengths["next"]
    except struct.error:
        raise InputError(layout.topic, "the message is cut short") from None

    size = count * layout.record.itemsize
    unfollowed = layout.record.itemsize - layout.last_size
    points = bytes(body[offset + -offset % 8 :][: max(size - unfollowed, 0)])
    if count:
        points += struct.pack("<I", first_length).ljust(unfollowed, b"\0")
    if len(points) == size:
        records = np.frombuffer(points, layout.record)
        if all((records[field] == length).all() for field, length in layout.lengths.items()):
            return sec * 1_000_000_000 + nanosec, frame, names, records
    raise InputError(layout.topic, f"each point must have {layout.rule}")
