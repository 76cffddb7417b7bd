"""Throws over a grid of start angles and spins, on all cores."""

import dataclasses
import functools
import multiprocessing
import signal
from dataclasses import dataclass

import numpy as np

from experiment_io.progress import Progress
from horseshoe_sim.model.polygon import Array
from horseshoe_sim.model.scene import Scene
from horseshoe_sim.model.scoring import CLOSE, MISS, RINGER, distance_to_stake
from horseshoe_sim.settings import GridSettings, ThrowSettings
from horseshoe_sim.simulation.offline import simulate
from horseshoe_sim.simulation.throw import start_position

SCORES = (MISS, CLOSE, RINGER)


@dataclass(frozen=True)
class Sweep:
    """``columns`` has a row per throw, with the angle changing fastest."""

    scene: Scene
    settings: ThrowSettings
    columns: dict[str, Array]


def sweep_throws(
    scene: Scene, settings: ThrowSettings, grid: GridSettings, progress: Progress
) -> Sweep:
    angles = np.linspace(-180, 180, grid.angles, endpoint=False).tolist()
    spins = np.linspace(0, grid.max_spin, grid.spins).tolist()
    throws = [dataclasses.replace(settings, angle=a, spin=s) for s in spins for a in angles]
    for throw in throws[: len(angles)]:
        start_position(scene, throw)
    rows = []
    # Forked workers do not import the caller's script again, so it needs no main guard.
    with multiprocessing.get_context("fork").Pool(initializer=_leave_signals_to_parent) as pool:
        for row in pool.imap(functools.partial(_row, scene), throws, chunksize=4):
            rows.append(row)
            progress("Throwing", len(rows) / len(throws))
    columns = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    return Sweep(scene, settings, columns)


def _leave_signals_to_parent() -> None:
    """Ctrl-C is for the parent, which then ends the pool with SIGTERM."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _row(scene: Scene, settings: ThrowSettings) -> dict[str, float]:
    log = simulate(scene, settings)
    score = log.score
    return {
        "angle": settings.angle,
        "spin": settings.spin,
        **{name: score == name for name in reversed(SCORES)},
        "impacts": len(log.impacts),
        "distance": distance_to_stake(scene, log.end),
    }
