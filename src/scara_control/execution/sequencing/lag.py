"""How far a position servo is behind its command, measured while the arm works."""

import numpy as np

from scara_control.execution.sequencing.running import PATH, POSITION, RATE
from scara_control.model.kinematics import Array, Geometry, tool_poses
from scara_control.model.path_kinematics import tool_trajectory
from scara_control.model.trajectory import Trajectory

# Older rows count less, by the factor 1/e for each this many seconds of motion.
_MEMORY_SECONDS = 10.0
_LEAST_SPEED, _LEAST_SECONDS = 0.02, 0.1
# A ride is steady, and a servo errs otherwise under load. So a row counts half at this many m/s².
_STEADY = 0.5


class LagMeter:
    """Fits the tool's error in the plane to ``-lag v``, by weighted least squares."""

    def __init__(self, g: Geometry) -> None:
        self._geometry, self._seconds, self._sums = g, 0.0, np.zeros(2)
        self.lag = 0.0

    @property
    def is_known(self) -> bool:
        return self._seconds >= _LEAST_SECONDS

    def add(self, joints: Trajectory, rows: Array) -> None:
        rows = rows[np.isfinite(rows[:, POSITION]).all(axis=1) & (rows[:, RATE] > 0)]
        if len(rows) < 2:
            return
        g, path, rate = self._geometry, rows[:, PATH] / 1e9, rows[:, RATE, None]
        # Near the truth the error is linear in what the lag is off by, however fast the arm is.
        late = np.array(joints.at(path - self.lag * rate[:, 0]).arrays[1:])
        x, v, a = tool_trajectory(g, late)[:, :, :2]
        error, v = tool_poses(g, rows[:, POSITION])[:, :2] - x, v * rate
        squares = (v * v).sum(axis=1)
        if not (moving := squares > _LEAST_SPEED**2).any():
            return
        lags = self.lag - (v * error).sum(axis=1)[moving] / squares[moving]
        weights = np.minimum(squares, 0.05)[moving] / (1 + (a * a).sum(axis=1)[moving] / _STEADY**2)
        seconds = float(np.ptp(path) * moving.mean())
        self._sums *= np.exp(-seconds / _MEMORY_SECONDS)
        self._sums += weights.sum(), weights @ lags
        self._seconds += seconds
        before, self.lag = self.lag, float(self._sums[1] / self._sums[0])
        if abs(self.lag - before) > 1e-3:
            # Those rows were compared with setpoints too far from the arm for a linear fit.
            self._sums *= 0.1
