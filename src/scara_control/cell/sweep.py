"""The continuous collision check, by branch and bound.

A path is rows of joint positions with straight lines between them. Over a stretch of it, no point
of one body moves further against another than a length L that follows from the joints' travel. If
the two are d₀ and d₁ apart at its ends, they stay at least (d₀ + d₁ - L) / 2 apart all along it. A
stretch for which that is not enough is split, so nothing is ever stepped over. The same bound
holds for the gaps in the plane and in height on their own, which settles most stretches at once.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scara_control.cell.bodies import Bodies, Flags, Gaps, Indices
from scara_control.cell.prisms import combined
from scara_control.model.kinematics import Array

# The travel of the first stretches, and into how many parts an open one is split.
_FIRST_TRAVEL, _PARTS = 0.16, 8
_ROUNDING = 1e-9
# Gaps are worked out exactly up to this far beyond the distance that is asked about.
_EXACT_MARGIN = 0.01
# How near the least distance is found: this many metres, or this part of it if that is more.
_LEAST_TOLERANCE, _LEAST_FRACTION = 4e-4, 0.02


class Pairs(NamedTuple):
    """Bodies that must stay ``margin`` apart. Within ``tolerance`` more they may count as hit."""

    first: Indices
    second: Indices
    margin: Array
    tolerance: Array
    # See `Bodies.levers`.
    levers: Array
    # Whether the second is an obstacle, and no part of the arm.
    outside: Flags

    def take(self, rows: Indices | Flags) -> Pairs:
        return Pairs._make(values[rows] for values in self)


class Approach(NamedTuple):
    """Two bodies at a place on a path, which is a row's number and a fraction."""

    first: int
    second: int
    place: float
    distance: float


@dataclass
class _Paths:
    """Paths laid end to end, with how far each of the `Bodies.coordinates` has gone."""

    rows: Array
    length: int

    @staticmethod
    def of(bodies: Bodies, q: Array) -> _Paths:
        flat = q.reshape(-1, 4)
        rows = np.zeros((len(flat) + 1, 4 + bodies.coordinates.shape[1]))
        rows[:-1, :4] = flat
        np.cumsum(np.abs((flat[1:] - flat[:-1]) @ bodies.coordinates), axis=0, out=rows[1:-1, 4:])
        return _Paths(rows, q.shape[1])

    def at(self, places: Array) -> tuple[Array, Array]:
        """Return the joint positions and the coordinates' travel, along a new last axis."""
        row = places.astype(np.intp)
        before = self.rows.take(row, axis=0)
        values = before + (self.rows.take(row + 1, axis=0) - before) * (places - row)[..., None]
        return values[..., :4], values[..., 4:]


class Sweep:
    """Checks the paths ``q``, which has the shape (paths, rows, 4)."""

    def __init__(self, bodies: Bodies, pairs: Pairs, q: Array) -> None:
        self._bodies, self._pairs, self._paths = bodies, pairs, _Paths.of(bodies, q)
        self._count = len(q)
        # For each path, the earliest place known at which a pair is too near, and that pair.
        self._hit_place, self._hit_pair = np.full(len(q), math.inf), np.full(len(q), -1)
        self._hit_distance = np.zeros(len(q))
        self._least = Approach(-1, -1, 0.0, -math.inf)

    def blockers(self) -> Indices:
        """Return a pair that is too near on each path, or -1 where the path is free."""
        self._search(earliest=False)
        return self._hit_pair

    def first_hit(self, least_known: float) -> tuple[Approach | None, Approach | None]:
        """For one path, return the first hit, and the nearest approach to an obstacle.

        The latter is None unless it is nearer than ``least_known``.
        """
        self._least = Approach(-1, -1, 0.0, least_known)
        self._search(earliest=True)
        pair, hit = int(self._hit_pair[0]), None
        if pair >= 0:
            hit = self._approach(pair, self._hit_place[0], self._hit_distance[0])
        return hit, self._least if self._least.first >= 0 else None

    def _search(self, earliest: bool) -> None:
        if not len(self._pairs.first):
            return
        pair, start, end = self._open_stretches()
        parts = 1 if earliest else 2
        while len(pair):
            places = start[:, None] + (end - start)[:, None] * (np.arange(parts + 1) / parts)
            places[:, -1] = end
            q, travel = self._paths.at(places)
            gaps = self._gaps(q, pair, places)
            bound, length = _bound(gaps, travel, self._pairs.levers[pair])
            margin, tolerance = self._pairs.margin[pair, None], self._pairs.tolerance[pair, None]
            unsafe = bound < margin - _ROUNDING
            near = gaps.distance < margin + tolerance
            near[:, 1:-1] &= unsafe[:, 1:] | unsafe[:, :-1]
            near[:, 0] &= unsafe[:, 0]
            near[:, -1] &= unsafe[:, -1]
            path = start.astype(np.intp) // self._paths.length
            self._record_hits(near, path, pair, places, gaps.distance)
            if earliest:
                still_open = unsafe | (bound < self._wanted(pair)[:, None] - _ROUNDING)
                still_open &= (places[:, :-1] < self._hit_place[path, None]) & (length > tolerance)
            else:
                still_open = unsafe & (self._hit_pair[path, None] < 0)
            rows, part = np.nonzero(still_open)
            pair, start, end, parts = pair[rows], places[rows, part], places[rows, part + 1], _PARTS

    def _open_stretches(self) -> tuple[Indices, Array, Array]:
        """Return the first stretches on which the boxes around a pair come near each other."""
        paths, pairs = self._paths, self._pairs
        starts = np.arange(self._count)[:, None] * paths.length
        travel = paths.rows[starts + paths.length - 1, 4:] - paths.rows[starts, 4:]
        count = math.ceil((travel @ pairs.levers.max(axis=0)).mean() / _FIRST_TRAVEL + 1e-9)
        places = starts + np.arange(count + 1) * (paths.length - 1) / count
        q, travel = paths.at(places)
        low, high = self._bodies.swept_boxes(q, travel[:, 1:] - travel[:, :-1])
        first, second = pairs.first, pairs.second
        if self._least.distance == math.inf:
            self._guess_least(q[0], places[0], low, high)
        wanted = self._wanted(np.arange(len(first)))
        lowest, highest = low.min(axis=2), high.max(axis=2)
        apart = np.maximum(
            lowest[:, first] - highest[:, second], lowest[:, second] - highest[:, first]
        )
        pair = np.flatnonzero(apart.max(axis=0) < wanted)
        first, second, wanted = first[pair], second[pair], wanted[pair, None]
        near = np.ones((len(pair), low.shape[2]), bool)
        for below, above in zip(low, high, strict=True):
            near &= np.maximum(below[first] - above[second], below[second] - above[first]) < wanted
        rows, stretch = np.nonzero(near)
        return pair[rows], places[:, :-1].ravel()[stretch], places[:, 1:].ravel()[stretch]

    def _guess_least(self, q: Array, places: Array, low: Array, high: Array) -> None:
        """Measure a few likely pairs, so that the far ones need no closer look."""
        pair = np.flatnonzero(self._pairs.outside)
        some = slice(None, None, math.ceil(low.shape[2] / 8))
        low, high, a, b = (
            low[..., some],
            high[..., some],
            self._pairs.first[pair],
            self._pairs.second[pair],
        )
        apart = np.maximum(low[:, a] - high[:, b], low[:, b] - high[:, a]).max(axis=0)
        best = np.argsort(apart.min(axis=1))[:16]
        rows = apart[best].argmin(axis=1)[:, None] * some.step
        self._gaps(q[rows], pair[best], places[rows])

    def _wanted(self, pair: Indices) -> Array:
        """Return the distance below which a pair matters: for its margin, or as the nearest."""
        least = self._least.distance
        least = min(least - _LEAST_TOLERANCE, least * (1 - _LEAST_FRACTION))
        return np.maximum(
            self._pairs.margin[pair], np.where(self._pairs.outside[pair], least, -1.0)
        )

    def _gaps(self, q: Array, pair: Indices, places: Array) -> Gaps:
        """Measure each pair at a row of ``places``, and keep the nearest approach."""
        pairs, each = self._pairs, np.repeat(pair, places.shape[1])
        exact_below = np.repeat(self._wanted(pair) + _EXACT_MARGIN, places.shape[1])
        gaps = self._bodies.gaps(
            q.reshape(-1, 4), pairs.first[each], pairs.second[each], exact_below
        )
        if self._least.distance > -math.inf and len(each):
            exact = pairs.outside[each] & (gaps.distance < exact_below)
            distances = np.where(exact, gaps.distance, math.inf)
            if distances[row := distances.argmin()] < self._least.distance:
                self._least = self._approach(each[row], places.flat[row], distances[row])
        return Gaps(*(values.reshape(places.shape) for values in gaps))

    def _record_hits(
        self, near: Flags, path: Indices, pair: Indices, places: Array, distance: Array
    ) -> None:
        rows, columns = np.nonzero(near & (places < self._hit_place[path, None]))
        if not len(rows):
            return
        # Of several values for one path the last is kept: the earliest, and there the nearest.
        order = np.lexsort((-distance[rows, columns], -places[rows, columns]))
        rows, columns = rows[order], columns[order]
        self._hit_place[path[rows]], self._hit_pair[path[rows]] = places[rows, columns], pair[rows]
        self._hit_distance[path[rows]] = distance[rows, columns]

    def _approach(self, pair: int, place: float, distance: float) -> Approach:
        first, second = int(self._pairs.first[pair]), int(self._pairs.second[pair])
        return Approach(first, second, float(place), float(distance))


def _bound(gaps: Gaps, travel: Array, levers: Array) -> tuple[Array, Array]:
    """Return the least distance that is possible between each two places, and the length L."""
    steps = (travel[:, 1:] - travel[:, :-1]) * levers[:, None]
    lift = steps[:, :, -1]
    swing = steps.sum(axis=2) - lift
    level, vertical, distance = (
        (values[:, 1:] + values[:, :-1] - length) / 2
        for values, length in zip(gaps, (swing, lift, swing + lift), strict=True)
    )
    return np.maximum(combined(level, vertical), distance), swing + lift
