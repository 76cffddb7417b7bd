"""The distance along a path as a function of time, in pieces, for runs from rest to rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.moves import Indices, Mask

# The series of (cosh √z - 1) / z and (sinh √z - √z) / √z³, highest power first.
_EVEN, _ODD = ([1 / math.factorial(2 * n + first) for n in range(11, -1, -1)] for first in (2, 3))


class TimeLaw(NamedTuple):
    """An entry for each piece, in the order of the path, with the derivatives at its start.

    In a piece the jerk changes by ``stiffness`` times the change in speed. That is so where the
    squared speed is a quadratic in the distance, and includes constant accelerations and jerks.
    """

    run: Indices
    low: Array
    high: Array
    seconds: Array
    speed: Array
    acceleration: Array
    jerk: Array
    stiffness: Array

    @staticmethod
    def join(parts: Sequence[TimeLaw]) -> TimeLaw:
        law = TimeLaw(*map(np.concatenate, zip(*parts, strict=True)))
        return law.only(np.argsort(law.low, kind="stable"))

    def only(self, pieces: Indices | Mask) -> TimeLaw:
        return TimeLaw(self.run[pieces], *(column[pieces] for column in self[1:]))

    def durations(self, runs: int) -> Array:
        return np.asarray(np.bincount(self.run, self.seconds, runs), float)

    def time_of(self, runs: Indices, distance: Array) -> Array:
        """Return when the distances are reached in their runs. Inside a piece it is approximate."""
        begin = np.cumsum(self.seconds) - self.seconds
        first, last = self._pieces_of(runs)
        piece = np.clip(np.searchsorted(self.high, distance), first, last)
        done = np.clip((distance - self.low[piece]) / (self.high - self.low)[piece], 0.0, 1.0)
        return np.asarray(begin[piece] - begin[first] + done * self.seconds[piece])

    def at(self, runs: Indices, time: Array) -> tuple[Array, Array, Array]:
        """Return the distance and its two derivatives, ``time`` into ``runs``."""
        begin = np.cumsum(self.seconds) - self.seconds
        first, last = self._pieces_of(runs)
        piece = np.searchsorted(begin, begin[first] + time + 1e-12, side="right") - 1
        piece = np.clip(piece, first, last)
        t = np.maximum(time - (begin[piece] - begin[first]), 0.0)
        arrived = (piece == last) & (t > self.seconds[piece] - 1e-9)
        t[arrived] = 0.0
        v, a, j = self.speed[piece], self.acceleration[piece], self.jerk[piece]
        z = self.stiffness[piece] * t * t
        even, odd = (np.polyval(_EVEN, z), np.polyval(_ODD, z)) if z.any() else (1 / 2, 1 / 6)
        distance = self.low[piece] + t * (v + t * (a * even + t * j * odd))
        return (
            np.where(arrived, self.high[piece], distance),
            (v + t * (a * (1 + z * odd) + t * j * even)) * ~arrived,
            (a * (1 + z * even) + t * j * (1 + z * odd)) * ~arrived,
        )

    def _pieces_of(self, runs: Indices) -> tuple[Indices, Indices]:
        return np.searchsorted(self.run, runs), np.searchsorted(self.run, runs, side="right") - 1
