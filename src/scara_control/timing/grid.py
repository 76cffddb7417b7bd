"""A path cut into intervals, for timing it anew.

Where one move runs alone, the parameter is its share of the way. In a blend it is the time of the
timeline, which gives the blend its shape. Cuts lie wherever the path's curvature or the load jumps.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scara_control.model.kinematics import Array
from scara_control.paths.moves import Lane
from scara_control.paths.path import Lanes
from scara_control.timing.profile import Indices
from scara_control.timing.timeline import Timeline, spread

_SHORTEST = 1e-7
# In a blend, an interval's ends are looked at from this far inside it.
_INSIDE = 1e-10


@dataclass(frozen=True)
class Grid:
    """An entry for each interval. In a blend, ``move`` is the later of the two."""

    timeline: Timeline
    move: Indices
    blended: NDArray[np.bool_]
    low: Array
    high: Array
    # How the square of the parameter's rate scales into the next interval; 0 at a stop.
    carry: Array
    # Some time of the timeline within the interval, which tells the load.
    when: Array

    @staticmethod
    def of(timeline: Timeline) -> Grid:
        """Return the fewest intervals, and for a path with nothing but pauses none."""
        profiles, start, end = timeline.profiles, timeline.start, timeline.end
        moving = ~timeline.path.still
        after = timeline.overlap * (moving & np.roll(moving, -1) & (timeline.overlap > 1e-5))
        before = np.roll(after, 1)
        switches = profiles.switches() + start[:, None]
        inner = np.column_stack((switches, np.roll(switches, 1, axis=0), start + before / 2))
        inner = np.sort(np.clip(inner, start[:, None], (start + before)[:, None]), axis=1)
        cuts = np.column_stack((start, inner, start + before, end - after))
        move, piece = np.nonzero((np.diff(cuts, axis=1) > _SHORTEST) & moving[:, None])
        first, last, blended = cuts[move, piece], cuts[move, piece + 1], piece < cuts.shape[1] - 2

        entry, exit_ = timeline.lane(move, first), timeline.lane(move, last)
        low, high = np.where(blended, (first, last), (entry.share, exit_.share))
        into, out_of = np.where(blended, 1.0, (entry.rate, exit_.rate))
        goes_on = (np.roll(move, -1) == move) | (after[move] > 0)
        goes_on[-1:] = False
        carry = goes_on * (np.roll(into, -1) / np.where(goes_on, out_of, 1.0)) ** 2
        return Grid(timeline, move, blended, low, high, carry, (first + last) / 2)

    def __len__(self) -> int:
        return len(self.move)

    def seconds(self, speeds: Array) -> Array:
        """Return how long each interval takes, given the parameter's rate at its two ends."""
        return np.asarray(2 * (self.high - self.low) / speeds.sum(axis=1))

    def split(self, counts: Indices, speeds: Array) -> tuple[Grid, Array]:
        """Cut the intervals into parts that take equal times, and return their speeds too."""
        old, number = spread(counts)
        times = np.column_stack((number, number + 1)) / counts[old, None]
        first, last = speeds[old, :1], speeds[old, 1:]
        speeds = first + (last - first) * times
        shares = times * (first + speeds) / (first + last)
        low, high = (self.low[old, None] + (self.high - self.low)[old, None] * shares).T
        is_last = number + 1 == counts[old]
        high, carry = np.where(is_last, self.high[old], high), np.where(is_last, self.carry[old], 1)
        kept = self.move[old], self.blended[old]
        return Grid(self.timeline, *kept, low, high, carry, self.when[old]), speeds

    def lanes(self, intervals: Indices, value: Array, rate: Array, acceleration: Array) -> Lanes:
        """Return the rows at which the parameter has ``value``, and those two derivatives."""
        lead = Lane(self.move[intervals], value.copy(), rate.copy(), acceleration.copy())
        rows = np.flatnonzero(self.blended[intervals])
        low, high = self.low[intervals[rows]], self.high[intervals[rows]]
        time = np.clip(value[rows], low + _INSIDE, high - _INSIDE)

        def chained(moves: Indices) -> Lane:
            _, share, slope, curve = self.timeline.lane(moves, time)
            speed = rate[rows]
            return Lane(moves, share, slope * speed, curve * speed**2 + slope * acceleration[rows])

        for column, values in zip(lead[1:], chained(lead.move[rows])[1:], strict=True):
            column[rows] = values
        return Lanes(lead, rows, chained(lead.move[rows] - 1))
