"""Everything that the files of one command are made from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from experiment_io.timing import how_run
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.motion import Motion
from scara_control.execution.sequencing.joined import JoinedPlan, as_run
from scara_control.model.dynamics import coriolis_matrices
from scara_control.model.kinematics import Array, plane_order
from scara_control.model.limits import loads_along, needed_efforts
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Indices
from scara_control.reports.schedule import Schedule
from scara_control.reports.tracking import Tracking
from scara_control.reports.usage import Usage
from scara_control.timing.plan import Plan, Segment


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
    schedule: Schedule
    # Of the setpoints that were followed, which an override or a stop makes slower than the plan's.
    usage: Usage
    # Whether the run used nodes that were already there, with settings of their own.
    attached: bool = False

    @staticmethod
    def of(
        experiment: Experiment, motion: Motion, log: RunLog | None = None, attached: bool = False
    ) -> Outcome:
        robot, plan = experiment.robot, motion.plan
        if log and isinstance(plan, JoinedPlan):
            plan = as_run(plan, log.task, log.journal)
        joints = log.joints if log else motion.joints
        task = log.task if log else plan.task.held_over(joints.time)
        schedule = Schedule.as_run(plan, log) if log else Schedule.planned(plan)
        clik = tracking = Tracking.of(robot.geometry, task, joints.position)
        if log and plan.uncorrected_task is not None and not log.was_retargeted:
            # The log has the program's own path. The correction is no error of the CLIK.
            corrected, own = (each.at(log.path_time) for each in (plan.task, plan.uncorrected_task))
            commanded = replace(task, position=task.position + corrected.position - own.position)
            clik = Tracking.of(robot.geometry, commanded, joints.position)
        dynamics = robot.known_dynamics(experiment.assumed_payload)
        effort = needed_efforts(robot, dynamics, joints, schedule.events) if dynamics else None
        usage = Usage.of(robot, plan.limits, joints, effort)
        if log:
            effort = log.effort if log.effort_known else None
            tracking = Tracking.of(robot.geometry, task, log.position)
        notes = (*robot.remarks, *motion.notes)
        curves = task, joints, effort, clik, tracking
        return Outcome(experiment, plan, *curves, log, notes, schedule, usage, attached)

    def coriolis(self, stride: int = 1) -> Array | None:
        """Return the Coriolis matrix at the setpoints, from base to tool, with the assumed load."""
        robot, (time, q, v, _) = self.experiment.robot, self.joints[::stride].arrays
        dynamics = robot.known_dynamics(self.experiment.assumed_payload)
        if dynamics is None:
            return None
        matrices = np.empty((len(time), 4, 4))
        for loaded, rows in loads_along(robot, dynamics, time, self.schedule.events):
            matrices[rows] = coriolis_matrices(loaded, q[rows], v[rows])
        return matrices[:, robot.chain_order][:, :, robot.chain_order]

    @property
    def planned_task(self) -> Trajectory:
        """The whole path that was meant, which after a new target is that of the setpoints."""
        return self.task if self.log and self.log.was_retargeted else self.plan.task

    def planned_points(self, stride: int = 1) -> Array:
        """Return the path of the program's point, which its ``tool`` sets off the tool link."""
        task = self.planned_task[::stride]
        return self._tool_points(task.position, _tools_at(self.plan.segments, task.time))

    def tool_points(self, rows: Indices) -> Array:
        """Return where that point was in these rows of the table."""
        segments = self.schedule.segments or self.plan.segments[:1]
        return self._tool_points(
            self.tracking.pose[rows], _tools_at(segments, self.joints.time[rows])
        )

    @property
    def waypoint_points(self) -> Array:
        tools = [segment.tool for segment in (self.plan.segments[0], *self.plan.segments)]
        return self._tool_points(np.array([w.pose for w in self.plan.waypoints]), np.array(tools))

    def _tool_points(self, poses: Array, tools: Array) -> Array:
        x, y, _ = plane_order(self.experiment.robot.geometry)
        offset = (tools[:, x] + 1j * tools[:, y]) * np.exp(1j * poses[:, 3])
        tools[:, x], tools[:, y] = offset.real, offset.imag
        return np.asarray((poses + tools)[:, :3])

    def rms_effort(self, effort: Array) -> Array:
        """Return the root mean square over the cycle, in which each row holds until the next."""
        since_start = self.joints.time - self.schedule.start_time
        spans = np.diff(np.clip(since_start, 0, self.schedule.cycle_time or np.inf))
        summed = np.einsum("i,ij,ij->j", spans, effort[:-1], effort[:-1])
        return np.asarray(np.sqrt(summed / max(spans.sum(), 1e-9)))

    @property
    def title(self) -> str:
        if self.log is None:
            how = "planned"
        else:
            how = "run on a driver" if "driver" in self.log.figures else how_run(self.log.timing)
        return f"{self.plan.program.name} on {self.experiment.robot.name}, {how}"


def _tools_at(segments: Sequence[Segment], time: Array) -> Array:
    moves = np.searchsorted([segment.start for segment in segments[1:]], time, side="right")
    return np.array([segment.tool for segment in segments], float)[moves]
