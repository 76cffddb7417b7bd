"""What the controller publishes beside its commands: status, log, gripper and diagnostics."""

import gc
import time

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import String

from experiment_io.errors import ScaraControlError
from plant_ros import diagnostics, qos
from plant_ros.status import FAULT, StatusPublisher
from scara_control.execution.controller import Controller
from scara_control.execution.states import STOPPED, STOPPING, WAITING
from scara_control.model.kinematics import Vector
from scara_control.model.load import Event
from scara_control.model.robot import Robot
from scara_control.ros.wire import events, loads
from scara_control.ros.wire.controller_log import ControllerLogWriter
from scara_control.ros.wire.topics import EVENTS_DONE_TOPIC, OUTPUTS_SET_TOPIC


class Reporter:
    """The controller's listener. Rate, latency and error are since the last diagnostics."""

    controller: Controller

    def __init__(self, node: Node, robot: Robot, status: StatusPublisher) -> None:
        self._names, self._status, self._logger = robot.role_names, status, node.get_logger()
        self._log = ControllerLogWriter(node)
        self._gripper = node.create_publisher(String, "gripper", qos.QUEUE)
        self._done = node.create_publisher(DiagnosticStatus, EVENTS_DONE_TOPIC, qos.QUEUE)
        node.create_subscription(DiagnosticStatus, OUTPUTS_SET_TOPIC, self._on_set, qos.QUEUE)
        self._motion = self._events = 0
        self._ticks = self._late = self._saturated = self._last_ns = 0
        self._waiting_for = ""
        self._warnings: tuple[str, ...] = ()
        self._errors: list[float]
        self._restart()
        diagnostics.Diagnostics(node, self._diagnose)

    def on_status(self, state: str, **values: object) -> None:
        controller, output = self.controller, self.controller.output
        if "start_ns" in values:
            self._motion, self._events = int(str(values["motion"])), 0
            self._log.begin(self._motion, output.estimates)
            # The torque loop makes no cyclic garbage, but a collection would take several ticks.
            if output.holds_the_arm:
                gc.disable()
        elif "ticks" in values:
            self._log.flush()
            gc.enable()
        if values.get(FAULT) and state == STOPPING:
            self._logger.error(f"stopping: {values[FAULT]}")
        if values.get("waiting_for", self._waiting_for) != self._waiting_for:
            self._waiting_for = str(values["waiting_for"])
            self._logger.info(f"waiting: {self._waiting_for}" if self._waiting_for else "ready")
        if output.warnings != self._warnings and not output.busy:
            self._warnings = output.warnings
            for warning in output.warnings:
                self._logger.warning(warning)
        self._status.enter(state, load=loads.to_text(controller.load), **output.facts, **values)

    def on_refusal(self, error: ScaraControlError, motion: int) -> None:
        self._status.refuse(error, motion=motion)

    def on_event(self, event: Event) -> None:
        if event.gripper is not None:
            self._gripper.publish(String(data=event.gripper))
        self._events += 1
        self._done.publish(events.done_message(self._motion, self._events, event))
        if event.outputs:
            self.controller.output_watch.expect(self._motion, self._events)

    def on_row(self, row: Vector) -> None:
        self._log.append(row)

    def count_tick(self, time_ns: int) -> None:
        """Count a state that has been answered. Latency holds only if both clocks agree."""
        controller = self.controller
        period_ns, state = controller.limits.period_ns, controller.supervision
        missed = max(round((time_ns - self._last_ns) / period_ns) - 1, 0) if self._last_ns else 0
        self._last_ns = time_ns
        self._ticks += 1 + missed
        self._late += missed + (controller.latency_ns > period_ns)
        self._saturated += controller.output.saturated
        self._latencies.append(controller.latency_ns)
        errors = zip(self._errors, state.feedback.position, state.setpoint.position, strict=False)
        self._errors = [max(largest, abs(q - qd)) for largest, q, qd in errors]

    def _on_set(self, message: DiagnosticStatus) -> None:
        if done := events.read_done(message):
            self.controller.output_watch.confirm(*done[:2])

    def _diagnose(self) -> diagnostics.Report:
        controller, latencies = self.controller, self._latencies or [0]
        # Repeating the status lets the planner tell a controller that has died from a slow one.
        self.on_status(state := controller.state)
        figures: dict[str, object] = {
            "rate_hz": round(len(self._latencies) / (time.monotonic() - self._since), 1),
            "latency_mean_s": round(sum(latencies) / len(latencies) / 1e9, 6),
            "latency_max_s": max(latencies) / 1e9,
            "ticks": self._ticks,
            "late_ticks": self._late,
            "saturated_ticks": self._saturated,
        }
        for name, error in zip(self._names, self._errors, strict=True):
            figures[f"tracking_error.{name}"] = f"{error:.3g}"
        self._restart()
        if state == WAITING:
            return diagnostics.WARN, state, figures
        figures |= {f"estimate.{name}": x for name, x in controller.output.estimates.items()}
        if state in (STOPPING, STOPPED):
            return diagnostics.ERROR, f"{state}: {controller.cause}", figures
        return diagnostics.WARN if controller.output.saturated else diagnostics.OK, state, figures

    def _restart(self) -> None:
        self._since = time.monotonic()
        self._latencies: list[int] = []
        self._errors = [0.0] * len(self._names)
