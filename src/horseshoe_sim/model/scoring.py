"""What a shoe at rest is worth, and on which side it was hit."""

import cmath

import numpy as np

from horseshoe_sim.model import polygon
from horseshoe_sim.model.scene import Scene
from lagrange_dynamics.stops import Vector

RINGER, CLOSE, MISS = "ringer", "close", "miss"
UNSCORED = "not at rest"
CLOSE_DISTANCE = 0.1524


def score(scene: Scene, q: Vector) -> str:
    """A ringer has the whole stake inside the shoe, clear of a straightedge across the tips."""
    if scene.bay is not None:
        bay = polygon.placed(scene.bay, q)
        behind_the_tips = ((scene.stake - bay[0]) / (bay[-1] - bay[0])).imag > 0
        if behind_the_tips.all() and polygon.contains(bay, scene.stake[0]):
            return RINGER
    return CLOSE if distance_to_stake(scene, q) <= CLOSE_DISTANCE else MISS


def distance_to_stake(scene: Scene, q: Vector) -> float:
    return polygon.distance(polygon.placed(scene.outline, q), scene.stake)


def is_inside(scene: Scene, q: Vector, point: complex) -> bool:
    """Return whether ``point`` of the shoe is in its bay, where a straightedge cannot touch it."""
    if scene.bay is None:
        return False
    local = np.array([(point - complex(q[0], q[1])) * cmath.rect(1.0, -q[2])])
    to_bay, to_hull = (polygon.corner_distances(local, p).min() for p in (scene.bay, scene.hull))
    return bool(to_bay < 1e-6 < to_hull)
