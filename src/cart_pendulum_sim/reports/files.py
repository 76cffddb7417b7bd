"""Write a run's log, summary, report and view (docs/cart.md)."""

from pathlib import Path

import numpy as np

from cart_pendulum_sim.reports.page import render_page
from cart_pendulum_sim.reports.summary import Outcome, describe, summarise
from cart_pendulum_sim.settings import JOINTS, NAMESPACE
from cart_pendulum_sim.viewing import describe_stage
from experiment_io.bags import write_bag
from experiment_io.results import write_results


def write_files(folder: Path, outcome: Outcome, bag: Path | None) -> dict[str, str]:
    """Write the files, and return the headline figures as labelled lines."""
    summary, stage = summarise(outcome), describe_stage(outcome.experiment, outcome.plan)
    facts, log = describe(outcome, summary), outcome.log
    page = render_page(outcome, facts)
    write_results(folder, "log.csv", outcome.columns(), summary, page, stage.files())
    if bag:
        effort = np.outer(log.force, (1.0, 0.0, 0.0))
        write_bag(bag, NAMESPACE, JOINTS, log.time, log.position, log.velocity, effort, stage.urdf)
    return facts
