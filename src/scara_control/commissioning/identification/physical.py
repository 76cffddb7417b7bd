"""The arm as links and drives that could exist, and the base parameters that follow from them.

No mass, inertia or friction here can be negative, so the mass matrix is positive definite in every
pose, and friction never adds energy. The numbers are a table, with a row for each joint's role.
"""

import numpy as np

from scara_control.commissioning.identification.base_parameters import BaseParameters
from scara_control.description.loading import Description
from scara_control.description.reduction import PlanarLink
from scara_control.model.kinematics import ELBOW, SHOULDER, SLIDE, WRIST, Array
from scara_control.model.robot import Body, Drive, Joint

# The table's columns. The first four are the joint's link, with its inertia about its own centre.
# From COUPLING on, there is one for each joint.
MASS, CENTRE_X, CENTRE_Y, INERTIA, ROTOR, MOTOR_FRICTION, DAMPING, COULOMB, COUPLING = range(9)

# Pairs of a motor and another joint that may turn it. With these, the rotors can add any positive
# semidefinite matrix to the inertia: they are its triangular factor.
_COUPLINGS = (
    *((ELBOW, SHOULDER), (WRIST, SHOULDER), (WRIST, ELBOW)),
    *((SLIDE, WRIST), (SLIDE, ELBOW), (SLIDE, SHOULDER)),
)


def has_described_drive(joint: Joint) -> bool:
    """Such a drive keeps its ratios. Any other is fitted as a rotor on the base, with ratio 1."""
    return dict(joint.drive.ratios) != {joint.name: 1.0} or joint.drive.rotor_inertia > 0


class PhysicalModel:
    """Maps tables to β, for the arm with a load of ``payload`` kg."""

    def __init__(self, description: Description, base: BaseParameters, payload: float) -> None:
        self.robot, self.base = description.robot, base
        self._joints = self.robot.joints[: base.size]
        self.links = [description.links[joint.depth] for joint in self._joints]
        self.load = base.of(base.only(), payload)
        self._per_link = np.array([self._effects(link) for link in self.links])
        drives = [
            joint.drive if has_described_drive(joint) else Drive({joint.name: 1.0})
            for joint in self._joints
        ]
        rates = np.array([self.robot.motor_rates(role, d) for role, d in enumerate(drives)])
        self.ratios, self._spins = np.moveaxis(rates[:, : base.size], -1, 0)
        self.couplings = [
            (role, other)
            for role, other in _COUPLINGS
            if max(role, other) < base.size and not has_described_drive(self._joints[role])
        ]

    def base_values(self, tables: Array) -> Array:
        """Return β for a table, or for each of a stack of them."""
        bodies = tables[..., : INERTIA + 1].copy()
        bodies[..., INERTIA] += bodies[..., MASS] * (bodies[..., CENTRE_X:INERTIA] ** 2).sum(-1)
        bodies[..., CENTRE_X:INERTIA] *= bodies[..., MASS, None]
        values = self.load + np.einsum("...lt,ltp->...p", bodies, self._per_link)
        couplings, (first, second) = tables[..., COUPLING:], self.base.pairs
        ratios = self.ratios + couplings
        spins = self._spins + couplings * np.diag(self._spins)[:, None]
        for part, column, rates in (
            (self.base.inertia, ROTOR, spins),
            (self.base.damping, MOTOR_FRICTION, ratios),
        ):
            products = rates[..., first] * rates[..., second]
            values[..., part] += (tables[..., column, None] * products).sum(axis=-2)
        values[..., self.base.damping] += tables[..., first, DAMPING] * (first == second)
        values[..., self.base.coulomb] += tables[..., COULOMB]
        return np.asarray(values)

    def _effects(self, link: PlanarLink) -> list[Array]:
        """Return β for one unit of each of the link's terms as a `Body`."""
        units = (Body(*unit) for unit in np.eye(4))
        robots = (self.base.only(link.body, unit, unit.mass * link.lifted) for unit in units)
        return [self.base.of(robot, 0.0) for robot in robots]
