"""Meet a part on a belt, ride along with it, and leave it.

The moves are planned as if the part lay still at the meeting point. Then a shift along the belt is
added to the tool's path, and the joints are solved and checked again. With s(t) the part's way
from the meeting point, the shift is ``w(t) s(t)``, where w rises smoothly from 0 to 1 during the
approach. After the last move the part's clock slows to a stop, and with it the shift.

A correction blends in what a new forecast of s differs by.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from experiment_io.errors import LimitError, RefusedError
from scara_control.cell.cell_file import cell_in_force
from scara_control.execution.sequencing.belt import Belt, Forecast, Part
from scara_control.execution.sequencing.legs import Leg, LegPlanner
from scara_control.execution.sequencing.stretches import State, Stretch, next_stretch
from scara_control.model.kinematics import ELBOW, SLIDE, WRIST, Array, Vector, tool_poses
from scara_control.model.limits import check_ranges, check_rates
from scara_control.model.load import Load
from scara_control.model.path_kinematics import follow_path, tool_trajectory, with_wrist_held
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.programs.program import Program
from scara_control.timing.collisions import check_plan
from scara_control.timing.constraints import DEFAULT_FRACTION

ENTRIES = 8
"""A part that cannot be met at the window's start is tried again at this many places along it."""

# The shift needs its part of each limit. These are the shares that the moves may have, in turn.
_SHARES = (0.9, 0.75, 0.55, 0.35)
# The shift changes speed at about this many m/s², and over no less than this many seconds.
_ACCELERATION, _SHORTEST_BLEND = 4.0, 0.06
# The meeting point is planned again if the part will be further from it than this, in m.
_NEAR_ENOUGH, _MOST_REPLANS = 0.025, 2
_LONGEST_WAIT = 5.0


class WindowError(RefusedError):
    """The part would leave the window before the moves on it are over."""


class RateError(RefusedError):
    """The moves and the shift together pass a limit of speed, acceleration, jerk or effort."""


class Timing(NamedTuple):
    """The part's forecast, with the time of a ride as its clock."""

    belt: Forecast
    offset: float
    # The belt's time at which the arm is at the ride's start, and the ride's seconds for each one.
    start: float
    rate: float = 1.0

    def part_at(self, time: Array) -> Array:
        s, v, a = self.belt.at(self.start + time / self.rate)
        return np.array([s + self.offset, v / self.rate, a / self.rate**2])


@dataclass(frozen=True)
class Ride:
    """``leg`` is the checked motion, and ``still`` the same for a part that lies at ``meeting``."""

    leg: Leg
    still: Leg
    stretch: Stretch
    belt: Belt
    meeting: float
    # When the shift begins, when the tool has caught up, and when it begins to leave.
    times: tuple[float, float, float]
    # Position, speed and acceleration at each row, and what they lack while catching up.
    shift: Array
    gap: Array

    def wanted_shift(self, timing: Timing, time: Array) -> Array:
        """Return the shift that keeps up with the part, and then comes to rest."""
        leaves = self.times[2]
        span = self.still.duration - leaves
        u = np.clip((time - leaves) / span, 0.0, 1.0)
        clock = np.minimum(time, leaves) + span * (u - u**3 + u**4 / 2)
        rate, slope = 1 - u * u * (3 - 2 * u), -6 * u * (1 - u) / span
        s, v, a = timing.part_at(clock)
        return np.array([s - self.meeting, v * rate, a * rate**2 + v * slope])

    def drift(self, timing: Timing, first: float, last: float) -> float:
        """Return how far the tool would be from its place on the part between two times."""
        time = np.clip(np.linspace(first, last, 4), *self.times[1:])
        planned = np.interp(time, self.still.joints.time, self.shift[0])
        return float(np.abs(self.wanted_shift(timing, time)[0] - planned).max())

    def after_each_event(self, track: State, load: Load) -> Iterator[tuple[State, Load]]:
        """Yield where to go on after a stop: with the next part, unless this one was worked on."""
        leg = self.leg
        moves, steps = leg.plan.path.route.moves, [id(step) for step in leg.plan.program.steps]
        for event in leg.events:
            load = event.assumed or load
            if event.time < self.times[1] - 1e-3:
                yield track, load
                continue
            last = sum(segment.start < event.time - 2e-3 for segment in leg.segments) - 1
            # A trigger lies within its move, which is then made again.
            has_ended = bool(moves[last].events) or leg.segments[last].end <= event.time
            yield self.stretch.states[steps.index(id(moves[last].step)) - (not has_ended)], load

    def place_on_part(self, time: float, along: float) -> Vector:
        """Return where the tool should be at ``time``, if the part is at ``along``."""
        q = self.still.joints.at(np.array([time])).position
        x, y, z, yaw = tool_poses(self.still.plan.limits.geometry, q)[0].tolist()
        shift = (along - self.meeting) * self.belt.direction
        return x + shift.real, y + shift.imag, z, yaw


class RidePlanner:
    """Plans the rides of one program. ``approach`` is how long the last one took to catch up."""

    def __init__(self, legs: LegPlanner, program: Program) -> None:
        experiment, settings = legs.experiment, legs.experiment.settings
        self.approach, self._program, self._robot = 0.3, program, experiment.robot
        self._period_ns = settings.loop.period_ns
        self._usual = 1.0 if settings.planner.timing == "fastest" else DEFAULT_FRACTION
        self._cell = cell_in_force(settings.planner.cell, program.cell)
        # The moves are not made where they are planned, and a wait for a part cools the motors.
        bare = replace(
            settings, planner=replace(settings.planner, cell=None, continuous_duty=False)
        )
        self._legs = LegPlanner(replace(experiment, settings=bare), legs.closed_loop)

    def intercept(
        self, state: State, belt: Belt, part: Part, timing: Timing, q: Vector, load: Load
    ) -> Ride:
        """Plan the ``track`` at ``state``, for an arm that rests at ``q`` from time 0 on."""
        if self._robot.geometry.vertical != 2:
            place = self._program.steps[state.step].place
            raise RefusedError(f"{place}: a conveyor needs a robot whose root frame has z vertical")
        for share in _SHARES:
            try:
                ride = self._arrange(state, belt, part, timing, q, load, share)
                return self.follow(ride, timing, 0.0, load)
            except RateError:
                if share == _SHARES[-1]:
                    raise
        raise AssertionError

    def follow(self, ride: Ride, timing: Timing, since: float, load: Load) -> Ride:
        """Return ``ride`` as it is up to the time ``since``, and following ``timing`` after it."""
        time, (begins, has_met, leaves) = ride.still.joints.time, ride.times
        if since < has_met and timing.part_at(np.array(leaves))[0] > ride.belt.conveyor.window[1]:
            raise WindowError("it would leave the window before the moves on it are over")
        first, has_begun = max(since, begins), since > begins
        least = math.sqrt(6 * ride.drift(timing, first, first) / _ACCELERATION) * has_begun
        last = min(max(has_met, first + max(least, _SHORTEST_BLEND)), float(time[-1]))
        (w, w1, w2), wanted = _blend(time, first, last), ride.wanted_shift(timing, time)
        old, gap = (ride.shift, ride.gap) if has_begun else np.zeros((2, *wanted.shape))
        d, d1, d2 = wanted - gap - old
        shift = old + (w * d, w1 * d + w * d1, w2 * d + 2 * w1 * d1 + w * d2)
        gap = gap if has_begun else wanted - shift
        joints = self._shifted(ride, shift)
        plan, events, robot = ride.still.plan, ride.still.events, self._robot
        check_ranges(robot, time, joints.position, plan.locate, joints.position[0], plan.units)
        try:
            check_rates(robot, robot.known_dynamics(load), joints, plan.locate, events, plan.units)
        except LimitError as error:
            raise RateError(str(error)) from None
        least_clearance = check_plan(plan, time, joints.position, tuple(joints.position[0])).least
        leg = replace(ride.still, joints=joints, plan=replace(plan, clearance=least_clearance))
        return replace(ride, leg=leg, shift=shift, gap=gap)

    def _arrange(
        self,
        state: State,
        belt: Belt,
        part: Part,
        timing: Timing,
        q: Vector,
        load: Load,
        share: float,
    ) -> Ride:
        """Return the ride to the earliest meeting point, still without its shift."""
        speed = abs(float(timing.part_at(np.array(0.0))[1]))
        shortest = max(_SHORTEST_BLEND, 1.5 * speed / _ACCELERATION) / share
        for _ in range(1 + _MOST_REPLANS):
            meeting = max(float(timing.part_at(np.array(self.approach))[0]), part.entry)
            if meeting > belt.conveyor.window[1]:
                raise WindowError("it would leave the window before the arm is there")
            stretch, leg = self._still(state, belt.pose(part, meeting), q, load, share)
            begins, has_met = self._catching_up(state, leg)
            begins = min(begins, has_met - 1.25 * shortest)
            self.approach = has_met - min(begins, 0.0)
            there = max(float(timing.part_at(np.array(self.approach))[0]), part.entry)
            if abs(there - meeting) <= _NEAR_ENOUGH:
                break
        # Two steps of Newton's method tell how long to wait for the part to enter the window.
        wait = 0.0
        for _ in range(2):
            along, rate, _ = timing.part_at(np.array(has_met + wait)).tolist()
            wait = min(max(wait + (part.entry - along) / max(rate, 1e-3), 0.0), _LONGEST_WAIT)
        period = self._period_ns / 1e9
        before = math.ceil(max(wait, -begins) / period) + 1
        delay, leaves = before * period, before * period + leg.duration
        joints = _padded(leg.joints, before, math.ceil(shortest / period), self._period_ns)
        plan = replace(leg.plan, delay=delay, program=replace(leg.plan.program, cell=self._cell))
        still = replace(leg.later(delay), joints=joints, plan=plan)
        times = begins + delay, has_met + delay, leaves
        return Ride(still, still, stretch, belt, meeting, times, *np.zeros((2, 3, len(joints))))

    def _still(
        self, state: State, pose: Vector, q: Vector, load: Load, share: float
    ) -> tuple[Stretch, Leg]:
        track = self._program.steps[state.step].instruction
        assert track is not None
        inside = state.going_to(state.step + 1).knowing(track.name, pose)
        stretch = next_stretch(self._program, inside, end=track.otherwise - 1)
        assert stretch.program is not None
        most = share * self._usual
        steps = tuple(
            replace(s, style=replace(s.style, speed_share=min(s.style.speed_share or most, most)))
            for s in stretch.program.steps
        )
        cell = self._cell if any(step.kind == "travel" for step in steps) else ()
        try:
            leg = self._legs.plan(replace(stretch.program, steps=steps, cell=cell), q, load)
        except LimitError as error:
            if any(error.limit in (joint.lower, joint.upper) for joint in self._robot.joints):
                raise
            raise RateError(str(error)) from None
        return stretch, leg

    def _catching_up(self, state: State, leg: Leg) -> tuple[float, float]:
        """Return the times of the first move to the part. A jump catches up before it descends."""
        steps = self._program.steps
        name = steps[state.step].instruction.name  # type: ignore[union-attr]
        number = next(n for n in itertools.count() if steps[state.step + n].target.anchor == name)
        step, moves = leg.plan.program.steps[number], leg.plan.path.route.moves
        own = [s for s, move in zip(leg.segments, moves, strict=True) if move.step is step]
        crossing = own[max(len(own) - 2, 0)]
        return crossing.start, crossing.end

    def _shifted(self, ride: Ride, shift: Array) -> Trajectory:
        robot, still = self._robot, ride.still.joints
        g = robot.geometry if robot.has_wrist else with_wrist_held(robot.geometry, 0.0)
        rows = slice(int(np.searchsorted(still.time, ride.times[0], side="right")), None)
        joints = np.array(still.arrays[1:])
        task = tool_trajectory(g, joints[:, rows])
        task[:, :, 0] += shift[:, rows] * ride.belt.direction.real
        task[:, :, 1] += shift[:, rows] * ride.belt.direction.imag
        side = np.where(np.sin(g.elbow_offset + g.elbow_sign * joints[0, rows, ELBOW]) < 0, -1.0, 1)
        with np.errstate(all="ignore"):
            solved = np.array(follow_path(g, Trajectory(still.time[rows], *task), side).arrays[1:])
        gaps = np.abs(tool_poses(g, solved[0]) - task[0])[:, :3].max(axis=1)
        for row in np.flatnonzero(gaps > 1e-9)[:1]:
            where = ride.still.plan.locate(float(still.time[rows][row]))
            raise RefusedError(f"{where} the part would be out of the arm's reach")
        turns = np.round((joints[0, rows][0] - solved[0, 0]) / math.tau)
        turns[SLIDE] = 0.0
        solved[0] += math.tau * turns
        solved[:, :, WRIST] *= robot.has_wrist
        joints[:, rows] = solved
        return Trajectory(still.time, *joints)


def _blend(time: Array, first: float, last: float) -> tuple[Array, Array, Array]:
    """Return the quintic that rises from 0 to 1 between two times, and its two derivatives."""
    span = last - first
    u = np.clip((time - first) / span, 0.0, 1.0)
    both = u * (1 - u)
    return u**3 * (10 - 15 * u + 6 * u * u), 30 * both**2 / span, 60 * both * (1 - 2 * u) / span**2


def _padded(joints: Trajectory, before: int, after: int, period_ns: int) -> Trajectory:
    rows = ((before, after), (0, 0))
    rates = (np.pad(values, rows) for values in joints.arrays[2:])
    time = tick_times(before + len(joints) + after, period_ns)
    return Trajectory(time, np.pad(joints.position, rows, "edge"), *rates)
