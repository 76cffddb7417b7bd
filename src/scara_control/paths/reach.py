"""Refuse poses that are out of reach, or at a singularity."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from experiment_io.errors import RefusedError
from scara_control.model import path_kinematics
from scara_control.model.kinematics import SINGULAR_MARGIN, Array, Geometry
from scara_control.model.units import ProgramUnits
from scara_control.programs.steps import Step

# Coordinates this many times the arm's reach are taken for millimetres.
_IMPLAUSIBLE = 10
_ROUNDING = 1e-9


class Place(NamedTuple):
    """What a row is, as the start of a message, and the step that it belongs to."""

    text: str
    step: Step


Name = Callable[[int], Place]


class ReachError(RefusedError):
    """The tool cannot be at ``pose``, which ``step`` asks for, on an arm with that ``geometry``."""

    def __init__(self, message: str, step: Step, pose: Array, geometry: Geometry) -> None:
        super().__init__(message)
        self.step, self.pose, self.geometry = step, pose, geometry
        self.at_waypoint = False


def check_waypoints(
    g: Geometry, poses: Array, name: Name, units: ProgramUnits, margin: float = SINGULAR_MARGIN
) -> None:
    """``margin`` is the angle that the elbow must keep from straight and from folded."""

    def placed(row: int) -> Place:
        return Place(f"{name(row).text} ({units.point(poses[row])})", name(row).step)

    largest = np.abs(poses[:, :3]).max(axis=1)
    size = g.upper_arm_length + g.forearm_length + math.hypot(g.base_x, g.base_y, g.tool_z)
    if largest.max() > _IMPLAUSIBLE * max(size, 1.0) and units.length.name == "m":
        raise RefusedError(
            f"{placed(int(largest.argmax())).text} is far out of reach. Positions are in metres; "
            "for millimetres write 'x [mm]' in a table's header, or 'units: {length: mm}' in YAML"
        )
    try:
        check_reach(g, poses, placed, units, joined=False, margin=margin)
    except ReachError as error:
        error.at_waypoint = True
        raise


def check_reach(
    g: Geometry,
    poses: Array,
    name: Name,
    units: ProgramUnits,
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
    for sign, distance, straight, (problem, relation, elbow) in (
        (1, farthest, 0.0, ("out of reach", "at most", "straight")),
        (-1, nearest, math.pi, ("in the inner dead zone", "at least", "folded")),
    ):
        bound = path_kinematics.wrist_distance(g, straight + margin)
        row = int((sign * distance).argmax())
        if sign * (distance[row] - bound) > _ROUNDING:
            if sign * (distance[row] - path_kinematics.wrist_distance(g, straight)) <= _ROUNDING:
                problem = "at a singularity"
            raise ReachError(
                f"{name(row).text} is {problem}: it puts the wrist "
                f"{units.length.text(round(distance[row], 9))} from the shoulder axis, and the "
                f"arm's links need {relation} {units.length.text(bound)}, "
                f"where the elbow is {'nearly ' * bool(margin)}{elbow}",
                name(row).step,
                poses[row],
                g,
            )
