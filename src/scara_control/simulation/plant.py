"""The SCARA as a simulated plant."""

import math

import numpy as np

from experiment_io.errors import RefusedError
from lagrange_dynamics.plant import Axis, Plant
from scara_control.model import generated_dynamics
from scara_control.model.dynamics import friction_matrix, mobility
from scara_control.model.kinematics import Vector, padded
from scara_control.model.robot import Joint, Robot
from scara_control.settings.plant import PlantSettings

_MOST_SUBSTEPS = 1000


def make_plant(
    robot: Robot, payload: float | None, stops: PlantSettings, position: Vector, period_ns: int
) -> Plant:
    """Return a plant with the robot's three or four real joints."""
    k = robot.dynamics(payload)
    axes = [_axis(joint, stops) for joint in robot.joints if joint.name]
    # Runge-Kutta needs steps shorter than the time in which friction stops the lightest joint.
    rates = np.abs(np.linalg.eigvals(mobility(k, robot.home) @ friction_matrix(k)))
    substeps = max(math.ceil(rates.max() * period_ns / 1e9), 1)
    if substeps > _MOST_SUBSTEPS:
        raise RefusedError(
            f"friction stops a joint of {robot.name} within {1e6 / rates.max():.2g} µs, too fast "
            "to simulate; give that joint its 'rotor_inertia' and 'gear_ratio', or less 'damping'"
        )
    return Plant(_Model(len(axes), substeps), k, axes, position[: len(axes)], period_ns)


def _axis(joint: Joint, stops: PlantSettings) -> Axis:
    margin = stops.slide_stop_margin if joint.prismatic else stops.revolute_stop_margin
    return Axis(joint.name, joint.effort_limit, joint.lower - margin, joint.upper + margin)


class _Model:
    """The generated dynamics for the first ``size`` joints, in ``substeps`` steps per tick."""

    def __init__(self, size: int, substeps: int) -> None:
        self._size, self._substeps = size, substeps

    def mass_matrix(self, q: Vector, k: Vector, t: float = 0.0) -> tuple[Vector, ...]:
        rows = generated_dynamics.mass_matrix(padded(q), k)
        return tuple(row[: self._size] for row in rows[: self._size])

    def step(
        self, q: Vector, v: Vector, u: Vector, h: float, k: Vector, t: float = 0.0
    ) -> tuple[Vector, Vector]:
        q, v, u = padded(q), padded(v), padded(u)
        for _ in range(self._substeps):
            q, v = generated_dynamics.step(q, v, u, h / self._substeps, k)
        return q[: self._size], v[: self._size]
