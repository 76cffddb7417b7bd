"""An animation of any planar mechanism, from lists of its points."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from experiment_io.animation import Animation, Scene, Shape
from experiment_io.charts import COLORS
from experiment_io.errors import InputError
from experiment_io.report import Section, render_report
from experiment_io.text import user_path
from lagrange_dynamics.impacts import Array

_FIXED_COLOR = "#566273"
_ASPECT = 2.0


@dataclass(frozen=True)
class MotionAnimation:
    """A page that plays the motion, and loads nothing."""

    page: str = field(repr=False)

    def save(self, file: str | Path) -> Path:
        path = user_path(file)
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(str(path), "an animation is a web page, so its name must end in .html")
        try:
            path.write_text(self.page, encoding="utf-8")
        except OSError as error:
            raise InputError(str(path), f"cannot be written: {error.strerror}") from None
        return path

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 44rem; border: 0"
        return f'<iframe title="Motion" style="{style}" srcdoc="{html.escape(self.page)}"></iframe>'


def animate(
    time: Array, evaluate: Callable[[Any], Array], chains: Sequence[Sequence[Any]], title: str
) -> MotionAnimation:
    """A chain that never moves, such as a floor, is grey. The others' last points leave a trace."""
    try:
        paths = [np.stack([evaluate(point) for point in chain], axis=1) for chain in chains]
    except (TypeError, ValueError):
        paths = []
    if not paths or any(path.shape[2:] != (2,) for path in paths):
        raise InputError("animate", "needs lists of points (x, y), as in animate([(0, 0), bob])")
    shapes = []
    for index, path in enumerate(paths):
        if (path == path[0]).all():
            shapes.append(Shape("line" if path.shape[1] > 1 else "dots", path[0], _FIXED_COLOR))
            continue
        color = COLORS[index % len(COLORS)]
        shapes.append(Shape("trace", path[:, -1], color))
        shapes += [Shape("line", path, color, size=4), Shape("dots", path, color, size=12)]
    points = np.concatenate([path.reshape(-1, 2) for path in paths])
    (x, y), (width, height) = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0)
    half = 0.56 * max(width / _ASPECT, height) or 1.0
    view = (x - _ASPECT * half, x + _ASPECT * half, y - half, y + half)
    section = Section("Animation", "", animation=Animation([Scene("", time, shapes, view)]))
    return MotionAnimation(render_report(title, {"Simulated": f"{time[-1]:g} s"}, [section]))
