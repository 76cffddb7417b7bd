"""Sampled setpoints, in task or joint space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scara_control.model.kinematics import Array


@dataclass(frozen=True)
class Trajectory:
    """``time`` has shape (n,), in seconds from the motion's start; the others have shape (n, 4)."""

    time: Array
    position: Array
    velocity: Array
    acceleration: Array

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice) -> Trajectory:
        return Trajectory(*(array[rows] for array in self.arrays))

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.time, self.position, self.velocity, self.acceleration

    @staticmethod
    def from_rows(rows: Array) -> Trajectory:
        """View rows of time, 4 positions, 4 velocities and 4 accelerations as a trajectory."""
        return Trajectory(rows[:, 0], rows[:, 1:5], rows[:, 5:9], rows[:, 9:13])

    @staticmethod
    def join(parts: Sequence[Trajectory]) -> Trajectory:
        """Join parts of which each starts with the last point of the one before."""
        if len(parts) == 1:
            return parts[0]
        pieces = [parts[0].arrays, *(part[1:].arrays for part in parts[1:])]
        return Trajectory(*map(np.concatenate, zip(*pieces, strict=True)))

    def at(self, time: Array) -> Trajectory:
        """Return the points at ``time``, on the cubics between ours. Outside, the ends are held.

        The acceleration is that of the point before, since a cubic's own is not the plan's.
        """
        inside = np.clip(time, self.time[0], self.time[-1])
        row = np.searchsorted(self.time, inside, side="right") - 1
        after = np.minimum(row + 1, len(self) - 1)
        span = np.where(after > row, self.time[after] - self.time[row], 1.0)
        position, velocity = hermite(
            self.position[row],
            self.velocity[row],
            self.position[after],
            self.velocity[after],
            span[:, None],
            (inside - self.time[row])[:, None],
        )
        return Trajectory(time, position, velocity, self.acceleration[row])

    def held_over(self, time: Array) -> Trajectory:
        """Return this on a longer run of the same times, holding its last point, which rests."""
        if len(time) == len(self):
            return Trajectory(time, *self.arrays[1:])
        rows = np.minimum(np.arange(len(time)), len(self) - 1)
        return Trajectory(time, *(array[rows] for array in self.arrays[1:]))


def tick_times(count: int, period_ns: int) -> Array:
    """Return the first ``count`` ticks in seconds, exactly as they read back from a message."""
    return np.arange(count) * period_ns / 1e9


def hermite(p0: Any, v0: Any, p1: Any, v1: Any, span: Any, t: Any) -> tuple[Any, Any]:
    """Return position and velocity at ``t`` on the cubic from p0, v0 at 0 to p1, v1 at ``span``.

    It takes numbers or arrays, and compiles.
    """
    slope = (p1 - p0) / span
    square = (3 * slope - 2 * v0 - v1) / span
    cube = (v0 + v1 - 2 * slope) / (span * span)
    return p0 + t * (v0 + t * (square + t * cube)), v0 + t * (2 * square + 3 * t * cube)
