"""Expressions and linear systems as straight lines of Python source."""

from collections.abc import Sequence

import sympy as sp
from sympy.printing.pycode import PythonCodePrinter

from experiment_io.errors import InputError


class _Printer(PythonCodePrinter):  # type: ignore[misc]
    def _print_not_supported(self, expression: sp.Expr) -> str:
        raise InputError("numeric", f"Python's math module has no {type(expression).__name__}")

    def _print_Float(self, number: sp.Float) -> str:  # noqa: N802
        # SymPy's 15 digits do not give the same float back.
        return repr(float(number))

    def _print_Heaviside(self, step: sp.Heaviside) -> str:  # noqa: N802
        # SymPy 1.9 does not know it.
        return str(self._print(step.rewrite(sp.Piecewise)))

    def _print_Pow(self, power: sp.Pow, rational: bool = False) -> str:  # noqa: N802
        if power.exp == 2 and power.base.is_Symbol and power.base.name[0] != "(":
            # Python multiplies three times as fast as it squares.
            return f"({power.base.name}*{power.base.name})"
        return str(super()._print_Pow(power, rational))

    emptyPrinter = _print_Derivative = _print_Subs = _print_not_supported  # noqa: N815


def solve(mass: sp.Matrix, force: sp.Matrix) -> tuple[list[str], list[str]]:
    """Unroll Gaussian elimination of ``mass a = force``; positive definiteness spares pivoting.

    Divisions are slow and wait for each other. So each pivot is inverted once, which a compiler
    does outside the loop if it is constant, and the last two rows share one by Cramer's rule.
    """
    size = mass.rows
    filled = {(i, j) for i in range(size) for j in range(i, size) if i == j or mass[i, j] != 0}
    upper = sorted(filled)
    lines, values = evaluate([*(mass[i, j] for i, j in upper), *force])
    names = [*(f"m{i}_{j}" for i, j in upper), *(f"f{i}" for i in range(size))]
    lines += [f"{name} = ({value})" for name, value in zip(names, values, strict=True)]
    pivots = size - 2 if size > 1 else size
    for pivot in range(pivots):
        lines.append(f"inverse{pivot} = 1.0 / m{pivot}_{pivot}")
        coupled = [j for j in range(pivot + 1, size) if (pivot, j) in filled]
        for row in coupled:
            lines.append(f"ratio = m{pivot}_{row} * inverse{pivot}")
            # Not -=, which on arrays would also change the subexpression that an entry is.
            for j in coupled[coupled.index(row) :]:
                before = f"m{row}_{j} " if (row, j) in filled else ""
                lines.append(f"m{row}_{j} = {before}- ratio * m{pivot}_{j}")
                filled.add((row, j))
            lines.append(f"f{row} = f{row} - ratio * f{pivot}")
    if size > 1:
        i, j = pivots, pivots + 1
        both = f"m{i}_{j}" if (i, j) in filled else "0.0"
        lines += [
            f"inverse = 1.0 / (m{i}_{i} * m{j}_{j} - {both} * {both})",
            f"a{i} = (m{j}_{j} * f{i} - {both} * f{j}) * inverse",
            f"a{j} = (m{i}_{i} * f{j} - {both} * f{i}) * inverse",
        ]
    for row in reversed(range(pivots)):
        later = [j for j in range(row + 1, size) if (row, j) in filled]
        known = "".join(f" - m{row}_{j} * a{j}" for j in reversed(later))
        lines.append(f"a{row} = ((f{row}{known}) * inverse{row})")
    return lines, [f"a{i}" for i in range(size)]


def evaluate(expressions: Sequence[sp.Expr]) -> tuple[list[str], list[str]]:
    """Return the assignments of the common subexpressions, and each expression's source."""
    printer = _Printer()
    # What is inside a branch must be computed only when that branch is taken.
    branching = sp.ordered(sp.Tuple(*expressions).atoms(sp.Piecewise))
    masks = {part: sp.Symbol(f"({printer.doprint(part)})") for part in branching}
    masked = [sp.sympify(expression).xreplace(masks) for expression in expressions]
    common, reduced = sp.cse(masked, symbols=sp.numbered_symbols("x"))
    lines = [f"{name} = ({printer.doprint(value)})" for name, value in common]
    # An integer among floats would give a compiler a tuple of mixed types.
    return lines, [repr(float(e)) if e.is_Number else printer.doprint(e) for e in reduced]
