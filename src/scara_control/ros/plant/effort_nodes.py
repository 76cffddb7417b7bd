"""The SCARA's plant nodes that take efforts."""

import math
from dataclasses import dataclass

from geometry_msgs.msg import InertiaStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_system_default
from std_msgs.msg import Float64MultiArray

from experiment_io.errors import InputError
from experiment_io.settings import setting
from plant_ros import qos
from plant_ros.parameters import declare_settings
from plant_ros.plant_node import PlantNode, SimulatedPlant
from plant_ros.stamps import to_nanoseconds
from scara_control.model.kinematics import Vector, padded
from scara_control.model.robot import Robot
from scara_control.ros.plant.driver_feedback import DriverFeedback
from scara_control.ros.wire import loads
from scara_control.settings.loop import LoopSettings
from scara_control.settings.mock import (
    FEEDBACK_FAULTS,
    JOINT_STATE,
    FaultSettings,
    MockSettings,
)
from scara_control.simulation.mock.feedback import MockFeedback
from scara_control.simulation.plant import ScaraPlant

COMMAND_TOPIC = "effort_controller/commands"


class ScaraPlantNode(PlantNode):
    """Takes efforts by name, and its true load on a topic of its own."""

    _faults: tuple[str, ...] = FEEDBACK_FAULTS

    def __init__(
        self,
        node: Node,
        plant: SimulatedPlant,
        robot: Robot,
        settings: MockSettings,
        loop: LoopSettings,
        payload: float,
    ) -> None:
        self._robot, self._settings, self._payload = robot, settings, payload
        self._logger = node.get_logger()
        self._mock = MockFeedback(robot, plant.period_ns, settings)
        node.create_subscription(InertiaStamped, loads.TOPIC, self._on_load, qos.QUEUE)
        super().__init__(
            node, plant, loop.priority, cpu=loop.cpu, payload=payload, mode=settings.mode
        )
        every_stamp = self._mock.ticks_per_state == 1 and not settings.zero_stamps
        if self._lockstep and not (settings.mode == JOINT_STATE and every_stamp):
            cause = f"needs the mode '{JOINT_STATE}', and a stamped state in every tick"
            raise InputError("lockstep", cause)
        self._take_fault(declare_settings(node, FaultSettings, self._take_fault))

    def _open_feedback(self, node: Node) -> DriverFeedback:
        return DriverFeedback(node, self._plant.names, self._mock, self._settings)

    def _take_fault(self, settings: FaultSettings) -> None:
        if settings.fault not in self._faults:
            raise InputError("fault", f"'{settings.fault}' needs the mode 'servo'")
        self._mock.fault = settings.fault

    def _on_load(self, message: InertiaStamped) -> None:
        try:
            load = loads.from_message(message)
            if isinstance(self._plant, ScaraPlant):
                self._plant.set_load(load)
        except InputError as error:
            self._logger.warning(f"ignoring {error}", throttle_duration_sec=5.0)
        receipt = {loads.RECEIPT: to_nanoseconds(message.header.stamp)}
        self._status.enter(self._status.state, **receipt)

    def _obey(self, effort: Vector, answers: bool) -> None:
        if gears := self._mock.transmission:
            effort = tuple(gears.joint_efforts(padded(effort)).tolist())[: len(effort)]
        super()._obey(effort, answers)


class ForwardCommandNode(ScaraPlantNode):
    """Takes efforts as Jazzy's forward_command_controller does.

    That controller has no timeout: the plant's ``command_timeout`` is the drive's own watchdog.
    """

    def _listen(self, node: Node) -> None:
        names = self._plant.names

        # A sender reads the order from this parameter, so its default must be there too.
        @dataclass(frozen=True)
        class OrderSettings:
            joints: tuple[str, ...] = setting(
                tuple(names[role] for role in self._robot.chain_order), "The order of a command"
            )

        joints = declare_settings(node, OrderSettings).joints
        if sorted(joints) != sorted(names):
            raise InputError("joints", f"must name each of {', '.join(names)} once")
        self._columns = [joints.index(name) for name in names]
        self._commands = node.create_subscription(
            Float64MultiArray, COMMAND_TOPIC, self._on_array, qos_profile_system_default
        )

    def _on_array(self, message: Float64MultiArray) -> None:
        values = message.data
        if not all(map(math.isfinite, values)):
            self._logger.warning("dropping a command that is not finite", throttle_duration_sec=5.0)
        elif len(values) == len(self._columns):
            self._obey(tuple([values[column] for column in self._columns]), answers=True)
        elif values:
            # The real one would go on listening, and its manager would tell that it is inactive.
            self._node.destroy_subscription(self._commands)
            cause = f"a command had {len(values)} values for {len(self._columns)} joints"
            self._logger.error(f"the controller is deactivated: {cause}")
            self._status.enter(self._status.state, deactivated=cause)
