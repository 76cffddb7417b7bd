"""The picture of a robot's workspace, and the report of ``scara robot``."""

import io
import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from experiment_io.charts import BLUE, GREEN, ORANGE
from experiment_io.plots import report_style, without_formulas
from experiment_io.report import Section, note_facts, render_report
from scara_control.model import path_kinematics
from scara_control.model.kinematics import ELBOW, SHOULDER, SLIDE, Array, link_vectors, plane_order
from scara_control.model.robot import Robot
from scara_control.reports.drawing import coordinates_figure
from scara_control.reports.robot_summary import joint_table, wrist_reach

_CELLS = 500
_REGIONS = {"either elbow side": GREEN, "bent anticlockwise": BLUE, "bent clockwise": ORANGE}


def robot_report(robot: Robot, facts: Mapping[str, str]) -> str:
    text = "Where the wrist axis can go on each side of the elbow."
    about_drawing = "Each blue arrow starts at its joint's zero, and points the way that it counts."
    with report_style():
        sections = [
            Section("Workspace", text, _workspace_figure(robot), joint_table(robot)),
            Section("Coordinates and frames", about_drawing, coordinates_figure(robot)),
        ]
        return render_report(robot.name, {**facts, **note_facts(robot.remarks)}, sections)


def workspace_picture(robot: Robot) -> bytes:
    picture = io.BytesIO()
    with report_style():
        without_formulas(_workspace_figure(robot)).savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def reachable(robot: Robot, x: Array, y: Array, side: float) -> NDArray[np.bool_]:
    """Tell for points of the plane whether the wrist axis gets there within the joints' ranges."""
    g = robot.geometry._replace(tool_x=0.0, tool_y=0.0, vertical=2)
    poses = np.column_stack((x.ravel(), y.ravel(), np.zeros((x.size, 2))))
    distance = np.abs(path_kinematics.wrist_positions(g, poses))
    inner, outer = (path_kinematics.wrist_distance(g, angle) for angle in (math.pi, 0.0))
    inside = (inner <= distance) & (distance <= outer)
    q = path_kinematics.inverse_kinematics(g, poses, side)
    for role in (SHOULDER, ELBOW):
        joint = robot.joints[role]
        if math.isfinite(joint.lower):
            inside &= (q[:, role] - joint.lower) % math.tau <= joint.upper - joint.lower
    return np.asarray(inside.reshape(x.shape))


def _workspace_figure(robot: Robot) -> Figure:
    return draw_workspace(Figure(figsize=(9.5, 5.4), layout="constrained"), robot)


def draw_workspace(figure: Figure, robot: Robot) -> Figure:
    g, slide = robot.geometry, robot.joints[SLIDE]
    above, beside = figure.subplots(1, 2, gridspec_kw={"width_ratios": (3, 2)})
    first, second, vertical = (f"{'xyz'[axis]} (m)" for axis in plane_order(g))
    reach = g.upper_arm_length + g.forearm_length
    span = np.linspace(-1.08 * reach, 1.08 * reach, _CELLS)
    x, y = np.meshgrid(g.base_x + span, g.base_y + span)
    anticlockwise, clockwise = (reachable(robot, x, y, side) for side in (1.0, -1.0))
    regions = (anticlockwise & clockwise, anticlockwise & ~clockwise, clockwise & ~anticlockwise)
    for region, color in zip(regions, _REGIONS.values(), strict=True):
        if region.any():
            above.contourf(x, y, region * 1.0, levels=(0.5, 1.5), colors=[color], alpha=0.4)
    arm = np.cumsum([(g.base_x, g.base_y), *np.reshape(link_vectors(g, robot.home)[:6], (3, 2))], 0)
    above.plot(*arm.T, "o-", color="#3a4250", linewidth=3)
    above.set(
        xlabel=first,
        ylabel=second,
        title=f"{robot.name}: the wrist axis, from above",
        aspect="equal",
    )

    if math.isfinite(slide.lower):
        heights = [g.tool_z + g.slide_sign * q for q in (slide.lower, slide.upper)]
        beside.fill_between(wrist_reach(robot), *heights, color="#7d8b80", alpha=0.6)
    beside.set(xlabel="distance from the shoulder axis (m)", ylabel=f"tool's {vertical}")
    beside.set(title="from the side", xlim=(0, 1.08 * reach))
    beside.set_aspect("equal", adjustable="box")
    beside.margins(y=0.3)
    handles = [Patch(color=color, alpha=0.4, label=label) for label, color in _REGIONS.items()]
    above.legend(handles=handles, ncol=3, loc="upper center", bbox_to_anchor=(0.5, -0.1))
    return figure
