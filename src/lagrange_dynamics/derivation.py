"""The Euler-Lagrange equations, sorted into the manipulator form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.simplify.fu import TR8

from experiment_io.errors import InputError
from lagrange_dynamics.equations import Equations
from lagrange_dynamics.symbolic import check_regular, jacobian, multiply_out

__all__ = ["Equations", "derive", "time_derivative"]

# For each q, the symbols that `time_derivative` last took for constants. It cannot know that one of
# them is the time, whatever its name, but `derive` is told.
_held_constant: set[tuple[tuple[sp.Symbol, ...], sp.Symbol | None]] = set()


def derive(
    kinetic: sp.Expr,
    potential: sp.Expr,
    q: Sequence[sp.Symbol],
    v: Sequence[sp.Symbol],
    t: sp.Symbol | None = None,
    *,
    dissipation: sp.Expr | float = 0,
    forces: Sequence[tuple[Any, Any]] = (),
    inputs: Sequence[sp.Symbol] = (),
    constraints: Sequence[Any] = (),
    gaps: Sequence[Any] = (),
) -> Equations:
    """Expand ``d/dt(dL/dv) - dL/dq + dD/dv = Q`` by the chain rule, with L = T - U.

    Args:
        kinetic: T(q, v, t).
        potential: U(q, t).
        q: The coordinates, as plain symbols.
        v: Their rates, as plain symbols in the same order.
        t: The time, where the energies depend on it explicitly.
        dissipation: Rayleigh's function D(q, v): half the power that viscous friction takes.
        forces: Pairs of a point and the force on it, or of an angle and the torque about it.
        inputs: The symbols in ``forces`` that a controller sets. Without any, the inputs are
            one effort per coordinate.
        constraints: Expressions of q and t that are held at 0, such as those that close a loop.
        gaps: Distances to fixed obstacles, which never fall below 0. For friction, an item is a
            pair of the distance and the slip: how far, or how fast, the contact moves sideways.
    """
    q, v, inputs = _symbols(q), _symbols(v), _symbols(inputs)
    if not q or len(q) != len(v):
        cause = f"q and v must have the same length of at least 1, not {len(q)} and {len(v)}"
        raise InputError("derive", cause)
    kinetic, potential = _scalar(kinetic, "kinetic"), _scalar(potential, "potential")
    dissipation, applied = _scalar(dissipation, "dissipation"), _generalise(forces, q)
    roles = [*q, *v, *inputs] if t is None else [*q, *v, *inputs, *_symbols(t)]
    held, (distances, slips) = _constraints(constraints, v, inputs), _gaps(gaps, q, v, t, inputs)
    if distances and t is not None and held.has(t):
        raise InputError("derive", "beside gaps, the constraints cannot depend on the time")
    everything = sp.Tuple(kinetic, potential, dissipation, *applied, *held, *distances, *slips)
    _check_roles(roles, everything)
    _check_time("derive", everything, roles, t)
    if (q, t) in _held_constant:
        raise InputError("derive", f"time_derivative took {t} for a constant; give it t={t} too")
    for symbol in inputs:
        if not applied.has(symbol) or sp.Tuple(kinetic, potential, dissipation).has(symbol):
            raise InputError("derive", f"the input {symbol} must appear in forces, and only there")

    kinetic = _reduce_trigonometry(kinetic)
    momentum = jacobian([kinetic - potential], v).T
    mass_matrix = jacobian(momentum, v)
    check_regular(mass_matrix, q, "derive", jacobian(held, q) if held else None)
    return Equations(
        q=q,
        v=v,
        t=t,
        kinetic=kinetic,
        potential=potential,
        mass_matrix=mass_matrix,
        coriolis=(jacobian(momentum, q) * sp.Matrix(v) - jacobian([kinetic], q).T).applyfunc(
            multiply_out
        ),
        gravity=jacobian([potential], q).T,
        time_varying=sp.ImmutableMatrix.zeros(len(q), 1) if t is None else jacobian(momentum, [t]),
        friction=jacobian([dissipation], v).T,
        forces=applied,
        inputs=inputs,
        constraints=tuple(held),
        gaps=distances,
        slips=slips,
    )


def time_derivative(
    expression: Any, q: Sequence[sp.Symbol], v: Sequence[sp.Symbol], t: sp.Symbol | None = None
) -> Any:
    """Return the rate of a scalar, vector or matrix of q and t: a point's velocity, say."""
    q, v = _symbols(q), _symbols(v)
    if len(q) != len(v):
        cause = f"q and v must have the same length, not {len(q)} and {len(v)}"
        raise InputError("time_derivative", cause)
    column = _column(expression)
    if column.has(*v):
        raise InputError("time_derivative", "the expression may depend on q and t, but not on v")
    _check_time("time_derivative", column, [*q, *v], t)
    rate = jacobian(column, q) * sp.Matrix(v)
    if t is None:
        _held_constant.update((q, symbol) for symbol in column.free_symbols)
    else:
        _held_constant.discard((q, t))
        rate += jacobian(column, [t])
    if isinstance(expression, sp.MatrixBase):
        return rate.reshape(*expression.shape)
    return rate if _is_vector(expression) else rate[0]


def _check_time(place: str, terms: Any, roles: Sequence[sp.Symbol], t: sp.Symbol | None) -> None:
    """Refuse to take what is plainly the time for a constant."""
    if t is not None:
        return
    arguments = set().union(*(function.args for function in terms.atoms(AppliedUndef)))
    for symbol in sorted(terms.free_symbols - set(roles), key=str):
        if symbol.name in ("t", "time") or arguments == {symbol}:
            cause = f"{symbol} would be taken for a constant. If it is the time, give t={symbol}"
            raise InputError(place, f"{cause}; otherwise give it another name")


def _constraints(items: Any, v: Sequence[sp.Symbol], inputs: Sequence[sp.Symbol]) -> sp.Tuple:
    """An item may also be a vector, or an equation."""
    held = []
    for item in items if _is_vector(items) else [items]:
        difference = item.lhs - item.rhs if isinstance(item, sp.Equality) else item
        held += [_scalar(part, "a constraint") for part in _entries(difference)]
    for constraint in held:
        if constraint.has(*v, *inputs) or constraint.is_number:
            cause = f"the constraint {constraint} must depend on q, and not on rates or inputs"
            raise InputError("derive", cause)
    return sp.Tuple(*held)


def _gaps(
    items: Any,
    q: Sequence[sp.Symbol],
    v: Sequence[sp.Symbol],
    t: sp.Symbol | None,
    inputs: Sequence[sp.Symbol],
) -> tuple[tuple[sp.Expr, ...], tuple[sp.Expr, ...]]:
    """Return the distances, and the slips as speeds."""
    distances, slips = [], []
    for item in items if _is_vector(items) else [items]:
        pair = item if isinstance(item, tuple | list) and len(item) == 2 else (item, 0)
        distance, slip = _scalar(pair[0], "a gap"), _scalar(pair[1], "a slip")
        if t is not None and sp.Tuple(distance, slip).has(t):
            cause = "obstacles are fixed, so a gap cannot depend on the time. Measure from the"
            raise InputError("derive", f"{cause} moving obstacle, as a coordinate in its frame")
        if distance.has(*v, *inputs) or not distance.has(*q):
            cause = f"the gap {distance} must depend on q, and not on rates or inputs"
            raise InputError("derive", cause)
        if not slip.has(*v):
            slip = (jacobian([slip], q) * sp.Matrix(v))[0]
        row = jacobian([slip], v)
        if row.has(*v, *inputs) or sp.expand(slip - (row * sp.Matrix(v))[0]) != 0:
            raise InputError("derive", f"the slip {slip} must be in proportion to the rates")
        distances.append(distance)
        slips.append(slip)
    return tuple(distances), tuple(slips)


def _entries(value: Any) -> list[Any]:
    return list(sp.flatten(value)) if _is_vector(value) else [value]


def _generalise(forces: Sequence[tuple[Any, Any]], q: Sequence[sp.Symbol]) -> sp.ImmutableMatrix:
    """Return Q, the sum of ``(d place / dq)' force``, which does the same virtual work."""
    total = sp.ImmutableMatrix.zeros(len(q), 1)
    for number, pair in enumerate(forces, start=1):
        parts = [_column(part) for part in pair] if isinstance(pair, tuple | list) else []
        if len(parts) != 2 or parts[0].shape != parts[1].shape:
            cause = f"item {number} of forces must be a pair (place, force) of the same size"
            raise InputError("derive", cause)
        total += jacobian(parts[0], q).T * parts[1]
    return total.applyfunc(_reduce_trigonometry)


def _is_vector(value: Any) -> bool:
    kinds = (sp.MatrixBase, sp.Tuple, sp.NDimArray, np.ndarray, Sequence)
    return isinstance(value, kinds) and not isinstance(value, str)


def _column(value: Any) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix(_entries(value))


def _scalar(value: Any, name: str) -> sp.Expr:
    # v.T * M * v is a 1 x 1 matrix.
    entries = list(value) if _is_vector(value) else [value]
    if len(entries) != 1 or not isinstance(entries[0], sp.Expr | int | float):
        raise InputError("derive", f"{name} must be one SymPy expression or number, not {value!r}")
    return sp.sympify(entries[0])


def _symbols(value: Any) -> tuple[sp.Symbol, ...]:
    symbols = tuple(value) if sp.utilities.iterables.iterable(value) else (value,)
    for symbol in symbols:
        if not isinstance(symbol, sp.Symbol):
            raise InputError("derive", f"{symbol} is not a plain symbol; make it with symbols()")
    return symbols


def _check_roles(roles: Sequence[sp.Symbol], expressions: sp.Tuple) -> None:
    """Catch the slips that would silently turn a variable into a constant."""
    names = [symbol.name for symbol in roles]
    for symbol in roles:
        if roles.count(symbol) > 1:
            raise InputError("derive", f"{symbol} appears more than once in q, v, t and inputs")
    for symbol in expressions.free_symbols - set(roles):
        if symbol.name in names:
            cause = f"two different symbols are named {symbol}; give them the same assumptions"
            raise InputError("derive", cause)
    for function in expressions.atoms(AppliedUndef):
        if function.name in names:
            raise InputError("derive", f"write the plain symbol {function.name}, not {function}")


def _reduce_trigonometry(expression: sp.Expr) -> sp.Expr:
    """Turn products of sines and cosines into sums, where sin² + cos² and the like cancel.

    Unlike ``simplify`` this does not search, so it stays quick on long chains of links.
    """
    return multiply_out(expression, TR8)
