"""The drives of a position-controlled arm, which are told nothing but a position in each tick."""

import math
from collections import deque

from lagrange_dynamics.plant import Axis, Plant
from loop_compiler.tuples import clamp
from scara_control.control.gains import least_inertia, pose_mobilities
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import Vector, padded
from scara_control.model.robot import Robot
from scara_control.simulation.mock.splines import Point

# Together they are critically damped, at 150 rad/s for ticks of 1 ms.
_POSITION_GAIN_PER_TICK, _VELOCITY_GAIN_PER_TICK = 0.075, 0.3
_INTEGRAL_GAIN_PER_TICK = 0.04
# In rad/s: the bandwidth of ros2_control's own loop, as its gains might be set.
_EFFORT_LOOP_BANDWIDTH = 60.0


class Servo:
    """A position loop around a velocity loop, behind a buffer of ``delay`` seconds.

    Commands first pass a filter with the time constant ``lag``, which rounds the path's corners.

    a = Kv (e + Ki ∫e), with e = v_c + Kp (q_c - q) - v. There v_c is the step of the command q_c
    over the tick, and the speed that is asked for keeps the joint's limit. The integral overcomes
    friction and unknown loads. The constants ``k`` turn a into efforts.
    """

    def __init__(
        self,
        robot: Robot,
        k: Vector | None,
        position: Vector,
        period_ns: int,
        delay: float,
        lag: float = 0.0,
    ) -> None:
        self._k, self._period = k, period_ns / 1e9
        self._joints = [joint for joint in robot.joints if joint.name]
        self._buffer = deque([position] * (round(delay / self._period) + 1))
        self._kept = math.exp(-self._period / lag) if lag else 0.0
        self._integral = [0.0] * len(self._joints)

    def effort(self, command: Vector, q: Vector, v: Vector) -> Vector:
        if self._kept:
            pairs = list(zip(command, self._buffer[-1], strict=True))
            command = tuple([new + self._kept * (old - new) for new, old in pairs])
        self._buffer.append(command)
        present, coming, errors = self._buffer.popleft(), self._buffer[0], []
        for j, joint in enumerate(self._joints):
            step = coming[j] - present[j] + _POSITION_GAIN_PER_TICK * (present[j] - q[j])
            errors.append(clamp(step / self._period, -joint.speed_limit, joint.speed_limit) - v[j])
        pairs = list(zip(errors, self._integral, strict=True))
        effort = tuple([_VELOCITY_GAIN_PER_TICK * (e + i) / self._period for e, i in pairs])
        if self._k is None:
            return effort
        effort = generated_dynamics.inverse_dynamics(padded(q), padded(v), padded(effort), self._k)
        if all(abs(u) < joint.effort_limit for u, joint in zip(effort, self._joints, strict=False)):
            self._integral = [i + _INTEGRAL_GAIN_PER_TICK * e for e, i in pairs]
        return tuple(effort[: len(q)])


class EffortLoop:
    """The controller's own loop on an effort interface: a PD, plus each point's effort."""

    def __init__(self, robot: Robot, payload: float) -> None:
        self._inertia = least_inertia(pose_mobilities(robot, robot.dynamics(payload))).tolist()

    def effort(self, desired: Point, q: Vector, v: Vector) -> Vector:
        rate, added = _EFFORT_LOOP_BANDWIDTH, desired.effort or (0.0,) * len(q)
        return tuple(
            inertia
            * rate
            * (rate * (desired.position[j] - q[j]) + 2 * (desired.velocity[j] - v[j]))
            + added[j]
            for j, inertia in enumerate(self._inertia[: len(q)])
        )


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
