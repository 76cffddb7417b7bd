"""Energies whose form matters to floating point, against their slopes worked out by hand."""

import math

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

from experiment_io import InputError
from lagrange_dynamics import derive, time_derivative

x, v, t = sp.symbols("x v t")


@pytest.mark.parametrize(
    ("potential", "at", "slope"),
    [
        (((x - 10) / 0.5) ** 12, 10.25, 24 * 0.5**11),
        (1 / (x - 20) ** 12 - 2 / (x - 20) ** 6, 21.1, -12 / 1.1**13 + 12 / 1.1**7),
        (-sp.exp(-((x - 30) ** 2) / 0.01), 30.1, 20 / math.e),
        ((1 - sp.exp(-400 * (x - 2))) ** 2, 2.0025, 800 * (1 - 1 / math.e) / math.e),
        (sp.Piecewise((x**2 * sp.log(x) + sp.log(x) ** 2, x > 0), (x, True)), -1.0, 1.0),
        (x**2 * sp.Heaviside(x), 2.0, 4.0),
        (x**2 * sp.Heaviside(x), -2.0, 0.0),
    ],
)
def test_the_force_is_the_slope_far_from_the_origin_and_in_a_branch(potential, at, slope):
    mechanism = derive(v**2 / 2, potential, [x], [v]).numeric()
    assert_allclose(mechanism.forward_dynamics([at], [0]), [-slope], rtol=1e-10)


def test_a_gaussian_pulse_gives_its_impulse():
    pulse = [(x, sp.exp(-((t - 3) ** 2) / 0.02))]
    motion = (
        derive(v**2 / 2, 0, [x], [v], t, forces=pulse).numeric().simulate([0], [0], 5, step=0.03)
    )
    assert_allclose(motion.v[-1], math.sqrt(0.02 * math.pi), rtol=1e-8)
    assert_allclose(motion.t[[1, -2, -1]], (0.03, 4.98, 5))


def test_a_parameter_may_have_a_latex_name():
    mass = sp.Symbol(r"\xi")
    assert derive(mass * v**2 / 2, x, [x], [v]).numeric({mass: 4}).forward_dynamics(0, 0) == -0.25


def test_time_derivative_keeps_every_component():
    assert list(time_derivative(np.array([sp.sin(x), x**2]), [x], [v])) == [
        v * sp.cos(x),
        2 * v * x,
    ]
    assert time_derivative(sp.Matrix([[x, 1], [0, -x]]), [x], [v]) == sp.diag(v, -v)
    with pytest.raises(InputError, match="not on v"):
        time_derivative(x * v, [x], [v])


def test_values_that_do_not_exist_are_named():
    with pytest.raises(InputError, match="x = -1: the energy has no finite value"):
        derive(v**2 / 2, sp.log(x), [x], [v]).numeric().energy(-1, 0)
    with pytest.raises(InputError, match="x = 0: the effort has no finite value"):
        derive(v**2 / 2, 1 / x, [x], [v]).numeric().inverse_dynamics(0, 0, 0)
    with pytest.raises(InputError, match="math module has no"):
        derive(v**2 / 2, sp.floor(x), [x], [v]).numeric()
