"""Turn derived equations into a Python module of plain scalar functions.

The module has the interface of `lagrange_dynamics.plant.NumericModel`. It needs only ``math`` and
works on tuples of floats, which is the fastest form in CPython and one that Numba can compile.
"""

import json
import textwrap
from collections import defaultdict
from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.pycode import PythonCodePrinter

from experiment_io.errors import InputError
from lagrange_dynamics.equations import Equations
from lagrange_dynamics.symbolic import multiply_out

_TEMPLATE = '''\
"""{docstring}"""

import math

Vector = tuple[float, ...]

PARAMETERS = (
{names}
)


def constants(p: Vector) -> Vector:
    """Return ``k``, all that is fixed by the values ``p`` of PARAMETERS."""
{constants}


def mass_matrix(q: Vector, k: Vector, t: float = 0.0{rate}) -> tuple[Vector, ...]:
    """Return the rows of M."""
{mass_matrix}


def energy(q: Vector, v: Vector, k: Vector, t: float = 0.0) -> float:
    """Return the kinetic plus the potential energy."""
{energy}


def inverse_dynamics(q: Vector, v: Vector, a: Vector, k: Vector, t: float = 0.0) -> Vector:
    """Return the efforts that give the acceleration ``a``."""
{inverse_dynamics}


def forward_dynamics(q: Vector, v: Vector, u: Vector, k: Vector, t: float = 0.0) -> Vector:
    """Return the acceleration that the efforts ``u`` give."""
{forward_dynamics}


def step(
    q: Vector, v: Vector, u: Vector, h: float, k: Vector, t: float = 0.0
) -> tuple[Vector, Vector]:
    """Return q and v after ``h`` seconds under the efforts ``u``, by classical Runge-Kutta."""
    half, sixth = h / 2, h / 6
    a1 = forward_dynamics(q, v, u, k, t)
    v2 = advance(v, a1, half)
    a2 = forward_dynamics(advance(q, v, half), v2, u, k, t + half)
    v3 = advance(v, a2, half)
    a3 = forward_dynamics(advance(q, v2, half), v3, u, k, t + half)
    v4 = advance(v, a3, h)
    a4 = forward_dynamics(advance(q, v3, h), v4, u, k, t + h)
    return advance(q, weigh(v, v2, v3, v4), sixth), advance(v, weigh(a1, a2, a3, a4), sixth)


def advance(x: Vector, rate: Vector, h: float) -> Vector:
    """Return ``x + h rate``."""
{advance}


def weigh(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """Return the Runge-Kutta sum ``a + 2 b + 2 c + d``."""
{weigh}
'''


def generate_module(equations: Equations, parameters: Sequence[sp.Symbol], docstring: str) -> str:
    """Return the source of the numeric module for ``equations``.

    Every symbol other than the state, the time and the inputs must be in ``parameters``. The
    module's ``u`` is the inputs, or an effort per coordinate where the equations name none. Its
    ``mass_matrix`` takes ``v`` too if the kinetic energy is more than quadratic in it.
    """
    size = len(equations.q)
    hoist = _ConstantHoister(equations, parameters)
    bias = equations.coriolis + equations.gravity + equations.time_varying + equations.friction
    bias -= equations.forces
    undriven = bias.xreplace(dict.fromkeys(equations.inputs, sp.S.Zero))
    mass = equations.mass_matrix.applyfunc(hoist)
    inverse = mass * sp.Matrix(_elements("a", size)) + undriven.applyfunc(hoist)
    efforts = sp.zeros(size, 1) if equations.inputs else sp.Matrix(_elements("u", size))
    net = efforts - bias.applyfunc(hoist)
    energy = hoist(equations.kinetic + equations.potential)
    values = dict(zip(parameters, _elements("p", len(parameters)), strict=True))

    mass_lines, entries = _evaluate(list(mass))
    rows = [f"({', '.join(entries[i * size : (i + 1) * size])},)" for i in range(size)]
    energy_lines, (total,) = _evaluate([energy])
    return _TEMPLATE.format(
        docstring=docstring,
        names=textwrap.indent(
            _wrap(" ".join(f"{json.dumps(p.name)}," for p in parameters), ""), "    "
        ),
        constants=_body(*_evaluate([c.xreplace(values) for c in hoist.constants])),
        rate=f", v: Vector = {(0.0,) * size}" if equations.mass_matrix.has(*equations.v) else "",
        mass_matrix=_body(mass_lines, rows),
        energy=_indent([*energy_lines, f"return ({total})"]),
        inverse_dynamics=_body(*_evaluate(list(inverse))),
        forward_dynamics=_body(*_solve(mass, net)),
        advance=_body([], [f"x[{i}] + h * rate[{i}]" for i in range(size)]),
        weigh=_body([], [f"a[{i}] + 2 * (b[{i}] + c[{i}]) + d[{i}]" for i in range(size)]),
    )


class _ConstantHoister:
    """Rewrites expressions in q[i], v[i], u[i], t and k[i], with k what the parameters fix."""

    def __init__(self, equations: Equations, parameters: Sequence[sp.Symbol]) -> None:
        size = len(equations.q)
        state = _elements("q", size) + _elements("v", size) + _elements("u", len(equations.inputs))
        self._state = dict(zip(equations.q + equations.v + equations.inputs, state, strict=True))
        if equations.t is not None:
            self._state[equations.t] = sp.Symbol("t")
        self._known = {*self._state, *parameters}
        self.constants: dict[sp.Expr, sp.Symbol] = {}

    def __call__(self, expression: sp.Expr) -> sp.Expr:
        unknown = sorted(map(str, expression.free_symbols - self._known))
        if unknown:
            raise InputError("generate_module", f"not among the parameters: {', '.join(unknown)}")
        functions = sorted(map(str, expression.atoms(AppliedUndef)))
        if functions:
            raise InputError("numeric", f"no value for {', '.join(functions)}; give its formula")
        return self._hoist(multiply_out(expression)).xreplace(self._state)

    def _hoist(self, expression: sp.Expr) -> sp.Expr:
        if not isinstance(expression, sp.Expr):
            # A branch or a condition of a Piecewise.
            parts = [self._hoist(part) for part in expression.args]
            return expression.func(*parts) if parts else expression
        if not expression.has(*self._state):
            return self._name(expression)
        if expression.is_Symbol:
            return expression
        if not (expression.is_Add or expression.is_Mul):
            return expression.func(*map(self._hoist, expression.args))
        coefficients: dict[sp.Expr, sp.Expr] = defaultdict(int)
        for term in sp.Add.make_args(expression):
            constant, moving = term.as_independent(*self._state, as_Add=False)
            coefficients[moving] += constant
        terms = [
            self._name(coefficients[moving]) * sp.Mul(*map(self._hoist, sp.Mul.make_args(moving)))
            for moving in sp.ordered(coefficients)
        ]
        return sp.Add(*terms)

    def _name(self, constant: sp.Expr) -> sp.Expr:
        if constant.is_Number:
            return constant
        if constant.could_extract_minus_sign():
            return -self._name(-constant)
        return self.constants.setdefault(constant, sp.Symbol(f"k[{len(self.constants)}]"))


class _Printer(PythonCodePrinter):  # type: ignore[misc]
    def _print_not_supported(self, expression: sp.Expr) -> str:
        raise InputError("numeric", f"Python's math module has no {type(expression).__name__}")

    def _print_Float(self, number: sp.Float) -> str:  # noqa: N802
        # SymPy's 15 digits do not give the same float back.
        return repr(float(number))

    emptyPrinter = _print_Derivative = _print_Subs = _print_not_supported  # noqa: N815


def _solve(mass: sp.Matrix, force: sp.Matrix) -> tuple[list[str], list[str]]:
    """Unroll Gaussian elimination of ``mass a = force``; positive definiteness spares pivoting."""
    size = mass.rows
    filled = {(i, j) for i in range(size) for j in range(i, size) if i == j or mass[i, j] != 0}
    upper = sorted(filled)
    lines, values = _evaluate([*(mass[i, j] for i, j in upper), *force])
    names = [*(f"m{i}_{j}" for i, j in upper), *(f"f{i}" for i in range(size))]
    lines += [f"{name} = ({value})" for name, value in zip(names, values, strict=True)]
    for pivot in range(size):
        coupled = [j for j in range(pivot + 1, size) if (pivot, j) in filled]
        for row in coupled:
            lines.append(f"ratio = m{pivot}_{row} / m{pivot}_{pivot}")
            # Not -=, which on arrays would also change the subexpression that an entry is.
            for j in coupled[coupled.index(row) :]:
                before = f"m{row}_{j} " if (row, j) in filled else ""
                lines.append(f"m{row}_{j} = {before}- ratio * m{pivot}_{j}")
                filled.add((row, j))
            lines.append(f"f{row} = f{row} - ratio * f{pivot}")
    for row in reversed(range(size)):
        later = [j for j in range(row + 1, size) if (row, j) in filled]
        known = "".join(f" - m{row}_{j} * a{j}" for j in later)
        lines.append(f"a{row} = (f{row}{known}) / m{row}_{row}")
    return lines, [f"a{i}" for i in range(size)]


def _evaluate(expressions: Sequence[sp.Expr]) -> tuple[list[str], list[str]]:
    """Return the assignments of the common subexpressions, and each expression's source."""
    printer = _Printer()
    # What is inside a branch must be computed only when that branch is taken.
    branching = sp.ordered(sp.Tuple(*expressions).atoms(sp.Piecewise))
    masks = {part: sp.Symbol(f"({printer.doprint(part)})") for part in branching}
    masked = [sp.sympify(expression).xreplace(masks) for expression in expressions]
    common, reduced = sp.cse(masked, symbols=sp.numbered_symbols("x"))
    lines = [f"{name} = ({printer.doprint(value)})" for name, value in common]
    # An integer among floats would give Numba a tuple of mixed types.
    return lines, [repr(float(e)) if e.is_Number else printer.doprint(e) for e in reduced]


def _elements(name: str, size: int) -> list[sp.Symbol]:
    return [sp.Symbol(f"{name}[{index}]") for index in range(size)]


def _body(lines: Sequence[str], results: Sequence[str]) -> str:
    return _indent([*lines, "return (", *(f"    {result}," for result in results), ")"])


def _indent(lines: Sequence[str]) -> str:
    return textwrap.indent("\n".join(_wrap(line, " " * 8) for line in lines), "    ")


def _wrap(line: str, hanging: str) -> str:
    return textwrap.fill(
        line, 96, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )
