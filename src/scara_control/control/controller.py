"""Inverse-dynamics control: joint setpoints to efforts."""

from scara_control.control.reference import Reference
from scara_control.control.regulator import Regulator
from scara_control.model.kinematics import REST, Vector, padded
from scara_control.model.load import Load
from scara_control.model.robot import Robot
from scara_control.settings.controller import ControllerSettings


class Controller:
    """Holds the first position that it sees, follows a motion, then holds that motion's end."""

    def __init__(
        self, robot: Robot, payload: float | None, settings: ControllerSettings, period_ns: int
    ) -> None:
        load = Load(robot.masses.payload if payload is None else payload)
        self._regulator = Regulator(robot, load, settings, period_ns)
        self._size = len(robot.joint_names)
        self._period_ns = period_ns
        self._held: Vector | None = None
        self._reference: Reference | None = None
        self._start_ns = 0

    @property
    def moving(self) -> bool:
        return self._reference is not None

    def follow(self, reference: Reference, start_ns: int) -> None:
        """Follow ``reference`` from the time ``start_ns`` on, holding its first point till then."""
        self._reference, self._start_ns = reference, start_ns

    def step(self, now_ns: int, q: Vector, v: Vector) -> Vector:
        """Return the efforts to hold for the tick that starts at ``now_ns`` in the state q, v.

        All three are of the robot's real joints, in role order.
        """
        q, v = padded(q), padded(v)
        qd, vd, ad = self._setpoint(now_ns, q)
        return self._regulator.step(q, v, qd, vd, ad)[: self._size]

    def _setpoint(self, now_ns: int, q: Vector) -> tuple[Vector, Vector, Vector]:
        path_ns = now_ns - self._start_ns
        if self._reference is not None and path_ns / 1e9 >= self._reference.duration:
            self._held, self._reference = self._reference.last, None
        if self._reference is None:
            self._held = self._held or q
            return self._held, REST, REST
        # The effort is held for a whole tick, so it must give the mean acceleration over that
        # tick. The acceleration at the tick's start would be wrong wherever a ramp begins or ends.
        qd, vd = self._reference.sample(path_ns / 1e9)
        _, next_vd = self._reference.sample((path_ns + self._period_ns) / 1e9)
        rate = 1e9 / self._period_ns
        return qd, vd, tuple([(b - a) * rate for a, b in zip(vd, next_vd, strict=True)])
