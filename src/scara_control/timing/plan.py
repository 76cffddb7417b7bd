"""A path in time, as setpoints at every tick."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scara_control.model.kinematics import Array, Vector
from scara_control.model.load import Event
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.paths.path import Path
from scara_control.paths.reach import check_reach
from scara_control.programs.program import Program
from scara_control.timing import corners
from scara_control.timing.constraints import Drives
from scara_control.timing.durations import time_moves
from scara_control.timing.fastest import time_fastest
from scara_control.timing.sampled import Sampled, on_ticks
from scara_control.timing.stated import Stated, count_ticks
from scara_control.timing.timeline import Timeline, spread


@dataclass(frozen=True)
class Waypoint:
    name: str
    # The file and line, for messages.
    place: str
    # The tool link's.
    pose: Vector


@dataclass(frozen=True)
class Segment:
    """A move, with its times counted from the start of the motion. A jump is three."""

    kind: str
    origin: Waypoint
    target: Waypoint
    start: float
    end: float
    moves: bool


@dataclass(frozen=True)
class Plan:
    """A program's setpoints at every tick."""

    program: Program
    # The program's own timing, which shapes the corners under the fastest timing too.
    timeline: Timeline
    sampled: Sampled
    fastest: bool

    @property
    def task(self) -> Trajectory:
        return self.sampled.task

    @property
    def events(self) -> tuple[Event, ...]:
        return self.sampled.events

    @property
    def stated_joints(self) -> Trajectory | None:
        """The joints' motion, if the task does not tell it: a joint move may pass a singularity."""
        moves = self.timeline.path.moves
        return self.sampled.joints if any(move.step.kind == "joint" for move in moves) else None

    @cached_property
    def waypoints(self) -> tuple[Waypoint, ...]:
        path = self.timeline.path
        names = [(path.moves[0].origin, path.first.place)]
        names += [(move.name, move.step.place) for move in path.moves]
        poses = (np.round(path.corner_poses(), 12) + 0.0).tolist()
        return tuple(Waypoint(*name, tuple(pose)) for name, pose in zip(names, poses, strict=True))

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        path, points = self.timeline.path, self.waypoints
        start, end = self.sampled.start.tolist(), self.sampled.end.tolist()
        return tuple(
            Segment(move.step.kind, points[i], points[i + 1], start[i], end[i], not path.still[i])
            for i, move in enumerate(path.moves)
        )

    @property
    def motion_time(self) -> float:
        """When the tool comes to rest for good."""
        return float(self.sampled.end[~self.timeline.path.still].max(initial=0.0))

    @property
    def cycle_time(self) -> float:
        """When the last move or pause is over."""
        return float(self.sampled.end.max())

    def locate(self, time: float) -> str:
        """Say where in the program the tool is at ``time``, as the start of a message."""
        return _locate(self.timeline.path, self.sampled.start, self.sampled.end, time)

    @cached_property
    def via_misses(self) -> list[tuple[Waypoint, float]]:
        """Each inner waypoint, and how near the tool comes to it.

        Anticipation is a rule about times, so its misses are those of the setpoints.
        """
        line, (_, joints, _, start, end) = self.timeline, self.sampled
        path = line.path
        early = np.array([move.via.kind == "anticipation" for move in path.moves])
        misses = corners.misses(path, line.profiles, line.overlap * ~early)
        cut = np.flatnonzero(early * line.overlap * ~(path.still | np.roll(path.still, -1)))
        if len(cut):
            first, last = np.searchsorted(joints.time, (start[cut + 1] - 1e-9, end[cut] - 1e-9))
            owner, number = spread(last - first + 1)
            points = path.points(joints.position[first[owner] + number], cut[owner])
            gaps = np.linalg.norm(points - path.corner_points(cut)[owner], axis=1)
            misses[cut] = np.minimum.reduceat(gaps, np.flatnonzero(number == 0))
        return list(zip(self.waypoints[1:-1], misses[:-1].tolist(), strict=True))


def plan_path(
    program: Program, path: Path, drives: Drives, period_ns: int, fastest: bool = False
) -> Plan:
    """Time and sample a path. Its reach is checked, but not the joints' limits."""
    stated = Stated(path)
    timeline = time_moves(path, stated, drives, period_ns)
    fastest = fastest and not path.still.all()
    if fastest:
        sampled = time_fastest(timeline, stated, drives, period_ns)
    else:
        stated.check_rates(timeline.profiles)
        # Rounded corners end the motion early, but the setpoints last until the stated time.
        until = stated.duration.sum() if program.has_times else timeline.end.max()
        time = tick_times(count_ticks(path, until, period_ns), period_ns)
        task, joints = timeline.path.follow(
            time,
            timeline.lanes(time),
            lambda row: f"{_locate(path, timeline.start, timeline.end, time[row])} the path",
        )
        events = on_ticks(timeline.events, period_ns)
        sampled = Sampled(task, joints, events, timeline.start, timeline.end)
    plan = Plan(program, timeline, sampled, fastest)
    if path.posture.held_wrist is not None and plan.stated_joints is None:
        # The CLIK follows the yaw that results, so the real elbow must not straighten either.
        time, poses = plan.task.arrays[:2]
        check_reach(path.robot.geometry, poses, lambda row: f"{plan.locate(time[row])} the path")
    return plan


def _locate(path: Path, start: Array, end: Array, time: float) -> str:
    index, at = int(np.searchsorted(start, time)) - 1, f"(t = {time:.3f} s)"
    if index < 0:
        return f"{path.first.place}: at waypoint {path.moves[0].origin} {at}"
    move = path.moves[index]
    where = f"at waypoint {move.name}" if time >= end[index] else f"on the way {move.title}"
    return f"{move.step.place}: {where} {at}"
