"""Link lengths, joint zeros and the tool's offset from touches of points."""

from __future__ import annotations

import csv
import io
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from experiment_io.charts import Chart
from experiment_io.errors import InputError
from experiment_io.keywords import takes_keywords
from experiment_io.progress import log_notes
from experiment_io.result import Contents
from experiment_io.text import printable, read_text, user_path
from scara_control.api.fitted import ROBOT_NAME, FittedRobot
from scara_control.api.inputs import robot_files
from scara_control.api.keywords import File, RobotOptions
from scara_control.commissioning.calibration.fit import fit_geometry
from scara_control.commissioning.calibration.robot_yaml import robot_document
from scara_control.commissioning.calibration.touches import parse_touches
from scara_control.commissioning.identification.robot_yaml import robot_text
from scara_control.description.loading import load_description, load_robot
from scara_control.reports import calibration as report
from scara_control.settings.robot import RobotSettings

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Calibration(FittedRobot):
    """A calibrated robot. ``columns`` has each touch's error before, after and held out, in m."""

    SUMMARY_KEY, TABLE_NAME = "error_held_out_m", "errors.csv"

    def _charts(self) -> list[Chart]:
        return [report.error_chart(self.columns)]


@takes_keywords(RobotOptions)
def calibrate(table: File | Mapping[str, Any], **options: Unpack[RobotOptions]) -> Calibration:
    """Fit link lengths, joint zeros and the tool's offset to touches of points.

    ``table`` is a CSV file, or its columns by name: ``q.J`` for each joint, and the measured ``x``,
    ``y`` and ``z``. Touches of a point that was not measured have its name in ``point`` instead.
    """
    files = robot_files(options)
    description = load_description(files)
    path = None if isinstance(table, Mapping) else user_path(table)
    text = _as_text(table) if isinstance(table, Mapping) else read_text(user_path(table))
    arm = description.robot
    touches = parse_touches(text, str(path or "the table"), arm)
    fit = fit_geometry(arm.geometry, touches)
    summary = report.summarise_calibration(arm, fit)
    facts, changes = report.describe_calibration(summary, fit), report.change_table(summary)
    notes = []
    if "base_x" in summary["parameters"]:
        notes.append("the base was moved too, because the points' origin is not the root frame's")
    if np.nanmean(np.r_[fit.held_out, 0.0] ** 2) > np.mean(fit.before**2):
        notes.append(
            "the held-out error is no smaller than before, so keep the robot file you have"
        )
    log_notes(notes)
    comments = [
        f"Written by `scara calibrate` from {printable(touches.source)}.",
        *(f"{label}: {line}." for label, line in facts.items()),
    ]

    def robot_file(folder: Path) -> str:
        document = robot_document(description, fit.geometry, files.xacro_args, folder)
        return robot_text(document, comments)

    title = f"Calibration of {arm.name}"
    errors = {"error_before": fit.before, "error_after": fit.after, "error_held_out": fit.held_out}
    columns = {"touch": np.arange(1.0, len(fit.before) + 1), **errors}
    contents = Contents(
        title,
        summary | {"notes": notes},
        facts,
        columns,
        files=lambda: {ROBOT_NAME: robot_file(result.folder or Path())},
        report=lambda: report.calibration_report(title, facts, notes, columns, changes),
        tables=[changes],
        inputs=[user_path(name).absolute() for name in (files.robot, path) if name],
    )
    result = Calibration(lambda: contents)
    with tempfile.TemporaryDirectory() as name:
        Path(name, ROBOT_NAME).write_text(robot_file(Path(name)), encoding="utf-8")
        result.robot = load_robot(RobotSettings(str(Path(name, ROBOT_NAME))))
    return result


def _as_text(columns: Mapping[str, Any]) -> str:
    """None and NaN are empty cells."""
    text = io.StringIO()
    try:
        rows = list(zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True))
    except (TypeError, ValueError):
        raise InputError("the table", "needs columns of the same length") from None
    csv.writer(text).writerows([columns, *([c if c == c else None for c in row] for row in rows)])
    return text.getvalue()
