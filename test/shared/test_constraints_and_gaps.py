"""Closed loops and contacts from `derive`, each against a solution that does not use it."""

import runpy

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from experiment_io import InputError
from lagrange_dynamics import derive

G = 9.81
x, y, angle, vx, vy, spin, t = sp.symbols("x y angle vx vy spin t")
POINT = ((vx**2 + vy**2) / 2, G * y, [x, y], [vx, vy])
ROD = sp.sqrt(x**2 + y**2) - 1


def integrate(rate, start, times):
    return solve_ivp(rate, times[[0, -1]], start, "DOP853", times, rtol=1e-12, atol=1e-12).y.T


@pytest.mark.parametrize("constraints", [[ROD], [ROD, ROD]], ids=["once", "repeated"])
def test_a_pendulum_in_x_and_y_swings_and_pulls_as_the_textbook_says(constraints):
    pendulum = derive(*POINT, constraints=constraints).numeric()
    motion = pendulum.simulate([np.sin(2), -np.cos(2)], [0, 0], 2, step=0.05)
    swing, rate = integrate(lambda _, s: [s[1], -G * np.sin(s[0])], [2, 0], motion.t).T
    assert_allclose(motion.q, np.c_[np.sin(swing), -np.cos(swing)], atol=1e-8)
    assert_allclose(np.hypot(*motion.q.T), 1, rtol=0, atol=1e-13)
    assert_allclose(-motion.constraint_forces.sum(axis=1), G * np.cos(swing) + rate**2, atol=1e-7)


def test_even_a_coarse_tolerance_does_not_drift_off_the_constraint():
    motion = (
        derive(*POINT, constraints=ROD)
        .numeric()
        .simulate([1, 0], [0, 0], 30, step=1, tolerance=1e-3)
    )
    assert_allclose(np.hypot(*motion.q.T), 1, rtol=0, atol=1e-13)
    assert_allclose((motion.q * motion.v).sum(axis=1), 0, atol=1e-12)


def test_a_driven_massless_coordinate_and_the_linear_model():
    driven = derive(vx**2 / 2, (x - y) ** 2 / 2, [x, y], [vx, vy], t, constraints=[sp.Eq(y, t)])
    motion = driven.numeric().simulate([0, 0], [0, 1], 0.3)
    assert_allclose(motion.q[:, 0], motion.t - np.sin(motion.t), atol=1e-10)
    assert_allclose(motion.constraint_forces[:, 0], np.sin(motion.t), atol=1e-10)
    hanging = derive(*POINT, constraints=[x**2 + y**2 - 4]).linearise({x: 0, y: -2})
    assert (float(hanging.A[2, 0]), list(hanging.B[2, :])) == (pytest.approx(-G / 2), [1, 0])


def test_the_five_bar_example_moves_as_its_two_coordinate_model_does(root, tmp_path, monkeypatch):
    """That model has the tool where two circles meet, and its slopes from complex steps."""
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(root / "examples/five_bar.py"))
    five_bar, start = example["five_bar"], example["start"]

    def bodies(motors):
        elbows = np.array([[-0.1, 0], [0.1, 0]]) + 0.2 * np.c_[np.cos(motors), np.sin(motors)]
        half = (elbows[1] - elbows[0]) / 2
        tool = elbows[0] + half + np.array([-half[1], half[0]]) * np.sqrt(0.09 / (half @ half) - 1)
        return np.r_[elbows.ravel(), tool]

    def slopes(motors):
        return np.array([bodies(motors + 1e-20j * e).imag / 1e-20 for e in np.eye(2)]).T

    masses, torques = np.repeat([0.5, 0.5, 1.0], 2), np.array([0.3, -0.1])

    def rate(_, state):
        motors, rates = state[:2], state[2:]
        here, h = slopes(motors), 1e-5
        curving = (slopes(motors + h * rates) - slopes(motors - h * rates)) / (2 * h) @ rates
        mass = here.T @ (masses[:, None] * here)
        return [*rates, *np.linalg.solve(mass, torques - here.T @ (masses * curving))]

    motion = five_bar.simulate(start, [0] * 4, 0.5, lambda *_: torques, period=0.5)
    expected = integrate(rate, [*start[:2], 0, 0], motion.t)
    assert np.ptp(expected[:, 0]) > 0.3
    assert_allclose(motion.q[:, :2], expected[:, :2], atol=1e-8)
    assert_allclose(motion.energy, (motion.q[:, :2] - start[:2]) @ torques, atol=1e-9)
    assert_allclose(example["motion"].q[-1, :2], example["goal"], atol=1e-3)


def test_the_bouncing_rod_example_follows_parabolas_and_the_impact_formula(
    root, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(root / "examples/bouncing_rod.py"))
    rod = example["equations"].numeric(example["values"], restitution=0.8)
    motion = rod.simulate([0, 0.6, 0.5], [0.3, 0, 1], 1.2)
    time, state, times = 0.0, np.array([0, 0.6, 0.5, 0.3, 0, 1]), []
    ends = [lambda _, s, side=side: s[1] + side * 0.25 * np.sin(s[2]) for side in (1, -1)]
    for end in ends:
        end.terminal, end.direction = True, -1
    while time < 1.2:
        flight = solve_ivp(
            lambda _, s: [*s[3:], 0, -G, 0], (time, 1.2), state, events=ends, max_step=0.01
        )
        time, state = flight.t[-1], flight.y[:, -1].copy()
        if flight.status:
            lever = (1 if len(flight.t_events[0]) else -1) * 0.25 * np.cos(state[2])
            impulse = -1.8 * (state[4] + lever * state[5]) / (1 + 48 * lever**2)
            state[4:] += impulse, 48 * lever * impulse
            times.append(time)
    assert len(times) >= 3
    assert_allclose([collision.time for collision in motion.collisions], times, atol=1e-8)
    assert_allclose(np.r_[motion.q[-1], motion.v[-1]], state, atol=1e-6)
    # With the example's friction it ends lying on the floor, and never gains energy or sinks.
    rough = example["motion"]
    assert np.diff(rough.energy).max() < 1e-6
    assert min(example["rod"].gaps(q).min() for q in rough.q) > -1e-7
    assert_allclose(np.r_[rough.q[-1, 1], rough.v[-1]], 0, atol=1e-6)


def test_a_skidding_disc_ends_up_rolling_at_two_thirds_of_its_speed():
    kinetic = (vx**2 + vy**2) / 2 + 0.1**2 * spin**2 / 4
    disc = derive(kinetic, G * y, [x, y, angle], [vx, vy, spin], gaps=[(y - 0.1, vx + 0.1 * spin)])
    motion = disc.numeric(restitution=0, friction=0.5).simulate([0, 0.1, 0], [1.5, 0, 0], 0.15)
    assert_allclose(motion.v[:, 0], np.maximum(1.5 - 0.5 * G * motion.t, 1), atol=1e-6)


def test_a_constrained_pendulum_rebounds_from_a_wall_along_its_circle():
    wall = derive(*POINT, constraints=[ROD], gaps=[x - 0.6]).numeric(restitution=0.5)
    motion = wall.simulate([1, 0], [0, 0], 0.5)
    (hit,) = motion.collisions
    assert_allclose(hit.impact.velocity, 0.5 * np.sqrt(1.6 * G) * np.array([0.8, 0.6]), atol=1e-7)
    assert motion.energy[-1] == pytest.approx(-0.6 * G, abs=1e-7)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: derive(*POINT, constraints=[vx - y]), "not on rates"),
        (lambda: derive(*POINT, t, gaps=[y - t]), "obstacles are fixed"),
        (lambda: derive(*POINT, gaps=[(y, vx**2)]), "in proportion to the rates"),
        (
            lambda: derive(*POINT, gaps=[y]).numeric(friction=0.1),
            "friction needs gaps that are pairs",
        ),
        (lambda: derive(*POINT).numeric(restitution=0.5), "act at gaps"),
        (
            lambda: derive(*POINT, gaps=[y]).numeric().simulate([0, -1], [0, 0], 1),
            "the gap y is -1",
        ),
        (
            lambda: derive(*POINT, constraints=[ROD]).numeric().simulate([2, 0], [0, 0], 1),
            "assemble",
        ),
        (
            lambda: derive(*POINT, constraints=[ROD]).numeric().simulate([1, 0], [1, 0], 1),
            "v: does not",
        ),
        (
            lambda: derive(*POINT, constraints=[ROD]).numeric().assemble([2, 1], hold=[x]),
            "no position",
        ),
        (lambda: derive(*POINT, constraints=[ROD]).linearise({x: 0, y: -2}), "does not keep"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
