"""Rigid, inelastic end stops for any mechanism."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, ...]

_MAX_SWEEPS = 200
_TOLERANCE = 1e-14


def apply_stops(
    q: Vector, v: Vector, mass_matrix: Sequence[Vector], lower: Vector, upper: Vector
) -> tuple[Vector, Vector]:
    """Return the state after the stops have pushed ``q`` back between ``lower`` and ``upper``.

    A stop pushes on its own joint only, ``M (v+ - v-) = P e_j``, and never pulls. The other
    joints keep their momentum, so they feel the blow through the mass matrix, and no kinetic
    energy is added.
    """
    mobility = np.linalg.inv(mass_matrix).astype(float)
    position = _project(np.array(q), mobility, np.array(lower), np.array(upper))
    slowest = np.where(position <= np.array(lower) + _TOLERANCE, 0.0, -np.inf)
    fastest = np.where(position >= np.array(upper) - _TOLERANCE, 0.0, np.inf)
    velocity = _project(np.array(v), mobility, slowest, fastest)
    return tuple(position.tolist()), tuple(velocity.tolist())


def _project(
    x: NDArray[np.float64],
    mobility: NDArray[np.float64],
    lower: NDArray[np.float64],
    upper: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Return the nearest point of a box in the mass matrix's metric, by projected Gauss-Seidel."""
    push = np.zeros(len(x))
    for _ in range(_MAX_SWEEPS):
        before = x
        for j in range(len(x)):
            unpushed = x[j] - mobility[j, j] * push[j]
            needed = (min(max(unpushed, lower[j]), upper[j]) - unpushed) / mobility[j, j]
            x = x + mobility[:, j] * (needed - push[j])
            push[j] = needed
        if np.abs(x - before).max() < _TOLERANCE:
            break
    return np.clip(x, lower, upper)
