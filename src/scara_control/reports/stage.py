"""What the 3D view shows of a SCARA's motion (docs/viewing.md)."""

from collections.abc import Sequence
from xml.etree import ElementTree

import numpy as np

from motion_view.linkage import Linkage
from motion_view.stage import Prop, Stage, Trace, path_rows, planned_path, spread_poses
from scara_control.cell.arm_bodies import ArmKey, carried_links
from scara_control.cell.drawing import drawn_cell
from scara_control.description.viewer_urdf import add_shapes
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import PartTrack
from scara_control.model.kinematics import to_root
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.programs.program import Program

# Of a long path only every few rows are drawn, though never fewer than one in ten.
_MOST_PATH_ROWS, _LONGEST_STRIDE = 20_000, 10


def describe_stage(
    experiment: Experiment,
    task: Trajectory,
    joints: Trajectory,
    table: str = "log.csv",
    program: Program | None = None,
    parts: Sequence[PartTrack] = (),
) -> Stage:
    """``task`` is the planned path, and ``joints`` are its setpoints."""
    robot = experiment.robot
    geometry, sign = robot.geometry, 1.0 if robot.gravity >= 0 else -1.0
    # The camera stands on the side where the work is, a little off the line to the base.
    plane = np.roll(task.position[:, :3].mean(axis=0), -1 - geometry.vertical)
    side = np.arctan2(plane[1] - geometry.base_y, plane[0] - geometry.base_x) + 0.3 * sign
    ex, ey, ez, _ = to_root(geometry, (float(np.cos(side)), float(np.sin(side)), 0.45 * sign, 0.0))
    ux, uy, uz, _ = to_root(geometry, (0.0, 0.0, sign, 0.0))
    x, y, z = robot.tool_point
    stride = min(len(task) // _MOST_PATH_ROWS + 1, _LONGEST_STRIDE)
    rows = np.r_[: len(task) - 1 : stride, len(task) - 1]
    return Stage(
        title=robot.name,
        urdf=_furnished(robot, program) if program else robot.urdf,
        joints=tuple(robot.joints[role].name for role in robot.chain_order),
        poses=spread_poses(joints.position[:, robot.chain_order]),
        traces=(Trace(robot.tool_link, (x, y, z)),),
        eye=(ex, ey, ez),
        planned=(planned_path(task.time[rows], task.position[rows, :3]),),
        up=(ux, uy, uz),
        table=table,
        prefix="q.",
        props=tuple(map(_prop, parts)),
    )


def _prop(part: PartTrack) -> Prop:
    length, width, height = part.size
    rows = part.rows - (0, 0, 0, height / 2, 0)
    rows[:, 4] = np.unwrap(rows[:, 4])
    path = rows[path_rows(rows[:, 0], rows[:, 1:] * (1, 1, 1, length))].round(5).tolist()
    color = "#009e73" if part.is_good else "#cc2626"
    return Prop((length, width, height), color, tuple(map(tuple, path)))


def _furnished(robot: Robot, program: Program) -> str:
    """Return the URDF with the cell on its root link, and the program's first tool on its own."""
    tool, _ = carried_links(ArmKey.of(robot), program.steps[1].carried)
    if not (program.cell or tool.shapes):
        return robot.urdf
    linkage = Linkage(robot.urdf, [])
    for _, shape, color in drawn_cell(program.cell, robot.geometry):
        add_shapes(linkage.links[linkage.root], "visual", [shape], " ".join(map(str, color)))
    from_root = np.linalg.inv(linkage.poses(np.zeros((1, 0)))[robot.tool_link][0])
    shapes = (shape.transformed(from_root) for shape in tool.shapes)
    add_shapes(linkage.links[robot.tool_link], "visual", shapes, "0.95 0.52 0.12 1")
    return ElementTree.tostring(linkage.robot, encoding="unicode")
