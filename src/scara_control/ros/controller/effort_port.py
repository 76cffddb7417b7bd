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
from plant_ros.joint_wire import JointEncoder
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.settings.driver import PLANT, DriverSettings

_ARRAY, _NAMED = "std_msgs/msg/Float64MultiArray", "sensor_msgs/msg/JointState"
_SECONDS_TO_ASK = 15.0


class EffortPort:
    """Takes the message type from whoever listens on the topic."""

    def __init__(self, node: Node, robot: Robot, settings: DriverSettings) -> None:
        self.topic: str = node.resolve_topic_name(settings.commands)
        self._node, self._robot, self._wanted = node, robot, settings.command_joints
        self._order: list[int] | None = None
        self._questions: list[Any] = []
        self._publisher: Any = None
        self._receiver, self._asked_at = "", 0.0
        self._named = JointEncoder(robot.role_names)
        self._size = len(robot.role_names)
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
            data = self._named.encode(stamp_ns, effort=effort[: self._size], frame_id=label)
            self._publisher.publish(data)
        else:
            self._array.data = array.array("d", [effort[role] for role in self._order])
            self._publisher.publish(self._array)

    def _ask_order(self, namespace: str, name: str) -> list[int] | None:
        """An array has no names, so its order is checked against the receiver's parameters."""
        receiver = f"{namespace.rstrip('/')}/{name}"
        # A listener may be discovered before its node's name is.
        if receiver != self._receiver:
            self._receiver, self._asked_at = receiver, time.monotonic()
            self._client = self._node.create_client(GetParameters, f"{receiver}/get_parameters")
        answer = next((one.result() for one in self._questions if one.done()), None)
        if answer is None and time.monotonic() < self._asked_at + _SECONDS_TO_ASK:
            # DDS drops the replies that are sent before it has matched their way back.
            if self._client.service_is_ready():
                request = GetParameters.Request(names=["joints"])
                self._questions.append(self._client.call_async(request))
            return None
        values = answer.values if answer else []
        found = tuple(values[0].string_array_value) if values else ()
        if found and self._wanted and found != self._wanted:
            cause = f"is {list(self._wanted)}, but {receiver} has the joints {list(found)}"
            raise InputError("command_joints", cause)
        if not found and not self._wanted:
            cause = f"is needed, because {receiver} does not say the order of its joints"
            raise InputError("command_joints (--joints)", cause)
        return self._roles(self._wanted or found, f"the joints of {receiver}")

    def _roles(self, names: tuple[str, ...], place: str) -> list[int]:
        joints = self._robot.role_names
        if sorted(names) != sorted(joints):
            raise InputError(place, f"must be {joints} in some order, but are {list(names)}")
        return [joints.index(name) for name in names]
