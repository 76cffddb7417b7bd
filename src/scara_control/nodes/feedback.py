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
from plant_ros.stamps import to_nanoseconds
from scara_control.control.sampling import SampleClock
from scara_control.model.kinematics import Vector, padded

_WATCH_SECONDS, _PULSE_SECONDS = 0.025, 0.002
_OLDEST_NS = 20_000_000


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
        lockstep: bool,
        on_sample: Callable[[Sample], None],
    ) -> None:
        self.clock = SampleClock()
        self._lockstep, self._on_sample = lockstep, on_sample
        self._reader = JointReader(node, topic, joints)
        self._unknown = padded((math.nan,) * len(joints))
        self._last: Sample | None = None
        self._received_ns = 0
        self._fresh = self._pulsing = False
        node.create_subscription(JointState, topic, self._on_state, qos.NEWEST_STATE)
        if not lockstep:
            steady = Clock(clock_type=ClockType.STEADY_TIME)
            node.create_timer(_WATCH_SECONDS, self._watch, clock=steady)
            self._pulses = node.create_timer(_PULSE_SECONDS, self._pulse, clock=steady)
            self._pulses.cancel()

    def _on_state(self, message: JointState) -> None:
        arrived_ns, pick = time.time_ns(), self._reader.pick
        position = pick(message, "position")
        if position is None:
            # Several publishers may share the topic, each with joints of its own.
            if self._last is None:
                self._reader.warn("position")
            return
        position, last = padded(position), self._last
        stamp_ns = to_nanoseconds(message.header.stamp)
        if last and stamp_ns and stamp_ns == last.stamp_ns and position == last.position:
            if self._lockstep:
                self._on_sample(last)
            return
        velocity, effort = pick(message, "velocity"), pick(message, "effort")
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
        self._on_sample(self._last)
        self._fresh, self._received_ns = True, time.monotonic_ns()
        if self._pulsing:
            self._pulsing = False
            self._pulses.cancel()

    def _watch(self) -> None:
        """This asks for a whole quiet period, so that our own delays are not held against it."""
        if self._last and not self._fresh and not self._pulsing:
            self._pulsing = True
            self._pulses.reset()
        self._fresh = False

    def _pulse(self) -> None:
        if self._pulsing and self._last:
            now_ns = self._last.time_ns + time.monotonic_ns() - self._received_ns
            # The stamp answers no state, so a plant does not count the command as on time.
            self._on_sample(Sample(now_ns, 0, 0, None, self._unknown, self._unknown))
