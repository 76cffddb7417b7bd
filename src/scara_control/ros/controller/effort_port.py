"""Where efforts go: a JointState by name, or an array in a forward command controller's order."""

import array
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import InertiaStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from experiment_io.errors import InputError
from plant_ros import qos, status
from plant_ros.joint_wire import JointEncoder
from scara_control.execution.transmission import Transmission
from scara_control.model.kinematics import REST, Vector
from scara_control.model.load import Load
from scara_control.model.robot import Robot
from scara_control.ros.controller.receiver import Receiver
from scara_control.ros.wire import loads
from scara_control.settings.driver import PLANT, DriverSettings

_ARRAY, _NAMED = "std_msgs/msg/Float64MultiArray", "sensor_msgs/msg/JointState"


class EffortPort:
    """Takes the message type from whoever listens on the topic."""

    def __init__(self, node: Node, robot: Robot, settings: DriverSettings) -> None:
        self.topic: str = node.resolve_topic_name(settings.commands)
        self._node, self._robot, self._wanted = node, robot, settings.command_joints
        self._gears = Transmission(robot) if settings.motor_positions else None
        self._receiver = Receiver(node, self.topic, ["joints"])
        self._order: list[int] | None = None
        self._publisher: Any = None
        self._named, self._array = JointEncoder(robot.role_names), Float64MultiArray()
        self._size = len(robot.role_names)
        # The stamp of a load that the plant has yet to take on, and the command that waits.
        self._awaited_load = ""
        self._held_back: tuple[int, Vector] | None = None
        self._plant_can_wait, self._last_state_ns = False, 0
        if self._wanted is not None:
            self._roles(self._wanted, "command_joints")
        if settings.driver == PLANT:
            self._loads = node.create_publisher(InertiaStamped, loads.TOPIC, qos.QUEUE)
            self._publisher = node.create_publisher(JointState, self.topic, qos.STREAM)
            node.create_subscription(
                DiagnosticStatus, status.TOPIC, self._on_status, qos.LATCHED_QUEUE
            )

    def not_ready_reason(self) -> str:
        """Return what keeps commands from arriving, or "" if nothing does."""
        if self._publisher is None:
            if reason := self._receiver.look():
                return reason
            kind = self._receiver.message_type
            if kind not in (_ARRAY, _NAMED):
                raise InputError(self.topic, f"takes {kind}, but efforts are {_ARRAY} or {_NAMED}")
            self._order = self._array_order() if kind == _ARRAY else None
            message_type = Float64MultiArray if kind == _ARRAY else JointState
            self._publisher = self._node.create_publisher(message_type, self.topic, qos.STREAM)
        if not self._publisher.get_subscription_count():
            return f"nothing listens on {self.topic}"
        return self._receiver.inactive_reason()

    def send(self, stamp_ns: int, effort: Vector) -> None:
        if self._awaited_load:
            self._held_back = stamp_ns, effort
            return
        if self._gears:
            effort = tuple(self._gears.motor_efforts(effort).tolist())
        if self._order is None:
            self._publisher.publish(self._named.encode(stamp_ns, effort=effort[: self._size]))
        else:
            self._array.data = array.array("d", [effort[role] for role in self._order])
            self._publisher.publish(self._array)

    def halt_plant(self, stamp_ns: int, period_ns: int) -> bool:
        """Make a braked plant wait for us. Return whether a motion can start on this state.

        Its time runs freely, so a first command could miss its tick. One that answers an older
        state does not act: it only has the plant wait, and repeat its state.
        """
        is_repeated, self._last_state_ns = stamp_ns == self._last_state_ns, stamp_ns
        if is_repeated or not self._plant_can_wait:
            return True
        self.send(stamp_ns - period_ns, REST)
        return False

    def set_load(self, stamp_ns: int, load: Load) -> None:
        """The next command waits for the receipt, so that both change load on the same tick."""
        self._loads.publish(loads.to_message(stamp_ns, self._robot.tool_link, load))
        if self._loads.get_subscription_count():
            self._awaited_load = str(stamp_ns)

    def _on_status(self, message: DiagnosticStatus) -> None:
        values = status.Status.from_message(message).values
        if "max_wait" in values:
            self._plant_can_wait = float(values["max_wait"]) > 0 and values["lockstep"] == "False"
        if values.get(loads.RECEIPT) == self._awaited_load:
            self._awaited_load, command, self._held_back = "", self._held_back, None
            if command:
                self.send(*command)

    def _array_order(self) -> list[int]:
        """An array has no names, so its order is checked against the receiver's parameters."""
        receiver, found = self._receiver.name, self._receiver.parameters["joints"]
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
