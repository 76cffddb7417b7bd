"""Read a JointState by joint name."""

import math
from collections.abc import Sequence

from rclpy.node import Node
from sensor_msgs.msg import JointState


class JointReader:
    """Picks some joints out of messages that may hold more, in any order."""

    def __init__(self, node: Node, topic: str, names: Sequence[str]) -> None:
        self._logger = node.get_logger()
        self._topic = topic
        self._wanted = list(names)
        self._seen: list[str] = []
        self._indices: list[int] = []

    def read(self, message: JointState, field: str) -> tuple[float, ...] | None:
        """Return the joints' ``field``, or warn and return None if one is missing or not finite."""
        picked = self.finite(message, field)
        if picked is None:
            self.warn(field)
        return picked

    def finite(self, message: JointState, field: str) -> tuple[float, ...] | None:
        picked = self.pick(message, field)
        return picked if picked and all(map(math.isfinite, picked)) else None

    def pick(self, message: JointState, field: str) -> tuple[float, ...] | None:
        """Return the joints' ``field`` as it is, or None if the message lacks one."""
        if message.name != self._seen:
            self._seen = list(message.name)
            self._indices = [self._seen.index(name) for name in self._wanted if name in self._seen]
        values = getattr(message, field)
        if len(self._indices) == len(self._wanted) and len(values) == len(self._seen):
            return tuple([values[index] for index in self._indices])
        return None

    def warn(self, field: str) -> None:
        self._logger.warning(
            f"ignoring {self._topic}: it needs a finite {field} for {', '.join(self._wanted)}",
            throttle_duration_sec=5.0,
        )
