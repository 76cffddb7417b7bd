"""Everything that the files of one command are made from."""

from __future__ import annotations

from dataclasses import dataclass

from scara_control.model.kinematics import Array
from scara_control.planning.planner import Plan
from scara_control.reports.tracking import Tracking
from scara_control.simulation.experiment import Experiment, Motion
from scara_control.simulation.log import RunLog
from scara_control.trajectory import Trajectory


@dataclass(frozen=True)
class Outcome:
    """A plan, or a run of it. For a plan alone ``log`` is None, and ``tracking`` is the CLIK's."""

    experiment: Experiment
    plan: Plan
    task: Trajectory
    joints: Trajectory
    effort: Array
    clik: Tracking
    tracking: Tracking
    log: RunLog | None

    @staticmethod
    def of_plan(experiment: Experiment, motion: Motion) -> Outcome:
        task = motion.plan.task.held_over(motion.joints.time)
        clik = Tracking.of(experiment.robot.geometry, task, motion.joints.position)
        return Outcome(
            experiment, motion.plan, task, motion.joints, motion.effort, clik, clik, None
        )

    @staticmethod
    def of_run(experiment: Experiment, plan: Plan, log: RunLog) -> Outcome:
        geometry = experiment.robot.geometry
        clik = Tracking.of(geometry, log.task, log.joints.position)
        tracking = Tracking.of(geometry, log.task, log.position)
        return Outcome(experiment, plan, log.task, log.joints, log.effort, clik, tracking, log)

    @property
    def title(self) -> str:
        if self.log is None:
            how = "planned"
        elif self.log.timing is None:
            how = "simulated offline"
        else:
            how = f"run over ROS 2 in {self.log.timing.mode}"
        return f"{self.plan.program.name} on {self.experiment.robot.name}, {how}"
