"""The accelerometer on an elastic arm's tool."""

import numpy as np

from scara_control.model.kinematics import Array, plane_order
from scara_control.model.path_kinematics import tool_trajectory
from scara_control.model.robot import Robot


def specific_force(robot: Robot, q: Array, v: Array, a: Array) -> Array:
    """Return its reading for each row of the links' motion, in level axes that turn with the tool.

    Like any accelerometer, it reads 9.81 m/s² upwards at rest.
    """
    joints = np.zeros((3, len(q), 4))
    joints[..., : q.shape[1]] = q, v, a
    pose, _, acceleration = tool_trajectory(robot.geometry, joints)
    x, y, up = plane_order(robot.geometry)
    level = (acceleration[:, x] + 1j * acceleration[:, y]) * np.exp(-1j * pose[:, 3])
    acceleration[:, x], acceleration[:, y] = level.real, level.imag
    acceleration[:, up] += robot.gravity
    return np.asarray(acceleration[:, :3])


def accelerometer_columns(
    robot: Robot, time: Array, q: Array, v: Array, noise: float, seed: int
) -> dict[str, Array]:
    """Return a log's columns. Each reading is the mean until the next row, as a filter gives it."""
    a = np.diff(v, axis=0) / np.diff(time)[:, None]
    readings = specific_force(robot, q, v, np.vstack((a, a[-1:])))
    readings += np.random.default_rng(seed).normal(0.0, noise, readings.shape)
    return {f"imu.{axis}": values for axis, values in zip("xyz", readings.T, strict=True)}
