"""How far along its way each move of a plan is, over time."""

import itertools
from typing import NamedTuple

from experiment_io.charts import COLORS, Chart, Curve
from scara_control.model.kinematics import Array
from scara_control.timing.plan import Plan

_MOST_DRAWN = 12


class TimingLaw(NamedTuple):
    """One move's ticks ``t``, its way ``s`` at those, and the two derivatives of that.

    The way is in m. Where the tool's point covers no set distance, as in a joint move or a turn,
    it runs from 0 to 1, and ``unit`` is empty.
    """

    name: str
    unit: str
    t: Array
    s: Array
    s_dot: Array
    s_ddot: Array


def timing_laws(plan: Plan) -> list[TimingLaw]:
    laws = []
    for index, segment in enumerate(plan.segments):
        if segment.moves:
            time, *fractions = plan.timing_law(index)
            length = segment.length or 0.0
            length, unit = (length, "m") if length > 1e-9 else (1.0, "")
            name = f"to {segment.target.name}"
            laws.append(TimingLaw(name, unit, time, *(length * values for values in fractions)))
    return laws


def timing_law_charts(plan: Plan) -> list[Chart]:
    """A plan with many moves has none, since they could not be told apart."""
    laws = (
        timing_laws(plan) if len(plan.segments) <= _MOST_DRAWN and not plan.program.reacts else []
    )
    charts = []
    for field, label, per in (
        ("s", "s", ""),
        ("s_dot", "ds/dt", "/s"),
        ("s_ddot", "d²s/dt²", "/s²"),
    ):
        curves = [
            Curve(law.name * (field == "s"), law.t, getattr(law, field), color)
            for law, color in zip(laws, itertools.cycle(COLORS))
        ]
        unit = " or ".join(dict.fromkeys((law.unit or "1") + per for law in laws))
        charts.append(Chart(f"{label} ({unit})", curves, "time in the plan (s)"))
    return charts if laws else []
