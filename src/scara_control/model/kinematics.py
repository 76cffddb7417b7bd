"""Closed-form kinematics of a SCARA, one state at a time.

Joint vectors are in role order (shoulder, elbow, slide, wrist), each in its joint's own sign and
zero. Task vectors are (x, y, z, yaw) of the tool in the URDF's root frame.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, ...]
Array = NDArray[np.float64]

SHOULDER, ELBOW, SLIDE, WRIST = range(4)
REST: Vector = (0.0, 0.0, 0.0, 0.0)
ELBOW_SIDES = {"right": 1.0, "left": -1.0}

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
    # The root frame's axis, 0 to 2, that is vertical. The x and y above are the two after it.
    vertical: int


def padded(values: Vector) -> Vector:
    """Return the values of three or four joints as a vector of four; a missing wrist has 0."""
    return (*values, 0.0) if len(values) == 3 else values


def plane_order(g: Geometry) -> tuple[int, int, int]:
    """Return the root frame's axes in the order: first and second of the plane, then vertical."""
    return (g.vertical + 1) % 3, (g.vertical + 2) % 3, g.vertical


def to_root(g: Geometry, x: Vector) -> Vector:
    """Return a task vector in the root frame's axes, from the order of `plane_order`."""
    if g.vertical == 2:
        return x
    return (x[1], x[2], x[0], x[3]) if g.vertical == 1 else (x[2], x[0], x[1], x[3])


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
    return to_root(g, pose), to_root(g, velocity), to_root(g, drift)


def forward_kinematics(g: Geometry, q: Vector) -> Vector:
    return tool_motion(g, q, REST)[0]


def inverse_kinematics(g: Geometry, pose: Vector, side: float, has_wrist: bool) -> Vector | None:
    """Return the joints for ``pose`` on one `elbow_side`, or None if it is out of reach.

    Shoulder and elbow are within ±π, and the wrist gives the yaw as stated, whole turns included.
    """
    first, second, vertical = plane_order(g)
    hand = complex(g.tool_x, g.tool_y) * cmath.rect(1, pose[3])
    wrist = complex(pose[first] - g.base_x, pose[second] - g.base_y) - hand
    upper, fore = g.upper_arm_length, g.forearm_length
    cosine = (abs(wrist) ** 2 - upper**2 - fore**2) / (2 * upper * fore)
    if abs(cosine) > 1 + 1e-12:
        return None
    bend = side * math.acos(min(max(cosine, -1.0), 1.0))
    heading = cmath.phase(wrist) - cmath.phase(upper + cmath.rect(fore, bend))
    shoulder = math.remainder(heading - g.shoulder_offset, math.tau)
    elbow = math.remainder(bend - g.elbow_offset, math.tau)
    turn = pose[3] - shoulder - elbow - g.shoulder_offset - g.elbow_offset - g.wrist_offset
    return (
        g.shoulder_sign * shoulder,
        g.elbow_sign * elbow,
        g.slide_sign * (pose[vertical] - g.tool_z),
        g.wrist_sign * turn if has_wrist else 0.0,
    )


def jacobian(g: Geometry, q: Vector) -> Array:
    """Return the 4 x 4 matrix J that takes joint rates to task rates."""
    return np.column_stack([tool_motion(g, q, tuple(unit))[1] for unit in np.eye(4)])


def tool_poses(g: Geometry, positions: Array) -> Array:
    """Return the pose for each row of joint ``positions``."""
    q = positions.T
    upper = g.shoulder_offset + g.shoulder_sign * q[SHOULDER]
    fore = upper + g.elbow_offset + g.elbow_sign * q[ELBOW]
    yaw = fore + g.wrist_offset + (g.wrist_sign * q[WRIST] if len(q) > WRIST else 0.0)
    point = (
        complex(g.base_x, g.base_y)
        + g.upper_arm_length * np.exp(1j * upper)
        + g.forearm_length * np.exp(1j * fore)
        + complex(g.tool_x, g.tool_y) * np.exp(1j * yaw)
    )
    height = g.tool_z + g.slide_sign * q[SLIDE]
    return np.column_stack(to_root(g, (point.real, point.imag, height, yaw)))


def whole_turns(angle: float) -> float:
    """Return the multiple of 2π that is nearest to ``angle``."""
    return math.tau * round(angle / math.tau)
