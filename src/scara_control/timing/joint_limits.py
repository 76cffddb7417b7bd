"""How the joints' accelerations and efforts depend on the pace at which a motion is played.

At k times the pace, and with k changing at the rate u, each of them is

    push · u + inertial · k² + drag · k + weight

so one pass of the inverse dynamics tells what every timing would take.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import Array, Vector
from scara_control.model.limits import loads_along
from scara_control.model.load import Event
from scara_control.model.robot import DEFAULT_SLIDE_SPEED, DEFAULT_TURN_SPEED, Robot
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Mask

SIGNS = np.array([1.0, -1.0])[:, None, None]

_DEFAULT_RAMP_SECONDS = 0.25


class PathConstraint(NamedTuple):
    """A row for each sample, and a column for each acceleration or effort that has a limit."""

    # The largest fraction of a speed limit.
    speed: Array
    push: Array
    inertial: Array
    drag: Array
    # What weight and dry friction leave of the limit, for each of `SIGNS`.
    room: Array
    # The push, inertial and drag terms of all four efforts, with the shape (3, rows, 4).
    efforts: Array

    def only(self, rows: Mask) -> PathConstraint:
        terms = (self.speed, self.push, self.inertial, self.drag)
        speed, push, inertial, drag = (term[rows] for term in terms)
        return PathConstraint(
            speed, push, inertial, drag, self.room[:, rows], self.efforts[:, rows]
        )

    def stretch(self) -> Array:
        """Return for each row how many times as long the motion must take to just fit."""
        drag, inertial = SIGNS * self.drag / (2 * self.room), SIGNS * self.inertial / self.room
        square = drag**2 + inertial
        roots = np.where(square > 0, drag + np.sqrt(np.abs(square)), 0.0)
        return np.asarray(np.maximum(self.speed, roots.max(axis=(0, 2))))


class JointLimits:
    """What a timing may ask of the joints. ``dynamics`` is that of the load at the start, or None.

    ``robot`` is the ``described`` one less the efforts' reserve. Motions are checked against it.
    ``assumed`` also has a modest default for each speed or acceleration that nothing else bounds.
    """

    def __init__(self, robot: Robot, dynamics: Vector | None, reserve: float = 0.0) -> None:
        kept, assumed = [], []
        for joint in robot.joints:
            joint = dataclasses.replace(joint, effort_limit=joint.effort_limit * (1 - reserve))
            kept.append(joint)
            hardest = joint.acceleration_limit
            if math.isinf(hardest) and not (dynamics and math.isfinite(joint.effort_limit)):
                hardest = joint.working_speed / _DEFAULT_RAMP_SECONDS
            filled = {"speed_limit": joint.working_speed, "acceleration_limit": hardest}
            assumed.append(dataclasses.replace(joint, **filled) if joint.name else joint)  # type: ignore[arg-type]
        self.robot, self.dynamics = dataclasses.replace(robot, joints=tuple(kept)), dynamics
        self.described = robot
        self.assumed = dataclasses.replace(robot, joints=tuple(assumed))
        self.speed, self.acceleration, self.jerk, effort = (
            np.array([getattr(joint, f"{kind}_limit") for joint in assumed])
            for kind in ("speed", "acceleration", "jerk", "effort")
        )
        self.effort = effort if dynamics else np.full(4, math.inf)
        self.dry_friction = np.array([joint.coulomb_friction for joint in kept])
        self.limits_jerk = bool(np.isfinite(self.jerk).any())

    def assumptions(self) -> str:
        """Say which limits were not known, as the end of a sentence."""
        note, pairs = "", list(zip(self.robot.joints, self.assumed.joints, strict=True))
        if unknown := [j.name for j, used in pairs if used.speed_limit < j.speed_limit]:
            speeds = f"{DEFAULT_TURN_SPEED:g} rad/s or {DEFAULT_SLIDE_SPEED:g} m/s"
            note += f"; {speeds} is assumed for {', '.join(unknown)}"
        if unknown := [j.name for j, to in pairs if to.acceleration_limit < j.acceleration_limit]:
            seconds = f"{_DEFAULT_RAMP_SECONDS:g} s"
            note += f"; full speed in {seconds} is assumed for {', '.join(unknown)}"
        return note

    def constraint(
        self,
        motion: Trajectory,
        events: Sequence[Event],
        speed_fraction: Array,
        effort_fraction: Array,
        sliding: Array | float = 0.0,
    ) -> PathConstraint:
        """Return what ``motion`` asks for, of the fractions of the limits that each row may use.

        ``sliding`` is the sign of each joint's velocity. Where it is 0, dry friction hinders.
        """
        time, q, v, a = motion.arrays
        terms, weight = np.zeros((3, len(time), 8)), np.zeros((len(time), 8))
        terms[0, :, :4], terms[1, :, :4] = v, a
        loads = loads_along(self.robot, self.dynamics, time, events) if self.dynamics else ()
        for k, rows in loads:
            at, rate, slope = q[rows], v[rows], a[rows]
            zero = np.zeros(at.shape)
            # With vertical axes the weight is the same in every pose, and drag alone is odd in v.
            cases = ((at, rate, slope), (at, -rate, slope), (at, zero, rate), (zero[:1],) * 3)
            found = efforts(k, *map(np.concatenate, zip(*cases, strict=True)))
            (forward, backward, pushed), held = found[:-1].reshape(3, -1, 4), found[-1]
            weight[rows, 4:] = held
            terms[0, rows, 4:] = pushed - held
            terms[1, rows, 4:] = (forward + backward) / 2 - held
            terms[2, rows, 4:] = (forward - backward) / 2
        limits = np.concatenate((self.acceleration, self.effort))
        room = limits - SIGNS * weight
        if self.dry_friction.any():
            room[:, :, 4:] -= self.dry_friction * np.where(SIGNS * sliding < 0, -1.0, 1.0)
        limited = np.isfinite(limits)
        push, inertial, drag = terms[:, :, limited]
        speed = (np.abs(v) / self.speed).max(axis=1) / speed_fraction
        room = room[:, :, limited] * effort_fraction[:, None]
        return PathConstraint(speed, push, inertial, drag, room, terms[:, :, 4:])
