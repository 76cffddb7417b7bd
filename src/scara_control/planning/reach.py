"""Check a path against the robot's reach and ranges, and choose how the arm follows it."""

import math
from collections.abc import Callable

import numpy as np

from experiment_io.errors import LimitError, RefusedError
from scara_control.model.kinematics import (
    SINGULAR_MARGIN,
    Array,
    Geometry,
    Vector,
    elbow_side,
    forward_kinematics,
    inverse_kinematics,
    whole_turns,
    wrist_distance,
    wrist_positions,
)
from scara_control.model.robot import Joint, Robot
from scara_control.planning.limits import check_ranges, range_excess
from scara_control.planning.planner import Plan


def choose_start(robot: Robot, plan: Plan) -> Vector:
    """Return joint positions at the first waypoint from which the whole path stays in range."""
    _check_reach(robot.geometry, plan)
    failures = []
    for side in (1.0, -1.0):
        q = inverse_kinematics(robot.geometry, plan.task.position, side)
        for role, joint in enumerate(robot.joints):
            if not joint.prismatic:
                q[:, role] += _best_turns(joint, q[:, role])
        try:
            check_ranges(robot, plan.task.time, q, plan.locate)
        except LimitError as error:
            failures.append((_excess(robot, q), error))
        else:
            return tuple(q[0].tolist())
    # The side that comes nearer to working has the message that helps.
    raise min(failures, key=lambda failure: failure[0])[1]


def check_from(robot: Robot, plan: Plan, measured: Vector) -> None:
    """Refuse a path that the arm cannot follow with the elbow side and turns that it has now."""
    g = robot.geometry
    _check_reach(g, plan)
    poses = plan.task.position.copy()
    poses[:, 3] += whole_turns(forward_kinematics(g, measured)[3] - poses[0, 3])
    q = inverse_kinematics(g, poses, elbow_side(g, measured))
    for role, joint in enumerate(robot.joints):
        if not joint.prismatic:
            q[:, role] += whole_turns(measured[role] - q[0, role])
    check_ranges(robot, plan.task.time, q, plan.locate)


def _check_reach(g: Geometry, plan: Plan) -> None:
    waypoints = plan.program.waypoints

    def name_waypoint(row: int) -> str:
        point = waypoints[row]
        x, y = point.pose[:2]
        return f"{point.place}: waypoint {point.name} (x = {x:g}, y = {y:g})"

    def name_sample(row: int) -> str:
        return f"{plan.locate(plan.task.time[row])} the path"

    _check_distances(g, np.array([point.pose for point in waypoints]), name_waypoint)
    _check_distances(g, plan.task.position, name_sample)


def _check_distances(g: Geometry, poses: Array, name: Callable[[int], str]) -> None:
    distance = np.linalg.norm(wrist_positions(g, poses), axis=1)
    outer = wrist_distance(g, SINGULAR_MARGIN)
    inner = wrist_distance(g, math.pi - SINGULAR_MARGIN)
    for excess, bound, posture in (
        (distance - outer, f"at most {outer:.6g}", "straight"),
        (inner - distance, f"at least {inner:.6g}", "folded"),
    ):
        row = int(excess.argmax())
        if excess[row] > 0:
            hint = " (positions are in metres)" if distance[row] > 20 * outer else ""
            raise RefusedError(
                f"{name(row)} is out of reach: it puts the wrist {distance[row]:.6g} m from the "
                f"shoulder axis, and that must be {bound} m, where the elbow is nearly "
                f"{posture}{hint}"
            )


def _best_turns(joint: Joint, angles: Array) -> float:
    """Return the whole turns that keep ``angles`` in range, and otherwise start nearest to 0."""
    ends = np.array([angles.min(), angles.max()])
    candidates = [whole_turns(-angles[0])]
    if math.isfinite(joint.lower):
        candidates.append(whole_turns((joint.lower + joint.upper) / 2 - ends.mean()))
    candidates += [turns + more for turns in candidates for more in (-math.tau, math.tau)]
    return min(
        candidates,
        key=lambda turns: (range_excess(joint, ends + turns).max(), abs(angles[0] + turns)),
    )


def _excess(robot: Robot, q: Array) -> float:
    return sum(float(range_excess(j, q[:, role]).mean()) for role, j in enumerate(robot.joints))
