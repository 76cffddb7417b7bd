"""What a command or the launch file asks for, and the checked motion that follows from it."""

from __future__ import annotations

from dataclasses import dataclass

from experiment_io.progress import Progress, no_progress
from experiment_io.settings import build_settings
from scara_control.control.clik import check_arrival, solve_clik
from scara_control.model.kinematics import Array, Vector
from scara_control.model.loading import load_robot
from scara_control.model.robot import Robot
from scara_control.planning.limits import check_motion
from scara_control.planning.planner import Plan, plan_program
from scara_control.planning.program import Program
from scara_control.planning.reach import choose_start
from scara_control.settings import LoadSettings, RobotSettings, Settings, load_settings
from scara_control.trajectory import Trajectory


@dataclass(frozen=True)
class Experiment:
    """A robot, its true load in kg, the load that its software is told, and the settings."""

    files: RobotSettings
    robot: Robot
    payload: float
    assumed_payload: float
    settings: Settings

    @staticmethod
    def load(
        robot: str | None = None,
        tool: str | None = None,
        payload: float | None = None,
        assumed_payload: float | None = None,
        settings: str | None = None,
    ) -> Experiment:
        for option, mass in (("--payload", payload), ("--assumed-payload", assumed_payload)):
            build_settings(LoadSettings, {"payload": mass}, option)
        model = load_robot(robot, tool)
        true = model.payload if payload is None else payload
        assumed = true if assumed_payload is None else assumed_payload
        return Experiment(RobotSettings(robot, tool), model, true, assumed, load_settings(settings))


@dataclass(frozen=True)
class Motion:
    """A plan that has passed every check, with its joint setpoints and the efforts they need."""

    plan: Plan
    joints: Trajectory
    effort: Array

    @property
    def start(self) -> Vector:
        return tuple(self.joints.position[0].tolist())


def prepare_motion(
    experiment: Experiment, program: Program, progress: Progress = no_progress
) -> Motion:
    """Do what the planner and CLIK nodes do, for an arm that rests at the first waypoint."""
    robot, settings = experiment.robot, experiment.settings
    plan = plan_program(program, settings.loop.period_ns)
    joints = solve_clik(robot, plan.task, choose_start(robot, plan), settings.clik, progress)
    dynamics = robot.dynamics(experiment.assumed_payload)
    effort = check_motion(robot, dynamics, joints, plan.locate, progress)
    check_arrival(robot.geometry, plan.task, joints)
    return Motion(plan, joints, effort)
