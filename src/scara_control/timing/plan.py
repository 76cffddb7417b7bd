"""A program in time: its task setpoints at every tick, and what they were made from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scara_control.cell.check import Encounter
from scara_control.model.kinematics import Array, Vector, plane_order
from scara_control.model.load import Event
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.model.units import ProgramUnits
from scara_control.paths.moves import spread
from scara_control.paths.path import Path
from scara_control.programs.program import Program
from scara_control.timing.schedule import Schedule, Setpoints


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
    # The pose of the point that follows the path, from the tool link.
    tool: Vector
    # How far that point travels, in m. A joint move has None.
    length: float | None


@dataclass(frozen=True)
class Plan:
    program: Program
    schedule: Schedule
    task: Trajectory
    # The joint setpoints where the task does not tell them: a joint move may pass a singularity.
    joint_stretches: tuple[Trajectory, ...]
    events: tuple[Event, ...]
    # The robot with the limits that the timing used: without the reserve, and with assumed ones.
    limits: Robot
    fastest: bool
    # In a splice, the program sets off this long after the takeover.
    delay: float = 0.0
    # Where the arm comes nearest to the cell, if there is one.
    clearance: Encounter | None = None
    # What the tool is meant to do, where ``task`` has a learnt correction in it.
    uncorrected_task: Trajectory | None = None

    @property
    def path(self) -> Path:
        return self.schedule.path

    @property
    def units(self) -> ProgramUnits:
        return self.path.route.posture.units

    @cached_property
    def waypoints(self) -> tuple[Waypoint, ...]:
        route = self.path.route
        names = [(route.moves[0].origin, route.first.place)]
        names += [(move.name, move.step.place) for move in route.moves]
        poses = (np.round(route.corner_poses(), 12) + 0.0).tolist()
        return tuple(Waypoint(*name, tuple(pose)) for name, pose in zip(names, poses, strict=True))

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        route, points = self.path.route, self.waypoints
        start, end = ((t + self.delay).tolist() for t in (self.schedule.start, self.schedule.end))
        start[0], lengths = 0.0, route.shapes.length.tolist()
        return tuple(
            Segment(
                *(move.step.kind, points[i], points[i + 1], start[i], end[i], not route.still[i]),
                *(move.step.tool, None if move.in_joints else lengths[i]),
            )
            for i, move in enumerate(route.moves)
        )

    @property
    def motion_time(self) -> float:
        """When the tool comes to rest for good."""
        return float(self.schedule.end[~self.path.route.still].max(initial=0.0)) + self.delay

    @property
    def cycle_time(self) -> float:
        """When the last move or pause is over."""
        return float(self.schedule.end.max()) + self.delay

    def timing_law(self, segment: int) -> tuple[Array, Array, Array, Array]:
        """Return a segment's ticks, and there the fraction s of its way and two derivatives."""
        start, end = self.schedule.start[segment], self.schedule.end[segment]
        time = self.task.time
        time = time[slice(*np.searchsorted(time - self.delay, (start - 1e-9, end + 1e-9)))]
        _, s, s_dot, s_ddot = self.schedule.of_move(segment, time - self.delay)
        return time, s, s_dot, s_ddot

    def locate(self, time: float) -> str:
        """Say where in the program the tool is at ``time``, as the start of a message."""
        return self.schedule.place(time - self.delay, time).text

    @cached_property
    def via_misses(self) -> list[tuple[Waypoint, float]]:
        """Each inner waypoint, and how near the tool comes to it.

        Anticipation is a rule about times, so its misses are those of the setpoints.
        """
        route, schedule, misses = self.path.route, self.schedule, self.path.misses()
        cut = np.flatnonzero(route.corners("anticipation") & (schedule.timeline.overlap > 0))
        if len(cut):
            times = np.array([schedule.start[cut + 1], schedule.end[cut]]) + self.delay - 1e-9
            first, last = np.searchsorted(self.task.time, times)
            owner, number = spread(last - first + 1)
            poses = self.task.position[first[owner] + number]
            x, y, _ = plane_order(route.robot.geometry)
            tools = np.array([route.moves[corner].step.tool for corner in cut.tolist()])[owner]
            hand = (tools[:, x] + 1j * tools[:, y]) * np.exp(1j * poses[:, 3])
            tools[:, x], tools[:, y] = hand.real, hand.imag
            gaps = np.linalg.norm((poses + tools)[:, :3] - route.corner_points(cut)[owner], axis=1)
            misses[cut] = np.minimum.reduceat(gaps, np.flatnonzero(number == 0))
        return list(zip(self.waypoints[1:-1], misses[:-1].tolist(), strict=True))


def joint_stretches(setpoints: Setpoints) -> tuple[Trajectory, ...]:
    """Return the joint setpoints that the task does not tell, with a row before and after each."""
    ticks = setpoints.in_joints[:-1] | setpoints.in_joints[1:]
    edges = np.flatnonzero(np.diff(ticks, prepend=False, append=False)).reshape(-1, 2)
    parts = (setpoints.joints[first : last + 1] for first, last in edges.tolist())
    return tuple(Trajectory(*(array.copy() for array in part.arrays)) for part in parts)
