"""A point of a motion that the measured arm must reach before its events may happen."""

import math
from typing import NamedTuple

from loop_compiler.tuples import clamp
from scara_control.model.kinematics import REST, Vector


class Checkpoint(NamedTuple):
    path_ns: float
    position: Vector
    # Where the plan rests, the clock waits for the arm. Elsewhere the arm must pass by in time.
    at_rest: bool


NO_CHECKPOINT = Checkpoint(math.inf, REST, False)


class Approach(NamedTuple):
    """How near the arm has come: the joint that is worst off, and its miss in tolerances."""

    joint: int
    miss: float
    # For how long the clock has been at or past the checkpoint, in s.
    overdue: float


def not_approached() -> Approach:
    return Approach(0, math.inf, 0.0)


def nearest_pass(target: Vector, tolerance: Vector, before: Vector, q: Vector) -> tuple[int, float]:
    """Return the `Approach`'s joint and miss on the line between two readings."""
    along, length = 0.0, 1e-30
    for joint in range(4):
        step = (q[joint] - before[joint]) / tolerance[joint]
        along += step * (target[joint] - before[joint]) / tolerance[joint]
        length += step * step
    fraction = clamp(along / length, 0.0, 1.0)
    worst, miss = 0, 0.0
    for joint in range(4):
        nearest = before[joint] + fraction * (q[joint] - before[joint])
        distance = abs(nearest - target[joint]) / tolerance[joint]
        # Inside the tolerance it does not matter which joint is worst.
        if distance > 1.0 and distance > miss:
            worst, miss = joint, distance
    return worst, miss
