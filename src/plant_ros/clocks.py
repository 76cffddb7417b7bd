"""A node's two clocks. ``node.get_clock()`` and ``node.create_timer`` follow ``use_sim_time``."""

import struct
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer
from rosgraph_msgs.msg import Clock as ClockMessage

from plant_ros import qos


def uses_sim_time(node: Node) -> bool:
    return bool(node.get_parameter("use_sim_time").value)


def create_steady_timer(node: Node, period: float, callback: Callable[[], object]) -> Timer:
    """Return a timer that also runs while simulated time stands still."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class ClockPublisher:
    """Publishes a plant's time on ``/clock``, ``rate`` times for each simulated second."""

    def __init__(self, node: Node, rate: float) -> None:
        self._publisher = node.create_publisher(ClockMessage, "/clock", qos.STREAM)
        self._period_ns, self._published_ns = round(1e9 / rate), 0

    def update(self, stamp_ns: int) -> None:
        # A time that stands still is repeated, for those who have just joined.
        if not 0 < stamp_ns - self._published_ns < self._period_ns:
            self._published_ns = stamp_ns
            self._publisher.publish(struct.pack("<4siI", b"\0\1\0\0", *divmod(stamp_ns, 10**9)))
