"""One node for any simulated plant, in real time or in lockstep.

Each state goes out with a stamp, which a controller echoes in its command. The tick from that
state is integrated one period later on the clock or, if the echo is late, when it arrives. In
lockstep it is integrated as soon as the echo arrives. So both compute what the offline loop does.

A plant that is told never to wait, or whose controller echoes no stamps, takes the newest command
instead, as hardware would. When commands stop in real time, the brakes close.
"""

import math
import time
from dataclasses import dataclass
from typing import Protocol

from rclpy.node import Node
from sensor_msgs.msg import JointState

from experiment_io.errors import RunFaultError
from experiment_io.settings import setting
from lagrange_dynamics.stops import Vector
from plant_ros import qos
from plant_ros.clocks import ClockPublisher, create_steady_timer, uses_sim_time
from plant_ros.command_watch import RoundTripMeter, Watchdog
from plant_ros.diagnostics import OK, WARN, Diagnostics, Report
from plant_ros.horizon import Horizon
from plant_ros.joint_states import JointReader
from plant_ros.joint_wire import JointDecoder, JointEncoder
from plant_ros.pacing import Pace, wall_clock
from plant_ros.parameters import declare_settings
from plant_ros.plant_feedback import Feedback
from plant_ros.plant_log import PlantLogWriter
from plant_ros.scheduling import take_priority
from plant_ros.spinning import raise_after_callback
from plant_ros.status import StatusPublisher

BRAKED, COASTING, RUNNING = "braked", "coasting", "running"

_VIEWER_PERIOD_NS = 20_000_000
# When asked to end, a plant outlasts its controller, but not `ros2 launch`'s patience.
_SECONDS_OF_QUIET, _SECONDS_TO_OUTLAST = 0.3, 4.0
# A node that sets a horizon has a low priority, so it gets this many times a command's wait.
_HORIZON_WAITS = 10


@dataclass(frozen=True)
class TimingSettings:
    lockstep: bool = setting(
        False, "Step when a command echoes the state's stamp, not on the clock"
    )
    max_wait: float = setting(
        2.0, "How long the plant waits for a late command, in s; 0 never waits", minimum=0
    )
    command_timeout: float = setting(
        0.1, "How long the last command holds before the brakes close, in s; 0 for ever", minimum=0
    )
    max_catch_up: float = setting(
        0.02, "The most time that a plant makes up for after it was held up, in s", minimum=0
    )
    publish_clock: bool = setting(False, "Publish the plant's time on /clock")
    clock_rate: float = setting(
        100.0, "Messages on /clock for each simulated second", minimum=1, maximum=5000
    )


class SimulatedPlant(Protocol):
    """What the node needs of a plant. `lagrange_dynamics.plant.Plant` is one.

    A plant with sensors also has ``sense()``, which returns a position, and a velocity or None.
    One whose commands do not name its joints has ``input_names``, and one that moves on without
    commands has a false ``has_brakes``.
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
        self._node, self._plant = node, plant
        self._timing = timing = declare_settings(node, TimingSettings)
        self._lockstep = timing.lockstep
        self._watchdog, self._patience = Watchdog(timing.command_timeout), Watchdog(timing.max_wait)
        self._meter = RoundTripMeter()
        self._command: Vector | None = None
        self._applied = (0.0,) * len(plant.names)
        self._round_trip = math.nan
        # Whether the controller echoes stamps, has answered the newest state, and is holding us up.
        self._in_step = self._answered = self._overdue = False
        self._commanded_at, self._ending_at = -math.inf, math.inf
        self._cause = ""
        self._idle_state = BRAKED if getattr(plant, "has_brakes", True) else COASTING
        self._checked_tick = -1
        self._viewed_ns = self._reported_skip_ns = 0
        self._view = JointEncoder(plant.names)

        self._clock = ClockPublisher(node, timing.clock_rate) if timing.publish_clock else None
        follows_clock = uses_sim_time(node) and not timing.publish_clock
        self._now_ns = self._ros_time_ns if follows_clock else wall_clock()
        self._feedback = self._open_feedback(node)
        self._viewers = node.create_publisher(JointState, "joint_states", qos.STREAM)
        self._log = PlantLogWriter(node, plant.names)
        self._listen(node)
        self._horizon = Horizon(node, _HORIZON_WAITS * timing.max_wait, self._step_if_answered)
        # A lockstep loop never waits, so at real-time priority it would starve the machine.
        priority = take_priority(0 if self._lockstep else priority, node.get_namespace(), cpu)
        self._status = StatusPublisher(
            node,
            lockstep=self._lockstep,
            max_wait=timing.max_wait,
            priority=priority,
            period_ns=plant.period_ns,
            **details,
        )
        self._status.enter(self._idle_state)
        Diagnostics(node, self._report)

        self._pace = Pace(plant.period_ns, self._now_ns)
        self._most_due = 1 + int(timing.max_catch_up * 1e9 / plant.period_ns)
        if not self._lockstep:
            create_steady_timer(node, plant.period_ns / 1e9, self._on_tick)
        create_steady_timer(node, _VIEWER_PERIOD_NS / 1e9, self._on_idle_check)

    def wind_down(self) -> bool:
        """Return whether the process may end. A controller may be braking on the same signal."""
        self._ending_at = min(self._ending_at, time.monotonic() + _SECONDS_TO_OUTLAST)
        return not self._is_driven() or time.monotonic() > self._ending_at

    @property
    def _stamp_ns(self) -> int:
        return self._pace.stamp_ns(self._plant.tick)

    def _ros_time_ns(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)

    def _is_driven(self) -> bool:
        return time.monotonic() < self._commanded_at + _SECONDS_OF_QUIET

    def _open_feedback(self, node: Node) -> Feedback:
        return Feedback(node, self._plant.names)

    def _listen(self, node: Node) -> None:
        """Open whatever sets the plant in motion."""
        names = getattr(self._plant, "input_names", self._plant.names)
        self._reader = JointReader(node, "joint_commands", names)
        self._decoder = JointDecoder(names)
        node.create_subscription(
            JointState, "joint_commands", self._on_command, qos.STREAM, raw=True
        )

    def _on_command(self, data: bytes) -> None:
        stamp_ns, _, _, effort = self._decoder.decode(data)
        answers = stamp_ns == self._feedback.stamp_ns
        if effort is None or not all(map(math.isfinite, effort)):
            self._reader.warn("effort")
        elif answers or not self._lockstep:
            if self._timing.max_wait and not (self._in_step or self._lockstep):
                self._in_step = self._pace.is_stamp(stamp_ns, self._plant.tick)
            self._obey(effort, answers)

    def _obey(self, effort: Vector, answers: bool) -> None:
        if self._command is None:
            self._release()
            if self._in_step and not answers:
                self._send_feedback()
        self._command, self._commanded_at = effort, time.monotonic()
        self._watchdog.feed()
        if answers:
            self._answered = True
            self._patience.feed()
            if not self._overdue:
                self._round_trip = time.perf_counter() - self._feedback.sent_at
            if self._lockstep:
                self._step_if_answered()
            elif self._overdue:
                self._on_tick()
        # Those who wake up for this then have the rest of the tick to themselves.
        self._serve_observers()

    def _step_if_answered(self) -> None:
        if self._lockstep and self._answered and self._ticks_left() != 0:
            self._advance(1)

    def _ticks_left(self) -> int | None:
        if self._ending_at < math.inf:
            return None
        return self._horizon.ticks_left(self._stamp_ns, self._plant.period_ns)

    def _release(self) -> None:
        self._cause = ""
        self._status.enter(RUNNING, cause="")

    def _brake(self, cause: str) -> None:
        self._command, self._cause = None, cause
        self._in_step = self._overdue = False
        self._status.enter(self._idle_state, cause=cause)

    def _ticks_due(self) -> int:
        return self._pace.ticks_due(self._plant.tick)

    def _on_tick(self) -> None:
        # Nobody had a state to answer during a hold-up, so an old effort must not act for long.
        most = None if self._status.state == BRAKED else self._most_due
        if (left := self._ticks_left()) is not None:
            most = min(left, self._most_due)
        if (due := self._pace.ticks_due(self._plant.tick, most)) <= 0:
            return
        if self._in_step:
            ticks, per_state = 0, self._feedback.ticks_per_state
            if self._answered:
                ticks = min(due, per_state - self._plant.tick % per_state)
                self._advance(ticks)
            self._overdue = due > ticks
            return
        if self._command is not None and self._watchdog.expires_after(due * self._plant.period_ns):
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
            self._answered = False
            self._send_feedback()

    def _step(self, round_trip: float) -> None:
        plant = self._plant
        stamp_ns, state = self._stamp_ns, plant.position + plant.velocity
        try:
            self._applied = plant.step(self._command)
        except RunFaultError as error:
            self._ending_at = -math.inf
            raise_after_callback(error)
        self._log.append(stamp_ns, round_trip, state + self._applied)

    def _on_idle_check(self) -> None:
        if time.monotonic_ns() - self._viewed_ns > 1.5 * _VIEWER_PERIOD_NS:
            self._serve_observers()
        stands_still, self._checked_tick = self._checked_tick == self._plant.tick, self._plant.tick
        if stands_still and (self._lockstep or self._overdue or self._ticks_left() == 0):
            # One lost state, or in lockstep a controller that starts late, would stall us for good.
            self._send_feedback()
            if self._overdue and self._patience.expires_after(_VIEWER_PERIOD_NS):
                self._stop_waiting()

    def _stop_waiting(self) -> None:
        self._in_step = self._overdue = False
        self._patience.feed()
        if self._timing.command_timeout and not self._is_driven():
            self._brake(f"no valid command for {self._timing.max_wait:g} s")

    def _serve_observers(self) -> None:
        if self._log.has_full_batch:
            # Before the log, so that whoever has a tick also knows how much was skipped until then.
            if self._pace.skipped_ns != self._reported_skip_ns:
                self._reported_skip_ns = self._pace.skipped_ns
                self._status.enter(self._status.state, at_ns=self._stamp_ns, **self._time_figures())
            self._log.publish_full_batches()
        now_ns, plant = time.monotonic_ns(), self._plant
        if now_ns - self._viewed_ns >= _VIEWER_PERIOD_NS:
            self._viewed_ns = now_ns
            # Stamped by the viewers' clock: robot_state_publisher drops stamps that stand still.
            stamp_ns = self._stamp_ns if self._clock else self._now_ns()
            state = self._view.encode(stamp_ns, plant.position, plant.velocity, self._applied)
            self._viewers.publish(state)

    def _send_feedback(self) -> None:
        sense = getattr(self._plant, "sense", None)
        q, v = sense() if sense else (self._plant.position, self._plant.velocity)
        if self._clock:
            self._clock.update(self._stamp_ns)
        self._feedback.send(self._stamp_ns, q, v, self._applied)

    def _time_figures(self) -> dict[str, object]:
        return {
            "late_ticks": self._meter.late_ticks,
            "skipped_s": self._pace.skipped_ns / 1e9,
            "real_time_factor": self._pace.real_time_factor(self._plant.tick),
        }

    def _report(self) -> Report:
        figures = self._meter.figures() | self._time_figures()
        if self._cause:
            return WARN, f"{self._idle_state}: {self._cause}", figures
        return OK, self._status.state, figures
