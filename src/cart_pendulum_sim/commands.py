"""What ``cart-pendulum sim`` and ``run`` do. ``options`` are those of an `Experiment`."""

from pathlib import Path

from cart_pendulum_sim.control.controller import Controller
from cart_pendulum_sim.control.loop import simulate
from cart_pendulum_sim.control.swing_up import plan_swing_up
from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.model.plant import CartPlant
from cart_pendulum_sim.reports.summary import Outcome
from cart_pendulum_sim.settings import JOINTS, NAMESPACE, PERIOD_NS, SWING_UP
from cart_pendulum_sim.simulation.experiment import Experiment
from cart_pendulum_sim.simulation.graph import describe_graph
from cart_pendulum_sim.viewing import describe_stage
from experiment_io.console import progress_display
from experiment_io.errors import raise_fault
from experiment_io.outputs import Outputs
from experiment_io.progress import Progress
from motion_view.viewer import Viewer
from plant_ros.deployment import Deployment


def sim(task: str, out: Path, view: bool, bag: bool, **options: str | None) -> None:
    outputs = Outputs(out, bag)
    with Viewer(view) as viewer:
        with progress_display() as progress:
            experiment, plan, ticks = _prepare(task, options, progress)
            plant = CartPlant(experiment.cart, experiment.plant)
            controller = Controller(task, experiment.cart, experiment.controller, plan)
            log = simulate(plant, controller, ticks, progress)
        _finish(outputs, viewer, Outcome(experiment, plan, log))


def run(
    task: str,
    out: Path,
    view: bool,
    bag: bool,
    namespace: str | None,
    lockstep: bool,
    attach: bool,
    **options: str | None,
) -> None:
    deployment = Deployment.from_options(NAMESPACE, namespace, lockstep, attach)
    outputs = Outputs(out, bag)
    with Viewer(view) as viewer:
        with progress_display() as progress:
            experiment, plan, ticks = _prepare(task, options, progress)
            deployment = viewer.follow(describe_stage(experiment, plan), deployment, progress)
            nodes = describe_graph(experiment, lockstep)
            with deployment.observe(nodes, JOINTS, PERIOD_NS, progress) as observer:
                from cart_pendulum_sim.nodes.client import record

                log = record(observer, experiment, plan, ticks)
        _finish(outputs, viewer, Outcome(experiment, plan, log))


def _prepare(
    task: str, options: dict[str, str | None], progress: Progress
) -> tuple[Experiment, Plan | None, int]:
    experiment, plan = Experiment.load(task, **options), None
    if task == SWING_UP:
        plan = plan_swing_up(experiment.cart, experiment.controller, progress)
    return experiment, plan, experiment.ticks(plan)


def _finish(outputs: Outputs, viewer: Viewer, outcome: Outcome) -> None:
    with outputs.writing(outcome.title) as facts:
        from cart_pendulum_sim.reports.files import write_files

        facts |= write_files(outputs.folder, outcome, outputs.bag)
    viewer.replay(outputs.folder, outcome.fault)
    raise_fault(outcome.fault)
