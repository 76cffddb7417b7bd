"""Moves whose ends are known, and their shapes as functions of the fraction s of the way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from scara_control.model.kinematics import Array, Vector
from scara_control.model.load import Event
from scara_control.paths.posture import Tool
from scara_control.programs.geometry import Arc
from scara_control.programs.steps import Step, Via

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

GUIDE_FRACTIONS = np.linspace(0.0, 1.0, 9)
_STRAIGHT = Arc()


class JointCurve(Protocol):
    """A cubic B-spline through the joints' space, with evenly spaced knots."""

    @property
    def control(self) -> Array: ...

    def at(self, s: Array) -> Array:
        """Return q, dq/ds and d²q/ds² for s from 0 to 1, with the shape (3, rows, 4)."""


@dataclass
class Move:
    """``start`` and ``end`` are joint positions if ``in_joints``, and else poses of ``tool``."""

    step: Step
    origin: str
    name: str
    tool: Tool
    in_joints: bool
    start: Vector
    end: Vector
    via: Via
    duration: float | None = None
    events: tuple[Event, ...] = ()
    arc: Arc = _STRAIGHT
    curve: JointCurve | None = None
    side: float = 1.0
    # How many times its length it counts along the path. A blend takes as much of both its moves.
    scale: float = 1.0
    # Whether it starts with a joint outside its range.
    recovers: bool = False
    # The joints at `GUIDE_FRACTIONS`, which tell the whole turns that a pose leaves open.
    guide: Array = field(default_factory=lambda: GUIDE_FRACTIONS)

    @property
    def title(self) -> str:
        return f"from {self.origin} to {self.name}"


class PathSample(NamedTuple):
    """For each of some rows: a move, the fraction s of its way, and the two derivatives of s."""

    move: Indices
    s: Array
    s_dot: Array
    s_ddot: Array

    @staticmethod
    def steady(move: Indices, s: Array | float) -> PathSample:
        """Return rows at a rate of 1, whose velocities are the derivatives along the move."""
        zero = np.zeros(len(move))
        return PathSample(move, zero + s, zero + 1.0, zero)


class Shapes:
    """``start + s drift + radial (cos θs - 1) + tangent sin θs``, in each move's coordinates."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self.start = np.array([move.start for move in moves], float)
        self.end = np.array([move.end for move in moves], float)
        self.angle = np.array([move.arc.angle for move in moves])
        self.curves = {index: move.curve for index, move in enumerate(moves) if move.curve}
        self.bent: Mask = self.angle != 0
        self.bent[list(self.curves)] = True
        self._radial, self._tangent = np.zeros((2, len(moves), 4))
        for index in np.flatnonzero(self.angle).tolist():
            self._radial[index], self._tangent[index], _ = moves[index].arc
        angle = self.angle[:, None]
        self._turn = self._radial * (np.cos(angle) - 1) + self._tangent * np.sin(angle)

    @property
    def drift(self) -> Array:
        return np.asarray(self.end - self.start - self._turn)

    @property
    def length(self) -> Array:
        """How far the tool travels in each line or arc."""
        curved = self.angle * np.linalg.norm(self._radial, axis=1)
        return np.asarray(np.hypot(curved, np.linalg.norm(self.drift[:, :3], axis=1)))

    def at(self, sample: PathSample) -> Array:
        """Return positions, velocities and accelerations, with the shape (3, rows, 4)."""
        move, s, s_dot, s_ddot = sample
        result = np.zeros((3, len(move), 4))
        result[1] = self.end[move] - self.start[move] - self._turn[move]
        result[0] = self.start[move] + s[:, None] * result[1]
        if len(rows := np.flatnonzero(self.angle[move])):
            angle = self.angle[move[rows], None]
            radial, tangent = self._radial[move[rows]], self._tangent[move[rows]]
            cos, sin = np.cos(angle * s[rows, None]), np.sin(angle * s[rows, None])
            outwards = radial * cos + tangent * sin
            result[0, rows] += outwards - radial
            result[1, rows] += angle * (tangent * cos - radial * sin)
            result[2, rows] = -(angle**2) * outwards
        for index in self.curves.keys() & set(move.tolist()) if self.curves else ():
            result[:, move == index] = self.curves[index].at(s[move == index])
        result[0, s >= 1] = self.end[move[s >= 1]]
        return in_time(result, s_dot, s_ddot)


def in_time(along: Array, rate: Array, acceleration: Array) -> Array:
    """Turn derivatives by a parameter into those by time, in place. The shape is (3, rows, n)."""
    along[2] = along[2] * rate[:, None] ** 2 + along[1] * acceleration[:, None]
    along[1] *= rate[:, None]
    return along


def spread(counts: Indices) -> tuple[Indices, Indices]:
    """Return for ``counts[i]`` rows of each i: that i, and the row's number among them."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
