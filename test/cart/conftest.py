import dataclasses
import functools

import numpy as np
import pytest

import cart_pendulum_sim.api
from cart_pendulum_sim.control.controller import assumed_cart
from cart_pendulum_sim.control.swing_up import plan_swing_up


@pytest.fixture(scope="session")
def remembered_plan():
    return functools.cache(plan_swing_up)


@pytest.fixture
def cart(monkeypatch, remembered_plan):
    """The package, which here optimises each swing-up only once."""

    def plan(cart, settings, progress):
        same = dataclasses.replace(settings, assumed_masses=None)
        return remembered_plan(assumed_cart(cart, settings), same)

    monkeypatch.setattr(cart_pendulum_sim.api, "plan_swing_up", plan)
    return cart_pendulum_sim


@pytest.fixture(scope="session")
def textbook():
    """Return the accelerations from Newton's laws for the undamped full model, without our code."""

    def accelerate(q, v, force, lengths=(0.7, 0.5), masses=(0.1, 0.1), cart_mass=1.0):
        sin, cos, omega = np.sin(q[1:]).T, np.cos(q[1:]).T, np.asarray(v[1:]).T
        pull = (masses * sin * (9.81 * cos - lengths * omega**2)).sum(axis=-1)
        cart = (force + pull) / (cart_mass + (masses * sin**2).sum(axis=-1))
        return np.array([cart, *((9.81 * sin + (cos.T * cart).T) / lengths).T])

    return accelerate
