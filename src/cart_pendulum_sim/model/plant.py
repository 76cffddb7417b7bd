"""The cart as a simulated plant: the shared one, with a flying start and pushes."""

import dataclasses
import math

import numpy as np

from cart_pendulum_sim.model import generated_full
from cart_pendulum_sim.model.dynamics import generated
from cart_pendulum_sim.settings import (
    FASTEST,
    FULL,
    JOINTS,
    PERIOD,
    PERIOD_NS,
    Cart,
    PlantSettings,
    Vector,
)
from experiment_io.errors import InputError
from lagrange_dynamics.plant import Axis, Plant

HANGING = (0.0, math.pi, math.pi)

# In an impact the light model acts as the full one does with bobs of this fraction of their mass.
_LIGHT_MASS_SCALE = 1e-9


class _Model:
    """The cart's motion, with the mass matrix that carries an impulse from the cart to the bobs."""

    def __init__(self, cart: Cart) -> None:
        module, self.constants = generated(cart)
        self.step = module.step
        self._lengths = cart.lengths
        self._mass_scale = 1.0 if cart.model == FULL else _LIGHT_MASS_SCALE
        masses = tuple(self._mass_scale * mass for mass in cart.masses)
        _, self._full_constants = generated(dataclasses.replace(cart, model=FULL, masses=masses))

    def mass_matrix(self, q: Vector, k: Vector = (), t: float = 0.0) -> tuple[Vector, ...]:
        return generated_full.mass_matrix(q, self._full_constants)

    def velocity_jump(self, q: Vector, impulses: Vector) -> Vector:
        on_bobs = self._mass_scale * np.array(impulses[1:])
        momentum = (impulses[0] + on_bobs.sum(), *(-on_bobs * self._lengths * np.cos(q[1:])))
        return tuple(np.linalg.solve(self.mass_matrix(q), momentum).tolist())


def velocity_jump(cart: Cart, q: Vector, impulses: Vector) -> Vector:
    """Return ``M⁻¹ J' P``, for the impulses P along x on the cart and on each bob."""
    return _Model(cart).velocity_jump(q, impulses)


class CartPlant(Plant):
    """Hangs at rest unless ``settings`` say otherwise. Efforts on the hinges are ignored."""

    def __init__(self, cart: Cart, settings: PlantSettings) -> None:
        self._impacts = model = _Model(cart)
        axes = [Axis(JOINTS[0], cart.force_limit, -cart.rail, cart.rail)]
        axes += [Axis(name, 0.0, -math.inf, math.inf) for name in JOINTS[1:]]
        start = settings.initial_position or HANGING
        super().__init__(model, model.constants, axes, start, PERIOD_NS)
        self.velocity = settings.initial_velocity or self.velocity
        if settings.push:
            self._jump((0.0, 0.0, 0.0), settings.push)
        self._push, self._ticks_to_push = settings.push, round(settings.push_time / PERIOD)

    def push(self, impulses: Vector) -> None:
        jump = self._jump(self.position, impulses)
        self.velocity = tuple(v + change for v, change in zip(self.velocity, jump, strict=True))

    def step(self, effort: Vector | None) -> Vector:
        if effort is None:
            # The brakes freeze the state, so that a start in motion waits for its controller.
            self.tick += 1
            return (0.0,) * len(JOINTS)
        if self._ticks_to_push == 0 and self._push:
            self.push(self._push)
        self._ticks_to_push -= 1
        return super().step(effort)

    def _jump(self, q: Vector, impulses: Vector) -> Vector:
        if len(impulses) != len(JOINTS) or not all(map(math.isfinite, impulses)):
            raise InputError("push", "needs 3 finite impulses in N s: on the cart and on each bob")
        jump = self._impacts.velocity_jump(q, impulses)
        if not all(abs(change) <= FASTEST for change in jump):
            raise InputError("push", f"would change a speed by more than {FASTEST:g} m/s or rad/s")
        return jump
