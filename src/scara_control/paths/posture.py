"""How the arm follows a path: its elbow side, its whole turns, and its wrist."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scara_control.model import path_kinematics
from scara_control.model.kinematics import WRIST, Array, Geometry, Vector, elbow_side, whole_turns
from scara_control.model.limits import range_excess
from scara_control.model.robot import Joint, Robot
from scara_control.model.units import SI, ProgramUnits
from scara_control.programs.places import is_here
from scara_control.programs.program import Program

_WRIST_CLEARANCE = 0.1


class Tool(NamedTuple):
    """The arm up to the point that follows the path: as it is, and as it is solved for."""

    geometry: Geometry
    solved: Geometry
    held_wrist: float | None


@dataclass(frozen=True)
class Posture:
    robot: Robot
    side: float
    # The angle at which the wrist starts to be held, if it is held or there is none.
    held_wrist: float | None
    # Where the arm is, if that is not ours to choose.
    measured: Vector | None
    # Whole turns of the wrist, on top of those that suit the first moves best.
    more_turns: float = 0.0
    # The wrist's angle at the start, if nothing else gives the tool a heading.
    start_wrist: float | None = None
    units: ProgramUnits = SI

    @staticmethod
    def candidates(robot: Robot, program: Program, measured: Vector | None) -> list[Posture]:
        start, units = program.steps[0], program.units
        if not measured and (is_here(start.target) or start.target.joints):
            measured = robot.home
        held = program.holds_wrist or not robot.has_wrist
        if measured:
            posture = Posture(robot, 1.0, measured[WRIST] if held else None, measured, units=units)
            side = elbow_side(posture.tool(start.tool, posture.held_wrist).solved, measured)
            return [dataclasses.replace(posture, side=side)]
        free = held or not program.has_yaw
        lines_only = not any(
            step.kind in ("joint", "travel") or step.cross_joint or step.tool != start.tool
            for step in program.steps
        )
        angles: Sequence[float | None] = _wrist_angles(robot, held) if free else [None]
        return [
            Posture(robot, side, angle if held else None, None, turns, angle, units)
            for turns in ((0.0,) if held or lines_only else (0.0, -math.tau, math.tau))
            for angle in angles
            for side in ((start.elbow,) if start.elbow else (1.0, -1.0))
        ]

    def tool(self, offset: Vector, held_wrist: float | None) -> Tool:
        g = path_kinematics.with_tool(self.robot.geometry, offset)
        if held_wrist is None:
            return Tool(g, g, None)
        return Tool(g, path_kinematics.with_wrist_held(g, held_wrist), held_wrist)


def _wrist_angles(robot: Robot, held: bool) -> list[float]:
    """Return where the wrist may start, best first.

    That matters for a tool off its axis, and for a wrist that must turn within a short range.
    """
    wrist, g = robot.joints[WRIST], robot.geometry
    if not robot.has_wrist:
        return [0.0]
    short = not held and wrist.upper - wrist.lower < 1.5 * math.tau
    turns = (0.5, -0.5, 0.25, -0.25) if short or math.hypot(g.tool_x, g.tool_y) > 1e-6 else ()
    low, high = wrist.lower + _WRIST_CLEARANCE, wrist.upper - _WRIST_CLEARANCE
    first = 0.0 if low < 0 < high else wrist.middle
    others = (min(max(first + math.tau * turn, low), high) for turn in turns if low < high)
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
    nearest = whole_turns(-angles[0])
    if joint.lower <= ends[0] + nearest and ends[1] + nearest <= joint.upper:
        return nearest
    candidates = [nearest, whole_turns(joint.middle - ends.mean())]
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
