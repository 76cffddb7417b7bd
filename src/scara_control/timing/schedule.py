"""When the arm is where: each run of a path follows its moves' profiles, or an optimal time law."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.load import Event
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Indices, Mask, PathSample
from scara_control.paths.path import Path
from scara_control.paths.reach import Name, Place
from scara_control.timing.constraints import whole_ticks
from scara_control.timing.time_law import TimeLaw
from scara_control.timing.timeline import Timeline, starts

_FEWEST_TICKS = 6
_BLOCK = 20_000


class Setpoints(NamedTuple):
    task: Trajectory
    joints: Trajectory
    # The move of each row, and whether the row is the joints' own, and not solved from the task.
    moves: Indices
    in_joints: Mask


def runs_of(stops: Mask) -> Indices:
    """Return the number of each move's run, given the corners at which the arm rests."""
    return np.asarray(np.cumsum(stops) - stops)


class Schedule:
    """``start`` and ``end`` are each move's. The runs of ``law`` take ``stretch`` times as long.

    They start on a tick, and are stretched a little further to end on one. Of the other moves,
    those that are ``timed`` start as soon as they can.
    """

    def __init__(
        self,
        path: Path,
        timeline: Timeline,
        timed: Mask,
        law: TimeLaw | None,
        stretch: Array,
        period_ns: int,
    ) -> None:
        self.path, self._law, self._period_ns = path, law, period_ns
        self.run, period = runs_of(path.stops), period_ns / 1e9
        self._firsts = np.flatnonzero(np.diff(self.run, prepend=-1))
        self._lasts = np.flatnonzero(path.stops)
        shortest = law.durations(len(stretch)) if law else 0 * stretch
        self.solved: Mask = shortest[self.run] > 0
        lengths = np.maximum(whole_ticks(shortest * stretch, period), _FEWEST_TICKS * period)
        self.stretch = lengths / np.where(shortest > 0, shortest, lengths)

        # Each move's times within its run.
        overlap = timeline.overlap * ~(self.solved | np.roll(self.solved, -1))
        origin = timeline.start[self._firsts][self.run]
        start, end = timeline.start - origin, timeline.end - origin
        if law:
            moves = np.flatnonzero(self.solved)
            for times, ends in ((start, moves), (end, moves + 1)):
                times[moves] = law.time_of(self.run[moves], path.offsets[ends])
                times[moves] *= self.stretch[self.run[moves]]
        lengths = np.where(shortest > 0, lengths, end[self._lasts])
        waits = (self.solved | (~timed & (np.roll(overlap, 1) == 0)))[self._firsts]
        self._begin = starts(lengths - overlap[self._lasts], waits, period)
        self.start, self.end = (np.round(t + self._begin[self.run], 11) for t in (start, end))
        self.timeline = dataclasses.replace(timeline, start=self.start, overlap=overlap)

    def events(self, delay: int = 0) -> tuple[Event, ...]:
        """Return them on their ticks, ``delay`` ticks late. At a corner, that is in its middle."""
        events = self.path.route.events(self.end - self.timeline.overlap / 2)
        ticks = (math.ceil(event.time * 1e9 / self._period_ns - 1e-6) for event in events)
        return tuple(
            dataclasses.replace(event, time=(tick + delay) * self._period_ns / 1e9)
            for event, tick in zip(events, ticks, strict=True)
        )

    def move_at(self, time: Array) -> Indices:
        return np.maximum(np.searchsorted(self.start, time + 1e-12, side="right") - 1, 0)

    def distance(self, time: Array) -> tuple[Indices, Array, Array, Array]:
        """Return the move, the distance along the path and its two derivatives, in solved runs."""
        assert self._law
        run = self.run[self.move_at(time)]
        stretch = self.stretch[run]
        distance, rate, acceleration = self._law.at(run, (time - self._begin[run]) / stretch)
        moves = np.clip(self.path.move_at(distance), self._firsts[run], self._lasts[run])
        return moves, distance, rate / stretch, acceleration / stretch**2

    def of_move(self, move: int, time: Array) -> PathSample:
        """Return the fraction of one move's way that is done at each time, and its derivatives."""
        moves = np.full(len(time), move)
        if not self.solved[move]:
            return self.timeline.of_moves(moves, time)
        time = np.clip(time, self.start[move], self.end[move] - 1e-10)
        _, distance, rate, acceleration = self.distance(time)
        length = self.path.route.lengths[move]
        s = np.clip((distance - self.path.offsets[move]) / length, 0.0, 1.0)
        return PathSample(moves, s, rate / length, acceleration / length)

    def sample(self, time: Array) -> Setpoints:
        """Return the setpoints at ``time``, or refuse a path that is out of reach."""
        task, joints = np.empty((3, len(time), 4)), np.empty((3, len(time), 4))
        moves, route = self.move_at(time), self.path.route
        # A pause goes the way of the move before it, or else of the first one.
        ways = np.append(route.in_joints[~route.still], False)
        ways = ways[np.maximum(np.cumsum(~route.still) - 1, 0)]
        in_joints = np.zeros(len(time), bool)
        for first in range(0, len(time), _BLOCK):
            block = np.arange(first, min(first + _BLOCK + 1, len(time)))
            solved = self.solved[moves[block]]
            for rows in (block[solved], block[~solved]):
                if not len(rows):
                    continue
                if self.solved[moves[rows[0]]]:
                    moves[rows], distance, rate, acceleration = self.distance(time[rows])
                    sample = self.path.sample(moves[rows], distance, (rate, acceleration))
                else:
                    sample = self.timeline.sample(time[rows])
                task[:, rows], joints[:, rows] = route.follow(sample, self.name(time[rows]))
                in_joints[rows] = ways[sample.current.move]
                in_joints[rows[sample.blended]] |= ways[sample.previous.move]
        return Setpoints(Trajectory(time, *task), Trajectory(time, *joints), moves, in_joints)

    def place(self, time: float, shown_time: float | None = None) -> Place:
        """Say where in the program the tool is at ``time``, as the start of a message."""
        route, index = self.path.route, int(np.searchsorted(self.start, time)) - 1
        at = f"(t = {time if shown_time is None else shown_time:.3f} s)"
        if index < 0:
            return Place(
                f"{route.first.place}: at waypoint {route.moves[0].origin} {at}", route.first
            )
        move = route.moves[index]
        where = (
            f"at waypoint {move.name}" if time >= self.end[index] else f"on the way {move.title}"
        )
        return Place(f"{move.step.place}: {where} {at}", move.step)

    def name(self, time: Array) -> Name:
        def name(row: int) -> Place:
            text, step = self.place(time[row])
            return Place(f"{text} the path", step)

        return name
