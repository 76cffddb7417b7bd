"""The marks of a drawing of coordinates and frames. A point in the plane is a complex number."""

import cmath
import math

import numpy as np
from matplotlib.axes import Axes

from experiment_io.charts import BLUE, GREEN, RED

GUIDE = "#566273"


def draw_angle(
    axes: Axes, centre: complex, radius: float, start: float, end: float, name: str
) -> None:
    arc = centre + radius * np.exp(1j * np.linspace(start, end, 20))
    for tip in arc[[0, -1]]:
        draw_guide(axes, centre, centre + 1.2 * (tip - centre))
    axes.plot(arc.real[:-1], arc.imag[:-1], color=BLUE)
    draw_arrow(axes, arc[-3], arc[-1], BLUE)
    write(axes, centre + 1.36 * (arc[10] - centre), name, BLUE)


def draw_guide(axes: Axes, start: complex, end: complex) -> None:
    axes.plot((start.real, end.real), (start.imag, end.imag), ":", color=GUIDE, linewidth=1)


def draw_frame(
    axes: Axes, origin: complex, first: complex, names: tuple[str, str], label: str
) -> None:
    for direction, name, color in zip((first, 1j * first), names, (RED, GREEN), strict=True):
        if name:
            draw_arrow(axes, origin, origin + direction, color)
            write(axes, origin + direction * cmath.rect(1.05, math.pi / 11), name, color)
    write(axes, origin - 0.5j * first - 0.25 * first, label, GUIDE)


def draw_arrow(axes: Axes, start: complex, end: complex, color: str) -> None:
    style = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", (end.real, end.imag), (start.real, start.imag), arrowprops=style)
    axes.update_datalim([(end.real, end.imag)])


def write(axes: Axes, place: complex, text: str, color: str) -> None:
    axes.text(place.real, place.imag, text, color=color, ha="center", va="center")
