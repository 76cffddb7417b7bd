"""Everything that the files of one command are made from."""

from __future__ import annotations

from dataclasses import dataclass

from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import Array
from scara_control.planning.planner import Plan
from scara_control.reports.tracking import Tracking
from scara_control.simulation.experiment import Experiment
from scara_control.simulation.log import RunLog
from scara_control.simulation.motion import Motion
from scara_control.trajectory import Trajectory


@dataclass(frozen=True)
class Outcome:
    """A plan, or a run of it. For a plan alone ``log`` is None, and ``tracking`` is the CLIK's."""

    experiment: Experiment
    plan: Plan
    task: Trajectory
    joints: Trajectory
    # None for a robot that has kinematics alone.
    effort: Array | None
    clik: Tracking
    tracking: Tracking
    log: RunLog | None
    notes: tuple[str, ...]

    @staticmethod
    def of(experiment: Experiment, motion: Motion, log: RunLog | None = None) -> Outcome:
        robot = experiment.robot
        joints = log.joints if log else motion.joints
        task = log.task if log else motion.plan.task.held_over(joints.time)
        clik = Tracking.of(robot.geometry, task, joints.position)
        if log:
            effort: Array | None = log.effort
            tracking = Tracking.of(robot.geometry, task, log.position)
        else:
            dynamics = robot.known_dynamics(experiment.assumed_payload)
            effort = None if dynamics is None else efforts(dynamics, *joints.arrays[1:])
            tracking = clik
        notes = (*robot.remarks, *motion.notes)
        return Outcome(experiment, motion.plan, task, joints, effort, clik, tracking, log, notes)

    @property
    def title(self) -> str:
        if self.log is None:
            how = "planned"
        elif self.log.timing is None:
            how = "simulated offline"
        else:
            how = f"run over ROS 2 in {self.log.timing.mode}"
        return f"{self.plan.program.name} on {self.experiment.robot.name}, {how}"
