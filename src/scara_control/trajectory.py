"""Sampled setpoints, in task or joint space, and how to read them between the samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array, Vector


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


def hermite(
    p0: Vector, v0: Vector, p1: Vector, v1: Vector, span: float, t: float
) -> tuple[Vector, Vector, Vector]:
    """Return position, velocity and acceleration at ``t`` on the cubics between two samples."""
    a = _cubic(p0[0], v0[0], p1[0], v1[0], span, t)
    b = _cubic(p0[1], v0[1], p1[1], v1[1], span, t)
    c = _cubic(p0[2], v0[2], p1[2], v1[2], span, t)
    d = _cubic(p0[3], v0[3], p1[3], v1[3], span, t)
    return (a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1]), (a[2], b[2], c[2], d[2])


def _cubic(p0: float, v0: float, p1: float, v1: float, span: float, t: float) -> Vector:
    slope = (p1 - p0) / span
    square = (3 * slope - 2 * v0 - v1) / span
    cube = (v0 + v1 - 2 * slope) / (span * span)
    return (
        p0 + t * (v0 + t * (square + t * cube)),
        v0 + t * (2 * square + 3 * t * cube),
        2 * square + 6 * t * cube,
    )
