"""The arm as links and drives that could exist, and the base parameters that follow from them.

No mass, inertia or friction here can be negative, so the mass matrix is positive definite in every
pose, and friction never adds energy. The numbers are a table, with a row for each joint's role.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scara_control.description.loading import Description
from scara_control.description.reduction import PlanarLink, planar
from scara_control.identification.base_parameters import BaseParameters
from scara_control.identification.equations import Mask
from scara_control.model.kinematics import ELBOW, SHOULDER, SLIDE, WRIST, Array
from scara_control.model.robot import Body, Drive, Joint

# The table's columns. The first four are the joint's link, with its inertia about its own centre.
# From COUPLING on, there is one for each joint.
MASS, MOMENT_X, MOMENT_Y, INERTIA, ROTOR, MOTOR_FRICTION, DAMPING, COULOMB, COUPLING = range(9)

# Pairs of a motor and another joint that may turn it. With these, the rotors can add any positive
# semidefinite matrix to the inertia: they are its triangular factor.
_COUPLINGS = (
    *((ELBOW, SHOULDER), (WRIST, SHOULDER), (WRIST, ELBOW)),
    *((SLIDE, WRIST), (SLIDE, ELBOW), (SLIDE, SHOULDER)),
)
# A robot file with a lighter arm link is not believed.
_LIGHTEST_LINK = 2e-3


@dataclass(frozen=True)
class Guess:
    """The table before the log is heard: each number, its usual size, and its bound."""

    values: Array
    scales: Array
    lower: Array
    free: Mask
    # By how many of its scales a number is likely to be off.
    doubt: float


def has_described_drive(joint: Joint) -> bool:
    """Such a drive keeps its ratios. Any other is fitted as a rotor on the base, with ratio 1."""
    return dict(joint.drive.ratios) != {joint.name: 1.0} or joint.drive.rotor_inertia > 0


class PhysicalModel:
    """Maps tables to β, for the arm with a load of ``payload`` kg."""

    def __init__(self, description: Description, base: BaseParameters, payload: float) -> None:
        self._robot, self._base = description.robot, base
        self._joints = self._robot.joints[: base.size]
        self.links = [description.links[joint.depth] for joint in self._joints]
        self._load = base.of(base.only(), payload)
        self._per_link = np.array([self._effects(link) for link in self.links])
        drives = [
            joint.drive if has_described_drive(joint) else Drive({joint.name: 1.0})
            for joint in self._joints
        ]
        rates = np.array([self._robot.motor_rates(role, d) for role, d in enumerate(drives)])
        self._ratios, self._spins = np.moveaxis(rates[:, : base.size], -1, 0)
        self.couplings = [
            (role, other)
            for role, other in _COUPLINGS
            if max(role, other) < base.size and not has_described_drive(self._joints[role])
        ]

    def base_values(self, tables: Array) -> Array:
        """Return β for a table, or for each of a stack of them."""
        bodies = tables[..., : INERTIA + 1].copy()
        bodies[..., INERTIA] += (bodies[..., MOMENT_X:INERTIA] ** 2).sum(-1) / bodies[..., MASS]
        values = self._load + np.einsum("...lt,ltp->...p", bodies, self._per_link)
        couplings, (first, second) = tables[..., COUPLING:], self._base.pairs
        ratios = self._ratios + couplings
        spins = self._spins + couplings * np.diag(self._spins)[:, None]
        for part, column, rates in (
            (self._base.inertia, ROTOR, spins),
            (self._base.damping, MOTOR_FRICTION, ratios),
        ):
            products = rates[..., first] * rates[..., second]
            values[..., part] += (tables[..., column, None] * products).sum(axis=-2)
        values[..., self._base.damping] += tables[..., first, DAMPING] * (first == second)
        values[..., self._base.coulomb] += tables[..., COULOMB]
        return np.asarray(values)

    def guess(self, mass: float) -> Guess:
        """Start from the description, and where that is silent from links of about ``mass`` kg."""
        g, size = self._robot.geometry, self._base.size
        reach = (g.upper_arm_length + g.forearm_length) / 2
        values, scales, lower = np.zeros((3, size, COUPLING + size))
        felt = mass * np.array([8 * reach**2, 2 * reach**2, 2.0, 0.1 * reach**2])[:size]
        for role, joint in enumerate(self._joints):
            values[role, :ROTOR] = self._link_guess(role, mass)
            heavy = max(values[role, MASS], mass / 4)
            length = reach / 2 if role in (SHOULDER, ELBOW) else reach / 8
            scales[role, :ROTOR] = heavy * np.array([1, length, length / 2, length**2])
            lower[role, :ROTOR] = _LIGHTEST_LINK, -np.inf, -np.inf, 1e-7 * mass * reach**2
            motor = felt[role] / max(self._ratios[role, role] ** 2, 1e-6)
            scales[role, ROTOR:COUPLING] = motor, 3 * motor, 10 * felt[role], 10 * felt[role]
            scales[role, COUPLING:] = np.sqrt(felt / felt[role])
            values[role, ROTOR] = joint.drive.rotor_inertia
            values[role, DAMPING:COUPLING] = joint.damping, joint.coulomb_friction
            # Without a coupling, friction at the motor cannot be told from friction at the joint.
            if len(joint.drive.ratios) > 1:
                values[role, MOTOR_FRICTION] = joint.drive.motor_friction
            else:
                values[role, DAMPING] += joint.drive.motor_friction * self._ratios[role, role] ** 2
        lower[:, COUPLING:] = -np.inf
        free = np.zeros(values.shape, bool)
        free[:, :COUPLING] = True
        free[:, MOTOR_FRICTION] = [len(joint.drive.ratios) > 1 for joint in self._joints]
        # A rotor at the shoulder is part of the upper arm's inertia.
        free[SHOULDER, ROTOR] = has_described_drive(self._joints[SHOULDER])
        values, scales = np.maximum(values, lower), np.maximum(scales, np.abs(values))
        return Guess(values, scales, lower, free, doubt=2.0 if self._robot.problems else 0.1)

    def _link_guess(self, role: int, mass: float) -> Array:
        link, masses, g = self.links[role], self._robot.masses, self._robot.geometry
        terms = planar(link.inertia)
        if role == self._robot.chain_order[-1]:
            terms -= masses.payload * np.sum(masses.per_kilogram, axis=0)
        if terms[MASS] > _LIGHTEST_LINK or not self._robot.problems:
            terms[MASS] = max(terms[MASS], _LIGHTEST_LINK)
            terms[INERTIA] -= (terms[MOMENT_X] ** 2 + terms[MOMENT_Y] ** 2) / terms[MASS]
            return terms
        lengths = (g.upper_arm_length, g.forearm_length, 0.0)
        if role in (SHOULDER, ELBOW):
            return np.multiply(mass, [1, lengths[role] / 2, 0, lengths[role] ** 2 / 12])
        # A slide is taken to be at the end of the link that carries it, and a hand on its axis.
        place = 0.0 if link.body is None else lengths[link.body]
        return np.multiply(mass / 4, [1, place, 0, (g.forearm_length / 8) ** 2])

    def _effects(self, link: PlanarLink) -> list[Array]:
        """Return β for one unit of each of the link's terms as a `Body`."""
        units = (Body(*unit) for unit in np.eye(4))
        robots = (self._base.only(link.body, unit, unit.mass * link.lifted) for unit in units)
        return [self._base.of(robot, 0.0) for robot in robots]
