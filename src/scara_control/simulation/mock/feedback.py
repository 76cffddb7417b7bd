"""The plant's state as a real driver reports it: with that driver's habits, and its faults."""

import math

from experiment_io.errors import InputError
from scara_control.execution.transmission import Transmission
from scara_control.model.kinematics import REST, SHOULDER, Vector, padded
from scara_control.model.robot import Robot
from scara_control.settings.mock import MockSettings

Report = tuple[int, Vector, Vector, Vector]
"""A stamp, and positions, velocities and efforts. A field that is not reported is empty."""

_FILLINGS = {"not_finite": (math.nan,), "zero": (0.0,), "empty": ()}
# What the fault 'jump' adds to the shoulder's reading, in rad.
_JUMP = 1.0


class MockFeedback:
    """A ``fault`` of 'frozen' repeats the values under new stamps, and 'repeated' the stamp too."""

    def __init__(self, robot: Robot, period_ns: int, settings: MockSettings) -> None:
        self.fault = "none"
        self.ticks_per_state = _ticks_per_state(settings.feedback_rate, period_ns)
        self.transmission = Transmission(robot) if settings.motor_positions else None
        self._settings = settings
        self._wraps = [settings.wrap and joint.continuous for joint in robot.joints]
        self._last: Report | None = None

    def report(self, stamp_ns: int, q: Vector, v: Vector | None, effort: Vector) -> Report | None:
        settings, fault, size = self._settings, self.fault, len(q)
        if fault == "silent":
            return None
        if self._last and fault in ("frozen", "repeated"):
            last_ns, q, v, effort = self._last
            stamp_ns = last_ns if fault == "repeated" else stamp_ns
        self._last = stamp_ns, q, v or (), effort
        q = self.at_nearest_turn(self.as_read(q), REST)
        if gears := self.transmission:
            q, v = (
                x and tuple(gears.motor_motion(padded(x))[:size].tolist()) for x in (q, v or ())
            )
            effort = tuple(gears.motor_efforts(padded(effort))[:size].tolist())
        if settings.feedback_velocity != "measured":
            v = _FILLINGS[settings.feedback_velocity] * size
        return 0 if settings.zero_stamps else stamp_ns, q, v or (), effort

    def as_read(self, q: Vector) -> Vector:
        """Return what the driver itself takes the position ``q`` to be."""
        if self._last and self.fault == "frozen":
            return self._last[1]
        if self.fault == "jump":
            return (q[SHOULDER] + _JUMP, *q[1:])
        return (math.nan,) * len(q) if self.fault == "not_finite" else q

    def at_nearest_turn(self, q: Vector, near: Vector) -> Vector:
        """A driver whose encoders wrap cannot tell a continuous joint's turns apart."""
        if not self._settings.wrap:
            return q
        return tuple(
            other + math.remainder(angle - other, math.tau) if wraps else angle
            for angle, other, wraps in zip(q, near, self._wraps, strict=False)
        )

    @property
    def has_velocities(self) -> bool:
        is_reported = self._last is None or bool(self._last[2])
        return is_reported and self._settings.feedback_velocity == "measured"


def _ticks_per_state(rate: float | None, period_ns: int) -> int:
    ticks = 1.0 if rate is None else 1e9 / period_ns / rate
    if not math.isclose(ticks, round(ticks), rel_tol=0.01):
        cause = f"must be the rate of {1e9 / period_ns:g} Hz over a whole number, but is {rate:g}"
        raise InputError("feedback_rate", cause)
    return round(ticks)
