"""Where the last program was stopped: on the topic ``stopped_at``."""

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from plant_ros import qos
from scara_control.execution.sequencing.bookmark import Bookmark
from scara_control.execution.sequencing.bookmarks import Bookmarks
from scara_control.ros.wire.topics import STOPPED_AT_TOPIC


def publish_stops(node: Node, bookmarks: Bookmarks) -> None:
    publisher = node.create_publisher(DiagnosticStatus, STOPPED_AT_TOPIC, qos.LATCHED)

    def publish(bookmark: Bookmark | None) -> None:
        pairs = [
            KeyValue(key=k, value=v) for k, v in (bookmark.describe() if bookmark else {}).items()
        ]
        publisher.publish(DiagnosticStatus(name=STOPPED_AT_TOPIC, values=pairs))

    bookmarks.on_stop = publish
    publish(None)
