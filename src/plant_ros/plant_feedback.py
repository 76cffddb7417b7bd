"""The ``joint_feedback`` topic: what a plant tells its controller."""

import time
from collections.abc import Sequence

from rclpy.node import Node
from sensor_msgs.msg import JointState

from lagrange_dynamics.stops import Vector
from plant_ros import qos
from plant_ros.joint_wire import JointEncoder


class Feedback:
    """``stamp_ns`` is the stamp of the last state sent, and ``sent_at`` its `time.perf_counter`."""

    def __init__(self, node: Node, names: Sequence[str], ticks_per_state: int = 1) -> None:
        self.ticks_per_state = ticks_per_state
        self.stamp_ns: int | None = None
        self.sent_at = 0.0
        self._encoder = JointEncoder(names)
        self._publisher = node.create_publisher(JointState, "joint_feedback", qos.STREAM)

    def send(self, stamp_ns: int, q: Vector, v: Vector | None, effort: Vector) -> None:
        self.stamp_ns, self.sent_at = stamp_ns, time.perf_counter()
        self._publisher.publish(self._encoder.encode(stamp_ns, q, v or (), effort))
