"""The controller's feedback: joints by name, a time for each sample, and a pulse without one."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import JointState

from plant_ros import qos
from plant_ros.joint_states import JointReader
from plant_ros.joint_wire import JointDecoder
from scara_control.execution.sampling import SampleClock
from scara_control.model.kinematics import Vector, padded
from scara_control.model.vectors import advance

_WATCH_SECONDS, _PULSE_SECONDS = 0.025, 0.002
# A simulated arm that is held up does not move on, so a busy computer is no fault of its feedback.
_WATCH_SECONDS_IN_SIMULATION = 0.5
_OLDEST_NS = 20_000_000
# A driver may repeat a reading this long, while its bus is slower than its loop.
_LONGEST_REPEAT_NS = 25_000_000
# At this speed, in m/s or rad/s, a reading that stays the same is not of an arm at rest.
_LEAST_SPEED = 1e-4


class Sample(NamedTuple):
    """Vectors are of four joints in role order. A value that the driver lacks is NaN."""

    time_ns: int
    stamp_ns: int
    # On our clock: the stamp where that is plausible, and else the arrival.
    sent_ns: int
    # None for a pulse, which stands in for feedback that has not come.
    position: Vector | None
    velocity: Vector
    effort: Vector


class Feedback:
    """Calls ``on_sample`` for each state. In lockstep time stands still, so there are no pulses."""

    def __init__(
        self,
        node: Node,
        topic: str,
        joints: Sequence[str],
        simulated: bool,
        lockstep: bool,
        on_sample: Callable[[Sample], None],
    ) -> None:
        self.clock = SampleClock()
        self._lockstep, self._on_sample = lockstep, on_sample
        self._reader = JointReader(node, topic, joints)
        self._decoder = JointDecoder(joints)
        self._unknown = padded((math.nan,) * len(joints))
        self._last: Sample | None = None
        self._reading: Sample | None = None
        self._received_ns = 0
        self._fresh = self._pulsing = False
        node.create_subscription(JointState, topic, self._on_state, qos.NEWEST_STATE, raw=True)
        if not lockstep:
            steady = Clock(clock_type=ClockType.STEADY_TIME)
            self._watch_seconds = _WATCH_SECONDS_IN_SIMULATION if simulated else _WATCH_SECONDS
            node.create_timer(self._watch_seconds, self._watch, clock=steady)
            self._pulses = node.create_timer(_PULSE_SECONDS, self._pulse, clock=steady)
            self._pulses.cancel()

    def _on_state(self, data: bytes) -> None:
        arrived_ns = time.time_ns()
        stamp_ns, _, position, velocity, effort = self._decoder.decode(data)
        if position is None:
            # Several publishers may share the topic, each with joints of its own.
            if self._last is None:
                self._reader.warn("position")
            return
        position, last = padded(position), self._last
        if last and stamp_ns and stamp_ns == last.stamp_ns and position == last.position:
            if self._lockstep:
                self._on_sample(last)
            return
        self._last = Sample(
            self.clock.place(stamp_ns, arrived_ns),
            stamp_ns,
            stamp_ns
            if 0 <= arrived_ns - stamp_ns < _OLDEST_NS and not self._lockstep
            else arrived_ns,
            position,
            padded(velocity) if velocity else self._unknown,
            padded(effort) if effort else self._unknown,
        )
        self._on_sample(self._last if self._lockstep else self._up_to_date(self._last))
        self._fresh, self._received_ns = True, time.monotonic_ns()
        if self._pulsing:
            self._pulsing = False
            self._pulses.cancel()

    def _up_to_date(self, sample: Sample) -> Sample:
        """Carry a repeated reading of a moving arm forward, and take it for none once it is old.

        Fed back as it is, a frozen reading would be answered with ever more effort.
        """
        old, q, v = self._reading, sample.position, sample.velocity
        if not (old and q and q == old.position and v == old.velocity):
            self._reading = sample
        elif max(map(abs, v)) > _LEAST_SPEED and math.isfinite(sum(v)):
            age_ns = sample.time_ns - old.time_ns
            fresh = age_ns <= _LONGEST_REPEAT_NS
            return sample._replace(position=advance(q, v, age_ns / 1e9) if fresh else None)
        return sample

    def _watch(self) -> None:
        """This asks for a whole quiet period, so that our own delays are not held against it."""
        if self._last and not self._fresh and not self._pulsing:
            self._pulsing = True
            self._pulses.reset()
            # Our own hold-up may have kept the driver waiting too, so it does not count.
            earliest_ns = time.monotonic_ns() - round(2e9 * self._watch_seconds)
            self._received_ns = max(self._received_ns, earliest_ns)
        self._fresh = False

    def _pulse(self) -> None:
        if self._pulsing and self._last:
            now_ns = self._last.time_ns + time.monotonic_ns() - self._received_ns
            # The stamp answers no state, so a plant does not count the command as on time.
            self._on_sample(Sample(now_ns, 0, time.time_ns(), None, self._unknown, self._unknown))
