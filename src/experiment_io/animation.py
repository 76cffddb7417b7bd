"""Moving 2D scenes for a report. The browser draws them; this module only packs the numbers.

Lengths are in metres, with x to the right and y up. Whatever moves has a row per entry of its
scene's ``time``. Pass every tick: rows that interpolation can restore are dropped here.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

# As a share of the view's width, which makes it less than half a pixel.
_TOLERANCE = 4e-4
_LONG_SPAN = 2000


@dataclass(frozen=True)
class Shape:
    """A filled polygon, a line through its points, a dot on each, a trace, or a text.

    Attributes:
        points: n x 2 if they are fixed, rows x n x 2 if they move. A trace takes rows x 2, and
            is drawn up to the present.
        pose: rows x 3, the x, y and unwrapped angle of the frame that fixed ``points`` are in.
        size: The width of a line or the diameter of a dot, in pixels.
        since: The time at which the shape appears.
        text: What a text says. It stands to the right of its one point.
    """

    kind: Literal["polygon", "line", "dots", "trace", "text"]
    points: ArrayLike
    color: str
    pose: ArrayLike | None = None
    size: float | None = None
    since: float | None = None
    text: str = ""


@dataclass(frozen=True)
class Scene:
    """One picture. Later shapes cover earlier ones, and after its last time it stands still.

    Attributes:
        time: In seconds, never decreasing.
        view: The left, right, bottom and top edge.
        follow: rows x 2, a moving point that ``view`` is relative to.
    """

    title: str
    time: ArrayLike
    shapes: Sequence[Shape]
    view: tuple[float, float, float, float]
    follow: ArrayLike | None = None


@dataclass(frozen=True)
class Animation:
    """Scenes on one clock, ``columns`` to a row. It starts playing at ``speed`` times real time."""

    scenes: Sequence[Scene]
    columns: int = 3
    speed: float = 1.0

    def pack(self) -> dict[str, Any]:
        """Return what the report's script reads, as plain lists and numbers."""
        times = [np.asarray(scene.time, float) for scene in self.scenes]
        return {
            "start": min(float(time[0]) for time in times),
            "end": max(float(time[-1]) for time in times),
            "speed": self.speed,
            "columns": min(self.columns, len(self.scenes)),
            "scenes": list(map(_pack_scene, self.scenes, times)),
        }


def _pack_scene(scene: Scene, time: Array) -> dict[str, Any]:
    tolerance = _TOLERANCE * (scene.view[1] - scene.view[0])
    return {
        "title": scene.title,
        "view": list(map(float, scene.view)),
        "follow": None if scene.follow is None else _track(time, scene.follow, tolerance),
        "shapes": [_pack_shape(shape, time, tolerance) for shape in scene.shapes],
    }


def _pack_shape(shape: Shape, time: Array, tolerance: float) -> dict[str, Any]:
    points = np.asarray(shape.points, float)
    moves = points.ndim == 3 or shape.kind == "trace"
    packed = {
        "kind": shape.kind,
        "color": shape.color,
        "size": shape.size or {"dots": 8, "line": 2}.get(shape.kind, 1),
        "since": None if shape.since is None else float(shape.since),
        "points": _track(time if moves else time[:1], points, tolerance),
    }
    if shape.text:
        packed["text"] = shape.text
    if shape.pose is not None:
        reach = max(float(np.abs(points).max()), tolerance)
        packed["pose"] = _track(time, shape.pose, np.array([1, 1, 1 / reach]) * tolerance)
    return packed


def _track(time: Array, values: ArrayLike, tolerance: float | Array) -> list[list[float]]:
    """Return the essential rows of a time and its values, rounded to what the tolerance shows."""
    rows = np.asarray(values, float).reshape(len(time), -1)
    kept = essential_rows(time, rows, tolerance)
    digits = math.ceil(-math.log10(np.min(tolerance) / 2))
    packed: list[list[float]] = np.c_[time[kept].round(6), rows[kept].round(digits)].tolist()
    return packed


def essential_rows(time: Array, rows: Array, tolerance: float | Array) -> list[int]:
    """Return the indices of as few rows as keep linear interpolation in time within tolerance.

    This is Douglas and Peucker's method, which keeps a corner such as a bounce where it is.
    """
    keep, spans = {0, len(time) - 1}, [(0, len(time) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first < 2 or time[last] == time[first]:
            continue
        fraction = (time[first + 1 : last, None] - time[first]) / (time[last] - time[first])
        line = rows[first] + fraction * (rows[last] - rows[first])
        errors = (np.abs(rows[first + 1 : last] - line) / tolerance).max(axis=1, initial=0)
        if errors.max() > 1:
            worst = first + 1 + int(errors.argmax())
            ends = [first, worst, last]
            if last - first > _LONG_SPAN and min(worst - first, last - worst) < (last - first) / 8:
                # A path that repeats would otherwise lose one corner at a time, in quadratic time.
                ends = sorted([*ends, (first + last) // 2])
            keep.update(ends)
            spans += itertools.pairwise(ends)
    return sorted(keep)
