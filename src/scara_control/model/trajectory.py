"""Sampled setpoints, in task or joint space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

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
        pieces = [parts[0].arrays, *(part[1:].arrays for part in parts[1:])]
        return Trajectory(*map(np.concatenate, zip(*pieces, strict=True)))

    def held_over(self, time: Array) -> Trajectory:
        """Return this on a longer run of the same times, holding its last point, which rests."""
        rows = np.minimum(np.arange(len(time)), len(self) - 1)
        return Trajectory(time, *(array[rows] for array in self.arrays[1:]))


def tick_times(count: int, period_ns: int) -> Array:
    """Return the first ``count`` ticks in seconds, exactly as they read back from a message."""
    return np.arange(count) * period_ns / 1e9
