"""The impact law, against closed forms, Kane's problem and a numerical integration."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

from experiment_io import InputError
from lagrange_dynamics import derive
from lagrange_dynamics.impacts import Contact, Surface, resolve_impact


def random_impact(rng, count=1):
    """Return a mass matrix, and a velocity that closes the first of ``count`` contacts."""
    size = rng.integers(2, 6)
    factor = rng.normal(size=(size, size))
    contacts = [Contact(*rng.normal(size=(2, size))) for _ in range(count)]
    v = rng.normal(size=size)
    return factor @ factor.T + 0.1 * np.eye(size), -v * np.sign(contacts[0].normal @ v), contacts


@pytest.mark.parametrize(("restitution", "change"), [(0.5, -0.124), (0.7, -0.111)])
def test_kanes_double_pendulum(restitution, change):
    q, v = sp.symbols("a b"), sp.symbols("u w")
    first, second = (2 * sp.Matrix([sp.sin(angle), -sp.cos(angle)]) for angle in q)
    speeds = [centre.jacobian(q) * sp.Matrix(v) for centre in (first / 2, first + second / 2)]
    kinetic = sum(3 * s.dot(s) / 2 + rate**2 / 2 for s, rate in zip(speeds, v, strict=True))
    pose, rates = dict(zip(q, np.radians([20, 30]), strict=True)), np.array([-0.1, -0.2])
    mass = np.array(derive(kinetic, 0, q, v).mass_matrix.subs(pose), float)
    tangent, normal = np.array((first + second).jacobian(q).subs(pose), float)
    assert rates @ mass @ rates / 2 == pytest.approx(0.27818, abs=5e-6)

    impact = resolve_impact(mass, rates, [Contact(normal, tangent)], Surface(restitution, 0.5))
    assert impact.energy_change == pytest.approx(change, abs=5e-4)
    assert impact.velocity @ mass @ impact.velocity / 2 == pytest.approx(0.27818 + change, abs=5e-4)


def test_without_friction_the_impulse_is_the_closed_form():
    rng = np.random.default_rng(0)
    for restitution in (0, 1, *rng.uniform(size=100)):
        mass, v, (contact,) = random_impact(rng)
        response = np.linalg.solve(mass, contact.normal)
        impulse = -(1 + restitution) * (contact.normal @ v) / (contact.normal @ response)
        impact = resolve_impact(mass, v, [contact], Surface(restitution))
        assert_allclose(impact.impulses, [[impulse, 0]], rtol=1e-11)
        assert_allclose(impact.velocity, v + response * impulse, atol=1e-11)


def integrate_stronge(mass, v, contact, surface, step):
    """Add the normal impulse in small steps, with the friction that best stops the slip in each."""
    rows = np.array([contact.normal, contact.tangent])
    (a, c), (_, b) = (rows @ np.linalg.solve(mass, rows.T)).tolist()
    opening, slip = (rows @ v).tolist()
    push = rub = stored = returned = 0.0
    while opening < 0 or returned < surface.restitution**2 * stored:
        more = min(max(-(slip + c * step) / b, -surface.friction * step), surface.friction * step)
        work = (opening + (a * step + c * more) / 2) * step
        stored, returned = stored - min(work, 0), returned + max(work, 0)
        opening, slip = opening + a * step + c * more, slip + c * step + b * more
        push, rub = push + step, rub + more
    return push, rub


def test_with_friction_it_equals_an_integration_over_the_impulse():
    rng, endings = np.random.default_rng(1), set()
    for _ in range(100):
        mass, v, (contact,) = random_impact(rng)
        surface = Surface(rng.uniform(), rng.uniform(0, 1.5))
        impact = resolve_impact(mass, v, [contact], surface)
        push = impact.impulses[0, 0]
        expected = integrate_stronge(mass, v, contact, surface, push / 5000)
        assert_allclose(impact.impulses[0], expected, rtol=0, atol=1e-3 * push)
        endings.add(np.sign(round((contact.tangent @ impact.velocity) / (contact.tangent @ v), 9)))
    assert endings == {1, 0, -1}, "slip that goes on, stops, and turns round"


@pytest.mark.parametrize("count", [1, 2, 3])
def test_no_impact_adds_energy_pulls_or_leaves_the_friction_cone(count):
    rng = np.random.default_rng(count)
    for _ in range(300):
        mass, v, contacts = random_impact(rng, count)
        surface = Surface(rng.choice([0, 1, rng.uniform()]), rng.choice([0, 0.3, 1, 10]))
        impact = resolve_impact(mass, v, contacts, surface)
        ratio = (impact.velocity @ mass @ impact.velocity) / (v @ mass @ v)
        assert ratio <= 1 + 1e-10
        rows = np.array([(c.normal, c.tangent) for c in contacts])
        assert (rows[:, 0] @ impact.velocity > -1e-8).all()
        push, rub = impact.impulses.T
        assert (abs(rub) <= surface.friction * push * (1 + 1e-12)).all()
        assert (push >= 0).all()
        jump = np.einsum("ij,ijk->k", impact.impulses, rows)
        assert_allclose(mass @ (impact.velocity - v), jump, atol=1e-9 * (1 + push.max()))
        # More contacts than coordinates can lock the mechanism, and then it cannot rebound.
        if surface == Surface() and count <= len(v):
            assert ratio == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize("friction", [0, 0.5])
def test_a_bar_that_lands_flat_rebounds_flat(friction):
    ends = [Contact((0, 1, arm), (1, 0, 0.1)) for arm in (-1, 1)]
    impact = resolve_impact(np.diag([2, 2, 0.7]), (0, -3, 0), ends, Surface(0.5, friction))
    assert_allclose(impact.velocity, (0, 1.5, 0), atol=1e-12)
    assert_allclose(impact.impulses, [[4.5, 0], [4.5, 0]], atol=1e-12)


def test_one_coordinate_that_cannot_slip_is_locked():
    impact = resolve_impact([[2]], [-1], [Contact([1], [1])], Surface(1, 2))
    assert_allclose(impact.velocity, [0], atol=1e-12)


def test_a_contact_that_opens_changes_nothing():
    impact = resolve_impact(np.eye(2), (1, 2), [Contact((1, 0), (0, 1))], Surface(0.5, 0.5))
    assert (impact.velocity.tolist(), impact.energy_change) == ([1, 2], 0)


def test_mistakes_are_named():
    for values, message in (((1.1, 0), "from 0 to 1"), ((np.nan, 0), "nan"), ((1, -1), "friction")):
        with pytest.raises(InputError, match=message):
            Surface(*values)
    for mass, v, message in (
        (np.eye(3), (-1, 0), "must be 2 by 2"),
        (np.diag([1, 0]), (-1, 0), "not positive definite"),
        (np.eye(2), (np.nan, 0), "finite"),
    ):
        with pytest.raises(InputError, match=message):
            resolve_impact(mass, v, [Contact((1, 0), (0, 1))], Surface())
