"""Holonomic constraints ``φ(q, t) = 0`` in numbers: their forces, and keeping to them.

With J = dφ/dq, the rate of φ is ``J v + dφ/dt``, and its acceleration is ``J a + γ``. The forces
``J' λ`` are those for which that acceleration is 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lagrange_dynamics.impacts import Array

_MOST_NEWTON_STEPS = 50
# Relative to the largest. Constraints that repeat each other give singular values below it.
_SMALLEST_SINGULAR_VALUE = 1e-11


class ConstraintTerms(NamedTuple):
    """φ, J, the partial derivative dφ/dt, and γ, at one state."""

    value: Array
    jacobian: Array
    time_slope: Array
    bias: Array


def constrained_acceleration(
    mass: Array, force: Array, terms: ConstraintTerms
) -> tuple[Array, Array]:
    """Solve ``M a = force + J' λ`` and ``J a + γ = 0`` for a and λ.

    Where constraints repeat each other, λ is the smallest that serves.
    """
    jacobian = terms.jacobian
    stiffened, added = stiffen(mass, jacobian)
    solved = np.linalg.solve(stiffened, np.column_stack([force - added @ terms.bias, jacobian.T]))
    free, response = solved[:, 0], solved[:, 1:]
    forces = _least_squares(jacobian @ response, -terms.bias - jacobian @ free)
    return free + response @ forces, forces


def stiffen(mass: Array, jacobian: Array) -> tuple[Array, Array]:
    """Return ``M + s J' J`` and ``s J'``.

    That matrix acts as M does on every allowed motion, and is regular even if a link is massless.
    """
    added = jacobian.T * (np.trace(mass) / max(float(np.square(jacobian).sum()), 1e-300))
    return mass + added @ jacobian, added


def allowed_motions(mass: Array, jacobian: Array) -> Array:
    """Return P, which takes a velocity to the nearest in kinetic energy for which ``J v = 0``."""
    response = np.linalg.solve(stiffen(mass, jacobian)[0], jacobian.T)
    return np.eye(len(mass)) - response @ _least_squares(jacobian @ response, jacobian)


def project(
    terms_at: Callable[[Array], ConstraintTerms], q: Array, v: Array, free: Array | None = None
) -> tuple[Array, Array] | None:
    """Return the nearest state that keeps the constraints, or None if Newton's method finds none.

    Only the coordinates that are 1 in ``free`` change.
    """
    free = np.ones(len(q)) if free is None else free
    for _ in range(_MOST_NEWTON_STEPS):
        terms = terms_at(q)
        jacobian = terms.jacobian * free
        rounding = 1e-14 * np.abs(terms.jacobian).max() * max(np.abs(q).max(), 1.0)
        if np.abs(terms.value).max() <= rounding:
            return q, v - _least_squares(jacobian, terms.jacobian @ v + terms.time_slope)
        change = _least_squares(jacobian, terms.value)
        # A long step could land on another way of assembling the mechanism.
        q = q - change / max(2 * np.abs(change).max() / max(np.abs(q).max(), 1.0), 1.0)
    return None


def _least_squares(matrix: Array, right: Array) -> Array:
    return np.asarray(np.linalg.lstsq(matrix, right, rcond=_SMALLEST_SINGULAR_VALUE)[0], float)
