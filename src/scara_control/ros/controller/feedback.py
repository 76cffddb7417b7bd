"""The controller's feedback topic: joints by name, and a pulse while nothing comes."""

import math
from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import JointState

from plant_ros import qos
from plant_ros.clocks import uses_sim_time
from plant_ros.joint_wire import JointDecoder
from scara_control.execution.output import Clock
from scara_control.execution.sampling import Sample, Sampler
from scara_control.execution.transmission import Transmission
from scara_control.model.kinematics import padded
from scara_control.model.robot import Robot
from scara_control.settings.driver import PLANT, DriverSettings

# Even two of these are shorter than the time after which a drive's watchdog may act.
_WATCH_SECONDS, _PULSE_SECONDS = 0.025, 0.002
# A simulated arm that is held up does not move on, so a busy computer is no fault of its feedback.
_WATCH_SECONDS_IN_SIMULATION = 1.0


class Feedback:
    """Calls ``on_sample`` for each state. In lockstep time stands still, so there are no pulses."""

    def __init__(
        self,
        node: Node,
        robot: Robot,
        settings: DriverSettings,
        lockstep: bool,
        clock: Clock,
        on_sample: Callable[[Sample], None],
    ) -> None:
        self._simulated = settings.driver == PLANT
        self.sampler = Sampler(self._simulated, not uses_sim_time(node))
        self.missing = f"no positions come on {node.resolve_topic_name(settings.states)}"
        self._clock, self._on_sample, self._names = clock, on_sample, robot.role_names
        self._decoder = JointDecoder(self._names)
        self._gears = Transmission(robot) if settings.motor_positions else None
        self._unknown = padded((math.nan,) * len(self._names))
        self._reported: tuple[object, ...] = ()
        self._sample: Sample | None = None
        self._received_ns = 0
        self._is_fresh = self._is_pulsing = False
        node.create_subscription(
            JointState, settings.states, self._on_state, qos.NEWEST_STATE, raw=True
        )
        if not lockstep:
            self._watch_seconds = (
                _WATCH_SECONDS_IN_SIMULATION if self._simulated else _WATCH_SECONDS
            )
            node.create_timer(self._watch_seconds, self._watch)
            self._pulses = node.create_timer(_PULSE_SECONDS, self._pulse)
            self._pulses.cancel()

    def _on_state(self, data: bytes) -> None:
        arrived_ns = self._clock()
        stamp_ns, position, velocity, effort = self._decoder.decode(data)
        # Several publishers may share the topic, each with joints of its own.
        if position is None:
            return
        if self._sample and stamp_ns and (stamp_ns, position) == self._reported:
            # A plant repeats the state that it waits on. A driver that repeats one is stuck.
            if not self._simulated:
                return
        else:
            self._reported = stamp_ns, position
            state = (
                padded(position),
                padded(velocity) if velocity else self._unknown,
                padded(effort) if effort else self._unknown,
            )
            state = self._gears.joint_state(*state) if self._gears else state
            self._sample = self.sampler.take(stamp_ns, arrived_ns, *state)
        self._on_sample(self._sample)
        self._is_fresh, self._received_ns = True, arrived_ns
        if self._is_pulsing:
            self._is_pulsing = False
            self._pulses.cancel()

    def _watch(self) -> None:
        """This asks for a whole quiet period, so that our own delays are not held against it."""
        if self._sample and not self._is_fresh and not self._is_pulsing:
            self._is_pulsing = True
            self._pulses.reset()
        self._is_fresh = False

    def _pulse(self) -> None:
        if self._is_pulsing and (last := self._sample):
            now_ns = self._clock()
            # The stamp answers no state, so a plant does not count the command as on time.
            time_ns = last.time_ns + max(now_ns - self._received_ns, 0)
            self._on_sample(Sample(time_ns, 0, now_ns, None, clock_offset_ns=last.clock_offset_ns))
