"""A leg that has been sent, followed through what the controller says of it."""

import bisect
import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scara_control.execution.controller_log import COLUMNS
from scara_control.execution.journal import event_values
from scara_control.execution.link import ControllerStatus, Link
from scara_control.execution.output import Clock
from scara_control.execution.sequencing.legs import Leg
from scara_control.execution.sequencing.peripherals import Peripherals
from scara_control.execution.states import READY, STOPPED, WAITING
from scara_control.model.kinematics import REST, Array, Vector, tool_poses
from scara_control.model.trajectory import Trajectory
from scara_control.timing.plan import Segment

TIME, PATH, RATE, EVENTS, COMMITTED = map(
    COLUMNS.index, ("t_ns", "path_ns", "rate", "events", "committed_ns")
)
POSITION = slice(COLUMNS.index("q.shoulder"), COLUMNS.index("q.wrist") + 1)
_KEPT_BATCHES, _LAST_SECONDS = 100, 0.05
# The last rows of its log are waited for this long after a motion's end.
_NS_FOR_LOG = 10**9


class RunningLeg:
    """Writes the leg's moves and events into the journal as they happen."""

    def __init__(self, leg: Leg, stamp: int, link: Link, cell: Peripherals, clock: Clock) -> None:
        self.leg, self.stamp, self.refusal = leg, stamp, ""
        self.path_time, self.events, self.is_halted = 0.0, 0, False
        # Where an event's point is at a time on the arm's clock, if it does not stand still.
        self.moving_point: Callable[[float, float], Vector | None] = lambda *_: None
        # The leg as it will be once the splice that is on its way, at this time, is accepted.
        self.splice: tuple[Leg, float] | None = None
        self.splice_refusal = ""
        self.batches: deque[Array] = deque(maxlen=_KEPT_BATCHES)
        self._link, self._cell, self._clock = link, cell, clock
        self._start: float | None = None
        self._early: list[Array] = []
        self._ticks: int | None = None
        self._rows = self._ended_ns = self._splices = self._recorded = 0
        self._seen_at = 0.0
        self._move_starts: list[float] = []
        self._moves_ended = 0
        link.send_joints(stamp, leg.joints, leg.events)

    @property
    def has_started(self) -> bool:
        return self._start is not None

    @property
    def is_over(self) -> bool:
        if self._ticks is None:
            return bool(self.refusal)
        return self._rows >= self._ticks or self._clock() > self._ended_ns + _NS_FOR_LOG

    @property
    def is_complete(self) -> bool:
        return self.path_time >= self.leg.duration - 1e-9 and self.events == len(self.leg.events)

    @property
    def setpoint(self) -> Vector:
        return tuple(self.leg.joints.at(np.array([self.path_time])).position[0].tolist())

    @property
    def segment(self) -> Segment | None:
        return self._segment_at(self.path_time)

    @property
    def rate(self) -> float | None:
        """The rate of the controller's clock, or None unless that is steady and above 0."""
        rates = self.batches[-1][-3:, RATE] if self.batches else np.zeros(1)
        return float(rates[-1]) if rates.min() > 0 and np.ptp(rates) < 1e-6 else None

    def time_at(self, path_time: float, rate: float) -> float:
        """Return when the command will be at ``path_time``, on the arm's clock."""
        assert self._start is not None
        row = self.batches[-1][-1]
        return float(self._start + row[TIME] / 1e9 + (path_time - row[PATH] / 1e9) / rate)

    def committed(self) -> float:
        """Return the path time up to which the motion can no longer be changed, by now."""
        row = self.batches[-1][-1]
        return float(row[COMMITTED] / 1e9 + row[RATE] * (self._cell.now() - self._seen_at))

    def committed_at(self, time: float) -> float:
        """The same for a time on the arm's clock, which also counts the log's own delay."""
        assert self._start is not None
        row = self.batches[-1][-1]
        return float(row[COMMITTED] + row[RATE] * ((time - self._start) * 1e9 - row[TIME])) / 1e9

    def position_at(self, time: float) -> Vector | None:
        """Return where the arm was measured at a recent time on its clock."""
        rows = np.concatenate([np.empty((0, len(COLUMNS))), *self.batches])
        rows = rows[np.isfinite(rows[:, POSITION]).all(axis=1)]
        if self._start is None or not len(rows):
            return None
        times = self._start + rows[:, TIME] / 1e9
        return tuple(float(np.interp(time, times, values)) for values in rows[:, POSITION].T)

    def halt(self) -> None:
        """A halt that came after the end would hit the next leg, so none is sent near it."""
        if self.is_halted:
            return
        self.is_halted, has_events = True, self.events < len(self.leg.events) or self.splice
        if has_events or not self.batches or self.leg.duration > self.committed() + _LAST_SECONDS:
            self._link.halt()

    def send_splice(self, leg: Leg, time: float) -> None:
        """Have ``leg`` take over at one of its times. Before that, ours stays as it is."""
        old, row = self.leg.joints, int(np.searchsorted(leg.joints.time, time - 1e-10))
        new, time = leg.joints[row:], float(leg.joints.time[row])
        kept = old[: int(np.searchsorted(old.time, time - 1e-10))]
        joints = Trajectory(*map(np.concatenate, zip(kept.arrays, new.arrays, strict=True)))
        # The controller's receipt tells two series of events apart by their times.
        self._splices += 1
        events = [
            replace(event, time=event.time + self._splices * 1e-9)
            for event in leg.events
            if event.time >= time
        ]
        self.splice, self.splice_refusal = (replace(leg, joints=joints), time), ""
        self._link.send_joints(self.stamp, new, events)

    def on_controller(self, status: ControllerStatus) -> None:
        if status.motion != self.stamp:
            return
        if self._start is None:
            self._start = status.start_ns / 1e9
            self._cell.record("motion", self._start, stamp=self.stamp)
            if self.is_halted:
                self._link.halt()
            for rows in self._early:
                self.on_rows(rows)
        if self.splice and status.splice_time == self.splice[1]:
            self.leg, self.splice = self.splice[0], None
        if status.state in (READY, WAITING, STOPPED) and self._ticks is None:
            self._ticks, self._ended_ns = status.ticks, self._clock()
            self.path_time, self.events = status.path_time, status.events_done

    def on_refusal(self, reason: str) -> None:
        if self.splice:
            self.splice, self.splice_refusal = None, reason
        elif not self.has_started:
            self.refusal = reason

    def on_rows(self, rows: Array) -> None:
        if self._start is None:
            self._early.append(rows)
            return
        rows = rows[:, : len(COLUMNS)]
        self.batches.append(rows)
        self._rows, self._seen_at = self._rows + len(rows), self._cell.now()
        self.path_time = max(self.path_time, float(rows[-1, PATH]) / 1e9)
        self.events = max(self.events, int(rows[-1, EVENTS]))
        times, path = self._start + rows[:, TIME] / 1e9, rows[:, PATH] / 1e9
        self._record_moves(times, path)
        while self._recorded < min(rows[-1, EVENTS], len(self.leg.events)):
            row = int(np.searchsorted(rows[:, EVENTS], self._recorded + 1))
            self._record_event(float(times[row]), rows[row : row + 1, POSITION])

    def close(self) -> None:
        """Write the move that the arm was stopped in, if any."""
        if self.batches and self._start is not None:
            row = self.batches[-1][-1]
            while self._moves_ended < len(self._move_starts):
                self._record_move(self._start + row[TIME] / 1e9, row[PATH] / 1e9)

    def _record_moves(self, times: Array, path: Array) -> None:
        segments, starts = self.leg.segments, self._move_starts
        while len(starts) < len(segments) and segments[len(starts)].start <= path[-1] + 1e-9:
            starts.append(float(times[np.searchsorted(path, segments[len(starts)].start - 1e-9)]))
        while (
            self._moves_ended < len(starts) and segments[self._moves_ended].end <= path[-1] + 1e-9
        ):
            end = segments[self._moves_ended].end
            self._record_move(float(times[np.searchsorted(path, end - 1e-9)]), end)

    def _record_move(self, time: float, path_time: float) -> None:
        segment, start = self.leg.segments[self._moves_ended], self._move_starts[self._moves_ended]
        self._moves_ended += 1
        if segment.moves or time > start + 2e-3:
            values: dict[str, object] = {"name": segment.target.name, "place": segment.target.place}
            values |= {key: getattr(segment, key) for key in ("moves", "tool", "length")}
            pose, is_whole = self._pose_at(path_time), bool(path_time >= segment.end - 1e-9)
            self._cell.record(
                "move", time, start=start, move=segment.kind, pose=pose, is_whole=is_whole, **values
            )

    def _record_event(self, time: float, q: Array) -> None:
        event, self._recorded = self.leg.events[self._recorded], self._recorded + 1
        pose = tool_poses(self.leg.plan.limits.geometry, q)[0].tolist()
        wanted = self.moving_point(event.time, time) or self._pose_at(event.time)
        segment = self._segment_at(max(event.time - 2e-3, 0.0))
        self._cell.record(
            "event",
            time,
            event=event_values(event),
            pose=pose,
            error=math.dist(pose[:3], wanted[:3]),
            target=segment.target.name if segment else "",
            tool=segment.tool if segment else REST,
            has_moved=event.time > 0 or not self.leg.plan.program.steps[0].events,
        )

    def _segment_at(self, path_time: float) -> Segment | None:
        begun = bisect.bisect(self.leg.segments, path_time, key=lambda segment: segment.start)
        return self.leg.segments[max(begun - 1, 0)] if self.leg.segments else None

    def _pose_at(self, path_time: float) -> Vector:
        q = self.leg.joints.at(np.array([path_time])).position
        return tuple(tool_poses(self.leg.plan.limits.geometry, q)[0].tolist())
