"""The report's animation of the arm and its path: in 3D, and from above."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from experiment_io.animation import Animation, Scene, Shape, essential_rows
from experiment_io.charts import BLUE, RED
from scara_control.model.kinematics import ELBOW, SHOULDER, SLIDE, Array, plane_order
from scara_control.model.robot import Robot
from scara_control.reports.cell_picture import VIEWS, bulk, cell_solids, outlines, square_around
from scara_control.reports.outcome import Outcome

LONGEST_ANIMATION = 120.0

_FRAME_SECONDS, _MOST_PATH_POINTS, _MOST_LABELS, _MOST_DOTS = 0.01, 20_000, 20, 500
# As fractions of the arm's reach.
_LABEL_SPACING, _PATH_TOLERANCE = 0.15, 2e-4
_GRAPHITE, _GREY, _PALE = "#3a4250", "#566273", "#dde2e8"


def path_animation(outcome: Outcome) -> Animation:
    robot, time = outcome.experiment.robot, outcome.joints.time
    order = list(plane_order(robot.geometry))
    reach = robot.geometry.upper_arm_length + robot.geometry.forearm_length
    frames = np.arange(0, min(time[-1], LONGEST_ANIMATION) + _FRAME_SECONDS, _FRAME_SECONDS)
    rows = np.unique(np.minimum(np.searchsorted(time, frames), len(time) - 1))

    planned = outcome.planned_points(math.ceil(len(outcome.planned_task) / _MOST_PATH_POINTS))
    planned = planned[:, order]
    steps = np.arange(len(planned), dtype=float)
    planned = planned[essential_rows(steps, planned, np.full(3, _PATH_TOLERANCE * reach))]
    actual = outcome.tool_points(rows)[:, order]
    names, corners = [w.name for w in outcome.plan.waypoints], outcome.waypoint_points[:, order]
    solids = cell_solids(outcome.plan.program.cell, robot.geometry)
    floor = min(points[:, 2].min() for points in (planned, *bulk(solids)))
    ceiling = planned[:, 2].max() + 0.3 * reach
    q = (outcome.log.position if outcome.log else outcome.joints.position)[rows]
    arm = _stick_figure(robot, q, outcome.tracking.pose[rows][:, order], actual, floor, ceiling)

    everything = np.concatenate((planned, corners, arm.reshape(-1, 3), *bulk(solids)))
    grid, spacing = _floor_grid(everything, floor)
    shapes = [Shape("line", line, _PALE, size=1) for line in grid] * (not solids)
    shapes += _axes(robot, np.array([*grid[0][0][:2], floor]), spacing)
    shapes += [
        Shape("line", planned, BLUE, size=2),
        Shape("dots", corners[:: math.ceil(len(corners) / _MOST_DOTS)], BLUE, size=6),
        Shape("line", arm, _GRAPHITE, size=5),
        Shape("dots", arm[:, 1:-1], _GRAPHITE, size=9),
        Shape("trace", actual, RED, size=4),
        Shape("dots", actual[:, None], RED, size=9),
    ]
    extent = np.concatenate((everything, *grid))
    scenes = [
        Scene(
            f"{title}; {'each axis' if solids else 'the grid'} is {spacing:g} m",
            time[rows],
            outlines(solids, view)
            + [replace(shape, points=np.asarray(shape.points) @ view) for shape in shapes]
            + _labels(names, corners @ view, _LABEL_SPACING * reach),
            square_around(extent @ view),
        )
        for title, view in VIEWS.items()
    ]
    return Animation(scenes, columns=2)


def _stick_figure(
    robot: Robot, q: Array, flange: Array, tool: Array, floor: float, ceiling: float
) -> Array:
    """Return for each row the points from the base to the tool. The links' height is schematic."""
    g = robot.geometry
    upper = g.shoulder_offset + g.shoulder_sign * q[:, SHOULDER]
    fore = upper + g.elbow_offset + g.elbow_sign * q[:, ELBOW]
    shoulder = np.full(len(q), complex(g.base_x, g.base_y))
    elbow = shoulder + g.upper_arm_length * np.exp(1j * upper)
    wrist = elbow + g.forearm_length * np.exp(1j * fore)
    lifted = robot.joints[SLIDE].depth
    heights = [floor, *(ceiling if link < lifted else flange[:, 2] for link in range(2))]
    heights.append(flange[:, 2])
    points = [
        np.column_stack(np.broadcast_arrays(axis.real, axis.imag, height))
        for link, axis in enumerate((shoulder, elbow, wrist))
        for height in heights[link : link + 2]
    ]
    return np.stack((*points, flange, tool), axis=1)


def _floor_grid(points: Array, floor: float) -> tuple[list[Array], float]:
    rough = max(float(np.ptp(points[:, :2], axis=0).max()), 1e-3) / 7
    unit = 10.0 ** math.floor(math.log10(rough))
    spacing = next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= rough)
    xs, ys = (
        spacing * np.arange(math.floor(low / spacing - 0.2), math.ceil(high / spacing + 0.2) + 1)
        for low, high in zip(points.min(axis=0)[:2], points.max(axis=0)[:2], strict=True)
    )
    lines = [np.array([(x, ys[0], floor), (x, ys[-1], floor)]) for x in xs]
    return lines + [np.array([(xs[0], y, floor), (xs[-1], y, floor)]) for y in ys], spacing


def _axes(robot: Robot, corner: Array, length: float) -> list[Shape]:
    """Return the directions of the plane's two axes, at a corner of the grid."""
    shapes = []
    for axis, direction in zip(plane_order(robot.geometry), np.eye(2, 3), strict=False):
        line = np.array([corner, corner + length * direction])
        shapes += [
            Shape("line", line, _GREY, size=1.5),
            Shape("text", line[1:], _GREY, text="xyz"[axis]),
        ]
    return shapes


def _labels(names: Sequence[str], points: Array, spacing: float) -> list[Shape]:
    """Name the waypoints that have room. A jump's corners are named after its ends."""
    chosen: dict[int, list[str]] = {}
    for index, name in enumerate(names[:_MOST_DOTS]):
        distances = {other: math.dist(points[index], points[other]) for other in chosen}
        nearest = min(distances, key=distances.__getitem__, default=None)
        if name.startswith("above "):
            continue
        if nearest is None or (distances[nearest] > spacing and len(chosen) < _MOST_LABELS):
            chosen[index] = [name]
        elif distances[nearest] < 0.01 * spacing and name not in chosen[nearest]:
            chosen[nearest].append(name)
    return [
        Shape("text", points[[index]], _GRAPHITE, text=", ".join(stacked[:2])[:24])
        for index, stacked in chosen.items()
    ]
