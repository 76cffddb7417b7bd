"""Joint setpoints as the controller reads them: at any path time, a window at a time."""

import bisect
from collections.abc import Sequence

from scara_control.model.kinematics import REST, Vector
from scara_control.trajectory import Trajectory, hermite


class Reference:
    """A motion from rest to rest, in windows of which each starts with the last one's end.

    The windows are never joined, because copying a long motion would take many ticks.
    """

    def __init__(self, windows: Sequence[Trajectory]) -> None:
        self._windows = windows
        self.duration = float(windows[-1].time[-1])
        self.first: Vector = tuple(windows[0].position[0].tolist())
        self.last: Vector = tuple(windows[-1].position[-1].tolist())

    def sample(self, time: float) -> tuple[Vector, Vector]:
        """Return position and velocity at ``time``; before and after the motion it rests."""
        if time <= 0:
            return self.first, REST
        if time >= self.duration:
            return self.last, REST
        window = self._windows[bisect.bisect(self._windows, time, key=_start) - 1]
        row = int(window.time.searchsorted(time, side="right")) - 1
        t0, t1 = window.time[row : row + 2].tolist()
        q0, q1 = window.position[row : row + 2].tolist()
        v0, v1 = window.velocity[row : row + 2].tolist()
        return hermite(q0, v0, q1, v1, t1 - t0, time - t0)[:2]


def _start(window: Trajectory) -> float:
    return float(window.time[0])
