"""A mechanism's derived gaps as the `ContactModel` that `collisions.advance` steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np

from lagrange_dynamics.constraints import allowed_motions, stiffen
from lagrange_dynamics.dynamics import Dynamics, Inputs
from lagrange_dynamics.events import Gaps
from lagrange_dynamics.impacts import Array, Contact
from lagrange_dynamics.stops import Vector

_SHORTEST_HORIZON = 1e-9


class TimedPosition(tuple[float, ...]):
    """A position that knows its time, which a `ContactModel` is not told."""

    t: float

    @staticmethod
    def of(q: Sequence[float], t: float) -> TimedPosition:
        position = TimedPosition(q)
        position.t = t
        return position


class DerivedContacts:
    """``inputs(t, q, v)`` drive the mechanism. Each position must be a `TimedPosition`."""

    def __init__(self, dynamics: Dynamics, inputs: Inputs) -> None:
        self._dynamics, self._inputs = dynamics, inputs
        self._constrained = bool(dynamics.equations.constraints)
        self._last_flight: tuple[object, tuple[Vector, Vector]] = None, ((), ())

    def mass_matrix(self, q: Vector) -> Array:
        mass = self._dynamics.mass_matrix(q, _time(q))
        return stiffen(mass, self._constraint_jacobian(q))[0] if self._constrained else mass

    def fly(self, q: Vector, v: Vector, duration: float) -> tuple[Vector, Vector]:
        # Bounding the gaps takes the same flight as making the step.
        if self._last_flight[0] != (key := (_time(q), q, v, duration)):
            end, v = self._dynamics.runge_kutta(q, v, self._inputs, _time(q), duration)
            self._last_flight = key, (TimedPosition.of(end, _time(q) + duration), v)
        return self._last_flight[1]

    def gaps(self, q: Vector, v: Vector, horizon: float) -> Gaps | None:
        """Over one short step a gap is all but a cubic, whose acceleration is largest at an end."""
        if not self._dynamics.equations.gaps:
            return None
        horizon = max(horizon, _SHORTEST_HORIZON)
        end, arrival = self.fly(q, v, horizon)
        (value, normals, _), (later, later_normals, _) = map(self._dynamics.gap_terms, (q, end))
        rate, later_rate = normals @ v, later_normals @ arrival
        mean = (later_rate - rate) / horizon
        swing = 6 * ((later - value) / horizon - (rate + later_rate) / 2) / horizon
        return Gaps(value, rate, 2 * (abs(mean) + abs(swing)))

    def contacts(self, q: Vector, within: float) -> list[Contact]:
        return [contact for contact in self._all_contacts(q) if contact.gap <= within]

    def follow(self, contact: Contact, q: Vector) -> Contact:
        return self._all_contacts(q)[cast(int, contact.key)]

    def _all_contacts(self, q: Vector) -> list[Contact]:
        value, normals, tangents = self._dynamics.gap_terms(q)
        if self._constrained:
            # An impulse along these rows changes the velocity only as the constraints allow.
            mass = self._dynamics.mass_matrix(q, _time(q))
            allowed = allowed_motions(mass, self._constraint_jacobian(q))
            normals, tangents = normals @ allowed, tangents @ allowed
        rows = zip(normals.tolist(), tangents.tolist(), value.tolist(), strict=True)
        return [Contact(*row, key=index) for index, row in enumerate(rows)]

    def _constraint_jacobian(self, q: Vector) -> Array:
        return self._dynamics.constraint_terms(q, np.zeros(len(q)), _time(q)).jacobian


def _time(q: Vector) -> float:
    return cast(TimedPosition, q).t
