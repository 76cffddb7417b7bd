"""The controller's gains, where the settings and the robot YAML leave them open."""

from typing import NamedTuple

import numpy as np

from scara_control.model.dynamics import friction_matrix, mobility
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.settings.controller import ControllerSettings

# The default error dynamics are critically damped, with a time constant of this many ticks. The
# mass matrix scales them to the robot, so they suit any size of arm.
_TICKS_PER_TIME_CONSTANT = 20
# Friction matters within a tick once it takes this share of a joint's speed in one.
_STIFF = 0.01


class Gains(NamedTuple):
    kp: Vector
    kd: Vector
    # Added to the mass matrix's diagonal for joints that are light against their friction.
    extra_inertia: Vector


def choose_gains(robot: Robot, k: Vector, settings: ControllerSettings, period_ns: int) -> Gains:
    """Take each gain from the settings, else from the robot YAML, else from the loop rate."""
    period = period_ns / 1e9
    frequency = 1 / (_TICKS_PER_TIME_CONSTANT * period)
    kp = settings.kp or tuple(joint.kp or frequency**2 for joint in robot.joints)
    kd = settings.kd or tuple(
        joint.kd or 2 * gain**0.5 for joint, gain in zip(robot.joints, kp, strict=True)
    )
    # Friction is compensated at the tick's first speed, and then resists the change of speed. With
    # r = b h / I, a held effort gives (1 - exp(-r)) / r of the change that it would without.
    inertia = 1 / mobility(k, robot.home).diagonal()
    ratio = np.maximum(friction_matrix(k).diagonal() * period / inertia, _STIFF)
    extra = np.where(ratio > _STIFF, inertia * (ratio / -np.expm1(-ratio) - 1), 0.0)
    return Gains(kp, kd, tuple(extra.tolist()))
