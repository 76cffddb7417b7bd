"""The small programs that the pendant writes: a step, a move to a point, and a change of tool.

Moves state no tool, so the planner keeps the shapes and the load of what the arm holds.
"""

import math
from collections.abc import Sequence

from experiment_io.errors import RefusedError
from scara_control.description.units import AXES
from scara_control.execution.jog_path import JOINTS, MAX_TOOL_SPEED, Jog, way_ahead
from scara_control.model.kinematics import Vector, forward_kinematics
from scara_control.model.path_kinematics import with_tool
from scara_control.model.robot import Robot
from scara_control.pendant.points_file import PointsFile
from scara_control.pendant.teaching import elbow_name, link_pose
from scara_control.programs.attachments import flow
from scara_control.programs.geometry import pose_of
from scara_control.programs.program import Program, parse_program
from scara_control.timing.joint_limits import JointLimits

_SLOW_FRACTION = 0.1
# A step is laid out at a crawl, which no limit of speed shortens.
_STEP_TICKS, _CRAWL_SECONDS = 100, 1e4
# An S-curve peaks at one and a half times its mean speed.
_PEAK, _SHORTEST_STEP_SECONDS = 1.5, 0.2


def step_end(robot: Robot, jog: Jog, seconds: float, q: Vector) -> Vector:
    """Return the joints that ``jog`` leads to in ``seconds``."""
    crawl = Jog(jog.axes, tuple(rate * seconds / _CRAWL_SECONDS for rate in jog.rates))
    way = way_ahead(JointLimits(robot, None), crawl, q, _STEP_TICKS, _CRAWL_SECONDS / _STEP_TICKS)
    if way.obstruction:
        raise RefusedError(f"the step is too long: on the way, {way.obstruction}")
    return tuple(way.positions[-1].tolist())


def step_program(
    robot: Robot, jog: Jog, seconds: float, q: Vector, end: Vector, touch: Sequence[str]
) -> Program:
    travel = math.dist(*(forward_kinematics(robot.geometry, joints)[:3] for joints in (q, end)))
    duration = max(_PEAK * max(seconds, travel / MAX_TOOL_SPEED), _SHORTEST_STEP_SECONDS)
    target = {"name": "its end", "joints": dict(zip(robot.role_names, end, strict=False))}
    move = {"joint" if jog.axes == JOINTS else "line": target, "duration": duration}
    return _program("the step", allow=touch, profile="s-curve", moves=[move])


def program_to_point(
    robot: Robot, points: PointsFile, name: str, tool: Vector, q: Vector, touch: Sequence[str]
) -> Program:
    """Return a slow, free route that takes the point at ``tool`` from ``q`` to a taught point."""
    point, g = points.points[name], robot.geometry
    target: object = name
    if not point.joints:
        held = with_tool(g, tool)
        pose = link_pose(g, pose_of(held, point, forward_kinematics(held, q)), tool)
        elbow = {"elbow": elbow_name(point.elbow)} if point.elbow else {}
        target = {"name": name, **dict(zip(AXES, pose, strict=True)), **elbow}
    move = {"travel": target, "speed": MAX_TOOL_SPEED, "speed_share": _SLOW_FRACTION}
    return _program(f"the move to {name}", allow=touch, include=_included(points), moves=[move])


def program_to_take(points: PointsFile, tool: str, unloads: bool) -> Program:
    """Tell the nodes of a tool's shape and mass. ``unloads`` takes off the mass of the last one."""
    moves = [*[{"payload": 0}] * unloads, {"dwell": 0.01}]
    return _program("the change of tool", include=_included(points), tool=tool, moves=moves)


def _included(points: PointsFile) -> dict[str, str]:
    return {"file": str(points.path), "text": points.text}


def _program(source: str, **keys: object) -> Program:
    keys = {"name": source, "source": source, "units": {"angle": "rad"}} | keys
    text = "".join(f"{key}: {flow(value)}\n" for key, value in keys.items() if value)
    return parse_program(text, "pendant")
