"""A mechanism whose parameters have values: numeric dynamics, and a simulation."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from experiment_io.errors import InputError, suggest
from lagrange_dynamics import simulation
from lagrange_dynamics.dynamics import Dynamics, as_vector
from lagrange_dynamics.events import DEEPEST
from lagrange_dynamics.impacts import Array, Surface
from lagrange_dynamics.mechanism_plant import MechanismPlant
from lagrange_dynamics.motion import Motion
from lagrange_dynamics.stops import Vector
from lagrange_dynamics.terms import EquationTerms

# A start that misses its constraints by less than this was only rounded when it was typed.
_ROUNDED = 2e-3


class Mechanism:
    """Made by `Equations.numeric`. Vectors are in the order of its q and its inputs."""

    def __init__(
        self, equations: EquationTerms, values: Mapping[Any, float], surface: Surface
    ) -> None:
        self.equations, self._size = equations, len(equations.q)
        self._dynamics = Dynamics(equations, values, surface)

    def mass_matrix(self, q: ArrayLike, t: float = 0.0, *, v: ArrayLike | None = None) -> Array:
        """``v`` matters only if the kinetic energy is more than quadratic in it."""
        rate = None if v is None else as_vector(v, self._size, "v")
        return self._dynamics.mass_matrix(as_vector(q, self._size, "q"), t, rate)

    def energy(self, q: ArrayLike, v: ArrayLike, t: float = 0.0) -> float:
        """Return the kinetic plus the potential energy."""
        return self._dynamics.energy(*self._state(q, v), t)

    def inverse_dynamics(self, q: ArrayLike, v: ArrayLike, a: ArrayLike, t: float = 0.0) -> Array:
        """Return the effort on each coordinate that gives ``a`` while nothing else acts."""
        return self._dynamics.inverse_dynamics(*self._state(q, v), as_vector(a, self._size, "a"), t)

    def forward_dynamics(
        self, q: ArrayLike, v: ArrayLike, u: ArrayLike | None = None, t: float = 0.0
    ) -> Array:
        """Return the acceleration under the inputs ``u``, which default to 0, with gaps open."""
        return np.array(
            self._dynamics.accelerate(*self._state(q, v), self._dynamics.check_inputs(u), t)
        )

    def constraint_forces(
        self, q: ArrayLike, v: ArrayLike, u: ArrayLike | None = None, t: float = 0.0
    ) -> Array:
        """Return λ. Each constraint φ puts the effort ``λ dφ/dq`` on the coordinates."""
        if not self.equations.constraints:
            return np.empty(0)
        return self._dynamics.solve_constrained(
            *self._state(q, v), self._dynamics.check_inputs(u), t
        )[1]

    def gaps(self, q: ArrayLike) -> Array:
        """Return the distances to the obstacles."""
        return self._dynamics.gap_terms(as_vector(q, self._size, "q"))[0]

    def assemble(
        self, q: ArrayLike, v: ArrayLike | None = None, t: float = 0.0, *, hold: Sequence[Any] = ()
    ) -> tuple[Array, Array]:
        """Return the q and v nearest to these guesses that keep the constraints.

        The coordinates in ``hold``, as symbols or names, and their rates stay as they are given.
        """
        names = [str(symbol) for symbol in self.equations.q]
        for name in set(map(str, hold)) - set(names):
            raise InputError("assemble", f"unknown coordinate {name}; {suggest(name, names)}")
        free = np.array([name not in map(str, hold) for name in names], float)
        position, rate = self._state(q, np.zeros(self._size) if v is None else v)
        if not self.equations.constraints:
            return np.array(position), np.array(rate)
        found = self._dynamics.project(position, rate, t, free)
        terms = self._dynamics.constraint_terms(*found, t)
        if np.abs(terms.jacobian @ found[1] + terms.time_slope).max() > 1e-9 * (
            1 + max(map(abs, rate))
        ):
            raise InputError("assemble", "no rates keep the constraints; hold fewer coordinates")
        return found

    def simulate(
        self,
        q: ArrayLike,
        v: ArrayLike,
        duration: float,
        control: simulation.Control | None = None,
        *,
        period: float | None = None,
        step: float = 0.01,
        tolerance: float = 1e-10,
    ) -> Motion:
        """Integrate from t = 0 with the inputs ``control(t, q, v)``, and return a row per ``step``.

        With a ``period``, ``control`` is called once a period, in order, and its answer is held.
        Without one it acts at every instant, and must be a function of its arguments alone. The
        integrator chooses its own steps, to keep the error of each within ``tolerance``.
        """
        start = self._start(q, v)
        return simulation.simulate(
            self._dynamics, start, duration, control, period, step, tolerance
        )

    def plant(
        self,
        q: ArrayLike,
        v: ArrayLike | None = None,
        period: float = 0.001,
        *,
        brakes: bool = False,
    ) -> MechanismPlant:
        """Return a plant to step by hand, or to give to `plant_ros.serve`.

        With ``brakes`` it stays at its start until commands come, and stops when they end.
        """
        start = self._start(q, np.zeros(self._size) if v is None else v)
        return MechanismPlant(self._dynamics, *start, period, brakes)

    def _start(self, q: ArrayLike, v: ArrayLike) -> tuple[Vector, Vector]:
        given = self._state(q, v)
        start = self._dynamics.constrain(*given, 0.0)
        for name, typed, kept in zip("qv", given, start, strict=True):
            if math.dist(typed, kept) > _ROUNDED * max(math.hypot(*typed), 1.0):
                cause = "does not keep the constraints; assemble(q, v) finds a start that does"
                raise InputError(name, cause)
        self._dynamics.check_regular_at(*start, 0.0)
        for gap, value in zip(self.equations.gaps, self.gaps(start[0]).tolist(), strict=True):
            if value < -DEEPEST:
                raise InputError("q", f"starts inside an obstacle: the gap {gap} is {value:g}")
        return start

    def _state(self, q: ArrayLike, v: ArrayLike) -> tuple[Vector, Vector]:
        return as_vector(q, self._size, "q"), as_vector(v, self._size, "v")
