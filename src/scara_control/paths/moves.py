"""Moves whose ends are known, and their shapes as functions of the share of the way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array, Vector
from scara_control.model.load import Event
from scara_control.paths.posture import Tool
from scara_control.programs.geometry import Arc
from scara_control.programs.steps import Step, Via
from scara_control.timing.profile import Indices

GUIDE_SHARES = np.linspace(0.0, 1.0, 9)
_STRAIGHT = Arc()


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
    side: float = 1.0
    # The joints at `GUIDE_SHARES`, which tell the whole turns that a pose leaves open.
    guide: Array = field(default_factory=lambda: GUIDE_SHARES)

    @property
    def title(self) -> str:
        return f"from {self.origin} to {self.name}"


class Lane(NamedTuple):
    """For each of some rows: a move, the share of its way, and that share's two derivatives."""

    move: Indices
    share: Array
    rate: Array
    acceleration: Array

    def of(self, rows: Indices) -> Lane:
        return Lane(self.move[rows], self.share[rows], self.rate[rows], self.acceleration[rows])

    @staticmethod
    def steady(move: Indices, share: Array | float) -> Lane:
        """Return rows at a rate of 1, whose velocities are the derivatives along the path."""
        zero = np.zeros(len(move))
        return Lane(move, zero + share, zero + 1.0, zero)


class Shapes:
    """``start + s drift + radial (cos θs - 1) + tangent sin θs``, in each move's coordinates."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self.start = np.array([move.start for move in moves], float)
        self.end = np.array([move.end for move in moves], float)
        self.angle = np.array([move.arc.angle for move in moves])
        self._radial = np.array([move.arc.radial for move in moves])
        self._tangent = np.array([move.arc.tangent for move in moves])
        angle = self.angle[:, None]
        self._turn = self._radial * (np.cos(angle) - 1) + self._tangent * np.sin(angle)

    @property
    def drift(self) -> Array:
        return np.asarray(self.end - self.start - self._turn)

    @property
    def length(self) -> Array:
        curved = self.angle * np.linalg.norm(self._radial, axis=1)
        return np.asarray(np.hypot(curved, np.linalg.norm(self.drift[:, :3], axis=1)))

    def at(self, lane: Lane) -> Array:
        """Return positions, velocities and accelerations, with the shape (3, rows, 4)."""
        move, share, rate, acceleration = lane
        slope = self.drift[move]
        result = np.zeros((3, len(move), 4))
        result[0] = self.start[move] + share[:, None] * slope
        if len(rows := np.flatnonzero(self.angle[move])):
            angle = self.angle[move[rows], None]
            radial, tangent = self._radial[move[rows]], self._tangent[move[rows]]
            cos, sin = np.cos(angle * share[rows, None]), np.sin(angle * share[rows, None])
            outwards = radial * cos + tangent * sin
            result[0, rows] += outwards - radial
            slope[rows] += angle * (tangent * cos - radial * sin)
            result[2, rows] = -((angle * rate[rows, None]) ** 2) * outwards
        result[0, share >= 1] = self.end[move[share >= 1]]
        result[1] = slope * rate[:, None]
        result[2] += slope * acceleration[:, None]
        return result
