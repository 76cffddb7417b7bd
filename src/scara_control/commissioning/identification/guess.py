"""What is believed of the arm before the fit: the description's numbers, or a typical arm's."""

from dataclasses import dataclass

import numpy as np

from lagrange_dynamics.fitting.filtering import FilteredLog, Mask
from scara_control.commissioning.identification.physical import (
    CENTRE_X,
    CENTRE_Y,
    COULOMB,
    COUPLING,
    DAMPING,
    INERTIA,
    MASS,
    MOTOR_FRICTION,
    ROTOR,
    PhysicalModel,
    has_described_drive,
)
from scara_control.description.reduction import planar
from scara_control.model.kinematics import ELBOW, SHOULDER, SLIDE, Array
from scara_control.model.robot import GRAVITY

# A robot file with a lighter arm link is not believed.
_LIGHTEST_LINK = 2e-3
# Of a typical arm, by role: each link's share of the arm's mass and of its length.
_MASSES, _LENGTHS = np.array([0.4, 0.4, 0.1, 0.1]), np.array([0.25, 0.25, 0.06, 0.12])


@dataclass(frozen=True)
class Guess:
    """Tables of `PhysicalModel`: each number, its usual size, its bound, and if it is fitted."""

    values: Array
    scales: Array
    lower: Array
    free: Mask
    # By how many of its scales a number is likely to be off.
    doubt: float


def make_guess(model: PhysicalModel, equations: FilteredLog) -> Guess:
    """The efforts in ``equations`` give only the order of magnitude of the masses."""
    robot, size = model.robot, model.base.size
    reach = robot.geometry.upper_arm_length + robot.geometry.forearm_length
    mass, masses = _masses(model, equations)
    typical = _typical_links(model, masses)
    values, scales, lower = np.zeros((3, size, COUPLING + size))
    free = np.zeros(values.shape, bool)
    free[:, :COUPLING], lower[:, COUPLING:] = True, -np.inf
    felt = mass * np.array([reach**2, reach**2 / 4, 1.0, reach**2 / 50])[:size]
    for role, joint in enumerate(robot.joints[:size]):
        described, length = _described_link(model, role), _LENGTHS[role] * reach
        values[role, :ROTOR] = typical[role, :ROTOR] if described is None else described
        heavy = max(values[role, MASS], masses[role])
        scales[role, :ROTOR] = heavy, length / 2, length / 4, heavy * length**2
        lightest = max(masses[role] / 50 * (described is None), _LIGHTEST_LINK)
        lower[role, :ROTOR] = lightest, -np.inf, -np.inf, 1e-8 * mass * reach**2

        squared_ratio = max(model.ratios[role, role] ** 2, 1e-6)
        motor = felt[role] / squared_ratio
        scales[role, ROTOR:COUPLING] = motor, 3 * motor, 10 * felt[role], 10 * felt[role]
        scales[role, COUPLING:] = np.sqrt(felt / felt[role])
        values[role, ROTOR] = joint.drive.rotor_inertia
        values[role, DAMPING:COUPLING] = joint.damping, joint.coulomb_friction
        # Without a coupling, friction at the motor cannot be told from friction at the joint.
        if len(joint.drive.ratios) > 1:
            values[role, MOTOR_FRICTION] = joint.drive.motor_friction
        else:
            values[role, DAMPING] += joint.drive.motor_friction * squared_ratio
            free[role, MOTOR_FRICTION] = False
    # Where a slide moves only one way, what it takes is more likely weight than friction.
    scales[SLIDE, COULOMB] = 0.1 * GRAVITY * masses[SLIDE]
    # A rotor at the shoulder is part of the upper arm's inertia.
    free[SHOULDER, ROTOR] = has_described_drive(robot.joints[SHOULDER])
    values, scales = np.maximum(values, lower), np.maximum(scales, np.abs(values) * (lower >= 0))
    return Guess(values, scales, lower, free, doubt=2.0 if robot.problems else 0.1)


def _masses(model: PhysicalModel, equations: FilteredLog) -> tuple[float, Array]:
    """Return a rough mass of the arm, and of each link."""
    fractions, efforts = _MASSES[: model.base.size], equations.effort(0.0)
    lifted = np.array([link.lifted for link in model.links])
    weight = efforts[:, SLIDE] - equations.regressor[:, SLIDE] @ model.load
    on_slide = max(abs(float(weight.mean())) / GRAVITY, 0.01)
    mass, rows = on_slide / fractions[lifted].sum(), equations.valid[:, SHOULDER]
    if rows.any():
        one_kilogram = model.base_values(_typical_links(model, fractions)) - model.load
        needed = equations.regressor[rows, SHOULDER] @ one_kilogram
        mass = np.linalg.norm(efforts[rows, SHOULDER]) / np.linalg.norm(needed)
    lighter = min(on_slide / (mass * fractions[lifted].sum()), 1.0)
    masses = mass * fractions * np.where(lifted, lighter, 1.0)
    masses[SLIDE] += on_slide - masses[lifted].sum()
    return float(mass), masses


def _typical_links(model: PhysicalModel, masses: Array) -> Array:
    """Return a table of two uniform rods, a slide at the end of its link, and a centred hand."""
    g, size = model.robot.geometry, model.base.size
    lengths = (g.upper_arm_length, g.forearm_length, 0.0)
    table = np.zeros((size, COUPLING + size))
    for role, link in enumerate(model.links):
        place, radius = 0.0 if link.body is None else lengths[link.body], g.forearm_length / 8
        if role in (SHOULDER, ELBOW):
            place, radius = place / 2, place / np.sqrt(12)
        table[role, :ROTOR] = masses[role], place, 0.0, masses[role] * radius**2
    return table


def _described_link(model: PhysicalModel, role: int) -> Array | None:
    robot, terms = model.robot, planar(model.links[role].inertia)
    if role == robot.chain_order[-1]:
        terms -= robot.masses.payload * np.sum(robot.masses.per_kilogram, axis=0)
    if robot.problems and terms[MASS] <= _LIGHTEST_LINK:
        return None
    if terms[MASS] <= _LIGHTEST_LINK:
        x, y, _ = model.links[role].placement.translation
        return np.array([_LIGHTEST_LINK, x, y, terms[INERTIA]])
    terms[CENTRE_X:INERTIA] /= terms[MASS]
    terms[INERTIA] -= terms[MASS] * (terms[CENTRE_X] ** 2 + terms[CENTRE_Y] ** 2)
    return terms
