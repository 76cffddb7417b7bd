"""Where efforts go: a JointState by name, or an array in a forward command controller's order."""

import array
import time
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from experiment_io.errors import InputError
from plant_ros import qos
from plant_ros.stamps import set_stamp
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.settings.driver import PLANT, DriverSettings

_ARRAY, _NAMED = "std_msgs/msg/Float64MultiArray", "sensor_msgs/msg/JointState"
_SECONDS_TO_ASK = 3.0


class EffortPort:
    """Takes the message type from whoever listens on the topic."""

    def __init__(self, node: Node, robot: Robot, settings: DriverSettings) -> None:
        self.topic: str = node.resolve_topic_name(settings.commands)
        self._node, self._robot, self._wanted = node, robot, settings.command_joints
        self._order: list[int] | None = None
        self._question: Any = None
        self._publisher: Any = None
        self._asked_at = 0.0
        self._named = JointState(name=robot.joint_names)
        self._array = Float64MultiArray()
        if self._wanted is not None:
            self._roles(self._wanted, "command_joints")
        if settings.driver == PLANT:
            self._publisher = node.create_publisher(JointState, self.topic, qos.STREAM)

    def obstacle(self) -> str:
        if self._publisher is None:
            listeners = self._node.get_subscriptions_info_by_topic(self.topic)
            # Recorders and `ros2 topic echo` listen too, but seldom under the controller's name.
            listeners.sort(key=lambda one: f"/{one.node_name}/" not in self.topic)
            if not listeners:
                return f"nothing listens on {self.topic}"
            kind = listeners[0].topic_type
            if kind not in (_ARRAY, _NAMED):
                raise InputError(self.topic, f"takes {kind}, but efforts are {_ARRAY} or {_NAMED}")
            if kind == _ARRAY:
                self._order = self._ask_order(listeners[0].node_namespace, listeners[0].node_name)
                if self._order is None:
                    return f"{listeners[0].node_name} has not said its joint order"
            message_type = Float64MultiArray if kind == _ARRAY else JointState
            self._publisher = self._node.create_publisher(message_type, self.topic, qos.STREAM)
        return (
            "" if self._publisher.get_subscription_count() else f"nothing listens on {self.topic}"
        )

    def send(self, stamp_ns: int, effort: Vector, label: str) -> None:
        if self._order is None:
            message = self._named
            set_stamp(message.header.stamp, stamp_ns)
            message.header.frame_id = label
            message.effort = array.array("d", effort[: len(message.name)])
        else:
            message = self._array
            message.data = array.array("d", [effort[role] for role in self._order])
        self._publisher.publish(message)

    def _ask_order(self, namespace: str, name: str) -> list[int] | None:
        """An array has no names, so its order is checked against the receiver's parameters."""
        receiver = f"{namespace.rstrip('/')}/{name}"
        if not self._asked_at:
            self._asked_at = time.monotonic()
            self._client = self._node.create_client(GetParameters, f"{receiver}/get_parameters")
        if self._question is None and self._client.service_is_ready():
            self._question = self._client.call_async(GetParameters.Request(names=["joints"]))
        answered = self._question is not None and self._question.done()
        if not answered and time.monotonic() < self._asked_at + _SECONDS_TO_ASK:
            return None
        values = self._question.result().values if answered else []
        found = tuple(values[0].string_array_value) if values else ()
        if found and self._wanted and found != self._wanted:
            cause = f"is {list(self._wanted)}, but {receiver} has the joints {list(found)}"
            raise InputError("command_joints", cause)
        if not found and not self._wanted:
            cause = f"is needed, because {receiver} does not say the order of its joints"
            raise InputError("command_joints (--joints)", cause)
        return self._roles(self._wanted or found, f"the joints of {receiver}")

    def _roles(self, names: tuple[str, ...], place: str) -> list[int]:
        joints = self._robot.joint_names
        if sorted(names) != sorted(joints):
            raise InputError(place, f"must be {joints} in some order, but are {list(names)}")
        return [joints.index(name) for name in names]
