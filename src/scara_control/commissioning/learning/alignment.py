"""Lay a log over the motion that was commanded.

The log may begin at any time before the motion, and the arm may have waited at each event.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from experiment_io.errors import InputError
from scara_control.commissioning.signals import Signal
from scara_control.model.kinematics import SLIDE, Array
from scara_control.model.trajectory import Trajectory
from scara_control.timing.correction import LARGEST_OFFSETS

TAIL = 0.2
"""How long after the command's end the arm is still watched, in s."""

# How much of the motion's end the log may lack, and how long an event may have waited, in s.
_MISSING, _LONGEST_WAIT, _EARLIEST = 0.3, 1.5, 0.05
# An arm that is further off than this share of the motion's own size ran something else.
_LARGEST_MISFIT = 0.25
_LONGEST_GAP = 0.05


class Aligned(NamedTuple):
    """Where the arm was at each tick of the command and of a `TAIL`, without its lag."""

    time: Array
    position: Array
    is_logged: np.ndarray
    # The RMS of its distance from the command, in m.
    misfit: float


def align(log: Signal, command: Trajectory, waits: Sequence[float], levers: Array) -> Aligned:
    """``waits`` are the times at which the arm may have waited. ``levers`` weigh the joints."""
    from scipy.interpolate import CubicSpline

    period, time = float(command.time[1]), log.time - log.time[0]
    values = np.pad(log.values, ((0, 0), (0, 4 - log.values.shape[1])))
    # A driver may report a joint within ±π, and the program may be run a whole turn away.
    turns = np.arange(4) != SLIDE
    values[:, turns] = np.unwrap(values[:, turns], axis=0)
    values += math.tau * turns * np.round((command.position[-1] - values[-1]) / math.tau)
    if time[-1] < command.time[-1] - _MISSING:
        cause = f"lasts {time[-1]:.3g} s, but the program takes {command.time[-1]:.3g} s"
        raise InputError(log.source, f"{cause}; it must hold one whole run")
    ticks = np.arange(-_EARLIEST, time[-1] + _MISSING + _LONGEST_WAIT + TAIL, period)
    logged = CubicSpline(time, values)(np.clip(ticks, 0.0, time[-1]))
    after = np.clip(np.searchsorted(time, ticks), 1, len(time) - 1)
    is_logged = (ticks > -period) & (ticks <= time[-1]) & (np.diff(time)[after - 1] <= _LONGEST_GAP)

    seconds = float(command.time[-1])
    command = command.held_over(
        np.arange(len(command) + math.ceil(TAIL / period), dtype=np.float64) * period
    )
    edges = [0, *np.searchsorted(command.time, waits).tolist(), len(command)]
    rows, shift = np.arange(len(command)), 0
    latest = round((time[-1] - seconds + _MISSING + _EARLIEST) / period)
    for first, last in itertools.pairwise(sorted(set(edges))):
        wanted = command.position[first:last]
        if np.ptp(wanted, axis=0).max() > 1e-6:
            low = max(shift - round(_EARLIEST / period), 0)
            high = min(shift + round(_LONGEST_WAIT / period), latest) if shift else latest
            stretch = logged[first + low : last + max(high, low)]
            shift = low + _best_shift(stretch * levers, wanted * levers, period)
        rows[first:last] += shift
    gaps = (logged[rows] - command.position)[is_logged[rows]] * levers
    misfit = float(np.linalg.norm(gaps) / math.sqrt(max(len(gaps), 1)))
    aligned = Aligned(command.time, logged[rows], is_logged[rows], misfit)
    _check_follows(log.source, aligned, command, levers)
    return aligned


def _best_shift(logged: Array, wanted: Array, period: float) -> int:
    from scipy.signal import fftconvolve

    logged, wanted = logged - wanted[0], wanted - wanted[0]
    squares = np.append(0.0, np.cumsum(np.sum(logged**2, axis=1)))
    products = fftconvolve(logged, wanted[::-1], "valid", axes=0).sum(axis=1)
    costs = squares[len(wanted) :] - squares[: -len(wanted)] - 2 * products + np.sum(wanted**2)
    # Of the repeats in a program that fit equally well, it is the first.
    near = np.flatnonzero(costs <= 2 * abs(costs.min()) + 1e-9 * np.sum(wanted**2))
    near = near[near < near[0] + _EARLIEST / period]
    return int(near[costs[near].argmin()])


def _check_follows(source: str, aligned: Aligned, command: Trajectory, levers: Array) -> None:
    rows = aligned.is_logged
    gap = (aligned.position - command.position)[rows]
    size = np.linalg.norm(command.position.std(axis=0) * levers)
    is_far = (np.abs(gap) > 2 * LARGEST_OFFSETS).any()
    if rows.mean() < 0.25 or is_far or aligned.misfit > _LARGEST_MISFIT * size:
        cause = (
            "does not follow this program; it must be a run of it at full speed, with the same "
            "robot, load, timing and shaping, and with positions in rad and m"
        )
        raise InputError(source, cause)
