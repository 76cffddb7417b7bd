"""Find the moment at which a mechanism in free motion first touches something.

Looking for a change of sign would miss a thin obstacle or a graze. Instead each gap is bounded
from below by a parabola, and time advances to the first root of those. That cannot step over a
contact, and near one it converges as fast as Newton's method.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from lagrange_dynamics.impacts import STILL, Array, Contact
from lagrange_dynamics.stops import Vector

__all__ = ["ContactModel", "Gaps"]

DEEPEST = 9e-8
"""No gap ever falls below minus this, in m."""

_CLOSED = 1e-15
_MOST_STEPS = 100


@dataclass(frozen=True)
class Gaps:
    """In free motion each gap stays above ``value + rate t - bound t² / 2``."""

    value: Array
    rate: Array
    bound: Array | float


class ContactModel(Protocol):
    """A mechanism among fixed obstacles."""

    def mass_matrix(self, q: Vector) -> ArrayLike: ...

    def fly(self, q: Vector, v: Vector, duration: float) -> tuple[Vector, Vector]:
        """Return the state after ``duration``, as if there were no obstacles."""

    def gaps(self, q: Vector, v: Vector, horizon: float) -> Gaps | None:
        """Return bounds that hold for ``horizon`` seconds, or None if nothing is within reach."""

    def contacts(self, q: Vector, within: float) -> Sequence[Contact]:
        """Return the contacts whose gap is at most ``within``."""

    def follow(self, contact: Contact, q: Vector) -> Contact:
        """Return ``contact`` at the nearby position ``q``, whatever its gap is there."""


def fly_to_contact(
    mechanism: ContactModel,
    q: Vector,
    v: Vector,
    duration: float,
    gaps: Gaps | None,
    level: float = 0.0,
) -> tuple[float, Vector, Vector]:
    """Return the time and state at which a gap falls to ``level``, or at ``duration``.

    ``gaps`` are those at the start. The work is bounded, so it may also stop short of both.
    """
    time = 0.0
    for _ in range(_MOST_STEPS):
        time = duration if gaps is None else min(time + _safe_time(gaps, level), duration)
        state = mechanism.fly(q, v, time)
        if time == duration:
            break
        gaps = mechanism.gaps(*state, duration - time)
        if gaps is not None and ((gaps.value <= level + _CLOSED) & (gaps.rate < -STILL)).any():
            break
    return time, *state


def _safe_time(gaps: Gaps, level: float) -> float:
    rate, bound = gaps.rate, gaps.bound + 1e-30
    closed = gaps.value <= level + _CLOSED
    # A gap that is closed already may sink a little, or time could not move on.
    room = np.maximum(gaps.value - np.where(closed, -DEEPEST, level), 0.0)
    total = np.sqrt(rate * rate + 2 * bound * room) + abs(rate)
    times = np.where(rate < 0, 2 * room / (total + 1e-300), total / bound)
    if closed.any():
        # After a rebound, go no further than its top, so that the next landing is found exactly.
        rebound = np.maximum(rate / bound, np.sqrt(2 * room / bound))
        times = np.where(closed & (rate >= 0), rebound, times)
    return float(times.min())
