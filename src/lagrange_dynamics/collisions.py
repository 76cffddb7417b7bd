"""Advance a mechanism through flight, impacts and lasting contact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lagrange_dynamics.events import ContactModel, fly_to_contact
from lagrange_dynamics.impacts import STILL, Contact, Impact, Surface, resolve_impact
from lagrange_dynamics.resting import TOUCHING, is_resting, rest
from lagrange_dynamics.stops import Vector

__all__ = ["Collision", "Step", "advance"]

_CONTACT_STEP = 5e-4
# So many impacts in one tick are a rattle in a gap that has all but closed. It is left longer
# where it loses no energy, for it then ends by itself.
_RATTLE, _LOSSLESS_RATTLE = 200, 4000
_MOST_EVENTS = 20_000


@dataclass(frozen=True)
class Collision:
    """An ``impact`` on ``contacts``, with the time and the state just before it."""

    time: float
    position: Vector
    velocity: Vector
    contacts: Sequence[Contact]
    impact: Impact


@dataclass(frozen=True)
class Step:
    """``jammed`` says that the mechanism was stopped, because its events did not come to an end."""

    position: Vector
    velocity: Vector
    collisions: Sequence[Collision]
    jammed: bool = False


def advance(
    mechanism: ContactModel,
    q: Vector,
    v: Vector,
    duration: float,
    surface: Surface,
    time: float = 0.0,
) -> Step:
    """Return the state ``duration`` after ``time``, and the collisions on the way.

    ``duration`` is one tick: no more than ``mechanism.fly`` can integrate in one go.

    A mechanism that is pinched would rattle ever faster. Its impacts are then plastic for the rest
    of the tick, so that it settles on its contacts and goes on as those allow.
    """
    collisions: list[Collision] = []
    remaining, rattle = duration, _LOSSLESS_RATTLE if surface == Surface() else _RATTLE
    for _ in range(_MOST_EVENTS):
        if len(collisions) == rattle:
            surface = Surface(0.0, surface.friction)
        gaps = mechanism.gaps(q, v, remaining)
        if gaps is None or gaps.value.min() > TOUCHING:
            taken, q, v = fly_to_contact(mechanism, q, v, remaining, gaps)
        else:
            contacts = mechanism.contacts(q, TOUCHING)
            if any(np.dot(contact.normal, v) < -STILL for contact in contacts):
                impact = resolve_impact(mechanism.mass_matrix(q), v, contacts, surface)
                collisions.append(Collision(time + (duration - remaining), q, v, contacts, impact))
                v = tuple(impact.velocity.tolist())
            step = remaining / max(math.ceil(remaining / _CONTACT_STEP - 1e-9), 1)
            if is_resting(mechanism, q, v, contacts, step):
                taken, q, v = rest(mechanism, q, v, contacts, step, surface)
            else:
                taken, q, v = fly_to_contact(mechanism, q, v, step, mechanism.gaps(q, v, step))
        remaining -= taken
        if remaining <= 0:
            return Step(q, v, collisions)
    return Step(q, (0.0,) * len(v), collisions, jammed=True)
