"""Plan a program for a robot, and check the whole motion before anything moves."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import LimitError, RefusedError
from scara_control.cell.cell_file import cell_in_force
from scara_control.cell.check import CollisionError
from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import ELBOW, Vector, padded
from scara_control.model.limits import check_ranges, check_rates, loads_along, range_excess
from scara_control.model.load import Load
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.paths.advice import range_advice, reach_advice
from scara_control.paths.arm_state import ArmState
from scara_control.paths.posture import Posture
from scara_control.paths.reach import ReachError, check_reach
from scara_control.paths.route import Route
from scara_control.paths.walk import find_route
from scara_control.programs.places import is_here
from scara_control.programs.program import Program
from scara_control.settings.planning import OFF, PlannerSettings
from scara_control.timing.advice import limit_advice, rate_advice
from scara_control.timing.collisions import check_plan
from scara_control.timing.constraints import (
    DEFAULT_FRACTION,
    RECOVERY_FRACTION,
    SPARSE_PERIOD_NS,
    RateError,
    TooLongError,
    check_times,
)
from scara_control.timing.correction import corrected
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.plan import Plan, joint_stretches
from scara_control.timing.scheduler import Timing, time_route
from scara_control.timing.shaping.shaping import choose_shaping, shape
from scara_control.timing.splice import JointState, overlay, plan_braking, takeover_from
from scara_control.timing.triggers import with_triggers

# The stages at which a posture can fail. A later one is nearer to working.
_REACH, _RANGE, _RATE, _COLLISION = range(4)
_DEFAULTS = PlannerSettings()
# With more steps than this, it pays to see first on which side the elbow can start.
_LONG_PROGRAM = 50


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
    program: Program
    route: Route | None = None
    plan: Plan | None = None


def plan_checked(
    robot: Robot,
    dynamics: Vector | None,
    program: Program,
    period_ns: int,
    measured: Vector | None = None,
    settings: PlannerSettings = _DEFAULTS,
    closed_loop: bool = True,
    moving: tuple[Vector, Vector] | None = None,
    load: Load | None = None,
) -> CheckedPlan:
    """Try both elbow sides, or only the posture of an arm that is at ``measured``.

    If that arm is ``moving``, with this velocity and acceleration, the plan is a splice: it starts
    in exactly that state. ``load`` is the one that ``dynamics`` is for, if not the robot's own.
    """
    if program.reacts:
        place = next(step.place for step in program.steps if step.instruction)
        cause = "this needs one motion that is known beforehand, and here the program decides"
        raise RefusedError(f"{place}: {cause}; plan, sim and run take it, from rest")
    arguments = measured, settings, closed_loop, moving, load
    try:
        return _plan_checked(robot, dynamics, program, period_ns, *arguments)
    except TooLongError:
        if period_ns >= SPARSE_PERIOD_NS:
            raise
    checked = _plan_checked(robot, dynamics, program, SPARSE_PERIOD_NS, *arguments)
    note = f"the program is long, so its setpoints are {SPARSE_PERIOD_NS / 1e6:g} ms apart"
    return dataclasses.replace(checked, notes=(*checked.notes, note))


def _plan_checked(
    robot: Robot,
    dynamics: Vector | None,
    program: Program,
    period_ns: int,
    measured: Vector | None,
    settings: PlannerSettings,
    closed_loop: bool,
    moving: tuple[Vector, Vector] | None,
    load: Load | None,
) -> CheckedPlan:
    check_times(program, period_ns)
    program = dataclasses.replace(program, cell=cell_in_force(settings.cell, program.cell))
    reserve = settings.reserve(closed_loop) if dynamics else 0.0
    limits = JointLimits(robot, dynamics, reserve)
    kept = [f"{reserve:.0%} of each effort limit is kept back for feedback"] * (reserve > 0)
    _check_holding(limits, program, kept)
    timing = Timing(period_ns, settings.timing == "fastest", settings.continuous_duty)
    timing = timing._replace(shaping=choose_shaping(robot, program, settings, load))
    braking, arm = None, measured
    if measured and moving and np.any(moving):
        if not is_here(program.steps[0].target):
            cause = "a program that takes over a moving arm must have 'start: here'"
            raise RefusedError(f"{program.steps[0].place}: {cause}")
        state = JointState(measured, *map(padded, moving))
        braking = plan_braking(limits, state, program.steps[1], period_ns)
        measured = tuple(braking.position[-1].tolist())
        timing = timing._replace(continuous_duty=False, takeover=takeover_from(limits, braking))

    failures: list[_Failure] = []
    for version, changes in _versions(program):
        failures.clear()
        for route in _routes(robot, version, measured, failures):
            result = _attempt(route, limits, version, timing, braking, arm)
            if isinstance(result, CheckedPlan):
                return dataclasses.replace(result, notes=(*result.notes, *changes, *kept))
            failures.append(result)

    best = max(failures, key=lambda failure: (failure.stage, -failure.excess))
    advice = [_advice(best, robot, limits, measured, timing), *kept * (best.stage == _RATE)]
    best.error.args = ("; ".join(filter(None, (str(best.error), *advice))),)
    raise best.error


def _check_holding(limits: JointLimits, program: Program, remarks: list[str]) -> None:
    """Refuse a load that some joint cannot even hold, or start to move."""
    if not limits.dynamics:
        return
    steps = [(index, step) for index, step in enumerate(program.steps) if step.events]
    events = [dataclasses.replace(e, time=index) for index, step in steps for e in step.events]
    numbers = np.arange(len(program.steps))
    for constants, rows in loads_along(
        limits.robot, limits.dynamics, numbers.astype(float), events
    ):
        weight = np.abs(efforts(constants, *np.zeros((3, 1, 4)))[0])
        for role in np.flatnonzero(weight + limits.dry_friction >= limits.effort):
            joint, step = limits.robot.joints[role], program.steps[numbers[rows][0]]
            friction = " and dry friction the rest" * bool(weight[role] < joint.effort_limit)
            message = (
                f"{step.place}: joint {joint.name} has {joint.effort_limit:g} {joint.effort_unit}, "
                f"and holding the load alone takes {weight[role]:.4g} {joint.effort_unit}"
                f"{friction}, so lighten it"
            )
            value, limit = float(weight[role] + joint.coulomb_friction), joint.effort_limit
            message = "; ".join((message, *remarks))
            raise LimitError(message, joint=joint.name, time=0.0, value=value, limit=limit)


def _versions(program: Program) -> Iterator[tuple[Program, list[str]]]:
    """Yield the program, and then what it becomes where its lines allow a joint move."""
    yield program, []
    if any(step.or_joint for step in program.steps):
        steps = (dataclasses.replace(s, kind="joint") if s.or_joint else s for s in program.steps)
        note = "a line is impossible, so joint moves stand in for the lines that allow it"
        yield dataclasses.replace(program, steps=tuple(steps)), [note]


def _routes(
    robot: Robot, program: Program, measured: Vector | None, failures: list[_Failure]
) -> Iterator[Route]:
    """Yield the route in each posture. Of those that leave a range, one is enough to say where."""
    outside = []
    blocked = set()
    postures = Posture.candidates(robot, program, measured)
    if len(program.steps) > _LONG_PROGRAM:
        postures.sort(key=lambda posture: not _starts_in_range(posture, program))
    for posture in postures:
        # Whole turns of the wrist change nothing about what is in the way.
        if (shape := (posture.side, posture.held_wrist, posture.start_wrist)) in blocked:
            continue
        try:
            route = find_route(program, posture)
        except CollisionError as error:
            blocked.add(shape)
            failures.append(_Failure(_COLLISION, 0.0, error, program))
            continue
        except RefusedError as error:
            failures.append(_Failure(_REACH, 0.0, error, program))
            continue
        if route.range_excess:
            outside.append(route)
        else:
            yield route
    yield from sorted(outside, key=lambda route: route.range_excess)[:2]


def _starts_in_range(posture: Posture, program: Program) -> bool:
    try:
        return posture.robot.joints[ELBOW].allows(ArmState(posture, program).joints()[ELBOW])
    except RefusedError:
        return False


def _attempt(
    route: Route,
    limits: JointLimits,
    program: Program,
    timing: Timing,
    braking: Trajectory | None,
    arm: Vector | None,
    overlaps: bool = True,
) -> CheckedPlan | _Failure:
    """``arm`` is where the arm is, if known. ``overlaps`` lets the program start as it brakes."""
    robot, units, delay = limits.described if braking else limits.robot, route.posture.units, 0
    try:
        timed = time_route(route, limits, timing)
        if timing.shaping:
            timed = shape(timed, limits, timing.shaping, timing.period_ns)
        schedule, setpoints, notes = timed
        if route.posture.held_wrist is not None and robot.has_wrist:
            # The CLIK follows the yaw that results, so the real elbow must not straighten either.
            time, poses = (array[~setpoints.in_joints] for array in setpoints.task.arrays[:2])
            if len(time):
                check_reach(robot.geometry, poses, schedule.name(time), units, joined=False)
    except ReachError as error:
        return _Failure(_REACH, -1.0, error, program)
    except RefusedError as error:
        return _Failure(_RANGE if route.range_excess else _RATE, math.inf, error, program, route)
    if braking:
        delay, setpoints = overlay(limits, braking, schedule, setpoints, timing.period_ns, overlaps)
    seconds = delay * timing.period_ns / 1e9
    # The program's first events do not wait for it to set off.
    events = [*route.first.events, *schedule.events(delay)[len(route.first.events) :]]
    chosen = timing.fastest or any(move.duration is None for move in route.moves)
    plan = Plan(
        program,
        schedule,
        setpoints.task,
        joint_stretches(setpoints),
        tuple(events),
        limits.assumed if chosen else robot,
        timing.fastest and not route.still.all(),
        seconds,
    )
    joints = setpoints.joints
    try:
        _check_ranges(plan, joints)
    except LimitError as error:
        excesses = map(range_excess, robot.joints, joints.position.T)
        excess = float(sum(excess.mean() for excess in excesses))
        return _Failure(_RANGE, excess, error, program, route, plan)
    try:
        check_rates(robot, limits.dynamics, joints, plan.locate, plan.events, units)
    except LimitError as error:
        return _Failure(_RATE, error.value / error.limit, error, program, route, plan)
    try:
        clearance = check_plan(plan, joints.time, joints.position, arm)
    except CollisionError as error:
        if braking and overlaps and delay < len(braking) - 1:
            # The overlap takes the arm off its route, which may be free by itself.
            return _attempt(route, limits, program, timing, braking, arm, overlaps=False)
        return _Failure(_COLLISION, -error.encounter.time, error, program)
    plan = dataclasses.replace(plan, clearance=clearance.least, events=with_triggers(plan, joints))
    start = joints.position[0].tolist()
    if program.correction:
        plan = corrected(limits.described, limits.dynamics, plan, joints, program.correction, arm)
        notes = (*notes, f"it is corrected by {program.correction.source}")
    return CheckedPlan(plan, tuple(start), (*_notes(plan, limits), *notes, *clearance.notes))


def _check_ranges(plan: Plan, joints: Trajectory) -> None:
    """Refuse positions out of range. A joint that the arm was found with outside may go inwards."""
    route = plan.path.route
    start = joints.position[0] if route.moves[0].recovers or plan.delay else None
    check_ranges(route.robot, joints.time, joints.position, plan.locate, start, plan.units)
    if route.moves[0].recovers:
        for joint, values in zip(route.robot.joints, joints.position.T, strict=True):
            for row in np.flatnonzero(np.diff(range_excess(joint, values)) > 1e-9)[:1]:
                time, rest = joints[row:].arrays[:2]
                check_ranges(route.robot, time, rest, plan.locate, rest[0], plan.units)


def _advice(
    failure: _Failure, robot: Robot, limits: JointLimits, measured: Vector | None, timing: Timing
) -> str:
    error, route, plan = failure.error, failure.route, failure.plan
    if isinstance(error, ReachError):
        return reach_advice(robot, failure.program, measured, error)
    if isinstance(error, RateError) and route:
        return rate_advice(route, limits, timing, error)
    if not (isinstance(error, LimitError) and route and plan):
        return ""
    time = error.time - plan.delay
    if failure.stage == _RATE:
        return limit_advice(route, plan.schedule, limits, timing, time)
    move = int(np.searchsorted(plan.schedule.start, time)) - 1
    return range_advice(failure.program, measured, route, move, robot.role_names.index(error.joint))


def _notes(plan: Plan, limits: JointLimits) -> list[str]:
    program, robot, route = plan.program, limits.robot, plan.path.route
    notes = [*program.notes]
    if plan.fastest:
        notes.append(f"the timing is the fastest that the joints allow{limits.assumptions()}")
    elif any(m.duration is None and m.step.style.speed_share is None for m in route.moves):
        fraction = f"{DEFAULT_FRACTION:.0%} of the limit that binds it"
        notes.append(f"each move without a time takes {fraction}{limits.assumptions()}")
    if program.has_yaw and not robot.has_wrist:
        notes.append("this arm has no wrist, so the program's yaw is ignored")
    elif not (program.has_yaw or program.holds_wrist) and robot.has_wrist:
        yaw = plan.units.angle.text(math.remainder(plan.task.position[-1, 3], math.tau), 4)
        notes.append(f"the program has no yaw, so the tool keeps its heading of {yaw}")
    if route.moves[0].recovers:
        notes.append(f"a joint is past its limit, so it returns at {RECOVERY_FRACTION:.0%} speed")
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
    # Neither changes where it starts.
    program = dataclasses.replace(program, correction=None)
    settings = dataclasses.replace(settings, shape=OFF)
    try:
        start = plan_checked(robot, dynamics, program, period_ns, measured, settings).start
    except RefusedError:
        first = program.steps[0].target
        if not first.joints and (None in first.pose[:3] or first.frame is None):
            raise
        return plan_checked(robot, dynamics, program, period_ns, None, settings).start
    return measured if is_here(program.steps[0].target) else start
