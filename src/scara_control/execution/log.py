"""What happened in a closed-loop run, a row per tick."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from experiment_io.timing import LoopTiming
from scara_control.execution.journal import Entry
from scara_control.model.kinematics import Array, Vector
from scara_control.model.load import Event
from scara_control.model.trajectory import Trajectory


class PartTrack(NamedTuple):
    """A simulated part. ``rows`` are t and the pose of the middle of its top, while it is there."""

    size: Vector
    is_good: bool
    rows: Array


@dataclass(frozen=True)
class RunLog:
    """All arrays have a row per tick, and the plant's have a column for each real joint.

    ``effort`` is applied from its row to the next.
    """

    task: Trajectory
    joints: Trajectory
    position: Array
    velocity: Array
    effort: Array
    # The time of the plan that each row had reached.
    path_time: Array
    # The events that happened, each with the time of the log at which it did.
    events: tuple[Event, ...]
    timing: LoopTiming | None = None
    # Why the run ended before its motion did, if so.
    fault: str | None = None
    # False where a driver reports no efforts; ``effort`` is then 0.
    effort_known: bool = True
    # On a trajectory driver: how far the arm typically was behind its command, in s, and each
    # row's distance from the planned path, in m.
    lag: float | None = None
    path_error: Array | None = None
    # What only some runs have: more columns, entries of the summary, and labelled lines.
    columns: dict[str, Array] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)

    @property
    def was_retargeted(self) -> bool:
        """Whether a new target took over. ``path_time`` then stays where the plan was left."""
        return "new_targets_s" in self.figures

    # Of a program that reacts: what it did, at the log's times, and its simulated parts.
    journal: tuple[Entry, ...] = ()
    parts: tuple[PartTrack, ...] = ()
