"""One node for any simulated plant, in real time or in lockstep.

Each state goes out with a stamp, which a controller echoes in its command. The tick from that
state is integrated one period later on the wall clock, with the newest command; in lockstep it is
integrated as soon as the echo arrives. A real-time run without a late tick therefore computes
exactly what a lockstep run does. When commands stop in real time, the brakes close.
"""

import math
import time
from dataclasses import dataclass
from typing import Protocol

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import JointState

from experiment_io.errors import RunFaultError
from experiment_io.settings import setting
from lagrange_dynamics.stops import Vector
from plant_ros import qos
from plant_ros.command_watch import AnswerMeter, Watchdog
from plant_ros.diagnostics import OK, WARN, Diagnostics, Report
from plant_ros.joint_states import JointReader
from plant_ros.joint_wire import JointDecoder, JointEncoder
from plant_ros.parameters import declare_settings
from plant_ros.plant_feedback import Feedback
from plant_ros.plant_log import PlantLogWriter
from plant_ros.scheduling import take_priority
from plant_ros.spinning import raise_after_callback
from plant_ros.status import StatusPublisher

BRAKED, RUNNING = "braked", "running"

_VIEWER_PERIOD_NS = 20_000_000


@dataclass(frozen=True)
class TimingSettings:
    lockstep: bool = setting(
        False, "Step when a command echoes the state's stamp, not on the clock"
    )
    command_timeout: float = setting(
        0.1, "How long the last command holds before the brakes close, in s; 0 for ever", minimum=0
    )
    max_catch_up: float = setting(
        0.02, "The most time that a plant makes up for after it was held up, in s", minimum=0
    )


class SimulatedPlant(Protocol):
    """What the node needs of a plant. `lagrange_dynamics.plant.Plant` is one.

    A plant with sensors also has ``sense()``, which returns a position, and a velocity or None.
    """

    names: list[str]
    period_ns: int
    tick: int
    position: Vector
    velocity: Vector

    def step(self, effort: Vector | None) -> Vector:
        """Advance ``tick`` by one under the newest command, if any. Return the effort applied."""


class PlantNode:
    """Runs ``plant``, braked while no valid commands come. ``details`` go into its status."""

    def __init__(
        self,
        node: Node,
        plant: SimulatedPlant,
        priority: int,
        *,
        cpu: int | None = None,
        **details: object,
    ) -> None:
        self._plant = plant
        self._clock = node.get_clock()
        self._timing = declare_settings(node, TimingSettings)
        self._lockstep = self._timing.lockstep
        self._watchdog, self._meter = Watchdog(self._timing.command_timeout), AnswerMeter()
        self._command: Vector | None = None
        self._applied = (0.0,) * len(plant.names)
        self._round_trip = math.nan
        self._cause = ""
        self._checked_tick = -1
        self._viewed_ns = self._skipped_ns = 0
        self._view = JointEncoder(plant.names)

        self._feedback = self._open_feedback(node)
        self._viewers = node.create_publisher(JointState, "joint_states", qos.STREAM)
        self._log = PlantLogWriter(node, plant.names)
        self._listen(node)
        # A lockstep loop never waits, so at real-time priority it would starve the machine.
        priority = take_priority(0 if self._lockstep else priority, node.get_namespace(), cpu)
        self._status = StatusPublisher(
            node, lockstep=self._lockstep, priority=priority, period_ns=plant.period_ns, **details
        )
        self._status.enter(BRAKED)
        Diagnostics(node, self._report)

        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._epoch_ns: int = self._clock.now().nanoseconds
        self._started_ns = time.monotonic_ns()
        if not self._lockstep:
            node.create_timer(plant.period_ns / 1e9, self._on_tick, clock=steady)
        node.create_timer(_VIEWER_PERIOD_NS / 1e9, self._on_idle_check, clock=steady)

    @property
    def _stamp_ns(self) -> int:
        return self._epoch_ns + self._plant.tick * self._plant.period_ns

    def _open_feedback(self, node: Node) -> Feedback:
        return Feedback(node, self._plant.names)

    def _listen(self, node: Node) -> None:
        """Open whatever sets the plant in motion."""
        self._reader = JointReader(node, "joint_commands", self._plant.names)
        self._decoder = JointDecoder(self._plant.names)
        node.create_subscription(
            JointState, "joint_commands", self._on_command, qos.STREAM, raw=True
        )

    def _take_label(self, label: str) -> None:
        """Take a valid command's ``frame_id``, before the step that uses the command."""

    def _on_command(self, data: bytes) -> None:
        stamp_ns, label, _, _, effort = self._decoder.decode(data)
        answers = stamp_ns == self._feedback.stamp_ns
        if effort is None or not all(map(math.isfinite, effort)):
            self._reader.warn("effort")
        elif answers or not self._lockstep:
            self._take_label(label)
            self._obey(effort, answers)

    def _obey(self, effort: Vector, answers: bool) -> None:
        if self._command is None:
            self._release()
        self._command = effort
        self._watchdog.feed()
        if answers:
            self._round_trip = time.perf_counter() - self._feedback.sent_at
        if self._lockstep:
            self._advance(1)
        # Those who wake up for this then have the rest of the tick to themselves.
        self._serve_observers()

    def _release(self) -> None:
        self._cause = ""
        self._status.enter(RUNNING, cause="")

    def _brake(self, cause: str) -> None:
        self._command, self._cause = None, cause
        self._status.enter(BRAKED, cause=cause)

    def _ticks_due(self) -> int:
        elapsed_ns = time.monotonic_ns() - self._started_ns - self._skipped_ns
        return elapsed_ns // self._plant.period_ns - self._plant.tick

    def _on_tick(self) -> None:
        if (due := self._ticks_due()) <= 0:
            return
        period_ns = self._plant.period_ns
        if self._command is not None:
            # The controller had no state to answer, so an old effort must not act for long.
            most = 1 + int(self._timing.max_catch_up * 1e9 / period_ns)
            if due > most:
                self._skipped_ns, due = self._skipped_ns + (due - most) * period_ns, most
                self._status.enter(self._status.state, skipped_s=self._skipped_ns / 1e9)
            if self._watchdog.expires_after(due * period_ns):
                self._brake(f"no valid command for {self._timing.command_timeout:g} s")
        self._advance(due)

    def _advance(self, ticks: int) -> None:
        """Step, more than once if we were held up: a real arm would not have waited either."""
        state_due = False
        for _ in range(ticks):
            self._step(self._round_trip)
            if self._plant.tick % self._feedback.ticks_per_state == 0:
                if self._command is not None:
                    self._meter.add(self._round_trip)
                state_due, self._round_trip = True, math.nan
        if state_due:
            self._send_feedback()

    def _step(self, round_trip: float) -> None:
        plant = self._plant
        stamp_ns, state = self._stamp_ns, plant.position + plant.velocity
        try:
            self._applied = plant.step(self._command)
        except RunFaultError as error:
            raise_after_callback(error)
        self._log.append(stamp_ns, round_trip, state + self._applied)

    def _on_idle_check(self) -> None:
        if time.monotonic_ns() - self._viewed_ns > 1.5 * _VIEWER_PERIOD_NS:
            self._serve_observers()
        # In lockstep one lost state, or a controller that starts late, would stall us for good.
        if self._lockstep and self._checked_tick == self._plant.tick:
            self._send_feedback()
        self._checked_tick = self._plant.tick

    def _serve_observers(self) -> None:
        self._log.publish_full_batches()
        now_ns, plant = time.monotonic_ns(), self._plant
        if now_ns - self._viewed_ns >= _VIEWER_PERIOD_NS:
            self._viewed_ns = now_ns
            # Stamped by the wall clock: robot_state_publisher drops stamps that stand still.
            stamp_ns = self._clock.now().nanoseconds
            state = self._view.encode(stamp_ns, plant.position, plant.velocity, self._applied)
            self._viewers.publish(state)

    def _send_feedback(self) -> None:
        sense = getattr(self._plant, "sense", None)
        q, v = sense() if sense else (self._plant.position, self._plant.velocity)
        self._feedback.send(self._stamp_ns, q, v, self._applied)

    def _report(self) -> Report:
        figures = self._meter.figures() | {"skipped_s": self._skipped_ns / 1e9}
        if self._cause:
            return WARN, f"{BRAKED}: {self._cause}", figures
        return OK, self._status.state, figures
