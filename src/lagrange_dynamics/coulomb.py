"""The impulses with which contacts hold: they push, never pull, and stick or slip by Coulomb."""

import numpy as np

from lagrange_dynamics.impacts import STILL, Array

__all__: list[str] = []

_MOST_ROUNDS, _SWEEPS = 12, 4


def coulomb_impulses(coupling: Array, free: Array, friction: float, guess: Array) -> Array:
    """Return the impulses P for which the velocities ``free + coupling P`` obey Coulomb's law.

    Rows alternate between normal and tangent. Gauss-Seidel finds which contacts push and which of
    those slip. It crawls where contacts are close together, so a linear solve finishes its work.
    """
    impulses = guess
    for _ in range(_MOST_ROUNDS):
        swept, converged = _sweep(coupling, free, friction, impulses)
        if converged:
            break
        impulses = _extrapolate(coupling, free, friction, swept)
    return swept


def _sweep(coupling: Array, free: Array, friction: float, guess: Array) -> tuple[Array, bool]:
    rows, rates, impulses = coupling.tolist(), (free + coupling @ guess).tolist(), guess.tolist()
    for _ in range(_SWEEPS):
        largest = 0.0
        for n in range(0, len(rows), 2):
            t = n + 1
            a, b, c = rows[n][n], rows[t][t], rows[n][t]
            opening = rates[n] - a * impulses[n] - c * impulses[t]
            slip = rates[t] - c * impulses[n] - b * impulses[t]
            push, rub = _one_contact(a, b, c, opening, slip, friction)
            more, sideways = push - impulses[n], rub - impulses[t]
            impulses[n], impulses[t] = push, rub
            rates = [r + w[n] * more + w[t] * sideways for r, w in zip(rates, rows, strict=True)]
            largest = max(largest, abs(a * more), abs(b * sideways))
        if largest < STILL / 10 or len(rows) == 2:
            return np.array(impulses), True
    return np.array(impulses), False


def _extrapolate(coupling: Array, free: Array, friction: float, impulses: Array) -> Array:
    """Move towards the solution in which each contact stays open, sticking or slipping."""
    push, rub = impulses[::2], impulses[1::2]
    sticking = abs(rub) < friction * push
    unknown = np.column_stack([push > 0, sticking]).ravel()
    directions, normals = np.eye(len(free)), np.arange(0, len(free), 2)
    directions[normals + 1, normals] = np.where(sticking, 0.0, friction * np.sign(rub))
    directions = directions[:, unknown]
    misses = (free + coupling @ impulses)[unknown]
    change = directions @ np.linalg.lstsq(coupling[unknown] @ directions, -misses, rcond=1e-10)[0]

    def margins(p: Array) -> Array:
        sides = [(friction * p[::2] + sign * p[1::2])[sticking] for sign in (1, -1)]
        return np.concatenate([p[::2], *sides])

    # No further than to where the first contact opens or starts to slip.
    margin, loss = margins(impulses), -margins(change)
    return impulses + change * float((margin[loss > 0] / loss[loss > 0]).min(initial=1.0))


def _one_contact(
    a: float, b: float, c: float, opening: float, slip: float, friction: float
) -> tuple[float, float]:
    if opening >= 0:
        return 0.0, 0.0
    # These two, over the determinant a b - c², are the impulses that make the contact stick.
    push, rub, determinant = c * slip - b * opening, c * opening - a * slip, a * b - c * c
    if determinant > 1e-12 * a * b and abs(rub) <= friction * push:
        return push / determinant, rub / determinant
    ratio = friction if rub > 0 else -friction
    if a + c * ratio <= 0 or not b:
        ratio = 0.0
    push = -opening / (a + c * ratio)
    return push, ratio * push
