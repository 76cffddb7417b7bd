"""What ``cart-pendulum sim`` and ``run`` do. ``options`` are those of an `Experiment`."""

from pathlib import Path

from cart_pendulum_sim.control.controller import Controller
from cart_pendulum_sim.control.loop import simulate
from cart_pendulum_sim.control.swing_up import plan_swing_up
from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.model.plant import CartPlant
from cart_pendulum_sim.reports.summary import Outcome, describe, summarise
from cart_pendulum_sim.settings import JOINTS, PERIOD_NS, SWING_UP
from cart_pendulum_sim.simulation.experiment import Experiment
from cart_pendulum_sim.simulation.graph import describe_graph
from experiment_io.console import print_facts, progress_display
from experiment_io.errors import raise_fault
from experiment_io.progress import Progress
from experiment_io.results import REPORT_NAME, check_writable, write_results
from plant_ros.deployment import Deployment


def sim(task: str, out: Path, **options: str | None) -> None:
    with progress_display() as progress:
        experiment, plan, ticks = _prepare(task, out, options, progress)
        plant = CartPlant(experiment.cart, experiment.plant)
        controller = Controller(task, experiment.cart, experiment.controller, plan)
        log = simulate(plant, controller, ticks, progress)
    _finish(out, Outcome(experiment, plan, log))


def run(
    task: str, out: Path, namespace: str | None, lockstep: bool, attach: bool, **options: str | None
) -> None:
    deployment = Deployment.from_options("cart_pendulum", namespace, lockstep, attach)
    with progress_display() as progress:
        experiment, plan, ticks = _prepare(task, out, options, progress)
        nodes = describe_graph(experiment, lockstep)
        with deployment.observe(nodes, JOINTS, PERIOD_NS, progress) as observer:
            from cart_pendulum_sim.nodes.client import record

            log = record(observer, experiment, plan, ticks)
    _finish(out, Outcome(experiment, plan, log))


def _prepare(
    task: str, out: Path, options: dict[str, str | None], progress: Progress
) -> tuple[Experiment, Plan | None, int]:
    check_writable(out)
    experiment, plan = Experiment.load(task, **options), None
    if task == SWING_UP:
        plan = plan_swing_up(experiment.cart, experiment.controller, progress)
    return experiment, plan, experiment.ticks(plan)


def _finish(out: Path, outcome: Outcome) -> None:
    summary = summarise(outcome)
    facts = describe(outcome, summary)
    with progress_display() as progress:
        progress("Writing the report", 0.0)
        # Matplotlib is slow to import, and neither a refusal nor the running loop needs it.
        from cart_pendulum_sim.reports.page import render_page

        write_results(out, "log.csv", outcome.columns(), summary, render_page(outcome, facts))
    print_facts(outcome.title, facts | {"Report": str(out / REPORT_NAME)})
    raise_fault(summary["fault"])
