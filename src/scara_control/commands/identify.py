"""What ``scara identify`` does."""

import tempfile
from pathlib import Path

from experiment_io.console import print_facts, print_notes, progress_display
from experiment_io.errors import InputError, RefusedError
from experiment_io.results import (
    REPORT_NAME,
    SUMMARY_NAME,
    check_writable,
    replacing_files,
    summary_text,
)
from experiment_io.settings import build_settings
from experiment_io.text import printable, user_path
from scara_control.commissioning.identification.fit import Fit, fit_arm
from scara_control.commissioning.identification.recording import read_recording
from scara_control.commissioning.identification.robot_yaml import robot_document, robot_text
from scara_control.commissioning.identification.verdict import check_fit, doubts, outgrown_limits
from scara_control.description.loading import load_description, load_robot
from scara_control.reports import identification as report
from scara_control.reports.robot_summary import print_table
from scara_control.settings.robot import LoadSettings, RobotSettings

ROBOT_NAME = "robot.yaml"


def identify(
    log: str,
    out: Path,
    robot: str | None,
    tool: str | None,
    xacro_args: str | None,
    payload: float | None,
    validate: str | None,
    topic: str | None,
    smoothing: float,
) -> None:
    check_writable(out)
    build_settings(LoadSettings, {"payload": payload}, "--payload")
    if robot and user_path(robot).resolve() == (out / ROBOT_NAME).resolve():
        raise InputError("--out", f"the result would replace {robot}; choose another folder")
    description = load_description(RobotSettings(robot, tool, xacro_args))
    arm = description.robot
    with progress_display() as progress:
        progress("Reading", 0.0)
        recording = read_recording(log, arm, topic)
        validation = read_recording(validate, arm, topic) if validate else None
        progress("Fitting", 0.3)
        load = arm.masses.payload if payload is None else payload
        fit = fit_arm(description, recording, load, smoothing, validation)
        check_fit(fit, recording.source)

        progress("Writing the report", 0.7)
        title, notes = f"Identification of {arm.name}", doubts(fit)
        rate = f"{recording.time[-1]:.3g} s at {1 / recording.period:.4g} Hz"
        facts = {
            "Log": f"{recording.source} ({recording.origin}), {rate}",
            "Held out": validation.source if validation else "a quarter, in three stretches",
            **report.describe_fit(fit),
        }
        _check_usable(fit, xacro_args)
        files = {
            ROBOT_NAME: _robot_file(fit, xacro_args, out, _comments(fit, recording.source, notes)),
            SUMMARY_NAME: summary_text(report.summarise_fit(fit, notes)),
            REPORT_NAME: report.identification_report(title, fit, facts, notes),
        }
        with replacing_files(out) as staging:
            for name, text in files.items():
                (staging / name).write_text(text, encoding="utf-8")
    print_facts(title, facts | {"Robot": str(out / ROBOT_NAME), "Report": str(out / REPORT_NAME)})
    print_table(report.parameter_table(fit))
    print_notes(notes)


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


def _check_usable(fit: Fit, xacro_args: str | None) -> None:
    """Load the result as every other command will."""
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, ROBOT_NAME)
        path.write_text(_robot_file(fit, xacro_args, path.parent, []), encoding="utf-8")
        problems = load_robot(RobotSettings(str(path))).problems
    if problems:
        raise RefusedError(f"the fitted robot could not be used: {'. '.join(problems)}")
