"""Refuse poses that are out of reach, or at a singularity."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import RefusedError
from scara_control.model import path_kinematics
from scara_control.model.kinematics import SINGULAR_MARGIN, Array, Geometry

Name = Callable[[int], str]
"""Says what a row is, as the start of a message."""

# Coordinates this many times the arm's reach are taken for millimetres.
_IMPLAUSIBLE = 10
_ROUNDING = 1e-9


def check_points(g: Geometry, poses: Array, name: Name, margin: float = SINGULAR_MARGIN) -> None:
    """``margin`` is the angle that the elbow must keep from straight and from folded."""

    def placed(row: int) -> str:
        values = zip("xyz", np.round(poses[row], 12) + 0.0, strict=False)
        return f"{name(row)} ({', '.join(f'{axis} = {value:g}' for axis, value in values)})"

    largest = np.abs(poses[:, :3]).max(axis=1)
    size = g.upper_arm_length + g.forearm_length + math.hypot(g.base_x, g.base_y, g.tool_z)
    if largest.max() > _IMPLAUSIBLE * max(size, 1.0):
        raise RefusedError(
            f"{placed(int(largest.argmax()))} is far out of reach. Positions are in metres; for "
            "millimetres write 'x [mm]' in a table's header, or 'units: {length: mm}' in YAML"
        )
    check_reach(g, poses, placed, joined=False, margin=margin)


def check_reach(
    g: Geometry,
    poses: Array,
    name: Name,
    joined: bool | NDArray[np.bool_] = True,
    margin: float = SINGULAR_MARGIN,
) -> None:
    """``joined`` says of each row but the last whether a path leads from it to the next."""
    wrist = path_kinematics.wrist_positions(g, poses)
    farthest, nearest = np.abs(wrist), np.abs(wrist)
    # Between two rows a path can pass much nearer to the shoulder axis than at either.
    first, chord = wrist[:-1], np.diff(wrist) * joined
    along = np.clip(-(first.conj() * chord).real / (np.abs(chord) ** 2 + 1e-300), 0.0, 1.0)
    between = np.abs(first + along * chord)
    nearest[:-1] = np.where(along > 0.5, nearest[:-1], between)
    nearest[1:] = np.where(along > 0.5, np.minimum(nearest[1:], between), nearest[1:])
    for sign, distance, straight, words in (
        (1, farthest, 0.0, ("out of reach", "at most", "straight")),
        (-1, nearest, math.pi, ("in the inner dead zone", "at least", "folded")),
    ):
        edge, bound = (path_kinematics.wrist_distance(g, straight + bend) for bend in (0, margin))
        row = int((sign * distance).argmax())
        if sign * (distance[row] - bound) > _ROUNDING:
            singular = bool(sign * (distance[row] - edge) <= _ROUNDING)
            raise RefusedError(
                f"{name(row)} is {'at a singularity' if singular else words[0]}: it puts the wrist "
                f"{round(distance[row], 9):.6g} m from the shoulder axis, and that must be "
                f"{words[1]} {bound:.6g} m, "
                f"where the elbow is {'nearly ' * bool(margin)}{words[2]}; "
                f"move it {math.ceil(abs(distance[row] - bound) * 1e3)} mm "
                f"{'inwards' if sign > 0 else 'outwards'}" + singular * ", or use a joint move"
            )
