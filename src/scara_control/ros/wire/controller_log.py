"""The ``controller_log`` topic: every tick of a motion as the controller saw it, in batches."""

import array
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from plant_ros import qos
from scara_control.control.clock import Clock
from scara_control.model.kinematics import Array, Vector

TOPIC = "controller_log"

# Prime to the plant's batch, so that the two seldom fall in one tick.
_BATCH = 47
_ROLES = ("shoulder", "elbow", "slide", "wrist")
_TIMES = ["t_ns", "path_ns", "rate", "latency_ns"]
_COLUMNS = [*_TIMES, *(f"{kind}.{role}" for kind in ("q", "v", "tau") for role in _ROLES)]


@dataclass(frozen=True)
class ControllerRows:
    """Times are in seconds from the motion's start. Positions are NaN without feedback."""

    time: Array
    path_time: Array
    rate: Array
    latency: Array
    position: Array
    velocity: Array
    effort: Array
    estimates: dict[str, Array]


class ControllerLogWriter:
    def __init__(self, node: Node) -> None:
        self.ticks = 0
        self._publisher = node.create_publisher(Float64MultiArray, TOPIC, qos.QUEUE)
        self._message = Float64MultiArray()
        self._data = array.array("d")

    def begin(self, motion: int, estimates: Mapping[str, float]) -> None:
        columns = [*_COLUMNS, *estimates]
        self.ticks = 0
        self._message.layout.dim = [
            MultiArrayDimension(label=str(motion)),
            MultiArrayDimension(label=",".join(columns), size=len(columns), stride=len(columns)),
        ]

    def append(self, time_ns: int, clock: Clock, values: Vector) -> None:
        """``values`` are the latency, positions, velocities, efforts and estimates."""
        self._data.extend((time_ns, clock.path_ns, clock.rate, *values))
        self.ticks += 1
        if self.ticks % _BATCH == 0:
            self.flush()

    def flush(self) -> None:
        if self._data:
            rows, columns = self._message.layout.dim
            rows.size, rows.stride = len(self._data) // columns.size, len(self._data)
            self._message.data, self._data = self._data, array.array("d")
            self._publisher.publish(self._message)


class ControllerLogReader:
    """Keeps the newest few motions, because a motion's log may come before its name is known."""

    def __init__(self, node: Node) -> None:
        self._batches: dict[int, list[Array]] = {}
        self._ticks: dict[int, int] = {}
        self._columns = _COLUMNS
        self.total_ticks = 0
        node.create_subscription(Float64MultiArray, TOPIC, self._on_batch, qos.QUEUE)

    def ticks(self, motion: int) -> int:
        return self._ticks.get(motion, 0)

    def newest(self, motion: int) -> tuple[float, float]:
        """Return the time and the path time that ``motion`` has reached."""
        batches = self._batches.get(motion)
        return (batches[-1][-1, 0] / 1e9, batches[-1][-1, 1] / 1e9) if batches else (0.0, 0.0)

    def rows(self, motion: int) -> ControllerRows:
        rows = np.concatenate([np.empty((0, len(self._columns))), *self._batches.get(motion, [])])
        estimates = {name: rows[:, i] for i, name in enumerate(self._columns) if i >= len(_COLUMNS)}
        q, v, effort = np.split(rows[:, len(_TIMES) : len(_COLUMNS)], 3, axis=1)
        time, path_time, latency = rows[:, [0, 1, 3]].T / 1e9
        return ControllerRows(time, path_time, rows[:, 2], latency, q, v, effort, estimates)

    def _on_batch(self, message: Float64MultiArray) -> None:
        name, columns = message.layout.dim
        motion, self._columns = int(name.label), columns.label.split(",")
        batch = np.frombuffer(message.data).reshape(-1, columns.size)
        self._batches.setdefault(motion, []).append(batch)
        self._ticks[motion] = self.ticks(motion) + len(batch)
        self.total_ticks += len(batch)
        for old in list(self._batches)[:-4]:
            del self._batches[old], self._ticks[old]
