"""The momentum observer's thresholds for a robot, and how little it trusts the model at first."""

import math

import numpy as np

from scara_control.control.contact import ContactLimits, ContactObserver, new_observer
from scara_control.control.law import Law
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import SLIDE, Vector
from scara_control.model.robot import GRAVITY, Robot

# The threshold is this fraction of the effort that the contact force gives across a link.
_TRIP_FRACTION = 0.15
# Standard deviations of the model's errors: of the arm's inertia, of what the slide moves, of the
# dry friction and of a load's weight. The last two are fractions of the joint's effort limit.
_INERTIA_ERROR, _SLIDE_ERROR, _FRICTION_ERROR, _LOAD_ERROR = 0.08, 0.3, 0.005, 0.05


def make_observer(
    robot: Robot, force: float | None, payload: float, law: Law | None = None
) -> ContactObserver | None:
    """``force`` is what must be noticed at the tool, in N. None or 0 asks for no observer.

    Under a ``law`` that estimates the load, no declared load is trusted.
    """
    trusts_loads = law is None or "payload" not in law.estimate_names
    return new_observer(_limits(robot, force, trusts_loads), payload) if force else None


def _limits(robot: Robot, force: float, trusts_loads: bool) -> ContactLimits:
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
    lifts = robot.joints[SLIDE].effort_limit
    load = _LOAD_ERROR * lifts / GRAVITY if math.isfinite(lifts) else inertia[SLIDE]
    return ContactLimits(
        threshold=thresholds,
        coulomb_friction=tuple(float(joint.coulomb_friction) for joint in robot.joints),
        variances=(
            _squares(shoulder, 2 * elbow, 2 * elbow, dry[0]),
            _squares(2 * elbow, 2 * elbow, 2 * elbow, dry[1]),
            _squares(mass, _INERTIA_ERROR * inertia[SLIDE], viscous, dry[SLIDE]),
        ),
        kilogram=(
            (upper**2 + fore**2, fore**2, upper * fore, 0.0),
            (fore**2, fore**2, upper * fore, 0.0),
            (1.0, 0.0, 0.0, 0.0),
        ),
        undeclared_load=float(load),
        declared_load=0.0 if trusts_loads else float(load),
        elbow_offset=g.elbow_offset,
        shoulder_sign=g.shoulder_sign,
        elbow_sign=g.elbow_sign,
        weight_per_kilogram=g.slide_sign * robot.gravity,
    )


def _squares(*deviations: float) -> Vector:
    return tuple(float(deviation) ** 2 for deviation in deviations)
