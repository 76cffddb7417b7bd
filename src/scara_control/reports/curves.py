"""The report's plots over time."""

import math
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiment_io.report import BLUE, GREEN, ORANGE, PURPLE, RED, plot_curve
from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory
from scara_control.reports.frames import BESIDE, name_bands, show_time, time_grid
from scara_control.reports.outcome import Outcome
from scara_control.reports.schedule import Schedule
from scara_control.reports.usage import NONE, Usage

# A constant must not be magnified until its rounding noise fills the plot.
_DECIMALS = 6
_MOST_STRIP_ROWS = 4000
# A limit this many times the peak would flatten the curve, so it is named and not drawn.
_FAR = 10
_SCALES = (("", 1.0), ("m", 1e3), ("µ", 1e6), ("n", 1e9))


def task_figure(schedule: Schedule, task: Trajectory) -> Figure:
    figure, grid = time_grid(schedule, task.time, (3, 2), 6.0, widths=(2, 1), legend=0.5)
    for (linear, turning), values, name, per in zip(
        grid,
        task.arrays[1:],
        ("position", "velocity", "acceleration"),
        ("", "/s", "/s²"),
        strict=True,
    ):
        _plot_pose(linear, turning, task.time, values.round(_DECIMALS))
        linear.set_ylabel(f"{name} (m{per})")
        turning.set_ylabel(f"yaw (rad{per})")
    name_bands(grid[0, 0], schedule, task.time)
    grid[0, 0].legend(**BESIDE)
    return figure


def error_figure(schedule: Schedule, time: Array, error: Array) -> Figure:
    figure, ((linear, turning),) = time_grid(schedule, time, (1, 2), 2.6, widths=(2, 1), legend=0.5)
    (prefix, scale), (yaw_prefix, yaw_scale) = _scale(error[:, :3]), _scale(error[:, 3])
    _plot_pose(linear, turning, time, error * (scale, scale, scale, yaw_scale))
    linear.set_ylabel(f"error ({prefix}m)")
    turning.set_ylabel(f"yaw error ({yaw_prefix}rad)")
    for axes in (linear, turning):
        # Rounding noise must not be magnified until it looks like an error.
        axes.update_datalim([(0, -1), (0, 1)])
    name_bands(linear, schedule, time)
    linear.legend(**BESIDE)
    return figure


def joint_figure(outcome: Outcome) -> Figure:
    robot, joints = outcome.experiment.robot, outcome.joints
    figure, grid = time_grid(outcome.schedule, joints.time, (len(robot.chain_order), 3), 6.6)
    for row, role in zip(grid, robot.chain_order, strict=True):
        joint = robot.joints[role]
        for axes, values, per in zip(row, joints.arrays[1:], ("", "/s", "/s²"), strict=True):
            plot_curve(axes, joints.time, values[:, role].round(_DECIMALS), joint.name, BLUE)
            axes.set_ylabel(f"{joint.name} ({joint.unit}{per})")
        _draw_limits(row[0], (joint.lower, joint.upper))
        _draw_limits(row[1], (-joint.speed_limit, joint.speed_limit))
        _draw_limits(row[2], (-joint.acceleration_limit, joint.acceleration_limit))
    for axes, title in zip(grid[0], ("position", "velocity", "acceleration"), strict=True):
        axes.set_title(title, y=1.0)
    return figure


def effort_figure(outcome: Outcome, effort: Array) -> Figure:
    robot, time = outcome.experiment.robot, outcome.joints.time
    figure, grid = time_grid(outcome.schedule, time, (2, 2), 4.4)
    for axes, role in zip(grid.flat, robot.chain_order, strict=False):
        joint = robot.joints[role]
        plot_curve(axes, time, effort[:, role], joint.name, BLUE)
        axes.set_ylabel(f"{joint.name} ({joint.effort_unit})")
        if joint.effort_limit < _FAR * np.abs(effort[:, role]).max():
            _draw_limits(axes, (-joint.effort_limit, joint.effort_limit))
        elif math.isfinite(joint.effort_limit):
            axes.set_title(f"limit ±{joint.effort_limit:g}", loc="right", color=RED, size=9, y=1)
    grid[1, 1].set_visible(robot.has_wrist)
    if not robot.has_wrist:
        show_time(grid[0, 1])
    return figure


def usage_figure(schedule: Schedule, usage: Usage) -> Figure:
    figure, ((axes,), (strip,)) = time_grid(schedule, usage.time, (2, 1), 4.2, legend=1.7)
    names = list(dict.fromkeys(name for name, _ in usage.limits))
    binding = np.unique(usage.nearest[usage.nearest != NONE]).tolist()
    thinned = slice(None, None, len(usage.time) // _MOST_STRIP_ROWS + 1)
    for place, column in enumerate(binding):
        name, kind = usage.limits[column]
        color = (BLUE, ORANGE, GREEN, PURPLE)[names.index(name)]
        plot_curve(axes, usage.time, 100 * usage.shares[:, column], f"{name} {kind}", color)
        axes.lines[-1].set_linestyle({"speed": "--", "acceleration": ":", "effort": "-"}[kind])
        where = usage.nearest[thinned] == column
        strip.fill_between(usage.time[thinned], place - 0.4, place + 0.4, where, color=color)
    axes.axhline(100, color=RED, linestyle="--", linewidth=0.9)
    axes.set(ylabel="use of the limit (%)", ylim=(0, 105))
    axes.legend(**BESIDE)
    name_bands(axes, schedule, usage.time)
    strip.set_yticks(range(len(binding)), [" ".join(usage.limits[column]) for column in binding])
    strip.set_ylim(len(binding) - 0.5, -0.5)
    strip.tick_params(left=False, labelleft=False, labelright=True)
    strip.set_ylabel("the nearest limit")
    return figure


def load_figure(outcome: Outcome, estimate: Array) -> Figure:
    time, schedule = outcome.joints.time, outcome.schedule
    figure, ((axes,),) = time_grid(schedule, time, (1, 1), 2.6, legend=1.0)
    changes = [(event.time, event.load.mass) for event in schedule.events if event.load]
    masses = np.array([outcome.experiment.payload, *(mass for _, mass in changes)])
    carried = masses[np.searchsorted([at for at, _ in changes], time, side="right")]
    plot_curve(
        axes, time, carried * outcome.experiment.settings.plant.load_factor, "carried", ORANGE
    )
    plot_curve(axes, time, estimate, "estimated", BLUE)
    axes.set_ylabel("load (kg)")
    axes.legend(**BESIDE)
    return figure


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
