"""Closed-form kinematics of a SCARA.

Joint vectors are in role order (shoulder, elbow, slide, wrist), each in its joint's own sign and
zero. Task vectors are (x, y, z, yaw) of the tool in the URDF's root frame.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, ...]
Array = NDArray[np.float64]

SHOULDER, ELBOW, SLIDE, WRIST = range(4)
REST: Vector = (0.0, 0.0, 0.0, 0.0)

SINGULAR_MARGIN = 0.02
"""How near, in radians, a planned motion may bring the elbow to straight or folded."""


class Geometry(NamedTuple):
    """The arm seen from above. Each link's direction is the last one's plus ``offset + sign q``."""

    base_x: float
    base_y: float
    upper_arm_length: float
    forearm_length: float
    # The tool's place from the wrist axis, in axes that turn with the tool's yaw.
    tool_x: float
    tool_y: float
    # The tool's height when the slide is at 0.
    tool_z: float
    shoulder_offset: float
    elbow_offset: float
    wrist_offset: float
    # +1 where a joint's axis points up, -1 where it points down.
    shoulder_sign: float
    elbow_sign: float
    slide_sign: float
    wrist_sign: float


def elbow_angle(g: Geometry, q: Vector) -> float:
    """Return the angle from the upper arm to the forearm, from -π to π; 0 is straight."""
    angle = g.elbow_offset + g.elbow_sign * q[ELBOW]
    return math.atan2(math.sin(angle), math.cos(angle))


def elbow_side(g: Geometry, q: Vector) -> float:
    """Return +1 where the forearm bends counter-clockwise from the upper arm, else -1."""
    return 1.0 if elbow_angle(g, q) >= 0 else -1.0


def link_vectors(g: Geometry, q: Vector) -> Vector:
    """Return x and y of the upper arm, the forearm and the hand (wrist to tool), then the yaw."""
    upper = g.shoulder_offset + g.shoulder_sign * q[SHOULDER]
    fore = upper + g.elbow_offset + g.elbow_sign * q[ELBOW]
    yaw = fore + g.wrist_offset + g.wrist_sign * q[WRIST]
    cos, sin = math.cos(yaw), math.sin(yaw)
    return (
        g.upper_arm_length * math.cos(upper),
        g.upper_arm_length * math.sin(upper),
        g.forearm_length * math.cos(fore),
        g.forearm_length * math.sin(fore),
        cos * g.tool_x - sin * g.tool_y,
        sin * g.tool_x + cos * g.tool_y,
        yaw,
    )


def tool_motion(g: Geometry, q: Vector, v: Vector) -> tuple[Vector, Vector, Vector]:
    """Return the tool's pose x(q), its velocity J v, and J̇ v.

    A link r that turns at the rate ω moves its end at ω r⊥ and accelerates it by -ω² r.
    """
    ux, uy, fx, fy, hx, hy, yaw = link_vectors(g, q)
    upper = g.shoulder_sign * v[SHOULDER]
    fore = upper + g.elbow_sign * v[ELBOW]
    hand = fore + g.wrist_sign * v[WRIST]
    pose = (
        g.base_x + ux + fx + hx,
        g.base_y + uy + fy + hy,
        g.tool_z + g.slide_sign * q[SLIDE],
        yaw,
    )
    velocity = (
        -upper * uy - fore * fy - hand * hy,
        upper * ux + fore * fx + hand * hx,
        g.slide_sign * v[SLIDE],
        hand,
    )
    drift = (
        -upper * upper * ux - fore * fore * fx - hand * hand * hx,
        -upper * upper * uy - fore * fore * fy - hand * hand * hy,
        0.0,
        0.0,
    )
    return pose, velocity, drift


def forward_kinematics(g: Geometry, q: Vector) -> Vector:
    return tool_motion(g, q, REST)[0]


def jacobian(g: Geometry, q: Vector) -> Array:
    """Return the 4 x 4 matrix J that takes joint rates to task rates."""
    return np.column_stack([tool_motion(g, q, tuple(unit))[1] for unit in np.eye(4)])


def tool_poses(g: Geometry, positions: Array) -> Array:
    """Return the pose for each row of joint ``positions``."""
    return np.array([forward_kinematics(g, q) for q in positions.tolist()]).reshape(-1, 4)


def wrist_positions(g: Geometry, poses: Array) -> Array:
    """Return x and y of the wrist axis, from the shoulder axis, for each row of ``poses``."""
    x, y, _, yaw = poses.T
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.column_stack(
        (
            x - g.base_x - cos * g.tool_x + sin * g.tool_y,
            y - g.base_y - sin * g.tool_x - cos * g.tool_y,
        )
    )


def wrist_distance(g: Geometry, elbow: float) -> float:
    """Return the distance between the shoulder and wrist axes at an `elbow_angle`."""
    along = g.upper_arm_length + g.forearm_length * math.cos(elbow)
    return math.hypot(along, g.forearm_length * math.sin(elbow))


def inverse_kinematics(g: Geometry, poses: Array, side: float) -> Array:
    """Return joint positions for the rows of ``poses``, on one `elbow_side`.

    The result is continuous along a path, and any whole turn may be added to a revolute joint.
    A pose out of reach gives the nearest one within it.
    """
    x, y = wrist_positions(g, poses).T
    upper, fore = g.upper_arm_length, g.forearm_length
    cosine = (x**2 + y**2 - upper**2 - fore**2) / (2 * upper * fore)
    elbow = side * np.arccos(np.clip(cosine, -1.0, 1.0))
    inside = np.arctan2(fore * np.sin(elbow), upper + fore * np.cos(elbow))
    shoulder = np.unwrap(np.arctan2(y, x)) - inside
    return np.column_stack(
        (
            g.shoulder_sign * (shoulder - g.shoulder_offset),
            g.elbow_sign * (elbow - g.elbow_offset),
            g.slide_sign * (poses[:, 2] - g.tool_z),
            g.wrist_sign * (poses[:, 3] - shoulder - elbow - g.wrist_offset),
        )
    )


def whole_turns(angle: float) -> float:
    """Return the multiple of 2π that is nearest to ``angle``."""
    return math.tau * round(angle / math.tau)
