"""A timed path at every tick."""

import dataclasses
import math
from collections.abc import Iterable
from typing import NamedTuple

from scara_control.model.kinematics import Array
from scara_control.model.load import Event
from scara_control.model.trajectory import Trajectory


class Sampled(NamedTuple):
    task: Trajectory
    joints: Trajectory
    events: tuple[Event, ...]
    # Of each move.
    start: Array
    end: Array


def on_ticks(events: Iterable[Event], period_ns: int) -> tuple[Event, ...]:
    """Return the events at the ticks on which they happen, so that no rounding can shift one."""

    def tick(time: float) -> float:
        return math.ceil(time * 1e9 / period_ns - 1e-6) * period_ns / 1e9

    return tuple(dataclasses.replace(event, time=tick(event.time)) for event in events)
