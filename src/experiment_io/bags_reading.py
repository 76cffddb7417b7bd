"""Read joint states and accelerations from a ROS 2 bag. Needs the extra ``bags``, and no ROS."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiment_io.bags import IMU, JOINT_STATE, require_rosbags
from experiment_io.errors import InputError, MissingDataError, suggest
from experiment_io.text import printable


@dataclass(frozen=True)
class JointStates:
    """A row for each message, and a column for each joint. ``time`` is in s from the first."""

    topic: str
    time: NDArray[np.float64]
    position: NDArray[np.float64]
    effort: NDArray[np.float64]


def is_bag(path: Path) -> bool:
    return path.suffix in (".mcap", ".db3") or (path / "metadata.yaml").is_file()


def read_joint_states(
    path: Path, names: Sequence[str], topic: str | None = None, with_efforts: bool = True
) -> JointStates:
    """Return the messages that hold a position and an effort of each of the joints ``names``.

    ``path`` is a bag's folder, or one MCAP or SQLite file. The ``topic`` is by default the one
    with the most such messages. Unless it is ``with_efforts``, they need none and get zeros.
    """
    messages = _on_topic(path, JOINT_STATE, "joint states", topic)
    rows = {name: _complete_rows(found, names, with_efforts) for name, found in messages.items()}
    best = max(rows, key=lambda name: len(rows[name]))
    if not rows[best]:
        found = "; ".join(f"{name} {_lack(messages[name], names)}" for name in messages)
        wanted = "positions and efforts" if with_efforts else "positions"
        raise MissingDataError(str(path), f"has no {wanted} of {', '.join(names)}: {found}")
    received, stamped, position, effort = map(np.array, zip(*rows[best], strict=True))
    time, kept = _times(received, stamped)
    return JointStates(best, time, position[kept], effort[kept])


def read_accelerations(
    path: Path, topic: str | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the times and the readings along x, y and z, by default of the fullest Imu topic."""
    messages = max(_on_topic(path, IMU, "Imu messages", topic).values(), key=len)
    received = np.array([at for at, _ in messages])
    stamped = np.array([m.header.stamp.sec * 10**9 + m.header.stamp.nanosec for _, m in messages])
    readings = np.array([[getattr(m.linear_acceleration, a) for a in "xyz"] for _, m in messages])
    if not (valid := np.isfinite(readings).all(axis=1)).any():
        raise InputError(str(path), "has no acceleration that is finite")
    time, kept = _times(received[valid], stamped[valid])
    return time, readings[valid][kept]


def _times(received: Any, stamped: Any) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return rising times in s from the first, and the rows that have them."""
    # A stamp is nearer to the measurement than the recorder's clock, but some drivers set none.
    time = stamped if len(np.unique(stamped)) > len(stamped) / 2 else received
    time, kept = np.unique(time, return_index=True)
    return (time - time[0]) / 1e9, kept


def _on_topic(
    path: Path, kind: str, what: str, topic: str | None
) -> dict[str, list[tuple[int, Any]]]:
    require_rosbags(str(path))
    messages = _read(path, kind)
    if not messages:
        raise MissingDataError(str(path), f"has no message of the type {kind}")
    if topic is None:
        return messages
    topic = "/" + topic.lstrip("/")
    if topic not in messages:
        raise MissingDataError(str(path), f"has no {what} on '{topic}'; {suggest(topic, messages)}")
    return {topic: messages[topic]}


def _read(path: Path, kind: str) -> dict[str, list[tuple[int, Any]]]:
    """Return each topic's messages of one type, with the time at which they were recorded."""
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    messages: dict[str, list[tuple[int, Any]]] = {}
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            wanted = [link for link in reader.connections if link.msgtype == kind]
            # An empty list would select every topic.
            for link, received, data in reader.messages(wanted) if wanted else ():
                message = reader.deserialize(data, kind)
                messages.setdefault(link.topic, []).append((received, message))
    # A damaged file fails in whichever of the storage, compression and YAML libraries meets it.
    except Exception as error:
        raise InputError(str(path), f"cannot be read as a bag: {printable(str(error))}") from None
    return messages


def _complete_rows(
    messages: list[tuple[int, Any]], names: Sequence[str], with_efforts: bool
) -> list[tuple[Any, ...]]:
    rows = []
    for received, message in messages:
        efforts = message.effort if with_efforts else np.zeros(len(message.name))
        filled = len(message.name) == len(message.position) == len(efforts)
        if filled and all(name in message.name for name in names):
            order = [message.name.index(name) for name in names]
            position, effort = message.position[order], efforts[order]
            if np.isfinite(position + effort).all():
                stamp = message.header.stamp
                rows.append((received, stamp.sec * 10**9 + stamp.nanosec, position, effort))
    return rows


def _lack(messages: list[tuple[int, Any]], names: Sequence[str]) -> str:
    fullest = max((message for _, message in messages), key=lambda message: len(message.name))
    if not set(names) <= set(fullest.name):
        return f"has the joints {printable(', '.join(fullest.name))}"
    placed = len(fullest.position) and np.isfinite(fullest.position).all()
    return "has no efforts" if placed else "has no positions"
