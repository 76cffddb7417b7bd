"""Make an arm ring, and find from the log at which frequencies it does."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from experiment_io.charts import Chart
from experiment_io.errors import InputError, LimitError, suggest
from experiment_io.keywords import takes_keywords
from experiment_io.progress import Progress, log_notes, no_progress
from experiment_io.result import Contents, Result
from experiment_io.settings import check_number
from experiment_io.text import printable, user_path
from scara_control.api.excitation import PROGRAM_NAME, Excitation
from scara_control.api.fitted import ROBOT_NAME, FittedRobot
from scara_control.api.inputs import input_files, joint_vector, load_experiment
from scara_control.api.keywords import CellOptions, File, LoadOptions
from scara_control.commissioning.calibration.robot_yaml import whole_document
from scara_control.commissioning.identification.robot_yaml import robot_text
from scara_control.commissioning.resonance.analysis import SIGNALS, analyse
from scara_control.commissioning.resonance.modes import spectrum
from scara_control.commissioning.resonance.taps import taps_text
from scara_control.description.loading import Description, load_description, load_robot
from scara_control.execution.motion import prepare_motion
from scara_control.model.kinematics import padded
from scara_control.programs.program import parse_program
from scara_control.reports import resonance as report
from scara_control.reports.tracking import format_length
from scara_control.settings.robot import RobotSettings

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from scara_control.api.results import RunResult

_WEAKER, _WEAKEST = 0.8, 0.01


class Resonances(FittedRobot):
    """An arm's resonances, in ``summary["resonances"]``. ``columns`` has the spectrum."""

    SUMMARY_KEY, TABLE_NAME = "resonances", "spectrum.csv"

    def _charts(self) -> list[Chart]:
        return [report.spectrum_chart(self.columns, self.summary)]


@takes_keywords(CellOptions)
def tap(
    *,
    at: ArrayLike | None = None,
    strength: float = 1.0,
    progress: Progress = no_progress,
    **options: Unpack[CellOptions],
) -> Excitation:
    """Make a program of small quick moves and pauses, whose log `resonance` can read.

    ``at`` is the joints' pose, from base to tool; by default the elbow is square and the others are
    in the middle. ``strength`` scales the moves. They are made weaker until they keep every limit.
    """
    strength, experiment = check_number(strength, "--strength", 0.05, 4), load_experiment(options)
    robot = experiment.robot
    pose = robot.home if at is None else padded(joint_vector(robot, at, "--at"))
    while True:
        text = taps_text(robot, pose, strength)
        try:
            motion = prepare_motion(experiment, parse_program(text, PROGRAM_NAME), progress)
            break
        except LimitError:
            if (strength := strength * _WEAKER) < _WEAKEST:
                raise
    time, poses, _, acceleration = motion.plan.task.arrays
    reach = float(np.linalg.norm(poses[:, :3] - poses[0, :3], axis=1).max())
    hardest = float(np.linalg.norm(acceleration[:, :3], axis=1).max())
    facts = {
        "Motion": f"{time[-1]:.3g} s of taps that move the tool by up to {format_length(reach)}, "
        f"at up to {hardest:.2g} m/s²",
        "Tool": "at x {:.3f}, y {:.3f}, z {:.3f} m".format(*poses[0]),
    }
    summary = {"robot": robot.name, "duration_s": float(time[-1]), "strength": strength}
    positions = {robot.joints[j].name: motion.joints.position[:, j] for j in robot.chain_order}
    contents = Contents(
        f"Taps for {robot.name}",
        summary,
        facts,
        {"t": time, **positions},
        lambda: {PROGRAM_NAME: text},
        inputs=input_files(experiment),
    )
    result = Excitation(lambda: contents)
    result.program = motion.plan.program
    return result


@takes_keywords(LoadOptions)
def resonance(
    log: File | RunResult,
    *,
    signal: str | None = None,
    topic: str | None = None,
    at: ArrayLike | None = None,
    progress: Progress = no_progress,
    **options: Unpack[LoadOptions],
) -> Resonances:
    """Find frequencies, damping and springs in a ``log``: a CSV file, a bag, or a run's result.

    ``signal`` is "acceleration", "effort" or "position"; by default the first that the log has.
    ``at`` is the pose that was given to `tap`, which is needed only if the log has no joints.
    """
    if signal is not None and signal not in SIGNALS:
        raise InputError("--signal", f"there is no '{signal}'; {suggest(signal, SIGNALS)}")
    experiment = load_experiment(options)
    robot, files, payload = experiment.robot, experiment.files, experiment.payload
    pose = None if at is None else joint_vector(robot, at, "--at")
    progress("Fitting", 0.0)
    source = log.columns if isinstance(log, Result) else os.fspath(log)
    found = analyse(source, robot, payload, signal, topic, pose)
    summary = report.summarise_resonances(robot, payload, found)
    facts, title = report.describe_resonances(summary, found), f"Resonances of {robot.name}"
    log_notes(summary["notes"])
    frequency, amplitude = spectrum(found.ring_downs)
    curves = {
        "frequency": frequency,
        "amplitude": amplitude,
        "residual": spectrum(found.residuals)[1],
    }
    columns = {name: values[frequency >= 1] for name, values in curves.items()}
    description = load_description(files)
    comments = [
        f"Written by `scara resonance` from {printable(found.signal.source)}.",
        f"The resonances are those at {printable(facts['Pose'])}.",
    ]

    def robot_file(folder: Path) -> str:
        return robot_text(_document(description, files.xacro_args, folder, summary), comments)

    contents = Contents(
        title,
        summary,
        facts,
        columns,
        files=lambda: {ROBOT_NAME: robot_file(result.folder or Path())},
        report=lambda: report.resonance_report(
            title, facts, summary["notes"], report.spectrum_chart(columns, summary), found
        ),
        inputs=[*input_files(experiment), *_log_files(found.signal.source)],
    )
    result = Resonances(lambda: contents)
    with tempfile.TemporaryDirectory() as name:
        Path(name, ROBOT_NAME).write_text(robot_file(Path(name)), encoding="utf-8")
        result.robot = load_robot(RobotSettings(str(Path(name, ROBOT_NAME))))
    return result


def _log_files(source: str) -> list[Path]:
    path = user_path(source).absolute()
    return [path, *(path.iterdir() if path.is_dir() else ())]


def _document(
    description: Description, xacro_args: str | None, folder: Path, summary: dict[str, Any]
) -> dict[str, Any]:
    document = whole_document(description, xacro_args, folder)
    for name, spring in summary["springs"].items():
        document.setdefault("joints", {}).setdefault(name, {}).update(spring)
    return document | {key: summary[key] for key in ("resonances", "shaping")}
