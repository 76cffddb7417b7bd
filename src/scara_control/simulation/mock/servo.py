"""The drives of a position-controlled arm, which are told nothing but a position in each tick."""

import math
from collections import deque

from lagrange_dynamics.plant import Axis, Plant
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import Vector, padded
from scara_control.model.robot import Robot

# Together they are critically damped, at 150 rad/s for ticks of 1 ms.
_POSITION_GAIN_PER_TICK, _VELOCITY_GAIN_PER_TICK = 0.075, 0.3


class Servo:
    """A position loop around a velocity loop, behind a buffer of ``delay`` seconds.

    a = Kv (v_c + Kp (q_c - q) - v), where v_c is the step of the command q_c over the tick, and the
    speed that is asked for keeps the joint's limit. The constants ``k`` turn a into efforts.
    """

    def __init__(
        self, robot: Robot, k: Vector | None, position: Vector, period_ns: int, delay: float
    ) -> None:
        self._k, self._period = k, period_ns / 1e9
        self._speed_limits = [joint.speed_limit for joint in robot.joints if joint.name]
        self._buffer = deque([position] * (round(delay / self._period) + 1))

    def effort(self, command: Vector, q: Vector, v: Vector) -> Vector:
        self._buffer.append(command)
        present, coming, a = self._buffer.popleft(), self._buffer[0], []
        for j, limit in enumerate(self._speed_limits):
            step = coming[j] - present[j] + _POSITION_GAIN_PER_TICK * (present[j] - q[j])
            speed = min(max(step / self._period, -limit), limit)
            a.append(_VELOCITY_GAIN_PER_TICK * (speed - v[j]) / self._period)
        if self._k is None:
            return tuple(a)
        state = padded(q), padded(v), padded(tuple(a))
        return tuple(generated_dynamics.inverse_dynamics(*state, self._k)[: len(q)])


def weightless_plant(robot: Robot, position: Vector, period_ns: int) -> Plant:
    """Return an arm of unit masses without stops, for a robot that has kinematics alone."""
    axes = [Axis(name, math.inf, -math.inf, math.inf) for name in robot.role_names]
    return Plant(_UnitMasses(), (), axes, position[: len(axes)], period_ns)


class _UnitMasses:
    def mass_matrix(self, q: Vector, k: Vector, t: float = 0.0) -> tuple[Vector, ...]:
        return tuple(tuple(float(i == j) for j in range(len(q))) for i in range(len(q)))

    def step(
        self, q: Vector, v: Vector, u: Vector, h: float, k: Vector, t: float = 0.0
    ) -> tuple[Vector, Vector]:
        position = tuple(x + h * (s + h * a / 2) for x, s, a in zip(q, v, u, strict=True))
        return position, tuple(s + h * a for s, a in zip(v, u, strict=True))
