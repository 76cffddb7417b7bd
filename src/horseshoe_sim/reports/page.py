"""The sections of a throw's report."""

import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from experiment_io.animation import Animation, Scene, Shape
from experiment_io.charts import BLUE, COLORS, ORANGE, RED, Band, Chart, Curve
from experiment_io.errors import InputError
from experiment_io.plots import report_style
from experiment_io.report import Section, render_report
from horseshoe_sim.model.polygon import coordinates, placed
from horseshoe_sim.model.scoring import UNSCORED
from horseshoe_sim.reports.drawing import coordinates_figure
from horseshoe_sim.settings import LAUNCH_TIME
from horseshoe_sim.simulation.offline import ThrowLog, simulate
from horseshoe_sim.simulation.throw import ContactPoint, ShoeImpact

_GRAPHITE, _PALE = "#3a4250", "#c9ced6"
_MOST_IMPACTS = 60


def render_page(log: ThrowLog, facts: Mapping[str, str]) -> str:
    logs = [log] if log.fault else [log, *_other_angles(log)]
    with report_style():
        sections = [
            Section(
                "The throw",
                "Seen from above. Each impact leaves a dot on the shoe where it was struck: orange "
                "on the inside, and red on the outside or a tip.",
                animation=Animation([_scene(log, _whole_view(log))], columns=1, speed=0.25),
            ),
            Section(
                "At the stake, from several start angles",
                "The first is this throw. The others differ only in their angle, and are "
                "simulated offline.",
                animation=Animation([_scene(x, _close_view(x)) for x in logs], speed=0.25),
            ),
            Section(
                "Energy",
                "The launcher works in the shaded band. After that, drag makes the slopes and "
                "impacts (dots) the steps.",
                charts=[_energy_chart(logs)],
                bands=[Band(0.0, LAUNCH_TIME, "launch")],
            ),
            Section(
                "Contact points",
                "Where this throw struck, on the shoe and on the stake, and how it ended. Impacts "
                "are located between the ticks.",
                _contact_figure(log),
                _impact_table(log.impacts),
            ),
            Section(
                "Coordinates",
                "x and y are the centre of mass. At θ = 0 the shoe lies as in its outline.",
                coordinates_figure(log.scene),
            ),
        ]
        return render_report(log.title, facts, sections)


def _other_angles(log: ThrowLog) -> list[ThrowLog]:
    """Return the same throw from five more start angles, but for any that starts in the stake."""
    others = []
    for turn in range(60, 360, 60):
        settings = dataclasses.replace(log.settings, angle=log.settings.angle + turn)
        with suppress(InputError):
            others.append(simulate(log.scene, settings))
    return others


def _label(log: ThrowLog) -> str:
    return f"{log.settings.angle:g}°: {log.score or UNSCORED}"


def _hits(log: ThrowLog) -> list[tuple[ShoeImpact, ContactPoint, complex]]:
    """Return the first contacts, each with its place in the shoe's frame."""
    return [
        (s, hit, (complex(*hit.point) - complex(*s.position[:2])) * np.exp(-1j * s.position[2]))
        for s in log.impacts[:_MOST_IMPACTS]
        for hit in s.contacts
    ]


def _color(hit: ContactPoint) -> str:
    return ORANGE if hit.inside else RED


def _close_view(log: ThrowLog) -> tuple[float, float, float, float]:
    centre, half = log.scene.stake.mean(), 2.6 * log.scene.radius
    return centre.real - half, centre.real + half, centre.imag - half, centre.imag + half


def _whole_view(log: ThrowLog) -> tuple[float, float, float, float]:
    left, right, bottom, top = _close_view(log)
    start, margin = log.scene.start, 1.5 * log.scene.radius
    left, right = min(left, start.real - margin), max(right, start.real + margin)
    bottom, top = min(bottom, start.imag - margin), max(top, start.imag + margin)
    spare = max(3 * (top - bottom) - (right - left), 0) / 2
    return left - spare, right + spare, bottom, top


def _scene(log: ThrowLog, view: tuple[float, float, float, float]) -> Scene:
    pose = log.position
    shapes = [
        Shape("trace", pose[:, :2], _GRAPHITE),
        Shape("polygon", coordinates(log.scene.stake), _GRAPHITE),
        Shape("polygon", coordinates(log.scene.outline), BLUE, pose),
        *(
            Shape("dots", [(point.real, point.imag)], _color(hit), pose, size=7, since=strike.t)
            for strike, hit, point in _hits(log)
        ),
    ]
    return Scene(_label(log), log.time, shapes, view)


def _energy_chart(logs: Sequence[ThrowLog]) -> Chart:
    # The long, slow slide to rest would squeeze everything else into a corner.
    rows = 1 + max(np.flatnonzero(log.energy >= 1e-3 * log.energy.max())[-1] for log in logs)
    curves = []
    for log, color in reversed(list(zip(logs, (*COLORS, _GRAPHITE), strict=False))):
        time, energy = log.time[:rows], log.energy[:rows]
        times = np.array(
            [impact.t for impact in log.impacts[:_MOST_IMPACTS] if impact.t < time[-1]]
        )
        curves.append(Curve(_label(log), time, energy, color))
        if len(times):
            curves.append(Curve("", times, energy[np.searchsorted(time, times)], color, "dots"))
    return Chart("kinetic energy (J)", curves)


def _contact_figure(log: ThrowLog) -> Figure:
    figure = Figure(figsize=(7.5, 2.8), layout="constrained")
    shoe, stake, end = figure.subplots(1, 3)
    scene = log.scene
    for axes, points, color in (
        (shoe, scene.outline, _PALE),
        (stake, scene.stake, _PALE),
        (end, placed(scene.outline, log.end), BLUE),
        (end, scene.stake, _GRAPHITE),
    ):
        axes.fill(points.real, points.imag, color=color, linewidth=0)
    if scene.bay is not None:
        tips = placed(scene.bay[[0, -1]], log.end)
        end.plot(tips.real, tips.imag, "--", color=_GRAPHITE)
    for _, hit, point in _hits(log):
        shoe.plot(point.real, point.imag, "o", color=_color(hit), markersize=5)
        stake.plot(*hit.point, "o", color=_color(hit), markersize=5)
    for axes, name in ((shoe, "on the shoe"), (stake, "on the stake"), (end, "at the end")):
        axes.set(title=name, xlabel="x (m)", ylabel="y (m)")
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.1)
        axes.locator_params(nbins=4)
    return figure


def _impact_table(strikes: Sequence[ShoeImpact]) -> list[list[str]]:
    rows = [["Time (s)", "Contact", "Side", "Impulse (N s)", "Energy change (J)"]]
    for strike in strikes[:_MOST_IMPACTS]:
        kinds = ", ".join(hit.kind for hit in strike.contacts)
        sides = ", ".join("inside" if hit.inside else "outside" for hit in strike.contacts)
        impulse = abs(sum(complex(*hit.impulse) for hit in strike.contacts))
        change = f"{strike.energy_change:.3g}"
        rows.append([f"{strike.t:.6f}", kinds, sides, f"{impulse:.3g}", change])
    if len(strikes) > _MOST_IMPACTS:
        rows.append([f"and {len(strikes) - _MOST_IMPACTS} more, which are not drawn either"])
    return rows if strikes else []
