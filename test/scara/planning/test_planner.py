"""The planner against the course's published values, and against calculus."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import cumulative_trapezoid

from scara_control.paths.posture import Posture
from scara_control.paths.walk import find_route
from scara_control.programs.program import parse_program
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.scheduler import Timing, time_route

MILLISECOND = 1_000_000


@pytest.fixture
def plan_program(robot):
    """Plan for an arm that reaches everywhere, and check no limit."""
    geometry = robot.geometry._replace(base_x=-5.0, upper_arm_length=5.0, forearm_length=5.0)
    large = dataclasses.replace(robot, geometry=geometry)

    def plan(program, period_ns):
        route = find_route(program, Posture(large, 1.0, None, None))
        return time_route(route, JointLimits(large, None), Timing(period_ns)).setpoints

    return plan


@pytest.mark.parametrize(
    ("tick", "position", "velocity", "q"),
    [
        (0, (0, -0.8, 0), (0, 0, 0), (-0.927295, -1.287002, 1, 2.214297)),
        (
            500,
            (0.027279, -0.789088, 0.462301),
            (0.371202, 0.148481, 0.753982),
            (-0.875535, -1.321410, 0.537699, 2.196945),
        ),
        (
            1700,
            (0.487715, -0.580925, 0.5),
            (0.596213, 0.598503, 0),
            (-0.162630, -1.419542, 0.5, 1.582172),
        ),
        (
            2900,
            (0.785007, -0.029987, 0.462301),
            (0.225011, 0.450022, -0.753982),
            (0.628984, -1.334330, 0.537699, 0.705346),
        ),
    ],
)
def test_course_samples(course_motion, tick, position, velocity, q):
    task = course_motion.plan.task
    assert_allclose(task.position[tick], (*position, 0), rtol=0, atol=5.1e-7)
    assert_allclose(task.velocity[tick], (*velocity, 0), rtol=0, atol=5.1e-7)
    assert_allclose(course_motion.joints.position[tick], q, rtol=0, atol=5.1e-7)


def test_course_timing_and_via_points(course_motion):
    plan = course_motion.plan
    assert [segment.start for segment in plan.segments] == [0, 0.4, 1.6, 2.8]
    assert plan.motion_time == 3.4
    assert_allclose([m for _, m in plan.via_misses], [0.04449, 0.02217, 0.04917], atol=5e-6)
    assert plan.task.time.tolist() == [tick / 1000 for tick in range(4001)]
    assert (plan.task.position[3400:] == (0.8, 0, 0, 0)).all()
    assert not plan.task.velocity[3400:].any()
    assert not plan.task.acceleration[3400:].any()


@pytest.mark.parametrize("seed", range(10))
def test_rates_integrate_to_the_path_and_it_ends_at_rest(plan_program, program_text, seed):
    rng = np.random.default_rng(seed)
    rows = np.column_stack((np.cumsum(rng.uniform(1, 2, 5)), rng.uniform(-0.5, 0.5, (5, 4))))
    rates = {"acceleration": 8, "yaw_acceleration": 5} if seed % 2 else {}
    text = program_text(*rows.tolist(), anticipation=rng.uniform(0, 0.5), **rates)
    task = plan_program(parse_program(text, "test"), MILLISECOND // 10).task
    position = rows[0, 1:] + cumulative_trapezoid(task.velocity, task.time, axis=0, initial=0)
    velocity = cumulative_trapezoid(task.acceleration, task.time, axis=0, initial=0)
    assert_allclose(task.position, position, rtol=0, atol=1e-6)
    # Each jump in acceleration falls somewhere inside a step of the quadrature.
    assert_allclose(task.velocity, velocity, rtol=0, atol=2e-3)
    assert (task.position[-1] == rows[-1, 1:]).all()
    assert not task.velocity[[0, -1]].any()


def test_without_anticipation_it_rests_at_each_waypoint_on_time(plan_program, program_text):
    rows = [(0, 0, 0, 0, 0), (1, 0.3, 0, 0, 0), (1.5, 0.3, 0, 0, 0), (3, 0.3, 0, 0, 2.0)]
    task = plan_program(parse_program(program_text(*rows), "test"), MILLISECOND).task
    for time, *pose in rows:
        assert task.position[round(time * 1000)].tolist() == pose
        assert not task.velocity[round(time * 1000)].any()
    # With ramps of a third of the time, the peak speed is 1.5 times the mean.
    assert_allclose(task.velocity.max(axis=0), (1.5 * 0.3, 0, 0, 1.5 * 2.0 / 1.5))


def test_the_slower_of_travel_and_turn_sets_the_ramp(plan_program, program_text):
    text = program_text((0, 0, 0, 0, 0), (1, 0.1, 0, 0, 1), acceleration=10, yaw_acceleration=5)
    task = plan_program(parse_program(text, "test"), MILLISECOND).task
    assert_allclose(task.acceleration.max(axis=0), (0.5, 0, 0, 5))


def test_the_least_acceleration_gives_a_triangle(plan_program, program_text):
    text = program_text((0, 0, 0, 0, 0), (0.6, 0.09, 0, 0, 0), acceleration=1)
    task = plan_program(parse_program(text, "test"), MILLISECOND).task
    assert_allclose(task.velocity[:, 0], 0.3 - np.abs(task.time - 0.3), atol=1e-7)
