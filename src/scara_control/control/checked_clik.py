"""The CLIK between its checks: of where it starts, and of the setpoints that it gives."""

import math
from typing import NamedTuple

import numpy as np

from experiment_io.errors import RefusedError
from experiment_io.progress import Progress
from scara_control.control.clik import close_gap, solve_clik
from scara_control.model.kinematics import Geometry, Vector, forward_kinematics, tool_poses
from scara_control.model.limits import Locate, check_ranges, check_rates
from scara_control.model.load import Event
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.settings.planning import ClikSettings

_LARGEST_STRAY, _ARRIVED, _ROUNDING = 1e-4, 1e-5, 1e-9


class Demand(NamedTuple):
    """What the planner asks for. With joint moves, it states the ``joints`` of the whole motion."""

    task: Trajectory
    events: tuple[Event, ...] = ()
    joints: Trajectory | None = None


def solve_checked(
    robot: Robot,
    dynamics: Vector | None,
    demand: Demand,
    start: Vector,
    settings: ClikSettings,
    locate: Locate,
    progress: Progress,
) -> Trajectory:
    """Return joint setpoints from ``start`` that keep every limit, or refuse the motion."""
    task = demand.task
    check_start(robot.geometry, task, start, settings)
    if demand.joints is None:
        joints = solve_clik(robot, task, start, settings, progress)
        check_on_path(robot.geometry, task, joints, locate)
    else:
        check_posture(robot, demand.joints, start, settings)
        check_on_path(robot.geometry, task, demand.joints, locate)
        joints = close_gap(demand.joints, start, settings)
    check_ranges(robot, joints.time, joints.position, locate, start=joints.position[0])
    check_rates(robot, dynamics, joints, locate, demand.events)
    check_arrival(robot.geometry, task, joints)
    return joints


def check_posture(robot: Robot, joints: Trajectory, start: Vector, settings: ClikSettings) -> None:
    """Refuse an arm that has the tool at the start, but on another elbow side or whole turn."""
    for joint, first, measured in zip(robot.joints, joints.position[0], start, strict=True):
        most = settings.max_start_distance if joint.prismatic else settings.max_start_angle
        if abs(first - measured) > most + _ROUNDING:
            raise RefusedError(
                f"joint {joint.name} is at {measured:.4f}, and the motion starts at {first:.4f} "
                f"{joint.unit}; begin the program with 'start: here' and a joint move"
            )


def check_start(g: Geometry, task: Trajectory, start: Vector, settings: ClikSettings) -> None:
    """Refuse a start so far off the path that closing the gap would be a move of its own."""
    pose = forward_kinematics(g, start)
    distance, angle = _gap(pose, tuple(task.position[0]))
    if (
        distance > settings.max_start_distance + _ROUNDING
        or angle > settings.max_start_angle + _ROUNDING
    ):
        raise RefusedError(
            f"the tool is {distance:.4f} m and {angle:.3f} rad from the motion's start, and may be "
            f"at most {settings.max_start_distance:g} m and {settings.max_start_angle:g} rad; "
            "start the program at x: {:.4f}, y: {:.4f}, z: {:.4f}, yaw: {:.4f}".format(*pose)
        )


def check_on_path(g: Geometry, task: Trajectory, joints: Trajectory, locate: Locate) -> None:
    """Refuse joint setpoints that get further from the path than they were at its start."""
    poses = tool_poses(g, joints.position[: len(task)])
    distance = np.linalg.norm(poses[:, :3] - task.position[:, :3], axis=1)
    row = int(distance.argmax())
    if not distance[row] <= distance[0] + _LARGEST_STRAY:
        raise RefusedError(
            f"{locate(task.time[row])} the joints would have to move too fast to follow, and the "
            f"tool would be {distance[row] * 1e3:.3g} mm off its path; give the move more time"
        )


def check_arrival(g: Geometry, task: Trajectory, joints: Trajectory) -> None:
    """Refuse joint setpoints that end somewhere else than the task does."""
    distance, angle = _gap(forward_kinematics(g, joints.position[-1]), tuple(task.position[-1]))
    if not max(distance, angle) < _ARRIVED:
        raise RefusedError(f"the arm would stop {distance:.3g} m and {angle:.3g} rad from the goal")


def _gap(pose: Vector, other: Vector) -> tuple[float, float]:
    return math.dist(pose[:3], other[:3]), abs(math.remainder(pose[3] - other[3], math.tau))
