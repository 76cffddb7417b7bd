"""What a program says, in SI units, before any robot is known (docs/programs.md)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from scara_control.model.kinematics import REST, Vector
from scara_control.model.load import Event
from scara_control.model.shapes import NOTHING, Carried, Contact
from scara_control.programs.logic import Instruction, Trigger

MAX_STEPS = 100_000
UNSTATED = (None, None, None, None)


class JointValue(NamedTuple):
    """Which of ``length`` and ``angle`` holds depends on the joint, and so on the robot."""

    # A name, or a place in the chain from base to tool.
    joint: str | int
    length: float
    angle: float


@dataclass(frozen=True)
class Target:
    """Where a move ends: at ``joints``, or at ``pose`` plus ``by``, both in the axes of ``frame``.

    What is not stated stays as it is. The frame None is the tool's own.
    """

    name: str = ""
    pose: tuple[float | None, ...] = UNSTATED
    by: Vector = REST
    frame: Vector | None = REST
    joints: tuple[JointValue, ...] = ()
    # Whether `by` states a yaw, which may be 0.
    by_yaw: bool = False
    # The `elbow_side` that the point was taught with.
    elbow: float | None = None
    # The name of a point that only the run knows: it becomes the frame, or else the pose.
    anchor: str = ""

    def moved(self, offset: Vector, name: str) -> Target:
        by = tuple(a + b for a, b in zip(self.by, offset, strict=True))
        return replace(self, name=name, by=by)

    @property
    def states_yaw(self) -> bool:
        return self.pose[3] is not None or self.by_yaw


class Via(NamedTuple):
    """How a point is passed.

    A program says ``stop``, ``exact``, ``anticipation`` (s) or ``blend`` (m). A jump's corners are
    ``rise`` and ``fall``, with the distance that stays vertical.
    """

    kind: str = "stop"
    value: float = 0.0


STOP = Via()


@dataclass(frozen=True)
class Style:
    """What a program sets for all moves, and a move for itself. Rates are along the path."""

    via: Via = STOP
    speed: float = math.inf
    acceleration: float = math.inf
    yaw_acceleration: float = math.inf
    jerk: float = math.inf
    # The share of the joints' limits that the move may use, if stated.
    speed_share: float | None = None
    s_curve: bool = False
    allow: frozenset[Contact] = frozenset()


@dataclass(frozen=True)
class Step:
    """The ``start``, a ``line``, ``arc``, ``joint`` move, ``jump``, ``travel`` or ``dwell``."""

    kind: str
    # The file and line, for messages.
    place: str
    target: Target
    style: Style
    duration: float | None = None
    # The waypoint's `t`.
    time: float | None = None
    # What happens at its end. The planner fills in their times.
    events: tuple[Event, ...] = ()
    # The pose of the point that follows the path, from the tool link.
    tool: Vector = REST
    # An arc passes `through` a point, or turns by `angle` about a `centre`.
    through: Target | None = None
    centre: Target | None = None
    angle: float = 0.0
    # A jump goes `lift` above its higher end, or to the height `top`. An arc rises by `lift`.
    lift: float = 0.0
    top: float | None = None
    # The distances that a jump keeps vertical as it leaves and as it arrives.
    clear: float = 0.0
    clear_end: float = 0.0
    # Whether a jump crosses by a joint move, and not in a line.
    cross_joint: bool = False
    # The `elbow_side` at the step's end. Only a move in the joints can change it.
    elbow: float | None = None
    # Whether a line may become a joint move.
    or_joint: bool = False
    carried: Carried = NOTHING
    triggers: tuple[Trigger, ...] = ()
    # A step that has one is no move, and its kind is that of the instruction.
    instruction: Instruction | None = None
