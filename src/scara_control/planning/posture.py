"""How the arm follows a path: its elbow side, its whole turns, and its wrist where yaw is free."""

from __future__ import annotations

import math
from collections.abc import Callable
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
        wrist, held = robot.joints[WRIST], None
        if not (program.has_yaw and robot.has_wrist):
            clear = wrist.lower + _WRIST_CLEARANCE < 0 < wrist.upper - _WRIST_CLEARANCE
            held = measured[WRIST] if measured else 0.0 if clear else wrist.middle
        both = [Posture(robot, side, held, measured) for side in (1.0, -1.0)]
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
        _check_reach(g, poses, name)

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


def _check_reach(g: Geometry, poses: Array, name: Callable[[int], str]) -> None:
    distance = np.abs(path_kinematics.wrist_positions(g, poses))
    for sign, straight, words in (
        (1, 0.0, ("out of reach", "at most", "straight")),
        (-1, math.pi, ("in the inner dead zone", "at least", "folded")),
    ):
        edge, bound = (
            path_kinematics.wrist_distance(g, straight + margin) for margin in (0, SINGULAR_MARGIN)
        )
        row = int((sign * distance).argmax())
        if sign * (distance[row] - bound) > 0:
            where = words[0] if sign * (distance[row] - edge) > 1e-9 else "at a singularity"
            raise RefusedError(
                f"{name(row)} is {where}: it puts the wrist {distance[row]:.6g} m from the "
                f"shoulder axis, and that must be {words[1]} {bound:.6g} m, where the elbow is "
                f"nearly {words[2]}; move it {math.ceil(abs(distance[row] - bound) * 1e3)} mm "
                f"{'inwards' if sign > 0 else 'outwards'}"
            )


def _best_turns(joint: Joint, angles: Array) -> float:
    """Return the whole turns that keep ``angles`` in range, and otherwise start nearest to 0."""
    ends = np.array([angles.min(), angles.max()])
    candidates = [whole_turns(-angles[0]), whole_turns(joint.middle - ends.mean())]
    candidates += [turns + more for turns in candidates for more in (-math.tau, math.tau)]
    return min(
        candidates,
        key=lambda turns: (range_excess(joint, ends + turns).max(), abs(angles[0] + turns)),
    )
