"""A drawing of the cart's coordinates. Run this module to write the manual's copy again."""

import cmath
import math

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cart_pendulum_sim.model.urdf import cart_size
from cart_pendulum_sim.reports.picture import CART_COLOR, RAIL_COLOR
from cart_pendulum_sim.settings import Cart
from experiment_io.charts import BLUE, ORANGE, PURPLE
from experiment_io.drawing import GUIDE, draw_angle, draw_arrow, draw_frame, draw_guide, write
from experiment_io.plots import report_style

# Both lean in the positive sense, and far enough apart to label.
_ANGLES = (0.35, 1.25)


def coordinates_figure(cart: Cart) -> Figure:
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes, unit = figure.subplots(), max(cart.lengths)
    hinge, half = complex(1.2 * unit), min(cart_size(cart), unit / 3) / 2
    axes.plot([-0.3 * unit, 2 * unit], [0, 0], color=RAIL_COLOR, linewidth=3, zorder=0)
    axes.add_patch(Rectangle((hinge.real - half, -half / 2), 2 * half, half, color=CART_COLOR))
    draw_frame(axes, 0j, 0.25 * unit, ("x", "z"), "middle of the rail")
    pendulums = zip("12", _ANGLES, cart.lengths, (BLUE, ORANGE), (0.7, 0.36), strict=True)
    for number, angle, length, color, radius in pendulums:
        bob = hinge + cmath.rect(length, math.pi / 2 + angle)
        axes.plot([hinge.real, bob.real], [0, bob.imag], color=color, linewidth=3)
        axes.plot(bob.real, bob.imag, "o", color=color, markersize=13)
        write(axes, bob + (0.12j - 0.08) * unit, f"m{number}, l{number}", color)
        draw_angle(axes, hinge, radius * unit, math.pi / 2, math.pi / 2 + angle, f"θ{number}")
    below = -0.3j * unit
    for place in (0j, hinge):
        draw_guide(axes, place + 0.6 * below, place + 1.15 * below)
    draw_arrow(axes, below, hinge + below, BLUE)
    write(axes, hinge / 2 + 0.8 * below, "x", BLUE)
    draw_arrow(axes, hinge + half, hinge + half + 0.35 * unit, PURPLE)
    write(axes, hinge + half + (0.2 + 0.07j) * unit, "F", PURPLE)
    write(axes, hinge + half + 0.4 * below, "M", GUIDE)
    draw_arrow(axes, (1.9 + 0.9j) * unit, (1.9 + 0.6j) * unit, GUIDE)
    write(axes, (1.96 + 0.75j) * unit, "g", GUIDE)
    axes.set(aspect="equal")
    axes.margins(0.1)
    axes.set_axis_off()
    return figure


if __name__ == "__main__":
    with report_style():
        coordinates_figure(Cart()).savefig(
            "docs/images/cart_coordinates.svg", metadata={"Date": None}
        )
