"""Starts of programs, for the waypoint planner."""

from typing import Any

from experiment_io.errors import RefusedError
from experiment_io.progress import Progress
from scara_control.model.kinematics import Vector
from scara_control.planning.program import Program
from scara_control.simulation import motion


def program_to_pose(*_: object) -> Program:
    raise RefusedError("this planner has no moves from the measured pose")


program_to_joints = program_to_pose


def start_of(experiment: Any, program: Program, measured: Vector) -> Vector:
    return motion.prepare_motion(experiment, program).start


def prepare_motion(
    experiment: Any, program: Program, progress: Progress, measured: Vector | None = None
) -> motion.Motion:
    return motion.prepare_motion(experiment, program, progress)
