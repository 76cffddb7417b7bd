"""The checked motion that follows from a program."""

from __future__ import annotations

from dataclasses import dataclass

from experiment_io.progress import Progress, no_progress
from scara_control.control.checked_clik import solve_checked
from scara_control.model.kinematics import Vector
from scara_control.model.load import Event
from scara_control.planning.check import plan_checked
from scara_control.planning.planner import Plan
from scara_control.planning.program import Program
from scara_control.simulation.experiment import Experiment
from scara_control.trajectory import Trajectory


@dataclass(frozen=True)
class Motion:
    """A plan that has passed every check, with its joint setpoints and the defaults taken."""

    plan: Plan
    joints: Trajectory
    notes: tuple[str, ...]
    events: tuple[Event, ...] = ()

    @property
    def start(self) -> Vector:
        return tuple(self.joints.position[0].tolist())


def prepare_motion(
    experiment: Experiment,
    program: Program,
    progress: Progress = no_progress,
    closed_loop: bool = True,
) -> Motion:
    """Do what the planner and CLIK nodes do, for an arm that rests at the first waypoint."""
    robot, settings = experiment.robot, experiment.settings
    dynamics = robot.known_dynamics(experiment.assumed_payload)
    progress("Planning", 0.0)
    checked = plan_checked(robot, dynamics, program, settings.loop.period_ns)
    plan, start = checked.plan, checked.start
    joints = solve_checked(robot, dynamics, plan.task, start, settings.clik, plan.locate, progress)
    return Motion(plan, joints, checked.notes)
