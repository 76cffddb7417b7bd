"""The linear-quadratic regulator that holds both pendulums up, and how much it can take."""

import math

import numpy as np
from scipy.linalg import solve_discrete_are

from cart_pendulum_sim.model.dynamics import Array, Dynamics, natural_state, natural_time
from cart_pendulum_sim.settings import GRAVITY, PERIOD, Cart, Vector
from experiment_io.errors import RefusedError

_SMALLEST_GAP = 1e-3
# Up to this lean, in rad, the linear model describes the recovery well.
_LINEAR_LEAN = 0.3


def length_gap(lengths: Vector) -> float:
    """Return the lengths' difference as a share of the longer one. At 0 control is lost."""
    return abs(lengths[0] - lengths[1]) / max(lengths)


def controllability_determinant(lengths: Vector) -> float:
    """Return ``|det [B, AB, ...]| = g⁶ (l1 - l2)² / (l1 l2)⁶`` of the upright light model."""
    return GRAVITY**6 * (lengths[0] - lengths[1]) ** 2 / (lengths[0] * lengths[1]) ** 6


def check_controllable(cart: Cart) -> None:
    if length_gap(cart.lengths) < _SMALLEST_GAP:
        first, second = cart.lengths
        how = "equal" if first == second else f"equal to within {_SMALLEST_GAP:.1%}"
        raise RefusedError(
            f"the lengths {first:g} m and {second:g} m are {how}, which makes the pendulums "
            "uncontrollable: the cart moves both alike, so no force can undo a difference between "
            "their angles. Choose different lengths"
        )
    # With friction in the hinges, pendulums of different lengths can still fall at the same rate.
    first, second = map(_falling_rate, cart.masses, cart.lengths, cart.hinge_damping)
    if abs(first - second) < _SMALLEST_GAP / 2 * min(first, second):
        raise RefusedError(
            f"with this hinge_damping both pendulums fall at a rate of {first:.3g}/s, which makes "
            "them uncontrollable as equal lengths do. Change a length, a mass or a damping"
        )


def _falling_rate(mass: float, length: float, damping: float) -> float:
    """Return the positive root of ``s² + b / (m l²) s - g / l``."""
    half = damping / (2 * mass * length**2)
    return GRAVITY / length / (half + math.sqrt(half**2 + GRAVITY / length))


class Regulator:
    """``force = -gain · error`` minimises the sum of ``error' Q error + force²`` over all ticks.

    ``cost`` is the Riccati equation's solution P: what remains of that sum is ``error' P error``.
    """

    def __init__(self, cart: Cart, weights: Vector) -> None:
        check_controllable(cart)
        self._cart = cart
        (a,), (b,) = Dynamics(cart).linearise_tick(np.zeros((6, 1)), np.zeros(1))
        scale = natural_state(cart)
        force = min((cart.cart_mass + sum(cart.masses)) * GRAVITY, cart.force_limit)
        self.weights = np.diag(np.array(weights) * (force / scale) ** 2)
        try:
            self.cost = solve_discrete_are(a, b[:, None], self.weights, np.eye(1))
        except (np.linalg.LinAlgError, ValueError):
            raise RefusedError("no stabilising LQR gain was found for this cart") from None
        self.gain = feedback_gain(a, b, self.cost)
        self._closed_loop = a - np.outer(b, self.gain)

    def largest_split(self) -> float:
        """Estimate how far the pendulums may lean apart, in rad, and still be brought back."""
        return self.largest_multiple(np.array([0, 0.5, -0.5, 0, 0, 0]))

    def largest_multiple(self, error: Array) -> float:
        """Estimate, on the linear model, how many times ``error`` it can recover from."""
        stride = max(round(natural_time(self._cart) / 25 / PERIOD), 1)
        advance, errors = np.linalg.matrix_power(self._closed_loop, stride), [error]
        for _ in range(250):
            errors.append(advance @ errors[-1])
        peaks = np.abs(np.array(errors) @ np.c_[np.eye(6, 3), self.gain]).max(axis=0)
        limits = (self._cart.rail, _LINEAR_LEAN, _LINEAR_LEAN, self._cart.force_limit)
        return float(1 / (peaks / limits).max())


def feedback_gain(a: Array, b: Array, cost: Array) -> Array:
    """Return the best gain for the tick ``a error + b force``, given the cost after it."""
    return np.asarray(b @ cost @ a / (1 + b @ cost @ b))


def lean(angle: float) -> float:
    """Return the angle from upright, between -pi and pi."""
    return math.remainder(angle, math.tau)
