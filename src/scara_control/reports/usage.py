"""How much of each limit a plan uses along its path, and which limit is the nearest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.limits import jerks
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Indices

KINDS = ("speed", "acceleration", "jerk", "effort")
NONE = -1
# Below this speed and acceleration the CLIK is only settling.
_MOVING = 2e-3


@dataclass(frozen=True)
class Usage:
    """``fractions`` has a row for each tick, and a column for each of the ``limits``."""

    time: Array
    # The joint's name, and one of `KINDS`.
    limits: tuple[tuple[str, str], ...]
    fractions: Array
    # The column with the largest share in each row, or NONE while the arm rests.
    nearest: Indices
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
        fractions, moving = np.empty((len(joints), len(limits))), np.zeros(len(joints), bool)
        for index, (column, limit) in enumerate(columns):
            fractions[:, index] = np.abs(column) / limit
        for column in (*joints.velocity.T, *joints.acceleration.T):
            moving |= np.abs(column) > _MOVING
        nearest = np.where(moving, fractions.argmax(axis=1) if limits else NONE, NONE)
        return Usage(joints.time, tuple(limits), fractions, nearest, frozenset(assumed))

    def binding(self) -> list[dict[str, Any]]:
        """Return the limits that are ever the nearest, from the one that is so for longest."""
        counts = np.bincount(self.nearest[self.nearest != NONE], minlength=len(self.limits))
        return [
            {
                "joint": self.limits[column][0],
                "limit": self.limits[column][1],
                "assumed": int(column) in self.assumed,
                "share_of_time": float(counts[column] / counts.sum()),
                "peak_use": float(self.fractions[:, column].max()),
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
