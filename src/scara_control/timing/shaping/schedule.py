"""A schedule in which the progress of each piece has passed through a shaper.

A shaped piece is never ahead of its plan, and never further behind than its shaper is long. The
next piece is put off by that length. So in their corner the first has less left to do than
planned, and the second has done less: the tool passes nearer to the corner's point, never further.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Indices, PathSample
from scara_control.paths.route import RouteSample
from scara_control.timing.schedule import Schedule, Setpoints
from scara_control.timing.shapers import Shaper
from scara_control.timing.shaping.pieces import Pieces, bisect

_BLOCK = 20_000


class ShapedSchedule(Schedule):
    """Before it is shaped, each run from rest to rest is made longer by its ``extra`` seconds."""

    def __init__(
        self, pieces: Pieces, shapers: Sequence[Shaper], extra: Array, period: float
    ) -> None:
        plain = pieces.schedule
        vars(self).update(vars(plain))
        self._plain, self._pieces = plain, pieces
        self._delays, self._weights = np.zeros(
            (2, len(pieces), max(len(s.delays) for s in shapers))
        )
        for row, (delays, weights) in enumerate(shapers):
            self._delays[row, : len(delays)], self._weights[row, : len(delays)] = delays, weights

        moves = np.arange(len(plain.start))
        begin, end = run_times(plain)
        self._origin, self._slowness = begin, 1 + extra / np.maximum(end - begin, period)
        self._earlier = np.cumsum(extra) - extra
        self._enter = self._slowed(pieces.enter, pieces.first)
        self._leave = self._slowed(pieces.leave, pieces.first)
        lengths = self._delays.max(axis=1)
        self._put_off = self._leads(lengths, period)
        self._enter += self._put_off
        self._leave += self._put_off + lengths
        self.added = float(extra.sum() + self._put_off[-1] + lengths[-1])

        # A pause is as late as the end of the piece before it.
        self._piece_of = np.searchsorted(pieces.first, moves, side="right") - 1
        late = np.append(self._put_off + lengths, 0.0)[self._piece_of]
        start, end = (self._slowed(times, moves) + late for times in (plain.start, plain.end))
        start[pieces.first] -= lengths
        inner = np.flatnonzero(~plain.path.stops & ~pieces.cut)
        end[inner] = self._time_like(self._piece_of[inner], plain.end[inner], end[inner])
        start[inner + 1] = self._time_like(
            self._piece_of[inner], plain.start[inner + 1], start[inner + 1]
        )
        self.start, self.end = start.round(11), end.round(11)
        overlap = np.maximum(np.append(self.end[:-1] - self.start[1:], 0.0), 0.0)
        self.timeline = dataclasses.replace(plain.timeline, start=self.start, overlap=overlap)

    def of_move(self, move: int, time: Array) -> PathSample:
        if self.path.route.still[move]:
            return self._plain.of_move(move, time - self.start[move] + self._plain.start[move])
        progress = self._progress(np.full(len(time), self._piece_of[move]), time)
        progress[0] -= self.path.offsets[move]
        s, s_dot, s_ddot = progress / self.path.route.lengths[move]
        return PathSample(np.full(len(time), move), np.clip(s, 0.0, 1.0), s_dot, s_ddot)

    def sample(self, time: Array) -> Setpoints:
        task, joints = np.empty((2, 3, len(time), 4))
        route, in_joints = self.path.route, np.zeros(len(time), bool)
        for first in range(0, len(time), _BLOCK):
            rows = slice(first, first + _BLOCK + 1)
            sample = self._route_sample(time[rows])
            task[:, rows], joints[:, rows] = route.follow(sample, self.name(time[rows]))
            in_joints[rows] = route.in_joints[sample.current.move]
            in_joints[first + sample.blended] |= route.in_joints[sample.previous.move]
        moves = self.move_at(time)
        return Setpoints(Trajectory(time, *task), Trajectory(time, *joints), moves, in_joints)

    def _route_sample(self, time: Array) -> RouteSample:
        pieces = np.maximum(np.searchsorted(self._enter, time + 1e-12, side="right") - 1, 0)
        sample = self._pieces.sample(pieces, self._progress(pieces, time))
        rows = np.flatnonzero((pieces > 0) & (time < self._leave[pieces - 1] - 1e-10))
        if not len(rows):
            return sample
        before = pieces[rows] - 1
        ending = self._pieces.sample(before, self._progress(before, time[rows])).current
        previous = PathSample._make(map(np.concatenate, zip(sample.previous, ending, strict=True)))
        return sample._replace(blended=np.concatenate((sample.blended, rows)), previous=previous)

    def _progress(self, pieces: Indices, time: Array) -> Array:
        slowness = self._slowness[self.run[self._pieces.first[pieces]]]
        rows, copies = np.nonzero(self._weights[pieces])
        own = pieces[rows]
        since = (time[rows] - self._enter[own] - self._delays[own, copies]) / slowness[rows]
        planned = self._pieces.progress(own, self._pieces.enter[own] + since)
        planned *= self._weights[own, copies]
        total = np.array([np.bincount(rows, values, len(time)) for values in planned])
        return np.asarray(total / slowness ** np.arange(3)[:, None])

    def _slowed(self, time: Array, moves: Indices) -> Array:
        run = self.run[moves]
        longer = (self._slowness[run] - 1) * (time - self._origin[run])
        return np.asarray(time + longer + self._earlier[run])

    def _leads(self, lengths: Array, period: float) -> Array:
        """Return by how much each piece is put off.

        Anticipation has no tolerance to keep, so there the two pieces just overlap for longer.
        """
        pieces, leads = self._pieces, np.zeros(len(lengths))
        is_single = pieces.first == pieces.last
        is_free = (self.path.overlapped & pieces.cut)[pieces.last] & is_single
        for piece in range(1, len(lengths)):
            leads[piece] = leads[piece - 1] + lengths[piece - 1]
            if is_free[piece - 1] and is_single[piece]:
                gain = min(lengths[piece - 1], lengths[piece])
                if piece > 1:
                    # No more than two pieces move at once.
                    over = self._leave[piece - 2] + leads[piece - 2] + lengths[piece - 2]
                    room = self._enter[piece] + leads[piece] - over
                    gain = min(gain, max(room, 0.0) // period * period)
                leads[piece] -= gain
        return leads

    def _time_like(self, pieces: Indices, planned: Array, latest: Array) -> Array:
        """Return when the pieces get as far as they were at the ``planned`` times."""
        if not len(pieces):
            return latest
        wanted = self._pieces.progress(pieces, planned)[0]
        earliest = latest - self._delays[pieces].max(axis=1)
        return bisect(lambda time: self._progress(pieces, time)[0], wanted, earliest, latest, 14)


def run_times(schedule: Schedule) -> tuple[Array, Array]:
    """Return when each run from rest to rest begins and ends."""
    stops = schedule.path.stops
    return schedule.start[np.roll(stops, 1)], schedule.end[stops]
