"""Moves in time, each with its own profile. Anticipation and exact points overlap two of them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.moves import Indices, Mask, PathSample
from scara_control.paths.route import Route, RouteSample
from scara_control.timing.constraints import TimingConstraints
from scara_control.timing.profile import Profiles

# The overlap at an exact point takes this fraction of the shorter of its two moves.
_EXACT_FRACTION = 2 / 3
_SHORTEST_OVERLAP = 1e-5


@dataclass(frozen=True)
class Timeline:
    """At most two moves run at once. ``overlap`` is how early the one after each move starts."""

    route: Route
    profiles: Profiles
    start: Array
    overlap: Array

    @property
    def end(self) -> Array:
        return np.round(self.start + self.profiles.duration, 12)

    def with_profiles(self, profiles: Profiles, overlap: Array) -> Timeline:
        steps = profiles.duration - overlap
        return Timeline(self.route, profiles, np.cumsum(steps) - steps, overlap)

    def sample(self, time: Array) -> RouteSample:
        move = np.maximum(np.searchsorted(self.start, time + 1e-12, side="right") - 1, 0)
        overlap = self.overlap[move - 1]
        blended = np.flatnonzero((time + 1e-12 < self.start[move] + overlap) & (overlap > 0))
        previous = self.of_moves(move[blended] - 1, time[blended])
        return RouteSample(self.of_moves(move, time), blended, previous)

    def of_moves(self, moves: Indices, time: Array) -> PathSample:
        return PathSample(moves, *self.profiles.at(moves, time - self.start[moves]))

    def overlaps(self) -> TimedOverlaps | None:
        corners = np.flatnonzero((self.overlap > _SHORTEST_OVERLAP) & ~self.route.beside_pause)
        return TimedOverlaps(self, corners) if len(corners) else None


class TimedOverlaps:
    """The shape that a timeline gives its overlapped corners, as a function of the distance."""

    def __init__(self, timeline: Timeline, corners: Indices) -> None:
        self._timeline, self.corners = timeline, corners
        first, last = timeline.start[corners + 1, None], timeline.end[corners, None]
        switches = timeline.profiles.switches() + timeline.start[:, None]
        times = np.column_stack((first, switches[corners], switches[corners + 1], last))
        times = np.sort(np.clip(times, first, last), axis=1)
        rows = np.repeat(corners, times.shape[1])
        self.knots: Array = self._at(rows, times.ravel())[2].reshape(times.shape)
        self._times = (first + (last - first) * np.linspace(0, 1, 33)).ravel()
        self._distances = self._at(np.repeat(corners, 33), self._times)[2]

    def _at(self, corners: Indices, time: Array) -> tuple[PathSample, PathSample, Array, Array]:
        """Return the later and the earlier move, the distance along the path, and its rate."""
        line, lengths = self._timeline, self._timeline.route.lengths
        later, earlier = line.of_moves(corners + 1, time), line.of_moves(corners, time)
        before, after = lengths[corners], lengths[corners + 1]
        distance = line.route.offsets[corners + 1] + after * later.s - before * (1 - earlier.s)
        return later, earlier, distance, after * later.s_dot + before * earlier.s_dot

    def sample(self, corners: Indices, distance: Array) -> tuple[PathSample, PathSample]:
        line, lengths = self._timeline, self._timeline.route.lengths
        first, last = line.start[corners + 1] + 1e-10, line.end[corners] - 1e-10
        time = np.interp(distance, self._distances, self._times)
        # Newton's method, for the time at which the distance is reached.
        for _ in range(40):
            time = np.clip(time, first, last)
            later, earlier, reached, rate = self._at(corners, time)
            better = np.clip(time + (distance - reached) / rate, first, last)
            if (np.abs(better - time) * rate <= 4e-15 * (1 + distance + time)).all():
                break
            time = better
        change = lengths[corners + 1] * later.s_ddot + lengths[corners] * earlier.s_ddot

        def by_distance(sample: PathSample) -> PathSample:
            slope = sample.s_dot / rate
            curve = (sample.s_ddot - slope * change) / rate**2
            return PathSample(sample.move, sample.s, slope, curve)

        return by_distance(later), by_distance(earlier)


def lay_out(
    route: Route,
    constraints: TimingConstraints,
    duration: Array,
    ramp: Array,
    rounding: Array,
    period: float,
) -> Timeline:
    """``duration`` is from point to point. Next to an exact point, a move reaches beyond it."""
    overlap, exact = constraints.early.copy(), constraints.exact
    ramp_in, ramp_out, whole = ramp.copy(), ramp.copy(), duration.copy()
    if len(exact):
        overlap[exact] = _EXACT_FRACTION * np.minimum(duration[exact], duration[exact + 1])
        for moves in (exact, exact + 1):
            whole[moves] += overlap[exact] / 2
            ramp_in[moves] = ramp_out[moves] = duration[moves] / 2
        ramp_out[exact] = ramp_in[exact + 1] = overlap[exact]
    profiles = Profiles(whole, ramp_in, ramp_out, rounding)
    if len(exact):
        route = _through_points(route, profiles, exact)
    waits = ~constraints.timed & (np.roll(overlap, 1) == 0)
    return Timeline(route, profiles, starts(whole - overlap, waits, period), overlap)


def starts(steps: Array, waits: Mask, period: float) -> Array:
    """Return times that are ``steps`` apart, but for those that wait for the next tick."""
    result, now = [], 0.0
    for step, wait in zip(steps.tolist(), waits.tolist(), strict=True):
        now = round(math.ceil(now / period - 1e-6) * period if wait else now, 12)
        result.append(now)
        now += step
    return np.array(result)


def _through_points(route: Route, profiles: Profiles, corners: Indices) -> Route:
    """Move ``corners`` so far outwards that the tool passes through the programmed points.

    In the middle of the overlap it is at ``a V₋ + (1 - a - b) V + b V₊``, where a is left of the
    move to the corner V, and b is done of the next. Both are small, so iterating solves it.
    """
    half = profiles.ramp_out[corners] / 2
    left = 1 - profiles.at(corners, profiles.duration[corners] - half)[0][:, None]
    done = profiles.at(corners + 1, half)[0][:, None]
    before, wanted, after = route.shapes.start[corners], route.shapes.end, route.shapes.end.copy()
    follows = np.isin(corners - 1, corners)
    for _ in range(24):
        before[follows] = after[corners[follows] - 1]
        others = left * before + done * after[corners + 1]
        after[corners] = (wanted[corners] - others) / (1 - left - done)
    return route.with_corners(corners, after[corners])
