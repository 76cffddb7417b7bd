"""Fit any mechanism that is linear in its parameters, as `Equations.fit` does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from experiment_io.errors import InputError, RefusedError
from experiment_io.settings import check_number
from lagrange_dynamics.fitting.filtering import FilteredLog, filter_log
from lagrange_dynamics.fitting.linear_form import LinearForm
from lagrange_dynamics.fitting.regression import choose_smoothing, regress
from lagrange_dynamics.impacts import Array, Surface
from lagrange_dynamics.mechanism import Mechanism
from lagrange_dynamics.terms import EquationTerms

Log = tuple[ArrayLike, ArrayLike, ArrayLike]
"""Times, with a row of positions and a row of inputs for each."""

# In standard deviations, for 95%.
_INTERVAL = 1.96
_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Fit:
    """Each base parameter, as an expression of the symbols, with its fitted value.

    Attributes:
        intervals: Half the width of each 95% interval; infinite where the logs say nothing.
        delay: How many seconds after an input was logged the positions show it.
        smoothing: The standard deviation of the filter that was used, in seconds.
    """

    parameters: dict[sp.Expr, float]
    intervals: dict[sp.Expr, float]
    delay: float
    smoothing: float
    _equations: EquationTerms = field(repr=False)
    _form: LinearForm = field(repr=False)

    def predict(self, log: Log) -> tuple[Array, Array, Array]:
        """Return times, and the smoothed efforts on each coordinate as logged and as predicted."""
        filtered = _filter(self._equations, self._form, log, self.smoothing, "the log")
        predicted = filtered.regressor @ list(self.parameters.values()) + filtered.offset
        logged = filtered.effort(self.delay) + filtered.offset
        return filtered.time[filtered.whole], logged[filtered.whole], predicted[filtered.whole]

    def error(self, log: Log) -> Array:
        """Return each coordinate's RMS error of effort, over all of a log, rests included."""
        _, logged, predicted = self.predict(log)
        return np.asarray(np.sqrt(np.mean((predicted - logged) ** 2, axis=0)))

    def mechanism(self) -> Mechanism:
        """Return a mechanism with these base parameters. Many values of the symbols give them."""
        unknown, wanted = self._form.unknown, np.array(list(self.parameters.values()))
        base = sp.lambdify([unknown], list(self.parameters))
        scales = np.clip(list(self.intervals.values()), 1e-9, 1e6)
        found = least_squares(
            lambda p: (base(p) - wanted) / scales, np.ones(len(unknown)), x_scale="jac"
        )
        if np.abs(found.fun).max() > 3:
            raise RefusedError("no values of the symbols give the fitted base parameters")
        values = self._form.known | dict(zip(unknown, found.x, strict=True))
        return Mechanism(self._equations, values, Surface())


def fit(
    equations: EquationTerms,
    logs: Sequence[Log],
    known: Mapping[Any, float],
    smoothing: float | None,
) -> Fit:
    """See `Equations.fit`."""
    if not logs:
        raise InputError("fit", "needs at least one log (t, q, u)")
    form = LinearForm(equations, known)

    def filtered_by(width: float) -> FilteredLog:
        named = ((log, f"log {number}") for number, log in enumerate(logs, start=1))
        return FilteredLog.join([_filter(equations, form, log, width, name) for log, name in named])

    if smoothing is None:
        smoothing = choose_smoothing(filtered_by)
    filtered = filtered_by(check_number(smoothing, "smoothing", 0.002, 0.5))
    if filtered.valid.sum() < 3 * len(form.parameters):
        raise RefusedError("the mechanism hardly moves in these logs")
    evidence = regress(filtered)
    spread = np.linalg.pinv(evidence.rows)
    # A parameter is open if it has a part in any combination that the motion did not excite.
    scales = np.linalg.norm(filtered.regressor[filtered.valid], axis=0)
    seen = np.linalg.svd(evidence.rows / np.where(scales, scales, 1.0), full_matrices=False)[2]
    is_open = np.square(seen).sum(axis=0) < 0.99
    intervals = np.where(is_open, np.inf, _INTERVAL * np.linalg.norm(spread, axis=1))
    values, widths = (
        dict(zip(form.parameters, x.tolist(), strict=True)) for x in (evidence.best, intervals)
    )
    return Fit(values, widths, evidence.delay, smoothing, equations, form)


def _filter(
    equations: EquationTerms, form: LinearForm, log: Log, smoothing: float, name: str
) -> FilteredLog:
    size, inputs = len(equations.q), len(equations.inputs or equations.q)
    try:
        time, q, u = (np.asarray(values, float) for values in log)
        (count,) = time.shape
        q, u = (x[:, None] if x.ndim == 1 else x for x in (q, u))
        fits = (q.shape, u.shape) == ((count, size), (count, inputs))
    except (TypeError, ValueError):
        fits = False
    if not fits:
        cause = f"must be (t, q, u), with {size} positions and {inputs} inputs for each time"
        raise InputError(name, cause)
    if count < _FEWEST_ROWS or not (
        np.isfinite(np.c_[time, q, u]).all() and (np.diff(time) > 0).all()
    ):
        raise InputError(name, f"needs {_FEWEST_ROWS} rows of finite numbers, at times that rise")
    efforts = form.efforts(q, u)
    return filter_log(name, time - time[0], q, efforts, form.columns, smoothing, offset=form.offset)
