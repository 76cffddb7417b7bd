"""Take over a moving arm: its braking and a new program run at once, and their joints add up.

The program starts from where the braking ends, and sets off as early as the limits allow. The
braking gets about half of each limit, and the program the rest until the braking is over. An arm
that was braking harder already goes on so, and does not overshoot the goal that it was braking for.
"""

import math
from typing import NamedTuple

import numpy as np

from experiment_io.errors import LimitError, RefusedError
from scara_control.model.kinematics import Array, Vector, tool_motion
from scara_control.model.limits import check_ranges, check_rates, jerks
from scara_control.model.load import Event
from scara_control.model.path_kinematics import tool_trajectory, with_tool
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.programs.steps import Step
from scara_control.timing.constraints import Takeover, tool_stretch
from scara_control.timing.joint_limits import SIGNS, JointLimits
from scara_control.timing.schedule import Schedule, Setpoints

_BRAKING_FRACTION = 0.45
# The program gets what the braking leaves of this fraction of the limits, within these bounds.
_TOGETHER, _LEAST_LEFT, _MOST_LEFT = 0.97, 0.05, 0.5
# The braking's acceleration rises and falls over at least this fraction of its time.
_ROUNDING = 0.15
# What to try if a braking passes a limit, such as the end of a range, as multiples of its time.
_OTHER_TIMES = (1.0, 0.85, 0.7, 0.6, 0.53, 0.47, 0.42, 0.37, 1.5, 2.5, 4.0)
# When the program may set off, as fractions of the braking's time.
_DELAYS = (0.0, 0.08, 0.16, 0.25, 0.35, 0.5, 0.65, 0.8, 1.0)
_FEWEST_TICKS = 4


class JointState(NamedTuple):
    position: Vector
    velocity: Vector
    acceleration: Vector


def plan_braking(limits: JointLimits, state: JointState, step: Step, period_ns: int) -> Trajectory:
    """Return setpoints from exactly ``state`` to rest, as gentle as those of ``step`` will be."""
    robot, period, (q, v, a) = limits.described, period_ns / 1e9, np.array(state)
    fraction = np.array([min(step.style.speed_share or 1.0, _BRAKING_FRACTION)])
    now = Trajectory(np.zeros(1), q[None], v[None], a[None])
    needs = limits.constraint(now, (), fraction, fraction)
    seconds = float((-SIGNS * needs.push / needs.room).max()) / (1 - _ROUNDING)
    speed = math.hypot(*tool_motion(with_tool(robot.geometry, step.tool), *state[:2])[1][:3])
    if step.kind != "joint":
        stated = step.style.acceleration * _BRAKING_FRACTION * (1 - _ROUNDING)
        seconds = max(seconds, speed / stated, math.sqrt(speed / step.style.jerk / _ROUNDING))
    # An arm that is braking harder already is near its goal, or near a limit.
    tries = [(seconds * factor, _ROUNDING) for factor in _OTHER_TIMES]
    if -(v @ a) * seconds > v @ v:
        left = float(-(v @ v) / (v @ a))
        tries[:0] = [(left / (1 - _ROUNDING / 2), _ROUNDING), (left, 0.0), (0.95 * left, 0.0)]
    errors = []
    for seconds, rounding in tries:
        ticks = max(math.ceil(seconds / period), _FEWEST_TICKS)
        braking = _braking(limits, state, ticks, rounding, period_ns)
        try:
            # At worst it takes some of the efforts' reserve.
            _check(robot, limits.dynamics, braking, (), f"{step.place}: braking for the new goal,")
        except LimitError as error:
            errors.append(error)
        else:
            return braking
    raise errors[0]


def takeover_from(limits: JointLimits, braking: Trajectory) -> Takeover:
    middle = braking[len(braking) // 4 :: max(len(braking) // 6, 1)]
    whole = np.ones(len(middle))
    needs = limits.constraint(middle, (), whole, whole)
    used = (SIGNS * (needs.inertial + needs.drag) / needs.room).max()
    return Takeover(braking.time[-1], float(np.clip(_TOGETHER - used, _LEAST_LEFT, _MOST_LEFT)))


def _braking(
    limits: JointLimits, state: JointState, ticks: int, rounding: float, period_ns: int
) -> Trajectory:
    """Each joint's acceleration ramps to a level, stays there, and ramps to 0, on whole ticks."""
    period, (q, v, a) = period_ns / 1e9, np.array(state)
    # A joint that is still speeding up must level off before its speed limit.
    headroom = 2 * (limits.speed - np.sign(a) * v) / (np.abs(a) * period + 1e-30)
    per_tick = limits.jerk * period
    rise = fall = np.ones(4)
    for _ in range(60):
        level = -(v / period + a * rise / 2) / np.maximum(ticks - (rise + fall) / 2, 1.0)
        gentle = np.abs(level - a) / (_BRAKING_FRACTION * per_tick)
        wanted = np.floor(np.minimum(np.maximum(gentle + 1, rounding * ticks), 0.999 * headroom))
        need = np.maximum(np.maximum(wanted, np.ceil(np.abs(level - a) / per_tick)), 1.0)
        ending = np.ceil(np.maximum(np.abs(level) / (0.9 * per_tick), rounding * ticks))
        if (need <= rise).all() and (ending <= fall).all() and (rise + fall).max() <= ticks:
            break
        rise, fall = np.maximum(rise, need), np.maximum(fall, ending)
        ticks = max(ticks, int((rise + fall).max()))
    k = np.arange(ticks + 1.0)[:, None]
    acceleration = a * np.maximum(1 - k / rise, 0.0)
    acceleration += level * np.minimum(np.minimum(k / rise, (ticks - k) / fall), 1.0)
    before, after = acceleration[:-1], acceleration[1:]
    velocity = np.cumsum(np.vstack((v, (before + after) * period / 2)), axis=0)
    steps = (velocity[:-1] + (2 * before + after) * period / 6) * period
    velocity[-1] = 0.0
    position = np.cumsum(np.vstack((q, steps)), axis=0)
    return Trajectory(tick_times(ticks + 1, period_ns), position, velocity, acceleration)


def overlay(
    limits: JointLimits,
    braking: Trajectory,
    schedule: Schedule,
    setpoints: Setpoints,
    period_ns: int,
    overlaps: bool = True,
) -> tuple[int, Setpoints]:
    """Return after how many ticks the program sets off, and its setpoints plus the braking."""
    route, ticks = schedule.path.route, len(braking) - 1
    step = route.moves[0].step
    # The braking is over before the first target, so all that follows is as programmed.
    first_target = schedule.start[1] if len(route) > 1 else schedule.end[0]
    earliest = max(ticks - math.floor(first_target * 1e9 / period_ns) * (not route.still[0]), 1)
    brake = np.array(braking.arrays[1:])
    brake[0] -= braking.position[-1]
    events = route.first.events

    def joined(motion: Trajectory, delay: int, rows: int | None = None) -> Array:
        arrays = np.array(motion[:rows].arrays[1:])
        waiting = np.zeros((3, delay, 4))
        waiting[0] = motion.position[0]
        return np.concatenate((waiting, arrays), axis=1)

    g = with_tool(route.robot.geometry, step.tool)
    rates = np.array([step.style.speed, *[math.inf] * 3])
    if step.kind != "joint":
        rates[1:] = step.style.acceleration, step.style.yaw_acceleration, step.style.jerk

    def excess(motion: Trajectory) -> float:
        if np.isinf(rates).all():
            return 0.0
        tool = tool_trajectory(g, np.array(motion.arrays[1:]))
        return float(
            tool_stretch(rates[:, None], tool, jerks(Trajectory(motion.time, *tool))[0]).max()
        )

    # The arm may be faster now than the new program would have it.
    allowed = max(excess(braking), 1.0) + 1e-9
    fractions = _DELAYS if overlaps else _DELAYS[-1:]
    for delay in sorted({max(round(fraction * ticks), earliest) for fraction in fractions}):
        both = joined(setpoints.joints, delay, ticks + 3 - delay)
        both[:, : ticks + 1] += brake
        window = Trajectory(tick_times(both.shape[1], period_ns), *both)
        try:
            _check(limits.robot, limits.dynamics, window, events, step.place)
        except RefusedError:
            continue
        if excess(window) <= allowed:
            break

    joints, task = joined(setpoints.joints, delay), joined(setpoints.task, delay)
    joints[:, : ticks + 1] += brake
    joints[:, 0] = np.array(braking.arrays[1:])[:, 0]
    task[:, :ticks] = tool_trajectory(route.robot.geometry, joints[:, :ticks])
    task[0, :ticks, 3] -= route.turns
    time = tick_times(joints.shape[1], period_ns)
    moves = np.concatenate((np.zeros(delay, int), setpoints.moves))
    in_joints = np.concatenate((np.zeros(delay, bool), setpoints.in_joints))
    in_joints[:ticks] = True
    return delay, Setpoints(Trajectory(time, *task), Trajectory(time, *joints), moves, in_joints)


def _check(
    robot: Robot, dynamics: Vector | None, joints: Trajectory, events: tuple[Event, ...], place: str
) -> None:
    check_ranges(robot, joints.time, joints.position, lambda _: place, joints.position[0])
    check_rates(robot, dynamics, joints, lambda _: place, events)
