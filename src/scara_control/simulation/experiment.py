"""What a command or the launch file asks for, and the checked motion that follows from it."""

from __future__ import annotations

from dataclasses import dataclass

from experiment_io.progress import Progress, no_progress
from experiment_io.settings import build_settings
from scara_control.control.checked_clik import solve_checked
from scara_control.description.loading import load_robot
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.planning.check import plan_checked
from scara_control.planning.planner import Plan
from scara_control.planning.program import Program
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
        xacro_args: str | None = None,
        payload: float | None = None,
        assumed_payload: float | None = None,
        settings: str | None = None,
    ) -> Experiment:
        for option, mass in (("--payload", payload), ("--assumed-payload", assumed_payload)):
            build_settings(LoadSettings, {"payload": mass}, option)
        files = RobotSettings(robot, tool, xacro_args)
        model = load_robot(files)
        true = model.masses.payload if payload is None else payload
        assumed = true if assumed_payload is None else assumed_payload
        return Experiment(files, model, true, assumed, load_settings(settings))


@dataclass(frozen=True)
class Motion:
    """A plan that has passed every check, with its joint setpoints and the defaults taken."""

    plan: Plan
    joints: Trajectory
    notes: tuple[str, ...]

    @property
    def start(self) -> Vector:
        return tuple(self.joints.position[0].tolist())


def prepare_motion(
    experiment: Experiment, program: Program, progress: Progress = no_progress
) -> Motion:
    """Do what the planner and CLIK nodes do, for an arm that rests at the first waypoint."""
    robot, settings = experiment.robot, experiment.settings
    dynamics = robot.known_dynamics(experiment.assumed_payload)
    progress("Planning", 0.0)
    checked = plan_checked(robot, dynamics, program, settings.loop.period_ns)
    plan, start = checked.plan, checked.start
    joints = solve_checked(robot, dynamics, plan.task, start, settings.clik, plan.locate, progress)
    return Motion(plan, joints, checked.notes)
