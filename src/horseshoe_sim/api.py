"""Throw the shoe: once offline, once on the plant node, or over a grid of throws."""

from __future__ import annotations

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from experiment_io.errors import InputError
from experiment_io.keywords import takes_keywords
from experiment_io.progress import Progress, log_fault, no_progress
from experiment_io.result import Panels, Result, read_summary
from experiment_io.settings import build_settings
from experiment_io.tables import Array
from experiment_io.text import user_path
from horseshoe_sim.nodes.run import run_on_node
from horseshoe_sim.reports.files import sweep_contents, throw_contents
from horseshoe_sim.settings import JOINTS, NAMESPACE, GridSettings
from horseshoe_sim.simulation import offline
from horseshoe_sim.simulation.experiment import Experiment
from horseshoe_sim.simulation.sweep import sweep_throws
from horseshoe_sim.viewing import describe_stage
from plant_ros.deployment import Deployment

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from experiment_io.plots import Figure
    from motion_view.viewer import Viewer


class SweepOptions(TypedDict, total=False):
    speed: float | None
    restitution: float | None
    friction: float | None
    drag: float | None
    duration: float | None
    scene: str | Path | None


class ThrowOptions(SweepOptions, total=False):
    angle: float | None
    spin: float | None


class ThrowResult(Result):
    """One throw, with a row for each millisecond."""

    SUMMARY_KEY = "ringer"

    @cached_property
    def q(self) -> Array:
        """x and y of the centre of mass in m, and the angle in rad."""
        return self._stack(JOINTS)

    @cached_property
    def v(self) -> Array:
        """The rates of `q`."""
        return self._stack(("vx", "vy", "omega"))

    @property
    def score(self) -> str | None:
        """``"ringer"``, ``"close"`` or ``"miss"``, or None if the shoe is still moving."""
        score: str | None = self.summary["score"]
        return score

    @property
    def impacts(self) -> list[dict[str, Any]]:
        """Each impact, as in summary.json."""
        return list(self.summary["impacts"])

    def _panels(self) -> Panels:
        return {
            "position (m)": {"x": self.q[:, 0], "y": self.q[:, 1]},
            "velocity (m/s)": {"x": self.v[:, 0], "y": self.v[:, 1]},
            "spin (rad/s)": {"spin (rad/s)": self.v[:, 2]},
        }


class SweepResult(Result):
    """Throws over a grid. ``columns`` has a row for each, with the angle changing fastest."""

    SUMMARY_KEY, TABLE_NAME, FILE_NAMES = "throws", "runs.csv", ()

    def plot(self) -> Figure:
        """Draw the map of ringers in a new pyplot figure, and return it."""
        from horseshoe_sim.reports.ringer_map import plot_map

        return plot_map(self.contents.title, self.columns)


@takes_keywords(ThrowOptions)
def simulate(*, progress: Progress = no_progress, **options: Unpack[ThrowOptions]) -> ThrowResult:
    """Simulate a throw, without ROS. The keywords are the options of ``horseshoe sim``."""
    experiment = Experiment.load(**options)
    log = offline.simulate(experiment.scene, experiment.settings, progress)
    return ThrowResult(partial(throw_contents, log))


@takes_keywords(ThrowOptions)
def run(
    *,
    lockstep: bool = False,
    namespace: str | None = None,
    attach: bool = False,
    viewer: Viewer | None = None,
    progress: Progress = no_progress,
    **options: Unpack[ThrowOptions],
) -> ThrowResult:
    """Throw on the plant node. The keywords are the options of ``horseshoe run``.

    After a fault or Ctrl-C, the throw so far is returned with its ``fault``.
    """
    deployment = Deployment.from_options(NAMESPACE, namespace, lockstep, attach)
    experiment = Experiment.load(**options)
    if viewer:
        stage = describe_stage(experiment.scene, experiment.settings)
        deployment = viewer.follow(stage, deployment, progress)
    log = run_on_node(experiment, deployment, progress)
    log_fault(log.fault)
    return ThrowResult(partial(throw_contents, log))


@takes_keywords(SweepOptions)
def sweep(
    *,
    angles: int | None = None,
    spins: int | None = None,
    max_spin: float | None = None,
    progress: Progress = no_progress,
    **options: Unpack[SweepOptions],
) -> SweepResult:
    """Throw from many angles with many spins. The keywords are those of ``horseshoe sweep``."""
    sizes = {"angles": angles, "spins": spins, "max_spin": max_spin}
    grid, experiment = build_settings(GridSettings, sizes, "sweep"), Experiment.load(**options)
    if not experiment.settings.drag:
        raise InputError("--drag", "a sweep needs drag, because only a shoe at rest is scored")
    throws = sweep_throws(experiment.scene, experiment.settings, grid, progress)
    return SweepResult(partial(sweep_contents, throws))


def load_result(folder: str | Path) -> ThrowResult | SweepResult:
    """Read a folder that ``save`` or a command's ``--out`` wrote."""
    is_sweep = SweepResult.SUMMARY_KEY in read_summary(user_path(folder))
    return SweepResult.load(folder) if is_sweep else ThrowResult.load(folder)
