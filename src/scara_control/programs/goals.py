"""Programs for goals that are given at run time."""

import json

from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.programs.program import Program, parse_program


def program_to_pose(pose: Vector, speed_share: float) -> Program:
    """Return a line from wherever the arm is to x, y, z and yaw, or else a joint move."""
    target = {"name": "goal", **dict(zip(("x", "y", "z", "yaw"), map(float, pose), strict=True))}
    return _program({"line": target, "otherwise": "joint"}, speed_share)


def program_to_joints(robot: Robot, q: Vector, speed_share: float) -> Program:
    """Return a joint move from wherever the arm is to ``q``, which is in role order."""
    joints = dict(zip(robot.role_names, map(float, q), strict=False))
    return _program({"joint": {"name": "goal", "joints": joints}}, speed_share)


def _program(move: dict[str, object], speed_share: float) -> Program:
    # The text is a block mapping, so that a comment or a key can be put before it.
    head = f"name: goal\nunits: {{angle: rad}}\nprofile: s-curve\nspeed_share: {float(speed_share)}"
    return parse_program(f"{head}\nmoves: [{json.dumps(move, ensure_ascii=False)}]\n", "goal")
