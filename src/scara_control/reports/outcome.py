"""Everything that the files of one command are made from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from experiment_io.results import how_run
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.motion import Motion
from scara_control.model.kinematics import Array
from scara_control.model.limits import needed_efforts
from scara_control.model.trajectory import Trajectory
from scara_control.reports.tracking import Tracking
from scara_control.reports.usage import Usage
from scara_control.timing.plan import Plan


@dataclass(frozen=True)
class Outcome:
    """A plan, or a run of it. For a plan alone ``log`` is None, and ``tracking`` is the CLIK's."""

    experiment: Experiment
    plan: Plan
    task: Trajectory
    joints: Trajectory
    # None for a robot that has kinematics alone, or a driver that reports no efforts.
    effort: Array | None
    clik: Tracking
    tracking: Tracking
    log: RunLog | None
    notes: tuple[str, ...]
    # Of the plan, whatever became of it.
    usage: Usage

    @staticmethod
    def of(experiment: Experiment, motion: Motion, log: RunLog | None = None) -> Outcome:
        robot = experiment.robot
        joints = log.joints if log else motion.joints
        task = log.task if log else motion.plan.task.held_over(joints.time)
        clik = Tracking.of(robot.geometry, task, joints.position)
        dynamics = robot.known_dynamics(experiment.assumed_payload)
        effort = needed_efforts(robot, dynamics, motion.joints, motion.events) if dynamics else None
        # The plan's robot has the effort limits that are left after the reserve.
        usage, tracking = Usage.of(motion.plan.timeline.path.robot, motion.joints, effort), clik
        if log:
            effort = log.effort if log.effort_known else None
            tracking = Tracking.of(robot.geometry, task, log.position)
        notes = (*robot.remarks, *motion.notes)
        return Outcome(
            experiment, motion.plan, task, joints, effort, clik, tracking, log, notes, usage
        )

    @cached_property
    def marked_plan(self) -> Plan | None:
        """The plan, unless an override or a stop has made its times differ from the run's."""
        time, poses = self.plan.task.arrays[:2]
        planned = [np.interp(self.task.time, time, column) for column in poses.T[:3]]
        return self.plan if np.allclose(self.task.position.T[:3], planned, 0, 1e-4) else None

    def rms_effort(self, effort: Array) -> Array:
        """Return the root mean square over the cycle, in which each row holds until the next."""
        time = self.joints.time
        spans = np.diff(np.minimum(time, self.plan.cycle_time) if self.marked_plan else time)
        return np.asarray(np.sqrt(spans @ effort[:-1] ** 2 / max(spans.sum(), 1e-9)))

    @property
    def title(self) -> str:
        if self.log is None:
            how = "planned"
        else:
            how = "run on a driver" if "driver" in self.log.figures else how_run(self.log.timing)
        return f"{self.plan.program.name} on {self.experiment.robot.name}, {how}"
