"""Path speeds on a grid as a motion in time, in which every run and pause takes whole ticks."""

from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.trajectory import tick_times
from scara_control.paths.path import Lanes
from scara_control.timing.durations import on_the_way
from scara_control.timing.grid import Grid
from scara_control.timing.profile import Indices
from scara_control.timing.sampled import Sampled, on_ticks
from scara_control.timing.stated import count_ticks

_FEWEST_TICKS = 6


@dataclass(frozen=True)
class Pace:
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
    def of(grid: Grid, speeds: Array, run: Indices, stretch: Array, period: float) -> "Pace":
        timeline, seconds = grid.timeline, grid.seconds(speeds)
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
        return Pace(grid, begin, seconds, speeds, stretch, np.round(start, 9), np.round(end, 9))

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
