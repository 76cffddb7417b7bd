"""The controller's tick: from a sample through the supervisor to the output, and the log."""

import gc
import math
import time
from collections import deque
from collections.abc import Sequence

from rclpy.node import Node
from std_msgs.msg import String

from experiment_io.errors import RefusedError
from plant_ros import qos
from plant_ros.status import READY, StatusPublisher
from scara_control.control import supervision
from scara_control.control.estimation import VelocityEstimator
from scara_control.control.supervisor import SETTLE_SECONDS, Supervisor, make_rules
from scara_control.model.kinematics import REST, Vector
from scara_control.model.load import Event, Load
from scara_control.model.robot import Robot
from scara_control.ros.controller.feedback import Sample
from scara_control.ros.controller.loop_monitor import LoopMonitor
from scara_control.ros.controller.motion_intake import Order
from scara_control.ros.controller.output import Output
from scara_control.ros.wire.controller_log import ControllerLogWriter
from scara_control.ros.wire.load_label import to_label
from scara_control.ros.wire.states import MOVING, STOPPED, STOPPING
from scara_control.settings.supervisor import SupervisorSettings

# Where velocities are only watched they are smoothed, since drivers may repeat a position so long.
_COARSE_NS = 8_000_000
_UNKNOWN: Vector = (math.nan,) * 4


class SupervisedLoop:
    """Unless it is ``in_charge`` of the arm, it only watches, and others may move the arm."""

    def __init__(
        self,
        node: Node,
        robot: Robot,
        load: Load,
        output: Output,
        status: StatusPublisher,
        settings: SupervisorSettings,
        lockstep: bool,
    ) -> None:
        self.in_charge = False
        self.monitor = LoopMonitor(robot)
        self.measured: Vector | None = None
        self._robot, self._load, self._output, self._status = robot, load, output, status
        self._settings, self._lockstep, self._logger = settings, lockstep, node.get_logger()
        self._constants = {load: robot.constants(load)}
        self._log = ControllerLogWriter(node)
        self._gripper = node.create_publisher(String, "gripper", qos.QUEUE)
        self._events: deque[Event] = deque()
        self._now_ns = self._measured_ns = 0
        self._start_ns: int | None = None
        self._stopped_ns: int | None = None

    def open(self, period_ns: int, q: Vector, now_ns: int) -> None:
        output, robot = self._output, self._robot
        output.open(period_ns)
        rules = make_rules(
            robot, self._settings, period_ns, lag=output.lag, has_brakes=output.simulated
        )
        self.supervisor = Supervisor(robot, rules, self._constants[self._load], q)
        self._estimator = VelocityEstimator(
            period_ns if output.holds_the_arm else max(period_ns, _COARSE_NS)
        )
        self._estimator.reset(q)
        self._now_ns = self._measured_ns = now_ns

    def prepare(self, event: Event) -> None:
        """Do the slow part of an event ahead of time."""
        if event.assumed is not None and event.assumed not in self._constants:
            self._constants[event.assumed] = self._robot.constants(event.assumed)
        self._output.prepare(event)

    def take_charge(self, q: Vector) -> None:
        self.supervisor.hold(q)
        self.in_charge = True

    def start(self, order: Order, sample: Sample, tolerance: float) -> None:
        """Have the next `tick`, which must be for ``sample``, begin the motion."""
        q = sample.position
        assert q is not None
        for joint, first, measured in zip(
            self._robot.joints, order.reference.first, q, strict=True
        ):
            if not abs(first - measured) <= tolerance:
                cause = f"joint {joint.name} is at {measured:.4f}, and the motion starts at"
                raise RefusedError(f"{cause} {first:.4f} {joint.unit}")
        self.supervisor.check_idle()
        if not self.in_charge:
            self.take_charge(q)
        self.supervisor.follow(order.reference)
        self._output.begin(self.supervisor, q)
        self._events, self._motion = deque(order.events), order.motion
        self._start_ns = self._now_ns = max(sample.time_ns, self._now_ns)
        # The loop makes no cyclic garbage, but a collection over a long motion would take ticks.
        gc.disable()
        self._log.begin(order.motion, self._output.estimates)

    def tick(self, sample: Sample) -> None:
        supervisor, output = self.supervisor, self._output
        elapsed_ns = max(sample.time_ns - self._now_ns, 0)
        self._now_ns += elapsed_ns
        q, v = sample.position, self._velocity(sample)
        due: Sequence[Event] = ()
        effort = _UNKNOWN
        if self.in_charge:
            supervisor.step(elapsed_ns, q, v, output.saturated)
            due = self._apply_events() if self._events else ()
            effort = output.command(supervisor, sample, v)
        latency_ns = time.time_ns() - sample.sent_ns

        # The command is on its way, so what follows does not delay it.
        state = supervisor.state
        for event in due:
            if event.gripper is not None:
                self._gripper.publish(String(data=event.gripper))
        if self._start_ns is not None:
            values = (latency_ns, *(q or _UNKNOWN), *v, *effort, *output.estimates.values())
            self._log.append(self._now_ns - self._start_ns, state.clock, values)
        if self.measured:
            self.monitor.add(elapsed_ns, supervisor.rules.period_ns, latency_ns, output.saturated)
            if self.in_charge:
                self.monitor.add_error(self.measured, state.setpoint.position)
        self.report()

    def report(self) -> None:
        """Bring the status up to date with the supervisor."""
        mode, shown = self.supervisor.state.mode, self._status.state
        if self._start_ns is not None and shown == READY:
            shown = MOVING
            self._status.enter(MOVING, motion=self._motion, start_ns=self._start_ns, ticks="")
        if mode == supervision.HOLDING:
            if shown == MOVING and self._output.arrived:
                self._end(READY)
        elif mode > supervision.MOVING and shown != STOPPED:
            if shown != STOPPING:
                self._logger.error(f"stopping: {self.supervisor.cause}")
                self._status.enter(STOPPING, fault=self.supervisor.cause)
            if mode > supervision.STOPPING:
                self._stopped_ns = self._stopped_ns or self._now_ns
                settled = self._now_ns - self._stopped_ns >= SETTLE_SECONDS * 1e9
                # A lockstep plant that gets no commands lets no more time pass.
                silent = self._lockstep and mode == supervision.RELEASED
                if (settled and self._output.arrived) or silent or not self.in_charge:
                    self._end(STOPPED)

    def reset(self) -> None:
        if self._status.state == STOPPING:
            raise RefusedError("the arm is still stopping")
        if self._status.state == STOPPED and self.measured:
            self._output.reset(self.measured)
        self.supervisor.reset(self.measured)
        if self._status.state == STOPPED:
            self._status.enter(READY, fault="")

    def _velocity(self, sample: Sample) -> Vector:
        q = self.measured = sample.position
        if q is None or not math.isfinite(sum(q)):
            self.measured = None
            return REST
        elapsed_ns, self._measured_ns = sample.time_ns - self._measured_ns, sample.time_ns
        reported = sample.velocity
        if self._output.simulated and math.isfinite(sum(reported)):
            return reported
        expected = self.supervisor.state.setpoint.acceleration
        estimate = self._estimator.update(q, elapsed_ns / 1e9, expected)
        # A driver without velocities may report NaN, or 0 for ever.
        return tuple(
            [r if r and math.isfinite(r) else e for r, e in zip(reported, estimate, strict=True)]
        )

    def _apply_events(self) -> list[Event]:
        state, due = self.supervisor.state, []
        # After a stop the gripper is left as it is.
        while self._events and state.mode <= supervision.MOVING:
            if self._events[0].time > state.clock.path_ns / 1e9:
                break
            due.append(event := self._events.popleft())
            self._output.apply(event)
            if event.assumed is not None:
                self._load = event.assumed
                self.supervisor.dynamics = self._constants[event.assumed]
        return due

    def _end(self, state: str) -> None:
        self._log.flush()
        gc.enable()
        self._start_ns = self._stopped_ns = None
        self._events.clear()
        self.in_charge = self.in_charge and self._output.holds_the_arm
        self._status.enter(state, ticks=self._log.ticks, load=to_label(self._load))
