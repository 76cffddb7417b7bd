"""Straight trapezoidal segments, blended by anticipation, as task setpoints.

The path is ``p0 + Σ s_j(t) (p_j - p_j-1)``, with s_j going from 0 to 1. Starting a segment before
the previous one has ended rounds the corner between them, and brings all later segments forward.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import InputError, RefusedError
from scara_control.model.load import Event
from scara_control.planning.program import Program, Waypoint
from scara_control.planning.trapezoid import least_acceleration, ramp_time, trapezoid
from scara_control.trajectory import Trajectory, tick_times

MAX_TICKS = 1_800_000
DEFAULT_RAMP_SHARE = 1 / 3
_FEWEST_TICKS = 2

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Segment:
    """A straight move, with its times counted from the start of the motion."""

    origin: Waypoint
    target: Waypoint
    start: float
    duration: float
    ramp: float

    @property
    def end(self) -> float:
        return round(self.start + self.duration, 12)

    @property
    def moves(self) -> bool:
        return self.origin.pose != self.target.pose


@dataclass(frozen=True)
class Plan:
    """A program's segments, and their setpoints at every tick up to the last waypoint's time."""

    program: Program
    segments: tuple[Segment, ...]
    task: Trajectory
    events: tuple[Event, ...] = ()

    @property
    def waypoints(self) -> tuple[Waypoint, ...]:
        return self.program.waypoints

    @property
    def motion_time(self) -> float:
        """When the tool comes to rest for good."""
        return max((segment.end for segment in self.segments if segment.moves), default=0.0)

    def locate(self, time: float) -> str:
        """Say where in the program the tool is at ``time``, as the start of a message."""
        begun = [segment for segment in self.segments if segment.start < time]
        if not begun or time >= begun[-1].end:
            point = begun[-1].target if begun else self.segments[0].origin
            return f"{point.place}: at waypoint {point.name} (t = {time:.3f} s)"
        origin, target = begun[-1].origin, begun[-1].target
        return f"{target.place}: on the way from {origin.name} to {target.name} (t = {time:.3f} s)"

    def via_misses(self) -> list[tuple[Waypoint, float]]:
        """Return each inner waypoint, and how near the tool comes to it in its two segments."""
        misses = []
        for before, after in itertools.pairwise(self.segments):
            path = self.task.position[_rows(self.task, before.start, after.end), :3]
            distances = np.linalg.norm(path - before.target.pose[:3], axis=1)
            misses.append((before.target, float(distances.min())))
        return misses


def plan_program(program: Program, period_ns: int) -> Plan:
    """Time and sample a program. This needs no robot, and checks against none."""
    period = period_ns / 1e9
    check_times(program, period_ns)
    segments = _schedule(program)
    duration = program.waypoints[-1].time - program.waypoints[0].time
    time = tick_times(math.ceil(duration / period - 1e-6) + 1, period_ns)
    task = Trajectory(time, *np.zeros((3, len(time), 4)))

    # Each row starts from the last waypoint whose segment is over, so rounding does not add up.
    poses = np.array([waypoint.pose for waypoint in program.waypoints])
    finished = np.searchsorted(time, [segment.end - _ROUNDING for segment in segments])
    task.position[:] = poses[np.searchsorted(finished, np.arange(len(time)), side="right")]
    for segment, step, stop in zip(segments, np.diff(poses, axis=0), finished, strict=True):
        rows = slice(_rows(task, segment.start, segment.end).start, stop)
        profile = trapezoid(time[rows] - segment.start, segment.duration, segment.ramp)
        for array, share in zip(task.arrays[1:], profile, strict=True):
            array[rows] += np.outer(share, step)
    return Plan(program, segments, task)


def _rows(task: Trajectory, start: float, end: float) -> slice:
    first, last = np.searchsorted(task.time, (start - _ROUNDING, end + _ROUNDING))
    return slice(int(first), int(last))


def check_times(program: Program, period_ns: int) -> None:
    period = period_ns / 1e9
    for origin, target in itertools.pairwise(program.waypoints):
        if target.time - origin.time < _FEWEST_TICKS * period - _ROUNDING:
            rule = "times must increase"
            if target.time > origin.time:
                rule += f" by at least {_FEWEST_TICKS} ticks, {_FEWEST_TICKS * period:g} s"
            raise RefusedError(
                f"{target.place}: waypoint {target.name} is at t = {target.time:g} s, and "
                f"{origin.name} before it at t = {origin.time:g} s; {rule}"
            )
    first, last = program.waypoints[0], program.waypoints[-1]
    duration, longest = last.time - first.time, MAX_TICKS * period
    if duration > longest:
        raise InputError(
            last.place, f"the program lasts {duration:g} s; the limit is {longest:g} s"
        )


def _schedule(program: Program) -> tuple[Segment, ...]:
    first, last = program.waypoints[0], program.waypoints[-1]
    segments = []
    advance = 0.0
    for origin, target in itertools.pairwise(program.waypoints):
        duration = target.time - origin.time
        early = 0.0 if origin is first else origin.anticipation
        overlap = early + (0.0 if target is last else target.anticipation)
        if overlap > duration + _ROUNDING:
            raise RefusedError(
                f"{target.place}: the move from {origin.name} to {target.name} takes "
                f"{duration:g} s, less than the {overlap:g} s of anticipation at its ends"
            )
        advance += early
        start = round(origin.time - first.time - advance, 12)
        segments.append(Segment(origin, target, start, duration, _ramp(program, origin, target)))
    return tuple(segments)


def _ramp(program: Program, origin: Waypoint, target: Waypoint) -> float:
    """Return the ramp time that keeps both the travel and the turn within their accelerations."""
    duration = target.time - origin.time
    ramps = []
    for key, distance, acceleration, unit in (
        ("acceleration", math.dist(origin.pose[:3], target.pose[:3]), program.acceleration, "m"),
        ("yaw_acceleration", abs(target.pose[3] - origin.pose[3]), program.yaw_acceleration, "rad"),
    ):
        if distance < _ROUNDING:
            continue
        if acceleration is None:
            ramps.append(DEFAULT_RAMP_SHARE * duration)
            continue
        needed = least_acceleration(distance, duration)
        if acceleration < needed * (1 - _ROUNDING):
            longer = 2 * math.sqrt(distance / acceleration)
            raise RefusedError(
                f"{target.place}: the {key} of {acceleration:g} {unit}/s² is too small for the "
                f"{distance:.4g} {unit} from {origin.name} to {target.name} in {duration:g} s; "
                f"that needs {needed:.4g} {unit}/s², or {longer:.4g} s"
            )
        ramps.append(ramp_time(distance, duration, acceleration))
    return max(ramps, default=DEFAULT_RAMP_SHARE * duration)
