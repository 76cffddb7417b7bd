"""One throw, a tick at a time. The offline simulation and the plant node both step this."""

import math
from dataclasses import dataclass
from typing import cast

from experiment_io.errors import InputError
from horseshoe_sim.model.contacts import SKIN, FeaturePair
from horseshoe_sim.model.scene import Scene
from horseshoe_sim.model.scoring import distance_to_stake, is_inside
from horseshoe_sim.model.shoe import NO_EFFORT, Shoe
from horseshoe_sim.settings import LAUNCH_TICKS, LAUNCH_TIME, PERIOD_NS, ThrowSettings
from lagrange_dynamics.collisions import Collision, advance
from lagrange_dynamics.impacts import Surface
from lagrange_dynamics.stops import Vector

# Viscous drag alone never quite stops the shoe. The ground holds it once no point is this fast.
_REST_SPEED = 1e-3
# Without drag only the stake can stop it, which leaves a speed that is rounding.
_ROUNDING_SPEED = 1e-12


@dataclass(frozen=True)
class ContactPoint:
    """One contact of an impact. Vectors are x and y in the world; the impulse is on the shoe."""

    kind: str
    inside: bool
    point: Vector
    normal: Vector
    impulse: Vector


@dataclass(frozen=True)
class ShoeImpact:
    """An impact, under the names that it has in summary.json."""

    t: float
    position: Vector
    velocity_before: Vector
    velocity_after: Vector
    energy_change: float
    contacts: tuple[ContactPoint, ...]


def start_position(scene: Scene, settings: ThrowSettings) -> Vector:
    """Return x, y and theta at the start, which must be clear of the stake."""
    q = (scene.start.real, scene.start.imag, math.radians(settings.angle))
    if distance_to_stake(scene, q) < SKIN:
        where = f"at x = {q[0]:g}, y = {q[1]:g} and an angle of {settings.angle:g}°"
        cause = f"the shoe starts inside the stake, or touching it, {where}; move start or stake"
        raise InputError(scene.source, cause)
    return q


def launch_effort(scene: Scene, settings: ThrowSettings) -> Vector:
    momentum = (scene.mass * settings.speed, 0.0, scene.inertia * settings.spin)
    return tuple(value / LAUNCH_TIME for value in momentum)


class Throw:
    def __init__(self, scene: Scene, settings: ThrowSettings) -> None:
        self.position = start_position(scene, settings)
        self.velocity: Vector = (0.0, 0.0, 0.0)
        self.tick = 0
        self.impacts: list[ShoeImpact] = []
        self.jammed_ticks = 0
        self.at_rest = False
        self._scene, self._drag, self._max_ticks = scene, settings.drag, settings.max_ticks
        self._surface = Surface(settings.restitution, settings.friction)
        self._forced = Shoe(scene, launch_effort(scene, settings))
        self._free = Shoe(scene, NO_EFFORT, settings.drag)

    @property
    def finished(self) -> bool:
        return self.at_rest or self.tick >= self._max_ticks

    def step(self) -> Vector:
        """Advance by one tick, and return the launcher's effort during it."""
        shoe = self._forced if self.tick < LAUNCH_TICKS else self._free
        period, time = PERIOD_NS / 1e9, self.tick * PERIOD_NS / 1e9
        step = advance(shoe, self.position, self.velocity, period, self._surface, time)
        self.tick += 1
        self.position, self.velocity = step.position, step.velocity
        self.impacts += map(self._strike, step.collisions)
        self.jammed_ticks += step.jammed
        vx, vy, omega = self.velocity
        fastest = math.hypot(vx, vy) + abs(omega) * self._scene.radius
        still = _REST_SPEED if self._drag else _ROUNDING_SPEED
        if self.tick >= LAUNCH_TICKS and fastest <= still:
            self.velocity, self.at_rest = (0.0, 0.0, 0.0), True
        return shoe.effort

    def _strike(self, collision: Collision) -> ShoeImpact:
        hits, impact, q = [], collision.impact, collision.position
        for contact, (push, rub) in zip(collision.contacts, impact.impulses.tolist(), strict=True):
            touch = cast(FeaturePair, contact.key)
            vectors = (touch.on_stake, touch.normal, touch.normal * complex(push, rub))
            inside = is_inside(self._scene, q, touch.on_shoe)
            hits.append(ContactPoint(touch.kind, inside, *((z.real, z.imag) for z in vectors)))
        after = tuple(impact.velocity.tolist())
        return ShoeImpact(
            collision.time, q, collision.velocity, after, impact.energy_change, tuple(hits)
        )
