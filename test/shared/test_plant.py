"""The plant that all systems share, on two masses with a coupled mass matrix."""

import types

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

from experiment_io import RunFaultError
from lagrange_dynamics import derive
from lagrange_dynamics.codegen import generate_module
from lagrange_dynamics.plant import Axis, Plant
from lagrange_dynamics.stops import apply_stops


@pytest.fixture(scope="module")
def make_plant():
    """A 3 kg cart at x carries a 1 kg slider at s from it."""
    x, s, vx, vs, drag = sp.symbols("x s vx vs drag")
    kinetic = 3 * vx**2 / 2 + (vx + vs) ** 2 / 2
    equations = derive(kinetic, 0, [x, s], [vx, vs], dissipation=drag * vx**2 / 2)
    model = types.ModuleType("model")
    exec(generate_module(equations, [drag], ""), vars(model))
    axes = [Axis("x", 8.0, -np.inf, np.inf), Axis("s", 2.0, -0.1, 0.1)]
    return lambda drag=0.0: Plant(model, model.constants((drag,)), axes, (0.0, 0.0), 1_000_000)


def test_brakes_hold_and_efforts_are_limited(make_plant):
    plant = make_plant()
    assert plant.step(None) == (0, 0)
    assert plant.position == (0, 0)
    for _ in range(1000):
        assert plant.step((100.0, 100.0)) == (8, 2)
    # 2 N is just what the slider needs to ride along at 2 m/s².
    assert_allclose(plant.position + plant.velocity, (1, 0, 2, 0), atol=1e-12)


def test_a_stop_between_two_bodies_keeps_their_momentum(make_plant):
    plant = make_plant()
    for _ in range(1000):
        plant.step((0.0, 2.0))
    # The centre of mass, x + s/4, never moves.
    assert_allclose(plant.position + plant.velocity, (-0.025, 0.1, 0, 0), atol=1e-12)
    plant.step((0.0, -2.0))
    assert plant.position[1] < 0.1, "a stop never pulls"


@pytest.mark.parametrize("seed", range(10))
def test_several_stops_at_once_obey_gauss_principle(seed):
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=(4, 4)) / 2 + 2 * np.eye(4)
    mass, v = factor.T @ factor, rng.normal(size=4)
    rows = tuple(map(tuple, mass))
    _, after = apply_stops((1.0, 1.0, 1.0, 0.0), tuple(v), rows, (-1.0,) * 4, (1.0,) * 4)
    nearest = lsq_linear(factor, factor @ v, (-np.inf, [0, 0, 0, np.inf]), method="bvls").x
    assert_allclose(after, nearest, atol=1e-10)


def test_a_model_too_stiff_for_the_step_is_a_fault(make_plant):
    plant = make_plant(drag=1e9)
    with pytest.raises(RunFaultError, match="diverged"):
        list(map(plant.step, [(1.0, 0.0)] * 1000))
