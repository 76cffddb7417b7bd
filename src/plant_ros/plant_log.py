"""The ``plant_log`` topic: every tick of a plant, in batches.

A subscriber to the 1 kHz topics would cost as much as the controller, and would still miss ticks.
"""

import array
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from experiment_io.errors import InputError
from plant_ros import qos
from plant_ros.spinning import raise_after_callback

TOPIC = "plant_log"
BATCH = 50


@dataclass(frozen=True)
class PlantRows:
    """Consecutive ticks. ``round_trip`` is NaN where no command answered the state in time."""

    start_ns: int
    round_trip: NDArray[np.float64]
    position: NDArray[np.float64]
    velocity: NDArray[np.float64]
    effort: NDArray[np.float64]


class PlantLogWriter:
    def __init__(self, node: Node, names: Sequence[str]) -> None:
        self._publisher = node.create_publisher(Float64MultiArray, TOPIC, qos.QUEUE)
        columns = _columns(names)
        self._size = BATCH * len(columns)
        self._message = Float64MultiArray()
        self._message.layout.dim = [
            MultiArrayDimension(label="tick", size=BATCH, stride=self._size),
            MultiArrayDimension(label=",".join(columns), size=len(columns), stride=len(columns)),
        ]
        self._data = array.array("d")

    def append(self, stamp_ns: int, round_trip: float, state_and_effort: Sequence[float]) -> None:
        self._data.extend((stamp_ns / 1e9, round_trip, *state_and_effort))

    @property
    def has_full_batch(self) -> bool:
        return len(self._data) >= self._size

    def publish_full_batches(self) -> None:
        while self.has_full_batch:
            self._message.data = self._data[: self._size]
            del self._data[: self._size]
            self._publisher.publish(self._message)


class PlantLogReader:
    """Collects the log of a plant with the joints ``names``."""

    def __init__(self, node: Node, names: Sequence[str], period_ns: int) -> None:
        self._columns = _columns(names)
        self._period = period_ns / 1e9
        self._batches: list[NDArray[np.float64]] = []
        node.create_subscription(Float64MultiArray, TOPIC, self._on_batch, qos.QUEUE)

    def ticks_since(self, start_ns: int) -> int:
        """Return how many ticks have been logged from the stamp ``start_ns`` on."""
        newest = self._batches[-1][-1, 0] if self._batches else -math.inf
        return round(max((newest - start_ns / 1e9) / self._period + 1, 0))

    def rows(self, start_ns: int, count: int) -> PlantRows:
        """Return up to ``count`` ticks from ``start_ns`` on, ending at the first that was lost."""
        rows = np.concatenate([np.empty((0, len(self._columns))), *self._batches])
        ticks = np.rint((rows[:, 0] - start_ns / 1e9) / self._period)
        wanted = (ticks >= 0) & (ticks < count)
        rows = rows[wanted][ticks[wanted] == np.arange(wanted.sum())]
        return PlantRows(start_ns, rows[:, 1], *np.split(rows[:, 2:], 3, axis=1))

    def forget_before(self, stamp_ns: int) -> None:
        self._batches = [batch for batch in self._batches if batch[-1, 0] >= stamp_ns / 1e9]

    def _on_batch(self, message: Float64MultiArray) -> None:
        found = message.layout.dim[-1].label if message.layout.dim else ""
        if found != ",".join(self._columns):
            cause = f"the running plant is another robot; it logs {found}"
            raise_after_callback(InputError(TOPIC, cause))
            return
        self._batches.append(np.frombuffer(message.data).reshape(-1, len(self._columns)))


def _columns(names: Sequence[str]) -> list[str]:
    return ["stamp", "round_trip", *(f"{kind}.{n}" for kind in ("q", "v", "tau") for n in names)]
