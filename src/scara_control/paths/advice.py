"""What would bring a move within reach and range. Each change is tried before it is named."""

import cmath
import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import (
    ELBOW,
    SINGULAR_MARGIN,
    SLIDE,
    WRIST,
    Array,
    Geometry,
    Vector,
    plane_order,
    tool_poses,
)
from scara_control.model.limits import range_excess
from scara_control.model.path_kinematics import wrist_distance, wrist_positions
from scara_control.model.robot import Robot
from scara_control.paths.moves import PathSample
from scara_control.paths.posture import Posture
from scara_control.paths.reach import ReachError
from scara_control.paths.route import Route, RouteSample
from scara_control.paths.walk import find_route
from scara_control.programs.program import Program
from scara_control.programs.steps import Step

Change = tuple[str, Program]
"""Advice, and the program that follows it."""

# This many moves before the end of a trial are sampled closely. The others have not changed.
_LAST_MOVES, _ALONG = 6, np.linspace(0.0, 1.0, 400)
# What is tried beyond the shift that the waypoint itself needs, in m, for the sake of its moves.
_FURTHER = (0.0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1)


def reach_advice(robot: Robot, program: Program, measured: Vector | None, error: ReachError) -> str:
    changes = [*_in_joints(program, error.step)]
    if error.at_waypoint:
        changes[:0] = _radial_shifts(robot, program, error.step, error.geometry, error.pose)
    return _first_that_fits(robot, measured, program, error.step, changes)


def range_advice(
    program: Program, measured: Vector | None, route: Route, index: int, role: int
) -> str:
    """Joint ``role`` is out of range in the move ``index``, or at the start if that is -1."""
    move, robot = route.moves[max(index, 0)], route.robot
    step, q = (move.step, move.guide[-1]) if index >= 0 else (program.steps[0], move.guide[0])
    at_waypoint = bool(range_excess(robot.joints[role], q[role]))
    if step.target.joints and at_waypoint:
        length, angle = (unit.name for unit in program.units)
        return f"joint values go from base to tool, and this program's are in {length} and {angle}"
    if role == SLIDE:
        return _height_advice(program, route, step, move.tool.geometry)
    changes = [*_in_joints(program, step)]
    if role == WRIST:
        changes[:0] = _other_turns(program, step)
    elif role == ELBOW and at_waypoint:
        pose = tool_poses(move.tool.geometry, q[None])[0]
        changes[:0] = _radial_shifts(robot, program, step, move.tool.solved, pose)
    return _first_that_fits(robot, measured, program, step, changes)


def _height_advice(program: Program, route: Route, step: Step, g: Geometry) -> str:
    slide, length = route.robot.joints[SLIDE], program.units.length
    low, high = sorted(g.tool_z + g.slide_sign * q for q in (slide.lower, slide.upper))
    ends = length.number(length.rounded(low, 1, 6)), length.text(length.rounded(high, -1, 6))
    advice = "keep {} from {} to {}".format("xyz"[g.vertical], *ends)
    if step.kind == "jump" and step.top is None:
        own = [move for move in route.moves if move.step is step]
        heights, up = (own[0].start[g.vertical], own[-1].end[g.vertical]), route.robot.gravity > 0
        room = high - max(heights) if up else min(heights) - low
        if room > 1e-6 and low <= min(heights) and max(heights) <= high:
            most = length.text(length.rounded(room, -1))
            advice += f", with a lift and a clear of at most {most}"
    return advice


def _radial_shifts(
    robot: Robot, program: Program, step: Step, g: Geometry, pose: Array
) -> Iterator[Change]:
    """Yield the waypoint moved to where the elbow's range lets the wrist be, and further."""
    target, length = step.target, program.units.length
    if target.joints or target.frame is None or step.centre:
        return
    wrist = complex(wrist_positions(g, pose[None])[0])
    nearest, farthest = _wrist_distances(robot, g)
    outwards = abs(wrist) < nearest
    gap = nearest - abs(wrist) if outwards else abs(wrist) - farthest
    bound, reason = nearest if outwards else farthest, ""
    if abs(bound - wrist_distance(g, math.pi * outwards + SINGULAR_MARGIN)) > 1e-9:
        reason = f", since the elbow's range ends with the wrist {length.text(bound, 4)} away"
    first, second, _ = plane_order(g)
    for more in _FURTHER if gap > 0 else ():
        distance = length.rounded(math.ceil(gap * 1e3 + 0.01) / 1e3 + more, 1)
        shift = cmath.rect(distance if outwards else -distance, cmath.phase(wrist))
        by, moved = list(target.by), pose.copy()
        local = shift * cmath.rect(1, -target.frame[3])
        by[first], by[second] = by[first] + local.real, by[second] + local.imag
        moved[[first, second]] += shift.real, shift.imag
        place = " and ".join(f"{'xyz'[i]} = {length.number(moved[i])}" for i in (first, second))
        way = f"{length.text(distance)} {'outwards' if outwards else 'inwards'}"
        shifted = dataclasses.replace(target, by=tuple(by))
        yield f"move it {way}, to {place}{reason}", _with(program, step, target=shifted)


def _wrist_distances(robot: Robot, g: Geometry) -> tuple[float, float]:
    """Return how near to the shoulder axis the elbow can bring the wrist, and how far from it."""
    joint = robot.joints[ELBOW]
    low, high = sorted(g.elbow_offset + g.elbow_sign * q for q in (joint.lower, joint.upper))
    if high - low >= math.tau:
        low, high = 0.0, math.pi
    half_turns = range(math.ceil(low / math.pi), math.floor(high / math.pi) + 1)
    bends = np.abs(
        [math.remainder(a, math.tau) for a in (low, high, *np.multiply(half_turns, math.pi))]
    )
    bends = np.clip(bends, SINGULAR_MARGIN, math.pi - SINGULAR_MARGIN)
    return wrist_distance(g, bends.max()), wrist_distance(g, bends.min())


def _in_joints(program: Program, step: Step) -> Iterator[Change]:
    if step.kind == "line" and step.time is None:
        yield "use a joint move", _with(program, step, kind="joint")
    elif step.kind == "jump" and not step.cross_joint:
        yield "give the jump 'cross: joint'", _with(program, step, cross_joint=True)


def _other_turns(program: Program, step: Step) -> Iterator[Change]:
    if not program.has_yaw:
        advice = "write 'wrist: hold' in a YAML program, to let the tool turn with the arm"
        yield advice, dataclasses.replace(program, holds_wrist=True)
    turn = program.units.angle.text(math.tau)
    for change, advice in ((1, f"add {turn} to its yaw"), (-1, f"take {turn} off its yaw")):
        if step.target.states_yaw:
            by = (*step.target.by[:3], step.target.by[3] + change * math.tau)
            turned = _with(program, step, target=dataclasses.replace(step.target, by=by))
            yield f"{advice}, to turn the other way round", turned


def _with(program: Program, step: Step, **changes: object) -> Program:
    changed = dataclasses.replace(step, **changes)  # type: ignore[arg-type]
    steps = tuple(changed if other is step else other for other in program.steps)
    return dataclasses.replace(program, steps=steps)


def _first_that_fits(
    robot: Robot, measured: Vector | None, program: Program, step: Step, changes: list[Change]
) -> str:
    """Prefer a change with which the next move fits too. That may have a fault of its own."""
    index = next(number for number, other in enumerate(program.steps) if other is step)
    for count in dict.fromkeys((min(index + 2, len(program.steps)), max(index + 1, 2))):
        for advice, changed in changes:
            if _fits(robot, measured, dataclasses.replace(changed, steps=changed.steps[:count])):
                return advice
    return "no small change to this move was found that helps"


def _fits(robot: Robot, measured: Vector | None, program: Program) -> bool:
    for posture in Posture.candidates(robot, program, measured):
        try:
            route = find_route(program, posture)
            last = np.arange(len(route))[-_LAST_MOVES:]
            moves = np.repeat(last, len(_ALONG))
            sample = RouteSample.single(PathSample.steady(moves, np.tile(_ALONG, len(last))))
            q = route.joints(sample, route.on_the_way(moves))[0]
        except RefusedError:
            continue
        if not route.range_excess and not np.any([*map(range_excess, robot.joints, q.T)]):
            return True
    return False
