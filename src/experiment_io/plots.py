"""Matplotlib figures: the ``plot()`` of a result, and the pictures of a report."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Figure
from matplotlib.text import Text

from experiment_io.charts import RED, Chart, Curve

_STYLE = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.xmargin": 0.0,
    "font.size": 9,
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",
}
_LINES: dict[str, dict[str, Any]] = {
    "thin": {"linewidth": 0.8},
    "thick": {"linewidth": 2.6},
    "dashed": {"linestyle": "--"},
    "dotted": {"linestyle": ":"},
    "dots": {"linestyle": "", "marker": "o", "markersize": 3, "markeredgewidth": 0},
    "ring": {"linestyle": "", "marker": "o", "markersize": 9, "fillstyle": "none"},
}


@contextmanager
def report_style() -> Iterator[None]:
    """Make and render figures inside this context."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The browser draws the text, with fonts that have far more letters than Matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def without_formulas(figure: Figure) -> Figure:
    """Names come from users' files, and a dollar sign in one must not start a formula."""
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    return figure


class _Plot(Figure):
    def draw(self, renderer: Any) -> None:
        without_formulas(self)
        super().draw(renderer)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """A notebook shows a cell's value and then its open figures, and so would show it twice."""
        from matplotlib import pyplot

        if "inline" in matplotlib.get_backend():
            pyplot.close(self)
        return {}


def new_plot(title: str, height: float) -> Figure:
    """Return a figure that ``pyplot.show()`` and notebooks show."""
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(9.5, height), constrained_layout=True, FigureClass=_Plot)
    figure.suptitle(title)
    return figure


def plot_charts(title: str, charts: Sequence[Chart]) -> Figure:
    """Draw the charts one below the other."""
    shared = len({chart.x_label for chart in charts}) == 1
    with report_style():
        figure = new_plot(title, max(0.8 + (1.6 if shared else 2.4) * len(charts), 4.0))
        column = figure.subplots(len(charts), sharex=shared, squeeze=False)[:, 0]
        for axes, chart in zip(column, charts, strict=True):
            _draw_chart(axes, chart)
            if axes is column[-1] or not shared:
                axes.set_xlabel(chart.x_label)
    return figure


def _draw_chart(axes: Axes, chart: Chart) -> None:
    named = [(_draw_curve(axes, curve), curve.label) for curve in chart.curves]
    if named := [(artist, label) for artist, label in named if label]:
        axes.legend(*zip(*named, strict=True), loc="upper left", bbox_to_anchor=(1, 1))
    for limit in filter(np.isfinite, chart.limits):
        axes.axhline(limit, color=RED, linestyle="--", linewidth=0.9)
    axes.set_ylabel(chart.y_label)
    low, high = axes.dataLim.intervaly
    if chart.log_floor:
        axes.set_yscale("log")
        _plain_numbers(axes.yaxis)
        axes.set_ylim(max(low / 1.5, chart.log_floor), 1.5 * max(high, chart.log_floor))
    elif high - low < chart.least_span:
        axes.set_ylim((low + high - chart.least_span) / 2, (low + high + chart.least_span) / 2)
    if chart.log_x:
        axes.set_xscale("log")
        _plain_numbers(axes.xaxis)


def _plain_numbers(axis: Axis) -> None:
    """A logarithmic axis would label its ticks with formulas."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def _draw_curve(axes: Axes, curve: Curve) -> Any:
    x, y = curve.points()
    if curve.style == "bars":
        return axes.stairs(y, x, fill=True, color=curve.color)
    if curve.style in ("dots", "ring"):
        axes.margins(x=0.03)
    return axes.plot(x, y, color=curve.color, **_LINES.get(curve.style, {}))[0]


def data_url(figure: Figure) -> str:
    image = io.BytesIO()
    with report_style():
        without_formulas(figure).savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
