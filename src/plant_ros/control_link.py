"""A controller's end of the loop: states come in, and efforts go out with the same stamp."""

import array
from collections.abc import Callable, Sequence

from rclpy.node import Node
from sensor_msgs.msg import JointState

from lagrange_dynamics.stops import Vector
from plant_ros import qos
from plant_ros.joint_states import JointReader
from plant_ros.stamps import set_stamp, to_nanoseconds
from plant_ros.status import READY, WAITING, StatusPublisher


class ControlLink:
    """Calls ``on_state(now_ns, q, v)`` for each valid state, once somebody takes the commands."""

    def __init__(
        self,
        node: Node,
        joints: Sequence[str],
        status: StatusPublisher,
        on_state: Callable[[int, Vector, Vector], None],
    ) -> None:
        self._status, self._on_state = status, on_state
        self._command = JointState(name=list(joints))
        self._commands = node.create_publisher(JointState, "joint_commands", qos.STREAM)
        self._reader = JointReader(node, "joint_feedback", joints)
        node.create_subscription(JointState, "joint_feedback", self._receive, qos.NEWEST_STATE)

    def send(self, now_ns: int, effort: Vector) -> None:
        """Answer the state of ``now_ns``."""
        set_stamp(self._command.header.stamp, now_ns)
        self._command.effort = array.array("d", effort)
        self._commands.publish(self._command)

    def _receive(self, message: JointState) -> None:
        q, v = self._reader.read(message, "position"), self._reader.read(message, "velocity")
        if q is None or v is None:
            return
        if self._status.state == WAITING:
            if not self._commands.get_subscription_count():
                return
            self._status.enter(READY)
        self._on_state(to_nanoseconds(message.header.stamp), q, v)
