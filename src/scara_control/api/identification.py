"""Masses and friction from a log of positions and efforts."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from experiment_io.charts import Chart
from experiment_io.errors import InputError, RefusedError
from experiment_io.keywords import takes_keywords
from experiment_io.progress import Progress, log_notes, no_progress
from experiment_io.result import Contents, Result
from experiment_io.settings import build_settings, check_number
from experiment_io.text import printable, user_path
from scara_control.api.fitted import ROBOT_NAME, FittedRobot
from scara_control.api.inputs import robot_files
from scara_control.api.keywords import File, LoadOptions
from scara_control.commissioning.identification.fit import Fit, fit_arm
from scara_control.commissioning.identification.recording import read_recording
from scara_control.commissioning.identification.robot_yaml import robot_document, robot_text
from scara_control.commissioning.identification.verdict import check_fit, doubts, outgrown_limits
from scara_control.description.loading import load_description, load_robot
from scara_control.model.robot import Robot
from scara_control.reports import identification as report
from scara_control.settings.robot import LoadSettings, RobotSettings

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from scara_control.api.results import RunResult


class Identification(FittedRobot):
    """A fitted robot. ``summary["parameters"]`` has each value with its interval."""

    SUMMARY_KEY, TABLE_NAME = "held_out_error", None

    _fit: Fit | None = None

    def _charts(self) -> list[Chart]:
        if self._fit is None:
            raise InputError("plot", "a saved identification has its curves in report.html only")
        return report.effort_charts(self._fit.description.robot, self._fit.held_out)[::2]


@takes_keywords(LoadOptions)
def identify(
    log: File | RunResult,
    *,
    validate: File | RunResult | None = None,
    topic: str | None = None,
    smoothing: float | None = None,
    progress: Progress = no_progress,
    **options: Unpack[LoadOptions],
) -> Identification:
    """Fit masses and friction to a ``log``: a CSV file, a bag, or the result of a run.

    The fit is tested on the log ``validate``, or else on a quarter of ``log`` that is held out.
    ``payload`` is the known load during the motion, and ``smoothing`` the filter's width in s.
    """
    if smoothing is not None:
        smoothing = check_number(smoothing, "--smoothing", 0.002, 0.5)
    payload = build_settings(LoadSettings, {"payload": options.get("payload")}, "--payload").payload
    files, given = robot_files(options), options.get("robot")
    description = load_description(files)
    arm = description.robot
    if payload is None:
        payload = (given if isinstance(given, Robot) else arm).masses.payload
    progress("Reading", 0.0)
    sources = [each for each in (log, validate) if each is not None]
    recording, *validation = (
        read_recording(each.columns if isinstance(each, Result) else os.fspath(each), arm, topic)
        for each in sources
    )
    progress("Fitting", 0.3)
    fit = fit_arm(description, recording, payload, smoothing, *validation)
    check_fit(fit, recording.source)
    fitted, notes = _load_fitted(fit, files.xacro_args), doubts(fit)
    log_notes(notes)

    title = f"Identification of {arm.name}"
    rate = f"{recording.time[-1]:.3g} s at {1 / recording.period:.4g} Hz"
    summary = report.summarise_fit(fit, notes)
    error = summary["held_out_error"]
    facts = {
        "Result": "fitted, but not tested"
        if error is None
        else f"fitted; it predicts efforts that it has not seen to {error:.2%}",
        "Log": f"{recording.source} ({recording.origin}), {rate}",
        "Held out": validation[0].source if validation else "a quarter, in three stretches",
        "Filter": f"{fit.smoothing:.3g} s wide",
        **report.describe_fit(fit),
    }
    inputs = [files.robot, *(each.source for each in (recording, *validation))]
    comments = _comments(fit, recording.source, notes)
    contents = Contents(
        title,
        summary,
        facts,
        files=lambda: {
            ROBOT_NAME: _robot_file(fit, files.xacro_args, result.folder or Path(), comments)
        },
        report=lambda: report.identification_report(title, fit, facts, notes),
        tables=[report.parameter_table(fit)],
        inputs=[user_path(name).absolute() for name in inputs if name],
    )
    result = Identification(lambda: contents)
    result.robot, result._fit = fitted, fit
    return result


def _robot_file(fit: Fit, xacro_args: str | None, folder: Path, comments: list[str]) -> str:
    document = robot_document(fit.description, fit.table, xacro_args, folder)
    for name, effort in outgrown_limits(fit).items():
        document["joints"][name]["effort"] = effort
    return robot_text(document, comments)


def _comments(fit: Fit, source: str, notes: list[str]) -> list[str]:
    return [
        f"Written by `scara identify` from {printable(source)}.",
        f"Load: {report.describe_load(fit)}.",
        "Efforts show only combinations of the numbers below, which summary.json lists. These "
        "links and rotors are one possible arm with those combinations, so change none alone.",
        *(f"Note: {note}." for note in notes),
    ]


def _load_fitted(fit: Fit, xacro_args: str | None) -> Robot:
    """Load the result as every other command will."""
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, ROBOT_NAME)
        path.write_text(_robot_file(fit, xacro_args, path.parent, []), encoding="utf-8")
        robot = load_robot(RobotSettings(str(path)))
    if robot.problems:
        raise RefusedError(f"the fitted robot could not be used: {'. '.join(robot.problems)}")
    return robot
