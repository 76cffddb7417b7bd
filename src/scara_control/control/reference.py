"""The joint setpoints that the arm is to follow, with their events, as the clock reads them."""

import bisect
import math
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import RefusedError
from scara_control.control.checkpoint import NO_CHECKPOINT, Checkpoint
from scara_control.control.clock import Rows
from scara_control.control.supervision import ClockCommand
from scara_control.model.kinematics import Array, Vector
from scara_control.model.load import Event
from scara_control.model.trajectory import Trajectory

# How well a splice must continue the old motion's position, velocity and acceleration.
_JOIN_TOLERANCES = {"position": 1e-7, "velocity": 1e-5, "acceleration": 1e-3}


class Reference:
    """A motion from rest to rest, in windows of which each starts with the last one's end.

    The windows are never all joined, because copying a long motion would take many ticks. Each
    time that has events is a checkpoint, and so is the end if the arm ``must_arrive`` there.
    Until it ``is_complete``, `extend` brings further windows, and the clock must keep off its end.
    """

    def __init__(
        self,
        windows: Sequence[Trajectory],
        events: Iterable[Event] = (),
        must_arrive: bool = False,
        is_complete: bool = True,
    ) -> None:
        self.first: Vector = tuple(windows[0].position[0].tolist())
        self.is_complete, self._must_arrive = is_complete, must_arrive
        self._rows: Rows = None
        self._covered: tuple[float, float]
        self.checkpoint: Checkpoint
        self._take(windows, events)

    @property
    def events(self) -> tuple[Event, ...]:
        """Those that are still to come."""
        return tuple(self._events)

    def clock_command(self, override: float) -> ClockCommand:
        return ClockCommand(override, self.checkpoint, self.end_ns)

    def pass_checkpoint(self) -> list[Event]:
        """Go on to the next checkpoint, and return the events of the one that was reached."""
        due = []
        while self._events and _nanoseconds(self._events[0].time) <= self.checkpoint.path_ns:
            due.append(self._events.popleft())
        self._arrived = self.checkpoint.path_ns >= self.end_ns
        self._find_checkpoint()
        return due

    def next_wait_ns(self, until_ns: float) -> float:
        """Return where the clock may next have to wait, or the end if that is not ``until_ns``."""
        if self.checkpoint.at_rest:
            return self.checkpoint.path_ns
        for event in self._events:
            if _nanoseconds(event.time) > until_ns:
                break
            if self._checkpoint_at(event.time).at_rest:
                return _nanoseconds(event.time)
        return self.end_ns

    def extend(self, windows: Sequence[Trajectory], is_complete: bool) -> None:
        """Take all the windows that have come so far."""
        self.windows, self.is_complete = windows, is_complete
        self.end_ns, self._covered = _nanoseconds(windows[-1].time[-1]), (np.inf, -np.inf)
        if self.checkpoint == NO_CHECKPOINT:
            self._find_checkpoint()

    def splice(
        self, windows: Sequence[Trajectory], events: Iterable[Event], not_before_ns: float
    ) -> None:
        """Let ``windows`` take over at their first time, or refuse and leave all as it is."""
        new, time = windows[0][:1], float(windows[0].time[0])
        if _nanoseconds(time) < not_before_ns:
            late = not_before_ns / 1e9 - time
            raise RefusedError(f"the splice at t = {time:.3f} s comes {late:.3f} s too late")
        if _nanoseconds(time) > self.end_ns:
            raise RefusedError(f"the splice at t = {time:.3f} s is after the motion's end")
        old = self.at(new.time)
        for name, tolerance in _JOIN_TOLERANCES.items():
            step = np.abs(getattr(new, name) - getattr(old, name)).max()
            if not step <= tolerance:
                raise RefusedError(f"the splice at t = {time:.3f} s steps the {name} by {step:.3g}")
        kept = [window for window in self.windows if window.time[0] < time]
        if kept:
            before = kept.pop()
            before = before[: int(np.searchsorted(before.time, time))]
            kept.append(
                Trajectory(*map(np.concatenate, zip(before.arrays, new.arrays, strict=True)))
            )
        earlier = (event for event in self._events if event.time < time)
        self._take([*kept, *windows], [*earlier, *events])

    def rows(self, first_ns: float, last_ns: float) -> Rows:
        """Return a table for `clock.sample` that covers these path times."""
        first, last = first_ns / 1e9, last_ns / 1e9
        if first < self._covered[0] or last >= self._covered[1]:
            start, stop = self._windows_between(first, last)
            rows = table(Trajectory.join(self.windows[start:stop]))
            # Unlike an array, its memoryview gives Python's own floats, which are faster.
            self._rows = rows.data
            end = float(rows[-1, 0]) if stop < len(self.windows) else np.inf
            self._covered = float(rows[0, 0]), end
        return self._rows

    def between(self, first: float, last: float) -> Trajectory:
        """Return the setpoints of the windows that cover these path times, in s."""
        start, stop = self._windows_between(first, last)
        return (
            self.windows[start] if stop == start + 1 else Trajectory.join(self.windows[start:stop])
        )

    def at(self, time: Array) -> Trajectory:
        return self.between(time.min(), time.max()).at(time)

    def _take(self, windows: Sequence[Trajectory], events: Iterable[Event]) -> None:
        self.windows, self._events = windows, deque(events)
        self.end_ns = _nanoseconds(windows[-1].time[-1])
        self._covered = (np.inf, -np.inf)
        self._arrived = False
        self._find_checkpoint()

    def _windows_between(self, first: float, last: float) -> tuple[int, int]:
        start = max(bisect.bisect(self.windows, first, key=_start) - 1, 0)
        return start, bisect.bisect(self.windows, max(last, 0), key=_start)

    def _find_checkpoint(self) -> None:
        known = math.inf if self.is_complete else self.windows[-1].time[0]
        if self._events and self._events[0].time < known:
            self.checkpoint = self._checkpoint_at(self._events[0].time)
        elif self._must_arrive and self.is_complete and not self._arrived:
            self.checkpoint = self._checkpoint_at(self.end_ns / 1e9)
        else:
            self.checkpoint = NO_CHECKPOINT

    def _checkpoint_at(self, time: float) -> Checkpoint:
        near = self.between(time - 0.02, time + 0.02)
        row = int(np.searchsorted(near.time, time, side="right")) - 1
        near, row = near[max(row - 2, 0) : row + 3], min(row, 2)
        position = tuple(near.at(np.array([time])).position[0].tolist())
        return Checkpoint(_nanoseconds(time), position, bool(rests(near)[row]))


def rests(joints: Trajectory) -> NDArray[np.bool_]:
    """Return for each row whether the arm is at rest then, or at most a tick from it."""
    change = np.abs(np.diff(joints.velocity, axis=0))
    before, after = (np.pad(change, (padding, (0, 0))) for padding in ((1, 0), (0, 1)))
    reach = 1.5 * np.maximum(before, after) + 1e-4
    return np.asarray((np.abs(joints.velocity) <= reach).all(axis=1))


def table(joints: Trajectory) -> Array:
    """Return the rows that `clock.sample` reads."""
    return np.concatenate((joints.time[:, None], joints.position, joints.velocity), axis=1)


def as_followed(planned: Trajectory, time: Array, path_time: Array, rate: Array) -> Trajectory:
    """Return task or joint setpoints as a clock read them, which had these path times and rates."""
    if np.array_equal(path_time, planned.time) and (rate[:-1] == 1).all():
        return Trajectory(time, *planned.arrays[1:])
    _, position, tangent, curvature = planned.at(path_time).arrays
    ramp = np.append(np.diff(rate) / np.maximum(np.diff(time), 1e-9), 0.0)
    waits = np.append(np.diff(path_time) == 0, False)
    rate = np.where(waits, 0.0, rate)[:, None]
    return Trajectory(time, position, rate * tangent, rate**2 * curvature + ramp[:, None] * tangent)


def _nanoseconds(seconds: float) -> float:
    return float(round(seconds * 1e9))


def _start(window: Trajectory) -> float:
    return float(window.time[0])
