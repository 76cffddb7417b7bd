"""What would make a refused move fit. Each piece of advice on timing has been tried on the move."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from experiment_io.errors import LimitError, ScaraControlError
from scara_control.model.kinematics import SLIDE, WRIST
from scara_control.model.limits import at_time, check_rates, needed_efforts
from scara_control.model.trajectory import Trajectory
from scara_control.paths.path import Path
from scara_control.programs.steps import STOP
from scara_control.timing.constraints import Drives
from scara_control.timing.plan import Plan, plan_path

_LONGEST_STRETCH = 1000.0
_MOST_SAMPLES = 50_000
_UNSTATED = dict.fromkeys(("acceleration", "yaw_acceleration", "jerk"), math.inf)


def range_advice(plan: Plan, error: LimitError) -> str:
    posture, move = plan.timeline.path.posture, plan.timeline.path.moves[_move_at(plan, error.time)]
    robot, g = posture.robot, move.tool.geometry
    role = robot.role_names.index(error.joint)
    if move.step.target.joints and move.in_joints:
        return "joint values go from base to tool, in m and rad unless the program has 'units'"
    if role == SLIDE:
        slide = robot.joints[SLIDE]
        ends = sorted(
            round(g.tool_z + g.slide_sign * q, 6) + 0.0 for q in (slide.lower, slide.upper)
        )
        return "keep {} from {:g} to {:g} m".format("xyz"[g.vertical], *ends)
    others = "" if posture.measured else "no other elbow side or whole turn fits either; "
    if role == WRIST:
        return f"{others}turn less, or the other way round"
    return f"{others}move the waypoint, or add one that leads the path around"


def advise(plan: Plan, drives: Drives, error: LimitError, period_ns: int) -> str:
    """Return what to change in the move at the time of ``error``, as the end of its message."""
    robot, moves = drives.robot, plan.timeline.path.moves
    if drives.dynamics is not None:
        still = Trajectory(np.array([error.time]), *np.zeros((3, 1, 4)))
        role = robot.role_names.index(error.joint)
        joint = robot.joints[role]
        weight = abs(needed_efforts(robot, drives.dynamics, still, plan.events).item(0, role))
        if weight + joint.coulomb_friction >= joint.effort_limit:
            friction = " and dry friction the rest" * (weight < joint.effort_limit)
            taken = f"{weight:.4g} {joint.effort_unit}{friction}"
            return f"holding the load alone takes {taken}, so lighten it"

    # In a blend either move may be the one to change; the later one is named in the message.
    last = _move_at(plan, error.time)
    blended = last > 0 and bool(plan.sampled.end[last - 1] > error.time)
    timed = [i for i in (last, last - 1)[: 1 + blended] if moves[i].duration is not None]
    if plan.fastest or not timed:
        return "give the move a lower speed_share, or keep it further from a singularity"
    for index in timed:
        trial = _Trial(plan, index, drives, period_ns)
        # Stretched far enough, a move's ramp becomes too short to reach into the blend. That fits,
        # but is no help.
        if (duration := trial.shortest()) and not (blended and duration > 5 * trial.duration):
            return f"{trial.name} would fit in {duration:g} s, not {trial.duration:g} s"
    trial = _Trial(plan, timed[0], drives, period_ns)
    if blended and trial.fits(rounded=False):
        early = moves[last - 1].via.kind == "anticipation"
        return f"{trial.name} would fit {'without anticipation' if early else 'between stops'}"
    if acceleration := trial.hardest():
        return f"{trial.name} would fit with an acceleration of {acceleration:g} m/s²"
    if duration := trial.shortest(rounded=False, **_UNSTATED):
        return f"{trial.name} would fit in {duration:g} s without accelerations or rounded corners"
    return "no slower timing of that move was found to fit"


def _move_at(plan: Plan, time: float) -> int:
    return max(int(np.searchsorted(plan.sampled.start, time, side="right")) - 1, 0)


class _Trial:
    """One move with the neighbours that it blends with, planned again with changes."""

    def __init__(self, plan: Plan, index: int, drives: Drives, period_ns: int) -> None:
        self._plan, self._index, self._drives, self._period_ns = plan, index, drives, period_ns
        self._path = plan.timeline.path
        self._move = self._path.moves[index]
        self.name, self.duration = f"the move {self._move.title}", self._move.duration or 0.0

    def fits(self, duration: float = 0.0, rounded: bool = True, **rates: Any) -> bool:
        path, index, overlap = self._path, self._index, self._plan.timeline.overlap
        first = index - bool(rounded and overlap[index - 1])
        moves = []
        for move in path.moves[first : index + 1 + bool(rounded and overlap[index])]:
            step = dataclasses.replace(
                move.step, style=dataclasses.replace(move.step.style, **rates)
            )
            time = duration if duration and move is self._move else move.duration
            via = move.via if rounded else STOP
            moves.append(dataclasses.replace(move, step=step, duration=time, via=via))
        earlier = path.events(np.where(np.arange(len(path)) < first, 0.0, 1.0))
        start = dataclasses.replace(path.first, events=tuple(e for e in earlier if not e.time))
        seconds = sum(move.duration or 0.0 for move in moves)
        period_ns = max(self._period_ns, int(seconds * 1e9 / _MOST_SAMPLES))
        try:
            part = Path(path.posture, moves, start, path.turns)
            plan = plan_path(self._plan.program, part, self._drives, period_ns)
            _, joints, events, starts, ends = plan.sampled
            low, high = np.searchsorted(joints.time, (starts[index - first], ends[index - first]))
            own = joints[max(low - 1, 0) : high + 1]
            check_rates(self._drives.robot, self._drives.dynamics, own, at_time, events)
        except ScaraControlError:
            return False
        return True

    def shortest(self, rounded: bool = True, **rates: Any) -> float | None:
        def fits(duration: float) -> bool:
            return self.fits(duration, rounded, **rates)

        short = self.duration
        while not fits(_rounded(2 * short)):
            short = _rounded(2 * short)
            if not 0 < short <= _LONGEST_STRETCH * self.duration:
                return None
        return _bisect(fits, _rounded(2 * short), short)

    def hardest(self) -> float | None:
        def fits(value: float) -> bool:
            return self.fits(acceleration=value)

        acceleration = self._move.step.style.acceleration
        if math.isinf(acceleration) or self._move.in_joints or not self.duration:
            return None
        least = 4 * self._path.shapes.length[self._index] / self.duration**2
        # The gentlest ramps have the highest peak speed, so what fits may lie anywhere between.
        for value in np.geomspace(acceleration, max(least, 1e-3), 24)[1:].tolist():
            if fits(_rounded(value)):
                return _bisect(fits, _rounded(value), acceleration)
        return None


def _bisect(fits: Callable[[float], bool], good: float, bad: float) -> float:
    """Return the value nearest to ``bad`` that fits, in three digits."""
    for _ in range(20):
        middle = _rounded((good + bad) / 2)
        if not min(good, bad) < middle < max(good, bad):
            break
        good, bad = (middle, bad) if fits(middle) else (good, middle)
    return good


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
