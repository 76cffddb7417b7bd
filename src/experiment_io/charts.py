"""Curves to show. A report has the browser draw them, and `plots` draws them with Matplotlib."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from experiment_io.tables import Array

BLUE, ORANGE, GREEN, PURPLE, RED = "#0072b2", "#e69f00", "#009e73", "#8e5ea2", "#d55e00"
COLORS = (BLUE, ORANGE, GREEN, PURPLE, RED)
TIME = "time (s)"

_MOST_BUCKETS = 2500


@dataclass(frozen=True)
class Curve:
    """A line needs a rising ``x``, and NaN leaves a gap. Bars have one more ``x``: their edges."""

    label: str
    x: ArrayLike
    y: ArrayLike
    color: str = BLUE
    style: Literal["line", "thin", "thick", "dashed", "dotted", "dots", "ring", "bars"] = "line"

    def points(self) -> tuple[Array, Array]:
        """Return what is worth drawing."""
        x, y = np.asarray(self.x, float), np.asarray(self.y, float)
        return (x, y) if self.style in ("dots", "ring", "bars") else thinned(x, y)


@dataclass(frozen=True)
class Chart:
    """One pair of axes. All charts over `TIME` in a report zoom together.

    Attributes:
        limits: Values at which a dashed line runs across.
        least_span: The vertical axis spans at least this, so that rounding noise stays flat.
        log_floor: If not 0, the vertical axis is logarithmic, and begins no lower than this.
    """

    y_label: str
    curves: Sequence[Curve]
    x_label: str = TIME
    limits: Sequence[float] = ()
    least_span: float = 0.0
    log_floor: float = 0.0
    log_x: bool = False


class Band(NamedTuple):
    """A shaded stretch of time, such as a move."""

    start: float
    end: float
    label: str = ""


@dataclass
class ChartPacker:
    """Turns charts into what the report's script reads. Equal arrays are stored once."""

    _indices: dict[bytes, int] = field(default_factory=dict)

    @property
    def arrays(self) -> list[str]:
        return [base64.b64encode(data).decode() for data in self._indices]

    def pack(self, chart: Chart) -> dict[str, Any]:
        curves = [
            [curve.label, curve.color, curve.style, *map(self._store, curve.points())]
            for curve in chart.curves
        ]
        limits = [float(limit) for limit in chart.limits if np.isfinite(limit)]
        return vars(chart) | {"curves": curves, "limits": limits}

    def _store(self, values: Array) -> int:
        with np.errstate(over="ignore"):
            return self._indices.setdefault(values.astype("<f4").tobytes(), len(self._indices))


def thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """Return a long curve as the extremes of each of some thousand buckets, so no peak is lost."""
    size = len(x) // _MOST_BUCKETS
    if len(x) > 2 and (y == y[0]).all():
        return x[[0, -1]], y[[0, -1]]
    if size <= 2:
        return x, y
    starts = np.arange(0, len(x) - size + 1, size)
    buckets = y[: starts[-1] + size].reshape(-1, size)
    rest = np.arange(starts[-1] + size - 1, len(x))
    extremes = (starts + buckets.argmin(axis=1), starts + buckets.argmax(axis=1))
    keep = np.unique(np.concatenate(([0], *extremes, rest)))
    return x[keep], y[keep]
