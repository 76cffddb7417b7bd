"""How much of each limit a plan uses along its path, and which limit is the nearest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scara_control.model.kinematics import Array
from scara_control.model.limits import jerks
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory

KINDS = ("speed", "acceleration", "jerk", "effort")
NONE = -1
# Below this speed and acceleration the CLIK is only settling.
_MOVING = 2e-3


@dataclass(frozen=True)
class Usage:
    """Each of the ``limits`` has a column: the values at each tick, and their bound."""

    time: Array
    # The joint's name, and one of `KINDS`.
    limits: tuple[tuple[str, str], ...]
    columns: tuple[tuple[Array, float], ...]
    # The column with the largest share in each row, or NONE while the arm rests.
    nearest: NDArray[np.int8]
    # The columns whose limits the robot's description lacks, and the timing assumed.
    assumed: frozenset[int]

    @staticmethod
    def of(robot: Robot, used: Robot, joints: Trajectory, effort: Array | None) -> Usage:
        """``used`` is the ``robot`` with the limits that the timing used."""
        limits: list[tuple[str, str]] = []
        columns, assumed = [], set()
        jerk = jerks(joints)[0] if any(np.isfinite(j.jerk_limit) for j in used.joints) else None
        for kind, values in zip(KINDS, (*joints.arrays[2:], jerk, effort), strict=True):
            for role in robot.chain_order:
                limit = getattr(used.joints[role], f"{kind}_limit")
                if values is not None and np.isfinite(limit):
                    if np.isinf(getattr(robot.joints[role], f"{kind}_limit")):
                        assumed.add(len(limits))
                    limits.append((robot.joints[role].name, kind))
                    columns.append((values[:, role], limit))
        nearest, largest = np.full(len(joints), NONE, np.int8), np.full(len(joints), -np.inf)
        for index, (column, limit) in enumerate(columns):
            fraction = np.abs(column) / limit
            nearest[fraction > largest] = index
            np.maximum(largest, fraction, out=largest)
        moving = np.zeros(len(joints), bool)
        for column in (*joints.velocity.T, *joints.acceleration.T):
            moving |= np.abs(column) > _MOVING
        nearest[~moving] = NONE
        return Usage(joints.time, tuple(limits), tuple(columns), nearest, frozenset(assumed))

    def fractions(self, column: int) -> Array:
        """Return how much of one limit each tick uses."""
        values, limit = self.columns[column]
        return np.abs(values) / limit

    def binding(self) -> list[dict[str, Any]]:
        """Return the limits that are ever the nearest, from the one that is so for longest."""
        counts = np.bincount(self.nearest[self.nearest != NONE], minlength=len(self.limits))
        return [
            {
                "joint": self.limits[column][0],
                "limit": self.limits[column][1],
                "assumed": int(column) in self.assumed,
                "share_of_time": float(counts[column] / counts.sum()),
                "peak_use": float(self.fractions(int(column)).max()),
            }
            for column in np.argsort(-counts, kind="stable")
            if counts[column]
        ]

    def binding_between(self, start: float, end: float) -> str:
        """Name the limit that is the nearest for most of that time."""
        first, last = np.searchsorted(self.time, (start, end))
        nearest = self.nearest[first:last][self.nearest[first:last] != NONE]
        if not len(nearest):
            return ""
        column = int(np.bincount(nearest).argmax())
        return " ".join(self.limits[column]) + " (assumed)" * (column in self.assumed)
