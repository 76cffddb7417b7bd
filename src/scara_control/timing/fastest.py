"""The fastest timing of a path, on whole ticks, under the joints' limits and each moment's load."""

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.limits import sliding_direction, with_mean_accelerations
from scara_control.model.trajectory import Trajectory
from scara_control.timing.constraints import Drives
from scara_control.timing.durations import on_the_way
from scara_control.timing.grid import Grid
from scara_control.timing.pace import Pace
from scara_control.timing.sampled import Sampled
from scara_control.timing.stated import Stated, count_ticks
from scara_control.timing.timeline import Timeline
from scara_control.timing.toppra import Intervals, fastest_speeds

# The limits hold at the grid's nodes. This much of each is planned for, to cover what lies between.
_PLANNED, _SAMPLED = 0.998, 0.9999
_COARSE_SECONDS, _FEWEST_COARSE, _MOST_COARSE = 0.03, 3, 100
# The fine grid has about this many intervals, with steps between these bounds.
_INTERVALS, _FINEST, _COARSEST = 400, 0.001, 0.004
_MOST_REFINEMENTS, _MOST_PARTS, _MOST_ROUNDS = 3, 8, 12


def time_fastest(timeline: Timeline, stated: Stated, drives: Drives, period_ns: int) -> Sampled:
    """Keep the path of ``timeline``, its stops and its pauses, and replace its times."""
    grid = Grid.of(timeline)
    nominal = np.where(grid.blended, 1.0, timeline.profiles.duration[grid.move])
    counts = (grid.high - grid.low) * nominal / _COARSE_SECONDS
    counts = np.clip(counts, np.where(grid.blended, 2, _FEWEST_COARSE), _MOST_COARSE)
    grid, _ = grid.split(counts.astype(int), np.ones((len(grid), 2)))
    intervals = _intervals(grid, stated, drives)
    speeds = fastest_speeds(intervals, fastest_speeds(intervals, None))

    seconds = grid.seconds(speeds)
    count_ticks(timeline.path, seconds.sum(), period_ns)
    step = np.clip(seconds.sum() / _INTERVALS, _FINEST, _COARSEST)
    counts = np.ceil(seconds / step)
    for round_ in range(_MOST_REFINEMENTS):
        grid, speeds = grid.split(counts.astype(int), speeds)
        intervals = _intervals(grid, stated, drives)
        speeds = fastest_speeds(intervals, speeds if round_ else fastest_speeds(intervals, speeds))
        if (counts := _refinement(grid, speeds, drives)).max() == 1:
            break

    # A run goes from rest to rest. One whose ticks pass a limit after all is played slower.
    run = np.cumsum(np.roll(grid.carry, 1) == 0) - 1
    stretch = np.ones(run[-1] + 1)
    for round_ in range(_MOST_ROUNDS):
        pace = Pace.of(grid, speeds, run, stretch, period_ns / 1e9)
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


def _refinement(grid: Grid, speeds: Array, drives: Drives) -> Array:
    """Return into how many parts to cut each interval, so that a blend fits between nodes too."""
    counts, rows = np.ones(len(grid)), np.flatnonzero(grid.blended)
    if len(rows):
        (first, last), seconds = speeds[rows].T, grid.seconds(speeds)[rows]
        middle = grid.low[rows] + seconds * (3 * first + last) / 8
        lanes = grid.lanes(rows, middle, (first + last) / 2, (last - first) / seconds)
        motion = Trajectory(grid.when[rows], *grid.timeline.path.joints(lanes))
        needs = drives.demands(motion, grid.timeline.events, 1.0, sliding_direction(motion))
        excess = (needs.stretch() - 1) * needs.exceeded()
        # The excess falls with the square of an interval's length.
        parts = np.ceil(np.sqrt(1 + 4 * np.maximum(excess, 0.0) / (1 - _PLANNED)))
        counts[rows] = np.minimum(parts, _MOST_PARTS)
    return counts


def _intervals(grid: Grid, stated: Stated, drives: Drives) -> Intervals:
    path, rows = grid.timeline.path, np.repeat(np.arange(len(grid)), 2)
    ends, ones = np.column_stack((grid.low, grid.high)).ravel(), np.ones(len(rows))
    lead, blended, trail = lanes = grid.lanes(rows, ends, ones, 0 * ones)
    along = Trajectory(grid.when[rows], *path.joints(lanes, on_the_way(path, lead.move)))
    shares = np.nan_to_num(stated.share, nan=1.0)
    share = shares[lead.move]
    share[blended] = np.maximum(share[blended], shares[trail.move])
    # Dry friction is counted on to help only where a joint slides one way all through.
    signs = (np.sign(along.velocity) * (np.abs(along.velocity) > 1e-4)).reshape(-1, 2, 4)
    sliding = np.trunc(signs.mean(axis=1))[rows]
    needs = drives.demands(along, grid.timeline.events, _PLANNED * share, sliding)
    needs = needs._replace(speed=np.maximum(needs.speed, stated.speed_use(path, lanes)))
    return Intervals(grid.high - grid.low, needs, grid.carry)
