"""A whole throw in one process, and the record that it leaves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from experiment_io.progress import Progress, no_progress
from experiment_io.timing import LoopTiming, how_run
from horseshoe_sim.model.polygon import Array
from horseshoe_sim.model.scene import Scene
from horseshoe_sim.model.scoring import score
from horseshoe_sim.settings import LAUNCH_TICKS, PERIOD_NS, ThrowSettings
from horseshoe_sim.simulation.throw import ShoeImpact, Throw
from lagrange_dynamics.stops import Vector


@dataclass(frozen=True)
class ThrowLog:
    """``position`` and ``velocity`` have a row per tick. ``fault`` says why a run ended early."""

    scene: Scene
    settings: ThrowSettings
    position: Array
    velocity: Array
    impacts: Sequence[ShoeImpact]
    jammed_ticks: int = 0
    timing: LoopTiming | None = None
    fault: str | None = None

    @property
    def title(self) -> str:
        return f"Horseshoe throw, {how_run(self.timing)}"

    @property
    def time(self) -> Array:
        return np.arange(len(self.position)) * PERIOD_NS / 1e9

    @property
    def energy(self) -> Array:
        masses = np.array([self.scene.mass, self.scene.mass, self.scene.inertia])
        return np.asarray(self.velocity**2 @ masses / 2)

    @property
    def end(self) -> Vector:
        return tuple(self.position[-1].tolist())

    @property
    def score(self) -> str | None:
        """Only a shoe at rest is scored."""
        at_rest = len(self.velocity) > LAUNCH_TICKS and not self.velocity[-1].any()
        return score(self.scene, self.end) if at_rest else None


def simulate(scene: Scene, settings: ThrowSettings, progress: Progress = no_progress) -> ThrowLog:
    throw = Throw(scene, settings)
    rows = [throw.position + throw.velocity]
    while not throw.finished:
        if throw.tick % 200 == 0:
            progress("Throwing", throw.tick / settings.max_ticks)
        throw.step()
        rows.append(throw.position + throw.velocity)
    table = np.array(rows)
    return ThrowLog(scene, settings, table[:, :3], table[:, 3:], throw.impacts, throw.jammed_ticks)
