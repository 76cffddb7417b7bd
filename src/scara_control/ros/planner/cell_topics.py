"""The topics of the cell's devices: inputs, outputs, encoders and cameras."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray

from plant_ros import plant_log, qos
from plant_ros.clocks import create_steady_timer
from plant_ros.horizon import LEAD_NS, Pacesetter
from plant_ros.stamps import to_nanoseconds
from scara_control.cell.devices import Devices
from scara_control.execution.sequencing.peripherals import Peripherals
from scara_control.model.load import Outputs
from scara_control.ros.wire.topics import SIGNALS_TOPIC
from scara_control.settings.driver import DriverSettings

# Any publisher is compatible with this, and a burst of parts is not lost.
_SENSOR = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
# Outputs are repeated this often, in s, for a device that joins late or has a watchdog.
_REPEAT_SECONDS = 0.2
# A simulated plant's time is taken to go on for at most this long after its last log, in s.
_LONGEST_GUESS = 0.1


class CellTopics(Peripherals):
    """``on_news`` is called whenever a device has said something."""

    def __init__(self, node: Node, frame: str) -> None:
        super().__init__(self._arm_time)
        self.on_news: Callable[[], None] = lambda: None
        self._node, self._frame = node, frame
        self.follows_plant, self._latest = False, 0.0
        self._plant_time: tuple[float, float] | None = None
        self.pacesetter = Pacesetter(node, self._set_plant_time)
        # By kind and name: the topic, and its subscription or publisher.
        self._subscriptions: dict[tuple[str, str], tuple[str, Any]] = {}
        self._publishers: dict[str, tuple[str, Any]] = {}
        self._signals = node.create_publisher(DiagnosticStatus, SIGNALS_TOPIC, qos.LATCHED)
        self._shown: dict[str, bool | None] = {}
        create_steady_timer(node, _REPEAT_SECONDS, self._repeat)

    def follow_plant(self) -> None:
        """A simulated plant keeps a time of its own. Its first state and then its log tell it."""

        def on_state(message: JointState) -> None:
            self._set_plant_time(to_nanoseconds(message.header.stamp) / 1e9)
            self._node.destroy_subscription(first)

        def on_log(message: Float64MultiArray) -> None:
            if (
                message.layout.dim
                and len(message.data) >= (width := message.layout.dim[-1].size) > 0
            ):
                self._set_plant_time(message.data[-width])

        self.follows_plant, subscribe = True, self._node.create_subscription
        first = subscribe(JointState, DriverSettings.states, on_state, qos.NEWEST_STATE)
        subscribe(Float64MultiArray, plant_log.TOPIC, on_log, qos.NEWEST_STATE)

    @property
    def knows_the_time(self) -> bool:
        return self._plant_time is not None or not self.follows_plant

    def connect(self, devices: Devices) -> None:
        super().connect(devices)
        for name, source in devices.inputs.items():
            self._subscribe(Bool, name, source.topic, self._on_input)
        for name, conveyor in devices.conveyors.items():
            self._subscribe(PoseStamped, name, conveyor.camera, self._on_part)
            if conveyor.encoder:
                self._subscribe(JointState, name, conveyor.encoder, self._on_encoder)
        for name, topic in devices.outputs.items():
            known, publisher = self._publishers.get(name, ("", None))
            if known != topic:
                if publisher:
                    self._node.destroy_publisher(publisher)
                self._publishers[name] = (
                    topic,
                    self._node.create_publisher(Bool, topic, qos.LATCHED),
                )

    def set_outputs(self, outputs: Outputs) -> None:
        super().set_outputs(outputs)
        for name, value in outputs:
            if name in self._publishers:
                self._publishers[name][1].publish(Bool(data=value))
        self.show_signals()

    def show_signals(self) -> None:
        values = {name: self.read(name) for name in (*self.devices.inputs, *self.devices.outputs)}
        if values != self._shown:
            self._shown = values
            words = {True: "true", False: "false", None: "unknown"}
            pairs = [KeyValue(key=name, value=words[value]) for name, value in values.items()]
            self._signals.publish(DiagnosticStatus(name="signals", values=pairs))

    def _set_plant_time(self, stamp: float) -> None:
        if self._plant_time is None or stamp > self._plant_time[0]:
            self._plant_time = stamp, time.monotonic()

    def _arm_time(self) -> float:
        if self._plant_time is None:
            return self._ros_time()
        stamp, seen = self._plant_time
        longest = LEAD_NS / 1e9 if self.pacesetter.is_active else _LONGEST_GUESS
        self._latest = max(self._latest, stamp + min(time.monotonic() - seen, longest))
        return self._latest

    def _ros_time(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def _subscribe(
        self, kind: type, name: str, topic: str, receive: Callable[[str, Any], None]
    ) -> None:
        known, subscription = self._subscriptions.get((kind.__name__, name), ("", None))
        if known != topic:
            if subscription:
                self._node.destroy_subscription(subscription)
            new = self._node.create_subscription(kind, topic, partial(receive, name), _SENSOR)
            self._subscriptions[kind.__name__, name] = topic, new

    def _on_input(self, name: str, message: Bool) -> None:
        self.set_input(name, message.data)
        self.show_signals()
        self.on_news()

    def _on_encoder(self, name: str, message: JointState) -> None:
        if len(message.position):
            self.belts[name].read_encoder(self._time_of(message), message.position[0])
            self.on_news()

    def _on_part(self, name: str, message: PoseStamped) -> None:
        point, turn, frame = (
            message.pose.position,
            message.pose.orientation,
            message.header.frame_id,
        )
        age = self.now() - self._time_of(message)
        if frame not in ("", self._frame) or not to_nanoseconds(message.header.stamp) or age < -1:
            cause = f"it needs the frame '{self._frame}', and the time of its picture as its stamp"
            self._node.get_logger().warning(
                f"a part on {name} is ignored: {cause}", throttle_duration_sec=5.0
            )
            return
        sin, cos = (
            2 * (turn.w * turn.z + turn.x * turn.y),
            turn.w**2 + turn.x**2 - turn.y**2 - turn.z**2,
        )
        self.belts[name].see(self._time_of(message), point.x, point.y, math.atan2(sin, cos))
        self.on_news()

    def _time_of(self, message: JointState | PoseStamped) -> float:
        stamp = to_nanoseconds(message.header.stamp) / 1e9 or self._ros_time()
        return stamp + (self.now() - self._ros_time() if self.follows_plant else 0.0)

    def _repeat(self) -> None:
        self.set_outputs(tuple(self.outputs.items()))
