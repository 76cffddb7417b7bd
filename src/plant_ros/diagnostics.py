"""A node's entry on the global ``/diagnostics`` topic."""

from collections.abc import Callable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from plant_ros.clocks import create_steady_timer

TOPIC = "/diagnostics"
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR

Report = tuple[bytes, str, Mapping[str, object]]
"""A level, a line of text and named figures."""

_PERIOD = 1.0


class Diagnostics:
    """Publishes what ``report`` returns once a second, under the node's full name."""

    def __init__(self, node: Node, report: Callable[[], Report]) -> None:
        self._node, self._report = node, report
        self._publisher = node.create_publisher(DiagnosticArray, TOPIC, 10)
        create_steady_timer(node, _PERIOD, self.publish)

    def publish(self) -> None:
        level, text, figures = self._report()
        if not self._publisher.get_subscription_count():
            return
        entry = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            hardware_id=self._node.get_namespace(),
            message=text,
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        message = DiagnosticArray(status=[entry])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
