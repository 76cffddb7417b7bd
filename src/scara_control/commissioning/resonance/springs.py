"""The springs of shoulder and elbow, from the two modes in which the arm swings sideways.

With W the inverse of the links' mass matrix, the squared rates are the eigenvalues of W K. Their
sum and their product give a quadratic for the two stiffnesses. The modes' shapes tell which of its
two solutions is the arm's.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scara_control.commissioning.resonance.modes import Mode
from scara_control.commissioning.signals import ACCELERATION, EFFORT
from scara_control.model.elasticity import elastic_constants, link_inertia, solve_modes
from scara_control.model.kinematics import ELBOW, SHOULDER, Array, Vector, jacobian
from scara_control.model.robot import Robot

ROLES = [SHOULDER, ELBOW]
# The masses may be this far off, in frequency, before no pair of springs is taken to fit.
_LARGEST_MISFIT = 0.05


def fit_springs(
    robot: Robot, payload: float, q: Vector, modes: Sequence[Mode], kind: str
) -> tuple[Array, Array] | None:
    """Return both stiffnesses and both dampings, or None if no springs give these two ``modes``."""
    from scipy.optimize import nnls

    joints = (replace(j, stiffness=1.0) if n in ROLES else j for n, j in enumerate(robot.joints))
    k = elastic_constants(replace(robot, joints=tuple(joints)), payload)
    inertia = link_inertia(k, q, ROLES)
    mobility = np.linalg.inv(inertia)
    frequencies, ratios = np.transpose([mode.resonance for mode in modes])
    rates = math.tau * frequencies / np.sqrt(1 - ratios**2)
    half = np.sum(rates**2) / 2
    product = np.prod(rates**2) * np.prod(mobility.diagonal()) / np.linalg.det(mobility)
    spread = math.sqrt(max(half**2 - product, 0.0))
    solutions = [
        (half + sign * np.array([spread, -spread])) / mobility.diagonal() for sign in (1, -1)
    ]

    def disagreement(stiffness: Array) -> float:
        shapes = solve_modes(inertia, stiffness, 0 * stiffness).shapes
        if kind == ACCELERATION:
            # However the sensor is turned, the angle between the two swings is the same.
            one, other = (jacobian(robot.geometry, q)[:3, ROLES] @ shapes).T
            return abs(_cosine(one, other) - _cosine(modes[0].shape, modes[1].shape))
        seen = shapes * stiffness[:, None] if kind == EFFORT else shapes
        return -sum(_cosine(shape, mode.shape) for shape, mode in zip(seen.T, modes, strict=True))

    stiffness = min(solutions, key=disagreement)
    found = solve_modes(inertia, stiffness, 0 * stiffness)
    if np.abs(found.rates / rates - 1).max() > _LARGEST_MISFIT:
        return None
    return stiffness, nnls(found.shapes.T**2 / (2 * rates[:, None]), ratios)[0]


def _cosine(one: Array, other: Array) -> float:
    return float(abs(one @ other) / (np.linalg.norm(one) * np.linalg.norm(other)))
