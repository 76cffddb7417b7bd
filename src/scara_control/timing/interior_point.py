"""Minimise the time along a path by a primal-dual interior-point method (Mehrotra, 1992).

The unknowns are the coefficients c of a spline for the squared path speed x. Each interval
involves three neighbouring ones, so Newton's equations are banded, and a step takes time in
proportion to the number of intervals. Each limit has the form

    a · c + d √x - e / √x ≤ b

which is linearised anew at every step. For a jerk (e = 1) the tangent errs on the safe side.
Arrays have the axes (coefficient, limit, sample, interval), or the last few of those.
"""

from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.moves import Indices, Mask

# The time is within this fraction of the least when the method ends.
_TOLERANCE = 6e-4
_MOST_STEPS = 300
_TO_BOUNDARY, _CENTRING = 0.995, 0.5


class Problem(NamedTuple):
    """The cost is the sum of ``weight (1 + heat²) / √x``, with ``heat = a · c + d √x``."""

    # The number of each interval's run, counted from 0, and the coefficients that are held at 0.
    run: Indices
    fixed: Mask
    basis: Array
    weight: Array
    a: Array
    d: Array
    e: Array
    b: Array
    heat_a: Array
    heat_d: Array


def minimise(problem: Problem, guess: Array) -> Array:
    """Return the best coefficients, given some that have about the right shape."""
    # Importing this takes longer than planning most programs, and many never come here.
    from scipy.linalg.lapack import dpbtrf, dpbtrs

    run, fixed, basis, weight = problem[:4]
    firsts = np.flatnonzero(np.diff(run, prepend=-1))
    count = np.bincount(run) * problem.a[0, ..., 0].size

    def total(values: Array) -> Array:
        return np.add.reduceat(values.reshape(-1, len(run)).sum(axis=0), firsts)

    def longest_step(falling: Array) -> Array:
        """``falling`` is the fraction of each positive value that a whole step takes away."""
        most = np.maximum.reduceat(falling.reshape(-1, len(run)).max(axis=0), firsts)
        return np.asarray(1 / np.maximum(most / _TO_BOUNDARY, 1.0))

    c = _slowed_to_fit(problem, guess * ~fixed, firsts)
    x, slack = _evaluate(problem, c)
    residual = np.zeros(slack.shape)
    dual = (total(weight / np.sqrt(x)) / count)[run] / slack
    for _ in range(_MOST_STEPS):
        root = np.sqrt(x)
        rows = problem.a + (problem.d + problem.e / x) / (2 * root) * basis[:, None]
        ratio = dual / slack
        cost, gradient, hessian = _cost(problem, c, x)
        hessian += np.einsum("imsn,jmsn->ijn", rows * ratio, rows)
        factor, failed = dpbtrf(_bands(hessian, fixed), lower=1)
        if failed:
            break

        # The predictor heads for the optimum, and tells how far the corrector may follow it.
        gap, enough = total(dual * slack), _TOLERANCE * total(cost)
        pull = ratio * residual
        for corrector in (False, True):
            right = gradient + np.einsum("kmsn,msn->kn", rows, pull)
            step = -dpbtrs(factor, _gathered(right), lower=1)[0]
            windows = _windows(step)
            shrinking = residual + np.einsum("kmsn,kn->msn", rows, windows)
            dual_step = pull - dual + ratio * (shrinking - residual)
            change = np.einsum("ksn,kn->sn", basis, windows) / x
            primal = np.minimum(longest_step(shrinking / slack), longest_step(-1.25 * change))
            other = longest_step(-dual_step / dual)
            if not corrector:
                left = total((slack - primal[run] * shrinking) * (dual + other[run] * dual_step))
                # The gap must not close while the cost can still fall, or the steps get short.
                promised = np.abs(total(gradient * windows))
                floor = np.maximum(_CENTRING * promised, enough / 3)
                target = np.maximum(gap * (left / gap) ** 2, floor) / count
                second = shrinking * dual_step * (primal * other)[run]
                pull = pull + (target[run] + second) / slack

        c = c + primal[run] * step
        dual = dual + other[run] * dual_step
        x, exact = _evaluate(problem, c)
        # Where viscous friction helps, the tangent errs on the wrong side. Later steps mend that.
        slack = np.maximum(exact, (slack - primal[run] * shrinking) / 2)
        residual = slack - exact
        if ((gap < enough) & (promised < enough)).all():
            break
    return np.asarray(np.maximum(c, 0.0))


def _evaluate(problem: Problem, c: Array) -> tuple[Array, Array]:
    """Return x at the samples, and what is left of each limit."""
    windows = _windows(c)
    x = np.einsum("ksn,kn->sn", problem.basis, windows)
    root = np.sqrt(x)
    used = np.einsum("kmsn,kn->msn", problem.a, windows) + problem.d * root
    return x, problem.b + problem.e / root - used


def _slowed_to_fit(problem: Problem, c: Array, firsts: Indices) -> Array:
    """Return ``c`` with each run scaled so that it uses no more than half of any limit."""
    windows = _windows(c)
    root = np.sqrt(np.einsum("ksn,kn->sn", problem.basis, windows))
    linear = np.maximum(np.einsum("kmsn,kn->msn", problem.a, windows), 0.0)
    stretch = np.where(problem.e > 0, np.cbrt(2 * linear * root), np.sqrt(2 * linear))
    stretch += 2 * np.maximum(problem.d, 0.0) * root
    return np.asarray(c / np.maximum.reduceat(stretch.max(axis=(0, 1)), firsts)[problem.run] ** 2)


def _cost(problem: Problem, c: Array, x: Array) -> tuple[Array, Array, Array]:
    """Return the cost at each sample, and each interval's part of its gradient and Hessian."""
    basis, seconds = problem.basis, problem.weight / np.sqrt(x)
    cost, curvature = seconds, 0.75 * seconds
    gradient, hessian = np.zeros((3, len(c))), np.zeros((3, 3, len(c)))
    if len(problem.heat_d):
        root = np.sqrt(x)
        heat = np.einsum("kmsn,kn->msn", problem.heat_a, _windows(c)) + problem.heat_d * root
        slope = problem.heat_a + problem.heat_d / (2 * root) * basis[:, None]
        gradient += np.einsum("kmsn,msn->kn", slope, 2 * seconds * heat)
        slope -= heat / (2 * x) * basis[:, None]
        hessian += np.einsum("imsn,jmsn->ijn", 2 * seconds * slope, slope)
        warming = seconds * (heat**2).sum(axis=0)
        cost, curvature = cost + warming, curvature + warming / 4
    gradient -= np.einsum("ksn,sn->kn", basis, cost / (2 * x))
    hessian += np.einsum("isn,jsn->ijn", basis * (curvature / x**2), basis)
    return cost, gradient, hessian


def _windows(c: Array) -> Array:
    """Return each interval's three coefficients: the one before its own, its own, and the next."""
    windows = np.zeros((3, len(c)))
    windows[0, 1:], windows[1], windows[2, :-1] = c[:-1], c, c[1:]
    return windows


def _gathered(windows: Array) -> Array:
    """Return the sum for each coefficient, over the three intervals that it is part of."""
    result = windows[1].copy()
    result[:-1] += windows[0, 1:]
    result[1:] += windows[2, :-1]
    return np.asarray(result)


def _bands(blocks: Array, fixed: Mask) -> Array:
    """Return the diagonal and the two bands under it, of the sum of the intervals' blocks."""
    bands = np.zeros((3, len(fixed)))
    bands[0] = _gathered(blocks[[0, 1, 2], [0, 1, 2]]) * (1 + 1e-13) + fixed
    bands[1] = blocks[1, 2]
    bands[1:, :-1] += blocks[0, 1:, 1:]
    return bands
