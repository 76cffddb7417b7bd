"""How the arm follows a path: its elbow side, its whole turns, and its wrist where yaw is free."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scara_control.model import path_kinematics
from scara_control.model.kinematics import WRIST, Array, Geometry, Vector, elbow_side, whole_turns
from scara_control.model.limits import range_excess
from scara_control.model.robot import Joint, Robot
from scara_control.programs.places import is_here
from scara_control.programs.program import Program

_WRIST_CLEARANCE = 0.1


class Tool(NamedTuple):
    """The arm up to the point that follows the path: as it is, and as it is solved for."""

    geometry: Geometry
    solved: Geometry


@dataclass(frozen=True)
class Posture:
    robot: Robot
    side: float
    # The angle at which the wrist is held, if the program leaves the yaw free.
    held_wrist: float | None
    # Where the arm is, if that is not ours to choose.
    measured: Vector | None
    # Whole turns of the wrist, on top of those that suit the first moves best.
    more_turns: float = 0.0

    @staticmethod
    def candidates(robot: Robot, program: Program, measured: Vector | None) -> list[Posture]:
        start = program.steps[0]
        if not measured and (is_here(start.target) or start.target.joints):
            measured = robot.home
        free = not (program.has_yaw and robot.has_wrist)
        angles: Sequence[float | None] = (
            [None] if not free else [measured[WRIST]] if measured else _wrist_angles(robot)
        )
        if measured:
            posture = Posture(robot, 1.0, angles[0], measured)
            side = elbow_side(posture.tool(start.tool).solved, measured)
            return [Posture(robot, side, angles[0], measured)]
        lines_only = all(s.kind != "joint" and s.tool == start.tool for s in program.steps)
        return [
            Posture(robot, side, held, None, turns)
            for turns in ((0.0,) if free or lines_only else (0.0, -math.tau, math.tau))
            for held in angles
            for side in ((start.elbow,) if start.elbow else (1.0, -1.0))
        ]

    def tool(self, offset: Vector) -> Tool:
        g, held = path_kinematics.with_tool(self.robot.geometry, offset), self.held_wrist
        return Tool(g, g if held is None else path_kinematics.with_wrist_held(g, held))


def _wrist_angles(robot: Robot) -> list[float]:
    """Return where to hold the wrist, best first. For a tool off its axis, that matters."""
    wrist, g = robot.joints[WRIST], robot.geometry
    if not robot.has_wrist:
        return [0.0]
    turns = (0.0, 0.5, -0.5, 0.25, -0.25) if math.hypot(g.tool_x, g.tool_y) > 1e-6 else (0.0,)
    low, high = wrist.lower + _WRIST_CLEARANCE, wrist.upper - _WRIST_CLEARANCE
    first = 0.0 if low < 0 < high else wrist.middle
    others = (min(max(first + math.tau * turn, low), high) for turn in turns[1:] if low < high)
    return list(dict.fromkeys([first, *others]))


def turns_into_range(joint: Joint, angle: float) -> float:
    """Return the fewest whole turns that bring ``angle`` into the joint's range, or else 0."""
    if joint.lower - 1e-6 <= angle <= joint.upper + 1e-6:
        return 0.0
    if angle < joint.lower:
        turns = math.tau * math.ceil((joint.lower - angle) / math.tau)
    else:
        turns = math.tau * math.floor((joint.upper - angle) / math.tau)
    return turns if joint.lower <= angle + turns <= joint.upper else 0.0


def best_turns(joint: Joint, angles: Array) -> float:
    """Return the whole turns that keep ``angles`` in range, and otherwise start nearest to 0."""
    ends = np.array([angles.min(), angles.max()])
    candidates = [whole_turns(-angles[0]), whole_turns(joint.middle - ends.mean())]
    candidates += [turns + more for turns in candidates for more in (-math.tau, math.tau)]
    return min(
        candidates,
        # If nothing fits, start in range, so that the refusal names the move that leaves it.
        key=lambda turns: (
            bool(range_excess(joint, angles[0] + turns)),
            range_excess(joint, ends + turns).max(),
            abs(angles[0] + turns),
        ),
    )
