"""Write a sweep's table, summary and map of ringers."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from experiment_io.charts import BLUE, ORANGE
from experiment_io.plots import report_style
from experiment_io.report import Section, render_report
from experiment_io.results import write_results
from horseshoe_sim.reports.files import SUMMARY_FORMAT, describe_setup, summarise_scene
from horseshoe_sim.simulation.sweep import SCORES, Sweep

TITLE = "Horseshoe sweep over angle and spin"

_UNSCORED = "not at rest"
_COLORS = dict(zip((_UNSCORED, *SCORES), ("#8a93a0", "#eceff3", ORANGE, BLUE), strict=True))


def write_sweep(folder: Path, sweep: Sweep) -> dict[str, str]:
    """Write the three files, and return the headline figures as labelled lines."""
    columns, total = sweep.columns, len(sweep.columns["angle"])
    counts = {name: int(columns[name].sum()) for name in reversed(SCORES)}
    struck = int(np.count_nonzero(columns["impacts"]))
    fixed = {k: v for k, v in asdict(sweep.settings).items() if k not in ("angle", "spin")}
    summary = {"format": SUMMARY_FORMAT, "throws": total, "scores": counts, "settings": fixed}
    shares = counts | {_UNSCORED: total - sum(counts.values())}
    listed = (f"{name} {count / total:.1%}" for name, count in shares.items() if count)
    facts = {
        "Throws": f"{total} at {sweep.settings.speed:g} m/s, of which {struck} strike the stake",
        "Scores": ", ".join(listed),
    } | describe_setup(sweep.scene, sweep.settings)
    text = (
        "A cell for each throw. More spin turns the shoe further on its way, so the start angle "
        "that brings the opening to the stake moves with the spin."
    )
    with report_style():
        page = render_report(TITLE, facts, [Section("The map of ringers", text, _figure(sweep))])
    write_results(folder, "runs.csv", columns, summary | summarise_scene(sweep.scene), page)
    return facts


def _figure(sweep: Sweep) -> Figure:
    figure = Figure(figsize=(9.5, 5), layout="constrained")
    axes = figure.subplots()
    cells = {name: x.reshape(sweep.grid.spins, -1) for name, x in sweep.columns.items()}
    ranks = np.sum([rank * cells[name] for rank, name in enumerate(SCORES, start=1)], axis=0)
    axes.grid(False)
    axes.pcolormesh(
        cells["angle"],
        cells["spin"],
        ranks,
        cmap=ListedColormap(list(_COLORS.values())),
        vmin=0,
        vmax=len(SCORES),
        shading="nearest",
        rasterized=True,
    )
    axes.set(xlabel="start angle (°)", ylabel="spin (rad/s)", xticks=range(-180, 180, 45))
    present = [item for rank, item in enumerate(_COLORS.items()) if (ranks == rank).any()]
    handles = [Patch(color=color, label=name) for name, color in reversed(present)]
    axes.legend(handles=handles, ncol=4, loc="lower right", bbox_to_anchor=(1, 1))
    return figure
