"""Rigid impacts of any mechanism, from its mass matrix and its contacts' Jacobians.

The position is continuous and the momentum jumps, ``M (v+ - v-) = normal Pn + tangent Pt``.
Restitution is Stronge's energetic coefficient, which cannot add energy whatever the friction.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import nnls

from experiment_io.errors import InputError

__all__ = ["Contact", "Impact", "Surface", "resolve_impact"]

Array = NDArray[np.float64]

STILL = 1e-9
"""A contact that closes more slowly than this, in m/s, is not closing."""

_MOST_ROUNDS = 500


@dataclass(frozen=True)
class Surface:
    """The coefficients of restitution and of Coulomb friction."""

    restitution: float = 1.0
    friction: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.restitution <= 1:
            raise InputError("restitution", f"must be from 0 to 1, but is {self.restitution}")
        if not 0 <= self.friction < math.inf:
            raise InputError("friction", f"must be finite and at least 0, but is {self.friction}")


@dataclass(frozen=True)
class Contact:
    """Two rows of a Jacobian: ``normal @ v`` opens the ``gap``, and ``tangent @ v`` is the slip.

    ``key`` is the caller's name for the contact, and stays the same while the contact lasts.
    """

    normal: Sequence[float]
    tangent: Sequence[float]
    gap: float = 0.0
    key: Hashable = None


@dataclass(frozen=True)
class Impact:
    """The velocity afterwards, a row (Pn, Pt) for each contact, and the change of energy."""

    velocity: Array
    impulses: Array
    energy_change: float


def resolve_impact(
    mass_matrix: ArrayLike, velocity: ArrayLike, contacts: Sequence[Contact], surface: Surface
) -> Impact:
    """Return the impact at ``contacts``, which all touch. Afterwards none of them is closing.

    Several contacts act as one, each with the share of the load that would stop them all without
    friction. That keeps a symmetric impact symmetric. It is repeated while any contact closes.
    """
    mass, before = np.asarray(mass_matrix, float), np.asarray(velocity, float)
    root = _factor(mass, before, contacts)
    # In these coordinates the mass matrix is the identity, and the energy is half of v @ v.
    whiten = np.linalg.inv(root).T
    normals = np.array([c.normal for c in contacts], float).reshape(-1, len(before)) @ whiten
    tangents = np.array([c.tangent for c in contacts], float).reshape(-1, len(before)) @ whiten
    v, impulses = before @ root, np.zeros((len(contacts), 2))
    for _ in range(_MOST_ROUNDS):
        if (normals @ v >= -STILL).all():
            break
        loads = _stopping_impulses(normals, v)
        shares = loads / loads.sum()
        normal, slips = shares @ normals, tangents @ v
        signed = shares * np.copysign(1, np.where(abs(slips) > STILL, slips, tangents @ normal))
        tangent = signed @ tangents
        push, rub = _stronge(normal, tangent, v, surface)
        v = v + normal * push + tangent * rub
        impulses += np.column_stack([shares * push, signed * rub])
    else:
        # The rounds of an inelastic collapse never end; this is the state that they tend to.
        impulses[:, 0] += _stopping_impulses(normals, v)
    change = whiten @ (impulses[:, 0] @ normals + impulses[:, 1] @ tangents)
    return Impact(before + change, impulses, float(change @ mass @ (before + change / 2)))


def _factor(mass: Array, velocity: Array, contacts: Sequence[Contact]) -> Array:
    size = velocity.size
    rows = [row for contact in contacts for row in (contact.normal, contact.tangent)]
    if velocity.ndim != 1 or mass.shape != (size, size) or any(len(r) != size for r in rows):
        cause = f"for {size} velocities, the mass matrix must be {size} by {size}"
        raise InputError("resolve_impact", f"{cause} and each contact's rows {size} long")
    if not np.isfinite(np.array([*mass, velocity, *rows])).all():
        raise InputError("resolve_impact", "the mass matrix, velocity and contacts must be finite")
    try:
        return np.asarray(np.linalg.cholesky(mass), float)
    except np.linalg.LinAlgError:
        raise InputError("resolve_impact", "the mass matrix is not positive definite") from None


def _stopping_impulses(normals: Array, v: Array) -> Array:
    """Return the frictionless impulses that leave the least energy, and so no contact closing."""
    if len(normals) > 1:
        loads: Array = nnls(normals.T, -v)[0]
        if loads.any():
            return loads
    rates = normals @ v
    fastest = np.arange(len(rates)) == rates.argmin()
    return np.where(fastest, max(-rates.min(), 0) / np.square(normals[fastest]).sum(), 0.0)


def _stronge(normal: Array, tangent: Array, v: Array, surface: Surface) -> tuple[float, float]:
    """Return Pn and Pt of one contact, in closed form.

    With Pn as the clock, both velocities of the contact change linearly until the slip stops; then
    it sticks, or slips back if friction cannot hold it. The normal force stores energy until the
    contact stops closing, and gives back e² of it. Friction only ever opposes the slip.
    """
    a, b, c = float(normal @ normal), float(tangent @ tangent), float(normal @ tangent)
    opening, slip, mu = float(normal @ v), float(tangent @ v), surface.friction
    ratio = -math.copysign(mu, slip)
    slowing = c + b * ratio
    stretches = [(ratio, -slip / slowing if slip * slowing < 0 else math.inf)] if slip else []
    stretches.append((min(max(-c / b, -mu), mu) if b else 0.0, math.inf))

    push = rub = stored = 0.0
    compressing = True
    for ratio, length in stretches:
        rate = a + c * ratio
        if length == math.inf and rate <= 1e-12 * a:
            break  # Friction has locked a mechanism that cannot leave without slipping.
        used = 0.0
        if compressing:
            to_stop = -opening / rate if rate > 0 else math.inf
            used = min(length, to_stop)
            stored -= used * (opening + rate * used / 2)
            opening += rate * used
            if to_stop <= length:
                compressing, opening, stored = False, 0.0, stored * surface.restitution**2
        if not compressing:
            leaving = math.sqrt(opening**2 + 2 * rate * max(stored, 0.0))
            to_leave = 2 * stored / (opening + leaving) if stored > 0 else 0.0
            if used + to_leave <= length:
                return push + used + to_leave, rub + ratio * (used + to_leave)
            stored -= (length - used) * (opening + rate * (length - used) / 2)
            opening += rate * (length - used)
        push, rub = push + length, rub + ratio * length
    return push, rub
