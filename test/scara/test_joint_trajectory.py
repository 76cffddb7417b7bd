"""Joint trajectories from outside: SciPy's splines are the reference."""

import math

import numpy as np
import pytest
from scipy.interpolate import BPoly

from experiment_io.errors import InputError, LimitError, RefusedError
from scara_control.execution.joint_trajectory import (
    JointNamesError,
    JointTrajectory,
    StaleTrajectoryError,
    TrajectoryPoint,
)

START, ZERO = np.array([0.2, -0.9, 0.5, -0.3]), np.zeros(4)
STEP = np.array([0.3, -0.2, 0.1, 0.4])


@pytest.fixture
def follow(robot):
    def setpoints(points, start=START, names=robot.joint_names, delay=0.0):
        points = [TrajectoryPoint(*point) for point in points]
        trajectory = JointTrajectory.read(robot, names, points, delay)
        return trajectory.setpoints(robot, robot.dynamics(), tuple(start), 10**6)

    return setpoints


@pytest.mark.parametrize("fields", [2, 3], ids=["cubic", "quintic"])
def test_the_splines_match_what_the_points_give(follow, robot, fields):
    rng, times = np.random.default_rng(1), [0.0, 0.7, 1.2, 2.5]
    states = rng.uniform(-0.05, 0.05, (4, fields, 4))
    states[:, 0] += START
    states[0, 0], states[[0, -1], 1] = START, 0.0
    order = [2, 0, 3, 1]
    points = [(t, *state[:, order]) for t, state in zip(times, states, strict=True)]
    joints = follow(points, names=[robot.joint_names[i] for i in order])
    assert joints.time[-1] == 2.5
    spline = BPoly.from_derivatives(times, states)
    for derivative, values in enumerate(joints.arrays[1:]):
        assert values[:-1] == pytest.approx(spline(joints.time[:-1], derivative), abs=1e-9)


def test_sparse_positions_are_joined_by_lines_from_rest_to_rest(follow):
    corner = START + STEP
    joints = follow([(2.0, corner), (3.0, corner + [0.2, 0, 0, 0])])
    fractions = (joints.position[:2001] - START) / STEP
    assert np.ptp(fractions, axis=1).max() < 1e-12
    assert np.all(np.diff(fractions[:, 0]) >= 0)
    assert joints.position[2000:, 1:] == pytest.approx(np.tile(corner[1:], (1001, 1)))
    assert np.abs(joints.velocity[[0, 2000, -1]]).max() < 1e-12


def test_dense_positions_are_followed_without_stopping(follow):
    def curve(t):
        return START + STEP * math.sin(math.pi * t / 4) ** 4

    joints = follow([(t, curve(t)) for t in np.linspace(0, 4, 201)])
    assert np.abs(joints.position - [curve(t) for t in joints.time]).max() < 1e-5
    assert joints.velocity[1000] == pytest.approx(STEP * math.pi / 4, rel=1e-3)


@pytest.mark.parametrize("count", [1, 2])
def test_a_small_gap_at_the_start_is_closed_without_a_step(follow, count):
    points = [(0.0, START, ZERO), (2.0, START + STEP, ZERO)][:count]
    joints = follow(points, start=START + 0.005)
    assert joints.position[0] == pytest.approx(START + 0.005, abs=1e-15)
    assert joints.position[-1] == pytest.approx(points[-1][1], abs=1e-12)
    mean = (joints.velocity[1:] + joints.velocity[:-1]) / 2
    assert np.diff(joints.position, axis=0) * 1000 == pytest.approx(mean, abs=1e-6)


def test_the_arm_waits_for_a_stamp_in_the_future(follow):
    joints = follow([(1.0, START + STEP / 2, ZERO)], delay=0.5)
    assert joints.time[-1] == 1.5
    assert np.all(joints.position[:501] == START)
    assert not joints.acceleration[:500].any()


def test_a_stamp_in_the_past_means_now_until_all_of_it_is_past(follow):
    assert follow([(1.0, START)], delay=-0.9).time[-1] == 1.0
    with pytest.raises(StaleTrajectoryError, match=r"ended 0\.5 s ago"):
        follow([(1.0, START)], delay=-1.5)


def test_goal_tolerances_are_held_against_the_last_point(robot):
    def read(**tolerances):
        points = [TrajectoryPoint(1.0, START)]
        return JointTrajectory.read(robot, robot.joint_names, points, goal_tolerances=tolerances)

    off = tuple(START + 0.002)
    assert read(theta1=-1, theta2=0, d3=0.003).missed_tolerance(robot, off) == ""
    assert "d3 ended 0.002 m from its goal" in read(d3=0.001).missed_tolerance(robot, off)
    with pytest.raises(JointNamesError, match="unknown joints: finger"):
        read(finger=0.1)


@pytest.mark.parametrize(
    ("points", "error", "words"),
    [
        ([], InputError, "has no points"),
        ([(1.0, START[:3])], InputError, "point 0: has 3 positions for 4 joints"),
        ([(1.0, ())], InputError, "has 0 positions"),
        ([(1.0, START * math.nan)], InputError, "positions is not finite"),
        ([(1.0, START, (), ZERO)], InputError, "accelerations but no velocities"),
        ([(-1.0, START)], InputError, "time is negative"),
        ([(1.0, START), (1.0, START)], InputError, "point 1: its time must be later"),
        ([(1.0, START, STEP)], InputError, "must end at rest"),
        ([(1e9, START)], InputError, "the limit is"),
        ([(0.0, START + STEP), (1.0, START)], RefusedError, "theta1 at 0.5 rad, but .* at 0.2 rad"),
        ([(0.0, START, STEP), (1.0, START)], RefusedError, "has a velocity, but the arm rests"),
        ([(1e-12, START + STEP)], LimitError, "would need a speed"),
        ([(0.02, START + STEP)], LimitError, "on the way to point 0 .* would need"),
        # Every point is in range, but the spline between them is not.
        (
            [(1.0, START, (0, 0, 0.5, 0)), (21.0, START, ZERO)],
            LimitError,
            "d3 .* outside its range",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused(follow, points, error, words):
    with pytest.raises(error, match=words):
        follow(points)


@pytest.mark.parametrize("last", [[], ["theta1"], ["theta4", "finger"]])
def test_the_joints_must_be_the_robots(follow, last):
    with pytest.raises(JointNamesError, match=r"and not \[theta1, theta2, d3, theta4\]"):
        follow([(1.0, START)], names=["theta1", "theta2", "d3", *last])
