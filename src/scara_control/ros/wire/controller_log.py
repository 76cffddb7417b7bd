"""The ``controller_log`` topic: every tick of a motion as the controller saw it, in batches."""

import array
from collections.abc import Callable, Iterable

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from plant_ros import qos
from scara_control.execution.controller_log import BATCH_NS, COLUMNS, ControllerRows
from scara_control.model.kinematics import Array, Vector

TOPIC = "controller_log"

_KEPT_MOTIONS = 4


class ControllerLogWriter:
    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(Float64MultiArray, TOPIC, qos.QUEUE)
        self._message = Float64MultiArray()
        self._data, self._due_ns = array.array("d"), 0.0

    def begin(self, motion: int, estimate_names: Iterable[str]) -> None:
        columns = [*COLUMNS, *estimate_names]
        self._due_ns = 0.0
        self._message.layout.dim = [
            MultiArrayDimension(label=str(motion)),
            MultiArrayDimension(label=",".join(columns), size=len(columns), stride=len(columns)),
        ]

    def append(self, row: Vector) -> None:
        self._data.extend(row)
        if row[0] >= self._due_ns:
            self._due_ns = row[0] + BATCH_NS
            self.flush()

    def flush(self) -> None:
        if self._data:
            rows, columns = self._message.layout.dim
            rows.size, rows.stride = len(self._data) // columns.size, len(self._data)
            self._message.data, self._data = self._data, array.array("d")
            self._publisher.publish(self._message)


def subscribe(node: Node, on_batch: Callable[[int, list[str], Array], None]) -> None:
    """Call ``on_batch`` with each batch's motion, columns and rows. Ignore anything else."""

    def receive(message: Float64MultiArray) -> None:
        labels = [dimension.label for dimension in message.layout.dim]
        if len(labels) == 2 and labels[0].isdecimal() and len(message.data):
            columns = labels[1].split(",")
            if tuple(columns[: len(COLUMNS)]) == COLUMNS and len(message.data) % len(columns) == 0:
                rows = np.frombuffer(message.data).reshape(-1, len(columns))
                on_batch(int(labels[0]), columns, rows)

    node.create_subscription(Float64MultiArray, TOPIC, receive, qos.QUEUE)


class ControllerLogReader:
    """Keeps the newest few motions, because a motion's log may come before its name is known."""

    def __init__(self, node: Node) -> None:
        self._batches: dict[int, list[Array]] = {}
        self._ticks: dict[int, int] = {}
        self._columns = list(COLUMNS)
        self.total_ticks = 0
        subscribe(node, self._on_batch)

    def ticks(self, motion: int) -> int:
        return self._ticks.get(motion, 0)

    def newest(self, motion: int) -> tuple[float, float]:
        """Return the time and the path time that ``motion`` has reached."""
        batches = self._batches.get(motion)
        return (batches[-1][-1, 0] / 1e9, batches[-1][-1, 1] / 1e9) if batches else (0.0, 0.0)

    def rows(self, motion: int, until: float = np.inf) -> ControllerRows:
        """Return the motion's rows up to the path time ``until``."""
        rows = np.concatenate([np.empty((0, len(self._columns))), *self._batches.get(motion, [])])
        return ControllerRows.of(rows[rows[:, 1] < until * 1e9], self._columns[len(COLUMNS) :])

    def _on_batch(self, motion: int, columns: list[str], batch: Array) -> None:
        self._columns = columns
        self._batches.setdefault(motion, []).append(batch)
        self._ticks[motion] = self.ticks(motion) + len(batch)
        self.total_ticks += len(batch)
        for old in list(self._batches)[:-_KEPT_MOTIONS]:
            del self._batches[old], self._ticks[old]
