"""Plan a program for a robot, and check the whole motion before anything moves."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

from experiment_io.errors import LimitError, RefusedError
from scara_control.model.kinematics import Vector
from scara_control.model.limits import check_ranges, check_rates, range_excess
from scara_control.model.robot import Robot
from scara_control.paths.path import Path
from scara_control.paths.posture import Posture
from scara_control.paths.route import find_path
from scara_control.programs.places import is_here
from scara_control.programs.program import Program
from scara_control.settings.planning import PlannerSettings
from scara_control.timing.advice import advise, range_advice
from scara_control.timing.constraints import Drives
from scara_control.timing.plan import Plan, plan_path
from scara_control.timing.stated import DEFAULT_SHARE, check_times

# The stages at which a posture can fail. A later one is nearer to working.
_REACH, _RANGE, _RATE = range(3)
_DEFAULTS = PlannerSettings()


@dataclass(frozen=True)
class CheckedPlan:
    plan: Plan
    # Joint positions at the first waypoint from which the whole motion works.
    start: Vector
    # The defaults that were taken for the program.
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Failure:
    stage: int
    excess: float
    error: RefusedError
    plan: Plan | None = None


def plan_checked(
    robot: Robot,
    dynamics: Vector | None,
    program: Program,
    period_ns: int,
    measured: Vector | None = None,
    settings: PlannerSettings = _DEFAULTS,
    closed_loop: bool = True,
) -> CheckedPlan:
    """Try both elbow sides, or only the posture of an arm that is at ``measured``."""
    check_times(program, period_ns)
    reserve = settings.reserve(closed_loop) if dynamics else 0.0
    joints = (
        dataclasses.replace(j, effort_limit=j.effort_limit * (1 - reserve)) for j in robot.joints
    )
    drives = Drives(dataclasses.replace(robot, joints=tuple(joints)), dynamics)
    kept = [f"{reserve:.0%} of each effort limit is kept back for feedback"] * (reserve > 0)

    failures: list[_Failure] = []
    for version, changes in _versions(program):
        failures.clear()
        for path in _paths(robot, version, measured, failures):
            result = _attempt(path, drives, version, period_ns, settings.timing == "fastest")
            if isinstance(result, Plan):
                start = tuple(result.sampled.joints.position[0].tolist())
                return CheckedPlan(result, start, (*_notes(result, drives), *changes, *kept))
            failures.append(result)

    best = max(failures, key=lambda failure: (failure.stage, -failure.excess))
    error = best.error
    if isinstance(error, LimitError) and best.plan is not None:
        if best.stage == _RATE:
            advice = [advise(best.plan, drives, error, period_ns), *kept]
        else:
            advice = [range_advice(best.plan, error)]
        error.args = ("; ".join((str(error), *advice)),)
    raise error


def _versions(program: Program) -> list[tuple[Program, list[str]]]:
    """Return the program, and then what it becomes where its lines allow a joint move."""
    if not any(step.or_joint for step in program.steps):
        return [(program, [])]
    steps = (dataclasses.replace(s, kind="joint") if s.or_joint else s for s in program.steps)
    note = "a line is impossible, so joint moves stand in for the lines that allow it"
    return [(program, []), (dataclasses.replace(program, steps=tuple(steps)), [note])]


def _paths(
    robot: Robot, program: Program, measured: Vector | None, failures: list[_Failure]
) -> Iterator[Path]:
    """Yield the path in each posture. Timing takes long, so those that leave a range come last."""
    doubtful = []
    for posture in Posture.candidates(robot, program, measured):
        try:
            path = find_path(program, posture)
        except RefusedError as error:
            failures.append(_Failure(_REACH, 0.0, error))
            continue
        if path.seems_in_range:
            yield path
        else:
            doubtful.append(path)
    yield from doubtful


def _attempt(
    path: Path, drives: Drives, program: Program, period_ns: int, fastest: bool
) -> Plan | _Failure:
    robot = drives.robot
    try:
        plan = plan_path(program, path, drives, period_ns, fastest)
    except RefusedError as error:
        return _Failure(_REACH, 0.0, error)
    joints = plan.sampled.joints
    try:
        check_ranges(robot, joints.time, joints.position, plan.locate)
    except LimitError as error:
        excesses = map(range_excess, robot.joints, joints.position.T)
        return _Failure(_RANGE, float(sum(excess.mean() for excess in excesses)), error, plan)
    try:
        check_rates(robot, drives.dynamics, joints, plan.locate, plan.events)
    except LimitError as error:
        return _Failure(_RATE, error.value / error.limit, error, plan)
    return plan


def _notes(plan: Plan, drives: Drives) -> list[str]:
    program, robot, path = plan.program, drives.robot, plan.timeline.path
    notes, styles = [*program.notes], [move.step.style for move in path.moves]
    untimed = [m.step.style for m in path.moves if m.duration is None]
    if plan.fastest:
        notes.append(f"the timing is the fastest that the joints allow{drives.assumptions()}")
        rates = (min(style.acceleration, style.yaw_acceleration) for style in styles)
        if any(style.s_curve for style in styles) or math.isfinite(min(rates)):
            notes.append("it keeps the program's path and speeds, but not its acceleration or jerk")
    elif any(style.speed_share is None for style in untimed):
        share = f"{DEFAULT_SHARE:.0%} of the limit that binds it"
        notes.append(f"each move without a time takes {share}{drives.assumptions()}")
    if program.has_yaw and not robot.has_wrist:
        notes.append("this arm has no wrist, so the program's yaw is ignored")
    elif not program.has_yaw and robot.has_wrist:
        held = path.posture.held_wrist
        notes.append(f"the program has no yaw, so the wrist is held at {held:.4g} rad")
    return notes


def find_start(
    robot: Robot,
    dynamics: Vector | None,
    program: Program,
    period_ns: int,
    measured: Vector,
    settings: PlannerSettings,
) -> Vector:
    """Return joints from which ``program`` can run: in the arm's posture, or else in any."""
    try:
        start = plan_checked(robot, dynamics, program, period_ns, measured, settings).start
    except RefusedError:
        first = program.steps[0].target
        if not first.joints and (None in first.pose[:3] or first.frame is None):
            raise
        return plan_checked(robot, dynamics, program, period_ns, None, settings).start
    return measured if is_here(program.steps[0].target) else start
