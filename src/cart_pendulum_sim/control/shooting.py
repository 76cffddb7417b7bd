"""One swing-up as a nonlinear program, by direct multiple shooting, solved with SciPy's SLSQP.

The unknowns are the cart's acceleration at evenly spaced knots, between which it is linear, and
the states where the segments meet. The cost is the acceleration's square, and a little of its
slope's. The constraints join the segments, and keep the cart within the rail and the force limit.
"""

import itertools
import math
import warnings
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import minimize

from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.model.dynamics import (
    Array,
    Dynamics,
    differentiate,
    natural_state,
    natural_time,
)
from cart_pendulum_sim.model.plant import HANGING
from cart_pendulum_sim.settings import GRAVITY, Cart

_MOST_SEGMENTS, _MOST_KNOTS = 12, 96
_ITERATIONS = 150
_FEASIBLE = 1e-4


class _StalledError(Exception):
    """Ends the solver from its callback, in every version of SciPy."""


class Shooting:
    """From hanging to upright in ``duration`` seconds, each pendulum by its odd ``half_turns``."""

    def __init__(
        self, cart: Cart, duration: float, half_turns: tuple[int, int], reserve: float
    ) -> None:
        self._dynamics, self._scale = Dynamics(cart), natural_state(cart)
        self._lengths = cart.lengths
        self._limits = np.array([cart.rail, cart.force_limit]) * (1 - reserve)
        self._unit = min(GRAVITY, cart.force_limit / cart.cart_mass / 2)
        self._first = np.array([*HANGING, 0, 0, 0])
        self._last = self._first + np.array([0, *half_turns, 0, 0, 0]) * math.pi

        # The shorter pendulum sets how fine the grid must be.
        quickest = math.sqrt(min(cart.lengths) / GRAVITY)
        wanted = min(max(duration / (0.22 * quickest), 24), _MOST_KNOTS)
        self._knots = max(math.ceil(wanted / _MOST_SEGMENTS), 4)
        self._segments = round(wanted / self._knots)
        intervals = self._segments * self._knots
        self._substeps = math.ceil(duration / intervals / (0.08 * quickest))
        self._time = np.linspace(0, duration, intervals * self._substeps + 1)

        # Each segment reads its first state and its knots from one vector: all states, all knots.
        states = 6 * (self._segments + 1)
        starts = np.arange(self._segments)
        self._reads = np.vstack(
            [
                6 * starts + np.arange(6)[:, None],
                states + self._knots * starts + np.arange(self._knots + 1)[:, None],
            ]
        )
        self._units = np.r_[
            np.tile(self._scale, self._segments + 1), [self._unit] * (intervals + 1)
        ]
        self._fixed = np.r_[self._first, np.zeros(states - 12), self._last, np.zeros(intervals + 1)]
        # The last knot is 0, so that the force does not jump when the balancer takes over.
        self._free = np.r_[6 : states - 6, states : states + intervals]
        knots = np.eye(len(self._fixed))[states:, self._free]
        slopes = np.diff(knots, axis=0) * 0.15 * natural_time(cart) * intervals / duration
        self._cost = (knots.T @ knots + slopes.T @ slopes) * 4 / intervals
        self._seen: tuple[bytes, list[Array]] = b"", []

    def straight_guess(self) -> Array:
        """Both pendulums turn evenly from start to goal."""
        states = np.linspace(self._first, self._last, self._segments + 1)
        states[:, 3:] = (self._last - self._first)[:3] / self._time[-1]
        return self._guess(states)

    def pumping_guess(self, decays: Array) -> Array:
        """Each pendulum swings ever higher: a damped fall, backwards. ``decays`` are about 1."""
        duration, lengths = self._time[-1], np.array(self._lengths)

        def fall(_: float, x: Array) -> Array:
            drag = 5 * decays / duration * x[2:]
            return np.concatenate([x[2:], GRAVITY / lengths * np.sin(x[:2]) - drag])

        times = np.linspace(0, duration, self._segments + 1)
        angles, rates = np.vsplit(
            solve_ivp(fall, (0, duration), [0.1, 0.1, 0, 0], t_eval=times).y, 2
        )
        sides = np.sign(self._first - self._last)[1:3]
        states = np.zeros((len(times), 6))
        states[::-1, 1:3], states[::-1, 4:] = (
            math.pi + sides * (angles.T - math.pi),
            -sides * rates.T,
        )
        return self._guess(states)

    def solve(self, guess: Array, on_iteration: Callable[[float], None]) -> Plan | None:
        """Return the swing-up that the solver reaches from ``guess``, if it reaches one."""
        constraints = [
            {
                "type": kind,
                "fun": lambda z, i=index: self._constraints(z)[i],
                "jac": lambda z, i=index: self._constraints(z)[i + 1],
            }
            for kind, index in (("eq", 0), ("ineq", 2))
        ]
        feasible: list[Array] = []
        violations: list[float] = []

        def note(z: Array) -> None:
            on_iteration(min(len(violations) / _ITERATIONS, 1))
            gaps, _, room, _ = self._constraints(z)
            violations.append(max(np.abs(gaps).max(), -room.min()))
            if violations[-1] < _FEASIBLE:
                feasible.append(z.copy())
            least = min(violations)
            if least > 100 * _FEASIBLE and least > 0.7 * min(violations[:-40], default=math.inf):
                raise _StalledError

        # A trial step may overflow; the line search then takes a shorter one.
        with np.errstate(all="ignore"), warnings.catch_warnings(), suppress(_StalledError):
            warnings.simplefilter("ignore", RuntimeWarning)
            result = minimize(
                lambda z: (z @ self._cost @ z / 2, self._cost @ z),
                guess,
                jac=True,
                method="SLSQP",
                constraints=constraints,
                callback=note,
                options={"maxiter": _ITERATIONS, "ftol": _FEASIBLE / 10},
            )
            note(result.x)
        # A swing-up that is not quite the cheapest is still a swing-up.
        return self._plan(feasible[-1]) if feasible else None

    def _guess(self, states: Array) -> Array:
        knots = np.zeros(self._segments * self._knots + 1)
        return np.asarray((np.r_[states.ravel(), knots] / self._units)[self._free])

    def _unpack(self, z: Array) -> Array:
        values = np.array(self._fixed)
        values[self._free] = z * self._units[self._free]
        return values

    def _integrate(self, start: Array) -> list[Array]:
        """Return the state after each Runge-Kutta step, for all segments at once."""
        states, knots, h, rate = [start[:6]], start[6:], self._time[1], self._dynamics.rate
        for before, after in itertools.pairwise(knots):
            change = (after - before) / self._substeps
            for step in range(self._substeps):
                x, u = states[-1], before + step * change
                k1 = rate(x, u)
                k2 = rate(x + h / 2 * k1, u + change / 2)
                k3 = rate(x + h / 2 * k2, u + change / 2)
                k4 = rate(x + h * k3, u + change)
                states.append(x + h / 6 * (k1 + 2 * (k2 + k3) + k4))
        return states

    def _outputs(self, start: Array) -> Array:
        """Return each segment's last state, then its shares of rail and force at the knots."""
        states = np.stack(self._integrate(start)[:: self._substeps], axis=1)
        force = self._dynamics.force(states[:, :-1], start[6:-1])
        last = states[:, -1] / self._scale.reshape(6, *[1] * (start.ndim - 1))
        return np.concatenate([last, states[0, 1:] / self._limits[0], force / self._limits[1]])

    def _constraints(self, z: Array) -> list[Array]:
        """Return the gaps between the segments and the room to the limits, each with its slopes."""
        if self._seen[0] != z.tobytes():
            values, count = self._unpack(z), self._segments
            outputs, local = differentiate(self._outputs, values[self._reads])
            slopes = np.zeros((len(outputs), count, len(values)))
            slopes[:, np.arange(count)[:, None], self._reads.T] = local
            slopes *= self._units
            nexts = self._reads[:6] + 6
            slopes[np.arange(6)[:, None], np.arange(count), nexts] -= 1
            gaps = (outputs[:6] - (values / self._units)[nexts]).ravel()
            joins, uses = np.split(slopes.reshape(-1, len(values))[:, self._free], [6 * count])
            used = outputs[6:].ravel()
            self._seen = z.tobytes(), [gaps, joins, np.r_[1 - used, 1 + used], np.r_[-uses, uses]]
        return self._seen[1]

    def _plan(self, z: Array) -> Plan:
        values = self._unpack(z)
        steps = np.array(self._integrate(values[self._reads])[:-1])
        states = np.vstack([steps.transpose(2, 0, 1).reshape(-1, 6), self._last])
        knots = values[6 * (self._segments + 1) :]
        acceleration = np.interp(self._time, self._time[:: self._substeps], knots)
        rates = self._dynamics.rate(states.T, acceleration).T
        return Plan(
            np.rint(self._time * 1e9).astype(int), states[:, :3], states[:, 3:], rates[:, 3:]
        )
