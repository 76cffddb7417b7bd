"""A cart's generated equations, evaluated on whole arrays and differentiated.

A state is x, theta1, theta2 and their rates, along an array's first axis.
"""

import functools
import importlib.util
import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cart_pendulum_sim.model import generated_full, generated_light
from cart_pendulum_sim.settings import FULL, GRAVITY, PERIOD, Cart, Vector

Array = NDArray[Any]

_IMAGINARY_STEP = 1e-30


def generated(cart: Cart) -> tuple[Any, Vector]:
    """Return the module of the cart's model, and its constants."""
    module: Any = generated_full if cart.model == FULL else generated_light
    damping = (cart.cart_damping, *cart.hinge_damping)
    return module, module.constants(
        (cart.cart_mass, *cart.masses, *cart.lengths, *damping, GRAVITY)
    )


def natural_time(cart: Cart) -> float:
    """Return the time in which the longer pendulum's lean grows by the factor e."""
    return math.sqrt(max(cart.lengths) / GRAVITY)


def natural_state(cart: Cart) -> Array:
    """Return a typical size of each entry of the state, for weighing one against another."""
    position = np.array([min(cart.rail, 1.5 * max(cart.lengths)), 1.0, 1.0])
    return np.concatenate([position, position / natural_time(cart)])


class Dynamics:
    def __init__(self, cart: Cart) -> None:
        module, self._k = generated(cart)
        self._code = _on_arrays(module)
        # The pendulums feel only the cart's acceleration, whatever their masses. That makes the
        # light model on a free cart of 1 kg exact for both models.
        driven = (1.0, *cart.masses, *cart.lengths, 0.0, *cart.hinge_damping, GRAVITY)
        self._driven, self._driven_k = (
            _on_arrays(generated_light),
            generated_light.constants(driven),
        )

    def rate(self, state: Array, acceleration: Array) -> Array:
        """Return the state's rate of change while the cart has this ``acceleration``."""
        a = self._driven.forward_dynamics(state[:3], state[3:], (acceleration,), self._driven_k)
        return np.array([*state[3:], *a])

    def force(self, state: Array, acceleration: Array) -> Array:
        """Return the force that gives the cart this ``acceleration``."""
        a = self.rate(state, acceleration)[3:]
        return np.asarray(self._code.inverse_dynamics(state[:3], state[3:], a, self._k)[0])

    def energy_and_momentum(self, state: Array) -> tuple[Array, Array]:
        """The energy counts heights from the hinges, and the momentum is along the rail."""
        row = self._code.mass_matrix(state[:3], self._k)[0]
        momentum = sum(mass * speed for mass, speed in zip(row, state[3:], strict=True))
        return self._code.energy(state[:3], state[3:], self._k), np.asarray(momentum)

    def linearise_tick(self, state: Array, force: Array) -> tuple[Array, Array]:
        """Return A (n x 6 x 6) and B (n x 6) of one tick, for n states and forces."""

        def tick(z: Array) -> Array:
            return np.concatenate(self._code.step(z[:3], z[3:6], z[6:], PERIOD, self._k))

        slopes = differentiate(tick, np.vstack([state, force]))[1].transpose(1, 0, 2)
        return slopes[..., :6], slopes[..., 6]


def differentiate(function: Callable[[Array], Array], points: Array) -> tuple[Array, Array]:
    """Return a function's values at the columns of ``points``, and its slopes along a new axis.

    The complex step, f'(x) = Im f(x + ih) / h, subtracts nothing and so is exact to rounding.
    """
    values = function(points[..., None] + 1j * _IMAGINARY_STEP * np.eye(len(points))[:, None])
    return values[..., 0].real, values.imag / _IMAGINARY_STEP


@functools.cache
def _on_arrays(module: ModuleType) -> Any:
    """Return a copy of a generated module that takes its sines and cosines from NumPy."""
    assert module.__spec__ is not None
    assert module.__spec__.loader is not None
    copy = importlib.util.module_from_spec(module.__spec__)
    module.__spec__.loader.exec_module(copy)
    vars(copy)["math"] = np
    return copy
