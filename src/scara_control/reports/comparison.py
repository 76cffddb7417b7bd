"""The files of ``scara compare``: each law's error over time, its figures, and one report."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from experiment_io.charts import COLORS, Chart, Curve
from experiment_io.report import Section, note_facts, render_report
from experiment_io.result import SUMMARY_FORMAT, Contents
from experiment_io.tables import Columns
from scara_control.model.kinematics import Array
from scara_control.reports.in_force import describe_settings, summarise_settings
from scara_control.reports.outcome import Outcome
from scara_control.reports.summary import describe, summarise
from scara_control.reports.tracking import format_length

Outcomes = Mapping[str, Outcome]

_PAYLOAD = "estimate.payload"


def comparison_contents(outcomes: Outcomes) -> Contents:
    summaries = {name: summarise(outcome) for name, outcome in outcomes.items()}
    ranked = sorted(
        summaries, key=lambda n: (bool(summaries[n]["fault"]), summaries[n]["rms_error_m"])
    )
    best = outcomes[ranked[0]]
    task = describe(best, summaries[ranked[0]])
    facts = {"Result": f"{ranked[0]} has the least error"}
    if summaries[ranked[0]]["fault"]:
        facts = {"Stopped early": "the arm faulted under every law"}
    facts |= {label: text for label, text in task.items() if label in ("Program", "Payload")}
    shared = summarise_settings(best.experiment, without=("law", "integral", "ki", "law_gains"))
    facts |= describe_settings(shared)
    facts |= {name: _headline(summaries[name]) for name in ranked}
    warnings = [f"{name}: {text}" for name in ranked for text in summaries[name]["gain_warnings"]]
    facts |= {f"Warning {number}": text for number, text in enumerate(warnings, start=1)}
    title = f"{best.plan.program.name} on {best.experiment.robot.name}, control laws compared"

    def report() -> str:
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


def error_chart(columns: Columns) -> Chart:
    laws = [name for name in columns if name != "t"]
    curves = [
        Curve(name.removeprefix("error."), columns["t"], 1e3 * columns[name], color)
        for name, color in zip(laws, itertools.cycle(COLORS))
    ]
    # The laws differ by orders of magnitude, and all start with no error.
    return Chart("error (mm)", curves, log_floor=1e-4)


def _sections(outcomes: Outcomes, table: list[list[str]]) -> list[Section]:
    colors = dict(zip(outcomes, itertools.cycle(COLORS)))
    robot = next(iter(outcomes.values())).experiment.robot
    efforts = [
        Chart(
            f"{robot.joints[role].name} ({robot.joints[role].effort_unit})",
            [
                Curve(name, outcome.joints.time, outcome.effort[:, role], colors[name], "thin")
                for name, outcome in outcomes.items()
                if outcome.effort is not None
            ],
            least_span=0.01,
        )
        for role in robot.chain_order
    ]
    text = (
        "The distance from the tool to its setpoint. Every law has the same setpoints, the same "
        "plant and the same noise. Peak efforts are in N m, or N for the slide."
    )
    sections = [
        Section("Tracking error", text, table=table, charts=[error_chart(_columns(outcomes))]),
        Section("Efforts", "What the motors applied.", charts=efforts),
    ]
    loads = [
        Curve(name, outcome.joints.time, outcome.log.columns[_PAYLOAD], colors[name])
        for name, outcome in outcomes.items()
        if outcome.log and _PAYLOAD in outcome.log.columns
    ]
    if loads:
        text = "The estimate also takes up any error in the mass that the slide lifts."
        chart = Chart("load (kg)", loads, least_span=0.1)
        sections.append(Section("Estimated load", text, charts=[chart]))
    return sections
