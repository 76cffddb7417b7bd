"""Controller and plant together, against the course's published figures."""

import dataclasses
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

from scara_control.control.clock import sample
from scara_control.control.laws import LAW_NAMES
from scara_control.control.reference import Reference
from scara_control.execution.motion import prepare_motion
from scara_control.model.generated_dynamics import forward_dynamics
from scara_control.model.kinematics import REST
from scara_control.model.load import Load
from scara_control.model.trajectory import Trajectory
from scara_control.reports.tracking import Tracking
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.closed_loop import ClosedLoop
from scara_control.simulation.offline import simulate
from scara_control.simulation.plant import make_plant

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


@pytest.mark.parametrize("law", ["computed-torque", "adaptive"])
def test_each_joints_error_gets_its_own_gains(regulator, robot, law):
    gains = ControllerSettings(law, kp=(100.0, 200.0, 300.0, 400.0), kd=(11.0, 12.0, 13.0, 14.0))
    error, v = np.array([0.01, -0.02, 0.005, 0.003]), np.array([0.3, -0.2, 0.1, 0.5])
    effort = regulator(robot, Load(2.0), gains, PERIOD).step(POSE - error, v, POSE, REST, REST)
    acceleration = forward_dynamics(POSE - error, v, effort, robot.dynamics(2.0))
    assert_allclose(acceleration, gains.kp * error - gains.kd * v, rtol=0, atol=1e-10)


@pytest.mark.parametrize("law", LAW_NAMES)
def test_every_law_holds_the_declared_weight_within_the_limits(regulator, robot, law):
    for mass in (5.0, 1.0):
        step = regulator(robot, Load(mass), ControllerSettings(law), PERIOD).step
        assert_allclose(
            step(POSE, REST, POSE, REST, REST), (0, 0, -(10 + mass) * 9.81, 0), atol=1e-9
        )
    far = np.add(POSE, (-1, -1, 1, -1))
    assert step(far, REST, POSE, REST, REST) == (400, 250, -600, 40)


def test_the_figures_of_a_run_are_those_of_its_log(course, course_motion):
    """At 70% speed the ticks fall between the setpoints."""
    options = {"supervisor__speed_override": 0.7, "loop__rate": 250.0}
    slow = dataclasses.replace(course, settings=course.settings.overridden(options))
    motion = prepare_motion(slow, course_motion.plan.program)
    log = simulate(dataclasses.replace(slow, payload=6.0), motion)
    run = ClosedLoop(slow, motion).run(payload=6.0)
    tracking = Tracking.of(course.robot.geometry, log.task, log.position)
    assert run.ticks == len(log.position) == math.ceil(4 * 250 / 0.7) + 1
    assert (run.peak_error, run.rms_error) == pytest.approx((tracking.peak, tracking.rms), rel=1e-9)
    assert_allclose(run.peak_effort, np.abs(log.effort).max(axis=0))
    assert run.rows is run.fault is None


def test_a_load_too_heavy_to_lift_ends_in_a_fault_with_the_arm_at_rest(course, course_motion):
    log = simulate(dataclasses.replace(course, payload=60.0, assumed_payload=5.0), course_motion)
    assert "d3" in log.fault
    assert len(log.position) < 2000
    assert_allclose(log.velocity[-1], 0, atol=1e-3)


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
        rows = reference.rows(time * 1e9 - 1, time * 1e9 + 1)
        assert_allclose(sample(rows, time), (spline(time), spline(time, 1)), atol=1e-10)
