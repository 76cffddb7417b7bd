"""The legs of a rehearsal or a run as one plan, so that it is reported like any other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.execution.journal import Entry
from scara_control.execution.sequencing.legs import Leg
from scara_control.model.kinematics import Array, Geometry
from scara_control.model.path_kinematics import tool_trajectory
from scara_control.model.trajectory import Trajectory
from scara_control.programs.program import Program
from scara_control.timing.plan import Plan, Segment, Waypoint


@dataclass(frozen=True)
class JoinedPlan(Plan):
    """``schedule`` is only that of the first leg. Between the ``moves``, the arm may wait."""

    moves: tuple[Segment, ...] = ()

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        return self.moves

    @cached_property
    def waypoints(self) -> tuple[Waypoint, ...]:
        return (self.moves[0].origin, *(move.target for move in self.moves))

    @property
    def motion_time(self) -> float:
        return max((move.end for move in self.moves if move.moves), default=0.0)

    @property
    def cycle_time(self) -> float:
        return float(self.task.time[-1])

    @cached_property
    def via_misses(self) -> list[tuple[Waypoint, float]]:
        return []

    def timing_law(self, segment: int) -> tuple[Array, Array, Array, Array]:
        raise RefusedError("a program that reacts has no timing laws of its own")


def task_of(g: Geometry, joints: Trajectory) -> Trajectory:
    return Trajectory(joints.time, *tool_trajectory(g, np.array(joints.arrays[1:])))


def join_legs(program: Program, legs: Sequence[Leg]) -> tuple[JoinedPlan, Trajectory]:
    """Return the plan and the joints of legs that follow each other at once."""
    starts = np.cumsum([0.0, *(leg.duration for leg in legs[:-1])]).tolist()
    later = [leg.later(start) for leg, start in zip(legs, starts, strict=True)]
    joints, first = Trajectory.join([leg.joints for leg in later]), legs[0].plan
    clearances = (
        replace(leg.plan.clearance, time=leg.plan.clearance.time + start)
        for leg, start in zip(legs, starts, strict=True)
        if leg.plan.clearance
    )
    values: dict[str, Any] = {field.name: getattr(first, field.name) for field in fields(Plan)}
    values |= {
        "program": replace(program, cell=first.program.cell),
        "task": task_of(first.limits.geometry, joints),
        "events": tuple(event for leg in later for event in leg.events),
        "limits": max(legs, key=lambda leg: leg.duration).plan.limits,
        "fastest": any(leg.plan.fastest for leg in legs),
        "clearance": min(clearances, key=lambda found: found.distance, default=None),
    }
    return JoinedPlan(**values, moves=tuple(s for leg in later for s in leg.segments)), joints


def as_run(rehearsed: JoinedPlan, task: Trajectory, journal: Iterable[Entry]) -> JoinedPlan:
    """Return the plan of the moves that were made. The journal's times are those of ``task``."""
    origin = replace(rehearsed.waypoints[0], pose=tuple(task.position[0].tolist()))
    moves = [Segment("dwell", origin, origin, 0.0, 0.0, False, rehearsed.moves[0].tool, None)]
    for _, end, move in (entry for entry in journal if entry.kind == "move"):
        origin, target = (
            moves[-1].target,
            Waypoint(move["name"], move["place"], tuple(move["pose"])),
        )
        # One that a fault has cut short ends after the log does.
        end = end if move["is_whole"] or end < task.time[-1] - 1.0 else end + 1.0
        about = move["moves"], tuple(move["tool"]), move["length"]
        moves.append(Segment(move["move"], origin, target, move["start"], end, *about))
    # A wait before the first move is part of the run.
    moves[0] = replace(moves[0], end=moves[1].start if moves[1:] else float(task.time[-1]))
    if moves[1:] and moves[0].end < 0.01:
        moves[:2] = [replace(moves[1], start=0.0)]
    return replace(rehearsed, task=task, moves=tuple(moves), clearance=None)
