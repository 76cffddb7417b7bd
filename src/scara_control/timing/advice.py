"""What would make a move fit that is too fast. Each change is tried before it is named."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from experiment_io.errors import ScaraControlError
from scara_control.model.limits import at_time, check_rates
from scara_control.model.units import SECONDS, Unit
from scara_control.paths.route import Route
from scara_control.programs.steps import STOP
from scara_control.timing.constraints import RateError, rate_unit
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.schedule import Schedule
from scara_control.timing.scheduler import Timing, time_route

_LONGEST_STRETCH = 256.0
_MOST_SAMPLES, _MOST_NEIGHBOURS, _DIGITS = 50_000, 4, 3
_UNSTATED = dict.fromkeys(("acceleration", "yaw_acceleration", "jerk"), math.inf)


def limit_advice(
    route: Route, schedule: Schedule, limits: JointLimits, timing: Timing, time: float
) -> str:
    """Return what to change in the move that passes a joint's limit at ``time``."""
    # In an overlap either move may be the one to change; the later one is named in the message.
    last = int(schedule.move_at(np.array(time)))
    overlapped = time < schedule.start[last] + schedule.timeline.overlap[last - 1]
    moves = (last, last - 1)[: 1 + overlapped]
    timed = [i for i in moves if route.moves[i].duration is not None and not route.still[i]]
    if timing.fastest or not timed:
        return ""
    for index in timed:
        trial = _Trial(route, index, limits, timing)
        # Stretched far enough, a move's ramp becomes too short to reach into the overlap. That
        # fits, but is no help.
        if duration := trial.shortest(most=4.0 if overlapped else _LONGEST_STRETCH):
            return f"{trial.name} would fit in {duration:g} s, not {trial.duration:g} s"
    trial = _Trial(route, timed[0], limits, timing)
    if overlapped and trial.fits(rounded=False):
        early = route.via[last - 1] == "anticipation"
        return f"{trial.name} would fit {'without anticipation' if early else 'between stops'}"
    return trial.last_resort()


def rate_advice(route: Route, limits: JointLimits, timing: Timing, error: RateError) -> str:
    """Return what to change in a move whose stated time and stated rate do not go together."""
    trial, units = _Trial(route, error.move, limits, timing), route.posture.units
    unit = rate_unit(units.angle if error.key == "yaw_acceleration" else units.length, error.key)
    rate, ways = unit.rounded(error.needs, 1), []
    if trial.fits(**{error.key: rate}):  # type: ignore[arg-type]
        ways.append(f"with {unit.text(rate)}")
    if duration := trial.shortest():
        ways.append(f"in {duration:g} s")
    return f"{trial.name} would fit {', or '.join(ways)}" if ways else trial.last_resort()


class _Trial:
    """One move with the neighbours that it runs into, planned again with changes."""

    def __init__(self, route: Route, index: int, limits: JointLimits, timing: Timing) -> None:
        self._route, self._index, self._limits, self._timing = route, index, limits, timing
        self._move = route.moves[index]
        self.name, self.duration = f"the move {self._move.title}", self._move.duration or 0.0

    def fits(self, duration: float = 0.0, rounded: bool = True, **rates: Any) -> bool:
        route, index, limits = self._route, self._index, self._limits
        first = last = index
        while rounded and route.via[first - 1] != "stop" and index - first < _MOST_NEIGHBOURS:
            first -= 1
        while rounded and route.via[last] != "stop" and last - index < _MOST_NEIGHBOURS:
            last += 1
        moves, own = list(route.moves[first : last + 1]), index - first
        step = self._move.step
        moves[own] = dataclasses.replace(
            self._move,
            step=dataclasses.replace(step, style=dataclasses.replace(step.style, **rates)),
            duration=duration or self._move.duration,
            via=self._move.via if rounded else STOP,
        )
        earlier = route.events(np.where(np.arange(len(route)) < first, 0.0, 1.0))
        start = dataclasses.replace(route.first, events=tuple(e for e in earlier if not e.time))
        seconds = sum(move.duration or 0.0 for move in moves)
        timing = Timing(max(self._timing.period_ns, int(seconds * 1e9 / _MOST_SAMPLES)))
        try:
            part = Route(route.posture, moves, start, route.turns)
            schedule, (_, joints, _, _), _ = time_route(part, limits, timing)
            low, high = np.searchsorted(joints.time, (schedule.start[own], schedule.end[own]))
            rows = joints[max(low - 1, 0) : high + 1]
            check_rates(limits.robot, limits.dynamics, rows, at_time, schedule.events())
        except ScaraControlError:
            return False
        return True

    def last_resort(self) -> str:
        unit = rate_unit(self._route.posture.units.length, "acceleration")
        if acceleration := self._hardest(unit):
            return f"{self.name} would fit with an acceleration of {unit.text(acceleration)}"
        if duration := self.shortest(rounded=False, **_UNSTATED):
            return (
                f"{self.name} would fit in {duration:g} s without accelerations or rounded corners"
            )
        return "no slower timing of that move was found to fit"

    def shortest(
        self, rounded: bool = True, most: float = _LONGEST_STRETCH, **rates: Any
    ) -> float | None:
        def fits(duration: float) -> bool:
            return self.fits(duration, rounded, **rates)

        short = self.duration
        while not fits(longer := SECONDS.rounded(2 * short, 1, _DIGITS)):
            short = longer
            if not 0 < short < most * self.duration:
                return None
        return _bisect(fits, longer, short, SECONDS)

    def _hardest(self, unit: Unit) -> float | None:
        def fits(value: float) -> bool:
            return self.fits(acceleration=value)

        acceleration = self._move.step.style.acceleration
        if math.isinf(acceleration) or self._move.in_joints or not self.duration:
            return None
        least = 4 * self._route.shapes.length[self._index] / self.duration**2
        # The gentlest ramps have the highest peak speed, so what fits may lie anywhere between.
        for value in np.geomspace(acceleration, max(least, 1e-3), 24)[1:].tolist():
            if fits(value := unit.rounded(value, 1, _DIGITS)):
                return _bisect(fits, value, acceleration, unit)
        return None


def _bisect(fits: Callable[[float], bool], good: float, bad: float, unit: Unit) -> float:
    """Return the value nearest to ``bad`` that fits, with few digits in its ``unit``."""
    for _ in range(20):
        middle = float(unit.number((good + bad) / 2, _DIGITS)) / unit.scale
        if not min(good, bad) * (1 + 1e-9) < middle < max(good, bad) * (1 - 1e-9):
            break
        good, bad = (middle, bad) if fits(middle) else (good, middle)
    return good
