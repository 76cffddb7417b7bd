"""What a view shows of a run, apart from its log. A run's folder keeps this as ``view.json``.

Points are in metres and in the URDF's root frame, unless they name a link.
"""

from __future__ import annotations

import dataclasses
import json
import math
import re
import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiment_io.animation import essential_rows
from experiment_io.errors import InputError
from experiment_io.text import read_text

Array = NDArray[np.float64]
Point = tuple[float, float, float]

STAGE_NAME, STAGE_FORMAT = "view.json", 1
PLANNED_COLOR, ACTUAL_COLOR = "#566273", "#d55e00"

_MOST_POSES = 40
# A drawn path may stray from the true one by this share of its extent, which is under a pixel.
_PATH_TOLERANCE = 2e-4


@dataclass(frozen=True)
class Trace:
    """A point of a link, whose actual path is drawn up to the present."""

    link: str
    point: Point = (0.0, 0.0, 0.0)
    color: str = ACTUAL_COLOR


@dataclass(frozen=True)
class Mark:
    """A dot that appears at ``time`` seconds, such as the place of an impact."""

    time: float
    point: Point


@dataclass(frozen=True)
class Prop:
    """A box that moves by itself. ``path`` has rows of t, x, y, z and yaw about z.

    It is there from its first row's time to its last.
    """

    size: Point
    color: str
    path: tuple[tuple[float, float, float, float, float], ...]


@dataclass(frozen=True)
class Stage:
    """A robot, the paths around it, and where its motion is logged.

    Attributes:
        urdf: The text. A mesh is drawn if its name is the absolute path of a file.
        poses: Rows of positions of ``joints``, which the camera takes in. The first is the start.
        eye: The direction from the middle of the scene to the camera.
        table: The file beside this one that has the column ``t``, and ``prefix`` + each joint.
    """

    title: str
    urdf: str
    joints: tuple[str, ...]
    poses: tuple[tuple[float, ...], ...]
    traces: tuple[Trace, ...]
    eye: Point
    planned: tuple[tuple[Point, ...], ...] = ()
    marks: tuple[Mark, ...] = ()
    up: Point = (0.0, 0.0, 1.0)
    table: str = "log.csv"
    prefix: str = ""
    props: tuple[Prop, ...] = ()

    def files(self) -> dict[str, str]:
        """Return the text to save with the results, by its file's name."""
        return {STAGE_NAME: json.dumps({"format": STAGE_FORMAT} | dataclasses.asdict(self)) + "\n"}

    @staticmethod
    def read(path: Path) -> Stage:
        try:
            fields = json.loads(read_text(path))
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}", f"not JSON: {error.msg}") from None
        if not isinstance(fields, dict) or fields.pop("format", None) != STAGE_FORMAT:
            raise InputError(str(path), f"is not a view of format {STAGE_FORMAT}")
        stage: Stage = _typed({"props": []} | fields, Stage, str(path))
        if not stage.poses or any(len(pose) != len(stage.joints) for pose in stage.poses):
            raise InputError(f"{path}, poses", "needs rows that have a position for each joint")
        if not all(prop.path and re.fullmatch("#[0-9a-f]{6}", prop.color) for prop in stage.props):
            raise InputError(f"{path}, props", "each needs a path, and a color such as #009e73")
        if not np.cross(stage.eye, stage.up).any():
            raise InputError(f"{path}, eye", "must not lie along 'up'")
        return stage


def spread_poses(positions: Array) -> tuple[tuple[float, ...], ...]:
    """Return a few rows from all over a motion, as a stage's ``poses``."""
    rows = np.unique(np.linspace(0, len(positions) - 1, _MOST_POSES).astype(int))
    return tuple(map(tuple, positions[rows].round(6).tolist()))


def planned_path(time: Array, points: Array) -> tuple[Point, ...]:
    """Return as few of the points as draw the same path."""
    return tuple(map(tuple, points[path_rows(time, points)].round(6).tolist()))


def path_rows(time: Array, points: Array) -> list[int]:
    extent = max(float(np.ptp(points, axis=0).max()), 1e-3)
    return essential_rows(time, points, _PATH_TOLERANCE * extent)


def _typed(value: Any, kind: Any, place: str) -> Any:
    """Return JSON's ``value`` as the type ``kind``, which is any of those in a `Stage`."""
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        if not isinstance(value, dict) or value.keys() != hints.keys():
            raise InputError(place, f"must have the keys {', '.join(hints)}")
        return kind(**{key: _typed(value[key], hints[key], f"{place}, {key}") for key in hints})
    if kinds := typing.get_args(kind):
        any_length = kinds[-1] is Ellipsis
        if not isinstance(value, list) or not (any_length or len(value) == len(kinds)):
            raise InputError(place, "must be a list" + ("" if any_length else f" of {len(kinds)}"))
        return tuple(_typed(item, kinds[0], place) for item in value)
    if kind is float and type(value) in (int, float) and abs(value) < math.inf:
        return value
    if kind is str and isinstance(value, str):
        return value
    raise InputError(place, f"must be {'text' if kind is str else 'a number'}, not {value!r:.40}")
