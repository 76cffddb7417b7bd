"""Programs for goals that are given at run time."""

import math
from dataclasses import replace

from experiment_io.errors import InputError
from scara_control.description.units import AXES, most_radians
from scara_control.model.kinematics import REST, Vector
from scara_control.model.robot import Robot
from scara_control.programs.attachments import flow
from scara_control.programs.program import Program, parse_program


def program_to_pose(pose: Vector, speed_share: float, tool: Vector = REST) -> Program:
    """Return a line that takes the ``tool`` point to x, y, z and yaw, or else a joint move."""
    # A goal's yaw is taken at the nearest turn, so nobody writes 15 for that many radians.
    if abs(yaw := pose[3]) > (math.tau if yaw % 1 == 0 else most_radians()):
        cause = f"is a yaw of {yaw:g} in degrees? It must be in radians: {math.radians(yaw):.6g}"
        raise InputError("the pose", cause)
    target = {"name": "goal", **dict(zip(AXES, pose, strict=True))}
    keys = {
        "tools": {"own": {**dict(zip(AXES, tool, strict=True)), "shape": "held"}},
        "tool": "own",
    }
    move: dict[str, object] = {"line": target, "otherwise": "joint"}
    return _program(move, speed_share, "the pose", **keys if tool != REST else {})


def program_to_joints(
    robot: Robot, q: Vector, speed_share: float, before: Program | None = None
) -> Program:
    """Return a free route from wherever the arm is to ``q``, which is in role order.

    If it leads to the start of the program ``before``, it has that program's cell and tool.
    """
    joints = dict(zip(robot.role_names, q, strict=False))
    way = _program({"travel": {"name": "goal", "joints": joints}}, speed_share, "the approach")
    if before is None:
        return way
    carried, allow = before.steps[0].carried, before.steps[1].style.allow
    steps = (replace(s, carried=carried, style=replace(s.style, allow=allow)) for s in way.steps)
    return replace(way, steps=tuple(steps), cell=before.cell, carried_at_end=carried)


def _program(move: dict[str, object], speed_share: float, source: str, **keys: object) -> Program:
    # The text is a block mapping, so that a comment or a key can be put before it.
    head = f"name: goal\nsource: {source}\nunits: {{angle: rad}}\nprofile: s-curve"
    head += "".join(f"\n{key}: {flow(value)}" for key, value in keys.items())
    return parse_program(
        f"{head}\nspeed_share: {flow(speed_share)}\nmoves: {flow([move])}\n", source
    )
