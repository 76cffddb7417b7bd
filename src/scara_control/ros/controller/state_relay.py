"""A driver's feedback as ``joint_states``, in the form that the simulated plant gives it."""

from rclpy.node import Node
from sensor_msgs.msg import JointState

from experiment_io.errors import InputError
from plant_ros import qos
from scara_control.model.kinematics import Vector

_TOPIC = "joint_states"
_PERIOD_NS = 20_000_000


class StateRelay:
    def __init__(self, node: Node, joints: list[str], source: str) -> None:
        topic = node.resolve_topic_name(_TOPIC)
        # Some drivers take the global topic as a command.
        if topic in (f"/{_TOPIC}", node.resolve_topic_name(source)):
            cause = f"would publish on {topic}, which is the driver's; give the nodes their own"
            raise InputError("namespace", cause)
        self._clock = node.get_clock()
        self._publisher = node.create_publisher(JointState, _TOPIC, qos.STREAM)
        self._message = JointState(name=joints)
        self._last: tuple[int, Vector] | None = None

    def add(self, time_ns: int, q: Vector) -> None:
        if self._last is None:
            self._last = time_ns, q
        then_ns, before = self._last
        if time_ns - then_ns >= _PERIOD_NS:
            self._last, message = (time_ns, q), self._message
            rate, size = 1e9 / (time_ns - then_ns), len(message.name)
            message.header.stamp = self._clock.now().to_msg()
            message.position = list(q[:size])
            message.velocity = [(q[joint] - before[joint]) * rate for joint in range(size)]
            self._publisher.publish(message)
