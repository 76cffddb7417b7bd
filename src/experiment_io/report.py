"""A report: facts, animations, charts and tables in one HTML file that loads nothing."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import numpy as np

from experiment_io.animation import Animation
from experiment_io.charts import RED, Band, Chart, ChartPacker, Curve
from experiment_io.timing import LoopTiming

if TYPE_CHECKING:
    from experiment_io.plots import Figure

_LONGEST_INLINE_TABLE, _MOST_LATE_MARKS = 9, 2500


@dataclass(frozen=True)
class Section:
    """A heading and a paragraph, then any of: an animation, charts, a figure and a table.

    Attributes:
        table: Rows of text, header first. A long one is moved to the end of the report.
        columns: How many charts stand side by side, where the screen is wide enough.
        bands: Stretches of time that are shaded in the charts.
        marks: Times at which a dotted line runs through the charts.
    """

    title: str
    text: str
    figure: Figure | None = None
    table: Sequence[Sequence[str]] = ()
    animation: Animation | None = None
    charts: Sequence[Chart] = ()
    columns: int = 1
    bands: Sequence[Band] = ()
    marks: Sequence[float] = ()


def timing_section(timing: LoopTiming) -> Section:
    late = np.isnan(timing.round_trips)
    time = np.arange(len(late)) * timing.period_ns / 1e9
    curves = [Curve("answered", time[~late], timing.round_trips[~late] * 1e6)]
    if late.any():
        marks = time[late][:: math.ceil(late.sum() / _MOST_LATE_MARKS)]
        curves.append(Curve("late", marks, np.zeros(len(marks)), RED, "dots"))
    text = (
        "The time from the plant's state to the command that answers it. A tick is late when that "
        "takes longer than the loop's period."
    )
    return Section("Loop", text, charts=[Chart("state to command (µs)", curves)])


def note_facts(notes: Sequence[str]) -> dict[str, str]:
    return {f"Note {number}": note for number, note in enumerate(notes, start=1)}


def render_report(title: str, facts: Mapping[str, str], sections: Sequence[Section]) -> str:
    """A first fact that is labelled "Result", "Stopped early" or "Refused" is the verdict."""
    early, late = [], []
    for section in sections:
        if len(section.table) <= _LONGEST_INLINE_TABLE:
            early.append(section)
        elif section.charts or section.figure or section.animation:
            early.append(replace(section, table=()))
            late.append(Section(f"{section.title}: the table", "", table=section.table))
        else:
            late.append(section)
    return _template().render(title=title, facts=facts, sections=early + late, packer=ChartPacker())


@functools.cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["data_url"] = _data_url
    return environment.get_template("report.html.jinja")


def _data_url(figure: Figure) -> str:
    from experiment_io.plots import data_url

    return data_url(figure)
