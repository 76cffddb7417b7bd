"""Our closed loop on the task, and the two other applications' offline loops."""

import os
from collections.abc import Callable
from unittest import mock

from cart_pendulum_sim.control import loop as cart_loop
from cart_pendulum_sim.control.controller import Controller
from cart_pendulum_sim.model.plant import CartPlant
from cart_pendulum_sim.settings import BALANCE
from cart_pendulum_sim.simulation.experiment import Experiment as CartExperiment
from horseshoe_sim.simulation import offline as horseshoe_loop
from horseshoe_sim.simulation.experiment import Experiment as ThrowExperiment
from loop_compiler.compiler import SWITCH
from offline.task import Simulator, Task
from scara_control.simulation import ticks
from scara_control.simulation.closed_loop import ClosedLoop


def scara(task: Task, compiled: bool) -> Simulator:
    """Unlike the peers' loops, this one has the supervisor, end stops and a log of 23 columns."""
    loop = _loop(task, compiled)
    return lambda: loop.run(keep_rows=True).rows[:, ticks.POSITION : ticks.VELOCITY]


def scara_unlogged(task: Task) -> Callable[[], object]:
    """Return a run that gives only its errors and efforts, as those of a sweep do."""
    return _loop(task, compiled=True).run


def _loop(task: Task, compiled: bool) -> ClosedLoop:
    with mock.patch.dict(os.environ, {SWITCH: "always" if compiled else "never"}):
        return ClosedLoop(task.experiment, task.motion)


def cart() -> Callable[[], float]:
    """Return a run of the default balancing task, which returns the time that it simulated."""
    experiment = CartExperiment.load(BALANCE)

    def run() -> float:
        plant = CartPlant(experiment.cart, experiment.plant)
        controller = Controller(BALANCE, experiment.cart, experiment.controller)
        return cart_loop.simulate(plant, controller, experiment.ticks(None)).time[-1]

    return run


def horseshoe() -> Callable[[], float]:
    """Return a run of the default throw, which returns the time that it simulated."""
    experiment = ThrowExperiment.load()
    return lambda: horseshoe_loop.simulate(experiment.scene, experiment.settings).time[-1]
