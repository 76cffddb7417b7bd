"""The HTML report of a sweep."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiment_io.report import BLUE, RED, Section, render_report, report_style
from scara_control.model.kinematics import Array
from scara_control.reports.summary import format_length
from scara_control.reports.sweep_summary import share_of
from scara_control.simulation.sweep.runner import Runner
from scara_control.simulation.sweep.tally import SAMPLE_SIZE, Tally
from scara_control.simulation.sweep.variation import Quantity

_MOST_DOTS, _BINS, _WIDTH = 3000, 40, 9.5
# Errors that span this ratio get a logarithmic axis.
_WIDE = 300


def render_sweep(
    title: str, facts: Mapping[str, str], notes: Sequence[str], runner: Runner, tally: Tally
) -> str:
    spread = (
        "Each run's largest distance from the tool to its setpoint, and its largest efforts. A "
        "run that faults counts until the arm has stopped. Dashed lines are limits that are near."
    )
    if tally.runs > SAMPLE_SIZE:
        spread += f" Bars and percentiles are those of the first {SAMPLE_SIZE:,} runs."
    with report_style():
        sections = [Section("Spread", spread, _histograms(runner, tally), _table(runner, tally))]
        if runner.variation.varied:
            shown = f"the first {_MOST_DOTS:,} runs" if tally.runs > _MOST_DOTS else "the runs"
            text = (
                f"A dot for each of {shown}, red if it faulted. The ring is the worst of all. "
                "The narrower the cloud, the more that quantity decides the error."
            )
            sections.append(Section("What the error depends on", text, _clouds(runner, tally)))
        if tally.faults:
            rows = [["Fault, as in its first run", "First run", "Share"]] + [
                [kind.first_fault, str(kind.first_run), share_of(kind.runs, tally.runs)]
                for kind in tally.fault_kinds
            ]
            sections.append(Section("Faults", "Why runs were stopped.", table=rows))
        numbered = {f"Note {number}": note for number, note in enumerate(notes, start=1)}
        return render_report(title, {**facts, **numbered}, sections)


def _table(runner: Runner, tally: Tally) -> list[list[str]]:
    rows = [["", "Least", "5%", "Median", "95%", "99%", "Largest"]]
    for label, name in (("Peak error", "peak_error_m"), ("RMS error", "rms_error_m")):
        rows.append([label, *map(format_length, tally.spread(name).values())])
    for joint in runner.joints:
        values = tally.spread(f"peak_effort.{joint.name}").values()
        label = f"Peak effort of {joint.name} ({joint.effort_unit})"
        rows.append([label, *(f"{value:.4g}" for value in values)])
    return rows


def _histograms(runner: Runner, tally: Tally) -> Figure:
    # Fixed margins, since a layout engine would double the time that drawing takes.
    figure = Figure(figsize=(_WIDTH, 4.6))
    margins = {"left": 0.075, "right": 0.98, "bottom": 0.1, "top": 0.97, "hspace": 0.35}
    grid = figure.add_gridspec(2, len(runner.joints), wspace=0.28, **margins)
    errors, axes = 1e3 * tally.sample("peak_error_m"), figure.add_subplot(grid[0, :])
    _histogram(axes, errors, logarithmic=_is_wide(errors))
    axes.set(xlabel="peak error (mm)", ylabel="runs")
    for index, joint in enumerate(runner.joints):
        efforts, axes = (
            tally.sample(f"peak_effort.{joint.name}"),
            figure.add_subplot(grid[1, index]),
        )
        _histogram(axes, efforts)
        if joint.effort_limit - efforts.max() <= np.ptp(efforts):
            axes.axvline(joint.effort_limit, color=RED, linestyle="--", linewidth=1)
        axes.set(xlabel=f"{joint.name} ({joint.effort_unit})", ylabel="" if index else "runs")
        axes.locator_params(nbins=4)
    return figure


def _histogram(axes: Axes, values: Array, logarithmic: bool = False) -> None:
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-3 * high:
        low, high = 0.99 * low, 1.01 * high or 1.0
    edges = (np.geomspace if logarithmic else np.linspace)(low, high, _BINS + 1)
    axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=BLUE)
    axes.margins(x=0.04)
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    if logarithmic:
        axes.set_xscale("log")
        _plain_numbers(axes, "x")


def _clouds(runner: Runner, tally: Tally) -> Figure:
    rows = math.ceil(len(runner.variation.varied) / 3)
    figure = Figure(figsize=(_WIDTH, 3.2 * rows))
    figure.subplots_adjust(0.075, 0.15 / rows, 0.98, 0.97, wspace=0.22, hspace=0.22)
    draw_clouds(figure, list(runner.variation.varied), tally.sample, tally.worst)
    return figure


def draw_clouds(
    figure: Figure,
    varied: Sequence[Quantity],
    column: Callable[[str], Array],
    worst: Mapping[str, float],
) -> None:
    """Draw each run's peak error against each of the ``varied`` quantities."""
    rows = math.ceil(len(varied) / 3)
    errors = 1e3 * column("peak_error_m")[:_MOST_DOTS]
    faulted = column("faulted")[:_MOST_DOTS] > 0
    size = 2.5 if len(errors) > 300 else 5
    for index, quantity in enumerate(varied, start=1):
        columns = math.ceil(len(varied) / rows)
        axes = figure.add_subplot(rows, columns, index)
        values = column(quantity.column)[:_MOST_DOTS]
        for chosen, color in ((~faulted, BLUE), (faulted, RED)):
            axes.plot(values[chosen], errors[chosen], "o", color=color, markersize=size, mew=0)
        ring = worst[quantity.column], 1e3 * worst["peak_error_m"]
        axes.plot(*ring, "o", color="black", fillstyle="none", markersize=9)
        axes.set_xlabel(quantity.label + (f" ({quantity.unit})" if quantity.unit else ""))
        axes.set_ylabel("" if (index - 1) % columns else "peak error (mm)")
        axes.margins(x=0.04)
        axes.locator_params("x", nbins=5)
        if _is_wide(errors):
            axes.set_yscale("log")
            _plain_numbers(axes, "y")


def _is_wide(errors: Array) -> bool:
    return bool(0 < _WIDE * errors.min() < errors.max())


def _plain_numbers(axes: Axes, which: str) -> None:
    """The report's style parses no formulas, which a logarithmic axis would use."""
    (axes.xaxis if which == "x" else axes.yaxis).set_major_formatter("{x:g}")
    axes.minorticks_off()
