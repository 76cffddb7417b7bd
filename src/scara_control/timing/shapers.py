"""Shapers for one known frequency (Singer and Seering, 1990; Singhose and others, 1994).

A shaper replaces a motion by a weighted sum of delayed copies, whose ringing cancels.
"""

import math
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.load import Load
from scara_control.model.robot import Resonance

# The ringing that the extra-insensitive shaper leaves at its own frequency, to bear more error.
_EI_RESIDUAL = 0.05
_UNDAMPED_WEIGHTS = {
    "zv": (1.0, 1.0),
    "zvd": (1.0, 2.0, 1.0),
    "ei": (1 + _EI_RESIDUAL, 2 * (1 - _EI_RESIDUAL), 1 + _EI_RESIDUAL),
}


class Shaping(NamedTuple):
    """``method`` is `MODEL`, or the frequency for a shaper of this ``kind``."""

    method: float | str
    kind: str
    # What the arm carries at the start.
    load: Load


class Shaper(NamedTuple):
    """``delays`` rise from 0 s to a whole number of ticks. ``weights`` are positive, with sum 1."""

    delays: Array
    weights: Array

    @property
    def duration(self) -> float:
        return float(self.delays[-1])


NO_SHAPER = Shaper(np.zeros(1), np.ones(1))


def fixed_shaper(kind: str, resonance: Resonance, period: float) -> Shaper:
    """Return copies half a cycle apart, each weaker by as much as the ringing decays meanwhile."""
    frequency, ratio = resonance
    halves = np.arange(len(_UNDAMPED_WEIGHTS[kind]))
    decay = np.exp(-math.pi * halves * ratio / math.sqrt(1 - ratio**2))
    weights = np.multiply(_UNDAMPED_WEIGHTS[kind], decay)
    delays = halves / (2 * frequency)
    # Only the last copy is moved, so that the arm comes to rest on a tick and never later.
    delays[-1] = max(math.floor(delays[-1] / period + 1e-9), 1) * period
    return Shaper(np.minimum(delays, delays[-1]), weights / weights.sum())
