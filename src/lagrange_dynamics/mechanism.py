"""A mechanism whose parameters have values: numeric dynamics, and a simulation."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import solve_ivp

from experiment_io.errors import InputError, RunFaultError
from lagrange_dynamics.codegen import generate_module
from lagrange_dynamics.equations import Equations
from lagrange_dynamics.symbolic import (
    by_symbol,
    check_regular,
    describe_singularity,
    require_values,
)

Array = NDArray[np.float64]
Vector = tuple[float, ...]

# An acceleration beyond this is worth the time that a look at the mass matrix takes.
_SUSPICIOUS = 1e9


@dataclass(frozen=True)
class Motion:
    """A simulation, with a row per time. ``energy`` is the kinetic plus the potential."""

    t: Array
    q: Array
    v: Array
    energy: Array


class Mechanism:
    """Made by `Equations.numeric`. Vectors are in the order of its q and its inputs."""

    def __init__(self, equations: Equations, values: Mapping[Any, float]) -> None:
        if not isinstance(values, Mapping):
            raise InputError("numeric", "the values must be a mapping, such as {m: 1, g: 9.81}")
        numbers = by_symbol(values, equations.parameters)
        require_values(equations.parameters, numbers, "numeric")
        for symbol, number in numbers.items():
            if not (number.is_number and number.is_real):
                raise InputError("numeric", f"{symbol} must be a finite number, but is {number}")
        check_regular(equations.mass_matrix.xreplace(numbers), equations.q, "numeric")
        self._symbols = equations.q
        self._mass_needs_v = equations.mass_matrix.has(*equations.v)
        self._size, self._inputs = len(equations.q), len(equations.inputs or equations.q)
        self._code: dict[str, Any] = {}
        exec(generate_module(equations, equations.parameters, ""), self._code)
        try:
            self._k = self._code["constants"]([float(numbers[p]) for p in equations.parameters])
        except (ArithmeticError, ValueError) as error:
            raise InputError("numeric", f"the equations fail for these values: {error}") from None

    def mass_matrix(self, q: ArrayLike, t: float = 0.0, *, v: ArrayLike | None = None) -> Array:
        """``v`` matters only if the kinetic energy is more than quadratic in it."""
        rate = [_vector(v, self._size, "v")] if self._mass_needs_v and v is not None else []
        position = _vector(q, self._size, "q")
        return self._evaluate("mass_matrix", t, position, self._k, t, *rate)

    def energy(self, q: ArrayLike, v: ArrayLike, t: float = 0.0) -> float:
        """Return the kinetic plus the potential energy."""
        return float(self._evaluate("energy", t, *self._state(q, v), self._k, t))

    def forward_dynamics(
        self, q: ArrayLike, v: ArrayLike, u: ArrayLike | None = None, t: float = 0.0
    ) -> Array:
        """Return the acceleration under the inputs ``u``, which default to 0."""
        return np.array(self._accelerate(*self._state(q, v), u, t))

    def inverse_dynamics(self, q: ArrayLike, v: ArrayLike, a: ArrayLike, t: float = 0.0) -> Array:
        """Return the effort on each coordinate that gives ``a`` while the inputs are 0."""
        motion = (*self._state(q, v), _vector(a, self._size, "a"))
        return self._evaluate("inverse_dynamics", t, *motion, self._k, t)

    def simulate(
        self,
        q: ArrayLike,
        v: ArrayLike,
        duration: float,
        control: Callable[[float, Array, Array], ArrayLike] | None = None,
        *,
        step: float = 0.01,
        tolerance: float = 1e-10,
    ) -> Motion:
        """Integrate from t = 0 with the inputs ``control(t, q, v)``, and return a row per ``step``.

        SciPy's DOP853 chooses its own steps, to keep the error of each within ``tolerance``.
        """
        for name, value in (("duration", duration), ("step", step), ("tolerance", tolerance)):
            if not 0 < value < math.inf:
                raise InputError("simulate", f"{name} must be greater than 0, but is {value}")
        size, (q, v) = self._size, self._state(q, v)
        self._check_regular(q, v, 0.0)

        def rate(t: float, x: Array) -> Vector:
            u = None if control is None else control(t, x[:size].copy(), x[size:].copy())
            state = tuple(x.tolist())
            return state[size:] + self._accelerate(state[:size], state[size:], u, float(t))

        result = solve_ivp(
            rate,
            (0, duration),
            q + v,
            "DOP853",
            dense_output=True,
            rtol=tolerance,
            atol=tolerance,
            # From rest it would otherwise stride over a short push.
            max_step=step,
        )
        if not result.success:
            raise RunFaultError(f"the simulation ends at t = {result.t[-1]:g} s: {result.message}")
        time = np.append(np.arange(math.ceil(duration / step - 1e-9)) * step, duration)
        positions, velocities = np.hsplit(result.sol(time).T, 2)
        energy = np.array(list(map(self.energy, positions, velocities, time)))
        return Motion(time, positions, velocities, energy)

    def _evaluate(self, function: str, t: float, q: Vector, *arguments: object) -> Array:
        with suppress(ArithmeticError, ValueError, TypeError):
            result = np.array(self._code[function](q, *arguments), float)
            if np.isfinite(result).all():
                return result
        what = function.replace("_", " ").replace("inverse dynamics", "effort")
        raise InputError(self._place(q, t), f"the {what} has no finite value")

    def _state(self, q: ArrayLike, v: ArrayLike) -> tuple[Vector, Vector]:
        return _vector(q, self._size, "q"), _vector(v, self._size, "v")

    def _accelerate(self, q: Vector, v: Vector, u: ArrayLike | None, t: float) -> Vector:
        inputs = (0.0,) * self._inputs if u is None else _vector(u, self._inputs, "u")
        try:
            a: Vector = self._code["forward_dynamics"](q, v, inputs, self._k, t)
            largest = math.hypot(*a)
        # A fractional power of a negative number is complex, which gives the TypeError.
        except (ArithmeticError, ValueError, TypeError):
            largest = math.nan
        if not largest < _SUSPICIOUS:
            self._check_regular(q, v, t)
            if not math.isfinite(largest):
                raise InputError(self._place(q, t), "the equations have no finite value here")
        return a

    def _check_regular(self, q: Vector, v: Vector, t: float) -> None:
        mass = self.mass_matrix(q, t, v=v)
        if cause := describe_singularity(mass, self._symbols):
            raise InputError(self._place(q, t), f"the mass matrix is singular: {cause}")
        try:
            np.linalg.cholesky(mass)
        except np.linalg.LinAlgError:
            cause = (
                "the mass matrix is not positive definite; check the signs in the kinetic energy"
            )
            raise InputError(self._place(q, t), cause) from None

    def _place(self, q: Vector, t: float) -> str:
        values = (f"{symbol} = {value:g}" for symbol, value in zip(self._symbols, q, strict=True))
        return f"at t = {t:g}, {', '.join(values)}"


def _vector(value: ArrayLike, size: int, name: str) -> Vector:
    try:
        vector = tuple(np.asarray(value, float).ravel().tolist())
    except (TypeError, ValueError):
        vector = ()
    if len(vector) != size or not math.isfinite(sum(vector)):
        raise InputError(name, f"must be {size} finite number{'s' * (size > 1)}, but is {value!r}")
    return vector
