"""Inverse-dynamics control: joint setpoints to efforts."""

from lagrange_dynamics.plant import saturate
from scara_control.control.gains import Gains, choose_gains
from scara_control.control.reference import Reference
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST, Vector, padded
from scara_control.model.robot import Robot
from scara_control.settings.controller import ControllerSettings


def computed_torque(
    q: Vector, v: Vector, qd: Vector, vd: Vector, ad: Vector, gains: Gains, k: Vector
) -> Vector:
    """Return ``B(q) y + n(q, v)`` with ``y = a_d + K_d (v_d - v) + K_p (q_d - q)``.

    n is the Coriolis, friction and gravity efforts of the model ``k``. Where that model is right,
    each joint's error obeys ``ë + K_d ė + K_p e = 0``.
    """
    kp, kd, extra = gains
    y = (
        ad[0] + kd[0] * (vd[0] - v[0]) + kp[0] * (qd[0] - q[0]),
        ad[1] + kd[1] * (vd[1] - v[1]) + kp[1] * (qd[1] - q[1]),
        ad[2] + kd[2] * (vd[2] - v[2]) + kp[2] * (qd[2] - q[2]),
        ad[3] + kd[3] * (vd[3] - v[3]) + kp[3] * (qd[3] - q[3]),
    )
    u = inverse_dynamics(q, v, y, k)
    return (
        u[0] + extra[0] * y[0],
        u[1] + extra[1] * y[1],
        u[2] + extra[2] * y[2],
        u[3] + extra[3] * y[3],
    )


class Controller:
    """Holds the first position that it sees, follows a motion, then holds that motion's end."""

    def __init__(
        self, robot: Robot, payload: float | None, settings: ControllerSettings, period_ns: int
    ) -> None:
        self._dynamics = robot.dynamics(payload)
        self._effort_limits = tuple(joint.effort_limit for joint in robot.joints if joint.name)
        self._gains = choose_gains(robot, self._dynamics, settings, period_ns)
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
        effort = computed_torque(q, v, qd, vd, ad, self._gains, self._dynamics)
        return saturate(effort[: len(self._effort_limits)], self._effort_limits)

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
