"""Time-optimal path parametrisation by reachability analysis (TOPP-RA; Pham and Pham, 2018).

On each interval of a grid the path acceleration is constant. With x and y the squared path speeds
at its two ends, every limit at either end is then a half-plane ``α x + β y ≤ γ``. A backward pass
finds the highest x at each node from which the arm can still stop, and a forward pass speeds up as
hard as that allows. With two unknowns the linear programs have closed forms, and need no solver.
"""

from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.timing.grid import Grid
from scara_control.timing.joint_limits import SIGNS, PathConstraint

_UNBOUNDED = 1e30
_BLOCK = 4096


class _Bounds(NamedTuple):
    """``x ≤ highest``, ``x ≤ braking + braking_slope · y``, and ``y`` likewise from x."""

    highest: Array
    highest_end: Array
    braking: Array
    braking_slope: Array
    rising: Array
    rising_slope: Array


def fastest_speeds(grid: Grid, needs: PathConstraint, guess: Array | None) -> Array:
    """Return the path speeds at the ends of the intervals, with shape (n, 2), from rest to rest.

    ``needs`` is at a path speed of 1, with two rows for each interval: its start and its end.
    Viscous friction is not linear in x. It is made so around the speeds ``guess``, or left out.
    """
    length, count = grid.length, len(grid.run)
    blocks = [slice(first, first + _BLOCK) for first in range(0, count, _BLOCK)]
    bounds = [_bounds(length[rows], needs, rows, guess) for rows in blocks]
    stops = grid.last.tolist()

    ends, x = [0.0] * count, 0.0
    for rows, block in zip(blocks[::-1], bounds[::-1], strict=True):
        highest, highest_end, offsets, slopes = (array.tolist() for array in block[:4])
        for row in range(len(highest) - 1, -1, -1):
            i = rows.start + row
            ends[i] = y = 0.0 if stops[i] else min(x, highest_end[row])
            x = _least(highest[row], offsets[row], slopes[row], y)

    starts, x = [0.0] * count, 0.0
    for rows, block in zip(blocks, bounds, strict=True):
        pairs = zip(block.rising.tolist(), block.rising_slope.tolist(), strict=True)
        for i, (offset, slope) in enumerate(pairs, rows.start):
            starts[i] = x
            ends[i] = x = _least(ends[i], offset, slope, x)
    return np.asarray(np.sqrt(np.column_stack((starts, ends))))


def _least(value: float, offsets: list[float], slopes: list[float], other: float) -> float:
    for offset, slope in zip(offsets, slopes):  # noqa: B905
        if (bound := offset + slope * other) < value:
            value = bound
    return value


def _bounds(length: Array, needs: PathConstraint, rows: slice, guess: Array | None) -> _Bounds:
    both = slice(2 * rows.start, 2 * rows.stop)
    count = len(length)
    room = needs.room[:, both]
    own = SIGNS * needs.inertial[both]
    if guess is not None:
        # Where friction hinders take the tangent of √x, and where it helps the chord from 0.
        drag, speed = SIGNS * needs.drag[both], guess[rows].reshape(-1, 1)
        hinders = drag > 0
        at = np.minimum(speed, room / np.where(hinders, drag, 1 / _UNBOUNDED))
        own = own + drag / np.where(at > 0, at * (1 + hinders), np.inf)
        room = room - hinders * drag * at / 2

    # The axes are sign, interval, end and limit. The path acceleration is (y - x) / (2 length).
    shape = (2, count, 2, -1)
    push = (SIGNS * needs.push[both]).reshape(shape) / (2 * length[:, None, None])
    own, room = own.reshape(shape), room.reshape(shape)
    alpha, beta = -push, push.copy()
    alpha[:, :, 0] += own[:, :, 0]
    beta[:, :, 1] += own[:, :, 1]

    # A limit that bounds x + y would let a greedy x force a stop at y. Let it bound each instead.
    shared = np.where((alpha >= 0) & (beta >= 0), (alpha + beta) / room, 0.0).max(axis=(0, 2, 3))
    slowness = np.maximum(needs.speed[both].reshape(-1, 2) ** 2, shared[:, None])
    highest, highest_end = 1 / np.maximum(slowness, 1 / _UNBOUNDED).T
    braking, braking_slope = _solved_for(alpha, beta, room)
    rising, rising_slope = _solved_for(beta, alpha, room)
    # From too high an x, braking and rising leave no y between them.
    for offset, slope in zip(braking.T, braking_slope.T, strict=True):
        gap = 1 - slope[:, None] * rising_slope
        meeting = (offset[:, None] + slope[:, None] * rising) / np.maximum(gap, 1 / _UNBOUNDED)
        highest = np.minimum(highest, meeting.min(axis=1))
    return _Bounds(highest, highest_end, braking, braking_slope, rising, rising_slope)


def _solved_for(own: Array, other: Array, room: Array) -> tuple[Array, Array]:
    """Return offsets and slopes of the bounds on one unknown that rise with the other.

    Of the two signs of a limit, at most one is such a bound.
    """
    such = (own > 1 / _UNBOUNDED) & (other < 0)
    scale = such / np.where(such, own, 1.0)
    offset = np.where(such, room * scale, _UNBOUNDED).min(axis=0)
    return offset.reshape(len(offset), -1), (-other * scale).sum(axis=0).reshape(len(offset), -1)
