"""`derive` and the code generator, against a textbook system."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from experiment_io import InputError
from lagrange_dynamics import derive
from lagrange_dynamics.codegen import generate_module

theta, omega, t, m, g, length, rate = sp.symbols("theta omega t m g length rate")
ROPE = length + rate * t


@pytest.fixture(scope="module")
def winched_pendulum():
    place = ROPE * sp.Matrix([sp.sin(theta), -sp.cos(theta)])
    velocity = place.diff(theta) * omega + place.diff(t)
    return derive(m * velocity.dot(velocity) / 2, m * g * place[1], [theta], [omega], t)


def test_the_terms_of_a_winched_pendulum(winched_pendulum):
    for term, expected in (
        (winched_pendulum.mass_matrix, m * ROPE**2),
        (winched_pendulum.coriolis, 0),
        (winched_pendulum.gravity, m * g * ROPE * sp.sin(theta)),
        (winched_pendulum.time_varying, 2 * m * ROPE * rate * omega),
    ):
        assert sp.expand(term[0] - expected) == 0


def test_generated_code_integrates_a_time_varying_system(winched_pendulum):
    model = {}
    exec(generate_module(winched_pendulum, [m, g, length, rate], ""), model)
    k, q, v = model["constants"]((2.0, 9.81, 1.0, 0.3)), (0.5,), (0.0,)
    for tick in range(1000):
        q, v = model["step"](q, v, (0.0,), 1e-3, k, tick * 1e-3)

    def textbook(time, state):
        return state[1], -(9.81 * np.sin(state[0]) + 0.6 * state[1]) / (1 + 0.3 * time)

    expected = solve_ivp(textbook, (0, 1), (0.5, 0), rtol=1e-12, atol=1e-12).y[:, -1]
    assert_allclose(q + v, expected, rtol=0, atol=1e-10)


def test_mistakes_are_named(winched_pendulum):
    with pytest.raises(InputError, match=r"not among the parameters: .*rate"):
        generate_module(winched_pendulum, [m, g, length], "")
    with pytest.raises(InputError, match=r"x\(t\) is not a plain symbol"):
        derive(omega**2, 0, [sp.Function("x")(t)], [omega])
    with pytest.raises(InputError, match="same length"):
        derive(omega**2, 0, [theta], [])
