"""From the poses at which the arm touched something to frames and tools."""

import cmath
from collections.abc import Sequence

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import ELBOW_SIDES, REST, Geometry, Vector, plane_order, to_root

# A touch is good to about 0.1 mm, so a shorter line than this has no direction to speak of.
_SHORTEST_AXIS = 0.01
# How far the touches of a tool must spread, as the RMS of their headings on the unit circle.
_LEAST_SPREAD = 0.25
_LARGEST_MISS = 0.001


def elbow_name(side: float) -> str:
    return next(name for name, its_side in ELBOW_SIDES.items() if its_side == side)


def in_frame(g: Geometry, pose: Vector, frame: Vector) -> Vector:
    """Return a pose of the root frame as it is in a work frame."""
    point = (_planar(g, pose) - _planar(g, frame)) * cmath.rect(1, -frame[3])
    height, yaw = (pose[axis] - frame[axis] for axis in (g.vertical, 3))
    return to_root(g, (point.real, point.imag, height, yaw))


def link_pose(g: Geometry, pose: Vector, tool: Vector) -> Vector:
    """Return the pose of the tool link that puts the point at ``tool`` at ``pose``."""
    yaw = pose[3] - tool[3]
    point = _planar(g, pose) - _planar(g, tool) * cmath.rect(1, yaw)
    return to_root(g, (point.real, point.imag, pose[g.vertical] - tool[g.vertical], yaw))


def fit_frame(g: Geometry, touches: Sequence[Vector]) -> Vector:
    """Return the frame that has its origin at one touch, and its first axis towards the next."""
    if len(touches) != 2:
        raise RefusedError("a frame needs 2 touches: its origin, and a point on its x axis")
    axis = _planar(g, touches[1]) - _planar(g, touches[0])
    if abs(axis) < _SHORTEST_AXIS:
        raise RefusedError(
            f"the touches are {abs(axis) * 1e3:.1f} mm apart, seen from above; "
            f"an axis needs at least {_SHORTEST_AXIS * 1e3:g} mm"
        )
    return (*touches[0][:3], cmath.phase(axis))


def fit_tool(
    g: Geometry, touches: Sequence[Vector], height: float | None, before: Vector = REST
) -> tuple[Vector, float]:
    """Return a tool's offset from link poses at which it touched one point, and the largest miss.

    With the links at pᵢ and their headings eᵢ as complex numbers, the offset o and the point c are
    the least squares of pᵢ + o eᵢ = c. No turn about the vertical shows the tool's length, so that
    needs the point's ``height``. Without it, it stays as it was ``before``, as does the yaw.
    """
    if len(touches) < 3:
        raise RefusedError("a tool needs 3 or more touches of one point, each with another yaw")
    links = np.array([_planar(g, pose) for pose in touches])
    heights, yaws = np.array(touches)[:, [g.vertical, 3]].T
    shifts, turns = links - links.mean(), np.exp(1j * yaws) - np.exp(1j * yaws).mean()
    if np.mean(np.abs(turns) ** 2) < _LEAST_SPREAD**2:
        raise RefusedError("the touches have too nearly the same yaw; turn by 45° or more")
    offset = complex(-np.vdot(turns, shifts) / np.vdot(turns, turns))
    misses = np.hypot(np.abs(shifts + offset * turns), heights - heights.mean())
    if misses.max() > _LARGEST_MISS:
        raise RefusedError(
            f"the touches are not of one point: touch {misses.argmax() + 1} misses it by "
            f"{misses.max() * 1e3:.2f} mm, where {_LARGEST_MISS * 1e3:g} mm is allowed"
        )
    length = before[g.vertical] if height is None else height - float(heights.mean())
    return to_root(g, (offset.real, offset.imag, length, before[3])), float(misses.max())


def _planar(g: Geometry, pose: Vector) -> complex:
    first, second, _ = plane_order(g)
    return complex(pose[first], pose[second])
