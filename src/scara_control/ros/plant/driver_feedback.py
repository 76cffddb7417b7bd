"""The plant's feedback with the habits of a real driver, and with its faults."""

import math
import random
from collections.abc import Sequence

from rclpy.node import Node

from plant_ros.joint_wire import JointEncoder
from plant_ros.plant_feedback import Feedback
from scara_control.model.kinematics import Vector
from scara_control.settings.mock import MockSettings
from scara_control.simulation.mock.feedback import MockFeedback


class DriverFeedback(Feedback):
    """Publishes what ``mock`` reports, among other joints and in any order if so set."""

    def __init__(
        self, node: Node, names: Sequence[str], mock: MockFeedback, settings: MockSettings
    ) -> None:
        self._mock, self._settings = mock, settings
        self._names = [*names, *settings.extra_joints]
        self._random = random.Random(0)
        super().__init__(node, self._names, mock.ticks_per_state)

    def send(self, stamp_ns: int, q: Vector, v: Vector | None, effort: Vector) -> None:
        if report := self._mock.report(stamp_ns, q, v, effort):
            stamp_ns, q, v, effort = report
            if self._settings.shuffle or self._settings.extra_joints:
                q, v, effort = self._rearranged(q, v, effort)
            super().send(stamp_ns, q, v, effort)

    def _rearranged(self, *fields: Vector) -> list[Vector]:
        order = list(range(len(self._names)))
        if self._settings.shuffle:
            self._random.shuffle(order)
            self._encoder = JointEncoder([self._names[index] for index in order])
        # A broadcaster fills in NaN for whatever a joint does not report.
        return [f and tuple([f[i] if i < len(f) else math.nan for i in order]) for f in fields]
