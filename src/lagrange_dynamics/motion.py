"""The result of a simulation: arrays, a plot and an animation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from experiment_io.charts import COLORS, Chart, Curve
from lagrange_dynamics.collisions import Collision
from lagrange_dynamics.dynamics import Dynamics
from lagrange_dynamics.impacts import Array

if TYPE_CHECKING:
    from experiment_io.plots import Figure
    from lagrange_dynamics.drawing import MotionAnimation

_OPEN = 1e-6


@dataclass(frozen=True)
class Motion:
    """A simulation, with a row per time.

    Attributes:
        energy: The kinetic plus the potential energy.
        u: The inputs at each time. With a ``period``, those that are held from then on.
        collisions: Each impact on a gap, whose contacts have the gap's index as their ``key``.
    """

    t: Array
    q: Array
    v: Array
    energy: Array
    u: Array
    collisions: Sequence[Collision] = field(repr=False)
    _dynamics: Dynamics = field(repr=False)

    @cached_property
    def constraint_forces(self) -> Array:
        """λ, with a column per constraint. NaN where a gap is closed and so bears a load too."""
        dynamics, equations = self._dynamics, self._dynamics.equations
        forces = np.full((len(self.t), len(equations.constraints)), np.nan)
        for row, t in enumerate(self.t.tolist() if equations.constraints else ()):
            q, v, u = (tuple(values[row].tolist()) for values in (self.q, self.v, self.u))
            if (dynamics.gap_terms(q)[0] > _OPEN).all():
                forces[row] = dynamics.solve_constrained(q, v, u, t)[1]
        return forces

    def evaluate(self, expression: Any) -> Array:
        """Return an expression or vector of q, v, t and the parameters, with a row per time."""
        return self._dynamics.evaluate(expression, self.q, self.v, self.t)

    def plot(self) -> Figure:
        """Draw the coordinates, their rates, the inputs and the energy in a new pyplot figure."""
        from experiment_io.plots import plot_charts

        def chart(label: str, names: Sequence[object], values: Array) -> Chart:
            pairs = enumerate(zip(names, values.T, strict=True))
            curves = [Curve(str(n), self.t, y, COLORS[i % len(COLORS)]) for i, (n, y) in pairs]
            return Chart(label, curves, least_span=1e-3 * float(np.abs(values).max()))

        equations = self._dynamics.equations
        charts = [chart("position", equations.q, self.q), chart("rate", equations.v, self.v)]
        if self.u.any():
            charts.append(chart("input", equations.inputs or equations.q, self.u))
        return plot_charts("", [*charts, chart("energy (J)", [""], self.energy[:, None])])

    def animate(self, *chains: Sequence[Any], title: str = "Motion") -> MotionAnimation:
        """Draw each list of points (x, y) as joined rods, for a notebook or to ``save``."""
        from lagrange_dynamics.drawing import animate

        return animate(self.t, self.evaluate, chains, title)
