"""How the joints' accelerations and efforts depend on the pace at which a motion is played.

At k times the pace, and with k changing at the rate u, each of them is

    push · u + inertial · k² + drag · k + weight

so one pass of the inverse dynamics tells what every timing would take.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import Array, Vector
from scara_control.model.limits import loads_along
from scara_control.model.load import Event
from scara_control.model.robot import DEFAULT_SLIDE_SPEED, DEFAULT_TURN_SPEED, Robot
from scara_control.model.trajectory import Trajectory

SIGNS = np.array([1.0, -1.0])[:, None, None]

_DEFAULT_RAMP_SECONDS = 0.25
_NO_LIMIT = 1e12


class Demands(NamedTuple):
    """A row for each sample, and a column for each acceleration or effort that has a limit."""

    # The largest share of a speed limit.
    speed: Array
    push: Array
    inertial: Array
    drag: Array
    # What weight and dry friction leave of the limit, for each of `SIGNS`.
    room: Array

    def stretch(self) -> Array:
        """Return for each row how many times as long the motion must take to just fit."""
        drag, inertial = SIGNS * self.drag / (2 * self.room), SIGNS * self.inertial / self.room
        square = drag**2 + inertial
        roots = np.where(square > 0, drag + np.sqrt(np.abs(square)), 0.0)
        return np.asarray(np.maximum(self.speed, roots.max(axis=(0, 2))))

    def exceeded(self) -> Array:
        over = SIGNS * (self.drag + self.inertial) > self.room
        return np.asarray((self.speed > 1) | over.any(axis=(0, 2)))


@dataclass(frozen=True)
class Drives:
    """What a robot can do. ``dynamics`` is that of the load at the start, or None."""

    robot: Robot
    dynamics: Vector | None

    @cached_property
    def _efforts(self) -> Array:
        return np.array([j.effort_limit if self.dynamics else math.inf for j in self.robot.joints])

    @cached_property
    def _assumed(self) -> Array:
        """A default for each joint whose acceleration no limit bounds, and infinity else."""
        return np.array(
            [
                joint.working_speed / _DEFAULT_RAMP_SECONDS
                if joint.name and math.isinf(min(joint.acceleration_limit, effort))
                else math.inf
                for joint, effort in zip(self.robot.joints, self._efforts, strict=True)
            ]
        )

    def assumptions(self) -> str:
        """Say which limits were not known, as the end of a sentence."""
        note, real = "", [joint for joint in self.robot.joints if joint.name]
        if unknown := [joint.name for joint in real if math.isinf(joint.speed_limit)]:
            speeds = f"{DEFAULT_TURN_SPEED:g} rad/s or {DEFAULT_SLIDE_SPEED:g} m/s"
            note += f"; {speeds} is assumed for {', '.join(unknown)}"
        if unknown := [j.name for j, a in zip(real, self._assumed, strict=False) if a < math.inf]:
            seconds = f"{_DEFAULT_RAMP_SECONDS:g} s"
            note += f"; full speed in {seconds} is assumed for {', '.join(unknown)}"
        return note

    def demands(
        self,
        motion: Trajectory,
        events: Sequence[Event],
        share: Array | float,
        sliding: Array | float = 0.0,
    ) -> Demands:
        """Return what ``motion`` asks for, of the ``share`` of each limit that a row may use.

        ``sliding`` is the sign of each joint's velocity. Where it is 0, dry friction hinders.
        """
        time, q, v, a = motion.arrays
        joints, share = self.robot.joints, np.broadcast_to(share, len(time))
        speed = (np.abs(v) / [joint.working_speed for joint in joints]).max(axis=1) / share
        hardest = np.minimum([joint.acceleration_limit for joint in joints], self._assumed)
        push, inertial, drag, weight = np.zeros((4, len(time), 8))
        push[:, :4], inertial[:, :4] = v, a
        loads = loads_along(self.robot, self.dynamics, time, events) if self.dynamics else ()
        for k, rows in loads:
            at, rate, slope = q[rows], v[rows], a[rows]
            # With vertical axes the weight is the same in every pose, and drag alone is odd in v.
            weight[rows, 4:] = held = efforts(k, *np.zeros((3, 1, 4)))
            forward, backward = efforts(k, at, rate, slope), efforts(k, at, -rate, slope)
            push[rows, 4:] = efforts(k, at, 0 * rate, rate) - held
            inertial[rows, 4:] = (forward + backward) / 2 - held
            drag[rows, 4:] = (forward - backward) / 2
        limits = np.concatenate((hardest, self._efforts))
        room = limits - SIGNS * weight
        dry = np.array([joint.coulomb_friction for joint in joints])
        if dry.any():
            room[:, :, 4:] -= dry * np.where(SIGNS * sliding < 0, -1.0, 1.0)
        # No timing helps a joint that cannot hold its load; the check will say so.
        room[room <= 0] = _NO_LIMIT
        limited = np.isfinite(limits)
        room = room[:, :, limited] * share[:, None]
        return Demands(speed, push[:, limited], inertial[:, limited], drag[:, limited], room)
