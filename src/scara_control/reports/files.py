"""Write a command's table, summary and report (docs/programs.md)."""

from pathlib import Path

from experiment_io.results import Columns, write_results
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot
from scara_control.reports.outcome import Outcome
from scara_control.reports.page import render_page
from scara_control.reports.summary import describe, summarise


def write_files(folder: Path, outcome: Outcome) -> dict[str, str]:
    """Write the three files, and return the headline figures as labelled lines."""
    summary = summarise(outcome)
    facts = describe(outcome, summary)
    name = "plan.csv" if outcome.log is None else "log.csv"
    write_results(folder, name, _columns(outcome), summary, render_page(outcome, facts))
    return facts


def _columns(outcome: Outcome) -> Columns:
    robot, task, joints, log = outcome.experiment.robot, outcome.task, outcome.joints, outcome.log
    if log is None:
        poses = {"{}": task.position, "v{}": task.velocity, "a{}": task.acceleration}
        states = {"q": joints.position, "v": joints.velocity, "a": joints.acceleration}
    else:
        poses = {"{}_d": task.position, "{}": outcome.tracking.pose}
        states = {"q_d": joints.position, "q": log.position, "v": log.velocity}
    columns = {"t": joints.time}
    for pattern, values in poses.items():
        columns |= dict(zip(map(pattern.format, ("x", "y", "z", "yaw")), values.T, strict=True))
    if outcome.effort is not None:
        states["tau"] = outcome.effort
    for prefix, values in states.items():
        columns |= _joint_columns(robot, prefix, values)
    return columns | (log.columns if log else {})


def _joint_columns(robot: Robot, prefix: str, values: Array) -> Columns:
    return {f"{prefix}.{robot.joints[role].name}": values[:, role] for role in robot.chain_order}
