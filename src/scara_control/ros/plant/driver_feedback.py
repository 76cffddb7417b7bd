"""The plant's feedback with the habits of a real driver, and with its faults."""

import math
import random
from collections.abc import Sequence

from rclpy.node import Node

from experiment_io.errors import InputError
from plant_ros.joint_wire import JointEncoder
from plant_ros.plant_feedback import Feedback
from scara_control.model.kinematics import Vector
from scara_control.settings.stand_in import StandInSettings


class DriverFeedback(Feedback):
    """A ``fault`` of 'frozen' repeats the values under new stamps, and 'repeated' the stamp too."""

    def __init__(
        self, node: Node, names: Sequence[str], period_ns: int, settings: StandInSettings
    ) -> None:
        self.fault = "none"
        self._settings = settings
        self._names = [*names, *settings.extra_joints]
        self._last: tuple[int, Vector, Vector | None, Vector] | None = None
        self._random = random.Random(0)
        super().__init__(node, self._names, _ticks_per_state(settings.feedback_rate, period_ns))

    def send(self, stamp_ns: int, q: Vector, v: Vector | None, effort: Vector) -> None:
        settings, fault = self._settings, self.fault
        if fault == "silent":
            return
        if self._last and fault in ("frozen", "repeated"):
            last_ns, q, v, effort = self._last
            stamp_ns = last_ns if fault == "repeated" else stamp_ns
        self._last = stamp_ns, q, v, effort
        if settings.feedback_velocity != "measured":
            filling = {"not_finite": (math.nan,), "zero": (0.0,), "empty": ()}
            v = filling[settings.feedback_velocity] * len(q)
        q = self.as_read(q)
        if settings.shuffle or settings.extra_joints:
            q, v, effort = self._rearranged(q, v or (), effort)
        super().send(0 if settings.zero_stamps else stamp_ns, q, v, effort)

    def as_read(self, q: Vector) -> Vector:
        """Return what the driver itself takes the position ``q`` to be."""
        if self._last and self.fault == "frozen":
            return self._last[1]
        return (math.nan,) * len(q) if self.fault == "not_finite" else q

    def _rearranged(self, *fields: Vector) -> list[Vector]:
        order = list(range(len(self._names)))
        if self._settings.shuffle:
            self._random.shuffle(order)
            self._encoder = JointEncoder([self._names[index] for index in order])
        # A broadcaster fills in NaN for whatever a joint does not report.
        return [f and tuple([f[i] if i < len(f) else math.nan for i in order]) for f in fields]


def _ticks_per_state(rate: float | None, period_ns: int) -> int:
    ticks = 1.0 if rate is None else 1e9 / period_ns / rate
    if not math.isclose(ticks, round(ticks), rel_tol=0.01):
        cause = f"must be the rate of {1e9 / period_ns:g} Hz over a whole number, but is {rate:g}"
        raise InputError("feedback_rate", cause)
    return round(ticks)
