"""Each flaw of the simulated arm, against its closed form."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scara_control.model.generated_dynamics import inverse_dynamics, mass_matrix
from scara_control.model.kinematics import REST, jacobian
from scara_control.model.load import Load
from scara_control.settings import load_settings
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.arm_builder import ArmBuilder
from scara_control.simulation.plant import make_plant

PERIOD = 1_000_000
POSE = (0.2, -1.0, 0.6, 0.3)
WEIGHT = (0.0, 0.0, -15 * 9.81, 0.0)


@pytest.fixture
def plant_with(robot):
    return lambda **flaws: make_plant(robot, 5.0, PlantSettings(**flaws), POSE, PERIOD)


def applied(plant, commands):
    """Return what the shoulder's motor makes of its commands."""
    return np.array([plant.step((float(u), *WEIGHT[1:]))[0] for u in commands])


def readings(plant, ticks):
    return np.array([(plant.step(WEIGHT), plant.sense()[0])[1] for _ in range(ticks)])


def test_encoders_count_and_are_noisy(plant_with):
    q, v = plant_with(encoder_resolution=(0.03, 0.03, 0.0, 0.04), position_only=True).sense()
    assert_allclose(q, (0.21, -0.99, 0.6, 0.32))
    assert v is None
    noise = (1e-3, 2e-3, 3e-3, 4e-3)
    errors = (readings(plant_with(encoder_noise=noise), 2000) - POSE) / noise
    assert_allclose(errors.mean(axis=0), 0, atol=0.08)
    assert_allclose(np.cov(np.hstack((errors[1:], errors[:-1])).T), np.eye(8), atol=0.1)


def test_noise_follows_the_seed_and_not_the_wait_on_the_brakes(plant_with):
    first, waited, other = (plant_with(encoder_noise=(1e-3,) * 4, seed=seed) for seed in (1, 1, 2))
    for _ in range(7):
        waited.step(None)
    expected = readings(first, 20)
    assert (readings(waited, 20) == expected).all()
    assert (readings(other, 20) != expected).mean() > 0.9


def test_delay_and_jitter_shift_a_ramp(plant_with):
    ramp = np.arange(400) / 100
    assert_allclose(applied(plant_with(delay=0.0025), ramp), np.maximum(ramp - 0.025, 0))
    ages = (ramp - applied(plant_with(delay=0.001, jitter=0.002), ramp))[4:] * 100
    assert (ages.min(), ages.mean(), ages.max()) == pytest.approx((1, 2, 3), abs=0.08)


def test_a_lost_command_leaves_the_last_one(plant_with):
    commands = np.arange(1000) / 1000
    efforts = applied(plant_with(command_loss=0.2), commands)
    lost = np.flatnonzero(~np.isclose(efforts, commands))
    assert len(lost) == pytest.approx(200, abs=40)
    assert_allclose(efforts[lost], efforts[lost - 1])


def test_motor_lag_gives_the_impulse_of_a_first_order_step_response(plant_with):
    efforts = applied(plant_with(motor_lag=0.004), [0] + [1] * 20)
    time = np.arange(21) * 1e-3
    assert_allclose(np.cumsum(efforts) * 1e-3, time + 0.004 * np.expm1(-time / 0.004), atol=1e-15)


def test_dry_friction_holds_up_to_its_limit_and_then_opposes(plant_with):
    plant = plant_with(coulomb_friction=(50.0, 50.0, 10.0, 50.0))
    for _ in range(200):
        plant.step(tuple(np.add(WEIGHT, (45, -45, 9.5, 20))))
    assert_allclose(plant.position, POSE, rtol=0, atol=1e-7)
    for _ in range(200):
        plant.step(tuple(np.add(WEIGHT, (0, 0, 30, 0))))
    # The slide alone moves: 40 kg, 25 N s/m, and 20 N beyond its friction.
    assert_allclose(plant.velocity, (0, 0, -20 / 25 * np.expm1(-25 / 40 * 0.2), 0), atol=1e-6)
    for _ in range(500):
        plant.step(WEIGHT)
    assert_allclose(plant.velocity, 0, atol=1e-9)


def test_a_push_acts_through_the_jacobian_for_its_duration(robot, plant_with):
    force = (3.0, -4.0, 5.0)
    plant = plant_with(push=force, push_time=0.01, push_duration=0.002, push_interval=0.02)
    impulse = jacobian(robot.geometry, POSE)[:3].T @ force * 0.002
    for ticks, pushes in ((10, 0), (10, 1), (20, 2)):
        applied(plant, [0] * ticks)
        momentum = np.array(mass_matrix(POSE, robot.dynamics(5.0))) @ plant.velocity
        assert_allclose(momentum, pushes * impulse, rtol=0.02, atol=1e-4)


def test_model_errors_fill_their_bound_and_spare_the_load(robot):
    builder = ArmBuilder(robot, PERIOD)
    arms = [builder.build(Load(5.0), PlantSettings(model_error=0.2, seed=n)) for n in range(200)]
    lifted = np.array([inverse_dynamics(POSE, REST, REST, arm.k)[2] / -9.81 for arm in arms])
    assert (lifted.min(), lifted.mean(), lifted.max()) == pytest.approx((13, 15, 17), abs=0.2)
    nominal = np.linalg.inv(mass_matrix(POSE, robot.dynamics(5.0)))
    ratios = np.linalg.eigvals([nominal @ mass_matrix(POSE, arm.k) for arm in arms]).real
    assert 0.8 <= ratios.min() < 0.85 < 1.15 < ratios.max() <= 1.2


def test_the_load_factor_scales_a_load_that_is_picked_up(robot):
    arm = ArmBuilder(robot, PERIOD).build(Load(2.0, (0.1, 0.0), 0.3), PlantSettings(load_factor=2))
    assert_allclose(arm.k, robot.dynamics(Load(4.0, (0.1, 0.0), 0.6)))


def test_the_brakes_stop_a_moving_arm_and_hold_it(robot):
    plant = make_plant(robot, None, load_settings("realistic").plant, POSE, PERIOD)
    applied(plant, [200] * 100)
    q, v = plant.position, plant.velocity
    for _ in range(100):
        assert plant.step(None) == REST
    assert plant.velocity == REST
    assert_allclose(plant.position, np.add(q, np.multiply(v, 0.03 / 2)), rtol=0, atol=1e-12)
