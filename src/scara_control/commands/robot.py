"""What ``scara robot`` does."""

from pathlib import Path

from experiment_io.console import print_facts
from experiment_io.errors import InputError
from experiment_io.results import REPORT_NAME, replacing_files, summary_text
from scara_control.description.loading import load_description
from scara_control.description.starter import starter_yaml
from scara_control.reports.robot_summary import (
    describe_robot,
    joint_table,
    print_table,
    summarise_robot,
)
from scara_control.settings.robot import RobotSettings

_PICTURE_NAME = "workspace.png"


def show_robot(
    file: str | None,
    tool: str | None,
    xacro_args: str | None,
    as_json: bool,
    out: Path | None,
    starter: Path | None,
) -> None:
    if starter and starter.exists():
        raise InputError(
            str(starter), "exists already, and may hold your work; choose another name"
        )
    files = RobotSettings(file, tool, xacro_args)
    description = load_description(files)
    robot, summary = description.robot, summarise_robot(description)
    facts, written = describe_robot(summary), {}
    if starter:
        text = starter_yaml(description, files, starter.parent)
        with replacing_files(starter.parent) as staging:
            (staging / starter.name).write_text(text, encoding="utf-8")
        written["Starter YAML"] = str(starter)
    if out or not as_json:
        from scara_control.reports.workspace import write_robot_report

        out = out or Path("out/robot")
        with replacing_files(out) as staging:
            write_robot_report(robot, facts, staging / REPORT_NAME, staging / _PICTURE_NAME)
        written |= {"Workspace": str(out / _PICTURE_NAME), "Report": str(out / REPORT_NAME)}

    if as_json:
        print(summary_text(summary), end="")
        return
    print_facts(robot.name, facts | written)
    print_table(joint_table(robot))
    if robot.remarks:
        print("\nNotes (the quoted keys belong in a robot YAML, which --starter begins):")
        print(*(f"  - {remark}" for remark in robot.remarks), sep="\n")
