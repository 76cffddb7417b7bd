"""Write exciting moves as a program."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import yaml

from scara_control.commissioning.identification.excitation import Move
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot
from scara_control.programs.program import PROGRAM_FORMAT


def program_text(robot: Robot, moves: Sequence[Move]) -> str:
    """The program starts where the ``moves`` end."""

    def place(target: Array) -> dict[str, Any]:
        # Rounding must not take a joint past its limit.
        joints = [(robot.joints[role], round(float(target[role]), 5)) for role in robot.chain_order]
        return {"joints": {j.name: min(max(q, j.lower), j.upper) + 0.0 for j, q in joints}}

    def line(value: object) -> str:
        return yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=10_000).strip()

    lines = [
        "# Written by `scara excite`. Log a run of it, and give that log to `scara identify`.",
        f"format: {PROGRAM_FORMAT}",
        "name: excite",
        "units: {length: m, angle: rad}",
        "profile: s-curve",
        f"start: {line(place(moves[-1].target))}",
        "moves:",
    ]
    for move in moves:
        seconds = float(np.ceil(move.duration * 100 + 0.01)) / 100
        lines.append(f"  - {line({'joint': place(move.target), 'duration': seconds})}")
    return "\n".join(lines) + "\n"
