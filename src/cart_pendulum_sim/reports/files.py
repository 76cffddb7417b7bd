"""A run's log, summary, report, view and bag (docs/cart.md)."""

from pathlib import Path

import numpy as np

from cart_pendulum_sim.model.urdf import make_urdf
from cart_pendulum_sim.reports.summary import Outcome, describe, summarise
from cart_pendulum_sim.settings import JOINTS, NAMESPACE
from cart_pendulum_sim.viewing import describe_stage
from experiment_io.bags import write_bag
from experiment_io.result import Contents


def cart_contents(outcome: Outcome) -> Contents:
    experiment, log, summary = outcome.experiment, outcome.log, summarise(outcome)
    facts = describe(outcome, summary)

    def report() -> str:
        from cart_pendulum_sim.reports.page import render_page

        return render_page(outcome, facts)

    def bag(folder: Path) -> None:
        effort, urdf = np.outer(log.force, (1.0, 0.0, 0.0)), make_urdf(experiment.cart)
        write_bag(folder, NAMESPACE, JOINTS, log.time, log.position, log.velocity, effort, urdf)

    return Contents(
        title=outcome.title,
        summary=summary,
        facts=facts,
        columns=outcome.columns(),
        files=lambda: describe_stage(experiment, outcome.plan).files(),
        report=report,
        bag=bag,
        inputs=[experiment.settings_file] if experiment.settings_file else [],
    )
