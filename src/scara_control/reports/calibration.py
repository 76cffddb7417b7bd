"""The summary and the report of ``scara calibrate``."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from experiment_io.charts import BLUE, GREEN, ORANGE, Chart, Curve
from experiment_io.report import Section, note_facts, render_report
from experiment_io.result import SUMMARY_FORMAT
from scara_control.commissioning.calibration.fit import Calibration
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot


def summarise_calibration(robot: Robot, fit: Calibration) -> dict[str, Any]:
    """What is not known is null. A zero's change is what is added to the joint's reading."""
    g, parameters = robot.geometry, {}
    signs = {
        "shoulder_zero": g.shoulder_sign,
        "elbow_zero": g.elbow_sign,
        "wrist_zero": g.wrist_sign,
    }
    for parameter, interval in fit.intervals.items():
        change = getattr(fit.geometry, parameter.field) - getattr(g, parameter.field)
        parameters[parameter.name] = {
            "change": change * signs.get(parameter.name, 1.0),
            "unit": parameter.unit,
            "interval_95": interval if math.isfinite(interval) else None,
        }
    return {
        "format": SUMMARY_FORMAT,
        "robot": robot.name,
        "touches": len(fit.before),
        "error_before_m": _figures(fit.before),
        "error_after_m": _figures(fit.after),
        "error_held_out_m": _figures(fit.held_out),
        "parameters": parameters,
        "undetermined": [parameter.name for parameter in fit.undetermined],
    }


def describe_calibration(summary: Mapping[str, Any], fit: Calibration) -> dict[str, str]:
    def error(kind: str) -> str:
        figures = summary[f"error_{kind}_m"]
        if figures is None:
            return "unknown, because every touch is needed for the fit; add more"
        return f"RMS {figures['rms'] * 1e3:.3f} mm, largest {figures['max'] * 1e3:.3f} mm"

    facts = {
        "Result": f"{len(fit.intervals)} parameters fitted to {summary['touches']} touches",
        "Error before": error("before"),
        "Error after": error("after"),
        "Error, held out": error("held_out"),
    }
    by_remedy: dict[str, list[str]] = {}
    for parameter in fit.undetermined:
        by_remedy.setdefault(parameter.remedy, []).append(parameter.name)
    if by_remedy:
        listed = (f"{', '.join(names)} ({remedy})" for remedy, names in by_remedy.items())
        facts["Not determined"] = "; ".join(listed)
    return facts


def change_table(summary: Mapping[str, Any]) -> list[list[str]]:
    rows = [["Parameter", "Change", "95% interval", "Unit"]]
    for name, found in summary["parameters"].items():
        scale, unit = (1e3, "mm") if found["unit"] == "m" else (math.degrees(1), "deg")
        interval = found["interval_95"]
        width = "unknown" if interval is None else f"± {interval * scale:.4f}"
        rows.append([name, f"{found['change'] * scale:+.4f}", width, unit])
    return rows


def error_chart(columns: Mapping[str, Array]) -> Chart:
    kinds = (("before", ORANGE), ("after", BLUE), ("held_out", GREEN))
    curves = [
        Curve(
            kind.replace("_", " "), columns["touch"], columns[f"error_{kind}"] * 1e3, color, "dots"
        )
        for kind, color in kinds
    ]
    return Chart("error (mm)", curves, x_label="touch", log_floor=1e-4)


def calibration_report(
    title: str,
    facts: Mapping[str, str],
    notes: Sequence[str],
    columns: Mapping[str, Array],
    table: Sequence[Sequence[str]],
) -> str:
    sections = [
        Section(
            "Errors",
            "How far the robot file puts the tool from each touched point. A held-out error comes "
            "from a fit to the other touches, so it is what to expect at a new point.",
            charts=[error_chart(columns)],
        ),
        Section(
            "Changes",
            "A zero's change is added to that joint's reading. The intervals cover the scatter of "
            "the touches, but not an error that all measured points share.",
            table=table,
        ),
    ]
    return render_report(title, {**facts, **note_facts(notes)}, sections)


def _figures(errors: Array) -> dict[str, float] | None:
    known = errors[np.isfinite(errors)]
    if not len(known):
        return None
    return {"rms": float(np.sqrt(np.mean(known**2))), "max": float(known.max())}
