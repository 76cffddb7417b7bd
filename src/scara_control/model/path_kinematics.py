"""Closed-form inverse kinematics of a whole path at once, with velocities and accelerations.

Points of the plane are complex numbers here, so turning by 90° is multiplying by 1j.
"""

import cmath

import numpy as np
from numpy.typing import NDArray

from scara_control.model.kinematics import (
    ELBOW,
    REST,
    SHOULDER,
    SLIDE,
    WRIST,
    Array,
    Geometry,
    Vector,
    plane_order,
    tool_poses,
)
from scara_control.model.trajectory import Trajectory

Points = NDArray[np.complex128]


def wrist_positions(g: Geometry, poses: Array) -> Points:
    """Return the wrist axis's place from the shoulder axis, for each row of ``poses``."""
    return np.asarray(_planar(g, poses) - complex(g.base_x, g.base_y) - _hand(g, poses))


def wrist_distance(g: Geometry, elbow: float) -> float:
    """Return the distance between the shoulder and wrist axes at an `elbow_angle`."""
    return abs(g.upper_arm_length + cmath.rect(g.forearm_length, elbow))


def inverse_kinematics(g: Geometry, poses: Array, side: Array | float) -> Array:
    """Return joint positions for the rows of ``poses``, on one `elbow_side`.

    The result is continuous along a path, and any whole turn may be added to a revolute joint.
    A pose out of reach gives the nearest one within it.
    """
    wrist = wrist_positions(g, poses)
    upper, fore = g.upper_arm_length, g.forearm_length
    cosine = (np.abs(wrist) ** 2 - upper**2 - fore**2) / (2 * upper * fore)
    elbow = side * np.arccos(np.clip(cosine, -1.0, 1.0))
    shoulder = np.unwrap(np.angle(wrist)) - np.angle(upper + fore * np.exp(1j * elbow))
    angles = (shoulder, elbow, poses[:, g.vertical], poses[:, 3] - shoulder - elbow)
    offsets = (g.shoulder_offset, g.elbow_offset, g.tool_z, g.wrist_offset)
    return (np.column_stack(angles) - offsets) * _signs(g)


def follow_path(g: Geometry, task: Trajectory, side: Array | float) -> Trajectory:
    """Return the joint motion that follows ``task`` exactly. The path must avoid singularities."""
    time, position, velocity, acceleration = task.arrays
    q = inverse_kinematics(g, position, side)
    upper, fore = _links(g, q)
    hand, cross = _hand(g, position), (upper.conj() * fore).imag

    def solve(rates: Array, drift: Points | float) -> tuple[Array, Array, Array]:
        """Return how upper arm and forearm turn for task ``rates``, and how the joints do."""
        wrist = (_planar(g, rates) - 1j * hand * rates[:, 3] - drift).conj()
        first, second = (wrist * fore).real / cross, -(wrist * upper).real / cross
        joints = (first, second - first, rates[:, g.vertical], rates[:, 3] - second)
        return first, second, np.column_stack(joints) * _signs(g)

    first, second, v = solve(velocity, 0.0)
    drift = -upper * first**2 - fore * second**2 - hand * velocity[:, 3] ** 2
    return Trajectory(time, q, v, solve(acceleration, drift)[2])


def tool_trajectory(g: Geometry, joints: Array) -> Array:
    """Return the task that ``joints`` give: the reverse of `follow_path`.

    Both are positions, velocities and accelerations, with the shape (3, rows, 4).
    """
    task = np.empty(joints.shape)
    task[0] = tool_poses(g, joints[0])
    links = np.column_stack((*_links(g, joints[0]), _hand(g, task[0])))
    signed = joints[1:] * _signs(g)
    rate, slope = turning = signed[:, :, [SHOULDER, ELBOW, WRIST]].cumsum(axis=2)
    planar = np.array([1j * rate * links, (1j * slope - rate**2) * links]).sum(axis=2)
    first, second, vertical = plane_order(g)
    task[1:, :, first], task[1:, :, second] = planar.real, planar.imag
    task[1:, :, vertical], task[1:, :, 3] = signed[:, :, SLIDE], turning[:, :, 2]
    return task


def with_tool(g: Geometry, offset: Vector) -> Geometry:
    """Return the same arm with its tool moved by a pose, in level axes that turn with its yaw."""
    if offset == REST:
        return g
    first, second, vertical = plane_order(g)
    hand = complex(g.tool_x + offset[first], g.tool_y + offset[second]) * cmath.rect(1, -offset[3])
    return g._replace(
        tool_x=hand.real,
        tool_y=hand.imag,
        tool_z=g.tool_z + offset[vertical],
        wrist_offset=g.wrist_offset + offset[3],
    )


def with_wrist_held(g: Geometry, wrist: float) -> Geometry:
    """Return the same arm with forearm and hand as one link, whose end is the tool."""
    hand = complex(g.tool_x, g.tool_y) * cmath.rect(1, g.wrist_offset + g.wrist_sign * wrist)
    length, angle = cmath.polar(g.forearm_length + hand)
    return g._replace(
        forearm_length=length,
        elbow_offset=g.elbow_offset + angle,
        wrist_offset=g.wrist_offset - angle,
        tool_x=0.0,
        tool_y=0.0,
    )


def _links(g: Geometry, q: Array) -> tuple[Points, Points]:
    upper = g.shoulder_offset + g.shoulder_sign * q[:, SHOULDER]
    fore = upper + g.elbow_offset + g.elbow_sign * q[:, ELBOW]
    return g.upper_arm_length * np.exp(1j * upper), g.forearm_length * np.exp(1j * fore)


def _planar(g: Geometry, rows: Array) -> Points:
    first, second, _ = plane_order(g)
    return np.asarray(rows[:, first] + 1j * rows[:, second])


def _hand(g: Geometry, poses: Array) -> Points:
    return np.asarray(complex(g.tool_x, g.tool_y) * np.exp(1j * poses[:, 3]))


def _signs(g: Geometry) -> Array:
    return np.array([g.shoulder_sign, g.elbow_sign, g.slide_sign, g.wrist_sign])
