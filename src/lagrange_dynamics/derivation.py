"""The Euler-Lagrange equations, sorted into the manipulator form."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp
from sympy.simplify.fu import TR8

from experiment_io.errors import InputError


@dataclass(frozen=True)
class Equations:
    """The terms of ``M a + c + G + w + f = effort``, as SymPy matrices.

    ================  =====  ===========================
    ``mass_matrix``   n x n  M = d²L/dv²
    ``coriolis``      n x 1  c = (d²L/dv dq) v - dT/dq
    ``gravity``       n x 1  G = dU/dq
    ``time_varying``  n x 1  w = d²L/dv dt
    ``friction``      n x 1  f = dD/dv
    ================  =====  ===========================
    """

    q: tuple[sp.Symbol, ...]
    v: tuple[sp.Symbol, ...]
    t: sp.Symbol | None
    kinetic: sp.Expr
    potential: sp.Expr
    mass_matrix: sp.ImmutableMatrix
    coriolis: sp.ImmutableMatrix
    gravity: sp.ImmutableMatrix
    time_varying: sp.ImmutableMatrix
    friction: sp.ImmutableMatrix


def derive(
    kinetic: sp.Expr,
    potential: sp.Expr,
    q: Sequence[sp.Symbol],
    v: Sequence[sp.Symbol],
    t: sp.Symbol | None = None,
    *,
    dissipation: sp.Expr | float = 0,
) -> Equations:
    """Expand ``d/dt(dL/dv) - dL/dq + dD/dv = effort`` by the chain rule, with L = T - U.

    Args:
        kinetic: T(q, v, t).
        potential: U(q, t).
        q: The coordinates, as plain symbols.
        v: Their rates, as plain symbols in the same order.
        t: The time, where the energies depend on it explicitly.
        dissipation: Rayleigh's function D(q, v): half the power that viscous friction takes.
    """
    q, v = tuple(q), tuple(v)
    _check_symbols(q, v, t)
    kinetic, potential = _reduce_trigonometry(kinetic), sp.sympify(potential)
    momentum = _gradient(kinetic - potential, v)
    rate = sp.ImmutableMatrix(v)
    return Equations(
        q=q,
        v=v,
        t=t,
        kinetic=kinetic,
        potential=potential,
        mass_matrix=momentum.jacobian(v),
        coriolis=(momentum.jacobian(q) * rate - _gradient(kinetic, q)).expand(),
        gravity=_gradient(potential, q),
        time_varying=sp.ImmutableMatrix.zeros(len(q), 1) if t is None else momentum.diff(t),
        friction=_gradient(sp.sympify(dissipation), v),
    )


def _check_symbols(q: Sequence[sp.Symbol], v: Sequence[sp.Symbol], t: sp.Symbol | None) -> None:
    if not q or len(q) != len(v):
        cause = f"q and v must have the same length of at least 1, not {len(q)} and {len(v)}"
        raise InputError("derive", cause)
    symbols = [*q, *v] if t is None else [*q, *v, t]
    for symbol in symbols:
        if not isinstance(symbol, sp.Symbol):
            raise InputError("derive", f"{symbol} is not a plain symbol; make it with symbols()")
        if symbols.count(symbol) > 1:
            raise InputError("derive", f"{symbol} appears more than once in q, v and t")


def _gradient(scalar: sp.Expr, symbols: Sequence[sp.Symbol]) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix([scalar.diff(symbol) for symbol in symbols])


def _reduce_trigonometry(expression: sp.Expr) -> sp.Expr:
    """Turn products of sines and cosines into sums, where sin² + cos² and the like cancel.

    Unlike ``simplify`` this does not search, so it stays quick on long chains of links.
    """
    return sp.expand(TR8(sp.expand(expression)))
