"""From a robot, its load and the settings to the `Model` that a control law is told."""

import numpy as np

from scara_control.control.gains import choose_loops, gains_of, least_inertia, pose_mobilities
from scara_control.control.law import Gains, Model
from scara_control.model.dynamics import LoadedConstants, friction_matrix, mobility
from scara_control.model.kinematics import REST, Vector
from scara_control.model.load import Load
from scara_control.model.robot import Robot
from scara_control.settings.controller import ControllerSettings

# Friction matters within a tick once it takes this share of a joint's speed in one.
_STIFF = 0.01


class ModelBuilder:
    """Does the slow part once for a robot and its first load, so that `build` is quick."""

    def __init__(
        self, robot: Robot, load: Load, settings: ControllerSettings, period_ns: int
    ) -> None:
        self._constants = LoadedConstants(robot)
        self.loops, self.warnings = choose_loops(robot, settings, period_ns)
        self.gains = gains_of(self.loops)
        period, k = period_ns / 1e9, robot.dynamics(load)
        dry = tuple(float(joint.coulomb_friction) for joint in robot.joints)
        self._fixed = period, settings.expected_delay, settings.dead_band
        self._joints = (
            tuple(float(joint.effort_limit) for joint in robot.joints),
            dry if settings.friction_compensation else REST,
            tuple(least_inertia(pose_mobilities(robot, k)).tolist()),
            _extra_inertia(robot, k, period),
        )

    def build(self, load: Load, gains: Gains | None = None) -> Model:
        k = self._constants.of(load)
        heavier = k + self._constants.per_kilogram
        loaded = tuple(k.tolist()), tuple(heavier.tolist()), float(load.mass)
        return Model(*loaded, *self._fixed, gains or self.gains, *self._joints)


def _extra_inertia(robot: Robot, k: Vector, period: float) -> Vector:
    # Friction is compensated at the tick's first speed, and then resists the change of speed. With
    # r = b h / I, a held effort gives (1 - exp(-r)) / r of the change that it would without.
    inertia = 1 / mobility(k, robot.home).diagonal()
    ratio = np.maximum(friction_matrix(k).diagonal() * period / inertia, _STIFF)
    extra = np.where(ratio > _STIFF, inertia * (ratio / -np.expm1(-ratio) - 1), 0.0)
    return tuple(extra.tolist())
