"""The terms of the manipulator equations, and what follows from them symbolically."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from experiment_io.errors import InputError, suggest
from lagrange_dynamics.symbolic import (
    by_symbol,
    check_regular,
    has_independent_rows,
    jacobian,
    require_values,
    vanishes,
)

_ROUNDED = 1e-6
_LETTERS = {
    "mass_matrix": "M",
    "coriolis": "c",
    "gravity": "G",
    "time_varying": "w",
    "friction": "f",
    "forces": "Q",
}


@dataclass(frozen=True)
class Linearisation:
    """``dx/dt = drift + A (x - x0) + B (u - u0)``, with x = (q, v). Equilibria have no drift."""

    A: sp.ImmutableMatrix
    B: sp.ImmutableMatrix
    drift: sp.ImmutableMatrix


@dataclass(frozen=True)
class EquationTerms:
    """The symbolic part of `Equations`, whose docstring lists these terms."""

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
    forces: sp.ImmutableMatrix
    inputs: tuple[sp.Symbol, ...]
    constraints: tuple[sp.Expr, ...] = ()
    gaps: tuple[sp.Expr, ...] = ()
    slips: tuple[sp.Expr, ...] = ()

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that `numeric` needs a value for, in the order of their names."""
        terms = (*self.friction, *self.forces, *self.constraints, *self.gaps, *self.slips)
        symbols = sp.Tuple(self.kinetic, self.potential, *terms).free_symbols
        return tuple(sorted(symbols - {*self.q, *self.v, *self.inputs, self.t}, key=str))

    @property
    def net_force(self) -> sp.ImmutableMatrix:
        """``Q - c - G - w - f``, which is ``M a`` but for the efforts and constraint forces."""
        return self.forces - self.coriolis - self.gravity - self.time_varying - self.friction

    @property
    def constraint_jacobian(self) -> sp.ImmutableMatrix:
        """J = dφ/dq, with a row per constraint."""
        return jacobian(self.constraints, self.q).reshape(len(self.constraints), len(self.q))

    def constraint_rates(self) -> tuple[sp.ImmutableMatrix, sp.ImmutableMatrix]:
        """Return the rate of φ, and the part γ of its acceleration ``J a + γ``."""

        def rate(column: Any) -> sp.ImmutableMatrix:
            moving = jacobian(column, self.q) * sp.Matrix(self.v)
            return moving if self.t is None else moving + jacobian(column, [self.t])

        first = rate(self.constraints)
        return first, rate(first)

    def coriolis_matrix(self) -> sp.ImmutableMatrix:
        """Return C from the Christoffel symbols: ``C v = c``, and ``dM/dt - 2 C`` is skew."""
        mass, rate, absent = self.mass_matrix, sp.Matrix(self.v), "there is no Coriolis matrix"
        for symbol in (*self.v, self.t):
            if symbol in mass.free_symbols:
                raise InputError("coriolis_matrix", f"{absent}, because M depends on {symbol}")
        slopes = jacobian(mass * rate, self.q)
        mass_rate = (jacobian(mass, self.q) * rate).reshape(*mass.shape)
        matrix = ((mass_rate + slopes - slopes.T) / 2).expand()
        if not vanishes(matrix * rate - self.coriolis, self.coriolis):
            cause = f"{absent}, because the Lagrangian has terms that are not quadratic in v"
            raise InputError("coriolis_matrix", cause)
        return sp.ImmutableMatrix(matrix)

    def linearise(self, at: Mapping[Any, Any]) -> Linearisation:
        """Linearise about the state ``at``, which maps symbols or their names to values.

        Every coordinate needs a value. Rates and inputs are 0 unless given, and parameters and
        the time stay symbols unless given. With constraints, the model holds for the changes of
        state that keep them. Gaps are taken to be open.
        """
        state, size = self.q + self.v, len(self.q)
        known = [*state, *self.inputs, *self.parameters, *([] if self.t is None else [self.t])]
        names = list(map(str, known))
        for key in map(str, at):
            if key not in names:
                raise InputError("linearise", f"unknown symbol {key}; {suggest(key, names)}")
        point = dict.fromkeys(self.v + self.inputs, sp.S.Zero) | by_symbol(at, known)
        require_values(self.q, point, "linearise")

        def there(matrix: sp.Matrix) -> sp.Matrix:
            # subs is slow, but only it can put a value into the derivative of an unknown function.
            slow = matrix.has(sp.Derivative)
            value = matrix.subs(point, simultaneous=True) if slow else matrix.xreplace(point)
            if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                raise InputError("linearise", "the equations are not finite at this state")
            return value

        matrix, net, held = self.mass_matrix, self.net_force, None
        if count := len(self.constraints):
            rates, bias = self.constraint_rates()
            for miss in there(sp.ImmutableMatrix([*self.constraints, *rates])):
                if miss.is_number and abs(miss) > _ROUNDED:
                    raise InputError("linearise", "this state does not keep the constraints")
            # The unknowns are a and λ, and the rows J a + γ = 0 join the equations.
            rows, held = self.constraint_jacobian, there(self.constraint_jacobian)
            matrix = matrix.row_join(-rows.T).col_join(rows.row_join(sp.zeros(count)))
            net = net.col_join(-bias)
        check_regular(there(self.mass_matrix), self.q, "linearise", held)
        if held is not None and not has_independent_rows(held):
            raise InputError("linearise", "the constraints are not independent at this state")
        mass = there(matrix)
        # Differentiating M a = net at a fixed a spares inverting M before it has its values.
        a = sp.symbols(f"a:{size + count}", cls=sp.Dummy)
        acceleration = _solve(mass, there(net))
        slopes = there(jacobian(net - matrix * sp.Matrix(a), state))
        slopes = slopes.xreplace(dict(zip(a, acceleration, strict=True)))
        drive = there(jacobian(net, self.inputs)) if self.inputs else sp.eye(size + count, size)
        stack = sp.ImmutableMatrix.vstack
        return Linearisation(
            A=stack(sp.ImmutableMatrix(sp.eye(2 * size)[size:, :]), _solve(mass, slopes)[:size, :]),
            B=stack(sp.ImmutableMatrix.zeros(size, drive.cols), _solve(mass, drive)[:size, :]),
            drift=stack(there(sp.ImmutableMatrix(self.v)), acceleration[:size, :]),
        )

    def latex(self) -> dict[str, str]:
        """Return ``M = ...`` and so on, by attribute name. Rates are dotted coordinates."""
        dotted = {v: rf"\dot{{{sp.latex(q)}}}" for q, v in zip(self.q, self.v, strict=True)}
        letters = _LETTERS | ({"constraint_jacobian": "J"} if self.constraints else {})
        return {
            name: f"{letter} = {sp.latex(_tidy(getattr(self, name)), symbol_names=dotted)}"
            for name, letter in letters.items()
        }

    def _repr_latex_(self) -> str:
        """Jupyter shows the equations with this."""
        terms = (text.replace("=", "&=", 1) for text in self.latex().values())
        forces = r"Q + J^\top \lambda" if self.constraints else "Q"
        lines = r" \\ ".join([rf"M \ddot{{q}} + c + G + w + f &= {forces}", *terms])
        return rf"$$\begin{{aligned}} {lines} \end{{aligned}}$$"


def _solve(mass: sp.Matrix, right: sp.Matrix) -> sp.ImmutableMatrix:
    if not mass.free_symbols and mass.has(sp.Float):
        return sp.ImmutableMatrix(mass.evalf().inv() * right.evalf())
    # Elimination could take a pivot that only simplifies to zero; the adjugate needs none.
    solution = mass.adjugate() * right / mass.det(method="berkowitz")
    return sp.ImmutableMatrix(solution.applyfunc(sp.factor))


def _tidy(matrix: sp.Matrix) -> sp.Matrix:
    return matrix.applyfunc(sp.factor_terms)
