"""The summary and the report of a round of learning."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from experiment_io.charts import COLORS, Chart, Curve
from experiment_io.report import Section, note_facts, render_report
from experiment_io.result import SUMMARY_FORMAT
from scara_control.commissioning.learning.rounds import Round
from scara_control.model.robot import Robot
from scara_control.programs.correction import Correction
from scara_control.reports.tracking import format_length


def summarise_round(result: Round) -> dict[str, Any]:
    correction = result.correction
    largest = np.abs(correction.offset).max(axis=0).tolist()
    return {
        "format": SUMMARY_FORMAT,
        "round": round(correction.history.rounds),
        "rms_path_error_m": result.rms,
        "peak_path_error_m": float(result.distance.max()),
        "uncorrected_rms_path_error_m": correction.history.uncorrected_distance,
        "dropped": result.is_dropped,
        "largest_correction": dict(zip(correction.joint_names, largest, strict=True)),
        "notes": [result.shortfall] * bool(result.shortfall),
    }


def describe_round(robot: Robot, summary: Mapping[str, Any]) -> dict[str, str]:
    rms, first = summary["rms_path_error_m"], summary["uncorrected_rms_path_error_m"]
    verdict = f"round {summary['round']} is learnt; run the program with the new correction"
    if summary["dropped"]:
        verdict = "this run's correction made it worse, so it is dropped for the best one before"
    elif summary["notes"]:
        verdict = f"round {summary['round']} is held back by a limit"
    distance = f"peak {format_length(summary['peak_path_error_m'])}, RMS {format_length(rms)}"
    distance += f" (uncorrected: RMS {format_length(first)})" * (summary["round"] > 1)
    units = {joint.name: joint.unit for joint in robot.joints}
    sizes = (f"{n} {x * 1e3:.2f} m{units[n]}" for n, x in summary["largest_correction"].items())
    return {
        "Result": verdict,
        "Distance from the path": distance,
        "Largest correction": ", ".join(sizes),
    }


def correction_chart(correction: Correction) -> Chart:
    curves = [
        Curve(name, correction.time, 1e3 * values, color)
        for name, values, color in zip(
            correction.joint_names, correction.offset.T, COLORS, strict=False
        )
    ]
    return Chart("correction (mrad, mm)", curves, least_span=0.01)


def round_report(title: str, facts: Mapping[str, str], notes: Sequence[str], result: Round) -> str:
    distance = Chart("distance (µm)", [Curve("", result.time, 1e6 * result.distance)], least_span=1)
    about_run = "How far the logged joints put the tool from the program's path, however late."
    about_correction = "What the next run adds to each joint's setpoints."
    sections = [
        Section("Distance from the path", about_run, charts=[distance]),
        Section("Correction", about_correction, charts=[correction_chart(result.correction)]),
    ]
    return render_report(title, {**facts, **note_facts(notes)}, sections)
