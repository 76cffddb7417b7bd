"""The SCARA's plant nodes that take efforts."""

import math
from dataclasses import dataclass

from rclpy.node import Node
from rclpy.qos import qos_profile_system_default
from std_msgs.msg import Float64MultiArray

from experiment_io.errors import InputError
from experiment_io.settings import setting
from plant_ros.parameters import declare_settings
from plant_ros.plant_node import PlantNode, SimulatedPlant
from scara_control.model.robot import Robot
from scara_control.ros.plant.driver_feedback import DriverFeedback
from scara_control.ros.wire.load_label import from_label
from scara_control.settings.loop import LoopSettings
from scara_control.settings.stand_in import (
    FEEDBACK_FAULTS,
    JOINT_STATE,
    FaultSettings,
    StandInSettings,
)
from scara_control.simulation.plant import ScaraPlant

COMMAND_TOPIC = "effort_controller/commands"


class ScaraPlantNode(PlantNode):
    """Takes efforts by name, each with the true load as its label."""

    _faults: tuple[str, ...] = FEEDBACK_FAULTS

    def __init__(
        self,
        node: Node,
        plant: SimulatedPlant,
        robot: Robot,
        settings: StandInSettings,
        loop: LoopSettings,
        payload: float,
    ) -> None:
        self._robot, self._settings, self._payload = robot, settings, payload
        self._logger = node.get_logger()
        self._label = ""
        self._imitation = DriverFeedback(node, plant.names, plant.period_ns, settings)
        super().__init__(
            node, plant, loop.priority, cpu=loop.cpu, payload=payload, mode=settings.mode
        )
        every_stamp = self._imitation.ticks_per_state == 1 and not settings.zero_stamps
        if self._lockstep and not (settings.mode == JOINT_STATE and every_stamp):
            cause = f"needs the mode '{JOINT_STATE}', and a stamped state in every tick"
            raise InputError("lockstep", cause)
        self._take_fault(declare_settings(node, FaultSettings, self._take_fault))

    def _open_feedback(self, node: Node) -> DriverFeedback:
        return self._imitation

    def _take_fault(self, settings: FaultSettings) -> None:
        if settings.fault not in self._faults:
            raise InputError("fault", f"'{settings.fault}' needs the mode 'servo'")
        self._imitation.fault = settings.fault

    def _take_label(self, label: str) -> None:
        if label and label != self._label and isinstance(self._plant, ScaraPlant):
            self._label = label
            try:
                self._plant.set_load(from_label(label))
            except InputError as error:
                self._logger.warning(f"ignoring {error}", throttle_duration_sec=5.0)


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
        self._active = True
        node.create_subscription(
            Float64MultiArray, COMMAND_TOPIC, self._on_array, qos_profile_system_default
        )

    def _on_array(self, message: Float64MultiArray) -> None:
        values = message.data
        if not all(map(math.isfinite, values)):
            self._logger.warning("dropping a command that is not finite", throttle_duration_sec=5.0)
        elif self._active and len(values) == len(self._columns):
            self._obey(tuple([values[column] for column in self._columns]), answers=True)
        elif self._active and values:
            self._active = False
            cause = f"a command had {len(values)} values for {len(self._columns)} joints"
            self._logger.error(f"the controller is deactivated: {cause}")
            self._status.enter(self._status.state, deactivated=cause)
