"""The search for a swing-up: ever longer durations, several guesses, and a trial of each plan."""

import dataclasses
import functools
import math
from collections.abc import Iterator

import numpy as np

from cart_pendulum_sim.control.balance import check_controllable
from cart_pendulum_sim.control.controller import Controller, assumed_cart
from cart_pendulum_sim.control.loop import simulate
from cart_pendulum_sim.control.shooting import Shooting
from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.model.dynamics import natural_time
from cart_pendulum_sim.model.plant import CartPlant
from cart_pendulum_sim.settings import (
    GRAVITY,
    PERIOD,
    SWING_UP,
    Cart,
    ControllerSettings,
    PlantSettings,
)
from experiment_io.errors import RefusedError, RunFaultError
from experiment_io.progress import Progress, no_progress

# In natural times. Much below the first there are no swing-ups; beyond the second, the grid is
# too coarse.
_SHORTEST, _LONGEST = 6.73, 45.0
_GROWTH, _MOST_DURATIONS = 1.3, 5
# Each pendulum's half turns, and how quickly its pumping dies away (None for a straight line).
_GUESSES = (
    ((-1, -1), None),
    ((-1, -1), (1.0, 1.0)),
    ((-1, 1), (1.0, 1.0)),
    ((-1, -1), (2.0, 2.0)),
    ((-1, 1), None),
    ((-1, 1), (2.0, 2.0)),
)
_MASS_ERRORS = (1.1, 0.9)


def plan_swing_up(
    cart: Cart, settings: ControllerSettings, progress: Progress = no_progress
) -> Plan:
    """Return a swing-up that works in closed loop on the cart that the controller believes in.

    One that also works with bobs 10% heavier and lighter is preferred.
    """
    cart = assumed_cart(cart, settings)
    check_controllable(cart)
    durations = [settings.swing_time] if settings.swing_time else _durations(cart, settings.reserve)
    solved = 0
    fragile: list[Plan] = []
    for duration in durations:
        # Once a plan works for the exact masses, one more duration may better it.
        last_chance = bool(fragile)
        for plan in _candidates(cart, duration, settings.reserve, progress):
            solved += 1
            if _works(cart, settings, plan, 1.0):
                if all(_works(cart, settings, plan, factor) for factor in _MASS_ERRORS):
                    return plan
                fragile.append(plan)
        if last_chance:
            break
    if fragile:
        return fragile[0]
    tried = ", ".join(f"{duration:g}" for duration in durations)
    found = f"{solved} plans were found, but feedback held none" if solved else "none was feasible"
    more = ", a longer swing time" if settings.swing_time else ""
    raise _refusal(cart, f"of {len(_GUESSES)} guesses each for {tried} s, {found}", more)


def _durations(cart: Cart, reserve: float) -> list[float]:
    """Start no sooner than pumping in resonance could lift the longer pendulum.

    Its speed at the bottom must reach 2 √(g l), and gains at most the cart's acceleration. The
    factors on that bound are fitted to solved cases.
    """
    unit, speed = natural_time(cart), 2 * math.sqrt(GRAVITY * max(cart.lengths))
    by_force = 3.5 * speed * cart.cart_mass / cart.force_limit / (1 - reserve)
    by_rail = 1.7 * speed * unit**2 / cart.rail / (1 - reserve)
    first, longest = max(_SHORTEST * unit, by_force, by_rail), _LONGEST * unit
    if first > 1.5 * longest:
        limit = "force" if by_force > by_rail else "rail"
        cause = f"with so little {limit} it would take about {first:.0f} s of pumping"
        raise _refusal(cart, f"{cause}, and plans end at {longest:.0f} s", "")
    return sorted({round(min(first * _GROWTH**n, longest), 2) for n in range(_MOST_DURATIONS)})


def _candidates(cart: Cart, duration: float, reserve: float, progress: Progress) -> Iterator[Plan]:
    for number, (half_turns, decays) in enumerate(_GUESSES):
        problem = Shooting(cart, duration, half_turns, reserve)
        guess = problem.pumping_guess(np.array(decays)) if decays else problem.straight_guess()
        stage = f"Optimising a swing-up of {duration:g} s, guess {number + 1} of {len(_GUESSES)}"
        if plan := problem.solve(guess, functools.partial(progress, stage)):
            yield plan


def _works(cart: Cart, settings: ControllerSettings, plan: Plan, mass_factor: float) -> bool:
    true = dataclasses.replace(cart, masses=tuple(mass_factor * mass for mass in cart.masses))
    ticks = plan.ticks + round(8 * natural_time(cart) / PERIOD)
    try:
        controller = Controller(SWING_UP, cart, dataclasses.replace(settings, target=None), plan)
        log = simulate(CartPlant(true, PlantSettings()), controller, ticks)
    except (RefusedError, RunFaultError):
        return False
    upright = log.upright_from()
    in_time = upright is not None and upright <= plan.ticks * PERIOD
    return bool(in_time and np.abs(log.position[:, 0]).max() < cart.rail)


def _refusal(cart: Cart, cause: str, more: str) -> RefusedError:
    return RefusedError(
        f"no swing-up was found within the rail of ±{cart.rail:g} m and the force limit of "
        f"{cart.force_limit:g} N: {cause}. Try a longer rail, more force{more} or other lengths"
    )
