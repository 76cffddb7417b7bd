"""EquationTerms with values for their parameters, as generated functions on tuples."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from experiment_io.errors import InputError
from lagrange_dynamics import constraints
from lagrange_dynamics.codegen import generate_function, generate_module
from lagrange_dynamics.constraints import ConstraintTerms
from lagrange_dynamics.impacts import Array, Surface
from lagrange_dynamics.stops import Vector
from lagrange_dynamics.symbolic import (
    by_symbol,
    check_regular,
    describe_singularity,
    jacobian,
    require_values,
)
from lagrange_dynamics.terms import EquationTerms

Inputs = Callable[[float, Vector, Vector], Vector]
"""Gives the inputs from t, q and v."""

# An acceleration beyond this is worth the time that a look at the mass matrix takes.
_SUSPICIOUS = 1e9


class Dynamics:
    """What a `Mechanism` and its integrators compute with. It takes states that are checked."""

    def __init__(
        self, equations: EquationTerms, values: Mapping[Any, float], surface: Surface
    ) -> None:
        if not isinstance(values, Mapping):
            raise InputError("numeric", "the values must be a mapping, such as {m: 1, g: 9.81}")
        numbers = by_symbol(values, equations.parameters)
        require_values(equations.parameters, numbers, "numeric")
        for symbol, number in numbers.items():
            if not (number.is_number and number.is_real):
                raise InputError("numeric", f"{symbol} must be a finite number, but is {number}")
        if surface != Surface() and not equations.gaps:
            raise InputError("numeric", "restitution and friction act at gaps; give derive some")
        if surface.friction and not any(equations.slips):
            raise InputError("numeric", "friction needs gaps that are pairs (distance, slip)")
        held = equations.constraint_jacobian.xreplace(numbers) if equations.constraints else None
        check_regular(equations.mass_matrix.xreplace(numbers), equations.q, "numeric", held)
        self.equations, self.surface, self._values = equations, surface, dict(values)
        self._mass_needs_v = equations.mass_matrix.has(*equations.v)
        self._size, self._inputs = len(equations.q), len(equations.inputs or equations.q)
        self._source = _generate(equations)
        self._code: dict[str, Any] = {}
        exec(self._source, self._code)
        self._p = tuple(float(numbers[p]) for p in equations.parameters)
        try:
            self._k = self._code["constants"](self._p)
        except (ArithmeticError, ValueError) as error:
            raise InputError("numeric", f"the equations fail for these values: {error}") from None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_code": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _code={})
        exec(self._source, self._code)

    def check_inputs(self, u: ArrayLike | None) -> Vector:
        return (0.0,) * self._inputs if u is None else as_vector(u, self._inputs, "u")

    def mass_matrix(self, q: Vector, t: float, v: Vector | None = None) -> Array:
        rate = [v] if self._mass_needs_v and v is not None else []
        return self._evaluate("mass_matrix", t, q, self._k, t, *rate)

    def energy(self, q: Vector, v: Vector, t: float) -> float:
        return float(self._evaluate("energy", t, q, v, self._k, t))

    def inverse_dynamics(self, q: Vector, v: Vector, a: Vector, t: float) -> Array:
        return self._evaluate("inverse_dynamics", t, q, v, a, self._k, t)

    def accelerate(self, q: Vector, v: Vector, u: Vector, t: float) -> Vector:
        try:
            if self.equations.constraints:
                a: Vector = tuple(self.solve_constrained(q, v, u, t)[0].tolist())
            else:
                a = self._code["forward_dynamics"](q, v, u, self._k, t)
            largest = math.hypot(*a)
        # A fractional power of a negative number is complex, which gives the TypeError.
        except (ArithmeticError, ValueError, TypeError, np.linalg.LinAlgError):
            largest = math.nan
        if not largest < _SUSPICIOUS:
            self.check_regular_at(q, v, t)
            if not math.isfinite(largest):
                raise InputError(self._place(q, t), "the equations have no finite value here")
        return a

    def runge_kutta(
        self, q: Vector, v: Vector, inputs: Inputs, t: float, h: float
    ) -> tuple[Vector, Vector]:
        """Return the state after one classical step of ``h`` seconds, with all gaps open."""
        advance, weigh = self._code["advance"], self._code["weigh"]
        speeds, accelerations = [v], [self.accelerate(q, v, inputs(t, q, v), t)]
        for ahead in (h / 2, h / 2, h):
            state = advance(q, speeds[-1], ahead), advance(v, accelerations[-1], ahead)
            speeds.append(state[1])
            accelerations.append(self.accelerate(*state, inputs(t + ahead, *state), t + ahead))
        end = advance(q, weigh(*speeds), h / 6), advance(v, weigh(*accelerations), h / 6)
        return self.constrain(*end, t + h)

    def constrain(self, q: Vector, v: Vector, t: float) -> tuple[Vector, Vector]:
        """Take out what a step has drifted from the constraints."""
        if not self.equations.constraints:
            return q, v
        position, rate = self.project(q, v, t)
        return tuple(position.tolist()), tuple(rate.tolist())

    def constraint_terms(self, q: Vector | Array, v: Vector | Array, t: float) -> ConstraintTerms:
        values = self._evaluate("constraints", t, tuple(q), v, (), self._p, t)
        rows = values.reshape(-1, self._size + 3)
        return ConstraintTerms(rows[:, 0], rows[:, 3:], rows[:, 1], rows[:, 2])

    def gap_terms(self, q: Vector) -> tuple[Array, Array, Array]:
        """Return the gaps, and the rows that give their rates and their slips from v."""
        size = self._size
        rows = self._evaluate("gaps", 0.0, q, (), (), self._p, 0.0).reshape(-1, 1 + 2 * size)
        return rows[:, 0], rows[:, 1 : 1 + size], rows[:, 1 + size :]

    def input_efforts(self, q: Vector, v: Vector, u: Vector, t: float) -> Vector:
        """Return what the inputs ``u`` add to the effort on each coordinate."""
        return self._code["input_efforts"](q, v, u, self._p, t) if self.equations.inputs else u

    def solve_constrained(self, q: Vector, v: Vector, u: Vector, t: float) -> tuple[Array, Array]:
        """Return the acceleration and the constraint forces."""
        code, rest = self._code, (0.0,) * self._size
        mass = code["mass_matrix"](q, self._k, t, *([v] if self._mass_needs_v else []))
        bias = code["inverse_dynamics"](q, v, rest, self._k, t)
        force = np.subtract(self.input_efforts(q, v, u, t), bias)
        terms = self.constraint_terms(q, v, t)
        return constraints.constrained_acceleration(np.array(mass, float), force, terms)

    def project(
        self, q: Vector, v: Vector, t: float, free: Array | None = None
    ) -> tuple[Array, Array]:
        found = constraints.project(
            lambda position: self.constraint_terms(position, v, t), np.array(q), np.array(v), free
        )
        if found is None:
            raise InputError(self._place(q, t), "no position near this one keeps the constraints")
        return found

    def evaluate(self, expression: Any, q: Array, v: Array, t: Array) -> Array:
        """Return an expression, or a vector of them, at each row of ``q``, ``v`` and ``t``."""
        is_vector = sp.utilities.iterables.iterable(expression) or hasattr(expression, "shape")
        terms, equations = sp.Tuple(*sp.flatten([expression])), self.equations
        others = sorted(terms.free_symbols - {*equations.q, *equations.v, equations.t}, key=str)
        numbers = by_symbol(self._values, others)
        require_values(others, numbers, "evaluate")
        code: dict[str, Any] = {"math": math}
        exec(generate_function("terms", equations, others, terms), code)
        values = [float(numbers[symbol]) for symbol in others]
        states = zip(q.tolist(), v.tolist(), t.tolist(), strict=True)
        rows = np.array([code["terms"](*state, (), values, time) for *state, time in states], float)
        return rows if is_vector else rows[:, 0]

    def _evaluate(self, function: str, t: float, q: Vector, *arguments: object) -> Array:
        with suppress(ArithmeticError, ValueError, TypeError):
            result = np.array(self._code[function](q, *arguments), float)
            if np.isfinite(result).all():
                return result
        what = function.replace("_", " ").replace("inverse dynamics", "effort")
        raise InputError(self._place(q, t), f"the {what} has no finite value")

    def check_regular_at(self, q: Vector, v: Vector, t: float) -> None:
        mass = self.mass_matrix(q, t, v)
        if self.equations.constraints:
            mass = constraints.stiffen(mass, self.constraint_terms(q, v, t).jacobian)[0]
        if cause := describe_singularity(mass, self.equations.q):
            raise InputError(self._place(q, t), f"the mass matrix is singular: {cause}")
        try:
            np.linalg.cholesky(mass)
        except np.linalg.LinAlgError:
            cause = (
                "the mass matrix is not positive definite; check the signs in the kinetic energy"
            )
            raise InputError(self._place(q, t), cause) from None

    def _place(self, q: Vector, t: float) -> str:
        values = (
            f"{symbol} = {value:g}" for symbol, value in zip(self.equations.q, q, strict=True)
        )
        return f"at t = {t:g}, {', '.join(values)}"


def _generate(equations: EquationTerms) -> str:
    """Return the module of `generate_module`, with functions for inputs, constraints and gaps."""
    q, v = equations.q, equations.v
    undriven = equations.forces.xreplace(dict.fromkeys(equations.inputs, sp.S.Zero))
    terms = {"input_efforts": list(equations.forces - undriven), "constraints": [], "gaps": []}
    if equations.constraints:
        rates, bias = equations.constraint_rates()
        time_slopes = rates.xreplace(dict.fromkeys(v, sp.S.Zero))
        columns = (sp.Matrix(equations.constraints), time_slopes, bias)
        terms["constraints"] = list(sp.Matrix.hstack(*columns, equations.constraint_jacobian))
    for gap, slip in zip(equations.gaps, equations.slips, strict=True):
        terms["gaps"] += [gap, *jacobian([gap], q), *jacobian([slip], v)]
    parameters = equations.parameters
    source = generate_module(equations, parameters, "")
    return source + "".join(generate_function(n, equations, parameters, terms[n]) for n in terms)


def as_vector(value: ArrayLike, size: int, name: str) -> Vector:
    try:
        vector = tuple(np.asarray(value, float).ravel().tolist())
    except (TypeError, ValueError):
        vector = ()
    if len(vector) != size or not math.isfinite(sum(vector)):
        raise InputError(name, f"must be {size} finite number{'s' * (size > 1)}, but is {value!r}")
    return vector
