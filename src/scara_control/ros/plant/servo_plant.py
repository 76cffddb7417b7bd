"""The SCARA's plant node as a position-controlled arm behind a joint_trajectory_controller."""

import importlib.util
import math

from rclpy.node import Node
from rclpy.qos import qos_profile_system_default
from trajectory_msgs.msg import JointTrajectory

from experiment_io.errors import RefusedError
from plant_ros.plant_log import BATCH
from plant_ros.stamps import to_nanoseconds
from scara_control.ros.plant.effort_plants import ScaraPlantNode
from scara_control.settings.stand_in import FEEDBACK_FAULTS, SERVO_FAULTS
from scara_control.simulation.mock.servo import Servo
from scara_control.simulation.mock.splines import Point, Request, accept
from scara_control.simulation.mock.trajectory_controller import Code, Goal, TrajectoryController

CONTROLLER = "joint_trajectory_controller"


class ServoNode(ScaraPlantNode):
    """Like the real controller, it tells a sender on the topic nothing, and only logs a refusal.

    Faults: 'ignore' refuses every trajectory, 'lag' runs them at half speed, 'abort' ends them, and
    'stall' closes the brakes while the controller runs on, as after an emergency stop.
    """

    _faults = FEEDBACK_FAULTS + SERVO_FAULTS

    def _listen(self, node: Node) -> None:
        plant, settings = self._plant, self._settings
        self.controller = TrajectoryController(
            plant.names, plant.position, settings.open_loop, settings.blend
        )
        self._accepted = 0
        self._start_servo()
        node.create_subscription(
            JointTrajectory,
            f"{CONTROLLER}/joint_trajectory",
            self.follow,
            qos_profile_system_default,
        )
        if settings.action and importlib.util.find_spec("control_msgs"):
            from scara_control.ros.plant.servo_action import ServoAction

            ServoAction(node, f"{CONTROLLER}/follow_joint_trajectory", self, plant)

    def accepts(self, message: JointTrajectory) -> bool:
        return self._accepted_request(message) is not None

    def follow(self, message: JointTrajectory, goal: Goal | None = None) -> None:
        request = self._accepted_request(message)
        if request is None:
            if goal is not None:
                goal.on_end(Code.INVALID_GOAL, "the trajectory was refused")
            return
        q, v = self._imitation.as_read(self._plant.position), self._plant.velocity
        # Without a measured velocity the controller takes even a moving arm to be at rest.
        known = v if self._settings.feedback_velocity == "measured" else (0.0,) * len(q)
        self.controller.follow(request, self._stamp_ns, q, known, goal)
        self._accepted += 1
        self._status.enter(self._status.state, trajectories=self._accepted)

    def _accepted_request(self, message: JointTrajectory) -> Request | None:
        points = [
            Point(
                to_nanoseconds(p.time_from_start),
                *map(tuple, (p.positions, p.velocities, p.accelerations, p.effort)),
            )
            for p in message.points
        ]
        request = Request(message.joint_names, points, to_nanoseconds(message.header.stamp))
        try:
            if self._imitation.fault == "ignore":
                raise RefusedError("the fault 'ignore' is set")
            accept(request, self._plant.names, self._stamp_ns)
        except RefusedError as error:
            self._logger.error(f"refusing a trajectory: {error}")
            return None
        return request

    def _start_servo(self) -> None:
        plant, k = self._plant, self._robot.known_dynamics(self._payload)
        delay = self._settings.servo_delay
        self._servo = Servo(self._robot, k, plant.position, plant.period_ns, delay)

    def _on_tick(self) -> None:
        # The loop is closed in here, so all lost time is made up for, and stamps keep to the clock.
        if (due := self._ticks_due()) > 0:
            self._advance(min(due, 10 * BATCH))

    def _step(self, round_trip: float) -> None:
        plant, controller, fault = self._plant, self.controller, self._imitation.fault
        if fault == "abort" and controller.running:
            controller.abort(Code.PATH_TOLERANCE_VIOLATED, "the fault 'abort' is set")
        elapsed_ns = plant.period_ns // (2 if fault == "lag" else 1)
        command = controller.update(elapsed_ns, self._imitation.as_read(plant.position))
        cause = "the drives have stalled" if fault == "stall" else ""
        if not math.isfinite(sum(command)):
            cause = "the commanded position is not finite"
        if cause:
            if cause != self._cause:
                self._brake(cause)
        else:
            if self._command is None:
                self._start_servo()
                self._release()
            self._command = self._servo.effort(command, plant.position, plant.velocity)
        self._round_trip = 0.0
        super()._step(0.0)
