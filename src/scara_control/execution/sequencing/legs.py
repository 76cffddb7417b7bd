"""A leg is one checked motion of a run. A loop has the same legs again and again."""

import functools
from dataclasses import dataclass, replace

from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, prepare_motion
from scara_control.model.kinematics import Vector
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.programs.program import Program
from scara_control.timing.plan import Plan, Segment

_KEPT_LEGS, _LONGEST_KEPT = 128, 50


@dataclass(frozen=True)
class Leg:
    """``plan`` is what it was made from. The times of the others are those of ``joints``."""

    plan: Plan
    joints: Trajectory
    events: tuple[Event, ...]
    segments: tuple[Segment, ...]
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(motion: Motion) -> "Leg":
        return Leg(motion.plan, motion.joints, motion.events, motion.plan.segments, motion.notes)

    @property
    def duration(self) -> float:
        return float(self.joints.time[-1])

    @property
    def end(self) -> Vector:
        return tuple(self.joints.position[-1].tolist())

    def later(self, seconds: float) -> "Leg":
        """Return it with all times shifted, in whole nanoseconds as a message has them."""
        joints = replace(self.joints, time=((self.joints.time + seconds) * 1e9).round() / 1e9)
        events = (replace(e, time=round(e.time + seconds, 9)) for e in self.events)
        moves = (replace(s, start=s.start + seconds, end=s.end + seconds) for s in self.segments)
        return replace(self, joints=joints, events=tuple(events), segments=tuple(moves))


class LegPlanner:
    """Plans the stretches of one program."""

    def __init__(self, experiment: Experiment, closed_loop: bool = True) -> None:
        self.experiment, self.closed_loop = experiment, closed_loop
        self._kept = functools.lru_cache(_KEPT_LEGS)(self._plan)

    def plan(self, stretch: Program, q: Vector | None, load: Load) -> Leg:
        """``q`` is where the arm rests, or None if it may be put at the start."""
        if len(stretch.steps) > _LONGEST_KEPT:
            return self._plan(stretch, q, load)
        return self._kept(stretch, q and tuple(round(value, 7) for value in q), load)

    def _plan(self, stretch: Program, q: Vector | None, load: Load) -> Leg:
        experiment, closed = self.experiment, self.closed_loop
        return Leg.of(
            prepare_motion(experiment, stretch, closed_loop=closed, measured=q, load=load)
        )


def load_after(load: Load, events: tuple[Event, ...]) -> Load:
    return next((event.assumed for event in reversed(events) if event.assumed), load)
