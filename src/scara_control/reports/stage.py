"""What the 3D view shows of a SCARA's motion (docs/viewing.md)."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from experiment_io.text import user_path
from motion_view.stage import Stage, Trace, planned_path, spread_poses
from scara_control.description.expansion import find_package
from scara_control.description.robot_file import RobotFile
from scara_control.execution.experiment import Experiment
from scara_control.model.kinematics import to_root
from scara_control.model.trajectory import Trajectory


def describe_stage(
    experiment: Experiment, task: Trajectory, joints: Trajectory, table: str = "log.csv"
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
    return Stage(
        title=robot.name,
        urdf=_with_mesh_paths(robot.urdf, experiment.files.robot),
        joints=tuple(robot.joints[role].name for role in robot.chain_order),
        poses=spread_poses(joints.position[:, robot.chain_order]),
        traces=(Trace(robot.tool_link, (x, y, z)),),
        eye=(ex, ey, ez),
        planned=(planned_path(task.time, task.position[:, :3]),),
        up=(ux, uy, uz),
        table=table,
        prefix="q.",
    )


def _with_mesh_paths(urdf: str, robot_file: str | None) -> str:
    """Name each mesh by its absolute path, so that a saved run finds it from anywhere."""
    if robot_file is None:
        return urdf
    source, robot = _urdf_path(user_path(robot_file).absolute()), ElementTree.fromstring(urdf)
    for mesh in robot.findall("link/visual/geometry/mesh"):
        name = mesh.get("filename", "").replace("\\", "/").removeprefix("file://")
        if name.startswith("package://"):
            package, _, inside = name.removeprefix("package://").partition("/")
            name = f"{find_package(package, source)}/{inside}"
        mesh.set("filename", str(source.parent / name))
    return ElementTree.tostring(robot, encoding="unicode")


def _urdf_path(file: Path) -> Path:
    if file.suffix.lower() not in (".yaml", ".yml"):
        return file
    entry = RobotFile.read(file).entries.get("urdf")
    return file.parent / user_path(entry.text().replace("\\", "/")) if entry else file
