"""The sections of the HTML report."""

from collections.abc import Mapping

import numpy as np

from cart_pendulum_sim.control.balance import controllability_determinant, length_gap
from cart_pendulum_sim.model.urdf import cart_size
from cart_pendulum_sim.reports import curves
from cart_pendulum_sim.reports.drawing import coordinates_figure
from cart_pendulum_sim.reports.picture import CART_COLOR, RAIL_COLOR
from cart_pendulum_sim.reports.summary import Outcome
from cart_pendulum_sim.settings import FREE, FULL, PERIOD
from experiment_io.animation import Animation, Scene, Shape
from experiment_io.charts import GREEN, Band
from experiment_io.plots import report_style
from experiment_io.report import Section, render_report, timing_section


def render_page(outcome: Outcome, facts: Mapping[str, str]) -> str:
    return render_report(outcome.title, facts, _sections(outcome))


def _sections(outcome: Outcome) -> list[Section]:
    task, cart = outcome.experiment.task, outcome.experiment.cart
    legend = "Angles count from upright, and a positive one leans towards −x."
    bands, marks = [], []
    if outcome.plan:
        legend += " The balancer takes over where the shade ends."
        bands.append(Band(0.0, outcome.plan.ticks * PERIOD, "swing-up"))
    if outcome.push:
        legend += " The upright dotted line marks the push."
        marks.append(outcome.experiment.plant.push_time)
    sections = [
        Section(
            "Motion",
            "Pendulum 1 is blue, and pendulum 2 orange.",
            animation=Animation([_scene(outcome)]),
        ),
        Section(
            "Curves",
            f"{legend} Dashed lines are the limits.",
            charts=curves.state_charts(outcome),
            bands=bands,
            marks=marks,
        ),
    ]
    if task != FREE:
        text = (
            "One force must serve two pendulums, and can tell them apart only by their lengths. "
            f"These differ by {length_gap(cart.lengths):.1%}, and at 0 control is lost. First: the "
            "light model's controllability determinant g⁶ (l1 − l2)² / (l1 l2)⁶, here "
            f"{controllability_determinant(cart.lengths):.3g}. Second: how far the pendulums may "
            "lean apart before the LQR's recovery, on the linear model, meets the rail's end, the "
            "force limit or a lean of 0.3 rad."
        )
        sections.append(
            Section(
                "How near to uncontrollable", text, charts=curves.margin_charts(outcome), columns=2
            )
        )
    elif cart.model == FULL:
        text = (
            "With no force, damping or impact, the energy and the momentum along the rail are "
            "constant, so any change is the integrator's error."
        )
        sections.append(
            Section("Conservation", text, charts=curves.drift_charts(outcome), columns=2)
        )
    with report_style():
        text = "x counts from the middle of the rail, and both angles count from upright."
        sections.append(Section("Coordinates", text, coordinates_figure(cart)))
    if outcome.log.timing is not None:
        sections.append(timing_section(outcome.log.timing))
    return sections


def _scene(outcome: Outcome) -> Scene:
    cart, log = outcome.experiment.cart, outcome.log
    x, size, reach = log.position[:, 0], cart_size(cart), 1.12 * max(cart.lengths)
    zero, end = np.zeros_like(x), cart.rail + size / 2
    box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (size / 2, size / 4)
    shapes = [Shape("line", [(-end, 0), (end, 0)], RAIL_COLOR, size=4)]
    shapes += [
        Shape("polygon", box * (0.2, 1) + (s * (end + size / 10), 0), RAIL_COLOR) for s in (-1, 1)
    ]
    if outcome.target is not None:
        marker = np.array([(0, -size / 3), (size / 6, -size / 1.5), (-size / 6, -size / 1.5)])
        since = outcome.experiment.controller.target_time
        shapes.append(Shape("polygon", marker + (outcome.target, 0), GREEN, since=since))
    shapes.append(Shape("polygon", box, CART_COLOR, pose=np.c_[x, zero, zero]))
    for angle, length, color in zip(log.position.T[1:], cart.lengths, curves.COLORS, strict=True):
        pose = np.c_[x, zero, angle]
        if outcome.plan:
            bob = np.c_[x - length * np.sin(angle), length * np.cos(angle)]
            shapes.append(Shape("trace", bob, color))
        shapes.append(Shape("line", [(0, 0), (0, length)], color, pose, size=4))
        shapes.append(Shape("dots", [(0, length)], color, pose, size=20))
    half = max(min(cart.rail, np.abs(x).max() + 4 * reach) + reach, 2 * reach)
    bottom = -reach if log.lean.max() > 1 else -size
    return Scene("", log.time, shapes, (-half, half, bottom, reach))
