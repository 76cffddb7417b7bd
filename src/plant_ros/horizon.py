"""How a node that is not in the loop keeps a simulated plant from running ahead of it.

The node publishes a stamp that the plant must not pass. The plant then reports its time often, and
the node answers each report with a later stamp. A stamp of 0 sets the plant free.
"""

import math
import time
from collections.abc import Callable

from builtin_interfaces.msg import Time
from rclpy.node import Node

from plant_ros import qos
from plant_ros.stamps import to_nanoseconds, to_stamp

HORIZON_TOPIC, TIME_TOPIC = "plant_horizon", "plant_time"

LEAD_NS = 20_000_000
"""How far a plant may be ahead of the last time that the node has heard of."""


class Horizon:
    """The plant's side. It waits ``patience`` seconds at most for each answer."""

    def __init__(self, node: Node, patience: float, on_change: Callable[[], None]) -> None:
        self._patience, self._on_change = patience, on_change
        self._stamp_ns = self._reported_ns = 0
        self._heard_at = -math.inf
        self._times = node.create_publisher(Time, TIME_TOPIC, qos.STREAM)
        node.create_subscription(Time, HORIZON_TOPIC, self._on_horizon, qos.STREAM)

    def ticks_left(self, stamp_ns: int, period_ns: int) -> int | None:
        """Return how many ticks may follow the state with this stamp, or None for any number."""
        if not self._stamp_ns:
            return None
        waits = time.monotonic() < self._heard_at + self._patience
        left = max(-((stamp_ns - self._stamp_ns) // period_ns), 0) if waits else None
        if stamp_ns - self._reported_ns >= (1 if left == 0 else LEAD_NS // 2):
            self._reported_ns = stamp_ns
            self._times.publish(to_stamp(stamp_ns))
        return left

    def _on_horizon(self, message: Time) -> None:
        self._stamp_ns, self._heard_at = to_nanoseconds(message), time.monotonic()
        self._on_change()


class Pacesetter:
    """The node's side. ``on_time`` is given each time that the plant reports, in s."""

    def __init__(self, node: Node, on_time: Callable[[float], None]) -> None:
        self.is_active, self._on_time = False, on_time
        self._horizons = node.create_publisher(Time, HORIZON_TOPIC, qos.STREAM)
        node.create_subscription(Time, TIME_TOPIC, self._on_report, qos.STREAM)

    def start(self, now: float) -> None:
        self.is_active = True
        self._horizons.publish(to_stamp(round(now * 1e9) + LEAD_NS))

    def stop(self) -> None:
        if self.is_active:
            self.is_active = False
            self._horizons.publish(Time())

    def _on_report(self, message: Time) -> None:
        self._on_time(to_nanoseconds(message) / 1e9)
        if self.is_active:
            self._horizons.publish(to_stamp(to_nanoseconds(message) + LEAD_NS))
