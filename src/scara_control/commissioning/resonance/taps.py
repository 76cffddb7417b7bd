"""The program that makes an arm ring: small quick moves of shoulder and elbow, and pauses."""

import itertools

import numpy as np

from scara_control.model.kinematics import ELBOW, SHOULDER, Vector
from scara_control.model.robot import Robot
from scara_control.programs.attachments import flow
from scara_control.programs.program import PROGRAM_FORMAT

# About what a tap gives the tool, in m/s², if the limits allow it.
_TOOL_ACCELERATION = 5.0
# A move of T seconds leaves nothing ringing at 2 / T Hz, so there are two lengths.
_SECONDS, _PAUSE, _FIRST_PAUSE = (0.032, 0.056), 1.25, 0.25
# An S-curve's peak acceleration is this many times its distance over its time squared.
_PEAK = 16 / 3
_OF_THE_LIMIT = 0.5


def taps_text(robot: Robot, pose: Vector, strength: float) -> str:
    """``pose`` is in role order."""
    g, moves = robot.geometry, []
    levers = {SHOULDER: g.upper_arm_length + g.forearm_length, ELBOW: g.forearm_length}

    def place(role: int = 0, offset: float = 0.0) -> dict[str, object]:
        q = np.add(pose, offset * np.eye(len(pose))[role]).round(7) + 0.0
        return {"joints": {robot.joints[j].name: q[j] for j in robot.chain_order}}

    for seconds, (role, lever) in itertools.product(_SECONDS, levers.items()):
        joint = robot.joints[role]
        peak = min(_TOOL_ACCELERATION / lever, _OF_THE_LIMIT * joint.acceleration_limit)
        inwards = 1.0 if pose[role] <= joint.middle else -1.0
        for offset in (inwards * strength * peak * seconds**2 / _PEAK, 0.0):
            moves += [{"joint": place(role, offset), "duration": seconds}, {"dwell": _PAUSE}]
    lines = [
        "# Written by `scara tap`. Log a run of it, and give that log to `scara resonance`.",
        f"format: {PROGRAM_FORMAT}",
        "name: tap",
        "units: {length: m, angle: rad}",
        "profile: s-curve",
        "shaping: off",
        f"start: {flow(place())}",
        "moves:",
        *(f"  - {flow(move)}" for move in ({"dwell": _FIRST_PAUSE}, *moves)),
    ]
    return "\n".join(lines) + "\n"
