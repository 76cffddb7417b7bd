"""The summary and the report of ``scara identify``."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from experiment_io.charts import ORANGE, Chart, Curve
from experiment_io.report import Section, note_facts, render_report
from scara_control.commissioning.identification.fit import Comparison, Finding, Fit
from scara_control.model.robot import Robot

IDENTIFICATION_FORMAT = 1


def summarise_fit(fit: Fit, notes: Sequence[str]) -> dict[str, Any]:
    """What is not known is null."""
    robot = fit.description.robot
    tested = [
        fraction for fraction in fit.held_out.relative_errors.tolist() if math.isfinite(fraction)
    ]
    return {
        "format": IDENTIFICATION_FORMAT,
        "robot": robot.name,
        "payload_kg": fit.payload,
        "effort_shift_s": fit.delay,
        "held_out_error": max(tested, default=None),
        "joints": {
            robot.joints[role].name: {
                "fitted_error": _known(fit.fitted.relative_errors[role]),
                "held_out_error": _known(fit.held_out.relative_errors[role]),
                "held_out_rms": _known(fit.held_out.errors[role]),
            }
            for role in robot.chain_order
        },
        "parameters": {
            finding.parameter.name: {
                "value": finding.value,
                "unit": finding.parameter.unit,
                "interval_95": finding.interval if finding.determined else None,
            }
            for finding in fit.findings
        },
        "undetermined": [f.parameter.name for f in fit.findings if not f.determined],
        "notes": list(notes),
    }


def describe_fit(fit: Fit) -> dict[str, str]:
    robot = fit.description.robot
    determined = sum(finding.determined for finding in fit.findings)
    return {
        "Load": describe_load(fit),
        "Parameters": f"{determined} of {len(fit.findings)} determined",
        "Shift": f"efforts fit best {fit.delay * 1e3:.1f} ms after they were logged",
        "Error, fitted": _errors_text(robot, fit.fitted),
        "Error, held out": _errors_text(robot, fit.held_out),
    }


def describe_load(fit: Fit) -> str:
    if fit.payload:
        return f"{fit.payload:g} kg during the log, which is not counted as part of the arm"
    return "none was declared, so whatever the tool held counts as part of the arm"


def parameter_table(fit: Fit) -> list[list[str]]:
    rows = [[f.parameter.name, *_digits(f), f.parameter.unit] for f in fit.findings]
    return [["Parameter", "Value", "95% interval", "Unit"], *rows]


def identification_report(
    title: str, fit: Fit, facts: Mapping[str, str], notes: Sequence[str]
) -> str:
    robot = fit.description.robot
    sections = [
        Section(
            "Efforts that were not fitted",
            "The model's prediction from the logged positions alone, and the logged efforts, "
            "both smoothed alike. Samples are left out while a joint rests or turns round, "
            "since friction then takes any value, and around gaps in the log.",
            charts=effort_charts(robot, fit.held_out),
            columns=2,
        ),
        Section(
            "Parameters",
            "These combinations, of the arm with its load, are all that efforts can show. The "
            "inertias are the constant part of the mass matrix, rotors included. The moments "
            "are about the elbow and the wrist, and give the part that varies. The intervals "
            "cover noise, but not an error in the efforts' scale or in the geometry.",
            table=parameter_table(fit),
        ),
        Section(
            "Efforts that were fitted",
            "An error that follows the motion, and does not look like noise, is something "
            "that the model lacks.",
            charts=effort_charts(robot, fit.fitted),
            columns=2,
        ),
    ]
    return render_report(title, {**facts, **note_facts(notes)}, sections)


def effort_charts(robot: Robot, comparison: Comparison) -> list[Chart]:
    """Return for each joint a chart of both efforts, and one of their difference."""
    valid, charts = comparison.equations.valid, []
    used = np.flatnonzero(valid.any(axis=1))
    rows = slice(used[0], used[-1] + 1) if len(used) else slice(None)
    time = comparison.equations.time[rows]
    for role in robot.chain_order:
        joint, whole = robot.joints[role], comparison.logged[rows, role]
        logged, predicted = (
            np.where(valid[rows, role], efforts[rows, role], np.nan)
            for efforts in (comparison.logged, comparison.predicted)
        )
        curves = [
            Curve("not compared", time, whole, "#c5cbd3", "thin"),
            Curve("logged", time, logged, ORANGE, "thick"),
            Curve("model", time, predicted, style="thin"),
        ]
        error = [Curve("", time, predicted - logged, style="thin")]
        charts.append(Chart(f"{joint.name} ({joint.effort_unit})", curves))
        charts.append(Chart(f"model − logged ({joint.effort_unit})", error, least_span=1e-3))
    return charts


def _errors_text(robot: Robot, comparison: Comparison) -> str:
    fractions = [
        (robot.joints[role].name, comparison.relative_errors[role]) for role in robot.chain_order
    ]
    words = (f"{name} {'at rest' if math.isnan(x) else f'{x:.2%}'}" for name, x in fractions)
    return f"{', '.join(words)} (RMS, of the joint's effort)"


def _digits(finding: Finding) -> tuple[str, str]:
    """Return the value and its interval, to the second digit of the interval."""
    if not finding.determined:
        return f"({finding.value:.2g})", "undetermined"
    decimals = min(max(1 - math.floor(math.log10(finding.interval)), 0), 9)
    return (
        f"{round(finding.value, decimals) + 0.0:.{decimals}f}",
        f"± {finding.interval:.{decimals}f}",
    )


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
