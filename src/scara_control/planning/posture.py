"""How the arm follows a path: its elbow side, its whole turns, and its wrist where yaw is free."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model import path_kinematics
from scara_control.model.kinematics import (
    SINGULAR_MARGIN,
    WRIST,
    Array,
    Geometry,
    Vector,
    elbow_side,
    whole_turns,
)
from scara_control.model.robot import Joint, Robot
from scara_control.planning.limits import range_excess
from scara_control.planning.program import Program
from scara_control.trajectory import Trajectory

_WRIST_CLEARANCE = 0.1
# Coordinates this many times the arm's reach are taken for millimetres.
_IMPLAUSIBLE = 10


@dataclass(frozen=True)
class Posture:
    robot: Robot
    side: float
    # The angle at which the wrist is held, if the program leaves the yaw free.
    held_wrist: float | None
    # Where the arm is, if that is not ours to choose.
    measured: Vector | None

    @staticmethod
    def candidates(robot: Robot, program: Program, measured: Vector | None) -> list[Posture]:
        free = not (program.has_yaw and robot.has_wrist)
        angles: Sequence[float | None] = (
            [None] if not free else [measured[WRIST]] if measured else _wrist_angles(robot)
        )
        both = [Posture(robot, side, held, measured) for held in angles for side in (1.0, -1.0)]
        return [p for p in both if not measured or p.side == elbow_side(p.geometry, measured)]

    @property
    def geometry(self) -> Geometry:
        g, held = self.robot.geometry, self.held_wrist
        return g if held is None else path_kinematics.with_wrist_held(g, held)

    def check_waypoints(self, program: Program) -> None:
        def name(row: int) -> str:
            point = program.waypoints[row]
            place = ", ".join(f"{axis} = {v:g}" for axis, v in zip("xyz", point.pose, strict=False))
            return f"{point.place}: waypoint {point.name} ({place})"

        g, poses = self.geometry, np.array([point.pose for point in program.waypoints])
        largest = np.abs(poses[:, :3]).max(axis=1)
        size = g.upper_arm_length + g.forearm_length + math.hypot(g.base_x, g.base_y, g.tool_z)
        if largest.max() > _IMPLAUSIBLE * max(size, 1.0):
            raise RefusedError(
                f"{name(int(largest.argmax()))} is far out of reach. Positions are in metres; for "
                "millimetres write 'x [mm]' in a table's header, or 'units: {length: mm}' in YAML"
            )
        _check_reach(g, poses, name, path=False)

    def follow(self, task: Trajectory, name: Callable[[int], str]) -> Trajectory:
        """Return the exact joint motion, or refuse the row of ``task`` that is out of reach.

        Where the yaw is free, this writes the one that results into ``task``.
        """
        _check_reach(self.geometry, task.position, name)
        joints = path_kinematics.follow_path(self.geometry, task, self.side)
        for role, joint in enumerate(self.robot.joints):
            angles = joints.position[:, role]
            if self.measured and not joint.prismatic:
                angles += whole_turns(self.measured[role] - angles[0])
            elif not joint.prismatic:
                angles += _best_turns(joint, angles)
        if self.held_wrist is not None:
            path_kinematics.hold_wrist(self.geometry, task, joints, self.held_wrist)
            # The CLIK follows that yaw, so the real elbow must not straighten either.
            _check_reach(self.robot.geometry, task.position, name)
        return joints


def _wrist_angles(robot: Robot) -> list[float]:
    """Return where to hold the wrist, best first. For a tool off its axis, that matters."""
    wrist, g = robot.joints[WRIST], robot.geometry
    turns = (0.0, 0.5, -0.5, 0.25, -0.25) if math.hypot(g.tool_x, g.tool_y) > 1e-6 else (0.0,)
    low, high = wrist.lower + _WRIST_CLEARANCE, wrist.upper - _WRIST_CLEARANCE
    first = 0.0 if low < 0 < high else wrist.middle
    others = (min(max(first + math.tau * turn, low), high) for turn in turns[1:] if low < high)
    return list(dict.fromkeys([first, *others]))


def _check_reach(g: Geometry, poses: Array, name: Callable[[int], str], path: bool = True) -> None:
    wrist = path_kinematics.wrist_positions(g, poses)
    farthest = nearest = np.abs(wrist)
    if path:
        # Between two rows a path can pass much nearer to the shoulder axis than at either.
        chord = np.diff(wrist, append=wrist[-1])
        along = np.clip(-(wrist.conj() * chord).real / (np.abs(chord) ** 2 + 1e-300), 0.0, 1.0)
        nearest = np.abs(wrist)
        np.minimum.at(nearest, np.arange(len(wrist)) + (along > 0.5), np.abs(wrist + along * chord))
    for sign, distance, straight, words in (
        (1, farthest, 0.0, ("out of reach", "at most", "straight")),
        (-1, nearest, math.pi, ("in the inner dead zone", "at least", "folded")),
    ):
        edge, bound = (
            path_kinematics.wrist_distance(g, straight + margin) for margin in (0, SINGULAR_MARGIN)
        )
        row = int((sign * distance).argmax())
        if sign * (distance[row] - bound) > 0:
            where = words[0] if sign * (distance[row] - edge) > 1e-9 else "at a singularity"
            raise RefusedError(
                f"{name(row)} is {where}: it puts the wrist {round(distance[row], 9):.6g} m "
                f"from the shoulder axis, and that must be {words[1]} {bound:.6g} m, where the "
                f"elbow is nearly {words[2]}; "
                f"move it {math.ceil(abs(distance[row] - bound) * 1e3)} mm "
                f"{'inwards' if sign > 0 else 'outwards'}"
            )


def _best_turns(joint: Joint, angles: Array) -> float:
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
