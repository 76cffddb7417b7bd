"""Where a run was stopped, and the way onto its path again.

A bookmark names a stretch by all that its plan depends on. Planning that again gives the same
path, so a time on it and a count of its events say what has been done.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from experiment_io.errors import InputError, LimitError, RefusedError
from scara_control.execution.journal import load_of
from scara_control.execution.sequencing.legs import Leg
from scara_control.execution.sequencing.stretches import State
from scara_control.model.kinematics import Array, Vector
from scara_control.model.limits import check_rates
from scara_control.model.load import Load
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.programs.program import Program

BOOKMARK_FORMAT = 1
# The seconds over which a resumed motion gathers speed, and the rate that it reaches, in turn.
_RAMPS = ((0.5, 1.0), (1.0, 0.9), (2.0, 0.7), (3.0, 0.4))


class Restart(NamedTuple):
    """A leg that sets off from rest at its time ``path_time``, with ``events`` behind it."""

    path_time: float = 0.0
    events: int = 0
    ramp: float = 1e-9
    rate: float = 1.0

    def clock(self, time: Array) -> Array:
        """Return the leg's own time and its two derivatives."""
        u = np.minimum(time / self.ramp, 1.0)
        way = self.ramp * (u**3 - u**4 / 2) + np.maximum(time - self.ramp, 0.0)
        rates = u * u * (3 - 2 * u), 6 * u * (1 - u) / self.ramp
        return np.array([self.path_time + self.rate * way, *(self.rate * x for x in rates)])


@dataclass
class Bookmark:
    """The stretch at ``state`` began with the arm at rest at ``q``, carrying ``load``."""

    program: Program
    state: State
    q: Vector
    load: Load
    # The stamp of the motion that runs the stretch, if one does, and its planned duration.
    motion: int | None = None
    duration: float = 0.0
    restart: Restart = field(default_factory=Restart)
    # How far that motion has got.
    time: float = 0.0
    events: int = 0
    # The planner has heard of this many events. If it died, the outputs of later ones were not set.
    heard: int = 0
    # A ride cannot be made again. It has the state and the load to go on with after each event.
    ride: Sequence[tuple[State, Load]] | None = None
    # What the operator is told, and what a recovery puts back.
    move: str = ""
    place: str = ""
    load_now: Load = Load(0.0)  # noqa: RUF009
    outputs: Mapping[str, bool] = field(default_factory=dict)

    def advance(self, motion: int | None, time: float, events: int) -> None:
        """News may come late, so it never goes back."""
        if motion is not None and motion == self.motion:
            self.time, self.events = max(self.time, time), max(self.events, events)

    def without_ride(self) -> Bookmark:
        if self.ride is None:
            return self
        state, load = self.ride[self.events - 1] if self.events else (self.state, self.load)
        return replace(self, state=state, load=load, load_now=load, motion=None, ride=None)

    def rest_of(self, leg: Leg, robot: Robot, period_ns: int) -> tuple[Leg, Restart]:
        """Return what is left of ``leg``, which is the stretch planned again, from rest to rest."""
        if abs(leg.plan.task.time[-1] - self.duration) > 2 * period_ns / 1e9:
            cause = "the robot, the cell or the settings have changed since the stop"
            raise RefusedError(f"{self.place}: {cause}, so the path is no longer the same")
        heard, done = (self.restart.events + count for count in (self.heard, self.events))
        done = next((n for n in range(heard, done) if leg.events[n].outputs), done)
        first = float(self.restart.clock(np.array(self.time))[0])
        first = max([first, *(event.time for event in leg.events[:done])])
        first = min([first, leg.duration, *(event.time for event in leg.events[done:])])
        load = next((e.assumed for e in reversed(leg.events[:done]) if e.assumed), self.load)
        for ramp, rate in _RAMPS:
            restart = Restart(first, done, ramp, rate)
            rest = _restarted(leg, restart, period_ns)
            try:
                dynamics = robot.known_dynamics(load)
                check_rates(
                    robot, dynamics, rest.joints, leg.plan.locate, rest.events, with_jerk=False
                )
            except LimitError:
                if (ramp, rate) == _RAMPS[-1]:
                    raise
            else:
                break
        return rest, restart

    def describe(self) -> dict[str, str]:
        values = {"program": self.program.name, "move": self.move, "place": self.place}
        values["load_kg"] = f"{self.load_now.mass:g}"
        values |= {f"output.{name}": str(on).lower() for name, on in self.outputs.items()}
        counters = self.state.counters.items()
        return values | {f"counter.{name}": str(n) for name, n in counters if " " not in name}

    def to_json(self) -> str:
        """The program is not in it."""
        values = {key: value for key, value in vars(self).items() if key != "program"}
        return json.dumps({"format": BOOKMARK_FORMAT, **values}, default=asdict)

    @staticmethod
    def from_json(text: str, program: Program, source: str) -> Bookmark:
        try:
            values: dict[str, Any] = json.loads(text)
            if values.pop("format") != BOOKMARK_FORMAT:
                raise ValueError
            values["state"] = _state_of(values["state"])
            if values["ride"] is not None:
                values["ride"] = [(_state_of(s), load_of(load)) for s, load in values["ride"]]
            values |= {key: load_of(values[key]) for key in ("load", "load_now")}
            values |= {"q": tuple(values["q"]), "restart": Restart(*values["restart"])}
            return Bookmark(program, **values)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(source, f"is not a bookmark of format {BOOKMARK_FORMAT}") from None


def _state_of(values: Mapping[str, Any]) -> State:
    state = State(**values)
    return replace(state, points={name: tuple(pose) for name, pose in state.points.items()})


def _restarted(leg: Leg, restart: Restart, period_ns: int) -> Leg:
    seconds = (leg.duration - restart.path_time) / restart.rate + restart.ramp
    time = tick_times(int(seconds * 1e9 / period_ns) + 3, period_ns)
    own, rate, slope = restart.clock(time)
    rows = slice(max(int(np.searchsorted(own, leg.duration - 1e-9)), 1) + 1)
    time, own, rate, slope = time[rows], own[rows], rate[rows, None], slope[rows, None]
    _, q, v, a = leg.joints.at(own).arrays

    def when(path_time: float) -> float:
        return float(time[min(int(np.searchsorted(own, path_time - 1e-9)), len(time) - 1)])

    return replace(
        leg,
        joints=Trajectory(time, q, rate * v, rate**2 * a + slope * v),
        events=tuple(replace(e, time=when(e.time)) for e in leg.events[restart.events :]),
        segments=tuple(
            replace(segment, start=when(segment.start), end=when(segment.end))
            for segment in leg.segments
            if segment.end >= restart.path_time
        ),
    )
