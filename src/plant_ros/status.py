"""The ``status`` topic, on which each node says what state it is in and what it refused."""

from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from experiment_io.errors import ScaraControlError
from plant_ros import qos

TOPIC = "status"
WAITING = "waiting"
READY = "ready"
REFUSED = "refused"
"""The key of a refusal's reason. A refusal is an event, and leaves the state as it was."""
FAULT = "fault"
"""The key of what has stopped a node's work; it is empty while nothing has."""


@dataclass(frozen=True)
class Status:
    node: str
    state: str
    values: dict[str, str]

    @staticmethod
    def from_message(message: DiagnosticStatus) -> "Status":
        return Status(message.name, message.message, {v.key: v.value for v in message.values})


class StatusPublisher:
    """Starts in the state WAITING. Values stay in every later message until they are replaced."""

    def __init__(self, node: Node, **values: object) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticStatus, TOPIC, qos.LATCHED)
        self._values: dict[str, object] = {}
        self.state = WAITING
        self.enter(WAITING, **values)

    def enter(self, state: str, **values: object) -> None:
        self.state = state
        self._values |= values
        level = DiagnosticStatus.ERROR if self._values.get(FAULT) else DiagnosticStatus.OK
        self._publish(level, self._values)

    def refuse(self, error: ScaraControlError, **values: object) -> None:
        """``values`` say what was refused, and are in this message alone."""
        self._node.get_logger().warning(f"refused: {error}")
        self._publish(DiagnosticStatus.WARN, self._values | values | {REFUSED: error})

    def _publish(self, level: bytes, values: dict[str, object]) -> None:
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        name = self._node.get_name()
        self._publisher.publish(
            DiagnosticStatus(level=level, name=name, message=self.state, values=pairs)
        )
