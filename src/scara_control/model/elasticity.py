"""The arm with a spring between motor and link: its constants, efforts and modes.

Its eight coordinates are the four motors and then the four deflections, as in `derivation`.
"""

import types
from typing import NamedTuple

import numpy as np

from scara_control.model import generated_elastic
from scara_control.model.kinematics import REST, Array, Vector
from scara_control.model.load import Load
from scara_control.model.robot import Robot

_inverse_dynamics = types.FunctionType(generated_elastic.inverse_dynamics.__code__, {"math": np})

IMMOVABLE = 1e30
"""The inertia of a flywheel that nothing else can speed up or slow down."""


class Modes(NamedTuple):
    """How the links ring while the motors are held, from the slowest mode up.

    ``shapes`` has a column for each mode, and a row for each elastic joint. Its modal masses are 1.
    """

    # Undamped, in rad/s.
    rates: Array
    damping_ratios: Array
    shapes: Array

    @property
    def frequencies(self) -> Array:
        """Those at which it is seen to ring, in Hz."""
        damped = self.rates * np.sqrt(np.maximum(1 - self.damping_ratios**2, 0.0))
        return np.asarray(damped / (2 * np.pi))


def elastic_constants(robot: Robot, load: Load | float, motors_held: bool = False) -> Vector:
    """Return ``k`` of `generated_elastic`. A held motor has the inertia `IMMOVABLE`."""
    values, g = robot.parameters(load), robot.geometry
    signs = (g.shoulder_sign, g.elbow_sign, g.slide_sign, g.wrist_sign)
    for role, joint in enumerate(robot.joints):
        is_elastic = role in robot.elastic_roles
        values[f"stiffness{role}"] = joint.stiffness if is_elastic else 0.0
        values[f"stiffness_damping{role}"] = joint.stiffness_damping
        values[f"flywheel{role}"] = IMMOVABLE * motors_held
        values[f"flywheel{4 + role}"] = IMMOVABLE * (not is_elastic)
        for other in range(4):
            ratio, spin = (values[f"motor{role}_{kind}{other}"] for kind in ("ratio", "spin"))
            values[f"motor{role}_carrier{other}"] = spin - signs[role] * ratio
    return generated_elastic.constants(
        tuple(float(values[name]) for name in generated_elastic.PARAMETERS)
    )


def link_efforts(k: Vector, x: Array, v: Array, a: Array) -> Array:
    """Return what each link's equation leaves over, for states with the shape (..., 8).

    It is 0 along a true motion. Without deflections it is the effort that the springs must pass on.
    """
    columns = (np.moveaxis(state, -1, 0) for state in (x, v, a))
    return np.stack(_inverse_dynamics(*columns, k, 0.0)[4:], axis=-1)


def sag(robot: Robot, k: Vector) -> Vector:
    """Return the deflections at rest. The axes are vertical, so they are the same in any pose."""
    weight = link_efforts(k, *np.zeros((3, 8)))
    return tuple((-weight / [joint.stiffness for joint in robot.joints]).tolist())


def mass_matrix(k: Vector, q: Vector) -> Array:
    return np.array(generated_elastic.mass_matrix((*q, *REST), k))


def link_inertia(k: Vector, q: Vector, roles: list[int]) -> Array:
    """Return the mass matrix that the springs of these joints feel while all motors are held."""
    return np.asarray(mass_matrix(k, q)[4:, 4:][np.ix_(roles, roles)])


def solve_modes(inertia: Array, stiffness: Array, damping: Array) -> Modes:
    """Solve ``K φ = ω² M φ`` for a diagonal K and D. Damping is taken not to couple the modes."""
    back = np.linalg.inv(np.linalg.cholesky(inertia)).T
    squares, vectors = np.linalg.eigh(back.T * stiffness @ back)
    rates, shapes = np.sqrt(squares), back @ vectors
    return Modes(rates, damping @ shapes**2 / (2 * rates), shapes)


def held_modes(robot: Robot, k: Vector, q: Vector) -> Modes:
    roles = robot.elastic_roles
    springs = np.array([(j.stiffness, j.stiffness_damping) for j in robot.joints])[roles]
    return solve_modes(link_inertia(k, q, roles), *springs.T)
