"""Events and lasting contact, on mechanisms other than the horseshoe."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lagrange_dynamics.collisions import advance
from lagrange_dynamics.events import Gaps
from lagrange_dynamics.impacts import Contact, Surface

G = 9.81


class Particle:
    """A point under constant gravity, between straight walls: normal @ q >= offset."""

    def __init__(self, gravity, *walls):
        self.gravity, self.walls = np.array(gravity), walls or [((0, 1), 0)]

    def mass_matrix(self, q):
        return 2 * np.eye(2)

    def fly(self, q, v, t):
        return tuple(q + t * (v + self.gravity * t / 2)), tuple(v + self.gravity * t)

    def contacts(self, q, within):
        every = [
            Contact(n, (n[1], -n[0]), np.dot(n, q) - offset, key)
            for key, (n, offset) in enumerate(self.walls)
        ]
        return [contact for contact in every if contact.gap <= within]

    def follow(self, contact, q):
        return self.contacts(q, math.inf)[contact.key]

    def gaps(self, q, v, horizon):
        values, rates = np.array([(c.gap, np.dot(c.normal, v)) for c in self.contacts(q, 1e9)]).T
        return Gaps(values, rates, np.linalg.norm(self.gravity))


class Bowl(Particle):
    """The same point inside the unit circle."""

    def contacts(self, q, within):
        x, y = np.array(q) / math.hypot(*q)
        gap = 1 - math.hypot(*q)
        return [Contact((-x, -y), (y, -x), gap, 0)] if gap <= within else []

    def gaps(self, q, v, horizon):
        gaps = super().gaps(q, v, horizon)
        return Gaps(gaps.value, gaps.rate, gaps.bound + 2 * (math.hypot(*v) + G * horizon) ** 2)


def simulate(mechanism, q, v, surface, seconds, tick=1e-3):
    collisions = []
    for index in range(round(seconds / tick)):
        step = advance(mechanism, q, v, tick, surface, index * tick)
        q, v = step.position, step.velocity
        collisions += step.collisions
        assert not step.jammed
        assert not mechanism.contacts(q, -1e-7)
    return q, v, collisions


def test_a_ball_bounces_at_the_exact_times_and_then_rests():
    e, fall = 0.5, math.sqrt(2 / G)
    q, v, collisions = simulate(Particle((0, -G)), (0, 1), (0, 0), Surface(e), 1.5)
    expected = fall * (1 + 2 * e * (1 - e ** np.arange(6)) / (1 - e))
    assert_allclose([c.time for c in collisions[:6]], expected, rtol=0, atol=1e-11)
    assert len(collisions) < 20
    assert collisions[-1].time == pytest.approx(fall * (1 + e) / (1 - e), abs=1e-3)
    assert_allclose(q + v, 0, atol=1e-8)


def test_a_graze_inside_one_tick_is_found():
    """Gravity pulls away from the wall, and the free path would be 1 nm behind it for 29 µs."""
    height = 0.01 - 1e-9
    speed = math.sqrt(2 * G * 0.01)
    _, _, (collision,) = simulate(Particle((0, G)), (0, height), (0, -speed), Surface(), 0.1, 0.1)
    assert collision.time == pytest.approx(speed / G - math.sqrt(2e-9 / G), abs=1e-10)


@pytest.mark.parametrize("friction", [0, 0.3, 0.6])
def test_a_slope_holds_or_lets_slide_as_coulomb_says(friction):
    sine, cosine = math.sin(0.5), math.cos(0.5)
    slope = Particle((G * sine, -G * cosine))
    q, v, collisions = simulate(slope, (0, 0), (0, 0), Surface(0.5, friction), 0.2)
    acceleration = max(G * (sine - friction * cosine), 0)
    assert_allclose(q + v, (acceleration * 0.02, 0, acceleration * 0.2, 0), atol=1e-7)
    assert not collisions


@pytest.mark.parametrize("friction", [0, 0.2])
def test_sliding_round_a_bowl_follows_the_capstan_law(friction):
    _, v, _ = simulate(Bowl((0, 0)), (1, 0), (0, 3), Surface(0, friction), 0.3)
    assert math.hypot(*v) == pytest.approx(3 / (1 + friction * 3 * 0.3), rel=1e-5)
    assert math.hypot(*v) <= 3 + 1e-12


def test_chatter_in_a_groove_ends_on_both_walls():
    groove = Particle((0, -G), ((0.8, 0.6), 0), ((-0.8, 0.6), 0))
    q, v, _ = simulate(groove, (0.002, 0.01), (0, 0), Surface(0.4, 0.1), 0.3)
    assert_allclose(q + v, 0, atol=1e-7)


@pytest.mark.parametrize("surface", [Surface(), Surface(0.999)])
def test_a_rattle_in_a_slot_dies_down_and_the_sliding_goes_on(surface):
    slot = Particle((0, 0), ((0, 1), 0), ((0, -1), -1e-7))
    step = advance(slot, (0, 5e-8), (2, 10), 1e-3, surface)
    assert not step.jammed
    assert (step.position[0], *step.velocity) == pytest.approx((2e-3, 2, 0))
    assert 0 <= round(step.position[1], 12) <= 1e-7
