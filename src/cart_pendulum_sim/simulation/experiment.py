"""What a command or the launch file asks for, with each task's defaults filled in."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cart_pendulum_sim.control.balance import Regulator
from cart_pendulum_sim.control.controller import assumed_cart, check_target
from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.model.plant import HANGING, CartPlant, velocity_jump
from cart_pendulum_sim.options import OPTIONS, flag
from cart_pendulum_sim.settings import (
    BALANCE,
    FREE,
    PERIOD,
    SWING_UP,
    TASKS,
    Cart,
    ControllerSettings,
    PlantSettings,
    Settings,
    check_choice,
    load_settings,
)
from experiment_io.errors import InputError
from experiment_io.settings import check_number, declarations
from experiment_io.text import parse_number, user_path

SHORTEST_HOLD = 3.0

_DURATIONS = {FREE: 10.0, BALANCE: 12.0, SWING_UP: 10.0}
_LONGEST_DURATION = 600.0
_NOT_FOR = {FREE: ("assumed_masses", "target", "swing_time"), BALANCE: ("swing_time",)}


@dataclass(frozen=True)
class Experiment:
    task: str
    cart: Cart
    plant: PlantSettings
    controller: ControllerSettings
    duration: float | None
    settings_file: Path | None = None

    @staticmethod
    def load(task: str, **options: Any) -> Experiment:
        """``options`` are the `OPTIONS`, as values or as text. Impossible tasks are refused."""
        check_choice("task", task, TASKS)
        given = {name: value for name, value in options.items() if value is not None}
        for name in _NOT_FOR.get(task, ()):
            if name in given:
                raise InputError(flag(name), f"has no meaning for the task '{task}'")
        settings = settings_from(given)
        cart, duration = settings.cart, _duration(given.get("duration"))
        for name, time in (
            ("push", settings.plant.push_time),
            ("target", settings.controller.target_time),
        ):
            if name in given and duration is not None and duration <= time:
                raise InputError(
                    flag(name), f"comes at {time:g} s, which needs a longer --duration"
                )
        plant, controller = _FILL_IN[task](cart, settings.plant, settings.controller)
        CartPlant(cart, plant)
        file = user_path(given["settings"]) if given.get("settings") else None
        if task != FREE:
            check_target(cart, controller.target or 0.0)
        return Experiment(task, cart, plant, controller, duration, file)

    def ticks(self, plan: Plan | None) -> int:
        """Return how many rows the log has."""
        if plan is None:
            return round((self.duration or _DURATIONS[self.task]) / PERIOD) + 1
        shortest = plan.ticks * PERIOD + SHORTEST_HOLD
        if self.duration is not None and self.duration < shortest - PERIOD / 2:
            cause = f"must be at least {shortest:g} s, to hold for {SHORTEST_HOLD:g} s afterwards"
            raise InputError("--duration", cause)
        # A push or a target that was asked for needs time to play out.
        ends = [shortest + 1]
        ends += [self.plant.push_time + 4] if self.plant.push else []
        ends += [self.controller.target_time + 6] if self.controller.target else []
        return round((self.duration or max(ends)) / PERIOD) + 1


def settings_from(options: Mapping[str, Any]) -> Settings:
    """Read the settings file among the ``options``, and lay the others over it."""
    groups = dict(vars(load_settings(options.get("settings"))))
    for name, value in options.items():
        if value is not None and (section := OPTIONS[name].section):
            declared = next(d for d in declarations(type(groups[section])) if d.name == name)
            if isinstance(value, str) and declared.kind is tuple:
                words = value.strip("[]").split(",")
                value = [parse_number(word, flag(name), "each value") for word in words]
            elif isinstance(value, str) and declared.kind is float:
                value = parse_number(value, flag(name), name)
            checked = declared.validate(value, flag(name))
            groups[section] = replace(groups[section], **{name: checked})
    return Settings(**groups)


def _duration(value: float | str | None) -> float | None:
    if isinstance(value, str):
        value = parse_number(value, "--duration", "duration")
    return None if value is None else check_number(value, "--duration", 0.01, _LONGEST_DURATION)


_Filled = tuple[PlantSettings, ControllerSettings]


def _free(cart: Cart, plant: PlantSettings, controller: ControllerSettings) -> _Filled:
    """Both fall from a lean, and the cart drifts, so that there is a momentum to keep."""
    start = _default(
        plant, initial_position=(0.0, 0.3, -0.2), initial_velocity=(cart.rail / 25, 0.0, 0.0)
    )
    return start, controller


def _balance(cart: Cart, plant: PlantSettings, controller: ControllerSettings) -> _Filled:
    """A lean, a push on the first bob and a move, each well within what this cart can take."""
    model = assumed_cart(cart, controller)
    regulator = Regulator(model, controller.weights)

    def modest(*error: float) -> float:
        return float(f"{regulator.largest_multiple(np.array(error)) / 4:.2g}")

    lean = modest(0, 1, 1, 0, 0, 0)
    push = modest(0, 0, 0, *velocity_jump(model, (0.0, 0.0, 0.0), (0.0, 1.0, 0.0)))
    return (
        _default(plant, initial_position=(0.0, lean, lean), push=(0.0, push, 0.0)),
        _default(controller, target=min(cart.rail / 2, max(cart.lengths))),
    )


def _swing_up(cart: Cart, plant: PlantSettings, controller: ControllerSettings) -> _Filled:
    Regulator(assumed_cart(cart, controller), controller.weights)
    start = (plant.initial_position or HANGING) + (plant.initial_velocity or (0.0, 0.0, 0.0))
    if math.dist(start, (*HANGING, 0, 0, 0)) > 0.1:
        cause = "a swing-up starts within 0.1 of hanging at rest in the middle: [0, 3.1416, 3.1416]"
        raise InputError("initial_position and initial_velocity", cause)
    return plant, controller


_FILL_IN = {FREE: _free, BALANCE: _balance, SWING_UP: _swing_up}


def _default(settings: Any, **values: object) -> Any:
    return replace(settings, **{k: v for k, v in values.items() if getattr(settings, k) is None})
