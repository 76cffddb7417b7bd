"""Turn derived equations into a Python module of plain scalar functions.

The module has the interface of `lagrange_dynamics.plant.NumericModel`. It needs only ``math`` and
works on tuples of floats, which is the fastest form in CPython and one that compiles.
"""

import itertools
import json
import textwrap
from collections import defaultdict
from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from experiment_io.errors import InputError
from lagrange_dynamics.rates import in_rates
from lagrange_dynamics.symbolic import multiply_out
from lagrange_dynamics.terms import EquationTerms
from lagrange_dynamics.unrolling import evaluate, solve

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
    half, sixth = h / 2.0, h / 6.0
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


def generate_module(
    equations: EquationTerms,
    parameters: Sequence[sp.Symbol],
    docstring: str,
    basis: sp.Matrix | None = None,
) -> str:
    """Return the source of the numeric module for ``equations``.

    Every symbol other than the state, the time and the inputs must be in ``parameters``. The
    module's ``u`` is the inputs, or an effort per coordinate where the equations name none. Its
    ``mass_matrix`` takes ``v`` too if the kinetic energy is more than quadratic in it.

    With a constant ``basis``, the module works in the rates ``basis v`` inside (see `rates`).
    """
    size = len(equations.q)
    hoist = _ConstantHoister(equations, parameters)
    bias = equations.coriolis + equations.gravity + equations.time_varying + equations.friction
    bias -= equations.forces
    mass, energy = equations.mass_matrix, equations.kinetic + equations.potential
    into = back = sp.eye(size)
    if basis is not None:
        mass, bias, energy, rates, definitions = in_rates(mass, bias, energy, equations.v, basis)
        hoist.define(definitions, rates)
        into, back = basis.applyfunc(hoist), basis.inv().applyfunc(hoist)
    undriven = bias.xreplace(dict.fromkeys(equations.inputs, sp.S.Zero))
    mass = mass.applyfunc(hoist)
    inverse = into.T * (mass * (into * sp.Matrix(_elements("a", size))) + undriven.applyfunc(hoist))
    efforts = sp.zeros(size, 1) if equations.inputs else sp.Matrix(_elements("u", size))
    solving, solved = solve(mass, back.T * efforts - bias.applyfunc(hoist))
    accelerations = [sp.factor_terms(row) for row in back * sp.Matrix(sp.symbols(solved))]
    energy = hoist(energy)
    values = dict(zip(parameters, _elements("p", len(parameters)), strict=True))

    whole = into.T * mass * into
    pairs = itertools.product(range(size), repeat=2)
    mass_lines, entries = evaluate([whole[min(pair), max(pair)] for pair in pairs])
    rows = [f"({', '.join(entries[i * size : (i + 1) * size])},)" for i in range(size)]
    energy_lines, (total,) = evaluate([energy])
    return _TEMPLATE.format(
        docstring=docstring,
        names=textwrap.indent(
            _wrap(" ".join(f"{json.dumps(p.name)}," for p in parameters), ""), "    "
        ),
        constants=_body(*evaluate([c.xreplace(values) for c in hoist.constants])),
        rate=f", v: Vector = {(0.0,) * size}" if equations.mass_matrix.has(*equations.v) else "",
        mass_matrix=_body(mass_lines, rows),
        energy=_indent([*energy_lines, f"return ({total})"]),
        inverse_dynamics=_body(*evaluate(list(inverse))),
        forward_dynamics=_body(solving, list(map(str, accelerations))),
        advance=_body([], [f"x[{i}] + h * rate[{i}]" for i in range(size)]),
        weigh=_body([], [f"a[{i}] + 2.0 * (b[{i}] + c[{i}]) + d[{i}]" for i in range(size)]),
    )


def generate_function(
    name: str, equations: EquationTerms, parameters: Sequence[sp.Symbol], terms: Sequence[sp.Expr]
) -> str:
    """Return the source of ``name(q, v, u, p, t)``, which gives ``terms`` as one tuple."""
    symbols = {} if equations.t is None else {equations.t: sp.Symbol("t")}
    for letter, group in zip(
        "qvup", (equations.q, equations.v, equations.inputs, parameters), strict=True
    ):
        symbols |= dict(zip(group, _elements(letter, len(group)), strict=True))
    body = _body(*evaluate([sp.sympify(term).xreplace(symbols) for term in terms]))
    return f"\n\ndef {name}(q, v, u, p, t):\n{body}\n"


class _ConstantHoister:
    """Rewrites expressions in q[i], v[i], u[i], t and k[i], with k what the parameters fix."""

    def __init__(self, equations: EquationTerms, parameters: Sequence[sp.Symbol]) -> None:
        size = len(equations.q)
        state = _elements("q", size) + _elements("v", size) + _elements("u", len(equations.inputs))
        self._state = dict(zip(equations.q + equations.v + equations.inputs, state, strict=True))
        if equations.t is not None:
            self._state[equations.t] = sp.Symbol("t")
        self._known = {*self._state, *parameters}
        self._rates: list[sp.Symbol] = []
        self.constants: dict[sp.Expr, sp.Symbol] = {}

    def define(self, definitions: dict[sp.Symbol, sp.Expr], rates: list[sp.Symbol]) -> None:
        """Count more symbols as state. Terms with the same ``rates`` will share their factor."""
        for symbol, value in definitions.items():
            self._state[symbol] = self(value)
            self._known.add(symbol)
        self._rates = rates

    def __call__(self, expression: sp.Expr) -> sp.Expr:
        unknown = sorted(map(str, expression.free_symbols - self._known))
        if unknown:
            raise InputError("generate_module", f"not among the parameters: {', '.join(unknown)}")
        functions = sorted(map(str, expression.atoms(AppliedUndef)))
        if functions:
            raise InputError("numeric", f"no value for {', '.join(functions)}; give its formula")
        hoisted = self._hoist(multiply_out(expression))
        return (sp.collect(hoisted, self._rates) if self._rates else hoisted).xreplace(self._state)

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
