"""The CLIK between its checks: of where it starts, and of the setpoints that it gives."""

import math
from typing import NamedTuple

import numpy as np

from experiment_io.errors import RefusedError
from experiment_io.progress import Progress
from scara_control.control.clik import solve_clik
from scara_control.model.kinematics import Geometry, Vector, forward_kinematics, tool_poses
from scara_control.model.limits import Locate, check_ranges, check_rates
from scara_control.model.load import Event
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.model.units import SI, ProgramUnits
from scara_control.settings.planning import ClikSettings

_LARGEST_STRAY, _ARRIVED, _ROUNDING = 1e-4, 1e-5, 1e-9
_BLOCK = 20_000
_START_ADVICE = "begin the program with 'start: here' and a joint move, or use --approach"


class ClikInput(NamedTuple):
    """What the planner asks for: task setpoints at every tick, and joint setpoints where needed.

    Each of the ``joints`` is a stretch of joint moves, or the start of a splice, at a run of the
    task's own times. They are in order, and share no more than a tick.
    """

    task: Trajectory
    events: tuple[Event, ...] = ()
    joints: tuple[Trajectory, ...] = ()


def solve_checked(
    robot: Robot,
    dynamics: Vector | None,
    clik_input: ClikInput,
    start: Vector,
    settings: ClikSettings,
    locate: Locate,
    progress: Progress,
    units: ProgramUnits = SI,
) -> Trajectory:
    """Return joint setpoints from ``start`` that keep every limit, or refuse the motion."""
    task = clik_input.task
    check_start(robot.geometry, task, start, settings, units)
    for stretch in clik_input.joints:
        check_stretch(robot, task, stretch, start, settings, units)
    joints = solve_clik(robot, task, start, settings, progress, clik_input.joints)
    check_on_path(robot.geometry, clik_input, joints, locate)
    check_ranges(robot, joints.time, joints.position, locate, joints.position[0], units)
    # The planner has checked the jerks. Closing a gap adds one step of at most 1 m/s² to them.
    check_rates(robot, dynamics, joints, locate, clik_input.events, units, with_jerk=False)
    check_arrival(robot.geometry, task, joints)
    return joints


def check_stretch(
    robot: Robot,
    task: Trajectory,
    joints: Trajectory,
    start: Vector,
    settings: ClikSettings,
    units: ProgramUnits,
) -> None:
    """Refuse joint setpoints that are not the task's, or start on another elbow side or turn."""
    own = task[int(np.searchsorted(task.time, joints.time[0])) :][: len(joints)]
    if len(joints) < 2 or not np.array_equal(own.time, joints.time):
        raise RefusedError("joint setpoints must come at two or more of the task's own times")
    gaps = tool_poses(robot.geometry, joints.position)[:, :3] - own.position[:, :3]
    if not np.abs(gaps).max() <= _LARGEST_STRAY:
        raise RefusedError("the joint setpoints do not give the task's positions on this robot")
    if joints.time[0] > task.time[0]:
        return
    for joint, first, measured in zip(robot.joints, joints.position[0], start, strict=True):
        most = settings.max_start_distance if joint.prismatic else settings.max_start_angle
        if abs(first - measured) > most + _ROUNDING:
            raise RefusedError(
                f"joint {joint.name} is at {units.joint(joint).text(measured, 4)}, and the motion "
                f"starts at {units.joint(joint).text(first, 4)}; {_START_ADVICE}"
            )


def check_start(
    g: Geometry, task: Trajectory, start: Vector, settings: ClikSettings, units: ProgramUnits = SI
) -> None:
    """Refuse a start so far off the path that closing the gap would be a move of its own."""
    pose, (length, turn) = forward_kinematics(g, start), units
    distance, angle = _gap(pose, tuple(task.position[0]))
    farthest, widest = settings.max_start_distance, settings.max_start_angle
    if distance > farthest + _ROUNDING or angle > widest + _ROUNDING:
        raise RefusedError(
            f"the tool is {length.text(distance, 4)} and {turn.text(angle, 3)} from the motion's "
            f"start, and may be at most {length.text(farthest, 3)} and {turn.text(widest, 3)}; "
            f"it is at {units.point(pose)}, yaw = {turn.number(pose[3])}; {_START_ADVICE}"
        )


def check_on_path(g: Geometry, clik_input: ClikInput, joints: Trajectory, locate: Locate) -> None:
    """Refuse joint setpoints that get further from the task than they were as they took it up."""
    task = clik_input.task
    distance = np.empty(len(task))
    for first in range(0, len(task), _BLOCK):
        rows = slice(first, min(first + _BLOCK, len(task)))
        gaps = tool_poses(g, joints.position[rows])[:, :3] - task.position[rows, :3]
        distance[rows] = np.linalg.norm(gaps, axis=1)
    allowed = distance[0]
    for stretch in clik_input.joints:
        # A gap in the joints is another one at the tool in each pose.
        rows = slice(*np.searchsorted(task.time, stretch.time[[0, -1]]) + (0, 1))
        allowed = max(allowed, distance[rows].max())
    row = int(distance.argmax())
    if not distance[row] <= allowed + _LARGEST_STRAY:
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
