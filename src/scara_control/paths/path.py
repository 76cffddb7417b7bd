"""The way of the tool and the joints through a program's moves, however it is timed.

The path is the sum of the moves' displacements. Starting a move before the last one has ended
rounds the corner between them, and keeps the velocity continuous. Between a joint move and another
kind, the sum is taken over the joints.
"""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import REST, SLIDE, WRIST, Array, tool_poses
from scara_control.model.limits import range_excess
from scara_control.model.load import Event
from scara_control.model.path_kinematics import follow_path, tool_trajectory
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import GUIDE_SHARES, Lane, Move, Shapes
from scara_control.paths.posture import Posture, Tool
from scara_control.paths.reach import Name, check_reach
from scara_control.programs.steps import Step
from scara_control.timing.profile import Indices

_STILL = 1e-9


class Lanes(NamedTuple):
    """The move that each row is in, and for the ``blended`` rows the one that is still ending."""

    lead: Lane
    blended: Indices
    trail: Lane

    @staticmethod
    def single(lane: Lane) -> Lanes:
        none = lane.move[:0]
        return Lanes(lane, none, Lane.steady(none, 0.0))


class Path:
    """``turns`` is the yaw that the joints give minus the program's, in whole turns."""

    def __init__(self, posture: Posture, moves: Sequence[Move], first: Step, turns: float) -> None:
        self.posture, self.robot, self.moves = posture, posture.robot, moves
        self.first, self.turns = first, turns
        self.shapes = Shapes(moves)
        self.in_joints = np.array([move.in_joints for move in moves])
        self.still = (np.abs(self.shapes.drift).max(axis=1) < _STILL) & (self.shapes.angle == 0)
        self._guide = np.array([move.guide for move in moves])
        self._side = np.array([move.side for move in moves])
        tools: dict[Tool, int] = {}
        self._tool = np.array([tools.setdefault(move.tool, len(tools)) for move in moves])
        self._tools = list(tools)
        # Where a move's own coordinates are the task setpoints.
        self._plain = ~self.in_joints & [move.step.tool == REST for move in moves]
        self._with_events = [index for index, move in enumerate(moves) if move.events]

    def __len__(self) -> int:
        return len(self.moves)

    @property
    def seems_in_range(self) -> bool:
        """Whether the joints are in range at a few points of each move."""
        values = self._guide.reshape(-1, 4).T
        return not any(excess.any() for excess in map(range_excess, self.robot.joints, values))

    def with_corners(self, corners: Indices, points: Array) -> Path:
        """Return this with the ends of the moves ``corners`` put at ``points``."""
        path = copy.copy(self)
        path.shapes = shapes = copy.copy(self.shapes)
        shapes.start, shapes.end = shapes.start.copy(), shapes.end.copy()
        shapes.end[corners] = shapes.start[corners + 1] = points
        return path

    def events(self, times: Array) -> tuple[Event, ...]:
        """Return the events, given the time at which each move's end is passed."""
        return self.first.events + tuple(
            dataclasses.replace(event, time=float(times[index]))
            for index in self._with_events
            for event in self.moves[index].events
        )

    def corner_poses(self) -> Array:
        """Return the tool link's pose at the start, and at each move's end as programmed."""
        poses = tool_poses(self.robot.geometry, np.vstack((self._guide[0, 0], self._guide[:, -1])))
        poses[:, 3] -= self.turns
        return poses

    def corner_points(self, moves: Indices) -> Array:
        return self.points(self._guide[moves, -1], moves)

    def points(self, q: Array, moves: Indices) -> Array:
        """Return where the point that follows ``moves`` is, for the joint positions ``q``."""
        result = np.empty((len(q), 3))
        for index, tool in enumerate(self._tools):
            rows = self._tool[moves] == index
            result[rows] = tool_poses(tool.geometry, q[rows])[:, :3]
        return result

    def joints(self, lanes: Lanes, name: Name | None = None) -> Array:
        """Return the joints' positions, velocities and accelerations, with shape (3, rows, 4).

        With a ``name`` the rows must follow the path in order, and are checked for reach.
        """
        return self._evaluate(lanes, name)[1]

    def follow(self, time: Array, lanes: Lanes, name: Name) -> tuple[Trajectory, Trajectory]:
        """Return the task setpoints, and the joints' exact motion."""
        values, joints, mixed = self._evaluate(lanes, name)
        derived = ~self._plain[lanes.lead.move]
        derived[mixed] = True
        free = self.posture.held_wrist is not None
        if len(rows := np.flatnonzero(derived | free)):
            task = tool_trajectory(self.robot.geometry, joints[:, rows])
            task[0, :, 3] -= self.turns
            values[:, rows, 3] = task[:, :, 3]
            values[:, derived] = task[:, derived[rows]]
        return Trajectory(time, *values), Trajectory(time, *joints)

    def _evaluate(self, lanes: Lanes, name: Name | None) -> tuple[Array, Array, Indices]:
        lead, rows, trail = lanes
        values, guide = self.shapes.at(lead), self._guided(lead)
        ending, ending_guide = self.shapes.at(trail), self._guided(trail)
        alike = self.in_joints[lead.move[rows]] == self.in_joints[trail.move]
        last = trail.move[alike]
        values[:, rows[alike]] += _less(ending[:, alike], self.shapes.end[last])
        guide[rows[alike]] += ending_guide[alike] - self._guide[last, -1]
        joints = self._solve(lead.move, values, guide, name)
        if len(mixed := rows[~alike]):
            last = trail.move[~alike]
            named = _among(name, mixed) if name else None
            other = self._solve(last, ending[:, ~alike], ending_guide[~alike], named)
            joints[:, mixed] += _less(other, self._guide[last, -1])
        return values, joints, mixed

    def _guided(self, lane: Lane) -> Array:
        last = len(GUIDE_SHARES) - 1
        low = np.minimum((lane.share * last).astype(int), last - 1)
        before, after = self._guide[lane.move, low], self._guide[lane.move, low + 1]
        return np.asarray(before + (after - before) * (lane.share * last - low)[:, None])

    def _solve(self, moves: Indices, values: Array, guide: Array, name: Name | None) -> Array:
        joints = values.copy()
        for index, (_, g) in enumerate(self._tools):
            rows = np.flatnonzero(~self.in_joints[moves] & (self._tool[moves] == index))
            if not len(rows):
                continue
            task = Trajectory(np.zeros(len(rows)), *values[:, rows])
            if name:
                joined = (np.diff(rows) == 1) & (np.diff(moves[rows]) <= 1)
                check_reach(g, task.position, _among(name, rows), joined)
            with np.errstate(divide="ignore", invalid="ignore"):
                found = np.array(follow_path(g, task, self._side[moves[rows]]).arrays[1:])
            turns = math.tau * np.round((guide[rows] - found[0]) / math.tau)
            turns[:, SLIDE] = 0.0
            found[0] += turns
            if self.posture.held_wrist is not None:
                found[0, :, WRIST], found[1:, :, WRIST] = self.posture.held_wrist, 0.0
            joints[:, rows] = found
        return joints


def _among(name: Name, rows: Indices) -> Name:
    return lambda row: name(int(rows[row]))


def _less(motion: Array, position: Array) -> Array:
    motion[0] -= position
    return motion
