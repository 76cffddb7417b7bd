"""The controller's gains: those that are given, those that are left open, and doubts about them."""

import math
from dataclasses import replace

import numpy as np

from scara_control.control.law import Gains
from scara_control.control.stability import JointLoop, largest
from scara_control.model.dynamics import mobility
from scara_control.model.kinematics import ELBOW, WRIST, Array, Vector
from scara_control.model.robot import Robot
from scara_control.settings.controller import ControllerSettings

# Default error dynamics are critically damped, at this many rad/s at most. Faster ones would need
# a stiffer arm and finer encoders than can be taken for granted.
_FASTEST = 50.0
_FASTEST_OBSERVER = 100.0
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
    if settings.law == "adaptive":
        return replace(loop, observer=min(_FASTEST_OBSERVER, 0.4 / (2.5 * period + delay)))
    if settings.law == "pd":
        # Independent loops feel each other, and their stiffest mode goes unstable first.
        mobilities = pose_mobilities(robot, robot.dynamics())
        modes = np.linalg.eigvals(mobilities * least_inertia(mobilities))
        return replace(loop, gain=float(modes.real.max()))
    return loop


def critically_damped(loop: JointLoop, settings: ControllerSettings, fastest: float) -> JointLoop:
    """Return the loop with the highest such gains, up to ``fastest`` rad/s, that are robust."""
    unit = _with_integral(replace(loop, kp=1.0, kd=2.0), settings, None)
    # The observer has a peak of its own, which no gain removes.
    bound = ROBUST * (1.25 if loop.observer else 1.0)
    return unit.slowed(largest(lambda speed: unit.slowed(speed).sensitivity <= bound, fastest))


def choose_loops(
    robot: Robot, settings: ControllerSettings, period_ns: int
) -> tuple[list[JointLoop], tuple[str, ...]]:
    """Return each joint's loop, and warnings.

    Gains in the settings are used as they are. Those of the robot file are slowed if the loop
    cannot bear them, and those that nobody gave follow from the rate and the expected delay.
    """
    bare = bare_loop(robot, settings, period_ns / 1e9)
    default = critically_damped(bare, settings, _FASTEST)
    loops, warnings = [], []
    for role, joint in enumerate(robot.joints):
        kp = settings.kp[role] if settings.kp else joint.kp or default.kp
        kd = settings.kd[role] if settings.kd else joint.kd or 2 * math.sqrt(kp)
        loop = _with_integral(replace(bare, kp=float(kp), kd=float(kd)), settings, role)
        if joint.name and loop.sensitivity > RINGING:
            doubt = f"the gains of {joint.name} ({_describe(loop)}) {_trouble(loop)}"
            if settings.kp or settings.kd or settings.ki:
                warnings.append(f"{doubt}; `scara tune` proposes others")
            else:
                loop = _tamed(loop, default)
                warnings.append(f"{doubt}, so {_describe(loop)} are used")
        loops.append(loop)
    return loops, tuple(warnings)


def gains_of(loops: list[JointLoop]) -> Gains:
    kp, kd, ki = zip(*((loop.kp, loop.kd, loop.ki) for loop in loops), strict=True)
    return Gains(kp, kd, ki, loops[0].observer)


def _with_integral(loop: JointLoop, settings: ControllerSettings, role: int | None) -> JointLoop:
    if settings.law != "computed-torque":
        return loop
    if settings.ki and role is not None:
        return replace(loop, ki=settings.ki[role])
    # This much leaves the slowest poles about critically damped.
    wanted = (settings.integral or settings.ki) and loop.kd > 0
    return replace(loop, ki=0.3 * loop.kp**2 / max(loop.kd, 2 * loop.kp**0.5) if wanted else 0.0)


def _tamed(loop: JointLoop, default: JointLoop) -> JointLoop:
    """Return the default gains, but none higher than was asked for."""
    return default.slowed(min(math.sqrt(loop.kp / default.kp), 1.0))


def _trouble(loop: JointLoop) -> str:
    timing = f"at {1 / loop.period:.4g} Hz"
    timing += f" with a delay of {loop.delay * 1e3:.3g} ms" if loop.delay else ""
    measured = replace(loop, position_only=False)
    if not measured.stable:
        return f"would be unstable {timing}"
    verdict = "would ring" if loop.stable else "would be unstable"
    unless = " unless velocities are measured" if measured.sensitivity <= RINGING else ""
    return f"{verdict} {timing}{unless}"


def _describe(loop: JointLoop) -> str:
    return f"kp {loop.kp:.4g}, kd {loop.kd:.4g}" + (f", ki {loop.ki:.4g}" if loop.ki else "")
