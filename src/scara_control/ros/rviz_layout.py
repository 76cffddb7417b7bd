"""RViz's layout, with the camera, the floor and the lines fitted to a robot."""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
import yaml

from experiment_io.shipped import shipped
from motion_view.linkage import Linkage
from scara_control.model.kinematics import Array, Vector, forward_kinematics, to_root
from scara_control.model.robot import Joint, Robot

# In radii of the robot's bounding sphere. RViz's camera sees 45 degrees.
_CAMERA_DISTANCE = 2.7
# The camera stands this far round from the arm, so that the arm does not hide the base.
_CAMERA_TURN = 0.7
_CAMERA_PITCH = 0.4


class Camera(NamedTuple):
    """It looks down at ``focus`` from the bearing ``yaw``."""

    focus: Vector
    distance: float
    yaw: float

    def point_in_view(self, depth: float, below: float) -> Vector:
        """Return the point at ``depth`` from the camera, an angle ``below`` the view's middle."""
        back = self.distance * cmath.rect(1, _CAMERA_PITCH)
        back -= depth * cmath.rect(1, _CAMERA_PITCH + below)
        level, (x, y, z) = cmath.rect(back.real, self.yaw), self.focus
        return x + level.real, y + level.imag, z + back.imag


def fitted_layout(robot: Robot) -> dict[str, Any]:
    """Return the content of config/scara.rviz, whose sizes are for a reach of 1 m."""
    layout: dict[str, Any] = yaml.safe_load(shipped("config/scara.rviz").read_bytes())
    scene, g = layout["Visualization Manager"], robot.geometry
    reach = g.upper_arm_length + g.forearm_length
    scene["Global Options"]["Fixed Frame"] = robot.root_frame
    for display in scene["Displays"]:
        for size in display.keys() & {"Cell Size", "Line Width"}:
            display[size] = float(f"{display[size] * reach:.1g}")
    camera = fitted_camera(robot)
    scene["Views"]["Current"] |= {
        "Focal Point": dict(zip("XYZ", camera.focus, strict=True)),
        "Distance": camera.distance,
        "Yaw": camera.yaw,
        "Pitch": _CAMERA_PITCH,
    }
    return layout


def fitted_camera(robot: Robot) -> Camera:
    g, (low, high) = robot.geometry, _bounds(robot)
    tool, base = forward_kinematics(g, robot.home), to_root(g, (g.base_x, g.base_y, 0.0, 0.0))
    yaw = math.atan2(tool[1] - base[1], tool[0] - base[0]) + _CAMERA_TURN
    distance = _CAMERA_DISTANCE * math.dist(low, high) / 2
    return Camera(tuple(((low + high) / 2).tolist()), distance, yaw % math.tau)


def _bounds(robot: Robot) -> tuple[Array, Array]:
    """Return the corners of a box, in the root frame, round the links as the arm sweeps about."""
    grid = np.meshgrid(*(joint_samples(joint, 7) for joint in robot.joints[:3]), [0.0])
    linkage = Linkage(robot.urdf, robot.role_names)
    poses = linkage.poses(np.reshape(grid, (4, -1)).T)
    # A root that only places the robot in the world may be far away.
    links = [linkage.moving[0].parent, *(joint.child for joint in linkage.moving), robot.tool_link]
    points = np.concatenate([poses[link][:, :3, 3] for link in links])
    return points.min(axis=0), points.max(axis=0)


def joint_samples(joint: Joint, count: int) -> Array:
    """Return even steps over a joint's range, or over one turn of it."""
    half = (joint.upper - joint.lower) / 2
    if not joint.prismatic:
        half = min(half, math.pi)
    return joint.middle + np.linspace(-1, 1, count) * (half if math.isfinite(half) else 0.0)
