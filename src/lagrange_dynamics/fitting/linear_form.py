"""Write equations as ``effort = offset(q, v, a) + Y(q, v, a) β``, for parameters without values.

Each product of parameters that multiplies a term is one entry of β. Products that no motion can
tell apart are then summed, which leaves the base parameters.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import sympy as sp

from experiment_io.errors import InputError, suggest
from lagrange_dynamics.impacts import Array
from lagrange_dynamics.symbolic import by_symbol, multiply_out
from lagrange_dynamics.terms import EquationTerms

_TRIAL_STATES = 60


class LinearForm:
    """``parameters`` are the base parameters, as expressions of the symbols that are not known."""

    def __init__(self, equations: EquationTerms, known: Mapping[Any, float]) -> None:
        if equations.constraints or equations.t is not None:
            raise InputError("fit", "needs equations without constraints and without the time")
        names = [str(symbol) for symbol in equations.parameters]
        for name in set(map(str, known)) - set(names):
            raise InputError("fit", f"unknown symbol {name}; {suggest(name, names)}")
        self.known = by_symbol(known, equations.parameters)
        self.unknown = [symbol for symbol in equations.parameters if symbol not in self.known]
        size = len(equations.q)
        a, direction = (sp.symbols(f"{name}:{size}", cls=sp.Dummy) for name in ("a", "direction"))
        self._state = (equations.q, equations.v, a, direction)

        net = equations.net_force.xreplace(self.known)
        undriven = net.xreplace(dict.fromkeys(equations.inputs, sp.S.Zero))
        driven = (net - undriven).applyfunc(multiply_out)
        if driven.has(*self.unknown, *equations.v):
            cause = "the forces of the inputs may depend only on q and on parameters that are known"
            raise InputError("fit", cause)
        self._inputs = equations.inputs and sp.lambdify(
            [equations.q, equations.inputs], list(driven)
        )

        effort = equations.mass_matrix.xreplace(self.known) * sp.Matrix(a) - undriven
        signs = {sp.sign(v): d for v, d in zip(equations.v, direction, strict=True)}
        terms = self._split(effort.xreplace(signs))
        self._offset = sp.lambdify(self._state, terms.pop(sp.S.One, [0] * size))
        if not terms:
            raise InputError("fit", "all parameters are known, so there is nothing to fit")
        products = sorted(terms, key=lambda product: (sp.count_ops(product), str(product)))
        self._columns = [sp.lambdify(self._state, terms[product]) for product in products]
        self.parameters = self._keep_independent(products, size)

    def efforts(self, q: Array, u: Array) -> Array:
        """Return what the logged inputs ``u`` put on each coordinate."""
        return _rows(self._inputs(q.T, u.T), len(q)) if self._inputs else u

    def offset(self, *state: Array) -> Array:
        return _rows(self._offset(*(values.T for values in state)), len(state[0]))

    def columns(self, *state: Array) -> Iterator[Array]:
        """Yield the efforts that one unit of each parameter takes, at q, v, a and sign(v)."""
        for column in self._columns:
            yield _rows(column(*(values.T for values in state)), len(state[0]))

    def _split(self, effort: sp.Matrix) -> dict[sp.Expr, list[sp.Expr]]:
        terms: dict[sp.Expr, list[sp.Expr]] = defaultdict(lambda: [sp.S.Zero] * effort.rows)
        moving = [symbol for group in self._state for symbol in group]
        for row, expression in enumerate(effort):
            for term in sp.Add.make_args(multiply_out(expression)):
                rest, product = term.as_independent(*self.unknown, as_Add=False)
                if product.has(*moving):
                    inside = sorted(str(s) for s in self.unknown if product.has(s))
                    cause = f"the equations are not linear in {product}"
                    raise InputError("fit", f"{cause}; give the value of {' or '.join(inside)}")
                terms[product if term.has(*self.unknown) else sp.S.One][row] += rest
        return dict(terms)

    def _keep_independent(self, products: list[sp.Expr], size: int) -> list[sp.Expr]:
        """A column that is a sum of earlier ones goes, and its product joins theirs."""
        q, v, a = np.random.default_rng(0).uniform(-2, 2, (3, _TRIAL_STATES, size))
        with np.errstate(all="ignore"):
            table = np.stack([c.ravel() for c in self.columns(q, v, a, np.sign(v))], axis=1)
        table = table[np.isfinite(table).all(axis=1)]
        kept: dict[int, sp.Expr] = {}
        for index, product in enumerate(products):
            earlier, column = table[:, list(kept)], table[:, index]
            factors = np.linalg.lstsq(earlier, column, rcond=None)[0] if kept else np.empty(0)
            if np.linalg.norm(earlier @ factors - column) > 1e-8 * np.linalg.norm(column):
                kept[index] = product
                continue
            for other, factor in zip(list(kept), factors.tolist(), strict=True):
                whole = math.isclose(factor, round(factor), abs_tol=1e-9)
                kept[other] += (round(factor) if whole else float(f"{factor:.12g}")) * product
        self._columns = [self._columns[index] for index in kept]
        return list(kept.values())


def _rows(entries: list[Any], count: int) -> Array:
    return np.column_stack([np.broadcast_to(np.asarray(e, float), count) for e in entries])
