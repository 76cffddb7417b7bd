"""Lasting contact, with Coulomb friction, in which chatter ends.

A step is RATTLE's: an impulse at its start makes the free motion end on the obstacle, and one at
its end stops the contact from closing. In between the mechanism flies freely, so the search for
events still guards every contact.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from lagrange_dynamics.coulomb import coulomb_impulses
from lagrange_dynamics.events import DEEPEST, ContactModel, fly_to_contact
from lagrange_dynamics.impacts import STILL, Array, Contact, Surface, resolve_impact
from lagrange_dynamics.stops import Vector

__all__: list[str] = []

TOUCHING = 2e-9
"""Contacts whose gaps are all below this, in m, are simultaneous."""

_LOWEST_BOUNCE = 1e-7
# Over a shorter time, rounding hides what a gap does.
_SHORTEST_STEP = 1e-7
_LIFTING_SPEED = 1e-3
_MOST_ATTEMPTS, _MOST_CORRECTIONS = 4, 8


def is_resting(
    mechanism: ContactModel, q: Vector, v: Vector, contacts: Sequence[Contact], step: float
) -> bool:
    """Return whether a contact would be back within ``step``, from a bounce too low to matter."""
    if step < _SHORTEST_STEP:
        return False
    end, _ = mechanism.fly(q, v, step)
    for contact in contacts:
        gap, rate = mechanism.follow(contact, end).gap, float(np.dot(contact.normal, v))
        pressing = 2 * (contact.gap + rate * step - gap) / step**2
        if gap < 0 and rate * abs(rate) <= 2 * pressing * _LOWEST_BOUNCE:
            return True
    return False


def rest(
    mechanism: ContactModel,
    q: Vector,
    v: Vector,
    contacts: Sequence[Contact],
    step: float,
    surface: Surface,
) -> tuple[float, Vector, Vector]:
    """Return the time and state after ``step`` on ``contacts``, or where another one closes."""
    mass = np.asarray(mechanism.mass_matrix(q), float)
    for _ in range(_MOST_ATTEMPTS):
        pushed, held = _start_impulse(mechanism, mass, q, v, contacts, step, surface.friction)
        if (share := _usable_step_fraction(contacts, held, pushed, step)) < 1:
            step *= share
            pushed, held = _start_impulse(mechanism, mass, q, v, contacts, step, surface.friction)
        gaps = mechanism.gaps(q, pushed, step)
        time, end, arrival = fly_to_contact(mechanism, q, pushed, step, gaps, -0.9 * DEEPEST)
        landing = [c for c in mechanism.contacts(end, TOUCHING) if c.key in held]
        if time == step or (time > 0.9 * step and len(landing) == len(held)):
            break
        step = time
    gained = _kinetic(mass, pushed) - _kinetic(mass, v)

    mass = np.asarray(mechanism.mass_matrix(end), float)
    landed = _end_impulse(mass, np.array(arrival), landing, surface.friction)
    energy = _kinetic(mass, landed)
    gained += energy - _kinetic(mass, arrival)
    # The method's error must not pass for work: contacts add none, and ideal ones take none.
    if energy > 0 and (gained > 0 or (surface == Surface() and -gained < 0.01 * energy)):
        landed = landed * math.sqrt(max(1 - gained / energy, 0.0))
    return time, end, tuple(landed.tolist())


def _start_impulse(
    mechanism: ContactModel,
    mass: Array,
    q: Vector,
    v: Vector,
    contacts: Sequence[Contact],
    step: float,
    friction: float,
) -> tuple[Vector, set[Hashable]]:
    """Return the velocity that lands after ``step``, and the keys of the contacts that push."""
    if step < _SHORTEST_STEP:
        return v, set()
    levels = [min(0.0, contact.gap) for contact in contacts]
    v, held = _solve_start_impulse(mechanism, mass, q, v, contacts, step, friction, levels)
    if min(levels) < -TOUCHING / 4:
        # Gaps that have sunk are lifted without friction. With it there may be no impulse that
        # does so: in a self-locking wedge, every push out of one wall drives into the other.
        levels = [min(0.0, level + _LIFTING_SPEED * step) for level in levels]
        v, lifted = _solve_start_impulse(mechanism, mass, q, v, contacts, step, 0.0, levels)
        held |= lifted
    return v, held


def _solve_start_impulse(
    mechanism: ContactModel,
    mass: Array,
    q: Vector,
    v: Vector,
    contacts: Sequence[Contact],
    step: float,
    friction: float,
    levels: Sequence[float],
) -> tuple[Vector, set[Hashable]]:
    """As ``_start_impulse``, so that no gap ends the step below its level."""
    jacobian = _jacobian(contacts)
    response = np.linalg.solve(mass, jacobian.T)
    coupling = jacobian @ response
    impulses, pushed = np.zeros(len(jacobian)), v
    for _ in range(_MOST_CORRECTIONS):
        end, _ = mechanism.fly(q, pushed, step)
        moved, misses = np.subtract(end, q), []
        for contact, level in zip(contacts, levels, strict=True):
            later = mechanism.follow(contact, end)
            misses += [later.gap - level, np.add(contact.tangent, later.tangent) @ moved / 2]
        previous = impulses
        free = np.array(misses) / step - coupling @ impulses
        impulses = coulomb_impulses(coupling, free, friction, impulses)
        pushed = tuple((v + response @ impulses).tolist())
        if abs(coupling @ (impulses - previous)).max() * step < TOUCHING / 4:
            break
    return pushed, {c.key for c, push in zip(contacts, impulses[::2], strict=True) if push > 0}


def _usable_step_fraction(
    contacts: Sequence[Contact], held: set[Hashable], v: Vector, h: float
) -> float:
    """A contact that only another one presses dips during a step, by a depth that goes as h²."""
    shares = [1.0]
    for contact in contacts:
        dip = -float(np.dot(contact.normal, v)) * h / 4
        if contact.key in held and dip > 0:
            shares.append(math.sqrt(max(contact.gap + 0.75 * DEEPEST, TOUCHING) / dip))
    return min(shares)


def _end_impulse(mass: Array, v: Array, contacts: Sequence[Contact], friction: float) -> Array:
    if not contacts:
        return v
    jacobian = _jacobian(contacts)
    response = np.linalg.solve(mass, jacobian.T)
    start = np.zeros(len(jacobian))
    v = v + response @ coulomb_impulses(jacobian @ response, jacobian @ v, friction, start)
    if (jacobian[::2] @ v < -STILL).any():
        return resolve_impact(mass, v, contacts, Surface(0.0, 0.0)).velocity
    return v


def _jacobian(contacts: Sequence[Contact]) -> Array:
    return np.array([row for c in contacts for row in (c.normal, c.tangent)], float)


def _kinetic(mass: Array, v: Vector | Array) -> float:
    return float(np.dot(v, mass @ v)) / 2
