"""Empty figures over time, with the moves and events marked."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scara_control.model.kinematics import Array
from scara_control.reports.schedule import Schedule

BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "handlelength": 1}

_MOST_BANDS, _MOST_NAMED_BANDS = 40, 8
_BAND_COLORS = ["#5b7c99", "#b8a060"]
# In inches. Fixed margins draw in less than half the time that Matplotlib takes to find some.
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM, _BETWEEN_ROWS = 9.5, 0.8, 0.15, 0.3, 0.5, 0.25


def time_grid(
    schedule: Schedule,
    time: Array,
    shape: tuple[int, int],
    height: float,
    widths: tuple[int, ...] = (),
    legend: float = 0.0,
) -> tuple[Figure, Any]:
    """``legend`` is the room for one beside the first column, in inches."""
    rows, columns = shape
    figure = Figure(figsize=(_WIDTH, height))
    right, gap = (_RIGHT + legend, 0.0) if columns == 1 else (_RIGHT, _LEFT + legend + 0.05)
    spacing = {
        "left": _LEFT / _WIDTH,
        "right": 1 - right / _WIDTH,
        "top": 1 - _TOP / height,
        "bottom": _BOTTOM / height,
        "wspace": gap * columns / (_WIDTH - _LEFT - right - gap * (columns - 1)),
        "hspace": _BETWEEN_ROWS * rows / (height - _TOP - _BOTTOM),
        "width_ratios": widths or None,
    }
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=spacing)
    for axes in grid.flat:
        axes.set_xlim(0, time[-1])
        axes.grid(axis="x", visible=False)
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5, 10)))
        axes.yaxis.set_label_coords(-0.55 / (axes.get_position().width * _WIDTH), 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=(1, 2, 5, 10)))
        axes.xaxis.set_visible(False)
        axes.set_title("", y=1.0)
        _mark(axes, schedule)
    for axes in grid[-1]:
        show_time(axes)
    return figure, grid


def show_time(axes: Axes) -> None:
    axes.xaxis.set_visible(True)
    axes.set_xlabel("time (s)")


def name_bands(axes: Axes, schedule: Schedule, time: Array) -> None:
    for segment in schedule.segments if len(schedule.segments) <= _MOST_NAMED_BANDS else ():
        middle, name = (segment.start + segment.end) / 2, f"to {segment.target.name[:12]}"
        fits = segment.end - segment.start > 0.014 * len(name) * time[-1]
        if segment.moves and fits and middle < time[-1]:
            axes.text(middle, 1.02, name, ha="center", transform=axes.get_xaxis_transform())


def _mark(axes: Axes, schedule: Schedule) -> None:
    if len(schedule.segments) > _MOST_BANDS:
        return
    spans = [(segment.start, segment.end) for segment in schedule.segments if segment.moves]
    boxes = [np.array([(a, 0), (a, 1), (b, 1), (b, 0)]) for a, b in spans]
    upright = axes.get_xaxis_transform()
    bands = PolyCollection(boxes, facecolors=_BAND_COLORS, alpha=0.13, transform=upright)
    axes.add_collection(bands, autolim=False)
    if schedule.events:
        lines = [np.array([(event.time, 0), (event.time, 1)]) for event in schedule.events]
        style: dict[str, Any] = {"edgecolors": "black", "linestyles": ":", "linewidths": 0.7}
        marks = PolyCollection(lines, closed=False, transform=upright, **style)
        axes.add_collection(marks, autolim=False)
