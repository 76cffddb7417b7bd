"""What the control laws achieve when the model is wrong."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scara_control.control.estimation import observe, observer_time_constant
from scara_control.model.kinematics import REST
from scara_control.model.load import Event, Load
from scara_control.settings import load_settings
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.closed_loop import ClosedLoop
from scara_control.simulation.offline import simulate
from scara_control.simulation.plant import make_plant

PERIOD = 1_000_000
POSE = (0.2, -1.0, 0.6, 0.3)
ADAPTIVE, INTEGRAL = ControllerSettings("adaptive"), ControllerSettings(integral=True)


def unaware(course, payload, preset=None, **options):
    settings = load_settings(preset).overridden(options)
    return dataclasses.replace(course, payload=payload, assumed_payload=0.0, settings=settings)


def hold(plant, regulator, ticks):
    """Hold POSE, and return the positions, efforts and estimated loads."""
    rows = []
    for _ in range(ticks):
        q, v = plant.sense()
        effort = regulator.step(q, v, POSE, REST, REST)
        plant.step(effort)
        rows.append((*plant.position, *effort, regulator.estimates.get("payload", 0.0)))
    rows = np.array(rows)
    return rows[:, :4] - POSE, rows[:, 4:8], rows[:, 8]


@pytest.mark.parametrize("payload", [2.0, 10.0])
def test_adaptive_finds_an_undeclared_load(course, course_motion, payload):
    plain = ClosedLoop(unaware(course, payload), course_motion).run()
    log = simulate(unaware(course, payload, controller__law="adaptive"), course_motion)
    assert log.fault is None
    errors = np.linalg.norm(log.joints.position - log.position, axis=1)
    # No joint moves the tool by more than a metre per unit, so this bounds its error.
    assert np.sqrt(np.mean(errors**2)) < plain.rms_error / 20
    assert (np.abs(log.effort) < (400, 250, 600, 40)).all()
    assert_allclose(log.columns["estimate.payload"][500:], payload, rtol=0.02)


@pytest.mark.parametrize(("payload", "seed"), [(2.0, 1), (10.0, 2)])
def test_adaptive_beats_computed_torque_on_the_realistic_plant(
    course, course_motion, payload, seed
):
    plain, adaptive = (
        ClosedLoop(
            unaware(course, payload, "realistic", controller__law=law, plant__seed=seed),
            course_motion,
        ).run()
        for law in ("computed-torque", "adaptive")
    )
    assert adaptive.fault is None
    assert adaptive.rms_error < plain.rms_error / 5


def test_adaptive_follows_an_undeclared_pick_and_release(course, course_motion):
    """The slide rests at the pick, and moves at the release."""
    events = (Event(1.0, load=Load(6.0)), Event(3.05, load=Load(0.0)))
    motion = dataclasses.replace(course_motion, events=events)
    log = simulate(unaware(course, 0.0, controller__law="adaptive"), motion)
    estimate = log.columns["estimate.payload"]
    assert_allclose(estimate[:1001], 0, atol=0.02)
    assert_allclose(estimate[1500:3050], 6, atol=0.12)
    assert_allclose(estimate[3550:], 0, atol=0.12)
    assert estimate.min() >= 0
    unadapted_sag = 6 * 9.81 / (35 * 500)
    assert np.abs(log.joints.position - log.position).max() < unadapted_sag / 5


def test_a_declared_load_changes_plant_and_model_in_the_same_tick(course, course_motion):
    event = Event(0.9995, load=Load(9.0), assumed=Load(9.0))
    log = simulate(course, dataclasses.replace(course_motion, events=(event,)))
    assert log.effort[1000, 2] - log.effort[999, 2] == pytest.approx(-4 * 9.81, abs=0.01)
    assert np.abs(log.joints.position - log.position).max() < 1e-5


@pytest.mark.parametrize(
    ("settings", "sag"),
    [(ControllerSettings(), 3 * 9.81 / (35 * 500)), (INTEGRAL, 0), (ADAPTIVE, 0)],
)
def test_the_sag_under_an_unknown_weight(regulator, robot, settings, sag):
    plant = make_plant(robot, 3.0, PlantSettings(), POSE, PERIOD)
    error, _, _ = hold(plant, regulator(robot, Load(0.0), settings, PERIOD), 2000)
    assert error[-1, 2] == pytest.approx(sag, abs=settings.dead_band * 1.1)


@pytest.mark.parametrize("settings", [INTEGRAL, ADAPTIVE])
def test_nothing_winds_up_under_saturation(regulator, robot, settings):
    """A push that the slide's 600 N cannot hold takes it far away."""
    pushed = PlantSettings(push=(0.0, 0.0, -600.0), push_time=0.0, push_duration=0.3)
    plant = make_plant(robot, 5.0, pushed, POSE, PERIOD)
    error, effort, load = hold(plant, regulator(robot, Load(5.0), settings, PERIOD), 1800)
    assert (np.abs(effort[:, 2]) == 600).sum() > 200
    assert error[:, 2].max() > 0.1
    assert -error[:, 2].min() < 0.03 * error[:, 2].max()
    assert abs(error[-1, 2]) < 0.01 * error[:, 2].max()
    assert 0 <= load.min() <= load.max() <= 600 / 9.81


def test_adaptive_neither_drifts_nor_hunts_at_rest(regulator, robot):
    settings = load_settings("realistic").overridden({"controller__law": "adaptive"})
    plant = make_plant(robot, 4.0, settings.plant, POSE, PERIOD)
    law = regulator(robot, Load(0.0), settings.controller, PERIOD)
    error, _, load = hold(plant, law, 6000)
    assert np.ptp(error[2000:], axis=0).max() < 2 * settings.controller.dead_band
    # Friction holds up to 9 N, so a resting slide cannot weigh more finely than that.
    assert_allclose(load[2000:], 4, atol=1.5)
    assert np.ptp(load[2000:]) < 0.2


def test_compensating_known_friction_removes_most_of_its_error(course, course_motion):
    dry = zip(course.robot.joints, (6.0, 4.0, 9.0, 0.6), strict=True)
    joints = tuple(dataclasses.replace(joint, coulomb_friction=f) for joint, f in dry)
    rough = dataclasses.replace(course, robot=dataclasses.replace(course.robot, joints=joints))
    without = rough.settings.overridden({"controller__friction_compensation": False})
    plain = ClosedLoop(dataclasses.replace(rough, settings=without), course_motion).run()
    assert ClosedLoop(rough, course_motion).run().rms_error < plain.rms_error / 10


def test_velocity_from_quantised_positions_at_uneven_times():
    rng = np.random.default_rng(0)
    time = np.cumsum(rng.uniform(0.5e-3, 1.5e-3, 1000))
    q = np.round((1 - np.cos(5 * time)) / 1e-5) * 1e-5
    state, found, steps = (REST, REST), [], np.diff(time, prepend=0)
    for x, dt, t in zip(q, steps, time, strict=True):
        expected = (25 * np.cos(5 * t),) * 4
        state = observe(*state, (x,) * 4, expected, dt, observer_time_constant(1e-3))
        found.append(state[1][0])
    differenced = np.diff(q, prepend=0) / steps
    assert np.std(found - 5 * np.sin(5 * time)) < np.std(differenced - 5 * np.sin(5 * time)) / 5
