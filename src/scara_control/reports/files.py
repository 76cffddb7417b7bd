"""The table, summary, report, view and bag of a plan or a run (docs/results.md)."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from experiment_io.bags import write_bag
from experiment_io.result import Contents
from experiment_io.tables import Columns
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot
from scara_control.reports.outcome import Outcome
from scara_control.reports.stage import describe_stage
from scara_control.reports.summary import describe, summarise


def motion_contents(outcome: Outcome, more_facts: Mapping[str, str]) -> Contents:
    summary, columns = summarise(outcome), _columns(outcome)
    facts = describe(outcome, summary) | dict(more_facts)

    def view() -> dict[str, str]:
        table = "plan.csv" if outcome.log is None else "log.csv"
        experiment, plan = outcome.experiment, outcome.plan
        parts = outcome.log.parts if outcome.log else ()
        return describe_stage(
            experiment, outcome.planned_task, outcome.joints, table, plan.program, parts
        ).files()

    def report() -> str:
        from scara_control.reports.page import render_page

        return render_page(outcome, facts)

    def bag(folder: Path) -> None:
        _write_bag(folder, outcome.experiment.robot, columns)

    return Contents(
        outcome.title, summary, facts, columns, view, report, bag if outcome.log else None
    )


def _write_bag(bag: Path, robot: Robot, columns: Columns) -> None:
    """A bag holds what the topics would: measured positions and commanded efforts."""
    names = robot.role_names

    def per_joint(*prefixes: str) -> Array:
        prefix = next(prefix for prefix in prefixes if f"{prefix}.{names[0]}" in columns)
        return np.column_stack([columns[f"{prefix}.{name}"] for name in names])

    effort = per_joint("tau_cmd", "tau") if f"tau.{names[0]}" in columns else None
    position, velocity = per_joint("q_meas", "q"), per_joint("v")
    imu = np.column_stack([columns[f"imu.{a}"] for a in "xyz"]) if "imu.x" in columns else None
    write_bag(bag, "scara", names, columns["t"], position, velocity, effort, robot.urdf, imu)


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
