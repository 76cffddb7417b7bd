"""What a log says about the base parameters, before physics is asked: weighted least squares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from experiment_io.errors import RefusedError
from experiment_io.tables import Array
from lagrange_dynamics.fitting.filtering import LONGEST_DELAY, FilteredLog

# With columns of length 1, a smaller singular value is noise and tracking error, not motion.
_LEAST_EXCITATION = 0.02
# Filters and differences are only this exact, as a share of a joint's effort, without any noise.
_NOISE_FLOOR = 1e-3
_LIKELY_DELAY = 0.01
_ROUNDS = 3
_NARROWEST_FILTER, _WIDENING, _MOST_WIDTHS = 0.02, 1.5, 6
_WORTH_WIDENING, _HARMLESS_MISFIT = 0.9, 0.05


@dataclass(frozen=True)
class Evidence:
    """The χ² of any β, over its least, is |``rows`` (β - ``best``)|².

    ``rows`` spans only the combinations that the motion excited. ``delay`` is how many seconds
    after an effort was logged the positions show it.
    """

    rows: Array
    best: Array
    delay: float


def regress(equations: FilteredLog) -> Evidence:
    """Weigh each joint by its own noise, which the fit before has left over."""
    valid, regressor = equations.valid, equations.regressor[equations.valid]
    joint = np.nonzero(valid)[1]
    sizes = root_mean_square(equations.effort(0.0), equations)
    # A joint without a motor has no effort to measure its equation by.
    sizes = np.nan_to_num(sizes)
    floor = _NOISE_FLOOR * np.where(sizes > 0, sizes, max(sizes.max(), 1e-9))
    noise = floor / _NOISE_FLOOR
    for _ in range(_ROUNDS):
        weights = 1 / noise[joint]
        weighted = regressor * weights[:, None]
        lengths = np.linalg.norm(weighted, axis=0)
        lengths[lengths == 0] = 1.0
        left, values, right = np.linalg.svd(weighted / lengths, full_matrices=False)
        seen = values > _LEAST_EXCITATION
        left, values, right = left[:, seen], values[seen], right[seen]
        delay = _find_delay(equations, weights, left)
        effort = equations.effort(delay)
        best = right.T @ (left.T @ (effort[valid] * weights) / values) / lengths
        residuals = effort - equations.regressor @ best
        spreads = [_spread(r[rows]) for r, rows in zip(residuals.T, valid.T, strict=True)]
        # What the fit itself takes out of the residuals is noise too.
        freedom = len(joint) / max(len(joint) - len(values), 1)
        noise = np.maximum(np.array(spreads) * np.sqrt(freedom), floor)

    # The delay is uncertain too, so take away the evidence that another delay would explain.
    slope = equations.effort(delay, derivative=1)[valid] * weights
    shared = left.T @ slope / np.sqrt(slope @ slope + _LIKELY_DELAY**-2)
    kept = np.linalg.cholesky(np.eye(len(values)) - np.outer(shared, shared)).T
    return Evidence(kept @ (values[:, None] * right * lengths), best, delay)


def choose_smoothing(filtered_by: Callable[[float], FilteredLog]) -> float:
    """Widen the filter for as long as that takes much of the misfit away.

    Noise in the accelerations, from backlash or jittery stamps, is noise in the regressor. It does
    not average out, but shrinks all parameters, by about the square of the relative misfit.
    """
    chosen, least = _NARROWEST_FILTER, np.inf
    for width in _NARROWEST_FILTER * _WIDENING ** np.arange(_MOST_WIDTHS):
        try:
            log = filtered_by(float(width))
        except RefusedError:
            break
        if log.valid.sum() < 3 * log.regressor.shape[-1]:
            break
        evidence = regress(log)
        effort = log.effort(evidence.delay)
        sizes = np.nan_to_num(root_mean_square(effort, log))
        errors = np.nan_to_num(root_mean_square(effort - log.regressor @ evidence.best, log))
        misfit = float((errors[sizes > 0] / sizes[sizes > 0]).max(initial=0.0))
        if misfit > _WORTH_WIDENING * least:
            break
        chosen, least = float(width), misfit
        if misfit < _HARMLESS_MISFIT:
            break
    return chosen


def root_mean_square(values: Array, equations: FilteredLog) -> Array:
    """Return each joint's RMS over its valid samples, or NaN if it has none."""
    with np.errstate(invalid="ignore"):
        squares = (values**2 * equations.valid).sum(axis=0) / equations.valid.sum(axis=0)
    return np.asarray(np.sqrt(squares))


def _find_delay(equations: FilteredLog, weights: Array, span: Array) -> float:
    def misfit(delay: float) -> float:
        effort = equations.effort(delay)[equations.valid] * weights
        residual = effort - span @ (span.T @ effort)
        return float(
            len(effort) * np.log(residual @ residual + 1e-30) + (delay / _LIKELY_DELAY) ** 2
        )

    bounds = (-LONGEST_DELAY, LONGEST_DELAY)
    return float(
        minimize_scalar(misfit, bounds=bounds, method="bounded", options={"xatol": 1e-6}).x
    )


def _spread(residuals: Array) -> float:
    """Return the deviation of independent errors that would mislead as much as these do.

    Neighbouring residuals are alike, from the filter and from whatever the model lacks, so they
    count as fewer: by their autocorrelation, summed until it first turns negative.
    """
    if not len(residuals):
        return 0.0
    spectrum = np.abs(np.fft.rfft(residuals, 2 * len(residuals))) ** 2
    covariance = np.fft.irfft(spectrum)[: len(residuals)] / len(residuals)
    end = int(np.argmax(np.append(covariance[1:], 0.0) <= 0)) + 1
    return float(np.sqrt(covariance[0] + 2 * covariance[1:end].sum()))
