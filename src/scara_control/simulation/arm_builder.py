"""From a robot and the plant's settings to the plain numbers of an `Arm`."""

import functools
import math
from dataclasses import replace

import numpy as np

from experiment_io.errors import RefusedError
from lagrange_dynamics.plant import Axis
from scara_control.model.dynamics import LoadedConstants, friction_matrix, mobility
from scara_control.model.elasticity import elastic_constants, mass_matrix, sag
from scara_control.model.kinematics import REST, Array, Geometry, Vector, plane_order
from scara_control.model.load import Load
from scara_control.model.robot import Body, Joint, Robot
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.arm import Arm, Push
from scara_control.simulation.elastic_arm import ElasticArm
from scara_control.simulation.hardware import Drives, Encoders
from scara_control.simulation.mechanics import mechanics_of
from scara_control.simulation.noise import draw, uniform

_MOST_SUBSTEPS = 1000
_MOST_ELASTIC_SUBSTEPS = 200
# A step turns no mode by more than this many radians, so Runge-Kutta adds a damping ratio of 1e-5.
_LARGEST_SWING = 0.27
# Keeps the mass matrix regular where a motor has no inertia, which is then refused as too fast.
_WEIGHTLESS = 1e-12
_NEVER = 2**62
# Many URDFs give no effort limit, or a fanciful one. For `friction_share` it counts only up to the
# effort that gives the joint this acceleration, in rad/s² or m/s².
_BRISK = 150.0
# Three bodies and the lifted mass, then each joint's rotor, viscous friction and dry friction.
_INERTIAL_ERRORS, _ERRORS = 12, 16


class ArmBuilder:
    """Does the slow part once for a robot, so that `build` takes some tens of microseconds."""

    def __init__(self, robot: Robot, period_ns: int, servoed: bool = False) -> None:
        self.mechanics, self._servoed = mechanics_of(robot, servoed), servoed
        self._robot, self._period = robot, period_ns / 1e9
        self._constants = LoadedConstants(robot)
        k = robot.dynamics()
        mobile = mobility(k, robot.home)
        self._decay = float(np.abs(np.linalg.eigvals(mobile @ friction_matrix(k))).max())
        self._limits = tuple(float(joint.effort_limit) for joint in robot.joints)
        self._strength = np.minimum(self._limits, _BRISK / mobile.diagonal()).tolist()
        # Whole numbers among them would be another type, and compile all over again.
        self._geometry = Geometry._make([*map(float, robot.geometry[:-1]), robot.geometry.vertical])
        self._real = tuple(float(bool(joint.name)) for joint in robot.joints)

    def build(self, load: Load, settings: PlantSettings) -> Arm | ElasticArm:
        factor = settings.load_factor
        load = Load(factor * load.mass, load.centre, factor * load.inertia)
        robot, k = self._robot, self._constants.of(load)
        added = settings.coulomb_friction or REST
        dry = [
            real * (joint.coulomb_friction + more + settings.friction_share * strength)
            for joint, more, strength, real in zip(
                robot.joints, added, self._strength, self._real, strict=True
            )
        ]
        errors = [0.0] * _ERRORS
        if settings.model_error:
            key = draw(settings.seed, -1)
            errors = [settings.model_error * (2 * uniform(key, n) - 1) for n in range(_ERRORS)]
            k = k + errors[:_INERTIAL_ERRORS] @ self._sensitivity
            dry = [f * (1 + e) for f, e in zip(dry, errors[_INERTIAL_ERRORS:], strict=True)]
        substeps = self._substeps(settings.model_error)
        stops = [_stops(joint, settings) for joint in robot.joints]
        arm = Arm(
            tuple(k.tolist()),
            self._geometry,
            self._period / substeps,
            substeps,
            round(settings.brake_time / self._period),
            self._limits,
            tuple([lower for lower, _ in stops]),
            tuple([upper for _, upper in stops]),
            tuple(dry),
            self._encoders(settings),
            self._drives(settings),
            self._push(settings),
        )
        return self._with_springs(arm, load, errors) if robot.elastic_roles else arm

    def axes(self, settings: PlantSettings) -> list[Axis]:
        joints = [joint for joint in self._robot.joints if joint.name]
        return [Axis(joint.name, joint.effort_limit, *_stops(joint, settings)) for joint in joints]

    @functools.cached_property
    def _sensitivity(self) -> Array:
        """What each uncertain part adds to the constants, which are linear in it."""
        doubled = [_doubled(self._robot, part).constants(0.0) for part in range(_INERTIAL_ERRORS)]
        return np.asarray(np.subtract(doubled, self._robot.constants(0.0)))

    @functools.cached_property
    def _elastic_sensitivity(self) -> Array:
        parts = (_doubled(self._robot, part) for part in range(_INERTIAL_ERRORS))
        doubled = [elastic_constants(robot, 0.0) for robot in parts]
        return np.asarray(np.subtract(doubled, elastic_constants(self._robot, 0.0)))

    def _with_springs(self, arm: Arm, load: Load, errors: list[float]) -> ElasticArm:
        robot = self._robot
        change = errors[:_INERTIAL_ERRORS] @ self._elastic_sensitivity if any(errors) else 0.0
        k, held_k = (
            tuple(np.add(elastic_constants(robot, load, held), change).tolist())
            for held in (False, True)
        )
        held = self._spring_substeps(held_k)
        free = held if self._servoed else max(self._spring_substeps(k), arm.substeps)
        shared = arm.geometry, arm.encoders, arm.drives
        return ElasticArm(arm, *shared, sag(robot, k), k, free, held_k, held)

    def _spring_substeps(self, k: Vector) -> int:
        robot, rate = self._robot, 0.0
        springs = np.array([(j.stiffness, j.stiffness_damping) for j in robot.joints])
        stiffness, damping = np.vstack((np.zeros((4, 2)), np.nan_to_num(springs, posinf=0.0))).T
        damping[:4] = friction_matrix(robot.dynamics()).diagonal()
        for elbow in (0.0, math.pi / 2, math.pi):
            mass = mass_matrix(k, (0.0, elbow - robot.geometry.elbow_offset, 0.0, 0.0))
            mobile = np.linalg.inv(mass + np.diag(_WEIGHTLESS * mass.diagonal() + 1e-30))
            swing, decay = (abs(np.linalg.eigvals(mobile * x)).max() for x in (stiffness, damping))
            rate = max(rate, math.sqrt(swing) / _LARGEST_SWING, decay)
        if not rate * self._period <= _MOST_ELASTIC_SUBSTEPS:
            remedy = "leave out the 'stiffness' of a joint that is all but rigid"
            if not self._servoed:
                remedy = (
                    "give each joint that has a 'stiffness' its 'rotor_inertia' and 'gear_ratio', "
                    f"or simulate a position servo, as with --settings denso; {remedy}"
                )
            raise RefusedError(f"a spring of {robot.name} rings too fast to simulate: {remedy}")
        return max(math.ceil(rate * self._period), 1)

    def _substeps(self, error: float) -> int:
        # Runge-Kutta needs steps shorter than the time in which friction stops the lightest joint.
        substeps = max(math.ceil(self._decay * (1 + error) / (1 - error) * self._period), 1)
        if substeps > _MOST_SUBSTEPS:
            raise RefusedError(
                f"friction stops a joint of {self._robot.name} within {1e6 / self._decay:.2g} µs, "
                "too fast to simulate; give that joint its 'rotor_inertia' and 'gear_ratio', or "
                "less 'damping'"
            )
        return substeps

    def _encoders(self, settings: PlantSettings) -> Encoders:
        resolution, noise = settings.encoder_resolution or REST, settings.encoder_noise or REST
        noise = (*noise[:3], noise[3] * self._real[3])
        return Encoders(not any(resolution + noise), settings.seed, resolution, noise)

    def _drives(self, settings: PlantSettings) -> Drives:
        lag = settings.motor_lag / self._period
        closed = -math.expm1(-1 / lag) if lag else 1.0
        flaws = settings.delay / self._period, settings.jitter / self._period, settings.command_loss
        return Drives(not (lag or any(flaws)), settings.seed, *flaws, closed, 1 - lag * closed)

    def _push(self, settings: PlantSettings) -> Push:
        if settings.push is None:
            return Push(REST, _NEVER, 0, _NEVER)
        force = [settings.push[axis] for axis in plane_order(self._robot.geometry)]
        interval = settings.push_interval
        return Push(
            (*force, self._real[3]),
            round(settings.push_time / self._period),
            round(settings.push_duration / self._period),
            max(round(interval / self._period), 1) if interval else _NEVER,
        )


def _stops(joint: Joint, settings: PlantSettings) -> Vector:
    margin = settings.slide_stop_margin if joint.prismatic else settings.revolute_stop_margin
    return joint.lower - margin, joint.upper + margin


def _doubled(robot: Robot, part: int) -> Robot:
    masses, joints, (kind, index) = robot.masses, list(robot.joints), divmod(part, 4)
    joint, drive = joints[index], joints[index].drive
    if kind == 0 and index == 3:
        masses = replace(masses, lifted=2 * masses.lifted)
    elif kind == 0:
        bodies = list(masses.bodies)
        bodies[index] = Body(*(2 * term for term in bodies[index]))
        masses = replace(masses, bodies=tuple(bodies))
    elif kind == 1:
        joints[index] = replace(joint, drive=replace(drive, rotor_inertia=2 * drive.rotor_inertia))
    else:
        drive = replace(drive, motor_friction=2 * drive.motor_friction)
        joints[index] = replace(joint, damping=2 * joint.damping, drive=drive)
    return replace(robot, masses=masses, joints=tuple(joints))
