"""Programs for goals that are given at run time."""

import math

from experiment_io.errors import InputError
from scara_control.description.units import AXES, most_radians
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.programs.attachments import flow
from scara_control.programs.program import Program, parse_program


def program_to_pose(pose: Vector, speed_share: float) -> Program:
    """Return a line from wherever the arm is to x, y, z and yaw, or else a joint move."""
    if abs(yaw := pose[3]) > most_radians():
        cause = f"is a yaw of {yaw:g} in degrees? It must be in radians: {math.radians(yaw):.6g}"
        raise InputError("the pose", cause)
    target = {"name": "goal", **dict(zip(AXES, pose, strict=True))}
    return _program({"line": target, "otherwise": "joint"}, speed_share, "the pose")


def program_to_joints(robot: Robot, q: Vector, speed_share: float) -> Program:
    """Return a joint move from wherever the arm is to ``q``, which is in role order."""
    joints = dict(zip(robot.role_names, q, strict=False))
    return _program({"joint": {"name": "goal", "joints": joints}}, speed_share, "the approach")


def _program(move: dict[str, object], speed_share: float, source: str) -> Program:
    # The text is a block mapping, so that a comment or a key can be put before it.
    head = f"name: goal\nsource: {source}\nunits: {{angle: rad}}\nprofile: s-curve"
    return parse_program(
        f"{head}\nspeed_share: {flow(speed_share)}\nmoves: {flow([move])}\n", source
    )
