"""The CLIK: on the path, off it, and where no solution exists."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline
from scipy.linalg import expm

from experiment_io import RefusedError
from scara_control.control.checked_clik import check_arrival, check_start
from scara_control.control.clik import solve_clik
from scara_control.model.kinematics import tool_poses
from scara_control.model.path_kinematics import inverse_kinematics
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.settings.planning import ClikSettings

GAINS = ClikSettings()


@pytest.fixture
def task_of():
    """Return lines from rest to rest through rows of t, x, y, z and yaw, reachable or not."""

    def sample(*rows):
        rows = np.array(rows, float)
        spline = CubicHermiteSpline(rows[:, 0], rows[:, 1:], 0 * rows[:, 1:])
        time = tick_times(round(rows[-1, 0] * 1000) + 1, 1_000_000)
        return Trajectory(time, *(spline(time, order) for order in range(3)))

    return sample


def start_at(robot, pose, side):
    return tuple(inverse_kinematics(robot.geometry, np.array([pose], float), side)[0].tolist())


def test_it_stays_within_5_micrometres_of_the_course(robot, course_motion):
    poses = tool_poses(robot.geometry, course_motion.joints.position)
    assert np.linalg.norm(poses - course_motion.plan.task.position, axis=1).max() < 5e-6


def test_its_rates_are_the_derivatives_of_its_positions(course_motion):
    _, q, v, a = course_motion.joints.arrays
    task_acceleration = course_motion.plan.task.acceleration
    smooth = (task_acceleration[2:] == task_acceleration[:-2]).all(axis=1)
    assert smooth.sum() > 3900
    assert_allclose(((q[2:] - q[:-2]) / 2e-3)[smooth], v[1:-1][smooth], rtol=0, atol=1e-4)
    assert_allclose(((v[2:] - v[:-2]) / 2e-3)[smooth], a[1:-1][smooth], rtol=0, atol=2e-3)


def test_a_small_error_decays_by_the_second_order_law(robot, course_motion):
    task, offset = course_motion.plan.task, np.array([4e-4, -3e-4, 2e-4, 1e-3])
    joints = solve_clik(robot, task, start_at(robot, task.position[0] + offset, -1), GAINS)
    error = tool_poses(robot.geometry, joints.position) - task.position
    for tick in (0, 10, 100, 500, 1000):
        # A double integrator under feedback that is held for each tick.
        held = expm(np.eye(3, k=1) / 1000)[:2] @ [[1, 0], [0, 1], [-GAINS.kp, -GAINS.kd]]
        decay = np.linalg.matrix_power(held, tick)[0, 0]
        assert_allclose(error[tick], offset * decay, rtol=0, atol=2e-8)


@pytest.mark.parametrize("side", [1.0, -1.0])
def test_it_converges_gently_from_far_off_and_keeps_its_side(robot, task_of, side):
    task = task_of((0, 0.7, 0, 0.3, 0), (0.5, 0.7, 0, 0.3, 0))
    joints = solve_clik(robot, task, start_at(robot, (0.7, -0.3, 0.5, 1.0), side), GAINS)
    poses = tool_poses(robot.geometry, joints.position)
    assert_allclose(poses[-1], task.position[-1], rtol=0, atol=1e-6)
    assert np.abs(np.diff(poses[:, :3], axis=0)).max() < 0.1001e-3
    assert (np.sign(joints.position[:, 1]) == side).all()
    assert not joints.velocity[-1].any()
    assert_allclose(np.diff(joints.time), 1e-3)


@pytest.mark.parametrize("order", ["PRRR", "RPRR", "RRRP"])
def test_it_follows_a_turning_tool_on_other_robots(load, random_urdf, task_of, order):
    robot = load(random_urdf(order, 3))
    start = robot.home
    first, last = tool_poses(robot.geometry, np.array([start, np.add(start, (0.3, 0.2, 0.1, 0.4))]))
    task = task_of((0, *first), (1, *last))
    joints = solve_clik(robot, task, start, GAINS)
    assert_allclose(tool_poses(robot.geometry, joints.position), task.position, rtol=0, atol=1e-7)


@pytest.mark.parametrize("side", [1.0, -1.0])
@pytest.mark.parametrize("beyond", [(1.3, 0.1), (1.0, 0.0), (-0.3, 0.0), (-0.3, 0.001)], ids=str)
def test_it_stays_bounded_through_a_singularity_and_recovers(robot, task_of, side, beyond):
    task = task_of((0, 0.7, 0, 0.3, 0), (1, *beyond, 0.3, 0), (2, 0.7, 0, 0.3, 0))
    joints = solve_clik(robot, task, start_at(robot, task.position[0], side), GAINS)
    bend = side * joints.position[:, 1]
    assert min(bend.min(), math.pi - bend.max()) < 0.05, "the path must come near the singularity"
    assert bend.min() > 0
    assert bend.max() < math.pi
    assert np.abs(joints.velocity[:, :2]).max() <= 5 * 3 * 1.001
    assert np.abs(joints.acceleration).max() < 1e4
    check_arrival(robot.geometry, task, joints)


def test_it_leaves_a_start_that_is_exactly_singular(robot, task_of):
    task = task_of((0, 1, 0, 0.3, 0), (1, 0.8, 0, 0.3, 0))
    joints = solve_clik(robot, task, (0.0, 0.0, 0.7, 0.0), GAINS)
    assert_allclose(tool_poses(robot.geometry, joints.position)[-1], (0.8, 0, 0.3, 0), atol=1e-6)


def test_a_goal_out_of_reach_and_a_distant_start_are_refused(robot, task_of):
    task = task_of((0, 0.9, 0, 0.3, 0), (1, 1.1, 0, 0.3, 0))
    joints = solve_clik(robot, task, start_at(robot, task.position[0], 1), GAINS)
    with pytest.raises(RefusedError, match=r"would stop 0\.1 m"):
        check_arrival(robot.geometry, task, joints)
    with pytest.raises(RefusedError, match=r"is 0\.2 m .* it is at x = 0\.7, "):
        check_start(robot.geometry, task, start_at(robot, (0.7, 0, 0.3, 0), 1), GAINS)


def test_the_closed_form_of_a_long_task_is_what_integration_gives(robot, task_of):
    task = task_of((0, 0.7, 0, 0.3, 0), (2, 0.8, 0.3, 0.1, 1), (6, 0.9, 0, 0.3, -1))
    start = start_at(robot, task.position[0] + 1e-9, -1)
    long, short = (solve_clik(robot, part, start, GAINS) for part in (task, task[:4001]))
    for exact, integrated in zip(long[:4000].arrays, short[:4000].arrays, strict=True):
        assert_allclose(exact, integrated, rtol=0, atol=1e-7)
