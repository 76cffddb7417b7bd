"""Plan a program for a robot, and check the whole motion before anything moves."""

from dataclasses import dataclass

from experiment_io.errors import LimitError, RefusedError
from scara_control.model.kinematics import SLIDE, WRIST, Vector
from scara_control.model.robot import Robot
from scara_control.planning.advice import advise
from scara_control.planning.limits import check_ranges, check_rates, range_excess
from scara_control.planning.planner import Plan, check_times, plan_program
from scara_control.planning.posture import Posture
from scara_control.planning.program import Program
from scara_control.planning.timing import time_program, timing_note

# The stages at which a posture can fail. A later one is nearer to working.
_REACH, _RANGE, _RATE = range(3)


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
    posture: Posture
    plan: Plan | None = None


def plan_checked(
    robot: Robot,
    dynamics: Vector | None,
    program: Program,
    period_ns: int,
    measured: Vector | None = None,
) -> CheckedPlan:
    """Try both elbow sides, or only the posture of an arm that is at ``measured``."""
    if program.has_times:
        check_times(program, period_ns)
    failures = []
    for posture in Posture.candidates(robot, program, measured):
        result = _attempt(posture, dynamics, program, period_ns)
        if isinstance(result, CheckedPlan):
            return result
        failures.append(result)

    best = max(failures, key=lambda failure: (failure.stage, -failure.excess))
    error = best.error
    if not isinstance(error, LimitError) or best.plan is None:
        raise error
    if best.stage == _RATE:
        advice = advise(best.plan, best.posture, dynamics, error, period_ns)
    else:
        advice = _range_advice(best.posture, error)
    error.args = (f"{error}; {advice}",)
    raise error


def _range_advice(posture: Posture, error: LimitError) -> str:
    robot, g = posture.robot, posture.robot.geometry
    role = robot.joint_names.index(error.joint)
    if role == SLIDE:
        slide = robot.joints[SLIDE]
        ends = sorted(
            round(g.tool_z + g.slide_sign * q, 6) + 0.0 for q in (slide.lower, slide.upper)
        )
        return "keep {} from {:g} to {:g} m".format("xyz"[g.vertical], *ends)
    others = "" if posture.measured else "no other elbow side or whole turn fits either; "
    if role == WRIST:
        return f"{others}turn less, or the other way round"
    return f"{others}move the waypoint, or add one that leads the path around"


def _attempt(
    posture: Posture, dynamics: Vector | None, program: Program, period_ns: int
) -> CheckedPlan | _Failure:
    robot = posture.robot
    try:
        posture.check_waypoints(program)
        timed = (
            program if program.has_times else time_program(program, posture, dynamics, period_ns)
        )
        plan = plan_program(timed, period_ns)
        joints = posture.follow(
            plan.task, lambda row: f"{plan.locate(plan.task.time[row])} the path"
        )
    except RefusedError as error:
        return _Failure(_REACH, 0.0, error, posture)
    try:
        check_ranges(robot, joints.time, joints.position, plan.locate)
    except LimitError as error:
        excesses = (
            range_excess(j, q).mean() for j, q in zip(robot.joints, joints.position.T, strict=True)
        )
        return _Failure(_RANGE, float(sum(excesses)), error, posture, plan)
    try:
        check_rates(robot, dynamics, joints, plan.locate)
    except LimitError as error:
        return _Failure(_RATE, error.value / error.limit, error, posture, plan)

    notes = [*program.notes, *([] if program.has_times else [timing_note(robot, dynamics)])]
    if program.has_yaw and not robot.has_wrist:
        notes.append("this arm has no wrist, so the program's yaw is ignored")
    elif not program.has_yaw and robot.has_wrist:
        notes.append(
            f"the program has no yaw, so the wrist is held at {posture.held_wrist:.4g} rad"
        )
    return CheckedPlan(plan, tuple(joints.position[0].tolist()), tuple(notes))
