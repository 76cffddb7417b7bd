"""Programs for goals that are given at run time, and where an arm must be to begin a program."""

import json

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.planning.check import plan_checked
from scara_control.programs.places import is_here
from scara_control.programs.program import Program, parse_program
from scara_control.settings.planning import PlannerSettings


def program_to_pose(pose: Vector, speed_share: float) -> Program:
    """Return a line from wherever the arm is to x, y, z and yaw, or else a joint move."""
    target = {"name": "goal", **dict(zip(("x", "y", "z", "yaw"), map(float, pose), strict=True))}
    return _program({"line": target, "otherwise": "joint"}, speed_share)


def program_to_joints(robot: Robot, q: Vector, speed_share: float) -> Program:
    """Return a joint move from wherever the arm is to ``q``, which is in role order."""
    joints = dict(zip(robot.joint_names, map(float, q), strict=False))
    return _program({"joint": {"name": "goal", "joints": joints}}, speed_share)


def _program(move: dict[str, object], speed_share: float) -> Program:
    # The text is a block mapping, so that a comment or a key can be put before it.
    head = f"name: goal\nunits: {{angle: rad}}\nprofile: s-curve\nspeed_share: {float(speed_share)}"
    return parse_program(f"{head}\nmoves: [{json.dumps(move, ensure_ascii=False)}]\n", "goal")


def find_start(
    robot: Robot,
    dynamics: Vector | None,
    program: Program,
    period_ns: int,
    measured: Vector,
    settings: PlannerSettings,
) -> Vector:
    """Return joints from which ``program`` can run: in the arm's posture, or else in any."""
    try:
        start = plan_checked(robot, dynamics, program, period_ns, measured, settings).start
    except RefusedError:
        first = program.steps[0].target
        if not first.joints and (None in first.pose[:3] or first.frame is None):
            raise
        return plan_checked(robot, dynamics, program, period_ns, None, settings).start
    return measured if is_here(program.steps[0].target) else start
