"""What would make a move fit that is too fast. Each piece of advice has been tried on the move."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from experiment_io.errors import LimitError, ScaraControlError
from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import Vector
from scara_control.planning.limits import at_time, check_rates
from scara_control.planning.planner import Plan, Segment, plan_program
from scara_control.planning.posture import Posture
from scara_control.planning.trapezoid import least_acceleration

_LONGEST_STRETCH = 1000.0
_MOST_SAMPLES = 50_000


def advise(
    plan: Plan, posture: Posture, dynamics: Vector | None, error: LimitError, period_ns: int
) -> str:
    """Return what to change in the move at the time of ``error``, as the end of its message."""
    robot, program = posture.robot, plan.program
    if dynamics is not None:
        still = np.zeros((1, 4))
        role = robot.joint_names.index(error.joint)
        joint, weight = robot.joints[role], abs(efforts(dynamics, still, still, still)[0, role])
        if weight >= joint.effort_limit:
            return f"holding the load alone takes {weight:.4g} {joint.effort_unit}, so lighten it"

    # In a blend either move may be the one to change; the later one is named in the message.
    last = max(
        i for i, segment in enumerate(plan.segments) if i == 0 or segment.start <= error.time
    )
    blended = last > 0 and plan.segments[last - 1].end > error.time
    for index in (last, last - 1)[: 1 + blended]:
        trial = _Trial(plan, index, posture, dynamics, period_ns)
        # Stretched far enough, a move's ramp becomes too short to reach into the blend. That fits,
        # but is no help.
        if (duration := trial.shortest()) and not (
            blended and duration > 5 * trial.segment.duration
        ):
            return f"{trial.name} would fit in {duration:g} s, not {trial.segment.duration:g} s"
    trial = _Trial(plan, last, posture, dynamics, period_ns)
    if blended and trial.fits(anticipate=False):
        return f"{trial.name} would fit without anticipation"
    if program.acceleration and (acceleration := trial.hardest(program.acceleration)):
        return f"{trial.name} would fit with an acceleration of {acceleration:g} m/s²"
    plain = {"acceleration": None, "yaw_acceleration": None}
    if duration := trial.shortest(anticipate=False, **plain):
        return f"{trial.name} would fit in {duration:g} s without accelerations or anticipation"
    return "no slower timing of that move was found to fit"


class _Trial:
    """One move with its two neighbours, planned again with changes."""

    def __init__(
        self, plan: Plan, index: int, posture: Posture, dynamics: Vector | None, period_ns: int
    ) -> None:
        self.segment: Segment = plan.segments[index]
        self.name = f"the move from {self.segment.origin.name} to {self.segment.target.name}"
        self._program, self._posture, self._dynamics = plan.program, posture, dynamics
        self._period_ns = period_ns
        self._before = plan.program.waypoints[max(index - 1, 0) : index + 1]
        self._after = plan.program.waypoints[index + 1 : index + 3]

    def fits(self, duration: float = 0.0, anticipate: bool = True, **rates: float | None) -> bool:
        delay = duration - self.segment.duration if duration else 0.0
        before = self._before if anticipate and self._before[-1].anticipation else self._before[-1:]
        after = self._after if anticipate and self._after[0].anticipation else self._after[:1]
        points = (*before, *(dataclasses.replace(p, time=p.time + delay) for p in after))
        program = dataclasses.replace(self._program, waypoints=points, **rates)  # type: ignore[arg-type]
        period_ns = max(
            self._period_ns, int((points[-1].time - points[0].time) * 1e9 / _MOST_SAMPLES)
        )
        try:
            plan = plan_program(program, period_ns)
            own = plan.segments[len(before) - 1]
            first, last = np.searchsorted(plan.task.time, (own.start, own.end))
            joints = self._posture.follow(plan.task[max(first - 1, 0) : last + 1], str)
            check_rates(self._posture.robot, self._dynamics, joints, at_time)
        except ScaraControlError:
            return False
        return True

    def shortest(self, anticipate: bool = True, **rates: float | None) -> float | None:
        def fits(duration: float) -> bool:
            return self.fits(duration, anticipate, **rates)

        short = self.segment.duration
        while not fits(_rounded(2 * short)):
            short = _rounded(2 * short)
            if short > _LONGEST_STRETCH * self.segment.duration:
                return None
        return _bisect(fits, _rounded(2 * short), short)

    def hardest(self, acceleration: float) -> float | None:
        def fits(value: float) -> bool:
            return self.fits(acceleration=value)

        origin, target = self.segment.origin, self.segment.target
        least = least_acceleration(
            math.dist(origin.pose[:3], target.pose[:3]), self.segment.duration
        )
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
