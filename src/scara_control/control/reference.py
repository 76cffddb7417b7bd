"""Joint setpoints as the clock reads them, and as a log shows them."""

import bisect
from collections.abc import Sequence

import numpy as np

from scara_control.control.clock import Rows
from scara_control.model.kinematics import Array, Vector
from scara_control.model.trajectory import Trajectory


class Reference:
    """A motion from rest to rest, in windows of which each starts with the last one's end.

    The windows are never all joined, because copying a long motion would take many ticks.
    """

    def __init__(self, windows: Sequence[Trajectory]) -> None:
        self.windows = windows
        self.end_ns = float(round(windows[-1].time[-1] * 1e9))
        self.first: Vector = tuple(windows[0].position[0].tolist())
        self._rows: Rows = None
        self._covered = (np.inf, -np.inf)

    def rows(self, first_ns: float, last_ns: float) -> Rows:
        """Return a table for `clock.sample` that covers these path times."""
        first, last = first_ns / 1e9, last_ns / 1e9
        if first < self._covered[0] or last >= self._covered[1]:
            start = max(bisect.bisect(self.windows, first, key=_start) - 1, 0)
            stop = bisect.bisect(self.windows, max(last, 0), key=_start)
            parts = [table(window) for window in self.windows[start:stop]]
            rows = np.concatenate([parts[0], *(part[1:] for part in parts[1:])])
            # Unlike an array, its memoryview gives Python's own floats, which are faster.
            self._rows = rows.data
            end = float(rows[-1, 0]) if stop < len(self.windows) else np.inf
            self._covered = float(rows[0, 0]), end
        return self._rows


def table(joints: Trajectory) -> Array:
    """Return the rows that `clock.sample` reads."""
    return np.concatenate((joints.time[:, None], joints.position, joints.velocity), axis=1)


def resting_rows() -> Rows:
    """Return a table for when there is no motion."""
    return np.zeros((1, 9)).data


def as_followed(planned: Trajectory, time: Array, path_time: Array, rate: Array) -> Trajectory:
    """Return task or joint setpoints as a clock read them, which had these path times and rates."""
    path_time = np.clip(path_time, 0, planned.time[-1])
    row = np.searchsorted(planned.time, path_time, side="right") - 1
    after = np.minimum(row + 1, len(planned) - 1)
    t = (path_time - planned.time[row])[:, None]
    span = np.where(after > row, planned.time[after] - planned.time[row], 1.0)[:, None]
    p0, v0, v1 = planned.position[row], planned.velocity[row], planned.velocity[after]
    slope = (planned.position[after] - p0) / span
    square, cube = (3 * slope - 2 * v0 - v1) / span, (v0 + v1 - 2 * slope) / span**2
    tangent = v0 + t * (2 * square + 3 * t * cube)
    ramp = np.append(np.diff(rate) / np.maximum(np.diff(time), 1e-9), 0.0)
    return Trajectory(
        time,
        p0 + t * (v0 + t * (square + t * cube)),
        rate[:, None] * tangent,
        rate[:, None] ** 2 * planned.acceleration[row] + ramp[:, None] * tangent,
    )


def _start(window: Trajectory) -> float:
    return float(window.time[0])
