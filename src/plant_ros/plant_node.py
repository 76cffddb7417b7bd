"""One node for any simulated plant, in real time or in lockstep.

Each state goes out with a stamp, which a controller echoes in its command. The tick from that
state is integrated one period later on the wall clock, with the newest command; in lockstep it is
integrated as soon as the echo arrives. A real-time run without a late tick therefore computes
exactly what a lockstep run does.
"""

import array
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
from plant_ros.joint_states import JointReader
from plant_ros.parameters import declare_settings
from plant_ros.plant_log import PlantLogWriter
from plant_ros.scheduling import take_priority
from plant_ros.spinning import raise_after_callback
from plant_ros.stamps import set_stamp, to_nanoseconds
from plant_ros.status import StatusPublisher

BRAKED, RUNNING = "braked", "running"

_VIEWER_PERIOD_NS = 20_000_000


@dataclass(frozen=True)
class TimingSettings:
    lockstep: bool = setting(
        False, "Step when a command echoes the state's stamp, not on the clock"
    )


class SimulatedPlant(Protocol):
    """What the node needs of a plant. `lagrange_dynamics.plant.Plant` is one."""

    names: list[str]
    period_ns: int
    tick: int
    position: Vector
    velocity: Vector

    def step(self, effort: Vector | None) -> Vector:
        """Advance ``tick`` by one under the newest command, if any. Return the effort applied."""


class PlantNode:
    """Runs ``plant``, braked until the first valid command. ``details`` go into its status."""

    def __init__(self, node: Node, plant: SimulatedPlant, priority: int, **details: object) -> None:
        self._plant = plant
        self._clock = node.get_clock()
        self._lockstep = declare_settings(node, TimingSettings).lockstep
        self._command: tuple[float, ...] | None = None
        self._applied = (0.0,) * len(plant.names)
        self._round_trip = math.nan
        self._sent_at = 0.0
        self._checked_tick = -1
        self._viewed_ns = 0
        self._message = JointState(name=plant.names)

        self._feedback = node.create_publisher(JointState, "joint_feedback", qos.STREAM)
        self._viewers = node.create_publisher(JointState, "joint_states", qos.STREAM)
        self._log = PlantLogWriter(node, plant.names)
        self._listen(node)
        # A lockstep loop never waits, so at real-time priority it would starve the machine.
        priority = 0 if self._lockstep else take_priority(priority, node.get_namespace())
        self._status = StatusPublisher(
            node, lockstep=self._lockstep, priority=priority, period_ns=plant.period_ns, **details
        )
        self._status.enter(BRAKED)

        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._epoch_ns: int = self._clock.now().nanoseconds
        self._started_ns = time.monotonic_ns()
        if not self._lockstep:
            node.create_timer(plant.period_ns / 1e9, self._on_tick, clock=steady)
        node.create_timer(_VIEWER_PERIOD_NS / 1e9, self._on_idle_check, clock=steady)

    @property
    def _stamp_ns(self) -> int:
        return self._epoch_ns + self._plant.tick * self._plant.period_ns

    def _listen(self, node: Node) -> None:
        """Open whatever sets the plant in motion."""
        self._reader = JointReader(node, "joint_commands", self._plant.names)
        node.create_subscription(JointState, "joint_commands", self._on_command, qos.STREAM)

    def _on_command(self, message: JointState) -> None:
        answers = to_nanoseconds(message.header.stamp) == self._stamp_ns
        effort = self._reader.read(message, "effort")
        if effort is None or (self._lockstep and not answers):
            return
        if self._command is None:
            self._status.enter(RUNNING)
        self._command = effort
        if answers:
            self._round_trip = time.perf_counter() - self._sent_at
        if self._lockstep:
            self._advance(1)
        # Those who wake up for this then have the rest of the tick to themselves.
        self._serve_observers()

    def _ticks_due(self) -> int:
        return (time.monotonic_ns() - self._started_ns) // self._plant.period_ns - self._plant.tick

    def _on_tick(self) -> None:
        if (due := self._ticks_due()) > 0:
            self._advance(due)

    def _advance(self, ticks: int) -> None:
        """Step, more than once if we were held up: a real arm would not have waited either."""
        for _ in range(ticks):
            self._step(self._round_trip)
            self._round_trip = math.nan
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
        now_ns = time.monotonic_ns()
        if now_ns - self._viewed_ns >= _VIEWER_PERIOD_NS:
            self._viewed_ns = now_ns
            # Stamped by the wall clock: robot_state_publisher drops stamps that stand still.
            self._viewers.publish(self._state(self._clock.now().nanoseconds))

    def _send_feedback(self) -> None:
        self._sent_at = time.perf_counter()
        self._feedback.publish(self._state(self._stamp_ns))

    def _state(self, stamp_ns: int) -> JointState:
        message = self._message
        set_stamp(message.header.stamp, stamp_ns)
        message.position = array.array("d", self._plant.position)
        message.velocity = array.array("d", self._plant.velocity)
        message.effort = array.array("d", self._applied)
        return message
