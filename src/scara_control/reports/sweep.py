"""The HTML report of a sweep."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from experiment_io.charts import BLUE, RED, Chart, Curve
from experiment_io.report import Section, note_facts, render_report
from scara_control.model.kinematics import Array
from scara_control.reports.sweep_summary import share_of
from scara_control.reports.tracking import format_length
from scara_control.simulation.sweep.runner import Runner
from scara_control.simulation.sweep.tally import SAMPLE_SIZE, Tally
from scara_control.simulation.sweep.variation import Quantity

_MOST_DOTS, _BINS = 3000, 40
# Errors that span this ratio get a logarithmic axis.
_WIDE = 300


def render_sweep(
    title: str, facts: Mapping[str, str], notes: Sequence[str], runner: Runner, tally: Tally
) -> str:
    text = (
        "Each run's largest distance from the tool to its setpoint. A run that faults counts until "
        "the arm has stopped."
    )
    if tally.runs > SAMPLE_SIZE:
        text += f" Bars and percentiles are those of the first {SAMPLE_SIZE:,} runs."
    errors = 1e3 * tally.sample("peak_error_m")
    histogram = _histogram("peak error (mm)", errors, _is_wide(errors))
    sections = [Section("Spread", text, table=_table(runner, tally), charts=[histogram])]
    if runner.variation.varied:
        shown = f"the first {_MOST_DOTS:,} runs" if tally.runs > _MOST_DOTS else "the runs"
        text = (
            f"A dot for each of {shown}, red if it faulted. The ring is the worst of all. "
            "The narrower the cloud, the more that quantity decides the error."
        )
        clouds = cloud_charts(runner.variation.varied, tally.sample, tally.worst)
        sections.append(Section("What the error depends on", text, charts=clouds, columns=2))
    efforts = [
        _histogram(
            f"{joint.name} ({joint.effort_unit}), limit {joint.effort_limit:g}",
            tally.sample(f"peak_effort.{joint.name}"),
        )
        for joint in runner.joints
    ]
    sections.append(Section("Peak efforts", "Each run's largest.", charts=efforts, columns=2))
    if tally.faults:
        rows = [["Fault, as in its first run", "First run", "Share"]] + [
            [kind.first_fault, str(kind.first_run), share_of(kind.runs, tally.runs)]
            for kind in tally.fault_kinds
        ]
        sections.append(Section("Faults", "Why runs were stopped.", table=rows))
    return render_report(title, {**facts, **note_facts(notes)}, sections)


def cloud_charts(
    varied: Iterable[Quantity], column: Callable[[str], Array], worst: Mapping[str, float]
) -> list[Chart]:
    """Return each run's peak error against each of the ``varied`` quantities."""
    errors = 1e3 * column("peak_error_m")[:_MOST_DOTS]
    faulted, charts = column("faulted")[:_MOST_DOTS] > 0, []
    for quantity in varied:
        values = column(quantity.column)[:_MOST_DOTS]
        curves = [
            Curve("", values[~faulted], errors[~faulted], BLUE, "dots"),
            Curve("", values[faulted], errors[faulted], RED, "dots"),
            Curve("", [worst[quantity.column]], [1e3 * worst["peak_error_m"]], "black", "ring"),
        ]
        label = quantity.label + (f" ({quantity.unit})" if quantity.unit else "")
        charts.append(Chart("peak error (mm)", curves, label, log_floor=1e-9 * _is_wide(errors)))
    return charts


def _table(runner: Runner, tally: Tally) -> list[list[str]]:
    rows = [["", "Least", "5%", "Median", "95%", "99%", "Largest"]]
    for label, name in (("Peak error", "peak_error_m"), ("RMS error", "rms_error_m")):
        rows.append([label, *map(format_length, tally.spread(name).values())])
    for joint in runner.joints:
        values = tally.spread(f"peak_effort.{joint.name}").values()
        label = f"Peak effort of {joint.name} ({joint.effort_unit})"
        rows.append([label, *(f"{value:.4g}" for value in values)])
    return rows


def _histogram(label: str, values: Array, logarithmic: bool = False) -> Chart:
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-3 * high:
        low, high = 0.99 * low, 1.01 * high or 1.0
    edges = (np.geomspace if logarithmic else np.linspace)(low, high, _BINS + 1)
    bars = Curve("", edges, np.histogram(values, edges)[0], style="bars")
    return Chart("runs", [bars], label, log_x=logarithmic)


def _is_wide(errors: Array) -> bool:
    return bool(0 < _WIDE * errors.min() < errors.max())
