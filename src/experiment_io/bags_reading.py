"""Read joint states from a ROS 2 bag. This needs the extra ``bags``, and no ROS."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiment_io.bags import JOINT_STATE, require_rosbags
from experiment_io.errors import InputError, suggest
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


def read_joint_states(path: Path, names: Sequence[str], topic: str | None = None) -> JointStates:
    """Return the messages that hold a position and an effort of each of the joints ``names``.

    ``path`` is a bag's folder, or one MCAP or SQLite file. The ``topic`` is by default the one
    with the most such messages.
    """
    require_rosbags(str(path))
    messages = _read(path)
    if not messages:
        raise InputError(str(path), f"has no message of the type {JOINT_STATE}")
    if topic is not None:
        topic = "/" + topic.lstrip("/")
        if topic not in messages:
            cause = f"has no joint states on '{topic}'; {suggest(topic, messages)}"
            raise InputError(str(path), cause)
        messages = {topic: messages[topic]}
    rows = {name: _complete_rows(found, names) for name, found in messages.items()}
    best = max(rows, key=lambda name: len(rows[name]))
    if not rows[best]:
        found = "; ".join(f"{name} {_lack(messages[name], names)}" for name in messages)
        raise InputError(str(path), f"has no positions and efforts of {', '.join(names)}: {found}")
    received, stamped, position, effort = map(np.array, zip(*rows[best], strict=True))
    # A stamp is nearer to the measurement than the recorder's clock, but some drivers set none.
    time = stamped if len(np.unique(stamped)) > len(stamped) / 2 else received
    time, kept = np.unique(time, return_index=True)
    return JointStates(best, (time - time[0]) / 1e9, position[kept], effort[kept])


def _read(path: Path) -> dict[str, list[tuple[int, Any]]]:
    """Return each topic's joint states, with the time at which they were recorded."""
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    messages: dict[str, list[tuple[int, Any]]] = {}
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            wanted = [link for link in reader.connections if link.msgtype == JOINT_STATE]
            # An empty list would select every topic.
            for link, received, data in reader.messages(wanted) if wanted else ():
                message = reader.deserialize(data, JOINT_STATE)
                messages.setdefault(link.topic, []).append((received, message))
    # A damaged file fails in whichever of the storage, compression and YAML libraries meets it.
    except Exception as error:
        raise InputError(str(path), f"cannot be read as a bag: {printable(str(error))}") from None
    return messages


def _complete_rows(messages: list[tuple[int, Any]], names: Sequence[str]) -> list[tuple[Any, ...]]:
    rows = []
    for received, message in messages:
        filled = len(message.name) == len(message.position) == len(message.effort)
        if filled and all(name in message.name for name in names):
            order = [message.name.index(name) for name in names]
            position, effort = message.position[order], message.effort[order]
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
