"""Controller and plant together, against the course's published figures."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

from scara_control.control.controller import Controller
from scara_control.control.reference import Reference
from scara_control.model.generated_dynamics import forward_dynamics
from scara_control.model.kinematics import REST
from scara_control.reports.tracking import Tracking
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.offline import simulate
from scara_control.simulation.plant import make_plant
from scara_control.trajectory import Trajectory

PERIOD = 1_000_000
POSE = (0.2, -1.0, 0.6, 0.3)


@pytest.mark.parametrize(
    ("assumed", "peak", "rms", "within", "efforts"),
    [
        (5.0, 3.5e-6, 1.2e-6, 0.05e-6, (298, 152, 476, 27)),
        (0.0, 4.19e-3, 2.76e-3, 0.005e-3, (300, 151, 481, 27)),
    ],
)
def test_course_tracking(course, course_motion, assumed, peak, rms, within, efforts):
    log = simulate(dataclasses.replace(course, assumed_payload=assumed), course_motion)
    tracking = Tracking.of(course.robot.geometry, log.task, log.position)
    assert (tracking.peak, tracking.rms) == pytest.approx((peak, rms), abs=within)
    assert_allclose(np.abs(log.effort).max(axis=0), efforts, rtol=0, atol=0.5)


def test_each_joints_error_gets_its_own_gains(robot):
    gains = ControllerSettings(kp=(100.0, 200.0, 300.0, 400.0), kd=(1.0, 2.0, 3.0, 4.0))
    controller = Controller(robot, 2.0, gains, PERIOD)
    controller.step(0, POSE, REST)
    error, v = np.array([0.01, -0.02, 0.005, 0.003]), np.array([0.3, -0.2, 0.1, 0.5])
    effort = controller.step(PERIOD, POSE - error, v)
    acceleration = forward_dynamics(POSE - error, v, effort, robot.dynamics(2.0))
    assert_allclose(acceleration, gains.kp * error - gains.kd * v, rtol=0, atol=1e-10)


def test_efforts_are_limited(robot):
    controller = Controller(robot, None, ControllerSettings(), PERIOD)
    controller.step(0, POSE, REST)
    assert controller.step(PERIOD, np.add(POSE, (-1, -1, 1, -1)), REST) == (400, 250, -600, 40)


def test_it_holds_against_gravity_before_and_after_a_motion(robot, course_motion):
    plant = make_plant(robot, None, PlantSettings(), course_motion.start, PERIOD)
    controller = Controller(robot, None, ControllerSettings(), PERIOD)

    def run(ticks):
        for _ in range(ticks):
            effort = controller.step(plant.tick * PERIOD, plant.position, plant.velocity)
            plant.step(effort)
        return effort

    assert_allclose(run(500), (0, 0, -15 * 9.81, 0), atol=1e-9)
    assert_allclose(plant.position, course_motion.start, rtol=0, atol=1e-12)
    controller.follow(Reference([course_motion.joints]), start_ns=plant.tick * PERIOD)
    run(2000)
    assert controller.moving
    assert_allclose(run(4000), (0, 0, -15 * 9.81, 0), atol=1e-6)
    assert not controller.moving
    assert_allclose(plant.position, course_motion.joints.position[-1], rtol=0, atol=1e-9)


def test_an_unpowered_slide_falls_onto_its_end_stop(robot):
    plant = make_plant(robot, None, PlantSettings(slide_stop_margin=0.03), POSE, PERIOD)
    for _ in range(1000):
        plant.step(REST)
    assert (plant.position[2], plant.velocity[2]) == pytest.approx((1.03, 0), abs=1e-12)


def test_the_reference_reads_between_samples_and_across_windows():
    rng = np.random.default_rng(0)
    motion = Trajectory(np.cumsum([0, *rng.uniform(0.1, 1, 9)]), *rng.normal(size=(3, 10, 4)))
    spline = CubicHermiteSpline(motion.time, motion.position, motion.velocity)
    reference = Reference([motion[:4], motion[3:7], motion[6:]])
    for time in [*rng.uniform(0, motion.time[-1], 50), *motion.time[1:-1]]:
        assert_allclose(reference.sample(time), (spline(time), spline(time, 1)), atol=1e-10)
