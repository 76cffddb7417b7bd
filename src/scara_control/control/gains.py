"""The controller's gains: those that are given, those that are left open, and doubts about them."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.control.law import Gains
from scara_control.control.stability import JointLoop, largest
from scara_control.model import elasticity
from scara_control.model.dynamics import mobility
from scara_control.model.kinematics import ELBOW, WRIST, Array, Vector
from scara_control.model.robot import Robot
from scara_control.settings.controller import ControllerSettings

# Default error dynamics are critically damped, at this many rad/s at most. Faster ones would need
# a stiffer arm and finer encoders than can be taken for granted.
_FASTEST = 50.0
# A faster observer tracks little better, and bears less delay that nobody told it of.
_FASTEST_OBSERVER = 60.0
# As a share of the arm's inertia. Behind a spring, a lighter motor bears no useful gain.
_LIGHTEST_MOTOR = 0.005
_INTEGRATING = "computed-torque"
# Default gains keep the loop's sensitivity under the first. A robot file's may reach the second.
ROBUST, RINGING = 1.6, 4.0


def pose_mobilities(robot: Robot, k: Vector) -> Array:
    """Return the inverse mass matrix in poses across the ranges of the elbow and the wrist."""
    elbows, wrists = (
        np.linspace(
            max(joint.lower, joint.middle - math.pi),
            min(joint.upper, joint.middle + math.pi),
            count,
        )
        for joint, count in ((robot.joints[ELBOW], 9), (robot.joints[WRIST], 5))
    )
    wrists = wrists if robot.has_wrist else np.zeros(1)
    return np.array([mobility(k, (0.0, e, 0.0, w)) for e in elbows for w in wrists])


def least_inertia(mobilities: Array) -> Array:
    return np.asarray(1 / mobilities.diagonal(axis1=1, axis2=2).max(axis=0))


def bare_loop(robot: Robot, settings: ControllerSettings, period: float) -> JointLoop:
    """Return a joint's loop without its gains, for the feedback that is worst: positions only."""
    delay = settings.expected_delay
    loop = JointLoop(period, delay, True, kp=0.0, kd=0.0, expected_delay=delay)
    if settings.law == "pd":
        # Independent loops feel each other, and their stiffest mode goes unstable first.
        mobilities = pose_mobilities(robot, robot.dynamics())
        inertia = least_inertia(mobilities)
        modes = np.linalg.eigvals(mobilities * inertia)
        gain = max(float(modes.real.max()), _gain_behind_springs(robot, np.diag(inertia)))
        return replace(loop, gain=gain)
    loop = replace(loop, gain=_gain_behind_springs(robot))
    if settings.law == "adaptive":
        # The hold and the velocity estimator are together about 2.5 ticks late.
        observer = 0.4 / (2.5 * period + delay) / loop.gain
        return replace(loop, observer=min(_FASTEST_OBSERVER, observer))
    return loop


def _gain_behind_springs(robot: Robot, inertia: Array | None = None) -> float:
    """Above a resonance, the motors take alone the effort that was meant for all of ``inertia``."""
    if not robot.elastic_roles:
        return 1.0
    k = elasticity.elastic_constants(robot, robot.masses.payload)
    mass = elasticity.mass_matrix(k, robot.home)
    motors = mass[:4, :4] - mass[:4, 4:] @ np.linalg.solve(mass[4:, 4:], mass[4:, :4])
    fractions = np.linalg.eigvals(
        np.linalg.solve(mass[:4, :4] if inertia is None else inertia, motors)
    )
    if fractions.real.min() < _LIGHTEST_MOTOR:
        raise RefusedError(
            f"a motor of {robot.name} has next to no inertia behind its spring, so no torque loop "
            "can hold it: give each joint that has a 'stiffness' its 'rotor_inertia' and "
            "'gear_ratio', or use a position servo, as with --settings denso"
        )
    return float(1 / fractions.real.min())


def robust_loop(bare: JointLoop, settings: ControllerSettings) -> JointLoop:
    """Return the loop with the highest critically damped gains that are robust: the defaults."""
    unit = _with_integral(replace(bare, kp=1.0, kd=2.0), settings, None)
    # The observer has a peak of its own, which no gain removes.
    bound = ROBUST * (1.25 if bare.observer else 1.0)
    return unit.slowed(largest(lambda speed: unit.slowed(speed).sensitivity <= bound, _FASTEST))


def given_loops(robot: Robot, settings: ControllerSettings, default: JointLoop) -> list[JointLoop]:
    """Take each joint's gains from the settings, else from the robot file, else the default's."""
    loops, behind_spring, rigid = [], default, default
    if robot.elastic_roles:
        joints = tuple(replace(joint, stiffness=math.inf) for joint in robot.joints)
        bare = bare_loop(replace(robot, joints=joints), settings, default.period)
        rigid = robust_loop(replace(bare, observer=default.observer), settings)
    for role, joint in enumerate(robot.joints):
        default = behind_spring if role in robot.elastic_roles else rigid
        kp = settings.kp[role] if settings.kp else joint.kp or default.kp
        kd = settings.kd[role] if settings.kd else joint.kd or 2 * math.sqrt(kp)
        loops.append(_with_integral(replace(default, kp=float(kp), kd=float(kd)), settings, role))
    return loops


def choose_loops(
    robot: Robot, settings: ControllerSettings, period_ns: int
) -> tuple[list[JointLoop], tuple[str, ...]]:
    """Return each joint's loop, and warnings.

    Gains in the settings are used as they are. The robot file's give way to the defaults where
    the loop cannot bear them.
    """
    default = robust_loop(bare_loop(robot, settings, period_ns / 1e9), settings)
    loops = given_loops(robot, settings, default)
    troubles, remedy = doubts(robot, loops), "; `scara tune` proposes others"
    if not (settings.kp or settings.kd or settings.ki):
        loops = [default if loop.sensitivity > RINGING else loop for loop in loops]
        remedy = f", so the defaults are used ({describe_gains(default)})"
    warnings = [text + remedy for text in troubles]
    if (settings.integral or settings.ki) and settings.law != _INTEGRATING:
        warnings.append(f"only {_INTEGRATING} has integral action, so {settings.law} ignores it")
    return loops, tuple(warnings)


def doubts(robot: Robot, loops: list[JointLoop]) -> list[str]:
    """Return what is wrong with the joints' gains, once for all joints that share a trouble."""
    troubled = defaultdict(list)
    for name, loop in zip(robot.role_names, loops, strict=False):
        if loop.sensitivity > RINGING:
            timing = describe_timing(loop)
            troubled[f"would be {verdict(loop)} {timing}"].append(
                f"{name} ({describe_gains(loop)})"
            )
    return [f"the gains of {', '.join(names)} {trouble}" for trouble, names in troubled.items()]


def gains_of(loops: list[JointLoop]) -> Gains:
    kp, kd, ki = zip(*((loop.kp, loop.kd, loop.ki) for loop in loops), strict=True)
    return Gains(kp, kd, ki, loops[0].observer)


def _with_integral(loop: JointLoop, settings: ControllerSettings, role: int | None) -> JointLoop:
    if settings.law != _INTEGRATING:
        return loop
    if settings.ki and role is not None:
        return replace(loop, ki=settings.ki[role])
    # This much leaves the slowest poles about critically damped.
    wanted = (settings.integral or settings.ki) and loop.kd > 0
    return replace(loop, ki=0.3 * loop.kp**2 / max(loop.kd, 2 * loop.kp**0.5) if wanted else 0.0)


def verdict(loop: JointLoop) -> str:
    """Return how the loop fares in a few words, with and without measured velocities."""
    estimated, measured = (
        "stable" if peak <= RINGING else "barely stable" if math.isfinite(peak) else "unstable"
        for peak in (loop.sensitivity, replace(loop, position_only=False).sensitivity)
    )
    return measured if measured in (estimated, "unstable") else f"{estimated} on positions alone"


def describe_timing(loop: JointLoop) -> str:
    delay = f" with a delay of {loop.delay * 1e3:.3g} ms" if loop.delay else ""
    return f"at {1 / loop.period:.0f} Hz{delay}"


def describe_gains(loop: JointLoop) -> str:
    return f"kp {loop.kp:.4g}, kd {loop.kd:.4g}" + (f", ki {loop.ki:.4g}" if loop.ki else "")
