"""The motors' heat over a cycle that repeats for ever, and what it is worth in time.

A motor warms with its squared effort, so the mean of that must not pass its rating squared. The
quickest such timing has the least time plus a price on each motor's heat (Verscheure et al.,
2009), at prices where a motor is at its rating or its heat is free.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.limits import needed_efforts, sliding_direction, with_mean_accelerations
from scara_control.model.load import Event
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Mask
from scara_control.timing.joint_limits import JointLimits

# Below this speed nothing but weight and dry friction takes effort.
_CREEPING = 1e-5


def ratings(limits: JointLimits) -> Array:
    """Return each joint's rated effort, or infinity where there is none or efforts are unknown."""
    rated = np.array([joint.rated_effort for joint in limits.robot.joints])
    return rated if limits.dynamics else np.full(4, np.inf)


class Heat(NamedTuple):
    """Mean squares over the cycle, for each joint, as fractions of its rating squared."""

    total: Array
    # What weight and dry friction alone take, at any speed.
    static: Array
    # The mean over just those ticks whose timing is stated.
    fixed: Array
    # The fraction of the cycle whose timing is free.
    free: float

    @staticmethod
    def of(limits: JointLimits, joints: Trajectory, events: Sequence[Event], free: Mask) -> Heat:
        """``joints`` are a whole cycle, and ``free`` says which of its ticks may be slowed."""
        assert limits.dynamics
        creeping = _CREEPING * sliding_direction(joints)
        slow = Trajectory(joints.time, joints.position, creeping, 0 * creeping)
        instant, mean, static = (
            (needed_efforts(limits.robot, limits.dynamics, one, events)[:-1] / ratings(limits)) ** 2
            for one in (joints, with_mean_accelerations(joints), slow)
        )
        total = np.maximum(instant.mean(axis=0), mean.mean(axis=0))
        fixed = instant[~free[:-1]].sum(axis=0) / max(np.count_nonzero(~free[:-1]), 1)
        return Heat(total, static.mean(axis=0), fixed, float(free[:-1].mean()))

    @property
    def excess(self) -> Array:
        """The heat of speeding up and slowing down, over what the ratings leave for that."""
        return np.asarray(np.maximum(self.total - self.static, 1e-9) / (1 - self.static))

    @property
    def stretch(self) -> float:
        """About how many times as long the free moves must take, if they are all slowed alike."""
        return float(self.excess.max() ** (1 / (3 + self.free)))


class HeatPrices:
    """Finds the prices by a secant method on their logarithms."""

    def __init__(self, heat: Heat, rated: Array) -> None:
        # For one move whose heat falls with the cube of its time, this price is the answer.
        self._start = np.log(heat.free / (3 * (1 - heat.static) * rated**2) + 1e-300)
        self._log = np.where(heat.excess > 1, self._start, -np.inf)
        self._last: tuple[Array, Array] | None = None

    @property
    def prices(self) -> Array:
        return np.asarray(np.exp(self._log))

    def update(self, heat: Heat) -> bool:
        """Take the heat that the last prices gave. Return whether they were right."""
        error, priced = np.log(heat.excess), np.isfinite(self._log)
        # A price that is far below the others has no say in the time.
        weight = np.exp(self._log - self._start)
        if error.max() < 0.015 and -(weight * error).sum() < 0.004 * weight.sum():
            return True
        gain = np.ones(4)
        if self._last:
            with np.errstate(divide="ignore", invalid="ignore"):
                gain = (self._last[0] - self._log) / (error - self._last[1])
            gain = np.clip(np.nan_to_num(gain, nan=1.0, posinf=1.0, neginf=1.0), 1.0, 8.0)
        self._last = self._log, error
        new = np.where(error > 0, self._start - 2, -np.inf)
        self._log = np.where(priced, self._log + np.clip(gain * (error - 0.005), -2, 2), new)
        return False
