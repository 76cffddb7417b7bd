"""A timed path, cut into the pieces that are shaped one by one.

A piece is shaped along its own length, so its lines and arcs stay exact. That cannot cancel the
ringing from a sharp corner, where the direction changes and not the speed. So a piece ends at each
stop and at each sharp corner. In such a corner two pieces move at once, as its two moves did.
"""

import copy
import math
from collections.abc import Callable

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.moves import Indices, Mask, PathSample
from scara_control.paths.route import RouteSample, joint_distance
from scara_control.timing.schedule import Schedule


class Pieces:
    """Piece i has the moves ``first[i]`` to ``last[i]``, and moves from ``enter`` to ``leave``.

    Its progress is a distance along the path, from ``low`` to ``high``. Pauses are in no piece.
    """

    def __init__(self, schedule: Schedule, sharp_angle: float) -> None:
        self.schedule, path = schedule, schedule.path
        route = path.route
        self.cut = ~path.stops & ~path.smoothed & (route.via != "exact")
        self.cut &= path.overlapped | _is_sharp(schedule, sharp_angle)
        ends = path.stops | self.cut
        self.first: Indices = np.flatnonzero(~route.still & np.roll(ends, 1))
        self.last: Indices = np.flatnonzero(~route.still & ends)
        self.low, self.high = path.offsets[self.first], path.offsets[self.last + 1]

        self.enter, self.leave = schedule.start[self.first], schedule.end[self.last]
        if len(before := np.flatnonzero((self.cut & schedule.solved)[self.last])):
            corner = self.last[before]
            self.enter[before + 1] = self._time_of(corner, self.high[before] - path.before[corner])
            self.leave[before] = self._time_of(corner, self.high[before] + path.after[corner])

        self._sharp_path = sharp = copy.copy(path)
        sharp.before, sharp.after, sharp.stops = path.before * ~ends, path.after * ~ends, ends

    def __len__(self) -> int:
        return len(self.first)

    def progress(self, pieces: Indices, time: Array) -> Array:
        """Return each piece's planned distance, speed and acceleration, in the shape (3, rows)."""
        schedule, path = self.schedule, self.schedule.path
        result = np.zeros((3, len(time)))
        has_left = time > self.leave[pieces] - 1e-10
        result[0] = np.where(has_left, self.high[pieces], self.low[pieces])
        moving = (time > self.enter[pieces] - 1e-10) & ~has_left
        time, solved = np.maximum(time, self.enter[pieces]), schedule.solved[self.first[pieces]]
        if len(rows := np.flatnonzero(moving & solved)):
            moves, distance, rate, acceleration = schedule.distance(time[rows])
            sample = path.sample(moves, distance, (rate, acceleration))
            result[:, rows] = self._share_of(pieces[rows], sample)
        if len(rows := np.flatnonzero(moving & ~solved)):
            result[:, rows] = self._share_of(pieces[rows], schedule.timeline.sample(time[rows]))
        return result

    def sample(self, pieces: Indices, progress: Array) -> RouteSample:
        """Return where on the route each piece is at this progress, were it to move alone."""
        path = self._sharp_path
        distance = np.clip(progress[0], self.low[pieces], self.high[pieces])
        moves = np.clip(path.move_at(distance), self.first[pieces], self.last[pieces])
        return path.sample(moves, distance, (progress[1], progress[2]))

    def _share_of(self, pieces: Indices, sample: RouteSample) -> Array:
        """Return the progress of the pieces' own moves, which in a corner are one of two."""
        current, rows, previous, _ = sample
        path, first, last = self.schedule.path, self.first[pieces], self.last[pieces]
        progress = np.array(current[1:]) * path.route.lengths[current.move]
        progress[0] += path.offsets[current.move]
        progress[0] = np.clip(progress[0], self.low[pieces], self.high[pieces])
        progress[1:] *= (first <= current.move) & (current.move <= last)
        is_own = (first[rows] <= previous.move) & (previous.move <= last[rows])
        ending = np.array([previous.s - 1, previous.s_dot, previous.s_ddot])
        progress[:, rows] += ending * path.route.lengths[previous.move] * is_own
        return np.asarray(progress)

    def _time_of(self, moves: Indices, distance: Array) -> Array:
        schedule, run = self.schedule, self.schedule.run
        begin = schedule.start[np.searchsorted(run, run[moves])]
        end = schedule.end[np.searchsorted(run, run[moves], side="right") - 1]
        return bisect(lambda time: schedule.distance(time)[1], distance, begin, end - 1e-9, 44)


def bisect(
    rising: Callable[[Array], Array], wanted: Array, low: Array, high: Array, steps: int
) -> Array:
    for _ in range(steps):
        middle = (low + high) / 2
        is_short = rising(middle) < wanted
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return high


def _is_sharp(schedule: Schedule, angle: float) -> Mask:
    route, sharp = schedule.path.route, np.zeros(len(schedule.start), bool)
    if len(corners := np.flatnonzero(~schedule.path.stops & ~schedule.path.smoothed)):
        g = route.robot.geometry
        arriving, leaving = (
            route.joints(RouteSample.single(PathSample.steady(moves, s)))[1]
            for moves, s in ((corners, 1.0), (corners + 1, 0.0))
        )
        arriving, leaving = (way / joint_distance(g, way)[:, None] for way in (arriving, leaving))
        sharp[corners] = joint_distance(g, leaving - arriving) > 2 * math.sin(angle / 2)
    return sharp
