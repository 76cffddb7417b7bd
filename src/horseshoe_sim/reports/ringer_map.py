"""A sweep's map of ringers."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from experiment_io.charts import BLUE, ORANGE
from experiment_io.plots import new_plot, report_style
from experiment_io.report import Section, render_report
from experiment_io.tables import Columns
from horseshoe_sim.model.scoring import UNSCORED
from horseshoe_sim.simulation.sweep import SCORES

_COLORS = dict(zip((UNSCORED, *SCORES), ("#8a93a0", "#eceff3", ORANGE, BLUE), strict=True))


def render_map(title: str, facts: Mapping[str, str], columns: Columns) -> str:
    text = (
        "A cell for each throw. More spin turns the shoe further on its way, so the start angle "
        "that brings the opening to the stake moves with the spin."
    )
    with report_style():
        figure = _draw(Figure(figsize=(9.5, 5), layout="constrained"), columns)
        return render_report(title, facts, [Section("The map of ringers", text, figure)])


def plot_map(title: str, columns: Columns) -> Figure:
    with report_style():
        return _draw(new_plot(title, 5), columns)


def _draw(figure: Figure, columns: Columns) -> Figure:
    axes, spins = figure.subplots(), len(np.unique(columns["spin"]))
    cells = {name: values.reshape(spins, -1) for name, values in columns.items()}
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
