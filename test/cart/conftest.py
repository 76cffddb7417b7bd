import functools
import json

import numpy as np
import pytest


@pytest.fixture(scope="session")
def cart_pendulum(python):
    return functools.partial(python, "cart_pendulum_sim")


@pytest.fixture(scope="session")
def results(cart_pendulum, read_table, tmp_path_factory):
    """Run a command line once, and return its log, its summary and its folder."""

    @functools.cache
    def run(arguments, status=0):
        out = tmp_path_factory.mktemp("cart")
        cart_pendulum(*arguments.split(), "--out", out, status=status)
        return read_table(out / "log.csv"), json.loads((out / "summary.json").read_text()), out

    return run


@pytest.fixture(scope="session")
def textbook():
    """Return the accelerations from Newton's laws for the undamped full model, without our code."""

    def accelerate(q, v, force, lengths=(0.7, 0.5), masses=(0.1, 0.1), cart_mass=1.0):
        sin, cos, omega = np.sin(q[1:]).T, np.cos(q[1:]).T, np.asarray(v[1:]).T
        pull = (masses * sin * (9.81 * cos - lengths * omega**2)).sum(axis=-1)
        cart = (force + pull) / (cart_mass + (masses * sin**2).sum(axis=-1))
        return np.array([cart, *((9.81 * sin + (cos.T * cart).T) / lengths).T])

    return accelerate
