"""Where the shoe and the stake can touch: each corner of one against each edge of the other.

Two polygons that are apart can only come to overlap through such a pair, so nothing here depends
on convexity, or on which side of the shoe is hit. A gap is the distance from the corner to the
nearest point of the edge, less a thin skin. The skin gives corner on corner a normal, and makes
every gap a smooth, convex function of the corner's position, which is what bounds it from below.
"""

import cmath
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from horseshoe_sim.model.polygon import Array, Points
from horseshoe_sim.model.scene import Scene
from lagrange_dynamics.events import Gaps
from lagrange_dynamics.impacts import Contact
from lagrange_dynamics.stops import Vector

# In m. More than the toolkit lets a gap sink, so that the polygons themselves never meet.
SKIN = 1e-7
SHOE_CORNER, STAKE_CORNER, BOTH_CORNERS = "shoe corner", "stake corner", "both corners"


@dataclass(frozen=True)
class FeaturePair:
    """The key of a contact. Points and normal are as they were at the shoe's position ``q``.

    ``normal`` is the direction in which the stake pushes the shoe.
    """

    features: tuple[int, int]
    kind: str
    on_shoe: complex = field(compare=False)
    on_stake: complex = field(compare=False)
    normal: complex = field(compare=False)
    q: Vector = field(compare=False)


class ContactGeometry:
    def __init__(self, scene: Scene) -> None:
        self._outline, self._stake = scene.outline, scene.stake
        self._stake_centre = complex(scene.stake.mean())
        self._reach = scene.radius + float(abs(scene.stake - self._stake_centre).max()) + 2 * SKIN
        # Corners are numbered through the shoe and then the stake, and an edge by its first one.
        shoe = np.arange(len(scene.outline))
        stake = np.arange(len(scene.stake)) + len(shoe)
        self._next = np.concatenate([np.roll(shoe, -1), np.roll(stake, -1)])
        self._previous = np.argsort(self._next)
        pairs = [(c, e) for a, b in ((shoe, stake), (stake, shoe)) for c in a for e in b]
        self._corner, self._edge = np.array(pairs).T
        self._edge_end = self._next[self._edge]
        self._of_shoe = self._corner < len(shoe)
        self._sign = np.where(self._of_shoe, 1.0, -1.0)
        self._measured_at: Vector = ()

    def gaps(self, q: Vector, v: Vector, horizon: float, most: tuple[float, float]) -> Gaps | None:
        """``most`` bounds the linear and the angular acceleration during ``horizon``."""
        linear, angular = most
        velocity = complex(v[0], v[1])
        speed, spin = abs(velocity) + linear * horizon, abs(v[2]) + angular * horizon
        if abs(complex(q[0], q[1]) - self._stake_centre) > self._reach + speed * horizon:
            return None
        self._measure(q)
        arms = self._points[self._corner]
        rate = (self._normal.conj() * (velocity + 1j * v[2] * arms)).real
        # A corner's acceleration in the frame of the edge; the shoe's frame adds Coriolis's term.
        turning = spin * spin + angular
        moving = (2 * spin + turning * horizon) * speed
        bound = linear + turning * abs(arms) + ~self._of_shoe * moving
        return Gaps(self._gap, rate, bound)

    def contacts(self, q: Vector, within: float) -> list[Contact]:
        self._measure(q)
        found: dict[FeaturePair, Contact] = {}
        for pair in np.flatnonzero(self._gap <= within).tolist():
            if touch := self._touch(pair, q):
                arm = complex(self._points[self._corner[pair]])
                found[touch] = _rows(touch, arm, touch.normal, float(self._gap[pair]))
        return list(found.values())

    @staticmethod
    def follow(contact: Contact, q: Vector) -> Contact:
        """Move a contact with the shoe, as if its edge went on for ever."""
        touch = cast(FeaturePair, contact.key)
        turn, centre = cmath.rect(1.0, q[2] - touch.q[2]), complex(q[0], q[1])
        arm = (touch.on_shoe - complex(touch.q[0], touch.q[1])) * turn
        to_stake = touch.on_stake - centre
        if touch.kind == STAKE_CORNER:
            normal, lever = touch.normal * turn, to_stake
        else:
            normal, lever = touch.normal, arm
        return _rows(touch, lever, normal, ((arm - to_stake) / normal).real - SKIN)

    def _measure(self, q: Vector) -> None:
        if q == self._measured_at:
            return
        # Relative to the shoe's centre, where rounding is smallest.
        points = np.concatenate(
            [self._outline * cmath.rect(1.0, q[2]), self._stake - complex(q[0], q[1])]
        )
        start = points[self._edge]
        edge = points[self._edge_end] - start
        # In units of the edge, along which the real part runs from 0 to 1.
        offset = (points[self._corner] - start) / edge
        along = np.minimum(np.maximum(offset.real, 0.0), 1.0)
        apart = (offset - along) * edge
        distance = abs(apart)
        self._points: Points = points
        self._along: Array = along
        self._normal: Points = apart * (self._sign / distance)
        self._gap: Array = distance - SKIN
        self._measured_at = q

    def _touch(self, pair: int, q: Vector) -> FeaturePair | None:
        corner, other = int(self._corner[pair]), int(self._edge[pair])
        normal, along = complex(self._normal[pair]), self._along[pair]
        of_shoe = bool(self._of_shoe[pair])
        kind = SHOE_CORNER if of_shoe else STAKE_CORNER
        if along in (0.0, 1.0):
            kind, other = BOTH_CORNERS, int(self._next[other]) if along else other
        features = (corner, other) if of_shoe else (other, corner)
        # A corner that slides past a joint between two edges must not trip over it.
        if kind == BOTH_CORNERS and not (
            self._is_foremost(features[0], -normal) and self._is_foremost(features[1], normal)
        ):
            return None
        point = complex(self._points[corner]) + complex(q[0], q[1])
        across = normal * (float(self._gap[pair]) + SKIN)
        on_shoe, on_stake = (point, point - across) if of_shoe else (point + across, point)
        return FeaturePair(features, kind, on_shoe, on_stake, normal, q)

    def _is_foremost(self, corner: int, direction: complex) -> bool:
        """Return whether both edges at ``corner`` fall back from it, seen along ``direction``."""
        edges = self._points[[self._previous[corner], self._next[corner]]] - self._points[corner]
        return bool(((edges / direction).real <= 1e-6 * abs(edges)).all())


def _rows(touch: FeaturePair, arm: complex, normal: complex, gap: float) -> Contact:
    """The tangent is the normal, turned anticlockwise."""
    lever = arm.conjugate() * normal
    x, y = normal.real, normal.imag
    return Contact((x, y, lever.imag), (-y, x, lever.real), gap, touch)
