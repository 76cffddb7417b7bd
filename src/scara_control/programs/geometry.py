"""Frames and circles. A frame is a pose: an origin, and a turn about the vertical."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from scara_control.model.kinematics import REST, Geometry, Vector, plane_order
from scara_control.programs.steps import Target


class Arc(NamedTuple):
    """Adds ``radial (cos θ - 1) + tangent sin θ`` to its start, for θ from 0 to ``angle``."""

    radial: Vector = REST
    tangent: Vector = REST
    angle: float = 0.0


def pose_of(g: Geometry, target: Target, now: Vector) -> Vector:
    """Return the pose in the root frame that ``target`` means for a tool that is at ``now``."""
    frame = now if target.frame is None else target.frame
    local = now if frame == REST else _turned(g, _add(now, frame, -1.0), -frame[3])
    stated = zip(target.pose, local, target.by, strict=True)
    local = tuple([(old if new is None else new) + by for new, old, by in stated])
    return local if frame == REST else _add(frame, _turned(g, local, frame[3]))


def arc_through(start: Vector, middle: Vector, end: Vector) -> Arc | None:
    """Return the arc through three points, in any plane, or None if they are in line."""
    a, b = np.subtract(middle[:3], start[:3]), np.subtract(end[:3], start[:3])
    normal = np.cross(a, b)
    area = float(np.linalg.norm(normal))
    if area <= 1e-6 * max(a @ a, b @ b) or area < 1e-15:
        return None
    radial = -np.cross((a @ a) * b - (b @ b) * a, normal) / (2 * area**2)
    tangent = np.cross(normal / area, radial)
    angle = math.atan2((radial + b) @ tangent, (radial + b) @ radial) % math.tau
    return Arc((*radial.tolist(), 0.0), (*tangent.tolist(), 0.0), angle)


def arc_about(g: Geometry, start: Vector, centre: Vector, angle: float) -> tuple[Arc, Vector]:
    """Return the level arc about the vertical through ``centre``, and the pose at its end."""
    offset = _add(start, centre, -1.0)
    radial = tuple(0.0 if axis in (g.vertical, 3) else offset[axis] for axis in range(4))
    end = _add(start, _add(_turned(g, radial, math.remainder(angle, math.tau)), radial, -1.0))
    return Arc(radial, _turned(g, radial, math.pi / 2), angle), end


def _add(a: Vector, b: Vector, factor: float = 1.0) -> Vector:
    return tuple([x + factor * y for x, y in zip(a, b, strict=True)])


def _turned(g: Geometry, pose: Vector, angle: float) -> Vector:
    """Turn the position about the vertical, and leave the yaw."""
    first, second, _ = plane_order(g)
    point, result = complex(pose[first], pose[second]) * cmath.rect(1, angle), list(pose)
    result[first], result[second] = point.real, point.imag
    return tuple(result)
