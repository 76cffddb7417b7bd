"""A planned swing-up, and the time-varying LQR that keeps the cart on it."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from cart_pendulum_sim.control.balance import Regulator, feedback_gain
from cart_pendulum_sim.model.dynamics import Array, Dynamics
from cart_pendulum_sim.settings import PERIOD, PERIOD_NS, Cart
from experiment_io.errors import RefusedError


@dataclass(frozen=True)
class Plan:
    """Rows of x, theta1 and theta2, at times from 0. It ends upright and at rest."""

    time_ns: Array
    position: Array
    velocity: Array
    acceleration: Array

    @property
    def ticks(self) -> int:
        return int(self.time_ns[-1] // PERIOD_NS)

    def sample(self, cart: Cart) -> tuple[Array, Array]:
        """Return the state at each tick, a row each, and the force to hold during that tick."""
        spline = CubicHermiteSpline(
            self.time_ns / 1e9,
            np.c_[self.position, self.velocity],
            np.c_[self.velocity, self.acceleration],
        )
        time = np.arange(self.ticks) * PERIOD
        middle = time + PERIOD / 2
        return spline(time), Dynamics(cart).force(spline(middle).T, spline(middle, 1)[:, 3])


def tracking_table(cart: Cart, plan: Plan, regulator: Regulator) -> Array:
    """Return a row per tick: the planned force, the planned state and the six gains.

    The Riccati recursion runs backwards from the balancer's own cost, so the gains end at the
    balancer's and the hand-over has no bump.
    """
    with np.errstate(all="ignore"):
        states, forces = plan.sample(cart)
        a, b = Dynamics(cart).linearise_tick(states.T, forces)
        cost, gains = regulator.cost, np.empty_like(states)
        for tick in reversed(range(plan.ticks)):
            gains[tick] = gain = feedback_gain(a[tick], b[tick], cost)
            closed = a[tick] - np.outer(b[tick], gain)
            cost = regulator.weights + np.outer(gain, gain) + closed.T @ cost @ closed
    table = np.column_stack([forces, states, gains])
    if not np.isfinite(table).all():
        raise RefusedError("the trajectory cannot be tracked: its forces or gains are not finite")
    return table
