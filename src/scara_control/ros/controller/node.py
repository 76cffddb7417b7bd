"""The controller node: gets ready, starts motions, and stops the arm when something is wrong."""

import math
from dataclasses import dataclass

from rclpy.node import Node

from experiment_io.errors import INTERRUPTED, RefusedError, ScaraControlError
from experiment_io.settings import setting
from plant_ros import diagnostics
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import take_priority
from plant_ros.spinning import raise_after_callback
from plant_ros.status import READY, WAITING, StatusPublisher
from scara_control.execution.driver_checks import check_driver
from scara_control.model.kinematics import Vector
from scara_control.model.load import Load
from scara_control.ros.controller.effort_output import EffortOutput
from scara_control.ros.controller.feedback import Feedback, Sample
from scara_control.ros.controller.motion_intake import MotionIntake
from scara_control.ros.controller.operator_panel import OperatorPanel
from scara_control.ros.controller.output import Output
from scara_control.ros.controller.state_relay import StateRelay
from scara_control.ros.controller.supervised_loop import SupervisedLoop
from scara_control.ros.controller.trajectory_output import TrajectoryOutput
from scara_control.ros.robot_parameters import declare_payload, declare_robot
from scara_control.ros.wire.load_label import to_label
from scara_control.ros.wire.states import MOVING, STOPPED, STOPPING
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.driver import PLANT, TRAJECTORY, DriverSettings
from scara_control.settings.loop import LoopSettings
from scara_control.settings.supervisor import SupervisorSettings

# How far, in m or rad, a motion's first point may be from the simulated arm.
_LARGEST_JUMP = 0.01
_CHECK_SECONDS = 0.2
_HOUR_NS = 3600 * 10**9


@dataclass(frozen=True)
class StartSettings:
    wait_for_motion: bool = setting(
        False, "Send no command, and so leave the brakes on, until the first motion has arrived"
    )
    settle_time: float = setting(
        0.25, "How long the arm is held before its first motion, in s", minimum=0, maximum=10
    )
    lockstep: bool = setting(False, "The plant is in lockstep, so feedback is never late")


class ControllerNode:
    def __init__(self, node: Node) -> None:
        self._node, robot = node, declare_robot(node)
        for note in robot.notes:
            node.get_logger().info(note)
        load = Load(declare_payload(node, robot))
        law, loop = declare_settings(node, ControllerSettings), declare_settings(node, LoopSettings)
        self._limits = declare_settings(node, SupervisorSettings)
        self._start = declare_settings(node, StartSettings)
        self._driver = driver = declare_settings(node, DriverSettings)
        check_driver(robot, driver)
        self._simulated = driver.driver == PLANT
        self._period_ns: int | None = loop.period_ns if self._simulated else None
        self._connected = False
        self._rivals_seen = ""
        self._share = 1.0
        self._answered: Sample | None = None
        self._settled_ns: int | None = None
        self._stopped_at_ns = 0

        self._output: Output = (
            TrajectoryOutput(node, robot, driver)
            if driver.driver == TRAJECTORY
            else EffortOutput(node, robot, load, law, driver)
        )
        self._relay = None if self._simulated else StateRelay(node, robot.role_names, driver.states)
        self._status = status = StatusPublisher(
            node, payload=load.mass, load=to_label(load), driver=driver.driver
        )
        lockstep = self._start.lockstep
        self._loop = SupervisedLoop(node, robot, load, self._output, status, self._limits, lockstep)
        self._intake = MotionIntake(node, robot, status, self._admit, self._loop.prepare)
        self._feedback = Feedback(
            node, driver.states, robot.role_names, self._simulated, lockstep, self._on_sample
        )
        OperatorPanel(node, status, self, self._limits.speed_override)
        diagnostics.Diagnostics(node, self._diagnose)
        node.create_timer(_CHECK_SECONDS, self._check)
        status.enter(WAITING, priority=take_priority(loop.priority, node.get_namespace(), loop.cpu))

    def stop(self, cause: str) -> None:
        if self._status.state == WAITING:
            raise RefusedError("the controller has not started; it commands nothing")
        self._stopped_at_ns = self._node.get_clock().now().nanoseconds
        self._loop.supervisor.stop(cause)
        self._loop.report()
        if order := self._intake.order:
            self._intake.order = None
            self._status.refuse(RefusedError(f"the arm was stopped ({cause})"), motion=order.motion)

    def reset(self) -> None:
        if self._status.state != WAITING:
            if self._rivals():
                raise RefusedError(self._rivals())
            self._loop.reset()

    def steer(self, share: float) -> None:
        self._share = share
        if self._status.state != WAITING:
            self._output.steer(self._loop.supervisor, share)

    def wind_down(self) -> bool:
        """Stop the arm before the process ends. Return whether that is done."""
        if self._status.state == MOVING:
            self.stop(INTERRUPTED)
        if self._status.state == STOPPING:
            return False
        self._output.close()
        return True

    def _on_sample(self, sample: Sample) -> None:
        q, loop = sample.position, self._loop
        if q is not None and not math.isfinite(sum(q)):
            q = None
        if self._status.state == WAITING and not (q and self._get_ready(sample, q)):
            return
        if self._intake.order and q:
            self._start_order(sample, q)
        if sample is self._answered:
            self._output.repeat()
            return
        loop.tick(sample)
        self._answered = sample if loop.in_charge else None
        if self._relay and q:
            self._relay.add(sample.time_ns, q)

    def _get_ready(self, sample: Sample, q: Vector) -> bool:
        period_ns = self._period_ns or self._feedback.clock.period_ns
        if not (self._connected and period_ns):
            return False
        try:
            self._loop.open(period_ns, q, sample.time_ns)
        except ScaraControlError as error:
            raise_after_callback(error)
            return False
        self._status.enter(READY, waiting_for="", period_ns=period_ns)
        self.steer(self._share)
        if self._output.holds_the_arm and not self._start.wait_for_motion:
            self._take_charge(sample, q)
        return True

    def _take_charge(self, sample: Sample, q: Vector) -> None:
        self._loop.take_charge(q)
        self._settled_ns = sample.time_ns + round(self._start.settle_time * 1e9)

    def _admit(self, motion: int) -> None:
        if self._status.state == WAITING:
            raise RefusedError("the controller is still waiting for its feedback")
        self._loop.supervisor.check_idle()
        if self._intake.order or self._status.state != READY:
            raise RefusedError("the arm is still on its last motion")
        # A motion's stamp is when it was planned. One that was on its way must not outlive a reset.
        if 0 < self._stopped_at_ns - motion < _HOUR_NS:
            raise RefusedError("the motion was planned before the last stop")

    def _start_order(self, sample: Sample, q: Vector) -> None:
        if self._output.holds_the_arm and self._status.state == READY:
            if self._settled_ns is None:
                self._take_charge(sample, q)
            # A state that has been answered is not answered again with another effort.
            if sample.time_ns < (self._settled_ns or 0) or sample is self._answered:
                return
        order, self._intake.order = self._intake.order, None
        assert order is not None
        try:
            if self._rivals_seen:
                raise RefusedError(self._rivals_seen)
            tolerance = _LARGEST_JUMP if self._simulated else self._driver.start_tolerance
            self._loop.start(order, sample, tolerance)
        except RefusedError as error:
            self._status.refuse(error, motion=order.motion)

    def _check(self) -> None:
        """Look for what no sample shows."""
        self._rivals_seen = self._rivals()
        if self._status.state == WAITING:
            try:
                obstacle = self._output.obstacle() or self._rivals_seen
            except ScaraControlError as error:
                raise_after_callback(error)
                return
            self._connected = not obstacle
            states = self._node.resolve_topic_name(self._driver.states)
            self._status.enter(WAITING, waiting_for=obstacle or f"no positions come on {states}")
        elif self._rivals_seen and self._loop.in_charge:
            self.stop(self._rivals_seen)
        elif self._intake.gave_up(self._limits.setpoint_timeout):
            self.stop("the setpoints stopped arriving in the middle of a motion")

    def _rivals(self) -> str:
        topic = self._output.topic
        if self._node.count_publishers(topic) < 2:
            return ""
        names = [one.node_name for one in self._node.get_publishers_info_by_topic(topic)]
        return f"a second node publishes commands on {topic} (publishers: {', '.join(names)})"

    def _diagnose(self) -> diagnostics.Report:
        # Repeating the status lets the planner tell a controller that has died from a slow one.
        state = self._status.state
        self._status.enter(state)
        figures = self._loop.monitor.report()
        if state == WAITING:
            return diagnostics.WARN, state, figures
        figures |= {f"estimate.{name}": value for name, value in self._output.estimates.items()}
        if state in (STOPPING, STOPPED):
            return diagnostics.ERROR, f"{state}: {self._loop.supervisor.cause}", figures
        return diagnostics.WARN if self._output.saturated else diagnostics.OK, state, figures
