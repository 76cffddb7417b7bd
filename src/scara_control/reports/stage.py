"""What the 3D view shows of a SCARA's motion (docs/viewing.md)."""

import numpy as np

from motion_view.stage import Stage, Trace, planned_path, spread_poses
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
        urdf=robot.urdf,
        joints=tuple(robot.joints[role].name for role in robot.chain_order),
        poses=spread_poses(joints.position[:, robot.chain_order]),
        traces=(Trace(robot.tool_link, (x, y, z)),),
        eye=(ex, ey, ez),
        planned=(planned_path(task.time, task.position[:, :3]),),
        up=(ux, uy, uz),
        table=table,
        prefix="q.",
    )
