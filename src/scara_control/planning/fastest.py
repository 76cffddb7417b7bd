"""The fastest timing of a path, on whole ticks, under the joints' limits and each moment's load."""

from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.planning.demands import Drives
from scara_control.planning.grid import Grid
from scara_control.planning.limits import sliding_direction, with_mean_accelerations
from scara_control.planning.path import Lanes
from scara_control.planning.profile import Indices
from scara_control.planning.reachability import Intervals, fastest_speeds
from scara_control.planning.sampled import Sampled, on_ticks
from scara_control.planning.stated import Stated, count_ticks
from scara_control.planning.timeline import Timeline
from scara_control.planning.timing import on_the_way
from scara_control.trajectory import Trajectory, tick_times

# The limits hold at the grid's nodes. This much of each is planned for, to cover what lies between.
_PLANNED, _SAMPLED = 0.998, 0.9999
_COARSE_SECONDS, _FEWEST_COARSE, _MOST_COARSE = 0.03, 3, 100
# The fine grid has about this many intervals, with steps between these bounds.
_INTERVALS, _FINEST, _COARSEST = 400, 0.001, 0.004
_FEWEST_TICKS = 6
_MOST_ROUNDS = 12


def time_fastest(timeline: Timeline, stated: Stated, drives: Drives, period_ns: int) -> Sampled:
    """Keep the path of ``timeline``, its stops and its pauses, and replace its times."""
    grid = Grid.of(timeline)
    nominal = np.where(grid.blended, 1.0, timeline.profiles.duration[grid.move])
    counts = (grid.high - grid.low) * nominal / _COARSE_SECONDS
    counts = np.clip(counts, np.where(grid.blended, 2, _FEWEST_COARSE), _MOST_COARSE)
    grid, _ = grid.split(counts.astype(int), np.ones((len(grid), 2)))
    intervals = _intervals(grid, stated, drives)
    speeds = fastest_speeds(intervals, fastest_speeds(intervals, None))

    seconds = _seconds(grid, speeds)
    count_ticks(timeline.path, seconds.sum(), period_ns)
    step = np.clip(seconds.sum() / _INTERVALS, _FINEST, _COARSEST)
    grid, speeds = grid.split(np.ceil(seconds / step).astype(int), speeds)
    intervals = _intervals(grid, stated, drives)
    speeds = fastest_speeds(intervals, fastest_speeds(intervals, speeds))

    # A run goes from rest to rest. One whose ticks pass a limit after all is played slower.
    run = np.cumsum(np.roll(grid.carry, 1) == 0) - 1
    stretch = np.ones(run[-1] + 1)
    for round_ in range(_MOST_ROUNDS):
        pace = _Pace.of(grid, speeds, run, stretch, period_ns / 1e9)
        sampled, rows = pace.sample(period_ns)
        needed, sliding = np.ones(len(stretch)), sliding_direction(sampled.joints)
        for motion in (sampled.joints, with_mean_accelerations(sampled.joints)):
            needs = drives.demands(motion, sampled.events, _SAMPLED, sliding)
            if len(over := np.flatnonzero(needs.exceeded())):
                np.maximum.at(needed, run[rows[over]], needs.stretch()[over])
        if needed.max() == 1:
            break
        stretch = np.where(needed > 1, pace.stretch * needed * (1 + 3e-4 * 2**round_), stretch)
    return sampled


def _seconds(grid: Grid, speeds: Array) -> Array:
    return np.asarray(2 * (grid.high - grid.low) / speeds.sum(axis=1))


def _intervals(grid: Grid, stated: Stated, drives: Drives) -> Intervals:
    path, rows = grid.timeline.path, np.repeat(np.arange(len(grid)), 2)
    ends, ones = np.column_stack((grid.low, grid.high)).ravel(), np.ones(len(rows))
    lead, blended, trail = lanes = grid.lanes(rows, ends, ones, 0 * ones)
    along = Trajectory(grid.when[rows], *path.joints(lanes, on_the_way(path, lead.move)))
    shares = np.nan_to_num(stated.share, nan=1.0)
    share, speed = shares[lead.move], lead.rate / stated.speed[lead.move]
    share[blended] = np.maximum(share[blended], shares[trail.move])
    speed[blended] += trail.rate / stated.speed[trail.move]
    # Dry friction is counted on to help only where a joint slides one way all through.
    signs = (np.sign(along.velocity) * (np.abs(along.velocity) > 1e-4)).reshape(-1, 2, 4)
    sliding = np.trunc(signs.mean(axis=1))[rows]
    needs = drives.demands(along, grid.timeline.events, _PLANNED * share, sliding)
    needs = needs._replace(speed=np.maximum(needs.speed, speed))
    return Intervals(grid.high - grid.low, needs, grid.carry)


@dataclass(frozen=True)
class _Pace:
    """When each interval begins, how long it takes, and the parameter's rates at its ends."""

    grid: Grid
    begin: Array
    seconds: Array
    speeds: Array
    # Of each run: how many times as long it takes as the speeds that were found would have it.
    stretch: Array
    # Of each move.
    start: Array
    end: Array

    @staticmethod
    def of(grid: Grid, speeds: Array, run: Indices, stretch: Array, period: float) -> "_Pace":
        timeline, seconds = grid.timeline, _seconds(grid, speeds)
        shortest = np.bincount(run, seconds)
        ticks = np.maximum(np.ceil(shortest * stretch / period - 1e-6), _FEWEST_TICKS)
        stretch = ticks * period / shortest
        seconds, speeds = seconds * stretch[run], speeds / stretch[run, None]

        still, overlap = timeline.path.still, timeline.overlap
        pauses = still * (timeline.profiles.duration - overlap - np.roll(overlap, 1))
        pauses = np.ceil(np.maximum(pauses, 0.0) / period - 1e-6) * period
        begin = np.round(np.cumsum(seconds) - seconds, 12)
        first = np.searchsorted(run, run)
        begin += (np.cumsum(ticks) - ticks)[run] * period - begin[first]
        begin += np.cumsum(pauses)[grid.move]

        start, end = np.full(len(still), np.inf), np.zeros(len(still))
        np.minimum.at(start, grid.move, begin)
        for moves in (grid.move, grid.move - grid.blended):
            np.maximum.at(end, moves, begin + seconds)
        for move in np.flatnonzero(still):
            start[move] = end[move - 1] if move else 0.0
            end[move] = start[move] + pauses[move]
        return _Pace(grid, begin, seconds, speeds, stretch, np.round(start, 9), np.round(end, 9))

    def sample(self, period_ns: int) -> tuple[Sampled, Indices]:
        """Return the motion, and the interval of each tick."""
        grid, timeline = self.grid, self.grid.timeline
        time = tick_times(count_ticks(timeline.path, self.end.max(), period_ns), period_ns)
        lanes, rows = self._lanes(time)
        task, joints = timeline.path.follow(time, lanes, on_the_way(timeline.path, lanes.lead.move))
        # The middle of a blend is a node, so a load changes just where the timing assumed.
        passed = self.end.copy()
        middle = timeline.end - timeline.overlap / 2
        later = np.flatnonzero(grid.blended & (grid.when > middle[grid.move - 1]))
        np.minimum.at(passed, grid.move[later] - 1, self.begin[later])
        events = on_ticks(timeline.path.events(passed), period_ns)
        return Sampled(task, joints, events, self.start, self.end), rows

    def _lanes(self, time: Array) -> tuple[Lanes, Indices]:
        grid = self.grid
        rows = np.maximum(np.searchsorted(self.begin, time + 1e-10, side="right") - 1, 0)
        since, seconds = time - self.begin[rows], self.seconds[rows]
        first, last = self.speeds[rows].T
        arrived = (since > seconds - 1e-9) & (grid.carry[rows] == 0)
        slope = (last - first) / seconds * (~arrived & (since > -1e-10))
        since = np.maximum(since, 0.0) * (since > 1e-10)
        value = grid.low[rows] + since * (first + slope * since / 2)
        value = np.where(arrived, grid.high[rows], value)
        return grid.lanes(rows, value, (first + slope * since) * ~arrived, slope), rows
