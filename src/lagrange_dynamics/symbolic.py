"""Derivatives, values and tests of rank: what the symbolic modules share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray
from sympy.core.function import AppliedUndef

from experiment_io.errors import InputError

_ROUNDING = 1e-13


def jacobian(entries: Iterable[sp.Expr], symbols: Sequence[sp.Symbol]) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix([[_differentiate(e, s) for s in symbols] for e in entries])


def multiply_out(expression: sp.Expr, tidy: Callable[[sp.Expr], sp.Expr] = sp.sympify) -> sp.Expr:
    """Expand products and squares, apply ``tidy``, and expand again.

    Other powers of sums and all functions but sine and cosine stay whole. Expanded, (x - 10)¹²
    would cancel away its digits, and exp(a + b) would overflow in one of its two factors.
    """
    whole = [f for f in expression.atoms(sp.Function) if not isinstance(f, sp.sin | sp.cos)]
    whole += [
        p
        for p in expression.atoms(sp.Pow)
        if not p.exp.is_Integer or (p.base.is_Add and p.exp != 2)
    ]
    whole += expression.atoms(sp.Derivative, sp.Subs)
    masks = {part: sp.Dummy() for part in sp.ordered(set(whole))}
    expanded = sp.expand(tidy(sp.expand(expression.xreplace(masks))))
    return expanded.xreplace({mask: part for part, mask in masks.items()})


def by_symbol(values: Mapping[Any, Any], known: Iterable[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """Return the ``values`` of the symbols ``known``. A key is a symbol or its name."""
    named = {str(key): value for key, value in values.items()}
    found = {}
    for symbol in known:
        if str(symbol) in named:
            value = named[str(symbol)]
            try:
                found[symbol] = sp.sympify(value, strict=True)
            except sp.SympifyError:
                raise InputError(str(symbol), f"{value!r} is not a number") from None
    return found


def require_values(needed: Iterable[sp.Symbol], values: Mapping[Any, Any], place: str) -> None:
    missing = sorted(str(symbol) for symbol in needed if symbol not in values)
    if missing:
        raise InputError(place, f"no value for {', '.join(missing)}")


def vanishes(difference: sp.Matrix, reference: sp.Matrix) -> bool:
    """Say whether ``difference`` is zero everywhere, to the rounding of ``reference``."""
    return all(
        np.abs(both[:, 0]).max() <= 1e3 * _ROUNDING * np.abs(both[:, 1]).max()
        for both in _samples(sp.Matrix.hstack(difference, reference))
    )


def check_regular(
    mass_matrix: sp.Matrix,
    q: Sequence[sp.Symbol],
    place: str,
    constraint_jacobian: sp.Matrix | None = None,
) -> None:
    """Refuse a mass matrix that is singular whatever values its remaining symbols take.

    A motion that the constraints forbid needs no inertia.
    """
    if constraint_jacobian is not None:
        mass_matrix += constraint_jacobian.T * constraint_jacobian
    causes = [describe_singularity(sample, q) for sample in _samples(mass_matrix)]
    if causes and all(causes):
        raise InputError(place, f"the mass matrix is singular: {causes[0]}")


def has_independent_rows(matrix: sp.Matrix) -> bool:
    return all(np.linalg.matrix_rank(sample, 1e-9) == matrix.rows for sample in _samples(matrix))


def describe_singularity(mass_matrix: ArrayLike, q: Sequence[sp.Symbol]) -> str:
    """Name the motion that a numeric mass matrix gives no inertia, or return "" if none."""
    matrix = np.asarray(mass_matrix)
    # With ones on the diagonal the verdict does not depend on the coordinates' units.
    scale = np.sqrt(np.abs(matrix.diagonal()))
    scale[scale == 0] = 1
    _, sizes, directions = np.linalg.svd(matrix / np.outer(scale, scale))
    shares = np.abs(directions[sizes <= _ROUNDING]).max(axis=0, initial=0)
    names = [str(symbol) for symbol, share in zip(q, shares, strict=True) if share > 1e-6]
    if len(names) > 1:
        return f"{', '.join(names)} can move together with no kinetic energy"
    return f"{names[0]} has no inertia" if names else ""


def _differentiate(expression: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    if not expression.has(sp.Abs, sp.sign, sp.Heaviside):
        return expression.diff(symbol)
    # SymPy takes a plain symbol for complex, and leaves the slope of |v| unevaluated.
    real = {s: sp.Dummy(real=True) for s in expression.free_symbols}
    slope = expression.xreplace(real).diff(real.get(symbol, symbol))
    slope = slope.replace(sp.DiracDelta, lambda *_: sp.S.Zero)
    return slope.xreplace({dummy: s for s, dummy in real.items()})


def _samples(matrix: sp.Matrix) -> Iterator[NDArray[np.complex128]]:
    """Yield ``matrix`` at a few arbitrary points, which is far quicker than simplifying it."""
    random = np.random.default_rng(0)
    unknowns = list(sp.ordered(matrix.free_symbols | matrix.atoms(AppliedUndef, sp.Derivative)))
    for _ in range(2):
        point = {unknown: sp.Float(random.uniform(0.3, 0.9), 30) for unknown in unknowns}
        try:
            sample = np.array(matrix.xreplace(point).tolist(), complex)
        except TypeError:
            continue
        if np.isfinite(sample).all():
            yield sample
