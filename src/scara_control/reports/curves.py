"""The report's plots over time."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiment_io.report import BLUE, GREEN, ORANGE, PURPLE, RED, plot_curve
from scara_control.model.kinematics import Array
from scara_control.planning.planner import Plan
from scara_control.reports.outcome import Outcome
from scara_control.trajectory import Trajectory

_MOST_BANDS, _MOST_NAMED_BANDS = 60, 8
_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "handlelength": 1}
# A limit this many times the peak would flatten the curve, so it is named and not drawn.
_FAR = 10
_SCALES = (("", 1.0), ("m", 1e3), ("µ", 1e6), ("n", 1e9))


def task_figure(plan: Plan, task: Trajectory) -> Figure:
    figure, grid = _grid(plan, task.time, 3, 2, height=6.0, widths=(2, 1))
    for (linear, turning), values, name, per in zip(
        grid,
        task.arrays[1:],
        ("position", "velocity", "acceleration"),
        ("", "/s", "/s²"),
        strict=True,
    ):
        _plot_pose(linear, turning, task.time, values)
        linear.set_ylabel(f"{name} (m{per})")
        turning.set_ylabel(f"yaw (rad{per})")
    _name_bands(grid[0, 0], plan, task.time)
    grid[0, 0].legend(**_BESIDE)
    return figure


def error_figure(plan: Plan, time: Array, error: Array) -> Figure:
    figure, ((linear, turning),) = _grid(plan, time, 1, 2, height=2.6, widths=(2, 1))
    (prefix, scale), (yaw_prefix, yaw_scale) = _scale(error[:, :3]), _scale(error[:, 3])
    _plot_pose(linear, turning, time, error * (scale, scale, scale, yaw_scale))
    linear.set_ylabel(f"error ({prefix}m)")
    turning.set_ylabel(f"yaw error ({yaw_prefix}rad)")
    for axes in (linear, turning):
        # Rounding noise must not be magnified until it looks like an error.
        axes.update_datalim([(0, -1), (0, 1)])
    _name_bands(linear, plan, time)
    linear.legend(**_BESIDE)
    return figure


def joint_figure(outcome: Outcome) -> Figure:
    robot, joints = outcome.experiment.robot, outcome.joints
    figure, grid = _grid(outcome.plan, joints.time, len(robot.chain_order), 3, height=6.6)
    for row, role in zip(grid, robot.chain_order, strict=True):
        joint = robot.joints[role]
        for axes, values, per in zip(row, joints.arrays[1:], ("", "/s", "/s²"), strict=True):
            plot_curve(axes, joints.time, values[:, role], joint.name, BLUE)
            axes.set_ylabel(f"{joint.name} ({joint.unit}{per})")
        _draw_limits(row[0], (joint.lower, joint.upper))
        _draw_limits(row[1], (-joint.speed_limit, joint.speed_limit))
        _draw_limits(row[2], (-joint.acceleration_limit, joint.acceleration_limit))
    for axes, title in zip(grid[0], ("position", "velocity", "acceleration"), strict=True):
        axes.set_title(title)
    return figure


def effort_figure(outcome: Outcome, effort: Array) -> Figure:
    robot, time = outcome.experiment.robot, outcome.joints.time
    figure, grid = _grid(outcome.plan, time, 2, 2, height=4.4)
    for axes, role in zip(grid.flat, robot.chain_order, strict=False):
        joint = robot.joints[role]
        plot_curve(axes, time, effort[:, role], joint.name, BLUE)
        axes.set_ylabel(f"{joint.name} ({joint.effort_unit})")
        if joint.effort_limit < _FAR * np.abs(effort[:, role]).max():
            _draw_limits(axes, (-joint.effort_limit, joint.effort_limit))
        elif math.isfinite(joint.effort_limit):
            axes.set_title(f"limit ±{joint.effort_limit:g}", loc="right", color=RED, fontsize=9)
    grid[1, 1].set_visible(robot.has_wrist)
    grid[0, 1].tick_params(labelbottom=not robot.has_wrist)
    return figure


def _grid(
    plan: Plan, time: Array, rows: int, columns: int, height: float, widths: tuple[int, ...] = ()
) -> tuple[Figure, Any]:
    figure = Figure(figsize=(9.5, height), layout="constrained")
    spacing = {"width_ratios": widths} if widths else {}
    grid = figure.subplots(rows, columns, sharex=True, squeeze=False, gridspec_kw=spacing)
    bands = plan.segments if len(plan.segments) <= _MOST_BANDS else ()
    for axes in grid.flat:
        axes.grid(axis="x", visible=False)
        for index, segment in enumerate(bands):
            color = ("#5b7c99", "#b8a060")[index % 2]
            axes.axvspan(segment.start, segment.end, color=color, alpha=0.13, linewidth=0)
    grid[0, 0].set_xlim(0, time[-1])
    for axes in grid[-1]:
        axes.set_xlabel("time (s)")
    return figure, grid


def _name_bands(axes: Axes, plan: Plan, time: Array) -> None:
    if len(plan.segments) > _MOST_NAMED_BANDS:
        return
    for segment in plan.segments:
        middle = (segment.start + segment.end) / 2
        if middle < time[-1]:
            name = f"to {segment.target.name[:12]}"
            axes.text(middle, 1.02, name, ha="center", transform=axes.get_xaxis_transform())


def _plot_pose(linear: Axes, turning: Axes, time: Array, values: Array) -> None:
    for column, (name, color) in enumerate((("x", BLUE), ("y", ORANGE), ("z", GREEN))):
        plot_curve(linear, time, values[:, column], name, color)
    plot_curve(turning, time, values[:, 3], "yaw", PURPLE)


def _draw_limits(axes: Axes, limits: Iterable[float]) -> None:
    for limit in filter(math.isfinite, limits):
        axes.axhline(limit, color=RED, linestyle="--", linewidth=0.9)
    axes.margins(y=0.08)


def _scale(values: Array) -> tuple[str, float]:
    """Return the metric prefix, and its factor, under which the largest value reads well."""
    largest = np.abs(values).max()
    return next((scale for scale in _SCALES if largest * scale[1] >= 1), _SCALES[-1])
