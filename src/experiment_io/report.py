"""A self-contained HTML report: facts, tables and Matplotlib figures in one file."""

import base64
import io
import itertools
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Figure
from matplotlib.text import Text
from numpy.typing import NDArray

from experiment_io.animation import Animation
from experiment_io.tables import Columns
from experiment_io.timing import LoopTiming

BLUE, ORANGE, GREEN, PURPLE, RED = "#0072b2", "#e69f00", "#009e73", "#8e5ea2", "#d55e00"
COLORS = (BLUE, ORANGE, GREEN, PURPLE, RED)

_MAX_BUCKETS = 2500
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


@dataclass(frozen=True)
class Section:
    """A heading and a paragraph, then any of: an animation, a figure, a table (header first)."""

    title: str
    text: str
    figure: Figure | None = None
    table: Sequence[Sequence[str]] = ()
    animation: Animation | None = None


@contextmanager
def report_style() -> Iterator[None]:
    """Make and render figures inside this context."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The browser draws the text, with fonts that have far more letters than Matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def plot_curve(
    axes: Axes, time: NDArray[np.float64], values: NDArray[np.float64], label: str, color: str
) -> None:
    """Plot a curve. A long one is thinned to each bucket's extremes, so that no peak is lost."""
    size = len(time) // _MAX_BUCKETS
    if size > 2:
        starts = np.arange(0, len(time) - size + 1, size)
        buckets = values[: starts[-1] + size].reshape(-1, size)
        rest = np.arange(starts[-1] + size - 1, len(time))
        extremes = (starts + buckets.argmin(axis=1), starts + buckets.argmax(axis=1))
        keep = np.unique(np.concatenate(([0], *extremes, rest)))
        time, values = time[keep], values[keep]
    axes.plot(time, values, label=label, color=color)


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


def plot_panels(title: str, time: NDArray[np.float64], panels: Mapping[str, Columns]) -> Figure:
    """Plot curves against time, in a panel for each label of a vertical axis."""
    with report_style():
        figure = new_plot(title, 0.8 + 1.6 * len(panels))
        column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for axes, (quantity, curves) in zip(column, panels.items(), strict=True):
            for (label, values), color in zip(curves.items(), itertools.cycle(COLORS)):
                plot_curve(axes, time, values, label, color)
            axes.set_ylabel(quantity)
            if list(curves) != [quantity]:
                axes.legend(axes.lines, list(curves), loc="upper left", bbox_to_anchor=(1, 1))
        column[-1].set_xlabel("time (s)")
    return figure


def timing_section(timing: LoopTiming) -> Section:
    figure = Figure(figsize=(9.5, 2.6), layout="constrained")
    axes = figure.subplots()
    late = np.isnan(timing.round_trips)
    time = np.arange(len(late)) * timing.period_ns / 1e9
    plot_curve(axes, time[~late], timing.round_trips[~late] * 1e6, "answered", BLUE)
    if late.any():
        marks = time[late][:: math.ceil(late.sum() / _MAX_BUCKETS)]
        axes.plot(marks, np.zeros(len(marks)), "|", color=RED, label="late", clip_on=False)
        axes.legend(ncol=2, loc="lower right", bbox_to_anchor=(1, 1))
    axes.set(xlabel="time (s)", ylabel="state to command (µs)", ylim=(0, None))
    text = (
        "The time from the plant's state to the command that answers it. In real time a tick is "
        "late when the plant has to step without that answer."
    )
    return Section("Loop", text, figure)


def render_report(title: str, facts: Mapping[str, str], sections: Sequence[Section]) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["data_url"] = _data_url
    template = environment.get_template("report.html.jinja")
    return template.render(title=title, facts=facts, sections=sections)


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    without_formulas(figure).savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
