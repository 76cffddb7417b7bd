"""`Equations.fit`, on logs of an arm whose efforts come from the textbook's closed form."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

from experiment_io import InputError, RefusedError
from lagrange_dynamics import derive, time_derivative

q, v = sp.symbols("q1 q2"), sp.symbols("v1 v2")
m1, m2, l1, l2, g, dry, force = sp.symbols("m1 m2 l1 l2 g dry F")
TRUE = {m1: 2.0, m2: 1.0, l1: 0.4, l2: 0.3, g: 9.81, dry: 0.2}
TIME = np.arange(0, 8, 0.002)


@pytest.fixture(scope="module")
def arm():
    elbow = l1 * sp.Matrix([sp.sin(q[0]), -sp.cos(q[0])])
    tip = elbow + l2 * sp.Matrix([sp.sin(q[0] + q[1]), -sp.cos(q[0] + q[1])])
    speeds = [time_derivative(point, q, v) for point in (elbow, tip)]
    kinetic = (m1 * speeds[0].dot(speeds[0]) + m2 * speeds[1].dot(speeds[1])) / 2
    friction = [(q[1], -dry * sp.sign(v[1]))]
    return derive(kinetic, g * (m1 * elbow[1] + m2 * tip[1]), q, v, forces=friction)


def log(rates, noise=0.0):
    phase = np.outer(rates, TIME)
    (q1, q2), (v1, v2), (a1, a2) = (
        np.power(rates, order)[:, None] * np.sin(phase + order * np.pi / 2) for order in range(3)
    )
    cos, sin, outer = 0.12 * np.cos(q2), 0.12 * np.sin(q2), 0.3 * 9.81 * np.sin(q1 + q2)
    first = (0.57 + 2 * cos) * a1 + (0.09 + cos) * a2 - sin * (2 * v1 * v2 + v2**2)
    first += 1.2 * 9.81 * np.sin(q1) + outer
    second = (0.09 + cos) * a1 + 0.09 * a2 + sin * v1**2 + outer + 0.2 * np.sign(v2)
    jitter = np.random.default_rng(0).normal(0, noise, (len(TIME), 2))
    return TIME + 100, np.c_[q1, q2] + jitter, np.c_[first, second]


def truth(fit):
    return [float(parameter.subs(TRUE)) for parameter in fit.parameters]


def test_the_base_parameters_are_found_and_predict_another_motion(arm):
    fit = arm.fit(log([2.0, 5.3]), log([3.7, 1.1]), known={g: 9.81})
    assert set(fit.parameters) >= {l1 * m1 + l1 * m2, l2 * m2, l1 * l2 * m2, dry}
    assert_allclose(list(fit.parameters.values()), truth(fit), rtol=5e-3)
    assert (fit.smoothing, abs(fit.delay) < 1e-4) == (0.02, True)
    assert fit.error(log([4.4, 3.0])).max() < 0.01
    state = [0.3, -1.0], [1.0, 2.0], [1.0, -1.0]
    expected = arm.numeric(TRUE).forward_dynamics(*state)
    assert_allclose(fit.mechanism().forward_dynamics(*state), expected, rtol=0.01)


def test_noisy_positions_do_not_shrink_the_parameters(arm):
    noisy = log([2.0, 5.3], noise=0.01)
    fits = (arm.fit(noisy, known={g: 9.81}, smoothing=width) for width in (0.02, None))
    narrow, chosen = (abs(fit.parameters[l1 * l2 * m2] / 0.12 - 1) for fit in fits)
    assert chosen < 0.05 < 0.2 < narrow


def test_named_inputs_known_terms_and_a_parameter_that_the_log_cannot_show():
    """A driven mass on a known spring, beside one that never moves."""
    kinetic = (m1 * v[0] ** 2 + m2 * v[1] ** 2) / 2
    pair = derive(kinetic, 3 * q[0] ** 2 / 2, q, v, forces=[(q[0], 2 * force)], inputs=[force])
    x = np.sin(4 * TIME) + np.sin(1.5 * TIME)
    push = (3 * x - 5 * (16 * np.sin(4 * TIME) + 2.25 * np.sin(1.5 * TIME))) / 2
    fit = pair.fit((TIME, np.c_[x, 0 * x], push))
    assert fit.parameters[m1] == pytest.approx(5, rel=1e-3)
    assert fit.intervals[m1] < 0.01
    assert fit.intervals[m2] == np.inf


def test_what_cannot_be_fitted_is_named(arm):
    time, position, effort = log([2.0, 5.3])
    for logs, error, message in (
        ([(time, position, effort[:, :1])], InputError, "log 1: must be"),
        ([(time[::-1], position, effort)], InputError, "times that rise"),
        ([(time, 0 * position, effort)], RefusedError, "hardly moves"),
    ):
        with pytest.raises(error, match=message):
            arm.fit(*logs)
    with pytest.raises(InputError, match=r"not linear in .*give the value of l1"):
        derive(v[0] ** 2, sp.cos(q[0] + l1), q[0], v[0]).fit((time, position[:, 0], effort[:, 0]))
