"""Run one of the cart's tasks, offline or through the ROS nodes."""

from __future__ import annotations

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cart_pendulum_sim.control import loop
from cart_pendulum_sim.control.controller import Controller
from cart_pendulum_sim.control.swing_up import plan_swing_up
from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.control.user_controller import ControlFunction, UserController
from cart_pendulum_sim.model.plant import CartPlant
from cart_pendulum_sim.options import TaskOptions
from cart_pendulum_sim.reports.files import cart_contents
from cart_pendulum_sim.reports.summary import Outcome
from cart_pendulum_sim.settings import FREE, JOINTS, NAMESPACE, PERIOD_NS, SWING_UP
from cart_pendulum_sim.simulation.experiment import Experiment
from cart_pendulum_sim.simulation.graph import describe_graph
from cart_pendulum_sim.viewing import describe_stage
from experiment_io.errors import InputError
from experiment_io.keywords import takes_keywords
from experiment_io.progress import Progress, log_fault, no_progress
from experiment_io.result import Panels, Result
from experiment_io.tables import Array
from plant_ros.deployment import Deployment

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from motion_view.viewer import Viewer


class CartResult(Result):
    """A run of the cart, with a row for each millisecond."""

    SUMMARY_KEY = "cart"

    @cached_property
    def q(self) -> Array:
        """The cart's x in m, and both angles from upright in rad."""
        return self._stack(JOINTS)

    @cached_property
    def v(self) -> Array:
        """The rates of `q`."""
        return self._stack(("v", "omega1", "omega2"))

    @property
    def force(self) -> Array:
        """The force on the cart in N, which acts from its row to the next."""
        return self.columns["force"]

    def _panels(self) -> Panels:
        return {
            "angle (rad)": {"pendulum 1": self.q[:, 1], "pendulum 2": self.q[:, 2]},
            "cart (m)": {"cart (m)": self.q[:, 0]},
            "force (N)": {"force (N)": self.force},
        }


@takes_keywords(TaskOptions)
def simulate(
    task: str,
    *,
    controller: ControlFunction | None = None,
    progress: Progress = no_progress,
    **options: Unpack[TaskOptions],
) -> CartResult:
    """Simulate ``"free"``, ``"balance"`` or ``"swing-up"``, without ROS.

    The keywords are the options of ``cart-pendulum sim``. ``controller(t, q, v)`` takes the place
    of the task's own: it is called once a millisecond, and returns the force. A run in which a
    pendulum falls is returned like any other, with its ``fault``.
    """
    experiment = Experiment.load(task, **options)
    plant = CartPlant(experiment.cart, experiment.plant)
    if controller is None:
        plan = _plan(experiment, progress)
        ours = Controller(task, experiment.cart, experiment.controller, plan)
        log = loop.simulate(plant, ours, experiment.ticks(plan), progress)
        return _result(Outcome(experiment, plan, log))
    if task == FREE:
        raise InputError("controller", f"has no meaning for the task '{FREE}'")
    for name in ("assumed_masses", "target", "swing_time"):
        if options.get(name) is not None:
            raise InputError(name, "is a setting of the built-in controller, which yours replaces")
    theirs = UserController(controller)
    log = loop.simulate(plant, theirs, experiment.ticks(None), progress)
    return _result(Outcome(experiment, None, log, theirs.name))


@takes_keywords(TaskOptions)
def run(
    task: str,
    *,
    lockstep: bool = False,
    no_wait: bool = False,
    namespace: str | None = None,
    attach: bool = False,
    viewer: Viewer | None = None,
    progress: Progress = no_progress,
    **options: Unpack[TaskOptions],
) -> CartResult:
    """Run a task through the controller and plant nodes.

    The keywords are the options of ``cart-pendulum run``. After a fault or Ctrl-C, the run so far
    is returned with its ``fault``.
    """
    deployment = Deployment.from_options(NAMESPACE, namespace, lockstep, attach, no_wait=no_wait)
    experiment = Experiment.load(task, **options)
    plan = _plan(experiment, progress)
    ticks = experiment.ticks(plan)
    if viewer:
        deployment = viewer.follow(describe_stage(experiment, plan), deployment, progress)
    nodes = describe_graph(experiment, lockstep, deployment.waits)
    with deployment.observe(nodes, JOINTS, PERIOD_NS, progress) as observer:
        from cart_pendulum_sim.nodes.client import record

        log = record(observer, experiment, plan, ticks)
    return _result(Outcome(experiment, plan, log))


def load_result(folder: str | Path) -> CartResult:
    """Read a folder that ``save`` or a command's ``--out`` wrote."""
    return CartResult.load(folder)


def _plan(experiment: Experiment, progress: Progress) -> Plan | None:
    if experiment.task != SWING_UP:
        return None
    return plan_swing_up(experiment.cart, experiment.controller, progress)


def _result(outcome: Outcome) -> CartResult:
    log_fault(outcome.fault)
    return CartResult(partial(cart_contents, outcome))
