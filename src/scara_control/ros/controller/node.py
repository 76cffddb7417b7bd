"""The controller node: joins the `Controller` to its topics, and watches the ROS graph for it."""

import math
import time

from rclpy.node import Node

from experiment_io.errors import InputError, RefusedError, ScaraControlError
from plant_ros.clocks import create_steady_timer, uses_sim_time
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import take_priority
from plant_ros.signals import stop_requests
from plant_ros.spinning import raise_after_callback
from plant_ros.status import StatusPublisher
from scara_control.execution.controller import Controller
from scara_control.execution.driver_checks import check_driver
from scara_control.execution.effort_output import EffortOutput
from scara_control.execution.output import Clock, Output
from scara_control.execution.sampling import Sample
from scara_control.execution.states import READY, STOPPING, WAITING
from scara_control.execution.trajectory_output import TrajectoryOutput
from scara_control.model.load import Load
from scara_control.ros.controller.effort_port import EffortPort
from scara_control.ros.controller.feedback import Feedback
from scara_control.ros.controller.motion_intake import MotionIntake
from scara_control.ros.controller.operator_panel import serve_operator
from scara_control.ros.controller.reporter import Reporter
from scara_control.ros.controller.state_relay import StateRelay
from scara_control.ros.controller.trajectory_port import TrajectoryPort
from scara_control.ros.robot_parameters import declare_payload, declare_robot
from scara_control.ros.wire import loads
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.driver import PLANT, TRAJECTORY, DriverSettings
from scara_control.settings.loop import LoopSettings
from scara_control.settings.start import StartSettings
from scara_control.settings.supervisor import SupervisorSettings

_CHECK_SECONDS, _SECONDS_OF_STANDSTILL = 0.2, 2.0
_STILL_HOLDING = (
    "nothing else holds the arm, so this controller goes on holding it. Close the brakes or "
    "deactivate the effort controller, and it ends by itself; Ctrl-C makes it look again at once"
)


class ControllerNode:
    def __init__(self, node: Node) -> None:
        self._node, robot = node, declare_robot(node)
        for note in robot.notes:
            node.get_logger().info(note)
        load = Load(declare_payload(node, robot))
        law = declare_settings(node, ControllerSettings, self._set_gains, ("kp", "kd", "ki"))
        supervisor = declare_settings(
            node, SupervisorSettings, self._set_speed, ("speed_override",)
        )
        loop, start = declare_settings(node, LoopSettings), declare_settings(node, StartSettings)
        driver = declare_settings(node, DriverSettings)
        check_driver(robot, driver)
        simulated, clock = driver.driver == PLANT, _clock_of(node)
        self._period_ns = loop.period_ns if simulated else None
        self._setpoint_timeout = supervisor.setpoint_timeout
        self._link_trouble = "the controller is starting"
        self._last_sample: Sample | None = None
        self._tickless_since = 0.0
        self._stop_requests = self._failed_handovers = 0

        output: Output
        self._port: EffortPort | TrajectoryPort
        if driver.driver == TRAJECTORY:
            self._port = TrajectoryPort(node, robot, driver)
            output = TrajectoryOutput(robot, load, driver, self._port, clock)
        else:
            self._port = EffortPort(node, robot, driver)
            output = EffortOutput(robot, load, law, self._port, clock)
        self._relay = None if simulated else StateRelay(node, robot.role_names, driver.states)
        status = StatusPublisher(
            node,
            payload=load.mass,
            load=loads.to_text(load),
            driver=driver.driver,
            override=supervisor.speed_override,
            paused=False,
        )
        self._reporter = reporter = Reporter(node, robot, status)
        self._controller = reporter.controller = controller = Controller(
            robot, load, (supervisor, driver, start), output, reporter, clock
        )
        self._intake = MotionIntake(node, robot, status, controller)
        self._feedback = Feedback(node, robot, driver, start.lockstep, clock, self._on_sample)
        serve_operator(node, status, controller, self._reset)
        create_steady_timer(node, _CHECK_SECONDS, self._check)
        priority = take_priority(
            loop.priority, node.get_namespace() if simulated else None, loop.cpu
        )
        reporter.on_status(WAITING, priority=priority)

    def wind_down(self) -> bool:
        """Stop the arm, and hold it until something else does. Return whether that is done."""
        controller, output = self._controller, self._controller.output
        self._tickless_since = self._tickless_since or time.monotonic()
        # Without ticks, a simulation's time stands still, and its arm with it.
        if (
            controller.wind_down()
            or time.monotonic() > self._tickless_since + _SECONDS_OF_STANDSTILL
        ):
            return True
        if handover := output.handover:
            if self._stop_requests != stop_requests():
                self._stop_requests = stop_requests()
                handover.hurry()
            if handover.failures and not self._failed_handovers:
                self._failed_handovers = handover.failures
                self._node.get_logger().warning(_STILL_HOLDING)
                self._reporter.on_status(controller.state, holding=True)
        # Nobody takes our commands any more, or somebody else gives them.
        return bool(self._link_trouble) and controller.state != STOPPING

    def _on_sample(self, sample: Sample) -> None:
        controller, q, self._tickless_since = self._controller, sample.position, 0.0
        is_valid = q is not None and math.isfinite(sum(q))
        if controller.state == WAITING:
            period_ns = self._period_ns or self._feedback.sampler.period_ns
            if not (is_valid and period_ns) or self._link_trouble:
                return
            try:
                controller.open(period_ns, sample)
            except ScaraControlError as error:
                self._link_trouble = str(error)
                raise_after_callback(error)
                return
        if (
            controller.is_about_to_take_charge
            and is_valid
            and isinstance(self._port, EffortPort)
            and not self._port.halt_plant(sample.stamp_ns, round(controller.limits.period_ns))
        ):
            return
        controller.tick(sample)
        if is_valid and sample is not self._last_sample:
            self._last_sample = sample
            self._reporter.count_tick(sample.time_ns)
            if self._relay:
                self._relay.add(sample.time_ns, controller.supervision.feedback.position)

    def _check(self) -> None:
        """Look for what no sample shows."""
        controller = self._controller
        try:
            trouble = self._port.not_ready_reason() or self._other_command_publishers()
        except ScaraControlError as error:
            raise_after_callback(error)
            return
        self._link_trouble = trouble
        if controller.state == WAITING or (trouble and not controller.in_charge):
            controller.wait(trouble or self._feedback.missing)
        elif trouble:
            if not controller.cause:
                controller.stop(trouble)
        elif self._intake.gave_up(self._setpoint_timeout):
            controller.stop("the setpoints stopped arriving in the middle of a motion")

    def _other_command_publishers(self) -> str:
        topic = self._port.topic
        if self._node.count_publishers(topic) < 2:
            return ""
        names = [one.node_name for one in self._node.get_publishers_info_by_topic(topic)]
        return f"a second node publishes commands on {topic} (publishers: {', '.join(names)})"

    def _reset(self) -> None:
        if self._controller.state not in (WAITING, READY) and self._link_trouble:
            raise RefusedError(self._link_trouble)
        self._controller.reset()

    def _set_gains(self, settings: ControllerSettings) -> None:
        try:
            self._controller.set_gains(settings)
        except RefusedError as error:
            raise InputError("gains", str(error)) from None

    def _set_speed(self, settings: SupervisorSettings) -> None:
        self._controller.set_speed_override(settings.speed_override)


def _clock_of(node: Node) -> Clock:
    """The ROS clock, without the cost of asking rclpy where that is the system's."""
    clock = node.get_clock()
    return (lambda: int(clock.now().nanoseconds)) if uses_sim_time(node) else time.time_ns
