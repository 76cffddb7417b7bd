"""The control law of each task: the same object offline and in the node."""

import dataclasses
import math

import numpy as np

from cart_pendulum_sim.control.balance import Regulator, lean
from cart_pendulum_sim.control.tracking import Plan, tracking_table
from cart_pendulum_sim.model.dynamics import natural_time
from cart_pendulum_sim.settings import FREE, PERIOD, Cart, ControllerSettings, Vector
from experiment_io.errors import RefusedError

COASTING, SWINGING, BALANCING, FALLEN = "free", "swinging", "balancing", "fallen"

FALLEN_LEAN = math.pi / 2
# The cart needs room beyond its target to catch the pendulums.
_USABLE_RAIL = 0.8
_SLIDING = np.array([0.0, 0, 0, 1, 0, 0])


def assumed_cart(cart: Cart, settings: ControllerSettings) -> Cart:
    """Return the cart as the controller takes it to be."""
    return dataclasses.replace(cart, masses=settings.assumed_masses or cart.masses)


def check_target(cart: Cart, target: float) -> None:
    if not abs(target) <= _USABLE_RAIL * cart.rail * (1 + 1e-12):
        raise RefusedError(
            f"the target {target:g} m is not within ±{_USABLE_RAIL * cart.rail:g} m, the "
            f"{_USABLE_RAIL:.0%} of the rail that leave room to balance"
        )


class Controller:
    """Tracks ``plan`` if there is one, and then balances. Once a pendulum has fallen it lets go."""

    def __init__(
        self, task: str, cart: Cart, settings: ControllerSettings, plan: Plan | None = None
    ) -> None:
        self.state = COASTING if task == FREE else BALANCING if plan is None else SWINGING
        self._cart = cart = assumed_cart(cart, settings)
        self._target = 0.0
        self._scheduled, self._scheduled_tick = (
            settings.target,
            round(settings.target_time / PERIOD),
        )
        self._table: list[list[float]] = []
        if task == FREE:
            return
        check_target(cart, settings.target or 0.0)
        regulator = Regulator(cart, settings.weights)
        self._gain = regulator.gain.tolist()
        if plan is not None:
            self._table = tracking_table(cart, plan, regulator).tolist()
        # A jump of the target would be a blow to the pendulums, so the setpoint ramps to it.
        self._setpoint: float | None = None
        self._ramp_step = 0.2 * max(cart.lengths) / natural_time(cart) * PERIOD
        self._ramp_step = min(self._ramp_step, regulator.largest_multiple(_SLIDING) * PERIOD / 4)
        self._tick = 0

    def move_to(self, target: float) -> None:
        check_target(self._cart, target)
        self._target, self._scheduled = target, None

    def step(self, tick: int, q: Vector, v: Vector) -> float:
        """Return the force for the state that is ``tick`` ticks after the start."""
        if self.state in (COASTING, FALLEN):
            return 0.0
        if tick < len(self._table):
            row = self._table[tick]
            force, reference, gain = row[0], row[1:7], row[7:]
        else:
            self.state = BALANCING
            force, reference, gain = (
                0.0,
                [self._ramped_setpoint(tick, q[0]), 0, 0, 0, 0, 0],
                self._gain,
            )
        error = [value - wanted for value, wanted in zip(q + v, reference, strict=True)]
        error[1:3] = map(lean, error[1:3])
        if max(abs(error[1]), abs(error[2])) > FALLEN_LEAN:
            self.state = FALLEN
            return 0.0
        force -= sum([k * e for k, e in zip(gain, error, strict=True)])
        return min(max(force, -self._cart.force_limit), self._cart.force_limit)

    def _ramped_setpoint(self, tick: int, x: float) -> float:
        if self._scheduled is not None and tick >= self._scheduled_tick:
            self._target, self._scheduled = self._scheduled, None
        if self._setpoint is None:
            self._setpoint, self._tick = x, tick
        reach, self._tick = self._ramp_step * (tick - self._tick), tick
        self._setpoint += min(max(self._target - self._setpoint, -reach), reach)
        return self._setpoint
