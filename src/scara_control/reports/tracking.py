"""How closely joint positions put the tool on its setpoints."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array, Geometry, tool_poses, whole_turns
from scara_control.model.trajectory import Trajectory

_BLOCK = 20_000


@dataclass(frozen=True)
class Tracking:
    """The tool's poses, and their setpoints, with shape (n, 4)."""

    pose: Array
    wanted: Array

    @staticmethod
    def of(geometry: Geometry, task: Trajectory, positions: Array) -> Tracking:
        pose = np.empty((len(positions), 4))
        for first in range(0, len(pose), _BLOCK):
            pose[first : first + _BLOCK] = tool_poses(geometry, positions[first : first + _BLOCK])
        # The wrist may be whole turns away from the program's yaw, which is the same pose.
        pose[:, 3] += whole_turns(task.position[0, 3] - pose[0, 3])
        return Tracking(pose, task.position)

    @property
    def error(self) -> Array:
        return self.wanted - self.pose

    @property
    def distance(self) -> Array:
        squares = np.zeros(len(self.pose))
        for axis in range(3):
            squares += (self.wanted[:, axis] - self.pose[:, axis]) ** 2
        return np.sqrt(squares)

    @property
    def peak(self) -> float:
        return float(self.distance.max())

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.distance**2)))

    @property
    def peak_yaw(self) -> float:
        return float(np.abs(self.wanted[:, 3] - self.pose[:, 3]).max())


def format_length(metres: float) -> str:
    if metres >= 1e-3:
        return f"{metres * 1e3:.2f} mm"
    return f"{metres * 1e6:.1f} µm" if metres >= 1e-7 else "under 0.1 µm"
