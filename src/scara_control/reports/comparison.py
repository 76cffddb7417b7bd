"""The files of ``scara compare``: each law's error over time, its figures, and one report."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiment_io.report import (
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
    RED,
    Section,
    plot_curve,
    render_report,
    report_style,
)
from experiment_io.result import SUMMARY_FORMAT, Contents
from scara_control.model.kinematics import Array
from scara_control.reports.in_force import describe_settings, summarise_settings
from scara_control.reports.outcome import Outcome
from scara_control.reports.page import note_facts
from scara_control.reports.summary import describe, format_length, summarise

Outcomes = Mapping[str, Outcome]

_COLORS = (BLUE, ORANGE, GREEN, PURPLE, RED)
_ABOVE: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncol": 5}
_PAYLOAD = "estimate.payload"


def comparison_contents(outcomes: Outcomes) -> Contents:
    summaries = {name: summarise(outcome) for name, outcome in outcomes.items()}
    ranked = sorted(
        summaries, key=lambda n: (bool(summaries[n]["fault"]), summaries[n]["rms_error_m"])
    )
    best = outcomes[ranked[0]]
    task = describe(best, summaries[ranked[0]])
    facts = {label: text for label, text in task.items() if label in ("Program", "Payload")}
    shared = summarise_settings(best.experiment, without=("law", "integral", "ki", "law_gains"))
    facts |= describe_settings(shared)
    facts |= {name: _headline(summaries[name]) for name in ranked}
    warnings = [f"{name}: {text}" for name in ranked for text in summaries[name]["gain_warnings"]]
    facts |= {f"Warning {number}": text for number, text in enumerate(warnings, start=1)}
    title = f"{best.plan.program.name} on {best.experiment.robot.name}, control laws compared"

    def report() -> str:
        with report_style():
            sections = _sections(outcomes, _table({name: summaries[name] for name in ranked}))
            return render_report(title, facts | note_facts(best.notes), sections)

    summary = {"format": SUMMARY_FORMAT, "ranking": ranked, "laws": summaries}
    return Contents(title, summary, facts, _columns(outcomes), report=report)


def _headline(summary: dict[str, Any]) -> str:
    rms, peak = format_length(summary["rms_error_m"]), format_length(summary["peak_error_m"])
    stopped = f"; stopped early: {summary['fault']}" if summary["fault"] else ""
    return f"RMS {rms}, peak {peak}{stopped}"


def _columns(outcomes: Outcomes) -> dict[str, Array]:
    """A run that was shorter than the longest has NaN from its end on."""
    time = max((outcome.joints.time for outcome in outcomes.values()), key=len)
    columns = {"t": time}
    for name, outcome in outcomes.items():
        error = outcome.tracking.distance
        columns[f"error.{name}"] = np.pad(
            error, (0, len(time) - len(error)), constant_values=np.nan
        )
    return columns


def _table(summaries: Mapping[str, dict[str, Any]]) -> list[list[str]]:
    joints = list(next(iter(summaries.values()))["peak_effort"])
    rows = [["Law", "RMS (mm)", "Peak (mm)", *(f"Peak {j}" for j in joints), "Saturated ticks"]]
    for name, summary in summaries.items():
        errors = (f"{summary[key] * 1e3:.3f}" for key in ("rms_error_m", "peak_error_m"))
        efforts = (f"{summary['peak_effort'][joint]:.3g}" for joint in joints)
        label = f"{name} (stopped early)" if summary["fault"] else name
        rows.append([label, *errors, *efforts, str(summary["saturated_ticks"])])
    return rows


def _sections(outcomes: Outcomes, table: list[list[str]]) -> list[Section]:
    colors = dict(zip(outcomes, itertools.cycle(_COLORS)))
    sections = [
        Section(
            "Tracking error",
            "The distance from the tool to its setpoint. Every law has the same setpoints, the "
            "same plant and the same noise. Peak efforts are in N m, or N for the slide.",
            _error_figure(outcomes, colors),
            table,
        ),
        Section("Efforts", "What the motors applied.", _effort_figure(outcomes, colors)),
    ]
    if any(outcome.log and _PAYLOAD in outcome.log.columns for outcome in outcomes.values()):
        text = "The estimate also takes up any error in the mass that the slide lifts."
        sections.append(Section("Estimated load", text, _load_figure(outcomes, colors)))
    return sections


def _error_figure(outcomes: Outcomes, colors: Mapping[str, str]) -> Figure:
    figure = Figure(figsize=(9.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, outcome in outcomes.items():
        plot_curve(axes, outcome.joints.time, outcome.tracking.distance * 1e3, name, colors[name])
    # The laws differ by orders of magnitude, and all start with no error.
    axes.set_yscale("symlog", linthresh=1e-3, linscale=0.3)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="time (s)", ylabel="error (mm)", ylim=(0, 2 * axes.dataLim.y1 + 1e-3))
    axes.legend(**_ABOVE)
    return figure


def _effort_figure(outcomes: Outcomes, colors: Mapping[str, str]) -> Figure:
    robot = next(iter(outcomes.values())).experiment.robot
    figure = Figure(figsize=(9.5, 1.7 * len(robot.chain_order)), layout="constrained")
    column = figure.subplots(len(robot.chain_order), sharex=True)
    for axes, role in zip(column, robot.chain_order, strict=True):
        for name, outcome in outcomes.items():
            if outcome.effort is not None:
                plot_curve(axes, outcome.joints.time, outcome.effort[:, role], name, colors[name])
                axes.lines[-1].set_linewidth(0.8)
        axes.set_ylabel(f"{robot.joints[role].name} ({robot.joints[role].effort_unit})")
    column[0].legend(**_ABOVE)
    column[-1].set_xlabel("time (s)")
    return figure


def _load_figure(outcomes: Outcomes, colors: Mapping[str, str]) -> Figure:
    figure = Figure(figsize=(9.5, 2.6), layout="constrained")
    axes = figure.subplots()
    for name, outcome in outcomes.items():
        if outcome.log and _PAYLOAD in outcome.log.columns:
            plot_curve(axes, outcome.joints.time, outcome.log.columns[_PAYLOAD], name, colors[name])
    axes.update_datalim([(0, 0)])
    axes.set(xlabel="time (s)", ylabel="load (kg)")
    axes.legend(**_ABOVE)
    return figure
