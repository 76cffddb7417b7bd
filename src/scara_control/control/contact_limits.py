"""The momentum observer's thresholds for a robot, and how little it trusts the model at first."""

import math

import numpy as np

from scara_control.control.contact import ContactLimits, ContactObserver, new_observer
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import SLIDE, Vector
from scara_control.model.robot import Robot

# The threshold is this fraction of the effort that the contact force gives across a link.
_TRIP_FRACTION = 0.15
# Standard deviations of the model's errors: of the arm's inertia, of what the slide moves, of the
# dry friction beside the joint's effort limit, and of a load's mass.
_INERTIA_ERROR, _SLIDE_ERROR, _FRICTION_ERROR, _LOAD_ERROR = 0.08, 0.3, 0.005, 0.03


def make_observer(robot: Robot, force: float | None, payload: float) -> ContactObserver | None:
    """``force`` is what must be noticed at the tool, in N. None or 0 asks for no observer."""
    return new_observer(_limits(robot, force), payload) if force else None


def _limits(robot: Robot, force: float) -> ContactLimits:
    g, threshold = robot.geometry, _TRIP_FRACTION * force
    upper, fore = g.upper_arm_length, g.forearm_length
    inertia = np.diag(generated_dynamics.mass_matrix(robot.home, robot.dynamics()))
    thresholds = (threshold * upper, threshold * fore, threshold, math.inf)
    dry = [
        joint.coulomb_friction / 6 + _FRICTION_ERROR * limit
        for joint in robot.joints
        for limit in [joint.effort_limit if math.isfinite(joint.effort_limit) else 0.0]
    ]
    shoulder, elbow = _INERTIA_ERROR * inertia[:2]
    mass, viscous = _SLIDE_ERROR * inertia[SLIDE], dry[SLIDE] / robot.joints[SLIDE].working_speed
    return ContactLimits(
        threshold=thresholds,
        coulomb_friction=tuple(float(joint.coulomb_friction) for joint in robot.joints),
        variances=(
            _squares(shoulder, 2 * elbow, 2 * elbow, dry[0]),
            _squares(2 * elbow, 2 * elbow, 2 * elbow, dry[1]),
            _squares(mass, _INERTIA_ERROR * inertia[SLIDE], viscous, dry[SLIDE]),
        ),
        load_variances=(
            _squares(upper**2 + fore**2, fore**2, upper * fore, 0.0, scale=_LOAD_ERROR),
            _squares(fore**2, fore**2, upper * fore, 0.0, scale=_LOAD_ERROR),
            _squares(1.0, 0.0, 0.0, 0.0, scale=_LOAD_ERROR),
        ),
        elbow_offset=g.elbow_offset,
        shoulder_sign=g.shoulder_sign,
        elbow_sign=g.elbow_sign,
        weight_per_kilogram=g.slide_sign * robot.gravity,
    )


def _squares(*deviations: float, scale: float = 1.0) -> Vector:
    return tuple(float(scale * deviation) ** 2 for deviation in deviations)
