"""What a trajectory driver is sent: the motion a short way ahead, and then a braking on its path.

The reference clock runs ahead of time, and leaves a point every ``point_spacing``. Each trajectory
repeats the last one, on the same time base, up to where that one would begin to brake, and only
differs from there. So it may arrive up to ``splice_lead`` late without a step in the command. To
stop or pause is to send nothing more, which no delay can spoil.

A driver that cannot splice gets the motion up to a rest, and a stop must replace that.
"""

import math
from typing import NamedTuple

import numpy as np

from scara_control.control.clock import Clock, advance_clock, read_path, sample
from scara_control.control.reference import Reference, rests
from scara_control.control.supervision import SafetyLimits
from scara_control.model.kinematics import Vector
from scara_control.model.trajectory import Trajectory
from scara_control.model.vectors import advance, gap, minus
from scara_control.settings.driver import DriverSettings

# A trajectory starts this far in the past, in case the driver's clock is behind our idea of it.
_PAST_NS = 30_000_000
# An extension is due this long before it would be too late, and then adds this much.
_MARGIN_NS, _EXTENSION_NS = 40_000_000, 50_000_000
# Without splices, a trajectory goes to the first rest after the shorter time. The longer one keeps
# a message small, and the arm from moving for long if we die.
_SHORTEST_LEG_NS, _LONGEST_LEG_NS = 1_000_000_000, 4_000_000_000
# The gap between the driver's command and the motion's start is closed over this much of the path.
_FADE_NS = 250_000_000
# A ramp keeps the limits on average over each of its steps, so those must be short.
_RAMP_STEP_NS = 2_000_000
# A jog rests this long after the lead that follows its last command. It is slow, so it ramps fast.
_JOG_AHEAD_NS, _JOG_RAMP_NS = 140_000_000, 50_000_000


class Schedule(NamedTuple):
    """The points that the driver has, of which the first is for the time ``first_ns``."""

    first_ns: int
    clocks: list[Clock]
    points: list[Vector]
    # The points after this one are the braking.
    committed: int
    # The path time of the last planned rest that was reached, from which no ramp is needed.
    rest_ns: float


class CommandStream:
    """Starts with the driver's command at rest at ``q``. Times are those of the samples."""

    def __init__(
        self, reference: Reference, limits: SafetyLimits, settings: DriverSettings, q: Vector
    ) -> None:
        self.schedule = Schedule(0, [Clock(0.0, 0.0, 0.0)], [q], 0, 0.0)
        self._reference, self._limits, self._splices = reference, limits, settings.splices
        self._step_ns = round(settings.point_spacing * 1e9)
        self._lead_ns = round(settings.splice_lead * 1e9)
        self._offset, self._fade_ns = minus(q, reference.first), min(_FADE_NS, reference.end_ns)

    @property
    def end_ns(self) -> int:
        """When the driver's command comes to rest."""
        return self.schedule.first_ns + len(self.schedule.points) * self._step_ns

    def clock_at(self, now_ns: int) -> Clock:
        """Return where along the path the driver's command is."""
        clocks = self.schedule.clocks
        index, beyond_ns = divmod(max(now_ns - self.schedule.first_ns, 0), self._step_ns)
        if index >= len(clocks) - 1:
            return Clock(clocks[-1].path_ns, 0.0, 0.0)
        rate = (clocks[index + 1].path_ns - clocks[index].path_ns) / self._step_ns
        return Clock(clocks[index].path_ns + rate * beyond_ns, rate, 0.0)

    def propose(self, now_ns: int, rate: float, k: Vector) -> Schedule | None:
        """Return what to send so that the clock runs at ``rate``, or None if nothing is due."""
        first_ns, clocks, _, committed, rest_ns = self.schedule
        brakes_in_ns = first_ns + committed * self._step_ns - now_ns
        committed_ns = clocks[committed].path_ns
        if rate == 0:
            is_due = not self._splices and brakes_in_ns > self._lead_ns + 2 * self._step_ns
        elif brakes_in_ns > self._lead_ns + _MARGIN_NS or committed_ns >= self._limit(committed_ns):
            is_due = False
        elif self._splices or now_ns >= self.end_ns:
            is_due = True
        else:
            # Only a leg that was too long is extended, and only before it brakes.
            is_due = brakes_in_ns >= self._lead_ns and committed_ns != rest_ns
        return self._replan(now_ns, rate, k) if is_due else None

    def propose_jog(self, now_ns: int, rate: float, k: Vector, held_ns: int) -> Schedule | None:
        """As `propose`, but commit only what rests soon after the button was last held."""
        first_ns, clocks, _, committed, _ = schedule = self.schedule
        committed_ns, brakes_ns = clocks[committed].path_ns, first_ns + committed * self._step_ns
        until_ns = held_ns + self._lead_ns + _JOG_AHEAD_NS - _JOG_RAMP_NS - 3 * self._step_ns
        earliest = max(committed, self._index_after(schedule, now_ns + self._lead_ns))
        is_due = (
            rate > 0
            and self._index_after(schedule, until_ns) > earliest
            and brakes_ns - now_ns <= self._lead_ns + _MARGIN_NS
            and committed_ns < self._limit(committed_ns)
            and (self._splices or now_ns >= self.end_ns)
        )
        return self._replan(now_ns, rate, k, until_ns) if is_due else None

    def unchanged(self, now_ns: int) -> Schedule:
        """Return what the driver has, in a form that it takes again."""
        schedule = self._from(now_ns)
        self._pad(schedule, self._index_after(schedule, now_ns + self._lead_ns))
        return schedule

    def trajectory(self, schedule: Schedule) -> tuple[int, Trajectory]:
        """Return a schedule's start, and its points with their times from there.

        They are the knots of the quadratic B-spline of the clock's points. So the cubics that a
        driver lays through them accelerate by a mean of the plan, and never by more than the plan.
        The price is to cut a curve by ``a h² / 8``, for an acceleration a and a spacing h.
        """
        step = self._step_ns / 1e9
        points = np.array([*schedule.points, schedule.points[-1]])
        velocity = np.diff(points, axis=0) / step
        time = np.arange(len(velocity), dtype=np.float64) * step
        acceleration = np.gradient(velocity, step, axis=0)
        acceleration[-1] = 0.0
        knots = Trajectory(time, (points[:-1] + points[1:]) / 2, velocity, acceleration)
        return schedule.first_ns + self._step_ns // 2, knots

    def _replan(self, now_ns: int, rate: float, k: Vector, jog_ns: int | None = None) -> Schedule:
        schedule = self._from(now_ns)
        _, clocks, points, committed, rest_ns = schedule
        earliest = self._index_after(schedule, now_ns + self._lead_ns)
        branch = max(committed, earliest) if rate else earliest
        del clocks[branch + 1 :], points[branch + 1 :]
        limit_ns = self._limit(clocks[-1].path_ns)
        at_planned_rest = clocks[-1].rate == 0 and clocks[-1].path_ns == rest_ns
        if at_planned_rest and rate:
            self._pad(schedule, self._index_after(schedule, now_ns))
            self._dwell(schedule, branch, rate, limit_ns)
        self._pad(schedule, branch)

        clock, last = clocks[-1], branch
        ramp_slope, stop_slope = self._limits.ramp_slope, self._limits.stop_slope
        if rate:
            clock = clock._replace(rate=rate) if at_planned_rest else clock
            ahead_ns = _MARGIN_NS + _EXTENSION_NS if self._splices else _LONGEST_LEG_NS
            last = self._index_after(schedule, now_ns + self._lead_ns + ahead_ns)
            if jog_ns is not None:
                last = self._index_after(schedule, jog_ns)
                ramp_slope = stop_slope = 1e9 / _JOG_RAMP_NS
            elif not self._splices:
                limit_ns = min(limit_ns, self._next_rest(clock.path_ns, rate))
        while len(clocks) <= last and clock.path_ns < limit_ns:
            clock = self._append(schedule, clock, rate, ramp_slope, k, limit_ns)
        committed = len(clocks) - 1
        while clock.rate > 0 and clock.path_ns < limit_ns:
            clock = self._append(schedule, clock, 0.0, stop_slope, k, limit_ns)
        rest_ns = limit_ns if clock.path_ns >= limit_ns else rest_ns
        return schedule._replace(committed=committed, rest_ns=rest_ns)

    def _from(self, now_ns: int) -> Schedule:
        """Return a copy of the schedule, less what is past."""
        first_ns, clocks, points, committed, rest_ns = self.schedule
        past = max((now_ns - _PAST_NS - first_ns) // self._step_ns, 0)
        kept = slice(min(past, len(points) - 1), None)
        first_ns += past * self._step_ns
        return Schedule(first_ns, clocks[kept], points[kept], max(committed - past, 0), rest_ns)

    def _index_after(self, schedule: Schedule, time_ns: int) -> int:
        """A point shapes the spline from half a step before the point that precedes it."""
        return math.ceil((time_ns - schedule.first_ns) / self._step_ns + 0.5)

    def _pad(self, schedule: Schedule, last: int) -> None:
        missing = last + 1 - len(schedule.points)
        schedule.clocks.extend([schedule.clocks[-1]] * missing)
        schedule.points.extend([schedule.points[-1]] * missing)

    def _dwell(self, schedule: Schedule, last: int, rate: float, limit_ns: float) -> None:
        """Let the time that the arm must wait for its lead count towards a dwell."""
        while len(schedule.points) <= last:
            path_ns = schedule.clocks[-1].path_ns + rate * self._step_ns
            if path_ns >= limit_ns or gap(self._point(path_ns), schedule.points[-1]) > 1e-7:
                return
            schedule.clocks.append(Clock(path_ns, 0.0, 0.0))
            schedule.points.append(schedule.points[-1])

    def _append(
        self,
        schedule: Schedule,
        clock: Clock,
        rate: float,
        slope: float,
        k: Vector,
        limit_ns: float,
    ) -> Clock:
        if clock.rate == rate:
            clock = advance_clock(clock, rate, self._step_ns)
        else:
            parts = math.ceil(self._step_ns / _RAMP_STEP_NS)
            step_ns, limits = self._step_ns / parts, self._limits.ramp_limits
            rows = self._reference.rows(clock.path_ns, clock.path_ns + self._step_ns)
            for _ in range(parts):
                clock = read_path(rows, clock, rate, slope, limits, k, step_ns)[0]
                clock = advance_clock(clock, rate, step_ns)
        if clock.path_ns >= limit_ns:
            clock = Clock(limit_ns, 0.0, 0.0)
        schedule.clocks.append(clock)
        schedule.points.append(self._point(clock.path_ns))
        return clock

    def _point(self, path_ns: float) -> Vector:
        q = sample(self._reference.rows(path_ns, path_ns), path_ns / 1e9)[0]
        if path_ns >= self._fade_ns:
            return q
        faded = path_ns / self._fade_ns
        return advance(q, self._offset, 1 - faded * faded * (3 - 2 * faded))

    def _limit(self, path_ns: float) -> float:
        """Nothing is sent beyond an event at rest until the arm has been seen there."""
        return self._reference.next_wait_ns(path_ns + 2 * _LONGEST_LEG_NS)

    def _next_rest(self, path_ns: float, rate: float) -> float:
        first, last = ((path_ns + rate * leg) / 1e9 for leg in (_SHORTEST_LEG_NS, _LONGEST_LEG_NS))
        ahead = self._reference.between(path_ns / 1e9, last)
        moved = np.maximum.accumulate(~rests(ahead) & (ahead.time > path_ns / 1e9))
        rows = np.flatnonzero(rests(ahead) & moved & (ahead.time >= first) & (ahead.time <= last))
        if not len(rows):
            return math.inf
        # The first may be a tick short of the rest, which would then need a trajectory of its own.
        rows = rows[rows <= rows[0] + 2]
        slowest = rows[np.abs(ahead.velocity[rows]).max(axis=1).round(4).argmin()]
        return float(round(ahead.time[slowest] * 1e9))
