"""A program's moves on one robot, and the joints' motion along them.

Where two moves run at once their displacements add up, which rounds the corner between them.
Between a joint move and another kind, the sum is taken over the joints.
"""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import REST, SLIDE, WRIST, Array, Geometry, tool_poses
from scara_control.model.limits import range_excess
from scara_control.model.load import Event
from scara_control.model.path_kinematics import follow_path, tool_trajectory
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import GUIDE_FRACTIONS, Indices, Mask, Move, PathSample, Shapes
from scara_control.paths.posture import Posture, Tool
from scara_control.paths.reach import Name, Place, check_reach
from scara_control.programs.steps import Step

TURN_LENGTH = 0.1
"""How many metres a radian of yaw counts for, along the path."""

_STILL = 1e-9


class RouteSample(NamedTuple):
    """The move that each row is in, and for the ``blended`` rows the one that is still ending."""

    current: PathSample
    blended: Indices
    previous: PathSample
    # Rows whose poses, velocities and accelerations are not those of their move, but these.
    smoothed: tuple[Indices, Array] | None = None

    @staticmethod
    def single(sample: PathSample) -> RouteSample:
        none = sample.move[:0]
        return RouteSample(sample, none, PathSample.steady(none, 0.0))


class Route:
    """Arrays have an entry for each move, and a corner has the number of the move that it ends.

    ``turns`` is the yaw that the joints give minus the program's, in whole turns.
    """

    def __init__(self, posture: Posture, moves: Sequence[Move], first: Step, turns: float) -> None:
        self.posture, self.robot, self.moves = posture, posture.robot, moves
        self.first, self.turns = first, turns
        self.shapes = Shapes(moves)
        self.in_joints = np.array([move.in_joints for move in moves])
        self.still = (np.abs(self.shapes.drift).max(axis=1) < _STILL) & ~self.shapes.bent
        self.guide = np.array([move.guide for move in moves])
        self.lengths = self._lengths()
        # The distance along the route at which each move starts, and then that of the end.
        self.offsets = np.concatenate(([0.0], np.cumsum(self.lengths)))

        # The last move ends at rest, and only anticipation reaches into a pause.
        self.via = np.array([*(move.via.kind for move in moves[:-1]), "stop"])
        self.beside_pause = self.still | np.roll(self.still, -1)
        self.via[self.beside_pause & (self.via != "anticipation")] = "stop"
        self.via_value = np.array([move.via.value for move in moves])

        self._side = np.array([move.side for move in moves])
        tools: dict[Tool, int] = {}
        self._tool = np.array([tools.setdefault(move.tool, len(tools)) for move in moves])
        self._tools = list(tools)
        # Where a move's own coordinates are the task setpoints.
        self._plain = ~self.in_joints & [move.step.tool == REST for move in moves]
        self.with_events = [index for index, move in enumerate(moves) if move.events]

    def __len__(self) -> int:
        return len(self.moves)

    def _lengths(self) -> Array:
        lengths = np.hypot(self.shapes.length, TURN_LENGTH * self.shapes.drift[:, 3])
        steps = np.diff(self.guide[self.in_joints], axis=1)
        lengths[self.in_joints] = joint_distance(self.robot.geometry, steps).sum(axis=1)
        return np.asarray(lengths * [move.scale for move in self.moves] * ~self.still)

    def corners(self, *kinds: str) -> Mask:
        """Return which corners between two moves that go somewhere have one of these kinds."""
        return np.asarray(np.any([self.via == kind for kind in kinds], axis=0) & ~self.beside_pause)

    @property
    def range_excess(self) -> float:
        """How far the joints are out of range, on average over a few points of each move."""
        values = self.guide.reshape(-1, 4).T
        return float(sum(excess.mean() for excess in map(range_excess, self.robot.joints, values)))

    def with_corners(self, corners: Indices, points: Array) -> Route:
        """Return this with the ends of the moves ``corners`` put at ``points``."""
        route = copy.copy(self)
        route.shapes = shapes = copy.copy(self.shapes)
        shapes.start, shapes.end = shapes.start.copy(), shapes.end.copy()
        shapes.end[corners] = shapes.start[corners + 1] = points
        return route

    def with_stops(self, corners: Mask) -> Route:
        route = copy.copy(self)
        route.via = np.where(corners, "stop", self.via)
        return route

    def events(self, times: Array) -> tuple[Event, ...]:
        """Return the events, given the time at which each move's end is passed."""
        return self.first.events + tuple(
            dataclasses.replace(event, time=float(times[index]))
            for index in self.with_events
            for event in self.moves[index].events
        )

    def corner_poses(self) -> Array:
        """Return the tool link's pose at the start, and at each move's end as programmed."""
        poses = tool_poses(self.robot.geometry, np.vstack((self.guide[0, 0], self.guide[:, -1])))
        poses[:, 3] -= self.turns
        return poses

    def corner_points(self, moves: Indices) -> Array:
        return self.tool_motion(np.array([self.guide[moves, -1]] * 3), moves)[0, :, :3]

    def on_the_way(self, moves: Indices) -> Name:
        def name(row: int) -> Place:
            move = self.moves[moves[row]]
            return Place(f"{move.step.place}: on the way {move.title} the path", move.step)

        return name

    def tool_motion(self, joints: Array, moves: Indices) -> Array:
        """Return the motion of the point that follows ``moves``. Both shapes are (3, rows, 4)."""
        if len(self._tools) == 1:
            return tool_trajectory(self._tools[0].geometry, joints)
        result = np.empty(joints.shape)
        for index, tool in enumerate(self._tools):
            rows = self._tool[moves] == index
            result[:, rows] = tool_trajectory(tool.geometry, joints[:, rows])
        return result

    def points(self, sample: RouteSample) -> Array:
        """Return the positions of the point that follows the moves."""
        if self.in_joints[sample.current.move].any() or self.in_joints[sample.previous.move].any():
            return self.tool_motion(self.joints(sample), sample.current.move)[0, :, :3]
        return self._coordinates(sample)[0][0, :, :3]

    def joints(self, sample: RouteSample, name: Name | None = None) -> Array:
        """Return the joints' positions, velocities and accelerations, with shape (3, rows, 4).

        With a ``name`` the rows must follow the route in order, and are checked for reach.
        """
        return self._evaluate(sample, name)[1]

    def follow(self, sample: RouteSample, name: Name) -> tuple[Array, Array]:
        """Return the task setpoints and the joints' exact motion, each as `joints` does."""
        values, joints = self._evaluate(sample, name)
        derived = ~self._plain[sample.current.move]
        derived[sample.blended] |= ~self._plain[sample.previous.move]
        if len(rows := np.flatnonzero(derived | (self.posture.held_wrist is not None))):
            task = tool_trajectory(self.robot.geometry, joints[:, rows])
            task[0, :, 3] -= self.turns
            values[:, rows, 3] = task[:, :, 3]
            values[:, derived] = task[:, derived[rows]]
        return values, joints

    def _coordinates(self, sample: RouteSample) -> tuple[Array, Array, Mask]:
        """Return the rows in their moves' coordinates, the ending moves, and which are alike."""
        current, rows, previous, smoothed = sample
        values = self.shapes.at(current)
        if smoothed:
            values[:, smoothed[0]] = smoothed[1]
        alike = self.in_joints[current.move[rows]] == self.in_joints[previous.move]
        if not len(rows):
            return values, values[:, :0], alike
        ending = self.shapes.at(previous)
        values[:, rows[alike]] += _less(ending[:, alike], self.shapes.end[previous.move[alike]])
        return values, ending, alike

    def _evaluate(self, sample: RouteSample, name: Name | None) -> tuple[Array, Array]:
        current, rows, previous, _ = sample
        values, ending, alike = self._coordinates(sample)
        guide = self._guided(current)
        if not len(rows):
            return values, self._solve(current.move, values, guide, name)
        ending_guide = self._guided(previous)
        guide[rows[alike]] += ending_guide[alike] - self.guide[previous.move[alike], -1]
        joints = self._solve(current.move, values, guide, name)
        if len(mixed := rows[~alike]):
            last = previous.move[~alike]
            named = _among(name, mixed) if name else None
            other = self._solve(last, ending[:, ~alike], ending_guide[~alike], named)
            joints[:, mixed] += _less(other, self.guide[last, -1])
        return values, joints

    def _guided(self, sample: PathSample) -> Array:
        last = len(GUIDE_FRACTIONS) - 1
        low = np.minimum((sample.s * last).astype(int), last - 1)
        before, after = self.guide[sample.move, low], self.guide[sample.move, low + 1]
        return np.asarray(before + (after - before) * (sample.s * last - low)[:, None])

    def _solve(self, moves: Indices, values: Array, guide: Array, name: Name | None) -> Array:
        joints = values.copy()
        for index, (_, g, held_wrist) in enumerate(self._tools):
            rows = np.flatnonzero(~self.in_joints[moves] & (self._tool[moves] == index))
            if not len(rows):
                continue
            task = Trajectory(np.zeros(len(rows)), *values[:, rows])
            if name:
                joined = (np.diff(rows) == 1) & (np.diff(moves[rows]) <= 1)
                check_reach(g, task.position, _among(name, rows), self.posture.units, joined)
            with np.errstate(divide="ignore", invalid="ignore"):
                found = np.array(follow_path(g, task, self._side[moves[rows]]).arrays[1:])
            turns = math.tau * np.round((guide[rows] - found[0]) / math.tau)
            turns[:, SLIDE] = 0.0
            found[0] += turns
            if held_wrist is not None:
                found[0, :, WRIST], found[1:, :, WRIST] = held_wrist, 0.0
            joints[:, rows] = found
        return joints


def joint_distance(g: Geometry, steps: Array) -> Array:
    """Return how far along the path each of these steps of the four joints counts."""
    levers = (g.upper_arm_length + g.forearm_length, g.forearm_length, 1.0, TURN_LENGTH)
    return np.asarray(np.linalg.norm(steps * levers, axis=-1))


def _among(name: Name, rows: Indices) -> Name:
    return lambda row: name(int(rows[row]))


def _less(motion: Array, position: Array) -> Array:
    motion[0] -= position
    return motion
