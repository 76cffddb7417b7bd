"""The shoe as a mechanism of the toolkit: its generated equations, and its contacts."""

import math

from horseshoe_sim.model import generated_dynamics
from horseshoe_sim.model.contacts import ContactGeometry
from horseshoe_sim.model.scene import Scene
from lagrange_dynamics.events import Gaps
from lagrange_dynamics.stops import Vector

NO_EFFORT = (0.0, 0.0, 0.0)


class Shoe:
    """The shoe under a constant ``effort`` (Fx, Fy, torque), and ``drag`` in 1/s."""

    def __init__(self, scene: Scene, effort: Vector = NO_EFFORT, drag: float = 0.0) -> None:
        self.effort = effort
        self._drag = drag
        self._constants = generated_dynamics.constants((scene.mass, scene.inertia, drag))
        self._linear = math.hypot(effort[0], effort[1]) / scene.mass
        self._angular = abs(effort[2]) / scene.inertia
        self._geometry = ContactGeometry(scene)
        self.contacts, self.follow = self._geometry.contacts, self._geometry.follow

    def mass_matrix(self, q: Vector) -> tuple[Vector, ...]:
        return generated_dynamics.mass_matrix(q, self._constants)

    def fly(self, q: Vector, v: Vector, duration: float) -> tuple[Vector, Vector]:
        return generated_dynamics.step(q, v, self.effort, duration, self._constants)

    def gaps(self, q: Vector, v: Vector, horizon: float) -> Gaps | None:
        # Under drag an acceleration only decays, so the present one is the largest.
        linear = self._linear + self._drag * math.hypot(v[0], v[1])
        angular = self._angular + self._drag * abs(v[2])
        return self._geometry.gaps(q, v, horizon, (linear, angular))
