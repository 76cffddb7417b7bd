"""The report's picture of the path and the arm: in 3D, and from above."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiment_io.report import BLUE, ORANGE
from scara_control.model.kinematics import (
    SLIDE,
    Array,
    Vector,
    forward_kinematics,
    link_vectors,
    plane_order,
)
from scara_control.model.robot import Robot
from scara_control.reports.outcome import Outcome
from scara_control.timing.plan import Waypoint

_MOST_POINTS = 20_000
_MOST_LABELS, _MOST_DOTS = 20, 500
# As a share of the arm's reach.
_LABEL_SPACING = 0.15
_GRAPHITE = "#3a4250"


def path_figure(outcome: Outcome) -> Figure:
    figure = Figure(figsize=(9.5, 4.6))
    space: Any = figure.add_axes((0.03, 0.07, 0.52, 0.92), projection="3d")
    above = figure.add_axes((0.66, 0.11, 0.29, 0.82))
    robot, waypoints = outcome.experiment.robot, outcome.plan.waypoints

    def draw(points: Array, *style: str, **options: Any) -> None:
        points = points[:: math.ceil(len(points) / _MOST_POINTS)]
        space.plot(*points[:, :3].T, *style, **options)
        above.plot(*points[:, :2].T, *style, **options)

    order = list(plane_order(robot.geometry))
    labels = [f"{'xyz'[axis]} (m)" for axis in order]
    corners = np.array([waypoint.pose for waypoint in waypoints])[:, order]
    reach = robot.geometry.upper_arm_length + robot.geometry.forearm_length
    floor, ceiling = corners[:, 2].min(), corners[:, 2].max() + 0.4 * reach
    arms = [_skeleton(robot, q, floor, ceiling) for q in outcome.joints.position[[0, -1]].tolist()]
    for arm, color in zip(arms, ("#c9ced6", _GRAPHITE), strict=True):
        draw(arm, "o-", color=color, linewidth=3, markersize=5)
    draw(outcome.task.position[:, order], color=BLUE, linewidth=2.6, label="planned")
    if outcome.log is not None:
        draw(outcome.tracking.pose[:, order], "--", color=ORANGE, linewidth=1.6, label="actual")
    draw(
        corners[:: math.ceil(len(corners) / _MOST_DOTS)],
        "o",
        color="white",
        markeredgecolor="black",
        markersize=5,
        label="waypoints",
    )

    stacked: dict[Vector, list[str]] = {}
    for waypoint in _spaced(waypoints, _LABEL_SPACING * reach):
        x, y, z = (waypoint.pose[axis] for axis in order)
        space.text(x + 0.04 * reach, y, z - 0.03 * reach, waypoint.name, va="top", zorder=10)
        stacked.setdefault((round(x, 3), round(y, 3)), []).append(waypoint.name)
    for (x, y), names in stacked.items():
        above.annotate(", ".join(names), (x, y), xytext=(6, -10), textcoords="offset points")

    everything = np.concatenate([corners, *arms])
    low, high = everything.min(axis=0) - 0.05 * reach, everything.max(axis=0) + 0.05 * reach
    space.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), zlim=(low[2], high[2]))
    space.set(xlabel=labels[0], ylabel=labels[1], zlabel=labels[2])
    space.set_box_aspect(high - low, zoom=1.0)
    space.locator_params(nbins=4)
    space.view_init(elev=22, azim=-62)
    above.set(xlabel=labels[0], ylabel=labels[1], title="from above")
    above.set_aspect("equal", adjustable="datalim")
    above.margins(0.15)
    figure.legend(*above.get_legend_handles_labels(), loc="upper left")
    return figure


def _spaced(waypoints: Sequence[Waypoint], spacing: float) -> list[Waypoint]:
    """Return the waypoints whose names have room. A jump's corners are named after its ends."""
    chosen: list[Waypoint] = []
    for point in waypoints[:_MOST_DOTS]:
        apart = all(math.dist(point.pose[:3], other.pose[:3]) > spacing for other in chosen)
        if apart and len(chosen) < _MOST_LABELS and not point.name.startswith("above "):
            chosen.append(point)
    return chosen


def _skeleton(robot: Robot, q: Vector, floor: float, ceiling: float) -> Array:
    """Return a stick figure from the base to the tool. Its links' height is only schematic."""
    g = robot.geometry
    ux, uy, fx, fy, *_ = link_vectors(g, q)
    x, y, z = (forward_kinematics(g, q)[axis] for axis in plane_order(g))
    axes = np.cumsum([(g.base_x, g.base_y), (ux, uy), (fx, fy)], axis=0)
    lifted = robot.joints[SLIDE].depth
    heights = [ceiling if link < lifted else z for link in range(3)]
    points = [(*axes[0], floor)]
    for link, axis in enumerate(axes):
        points += [(*axis, heights[max(link - 1, 0)]), (*axis, heights[link])]
    return np.array([*points, (*axes[2], z), (x, y, z)])
