"""The report's charts."""

import dataclasses
import math
from contextlib import suppress

import numpy as np

from cart_pendulum_sim.control.balance import Regulator, controllability_determinant
from cart_pendulum_sim.control.controller import assumed_cart
from cart_pendulum_sim.model.dynamics import Array
from cart_pendulum_sim.reports.summary import Outcome
from cart_pendulum_sim.settings import FREE, PERIOD
from experiment_io.charts import BLUE, GREEN, ORANGE, PURPLE, Chart, Curve
from experiment_io.errors import RefusedError

COLORS = (BLUE, ORANGE)


def state_charts(outcome: Outcome) -> list[Chart]:
    experiment, plan, log = outcome.experiment, outcome.plan, outcome.log
    cart, time = experiment.cart, log.time
    angles, rates = (
        [Curve(f"pendulum {i}", time, values[:, i], COLORS[i - 1]) for i in (1, 2)]
        for values in (log.position, log.velocity)
    )
    place = [Curve("cart", time, log.position[:, 0], PURPLE)]
    force = [Curve("force", time, log.force, PURPLE)]
    if plan:
        states, forces = plan.sample(assumed_cart(cart, experiment.controller))
        planned = (states.T[1:3], states.T[4:], states.T[:1], forces[None])
        for curves, rows in zip((angles, rates, place, force), planned, strict=True):
            for label, row in zip(("plan", ""), rows, strict=False):
                curves.insert(0, Curve(label, np.arange(plan.ticks) * PERIOD, row, "#bbb", "thick"))
    if outcome.target is not None:
        times = [experiment.controller.target_time, time[-1]]
        place.append(Curve("target", times, [outcome.target] * 2, GREEN, "thin"))
    charts = [
        Chart("angle (rad)", angles),
        Chart("rate (rad/s)", rates),
        Chart("cart (m)", place, limits=_limits(log.position[:, 0], cart.rail)),
        Chart("force (N)", force, limits=_limits(log.force, cart.force_limit)),
    ]
    return charts[:3] if experiment.task == FREE else charts


def drift_charts(outcome: Outcome) -> list[Chart]:
    return [
        Chart(f"relative change of {name}", [Curve("", outcome.log.time, drift, PURPLE)])
        for name, drift in outcome.drifts().items()
    ]


def margin_charts(outcome: Outcome) -> list[Chart]:
    """Vary the second length, and keep everything else."""
    settings = outcome.experiment.controller
    cart = assumed_cart(outcome.experiment.cart, settings)
    first, second = cart.lengths

    def margins(length: float) -> tuple[float, float]:
        varied = dataclasses.replace(cart, lengths=(first, length))
        with suppress(RefusedError):
            split = Regulator(varied, settings.weights).largest_split()
            return math.log10(controllability_determinant(varied.lengths)), split
        return math.nan, 0.0

    # Dense near equal lengths, where both curves plunge.
    fractions = np.linspace(0.05, 1, 20) ** 2
    ends = (min(first / 4, 0.8 * second), max(1.75 * first, 1.2 * second))
    lengths = np.sort(
        np.r_[first + np.outer(np.subtract(ends, first), fractions).ravel(), first, second]
    )
    return [
        Chart(
            label,
            [
                Curve("", lengths, values, PURPLE),
                Curve("this cart", [second], [own], ORANGE, "ring"),
            ],
            x_label="length of pendulum 2 (m)",
        )
        for label, values, own in zip(
            ("log₁₀ of the determinant", "largest θ1 − θ2 (rad)"),
            np.array([margins(length) for length in lengths]).T,
            margins(second),
            strict=True,
        )
    ]


def _limits(values: Array, limit: float) -> tuple[float, ...]:
    """Draw the limits, unless they are so far off that the curve would become a flat line."""
    return (-limit, limit) if np.abs(values).max() > limit / 4 else ()
