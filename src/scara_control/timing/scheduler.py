"""Time a route: choose how each run is timed, and make sure of the result at every tick.

Under a program's own timing, a move that stands alone has a trapezoid or an S-curve, and so have
moves that overlap by anticipation. Blended moves get the optimal time law of their whole run,
which is the look-ahead. Under the fastest timing, every run gets it.
"""

from __future__ import annotations

from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model.trajectory import tick_times
from scara_control.paths.moves import Mask
from scara_control.paths.path import Path
from scara_control.paths.route import Route
from scara_control.timing.constraints import (
    Takeover,
    TimingConstraints,
    count_ticks,
    whole_ticks,
)
from scara_control.timing.durations import estimate_profiles, profile_moves
from scara_control.timing.heat import Heat, HeatPrices, ratings
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.optimal import OptimalTiming
from scara_control.timing.profile import Profiles
from scara_control.timing.schedule import Schedule, Setpoints, runs_of
from scara_control.timing.shapers import Shaping
from scara_control.timing.tick_check import CHECKED, needed_stretches
from scara_control.timing.time_law import TimeLaw

# A run that must take more than this many times as long is solved again, slower in just that place.
_LARGEST_STRETCH, _MOST_SOLUTIONS, _HOPELESS = 1.002, 4, 100.0
_MOST_ROUNDS, _MOST_PRICES = 16, 8
_SOFTEST_PROFILE = 0.4
_NO_PRICES = np.zeros(4)


class Timing(NamedTuple):
    period_ns: int
    fastest: bool = False
    # Whether the motors' ratings must hold if the program repeats for ever.
    continuous_duty: bool = False
    takeover: Takeover | None = None
    shaping: Shaping | None = None


class Timed(NamedTuple):
    schedule: Schedule
    setpoints: Setpoints
    notes: tuple[str, ...]


def time_route(route: Route, limits: JointLimits, timing: Timing) -> Timed:
    """Time and sample a route. Its reach is checked, but not what its stated times ask for."""
    route = _keep_exact_times(route)
    is_first = True
    while True:
        scheduler = _Scheduler(route, limits, timing)
        timed = scheduler.run()
        if not (late := scheduler.late(timed.schedule)).any():
            return timed
        # Stopping is within any tolerance, and lets a move keep its time or say why it cannot. A
        # new stop may make the next move late, so the second time all its run stops.
        late, is_first = late if is_first else _whole_runs(route, late), False
        route = route.with_stops(late | np.roll(late, -1))


def _keep_exact_times(route: Route) -> Route:
    """Refuse an exact point that cannot be, and stop at the blends that would shift its time."""
    exact, moves = route.corners("exact"), route.moves
    for index in np.flatnonzero(exact).tolist():
        one, other = moves[index : index + 2]
        if one.in_joints != other.in_joints or route.shapes.bent[index : index + 2].any():
            raise RefusedError(
                f"{one.step.place}: {one.name} can be passed exactly only between two lines "
                "or two joint moves; give it a blend, or 'via: stop'"
            )
    if route.first.time is None or not exact.any():
        return route
    cut = np.flatnonzero((route.via == "blend") | (route.via == "anticipation"))
    if len(cut) and exact[cut[0] :].any():
        move = moves[cut[0] + exact[cut[0] :].argmax()]
        raise RefusedError(
            f"{move.step.place}: {move.name} cannot be passed at its stated time, because rounding "
            f"the corner at {moves[cut[0]].name} brings all later moves forward"
        )
    return route.with_stops(_whole_runs(route, exact) & (route.via == "blend"))


def _whole_runs(route: Route, moves: Mask) -> Mask:
    """Return all moves of each programmed run from rest to rest that has one of ``moves``."""
    run = runs_of((route.via == "stop") | route.beside_pause)
    return np.asarray(np.bincount(run, moves)[run] > 0)


class _Scheduler:
    def __init__(self, route: Route, limits: JointLimits, timing: Timing) -> None:
        self._limits, self._timing, self._period = limits, timing, timing.period_ns / 1e9
        own = TimingConstraints(route, limits)
        own.check_durations(self._period)
        moving, untimed = ~route.still, ~own.timed & ~route.still
        self._untimed_runs = moving & ~_whole_runs(route, own.timed & moving)
        curved = np.isin(np.arange(len(route)), [*route.shapes.curves]) & untimed
        solved = _whole_runs(route, route.corners("blend", "rise", "fall") | curved)
        if timing.takeover and untimed[0] and not solved[0]:
            # A profile is quicker to plan, but is soft all along, not just while the arm brakes.
            if timing.takeover.fraction < _SOFTEST_PROFILE:
                solved |= _whole_runs(route, np.arange(len(route)) == 0)
            else:
                own.soften(0, timing.takeover.fraction)

        # Overlapping moves get their own profiles under any timing, since those shape the corner.
        overlapping = _whole_runs(route, route.corners("anticipation", "exact"))
        smooth = np.isfinite(own.tool[3]) | (own.s_curve & solved)
        own.s_curve |= overlapping & _whole_runs(route, smooth)
        free = untimed & (overlapping if timing.fastest else overlapping | ~solved)
        self._timeline = profile_moves(route, own, limits, free, self._period)
        self._path = Path(self._timeline.route, self._timeline.overlaps())
        self._run = runs_of(self._path.stops)
        self._until = own.duration.sum() if route.first.time is not None else 0.0
        self._constraints, self._has_profile = own, (free | own.timed) & moving & ~solved
        if timing.fastest and moving.any():
            self._constraints = TimingConstraints(route, limits, fastest=True)
            solved, self._untimed_runs, self._until = moving, moving, 0.0
            self._shorten_pauses()
        else:
            own.check_rates(self._timeline.profiles, moving)
        self._solved = self._runs(solved)
        self._stretch = np.ones(len(self._solved))
        self._law: TimeLaw | None = None
        self._optimal: OptimalTiming | None = None
        self._prices = _NO_PRICES
        # The runs that are quicker with a profile than with their optimal time law.
        self._profiled = np.zeros(len(self._solved), bool)

    def run(self) -> Timed:
        if self._solved.any():
            self._solve(self._solved)
            if self._timing.fastest and not self._timing.takeover:
                self._prefer_profiles()
        schedule, setpoints = self._within_limits()
        if not (self._timing.continuous_duty and np.isfinite(ratings(self._limits)).any()):
            return Timed(schedule, setpoints, ())
        return self._within_ratings(schedule, setpoints)

    def late(self, schedule: Schedule) -> Mask:
        """Return the blended moves that take longer than their stated times."""
        constraints = self._constraints
        too_long = schedule.end - schedule.start > constraints.duration + 2 * self._period
        rounded = ~(self._path.stops & np.roll(self._path.stops, 1))
        return np.asarray(too_long & schedule.solved & rounded)

    def _runs(self, moves: Mask) -> Mask:
        return np.asarray(np.bincount(self._run, moves) > 0)

    def _shorten_pauses(self) -> None:
        """Take the anticipation at its ends off each pause, and keep the overlaps within runs."""
        line, still = self._timeline, self._path.route.still
        left = line.profiles.duration - line.overlap - np.roll(line.overlap, 1)
        pauses = whole_ticks(np.maximum(left, 0.0), self._period)
        profiles = replace(line.profiles, duration=np.where(still, pauses, line.profiles.duration))
        self._timeline = line.with_profiles(profiles, line.overlap * ~self._path.stops)

    def _solve(self, runs: Mask) -> None:
        self._optimal = self._optimal or OptimalTiming(
            self._path,
            self._constraints,
            self._limits,
            self._timeline.profiles,
            self._run,
            self._timing.period_ns,
            self._timing.takeover,
        )
        kept = [self._law.only(~runs[self._law.run])] if self._law else []
        self._law = TimeLaw.join([*kept, self._optimal.solve(runs, self._prices)])
        self._stretch[runs] = 1.0

    def _prefer_profiles(self) -> None:
        """Keep a run's profiles where they are quicker than its time law, which a grid rounds.

        Under constant limits a profile is exactly optimal, and overlapping ones fit their corner.
        """
        assert self._law
        path, route, period = self._path, self._path.route, self._period
        optimal = whole_ticks(self._law.durations(len(self._solved)), period)
        alone, limits = path.stops & np.roll(path.stops, 1) & ~route.still, self._limits
        if len(moves := np.flatnonzero(alone)):
            estimate = estimate_profiles(route, self._constraints, limits, moves, period)[0]
            alone[moves] = estimate < optimal[self._run[moves]] - period
        if alone.any():
            best = profile_moves(route, self._constraints, limits, alone, period).profiles
            profiles = Profiles(*np.where(alone, astuple(best), astuple(self._timeline.profiles)))
            self._timeline = self._timeline.with_profiles(profiles, self._timeline.overlap)
        line = self._timeline
        seconds = np.bincount(self._run, line.profiles.duration - line.overlap)
        self._profiled = self._runs(alone | self._has_profile) & (seconds < optimal - period / 2)

    def _sample(self) -> tuple[Schedule, Setpoints]:
        law = self._law.only(~self._profiled[self._law.run]) if self._law else None
        law, period_ns = law if law and len(law.run) else None, self._timing.period_ns
        timed = self._constraints.timed
        schedule = Schedule(self._path, self._timeline, timed, law, self._stretch, period_ns)
        # Rounded corners end the motion early, but the setpoints last until the stated time.
        count = count_ticks(self._path.route, max(self._until, schedule.end.max()), period_ns)
        return schedule, schedule.sample(tick_times(count, period_ns))

    def _within_limits(self) -> tuple[Schedule, Setpoints]:
        """The limits hold at the nodes of a grid. Slow down where a tick passes one after all."""
        for round_ in range(_MOST_ROUNDS):
            schedule, setpoints = self._sample()
            if not self._solved.any():
                break
            run = self._run[setpoints.moves]
            needed = needed_stretches(schedule, setpoints, self._constraints, self._limits)
            needed *= self._solved[run]
            # No grid errs that much: the joints jump, and the check will say where.
            if not len(over := np.flatnonzero(needed > 1)) or needed.max() > _HOPELESS:
                break
            worst = np.ones(len(self._solved))
            np.maximum.at(worst, run[over], needed[over])
            slower = (worst > 1) & ~self._profiled
            self._profiled &= worst == 1
            more = worst ** (1 + round_ / 4) * (1 + 3e-4 * 2**round_)
            self._stretch[slower] = (schedule.stretch * more)[slower]
            again = slower & (worst > _LARGEST_STRETCH)
            if self._optimal and round_ < _MOST_SOLUTIONS - 1 and again.any():
                rows = over[again[run[over]]]
                distance = schedule.distance(setpoints.joints.time[rows])[1]
                self._optimal.slow_down(
                    distance, needed[rows] * schedule.stretch[run[rows]] * 1.001
                )
                self._solve(again)
        return schedule, setpoints

    def _heat(self, schedule: Schedule, setpoints: Setpoints) -> Heat:
        rows = slice(int(np.searchsorted(setpoints.joints.time, schedule.end.max() - 1e-9)) + 1)
        free = self._untimed_runs[setpoints.moves[rows]]
        return Heat.of(self._limits, setpoints.joints[rows], schedule.events(), free)

    def _within_ratings(self, schedule: Schedule, setpoints: Setpoints) -> Timed:
        """Slow the moves without a stated time until the cycle can repeat for ever."""
        heat, before = self._heat(schedule, setpoints), float(schedule.end.max())
        if heat.total.max() <= 1:
            return Timed(schedule, setpoints, ())
        joints = self._limits.robot.joints
        if heat.static.max() > 0.99 and heat.free:
            joint, rms = joints[heat.static.argmax()], heat.static.max() ** 0.5
            raise RefusedError(
                f"{self._path.route.first.place}: the load and dry friction alone take {rms:.0%} "
                f"of the rated effort of joint {joint.name}, so the program cannot repeat for "
                "ever; lighten the load, or turn 'continuous_duty' off to run it once"
            )
        joint, rms = joints[heat.total.argmax()], heat.total.max() ** 0.5
        use = f"{joint.name} at {rms:.0%} of its rated effort"
        if not heat.free or heat.fixed.max() > 1:
            note = f"the stated times run {use}, so the program cannot repeat without a pause"
            return Timed(schedule, setpoints, (note,))

        free = self._runs(self._untimed_runs)
        self._profiled &= False
        if (free & ~self._solved).any():
            self._solve(free & ~self._solved)
        self._solved |= free
        self._find_prices(free, heat, before)
        for round_ in range(_MOST_ROUNDS):
            schedule, setpoints = self._within_limits()
            if (heat := self._heat(schedule, setpoints)).total.max() <= CHECKED:
                break
            more = max(heat.stretch, 1.0) ** (1 + round_ / 2) * (1 + 1e-4 * 2**round_)
            # Rounding up to whole ticks may be enough, but must not hide each small step.
            self._stretch[free] = (schedule.stretch if round_ > 1 else self._stretch)[free] * more
        note = f"it is slowed from {before:.4g} s, which would run {use}, to repeat for ever"
        return Timed(schedule, setpoints, (note,))

    def _find_prices(self, free: Mask, heat: Heat, seconds: float) -> None:
        """Keep the time law that is the quickest once it is stretched to the ratings."""
        search = HeatPrices(heat, ratings(self._limits))
        best, right = (np.inf, self._law, self._prices), False
        for round_ in range(_MOST_PRICES + 1):
            # At worst the heat is viscous friction's, and falls only with the square of a stretch.
            total = seconds * (1 + heat.free * (max(heat.excess.max(), 1.0) ** 0.5 - 1))
            if total < best[0]:
                best = (total, self._law, self._prices)
            if right or round_ == _MOST_PRICES:
                break
            self._prices = search.prices
            self._solve(free)
            schedule, setpoints = self._sample()
            heat, seconds = self._heat(schedule, setpoints), float(schedule.end.max())
            right = search.update(heat)
        _, self._law, self._prices = best
