"""The closed loop in one process, with the same controller and plant that the nodes wrap."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cart_pendulum_sim.model.dynamics import Array
from cart_pendulum_sim.model.plant import CartPlant
from cart_pendulum_sim.settings import PERIOD_NS, Vector
from experiment_io.progress import Progress, no_progress
from experiment_io.timing import LoopTiming

UPRIGHT = 0.1
"""A pendulum within this many radians of the vertical counts as upright."""


class ForceLaw(Protocol):
    def step(self, tick: int, q: Vector, v: Vector) -> float:
        """Return the force for the state that is ``tick`` ticks after the start."""


@dataclass(frozen=True)
class RunLog:
    """A row per tick. ``force`` is applied from its row to the next."""

    position: Array
    velocity: Array
    force: Array
    timing: LoopTiming | None = None
    # Why the run ended early, if it did.
    fault: str | None = None

    @property
    def time(self) -> Array:
        return np.arange(len(self.force)) * PERIOD_NS / 1e9

    @property
    def lean(self) -> Array:
        """The angle of whichever pendulum is further from upright, from 0 to pi."""
        return np.asarray(np.abs((self.position[:, 1:] + np.pi) % (2 * np.pi) - np.pi).max(axis=1))

    def upright_from(self) -> float | None:
        """Return the time from which both pendulums stay upright, if they end so."""
        tick = int(np.flatnonzero(self.lean > UPRIGHT).max(initial=-1)) + 1
        return float(self.time[tick]) if tick < len(self.force) else None


def simulate(
    plant: CartPlant, controller: ForceLaw, ticks: int, progress: Progress = no_progress
) -> RunLog:
    rows = np.empty((ticks, 7))
    for tick in range(ticks):
        if tick % 500 == 0:
            progress("Simulating", tick / ticks)
        q, v = plant.position, plant.velocity
        rows[tick] = q + v + plant.step((controller.step(tick, q, v), 0.0, 0.0))[:1]
    return RunLog(rows[:, :3], rows[:, 3:6], rows[:, 6])
