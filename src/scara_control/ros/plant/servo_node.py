"""The SCARA's plant node as a position-controlled arm behind a joint_trajectory_controller."""

import importlib.util
import time
from dataclasses import dataclass
from typing import cast

from rclpy.node import Node
from rclpy.qos import qos_profile_system_default
from trajectory_msgs.msg import JointTrajectory

from experiment_io.errors import RefusedError
from experiment_io.settings import setting
from plant_ros.parameters import declare_settings
from plant_ros.stamps import to_nanoseconds
from scara_control.ros.plant.effort_nodes import ScaraPlantNode
from scara_control.settings.mock import FEEDBACK_FAULTS, SERVO_FAULTS
from scara_control.simulation.mock.driver import MockTrajectoryDriver
from scara_control.simulation.mock.splines import Point, Request
from scara_control.simulation.mock.trajectory_controller import Code, Goal
from scara_control.simulation.plant import ScaraPlant

CONTROLLER = "joint_trajectory_controller"


class ServoNode(ScaraPlantNode):
    """Like the real controller, it tells a sender on the topic nothing, and only logs a refusal."""

    _faults = FEEDBACK_FAULTS + SERVO_FAULTS

    def _listen(self, node: Node) -> None:
        plant, settings = cast(ScaraPlant, self._plant), self._settings
        self.driver = MockTrajectoryDriver(self._robot, self._payload, plant, self._mock, settings)
        self._accepted = self._lost_ticks = 0

        # A sender reads from these what it may send.
        @dataclass(frozen=True)
        class ControllerSettings:
            allow_trajectory_replacement: bool = setting(settings.blend, "As 'blend'")
            command_interfaces: tuple[str, ...] = setting(
                ("effort" if settings.feed_forward else "position",), "As 'feed_forward'"
            )

        def accept(changed: ControllerSettings) -> None:
            self.driver.controller.blend = changed.allow_trajectory_replacement

        accept(declare_settings(node, ControllerSettings, accept, ["allow_trajectory_replacement"]))
        topic = f"{CONTROLLER}/joint_trajectory"
        node.create_subscription(JointTrajectory, topic, self.follow, qos_profile_system_default)
        if settings.action and importlib.util.find_spec("control_msgs"):
            from scara_control.ros.plant.servo_action import ServoAction

            ServoAction(node, f"{CONTROLLER}/follow_joint_trajectory", self, plant)

    def accepts(self, message: JointTrajectory) -> bool:
        try:
            self.driver.check(_request(message), self._stamp_ns)
        except RefusedError as error:
            self._logger.error(f"refusing a trajectory: {error}")
            return False
        return True

    def follow(self, message: JointTrajectory, goal: Goal | None = None) -> None:
        try:
            self.driver.follow(_request(message), self._stamp_ns, goal)
        except RefusedError as error:
            self._logger.error(f"refusing a trajectory: {error}")
            if goal is not None:
                goal.on_end(Code.INVALID_GOAL, "the trajectory was refused")
            return
        self._accepted += 1
        self._commanded_at = time.monotonic()
        self._status.enter(self._status.state, trajectories=self._accepted)

    def _is_driven(self) -> bool:
        return self.driver.controller.running or super()._is_driven()

    def _on_tick(self) -> None:
        """A controller that was held up has moved nothing meanwhile, and then jumps ahead."""
        due = self._ticks_due()
        if due > self._most_due:
            self._lost_ticks += due - 1
            self._plant.tick, due = self._plant.tick + due - 1, 1
        if due > 0:
            self._advance(due)

    def _step(self, round_trip: float) -> None:
        elapsed_ns, self._lost_ticks = (1 + self._lost_ticks) * self._plant.period_ns, 0
        effort = self.driver.effort(elapsed_ns)
        if effort is None and self.driver.brake_cause != self._cause:
            self._brake(self.driver.brake_cause)
        elif effort is not None and self._command is None:
            self._release()
        self._command, self._round_trip = effort, 0.0
        super()._step(0.0)


def _request(message: JointTrajectory) -> Request:
    points = [
        Point(
            to_nanoseconds(p.time_from_start),
            *map(tuple, (p.positions, p.velocities, p.accelerations, p.effort)),
        )
        for p in message.points
    ]
    return Request(message.joint_names, points, to_nanoseconds(message.header.stamp))
