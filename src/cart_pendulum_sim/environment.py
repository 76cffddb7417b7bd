"""The cart as a Gymnasium environment (docs/cart.md). This needs the extra ``gym``."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cart_pendulum_sim.control.balance import Regulator, lean
from cart_pendulum_sim.model.plant import HANGING, CartPlant
from cart_pendulum_sim.options import CartOptions
from cart_pendulum_sim.settings import BALANCE, FASTEST, PERIOD, SWING_UP, check_choice
from cart_pendulum_sim.simulation.experiment import settings_from
from experiment_io.errors import InputError
from experiment_io.keywords import takes_keywords
from experiment_io.settings import check_number

if TYPE_CHECKING:
    from typing_extensions import Unpack

Observation = NDArray[np.float32]

_FALLEN_LEAN = 0.5
_SWING_UP_SCATTER = 0.02
_RAIL_PENALTY, _FORCE_PENALTY = 0.25, 0.05


class TwoPendulumCartEnv(gymnasium.Env):  # type: ignore[misc]
    """The action is the force as a fraction of its limit, held for ``period`` seconds.

    The observation is x, the sine and cosine of theta1, those of theta2, and the three rates.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 100}  # noqa: RUF012

    @takes_keywords(CartOptions)
    def __init__(
        self,
        task: str = BALANCE,
        period: float = 0.01,
        render_mode: str | None = None,
        **options: Unpack[CartOptions],
    ) -> None:
        check_choice("task", task, (BALANCE, SWING_UP))
        self._ticks = round(check_number(period, "period", PERIOD, 0.1) / PERIOD)
        if not math.isclose(self._ticks * PERIOD, period):
            raise InputError("period", f"must be whole milliseconds, but is {period:g} s")
        if render_mode is not None:
            check_choice("render_mode", render_mode, ("rgb_array",))
        settings = settings_from(options)
        self.task, self.cart, self.render_mode = task, settings.cart, render_mode
        self.metadata = self.metadata | {"render_fps": round(1 / period)}
        self._plant_settings, self._plant = settings.plant, CartPlant(self.cart, settings.plant)
        self._scatter = _SWING_UP_SCATTER
        if task == BALANCE:
            # Every start can be recovered from, however alike the pendulums are.
            self._scatter = Regulator(self.cart, settings.controller.weights).largest_split() / 8
        bounds = np.array([self.cart.rail, 1, 1, 1, 1, FASTEST, FASTEST, FASTEST], np.float32)
        self.observation_space = gymnasium.spaces.Box(-bounds, bounds)
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (1,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start at rest, scattered about upright or hanging, or about the settings' own start."""
        super().reset(seed=seed)
        usual = HANGING if self.task == SWING_UP else (0.0, 0.0, 0.0)
        x, *angles = self._plant_settings.initial_position or usual
        scattered = angles + self.np_random.uniform(-self._scatter, self._scatter, 2)
        start = dataclasses.replace(self._plant_settings, initial_position=(x, *scattered.tolist()))
        self._plant = CartPlant(self.cart, start)
        return self._observe(), self._info()

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        values = np.asarray(action, float).ravel()
        if values.shape != (1,) or not math.isfinite(values[0]):
            raise InputError("action", f"must be one finite number, but is {action!r}")
        fraction = min(max(float(values[0]), -1.0), 1.0)
        ended = False
        for _ in range(self._ticks):
            self._plant.step((fraction * self.cart.force_limit, 0.0, 0.0))
            ended |= abs(self._plant.position[0]) >= self.cart.rail - 1e-12
        x, *angles = self._plant.position
        ended |= self.task == BALANCE and max(abs(lean(a)) for a in angles) > _FALLEN_LEAN
        height = math.prod((1 + math.cos(angle)) / 2 for angle in angles)
        cost = _RAIL_PENALTY * (x / self.cart.rail) ** 2 + _FORCE_PENALTY * fraction**2
        return self._observe(), height * (1 - cost), ended, False, self._info()

    def render(self) -> NDArray[np.uint8] | None:
        from cart_pendulum_sim.reports.picture import draw_cart

        return draw_cart(self.cart, self._plant.position) if self.render_mode else None

    def _observe(self) -> Observation:
        x, *angles = self._plant.position
        waves = [wave(angle) for angle in angles for wave in (math.sin, math.cos)]
        return np.array([x, *waves, *np.clip(self._plant.velocity, -FASTEST, FASTEST)], np.float32)

    def _info(self) -> dict[str, Any]:
        return {"q": np.array(self._plant.position), "v": np.array(self._plant.velocity)}
