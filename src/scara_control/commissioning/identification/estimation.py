"""The physical arm that agrees best with a log, and how sure each base parameter is."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from lagrange_dynamics.fitting.filtering import Mask
from lagrange_dynamics.fitting.regression import Evidence
from scara_control.commissioning.identification.guess import Guess
from scara_control.commissioning.identification.physical import (
    COUPLING,
    MOTOR_FRICTION,
    PhysicalModel,
)
from scara_control.model.kinematics import Array

# A coupling that nobody described must lower χ² by this much: four standard deviations.
_SIGNIFICANT = 16.0
_STEP = 1e-6


@dataclass(frozen=True)
class Estimate:
    """A table of `PhysicalModel`, and each base parameter's standard deviation.

    That is vast for one that the log leaves open, and 0 for one that this arm does not have.
    """

    table: Array
    deviations: Array


def estimate(model: PhysicalModel, evidence: Evidence, guess: Guess) -> Estimate:
    """Fit with every coupling, then drop one by one those that the log does not insist on.

    Many tables give the same β. The guess chooses among them, and is too weak to do more.
    """
    problem = _Problem(model, evidence, guess)
    couplings = list(model.couplings)
    # At a rotor of no inertia, nothing would pull on its couplings.
    start = np.where(guess.lower == 0, np.maximum(guess.values, 0.05 * guess.scales), guess.values)
    table, cost = problem.solve(start, couplings)
    for pair in model.couplings:
        fewer = [other for other in couplings if other != pair]
        simpler, its_cost = problem.solve(table, fewer)
        if its_cost < cost + _SIGNIFICANT:
            table, cost, couplings = simpler, its_cost, fewer
    return Estimate(table, problem.deviations(table, couplings))


class _Problem:
    """The unknowns are the free numbers' distances from the guess, in its scales."""

    def __init__(self, model: PhysicalModel, evidence: Evidence, guess: Guess) -> None:
        self._model, self._evidence, self._guess = model, evidence, guess

    def solve(self, start: Array, couplings: list[tuple[int, int]]) -> tuple[Array, float]:
        """Return the best table that has only these ``couplings``, and its χ²."""
        free, guess, rows = self._free(couplings), self._guess, self._evidence.rows

        def residuals(x: Array) -> Array:
            # A guess that is far off must give way, so its pull grows only as a logarithm.
            misfit = self._model.base_values(self._tables(x, free)) - self._evidence.best
            return np.concatenate((rows @ misfit, np.arcsinh(x / guess.doubt)))

        def jacobian(x: Array) -> Array:
            return np.vstack((rows @ self._slopes(x, free), np.diag(1 / np.hypot(x, guess.doubt))))

        x, lower = (((table - guess.values) / guess.scales)[free] for table in (start, guess.lower))
        result = least_squares(
            residuals, np.maximum(x, lower), jacobian, (lower, np.inf), ftol=1e-6, max_nfev=400
        )
        table = self._tables(result.x, free)
        table[(guess.lower == 0) & (table < 1e-7 * guess.scales)] = 0.0
        return table, 2 * float(result.cost)

    def deviations(self, table: Array, couplings: list[tuple[int, int]]) -> Array:
        """Return them from the log alone: the guess and the bounds must not feign knowledge."""
        free = self._free(couplings)
        slopes = self._slopes(((table - self._guess.values) / self._guess.scales)[free], free)
        slopes[np.abs(slopes) < 1e-8 * np.abs(slopes).max(axis=0)] = 0.0
        sizes = np.linalg.norm(slopes, axis=1)
        left, values, _ = np.linalg.svd(slopes / np.where(sizes > 0, sizes, 1.0)[:, None])
        span = sizes[:, None] * left[:, : int((values > 1e-6).sum())]
        # Without any evidence, a parameter's deviation comes out at a thousand times its scale.
        stacked = np.vstack((self._evidence.rows @ span, 1e-3 * np.eye(span.shape[1])))
        return np.asarray(np.linalg.norm(span @ np.linalg.pinv(stacked, rcond=0), axis=1))

    def _free(self, couplings: list[tuple[int, int]]) -> Mask:
        free = self._guess.free.copy()
        for role, other in couplings:
            free[role, COUPLING + other] = free[role, MOTOR_FRICTION] = True
        return free

    def _tables(self, x: Array, free: Mask) -> Array:
        tables = np.tile(self._guess.values, (*x.shape[:-1], 1, 1))
        tables[..., free] += x * self._guess.scales[free]
        return tables

    def _slopes(self, x: Array, free: Mask) -> Array:
        """Return ∂β/∂x by central differences."""
        steps = _STEP * np.eye(len(x))
        up, down = (self._model.base_values(self._tables(x + s, free)) for s in (steps, -steps))
        return (up - down).T / (2 * _STEP)
