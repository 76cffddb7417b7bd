"""The report's plots."""

import dataclasses
import math
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cart_pendulum_sim.control.balance import Regulator, controllability_determinant
from cart_pendulum_sim.control.controller import believed
from cart_pendulum_sim.reports.summary import Outcome
from cart_pendulum_sim.settings import FREE, PERIOD
from experiment_io.charts import BLUE, GREEN, ORANGE, PURPLE, RED
from experiment_io.errors import RefusedError
from experiment_io.plots import plot_curve

COLORS = (BLUE, ORANGE)


def state_figure(outcome: Outcome) -> Figure:
    experiment, plan, log = outcome.experiment, outcome.plan, outcome.log
    cart, time, rows = experiment.cart, log.time, 3 if experiment.task == FREE else 4
    figure = Figure(figsize=(9.5, 1.9 * rows), layout="constrained")
    angles, rates, place, *force = grid = figure.subplots(rows, sharex=True)
    for index, color in enumerate(COLORS, start=1):
        plot_curve(angles, time, log.position[:, index], f"pendulum {index}", color)
        plot_curve(rates, time, log.velocity[:, index], f"pendulum {index}", color)
    plot_curve(place, time, log.position[:, 0], "cart", PURPLE)
    _limits(place, cart.rail)
    if force:
        plot_curve(force[0], time, log.force, "force", PURPLE)
        _limits(force[0], cart.force_limit)
    if plan:
        states, forces = plan.sample(believed(cart, experiment.controller))
        planned = (states[:, 1:3], states[:, 4:], states[:, 0], forces)
        for axes, values in zip(grid, planned, strict=True):
            axes.plot(np.arange(plan.ticks) * PERIOD, values, ":", color="black", linewidth=1)
            axes.axvspan(0, plan.ticks * PERIOD, color="black", alpha=0.04, linewidth=0)
    if outcome.push:
        angles.axvline(experiment.plant.push_time, color=RED, linewidth=0.8, label="push")
    if outcome.target is not None:
        times = [experiment.controller.target_time, time[-1]]
        place.plot(times, [outcome.target] * 2, color=GREEN, label="target", zorder=1)
        place.legend(ncol=2, loc="lower right", bbox_to_anchor=(1, 1))
    labels = ("angle (rad)", "rate (rad/s)", "cart (m)", "force (N)")
    for axes, label in zip(grid, labels, strict=False):
        axes.set_ylabel(label)
    angles.legend(ncol=3, loc="lower right", bbox_to_anchor=(1, 1))
    grid[-1].set_xlabel("time (s)")
    return figure


def drift_figure(outcome: Outcome) -> Figure:
    figure = Figure(figsize=(9.5, 2.6), layout="constrained")
    for axes, (name, drift) in zip(figure.subplots(1, 2), outcome.drifts().items(), strict=True):
        plot_curve(axes, outcome.log.time, drift, name, PURPLE)
        axes.set(xlabel="time (s)", ylabel=f"relative change of {name}")
    return figure


def margin_figure(outcome: Outcome) -> Figure:
    """Vary the second length, and keep everything else."""
    settings = outcome.experiment.controller
    cart = believed(outcome.experiment.cart, settings)
    first, second = cart.lengths

    def margins(length: float) -> tuple[float, float]:
        varied = dataclasses.replace(cart, lengths=(first, length))
        with suppress(RefusedError):
            split = Regulator(varied, settings.weights).largest_split()
            return math.log10(controllability_determinant(varied.lengths)), split
        return math.nan, 0.0

    # Dense near equal lengths, where both curves plunge.
    shares = np.linspace(0.05, 1, 20) ** 2
    ends = (min(first / 4, 0.8 * second), max(1.75 * first, 1.2 * second))
    lengths = np.sort(
        np.r_[first + np.outer(np.subtract(ends, first), shares).ravel(), first, second]
    )
    figure = Figure(figsize=(9.5, 2.9), layout="constrained")
    for axes, values, own, label in zip(
        figure.subplots(1, 2),
        np.array([margins(length) for length in lengths]).T,
        margins(second),
        ("log₁₀ of the determinant", "largest θ1 − θ2 (rad)"),
        strict=True,
    ):
        axes.plot(lengths, values, color=PURPLE)
        axes.axvline(first, color=RED, linestyle="--", linewidth=0.8, label="equal lengths")
        axes.plot(second, own, "o", color=ORANGE, label="this cart")
        axes.set(xlabel="length of pendulum 2 (m)", ylabel=label)
    axes.legend(ncol=2, loc="lower right", bbox_to_anchor=(1, 1))
    return figure


def _limits(axes: Axes, limit: float) -> None:
    """Draw the limits, unless they are so far off that the curve would become a flat line."""
    if max(map(abs, axes.get_ylim())) > limit / 4:
        for value in (-limit, limit):
            axes.axhline(value, color=RED, linestyle="--", linewidth=0.8)
