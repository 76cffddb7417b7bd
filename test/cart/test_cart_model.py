"""Both models, their URDF and the plant, against Newton's laws and Pinocchio."""

import dataclasses
import importlib
import math

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm

from cart_pendulum_sim.control.balance import controllability_determinant
from cart_pendulum_sim.model import derivation
from cart_pendulum_sim.model.dynamics import Dynamics, generated
from cart_pendulum_sim.model.plant import CartPlant
from cart_pendulum_sim.model.urdf import make_urdf
from cart_pendulum_sim.settings import (
    Cart,
    ControllerSettings,
    PlantSettings,
    Settings,
    load_settings,
)
from experiment_io.shipped import shipped

ODD = Cart("full", 1.7, (0.3, 0.45), (0.4, 0.9), 0.6, (0.02, 0.05), 1.3, 35.0)
STATES = np.random.default_rng(0).uniform(-3, 3, (10, 3, 3))


def accelerate(cart, q, v, force):
    model, k = generated(cart)
    return np.array(model.forward_dynamics(q, v, (force,), k))


def test_the_full_model_is_newtons(textbook):
    published = (2.07863741, 6.97835914, 0.17651384)
    assert_allclose(accelerate(Cart(), (0, 0.3, -0.2), (0, 1, -2), 2), published, atol=5e-9)
    cart = dataclasses.replace(ODD, cart_damping=0.0, hinge_damping=(0.0, 0.0))
    for q, v, (force, *_) in STATES:
        expected = textbook(q, v, force, cart.lengths, cart.masses, cart.cart_mass)
        assert_allclose(accelerate(cart, q, v, force), expected, atol=1e-12)


def test_the_light_model_is_driven_by_acceleration():
    for q, v, (u, *_) in STATES:
        expected = [u, *(9.81 * np.sin(q[1:]) + np.cos(q[1:]) * u) / (0.7, 0.5)]
        assert_allclose(accelerate(Cart("light", 2.0), q, v, 2 * u), expected, atol=1e-12)


@pytest.mark.parametrize("share", [1e-3, 1e-5, 1e-7])
def test_the_full_model_tends_to_the_light_one_in_proportion_to_the_bobs(share):
    masses, damping = (tuple(share * np.array(pair)) for pair in (ODD.masses, ODD.hinge_damping))
    full = dataclasses.replace(ODD, masses=masses, hinge_damping=damping)
    light = dataclasses.replace(ODD, model="light")
    gaps = [accelerate(full, q, v, u[0]) - accelerate(light, q, v, u[0]) for q, v, u in STATES]
    assert share < np.abs(gaps).max() < 20 * share


@pytest.mark.parametrize("cart", [Cart(), ODD])
def test_pinocchio_on_the_urdf_has_our_dynamics_and_our_signs(cart):
    model = pin.buildModelFromXML(make_urdf(cart))
    data = model.createData()
    assert list(model.names)[1:] == ["x", "theta1", "theta2"]
    assert (model.upperPositionLimit[0], model.effortLimit[0]) == (cart.rail, cart.force_limit)
    for q, v, (force, *_) in STATES:
        pose = pin.integrate(model, pin.neutral(model), q)
        expected = pin.aba(model, data, pose, v, [force, 0, 0] - model.damping * v)
        assert_allclose(accelerate(cart, q, v, force), expected, atol=1e-10)
        pin.forwardKinematics(model, data, pose)
        for joint, angle, length in zip((2, 3), q[1:], cart.lengths, strict=True):
            bob = data.oMi[joint].act(model.inertias[joint].lever)[[0, 2]]
            assert_allclose(bob, (q[0] - length * math.sin(angle), length * math.cos(angle)))


@pytest.mark.parametrize("model", ["full", "light"])
def test_the_planners_force_gives_the_planners_acceleration(model):
    cart = dataclasses.replace(ODD, model=model)
    for q, v, (u, *_) in STATES:
        state, dynamics = np.r_[q, v], Dynamics(cart)
        a = accelerate(cart, q, v, dynamics.force(state, u))
        assert_allclose(a, [u, *dynamics.rate(state, u)[4:]], atol=1e-11)


def test_the_linear_models_and_the_controllability_determinant():
    values = dict(zip(derivation.PARAMETERS, (1, 0.1, 0.1, 0.7, 0.5, 0, 0, 0, 9.81), strict=True))
    linear = derivation.derive_light().linearise(values | dict.fromkeys(derivation.Q, 0))
    a, b = np.array(linear.A, float), np.array(linear.B, float)
    reach = np.hstack([np.linalg.matrix_power(a, power) @ b for power in range(6)])
    assert abs(np.linalg.det(reach)) == pytest.approx(controllability_determinant((0.7, 0.5)))
    (tick_a,), (tick_b,) = Dynamics(Cart("light")).linearise_tick(np.zeros((6, 1)), np.zeros(1))
    exact = expm(np.block([[a, b], [np.zeros((1, 7))]]) / 1000)
    assert_allclose(np.c_[tick_a, tick_b], exact[:6], rtol=0, atol=1e-13)


def bob_speeds(plant, cart):
    q, v = plant.position, plant.velocity
    return v[0] - np.array(cart.lengths) * np.cos(q[1:]) * v[1:]


def test_a_push_adds_its_impulse_to_the_momentum():
    plant = CartPlant(ODD, PlantSettings(initial_position=(0.0, 0.4, -2.0)))
    plant.push((0.2, 0.03, -0.05))
    momentum = ODD.cart_mass * plant.velocity[0] + bob_speeds(plant, ODD) @ ODD.masses
    assert momentum == pytest.approx(0.18)
    upright = CartPlant(Cart("light"), PlantSettings(initial_position=(0.0, 0.0, 0.0)))
    upright.push((0.2, 0.03, 0.0))
    assert_allclose([upright.velocity[0], *bob_speeds(upright, Cart())], (0.2, 0.3, 0), atol=1e-8)


@pytest.mark.parametrize("model", ["full", "light"])
def test_the_rails_end_stops_the_cart_and_the_bobs_fly_on(model):
    cart = Cart(model)
    start = PlantSettings(initial_position=(0.9995, math.pi, math.pi), initial_velocity=(1, 0, 0))
    plant = CartPlant(cart, start)
    plant.step(None)
    assert plant.position + plant.velocity == start.initial_position + start.initial_velocity
    plant.step((0.0, 0.0, 0.0))
    assert_allclose([plant.position[0], plant.velocity[0]], (1, 0), atol=1e-12)
    assert_allclose(bob_speeds(plant, cart), 1, atol=1e-5)
    assert plant.step((-80.0, 3.0, 3.0)) == (-50, 0, 0)


def test_generated_and_shipped_files_are_fresh():
    assert shipped("urdf/cart_pendulum.urdf").read_text() == make_urdf(Cart())
    assert load_settings() == Settings(Cart(), PlantSettings(), ControllerSettings())
    parameters = np.random.default_rng(1).uniform(0.5, 1.5, 9)
    for name, source in derivation.generate_sources().items():
        committed, fresh = vars(importlib.import_module(f"cart_pendulum_sim.model.{name}")), {}
        exec(source, fresh)
        for q, v, u in STATES:
            calls = {"mass_matrix": (q,), "energy": (q, v), "inverse_dynamics": (q, v, u)}
            for function, arguments in (calls | {"step": (q, v, u, 0.01)}).items():
                old, new = (
                    code[function](*arguments, code["constants"](parameters))
                    for code in (committed, fresh)
                )
                assert_allclose(old, new, rtol=1e-10, err_msg=function)
