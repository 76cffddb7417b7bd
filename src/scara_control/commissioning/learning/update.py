"""One round of norm-optimal learning: the correction that best removes a run's error.

With Δ the change that is wanted in the arm's motion, u the correction, e the error and A the
`Response`, the new correction is u + A Δ. It minimises

    Σ (Δ - e)ᵀ W (Δ - e) + |d³(u + A Δ)/dt³|² / ω⁶

within the room that the joints' limits leave. W measures the tool's distance from the path, so an
arm that is merely late is left alone. The second term keeps the whole correction smooth above the
frequency ω, so noise cannot build up in it from round to round.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from scara_control.commissioning.learning.response import Response
from scara_control.model.kinematics import Array

_BANDWIDTH = math.tau * 45
# The weights that keep the correction small where it has no effect, and at 0 where it is pinned.
_LEAK, _PINNED = 1e-5, 1e8
_ADMM_RATE, _ADMM_ROUNDS, _ADMM_TOLERANCE = math.tau * 20, 400, 0.005


class Room(NamedTuple):
    """At each step, ``mixing`` times the correction's differences must lie between the bounds."""

    order: int
    mixing: Array
    lower: Array
    upper: Array


class Problem(NamedTuple):
    """Arrays have a row for each step and a column for each joint. ``weights`` is W."""

    step: float
    levers: Array
    offsets: Array
    errors: Array
    weights: Array
    is_pinned: np.ndarray
    rooms: Sequence[Room]


def next_offsets(
    problem: Problem, responses: Sequence[Response], caution: float, ringing: Any
) -> tuple[Array, Array]:
    """Return the new correction, and the change Δ that it is expected to make.

    The squares of ``ringing`` times the correction are added to the cost.
    """
    from scipy import sparse

    step, levers, offsets, errors, weights, is_pinned, rooms = problem
    count = len(offsets)
    differences = [sparse.identity(count, format="csr")]
    for _ in range(3):
        differences.append(differences[-1][1:] - differences[-1][:-1])

    def for_each_joint(matrix: Any) -> Any:
        return sparse.kron(matrix, sparse.diags(levers), "csr")

    effect: Any = sum(
        sparse.kron(
            sparse.diags(taps, np.arange(-1, 2) - shift, (count, count)), sparse.diags(row), "csr"
        )
        for (shift, taps), row in zip(responses, np.eye(4), strict=True)
    )
    penalty = sparse.vstack(
        (
            for_each_joint(sparse.diags(np.sqrt(np.where(is_pinned, _PINNED, _LEAK)))),
            for_each_joint(differences[3]) * math.sqrt(caution) / (_BANDWIDTH * step) ** 3,
        )
    )
    weight = _blocks(weights)
    u, through = offsets.ravel(), penalty @ effect
    normal = weight + through.T @ through
    right = weight @ errors.ravel() - through.T @ (penalty @ u)

    right -= effect.T @ (ringing.T @ (ringing @ u))
    bounded, lower, upper = _bounds(rooms, differences, levers, step)
    change = _solver(normal, ringing @ effect)(right)
    values = bounded @ (u + effect @ change)
    if ((values < lower) | (values > upper)).any():
        # The alternating direction method of multipliers (Boyd and others, 2011).
        through, present = (bounded @ effect).tocsr(), bounded @ u
        solve = _solver(normal + through.T @ through, ringing @ effect)
        inside, dual = np.clip(values, lower, upper), np.zeros(len(values))
        for _ in range(_ADMM_ROUNDS):
            change = solve(right + through.T @ (inside - dual - present))
            values = present + through @ change
            before, inside = inside, np.clip(values + dual, lower, upper)
            dual += values - inside
            moved = np.maximum(np.abs(values - inside), 10 * np.abs(inside - before))
            if (moved <= _ADMM_TOLERANCE * np.minimum(upper - lower, 1e-3)).all():
                break
    new = (u + effect @ change).reshape(offsets.shape) * ~is_pinned[:, None]
    return new, change.reshape(offsets.shape)


def _solver(banded: Any, wide: Any) -> Callable[[Array], Array]:
    """Return what solves ``(banded + wideᵀ wide) x = b``, without filling that matrix in."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    extra, size = wide.shape
    whole = sparse.bmat([[banded, wide.T], [wide, -sparse.identity(extra)]]) if extra else banded
    # Such a matrix has factors in any symmetric order, so the sparsest one is kept.
    factors = splu(whole.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    return lambda b: np.asarray(factors.solve(np.pad(b, (0, extra)))[:size])


def _bounds(
    rooms: Sequence[Room], differences: Sequence[Any], levers: Array, step: float
) -> tuple[Any, Array, Array]:
    """Return the matrix that gives all that is bounded, and its bounds, on one common scale."""
    from scipy import sparse

    rows, lower, upper = [], [], []
    for order, mixing, least, most in rooms:
        scale = levers * (_ADMM_RATE * step) ** -order
        rows.append(
            _blocks(mixing * scale[:, None])
            @ sparse.kron(differences[order], sparse.identity(4), "csr")
        )
        lower.append((least * scale).ravel())
        upper.append((most * scale).ravel())
    return sparse.vstack(rows, "csr"), np.concatenate(lower), np.concatenate(upper)


def _blocks(matrices: Array) -> Any:
    from scipy import sparse

    count = len(matrices)
    matrix = sparse.bsr_matrix((matrices, np.arange(count), np.arange(count + 1))).tocsr()
    matrix.eliminate_zeros()
    return matrix
