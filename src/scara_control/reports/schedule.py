"""When each move and event comes: in a plan, or as it really went in a run."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from scara_control.execution.log import RunLog
from scara_control.model.kinematics import Array
from scara_control.model.load import Event
from scara_control.timing.plan import Plan, Segment, Waypoint

_ROUNDING, _RESTING = 1e-9, 1e-6


@dataclass(frozen=True)
class Schedule:
    """Times are those of the table. A run has only the moves that it began."""

    segments: tuple[Segment, ...]
    # How many of them were completed. Any others end where the run stopped.
    completed: int
    events: tuple[Event, ...]
    via_misses: list[tuple[Waypoint, float]]
    # None for a run that did not get to the end.
    motion_time: float | None
    cycle_time: float | None
    # When the cycle began. A driver sets off a moment after its log begins.
    start_time: float = 0.0

    @staticmethod
    def planned(plan: Plan) -> Schedule:
        times = plan.motion_time, plan.cycle_time
        return Schedule(plan.segments, len(plan.segments), plan.events, plan.via_misses, *times)

    @staticmethod
    def as_run(plan: Plan, log: RunLog) -> Schedule:
        time, path_time = log.joints.time, np.maximum.accumulate(log.path_time)
        spans = np.array([(segment.start, segment.end) for segment in plan.segments])
        # A move that waits at its start has not begun, and one that waits at its end is over.
        starts = -_first_reached(-time[::-1], -path_time[::-1], -spans[:, 0])
        ends = _first_reached(time, path_time, spans[:, 1])
        begun, completed = len(spans), len(spans)
        first, motion_time, cycle_time = float(starts[0]) + 0.0, None, None
        if log.fault or log.was_retargeted:
            begun = int(np.count_nonzero(spans[:, 0] < path_time[-1] - _ROUNDING))
            completed = int(np.count_nonzero(spans[:begun, 1] <= path_time[-1] + _ROUNDING))
        if log.was_retargeted and not log.fault:
            moving = np.flatnonzero(np.abs(log.joints.velocity).max(axis=1) > _RESTING)
            motion_time = float(time[min(moving.max(initial=-1) + 1, len(time) - 1)])
            cycle_time = float(time[-1]) - first
        elif not log.fault:
            planned = np.array([plan.motion_time, plan.cycle_time])
            motion_time, end = _first_reached(time, path_time, planned).tolist()
            cycle_time = round(end - first, 9)
        segments = tuple(
            replace(segment, start=min(start, end) + 0.0, end=end)
            for segment, start, end in zip(
                plan.segments[:begun], starts.tolist(), ends.tolist(), strict=False
            )
        )
        misses = plan.via_misses[:completed]
        return Schedule(segments, completed, log.events, misses, motion_time, cycle_time, first)


def _first_reached(time: Array, path_time: Array, wanted: Array) -> Array:
    """Return when the rising ``path_time`` first got to each ``wanted``, or else to its last."""
    wanted = np.minimum(wanted, path_time[-1])
    after = np.searchsorted(path_time, wanted - _ROUNDING)
    before = np.maximum(after - 1, 0)
    early = (path_time[after] - wanted) / np.maximum(path_time[after] - path_time[before], 1e-12)
    return np.asarray(time[after] - np.clip(early, 0, 1) * (time[after] - time[before])).round(9)
