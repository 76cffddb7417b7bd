"""Load a robot, and say what was understood of it."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from experiment_io.errors import InputError
from experiment_io.progress import log_notes
from experiment_io.result import Contents, Result
from experiment_io.settings import build_settings
from experiment_io.text import user_path
from scara_control.api.inputs import robot_files
from scara_control.api.keywords import File
from scara_control.description.loading import Description, load_description
from scara_control.description.starter import starter_yaml
from scara_control.model.robot import Robot
from scara_control.reports.robot_summary import describe_robot, joint_table, summarise_robot
from scara_control.settings.robot import LoadSettings, RobotSettings

if TYPE_CHECKING:
    from experiment_io.plots import Figure

_PICTURE_NAME = "workspace.png"


def load_robot(
    file: File | None = None,
    *,
    tool: str | None = None,
    xacro_args: str | Mapping[str, object] | None = None,
    payload: float | None = None,
) -> Robot:
    """Read a URDF, a xacro file or a robot YAML. Without a ``file``, return the course robot.

    ``tool`` is the link that follows the path. ``payload`` is the load in kg, in place of the
    file's.
    """
    payload = build_settings(LoadSettings, {"payload": payload}, "payload").payload
    files = robot_files({"robot": file, "tool": tool, "xacro_args": xacro_args})
    robot = load_description(files).robot
    log_notes(robot.remarks)
    return robot if payload is None else robot.carrying(payload)


class RobotReport(Result):
    """What was understood of a robot, and what is missing. It saves a report and a picture."""

    TABLE_NAME, FILE_NAMES, HAS_SUMMARY_FILE = None, (_PICTURE_NAME,), False
    ANNOUNCED = MappingProxyType({"Workspace": _PICTURE_NAME})

    _description: Description

    @property
    def robot(self) -> Robot:
        """The robot itself."""
        return self._description.robot

    def plot(self) -> Figure:
        """Draw the workspace."""
        from experiment_io.plots import new_plot, report_style
        from scara_control.reports.workspace import draw_workspace

        with report_style():
            return draw_workspace(new_plot("", 5.4), self.robot)

    def write_starter(self, file: File) -> None:
        """Write a robot YAML to fill in. An existing file is never replaced."""
        path = user_path(file)
        files = RobotSettings(*self.robot.source)
        text = starter_yaml(self._description, files, path.parent)
        if path.exists() or path.is_symlink():
            raise InputError(
                str(path), "exists already, and may hold your work; choose another name"
            )
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(str(path), f"cannot be written: {error.strerror}") from None


def inspect_robot(
    file: File | Robot | None = None,
    *,
    tool: str | None = None,
    xacro_args: str | Mapping[str, object] | None = None,
) -> RobotReport:
    """Say what was understood of a robot, as ``scara robot`` does."""
    files = robot_files({"robot": file, "tool": tool, "xacro_args": xacro_args})
    description = load_description(files)
    robot, summary = description.robot, summarise_robot(description)
    facts, tables = describe_robot(summary), [joint_table(robot)]

    def picture() -> dict[str, bytes]:
        from scara_control.reports.workspace import workspace_picture

        return {_PICTURE_NAME: workspace_picture(robot)}

    def report() -> str:
        from scara_control.reports.workspace import robot_report

        return robot_report(robot, facts)

    contents = Contents(robot.name, summary, facts, files=picture, report=report, tables=tables)
    result = RobotReport(lambda: contents)
    result._description = description
    return result
