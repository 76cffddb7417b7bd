"""A drawing of the shoe's coordinates. Run this module to write the manual's copy again."""

import cmath

from matplotlib.figure import Figure

from experiment_io.charts import BLUE, PURPLE
from experiment_io.drawing import GUIDE, draw_angle, draw_arrow, draw_frame, draw_guide, write
from experiment_io.plots import report_style
from horseshoe_sim.model.polygon import placed
from horseshoe_sim.model.scene import Scene, load_scene

_ANGLE = 0.6


def coordinates_figure(scene: Scene) -> Figure:
    """The stake is drawn nearer than it is."""
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes, unit = figure.subplots(), scene.radius
    centre, stake_at = (3 + 1.3j) * unit, 6.5 * unit
    shoe = placed(scene.outline, (centre.real, centre.imag, _ANGLE))
    stake = scene.stake - scene.stake.mean() + stake_at
    axes.fill(shoe.real, shoe.imag, color="#c9ced6", linewidth=0)
    axes.fill(stake.real, stake.imag, color=GUIDE, linewidth=0)
    write(axes, stake_at + 1j * (stake.imag.min() - 0.25 * unit), "stake", GUIDE)
    draw_frame(axes, 0j, 0.8 * unit, ("x", "y"), "world")
    draw_frame(axes, centre, cmath.rect(0.55 * unit, _ANGLE), ("x", "y"), "")
    draw_angle(axes, centre, 1.3 * unit, 0.0, _ANGLE, "θ")
    for foot, name, aside in ((complex(centre.real), "x", -0.2j), (1j * centre.imag, "y", -0.2)):
        draw_guide(axes, centre, foot)
        write(axes, foot + aside * unit, name, BLUE)
    draw_arrow(axes, centre - 2 * unit, centre - 1.1 * unit, PURPLE)
    write(axes, centre + (0.2j - 1.6) * unit, "F", PURPLE)
    axes.set(aspect="equal")
    axes.margins(0.1)
    axes.set_axis_off()
    return figure


if __name__ == "__main__":
    with report_style():
        coordinates_figure(load_scene()).savefig(
            "docs/images/horseshoe_coordinates.svg", metadata={"Date": None}
        )
