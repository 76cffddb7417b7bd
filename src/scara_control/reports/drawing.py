"""A drawing of a SCARA's joint coordinates and frames, from its own geometry."""

import cmath

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from experiment_io.charts import BLUE
from experiment_io.drawing import GUIDE, draw_angle, draw_arrow, draw_frame, draw_guide, write
from scara_control.model.kinematics import (
    ELBOW,
    SHOULDER,
    SLIDE,
    WRIST,
    Vector,
    link_vectors,
    plane_order,
)
from scara_control.model.robot import Robot

_LINK = "#9aa5b4"
# Joint positions at which each angle is wide enough to label, and is drawn in its positive sense.
_POSE = (0.45, 0.75, 0.0, 0.8)


def coordinates_figure(robot: Robot) -> Figure:
    figure = Figure(figsize=(9.5, 4.6), layout="constrained")
    above, beside = figure.subplots(1, 2)
    slide = robot.joints[SLIDE]
    reach = robot.geometry.upper_arm_length + robot.geometry.forearm_length
    travel = slide.middle if abs(slide.middle) > 0.05 * reach else 0.2 * reach
    _draw_from_above(above, robot, (*_POSE[:2], travel, _POSE[3] * robot.has_wrist), reach)
    _draw_from_the_side(beside, robot, travel, reach)
    for axes, title in ((above, "from above"), (beside, "from the side, stretched out")):
        axes.set(title=title, aspect="equal")
        axes.margins(0.14)
        axes.set_axis_off()
    return figure


def _draw_from_above(axes: Axes, robot: Robot, q: Vector, reach: float) -> None:
    g, size = robot.geometry, 0.17 * reach
    ux, uy, fx, fy, hx, hy, yaw = link_vectors(g, q)
    upper, fore = complex(ux, uy), complex(fx, fy)
    points = np.cumsum([complex(g.base_x, g.base_y), upper, fore, complex(hx, hy)])
    _draw_links(axes, points)
    for start, link in zip(points, (upper, fore), strict=False):
        write(axes, start + link * (0.4 + 0.2j), f"{abs(link):.4g} m", GUIDE)
    turns = (
        (SHOULDER, cmath.phase(upper), g.shoulder_sign),
        (ELBOW, cmath.phase(fore), g.elbow_sign),
        (WRIST, yaw, g.wrist_sign),
    )
    for centre, (role, direction, sign) in zip(points, turns, strict=False):
        if name := robot.joints[role].name:
            draw_angle(axes, centre, 1.35 * size, direction - sign * q[role], direction, name)
    first, second, _ = ("xyz"[axis] for axis in plane_order(g))
    draw_frame(axes, 0j, size, (first, second), robot.root_frame)
    draw_frame(axes, points[-1], cmath.rect(size, yaw), (first, ""), robot.tool_link)


def _draw_from_the_side(axes: Axes, robot: Robot, travel: float, reach: float) -> None:
    """The links' height is schematic: only the tool's is part of the model."""
    g, slide, size = robot.geometry, robot.joints[SLIDE], 0.17 * reach
    zero, tool = g.tool_z, g.tool_z + g.slide_sign * travel
    top = max(zero, tool, 0.0) + 0.12 * reach
    heights = [0.0, *(top if link < slide.depth else tool for link in range(2)), tool]
    corners = [
        complex(distance, height)
        for link, distance in enumerate((0.0, g.upper_arm_length, reach))
        for height in heights[link : link + 2]
    ]
    _draw_links(axes, np.array(corners))
    beside = 1.14 * reach
    for height in (zero, tool):
        draw_guide(axes, complex(reach, height), complex(1.2 * reach, height))
    draw_arrow(axes, complex(beside, zero), complex(beside, tool), BLUE)
    axes.text(beside, (zero + tool) / 2, f" {slide.name}", color=BLUE, va="center")
    vertical = "xyz"[g.vertical]
    axes.text(1.21 * reach, zero, f"{vertical} = {zero:.4g} m", color=GUIDE, va="center")
    draw_frame(axes, 0j, size, ("", vertical), robot.root_frame)
    write(axes, complex(reach, tool - 0.07 * reach), robot.tool_link, GUIDE)


def _draw_links(axes: Axes, points: NDArray[np.complex128]) -> None:
    axes.plot(points.real, points.imag, color=_LINK, linewidth=7, solid_capstyle="round", zorder=1)
    axes.plot(points.real, points.imag, "o", color="white", markeredgecolor=GUIDE, zorder=2)
