"""A new target in mid-move: a motion that takes over from the running one, at a stated time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scara_control.control.reference import Reference
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, prepare_motion
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.programs.program import Program


@dataclass(frozen=True)
class Splice:
    """``motion`` has its own times, which count from ``time`` seconds of the running motion."""

    time: float
    motion: Motion

    @property
    def joints(self) -> Trajectory:
        return self._later(self.motion.joints)

    @property
    def task(self) -> Trajectory:
        return self._later(self.motion.plan.task.held_over(self.motion.joints.time))

    @property
    def events(self) -> tuple[Event, ...]:
        return tuple(replace(e, time=round(e.time + self.time, 9)) for e in self.motion.events)

    def _later(self, points: Trajectory) -> Trajectory:
        # In whole nanoseconds, as a message has them.
        return replace(points, time=np.rint((points.time + self.time) * 1e9) / 1e9)


def plan_splice(
    experiment: Experiment, running: Reference, load: Load, time: float, program: Program
) -> Splice:
    """Plan ``program`` from the first setpoint of ``running`` at or after ``time``.

    ``load`` is what the arm carries by then. Past the end, the program starts from rest there.
    """
    near = running.between(time, time)
    row = min(int(np.searchsorted(near.time, time - 1e-10)), len(near) - 1)
    time = float(near.time[row])
    q, v, a = (tuple(values[0].tolist()) for values in running.at(np.array([time])).arrays[1:])
    return Splice(time, prepare_motion(experiment, program, measured=q, moving=(v, a), load=load))


def splice_lead(is_servoed: bool) -> float:
    """Return how far ahead a splice is planned at first, in s. A driver is committed in steps."""
    return 0.12 if is_servoed else 0.043


def load_at(load: Load, events: Sequence[Event], time: float) -> Load:
    """Return what an arm that set off with ``load`` is taken to carry just before ``time``."""
    return next((e.assumed for e in reversed(events) if e.assumed and e.time < time), load)


def spliced_task(task: Trajectory, splices: Sequence[Splice]) -> Trajectory:
    """Return the task setpoints that result when each splice takes over in turn."""
    for splice in splices:
        new, kept = splice.task, task[: int(np.searchsorted(task.time, splice.time)) + 1]
        # The new yaw is the same heading, but need not be in the same turn.
        turns = kept.position[-1, 3] - new.position[0, 3]
        task = Trajectory.join([kept, replace(new, position=new.position + (0, 0, 0, turns))])
    return task
