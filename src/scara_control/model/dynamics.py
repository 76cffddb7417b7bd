"""What follows from the generated dynamics: efforts along a motion, and how stiff friction is."""

import types

import numpy as np

from scara_control.model import generated_dynamics
from scara_control.model.kinematics import REST, Array, Vector
from scara_control.model.load import Load
from scara_control.model.robot import Robot

# The same scalar code, with NumPy's sine and cosine, takes a column of samples for each number.
_inverse_dynamics = types.FunctionType(generated_dynamics.inverse_dynamics.__code__, {"math": np})
_BLOCK = 20_000


def efforts(k: Vector, q: Array, v: Array, a: Array) -> Array:
    """Return the efforts for each row of the joints' positions, velocities and accelerations."""
    result = np.empty(q.shape)
    for first in range(0, len(q), _BLOCK):
        rows = slice(first, first + _BLOCK)
        result[rows].T[:] = _inverse_dynamics(q[rows].T, v[rows].T, a[rows].T, k, 0.0)
    return result


def coriolis_matrices(k: Vector, q: Array, v: Array) -> Array:
    """Return C(q, v) of the Christoffel symbols for each row, so that dM/dt - 2 C is skew.

    The Coriolis efforts c are the part of the efforts that is even in v, and a quadratic form in
    it. C(q, v) w is that form's symmetric bilinear one: (c(v + w) - c(v - w)) / 4.
    """

    def even(rates: Array) -> Array:
        return (efforts(k, q, rates, 0 * q) + efforts(k, q, -rates, 0 * q)) / 2

    return np.stack([(even(v + unit) - even(v - unit)) / 4 for unit in np.eye(4)], axis=2)


def friction_matrix(k: Vector) -> Array:
    """Return F of the viscous efforts F v: the part of the efforts that changes sign with v."""
    forward, backward = (efforts(k, 0 * v, v, 0 * v) for v in (np.eye(4), -np.eye(4)))
    return (forward - backward) / 2


def mobility(k: Vector, q: Vector = REST) -> Array:
    """Return the inverse of the mass matrix."""
    return np.linalg.inv(generated_dynamics.mass_matrix(q, k)).astype(float)


class LoadedConstants:
    """A robot's `dynamics` for any load. They are linear in its mass, which makes that quick."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._bare = np.array(robot.dynamics(0.0))
        self.per_kilogram: Array = np.array(robot.dynamics(1.0)) - self._bare

    def of(self, load: Load) -> Array:
        if load.centre is None and not load.inertia:
            return np.asarray(self._bare + load.mass * self.per_kilogram)
        return np.array(self._robot.dynamics(load))
