"""The supervisor and its clock, in a closed loop with the plant and with faults put in."""

import dataclasses
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

from experiment_io.errors import RefusedError
from scara_control.control import supervision
from scara_control.control.clock import sample
from scara_control.control.reference import Reference, as_followed
from scara_control.control.regulator import Regulator
from scara_control.control.supervisor import Supervisor, make_rules
from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import REST
from scara_control.model.load import Load
from scara_control.model.trajectory import Trajectory
from scara_control.simulation.plant import make_plant

PERIOD = 10**6


class Rig:
    """The loop of the controller node, with a hook between the plant and the supervisor."""

    def __init__(self, course, motion, robot=None, has_brakes=True, **settings):
        robot, self.motion = robot or course.robot, motion
        limits = dataclasses.replace(course.settings.supervisor, **settings)
        rules = make_rules(robot, limits, PERIOD, has_brakes=has_brakes)
        self.supervisor = Supervisor(robot, rules, robot.dynamics(5.0), motion.start)
        self.regulator = Regulator(robot, Load(5.0), course.settings.controller, PERIOD)
        self.plant = make_plant(robot, 5.0, course.settings.plant, motion.start, PERIOD)
        self.supervisor.follow(Reference([motion.joints]))
        self.states, self.positions = [], []

    @property
    def mode(self):
        return self.supervisor.state.mode

    def run(self, ticks, sense=lambda q, v: (q, v)):
        for _ in range(ticks):
            q, v = sense(self.plant.position, self.plant.velocity)
            self.supervisor.step(PERIOD if self.states else 0, q, v, self.regulator.saturated)
            state = self.supervisor.state
            seen = state.setpoint[:2] if state.watch.blind else (q, v)
            effort = self.regulator.step(*seen, *state.setpoint)
            self.states.append(state)
            self.positions.append(self.plant.position)
            self.plant.step(None if state.mode == supervision.RELEASED else effort)
        return self

    def setpoints(self):
        return np.array([state.setpoint for state in self.states]).transpose(1, 0, 2)

    def assert_safe(self, robot):
        assert np.abs(self.plant.velocity).max() < 1e-3
        lower, upper = np.array([(joint.lower, joint.upper) for joint in robot.joints]).T
        assert np.all((lower - 0.005 <= self.positions) & (self.positions <= upper + 0.005))


def assert_on_the_path_within_the_limits(rig, robot):
    q, v, a = rig.setpoints()
    joints, path = rig.motion.joints, [state.clock.path_ns / 1e9 for state in rig.states]
    assert np.all(np.diff(path) >= 0)
    assert_allclose(q, CubicHermiteSpline(*joints.arrays[:3])(path), atol=1e-9)
    assert_allclose(np.diff(q, axis=0) * 1e3, (v[1:] + v[:-1]) / 2, atol=0.01)
    assert_allclose(np.diff(v, axis=0) * 1e3, a[:-1], atol=0.3)
    assert np.all(np.abs(v) <= [joint.speed_limit for joint in robot.joints])
    assert np.all(np.abs(a) <= [joint.acceleration_limit for joint in robot.joints])
    needed = np.abs(efforts(robot.dynamics(5.0), q, v, a))
    assert np.all(needed <= [joint.effort_limit for joint in robot.joints])
    assert_allclose(rig.positions, q, atol=1e-4)


@pytest.mark.parametrize("tick", [1, 150, 520, 900, 1400, 1850, 2500, 3050, 3390])
def test_a_stop_brakes_along_the_path_within_the_limits(course, course_motion, robot, tick):
    rig = Rig(course, course_motion).run(tick)
    rig.supervisor.stop("asked")
    rig.run(900)
    assert (rig.mode, rig.supervisor.cause) == (supervision.STOPPED, "asked")
    assert_on_the_path_within_the_limits(rig, robot)
    assert sum(state.mode == supervision.STOPPING for state in rig.states) < 500
    rig.assert_safe(robot)


def test_a_stop_keeps_acceleration_limits(course, course_motion, robot):
    peaks = 1.1 * np.abs(course_motion.joints.acceleration).max(axis=0)
    joints = zip(robot.joints, peaks.tolist(), strict=True)
    limited = tuple(dataclasses.replace(j, acceleration_limit=peak) for j, peak in joints)
    robot = dataclasses.replace(robot, joints=limited)
    rig = Rig(course, course_motion, robot).run(1400)
    rig.supervisor.stop("asked")
    assert_on_the_path_within_the_limits(rig.run(900), robot)
    assert rig.mode == supervision.STOPPED


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_overrides_ends_at_the_goal(course, course_motion, robot, seed):
    rig, rng = Rig(course, course_motion), np.random.default_rng(seed)
    while rig.run(rng.integers(20, 500)).mode == supervision.MOVING:
        rig.supervisor.set_override(float(rng.choice([0, 0.1, 0.5, 0.9, 1, 1])))
    assert rig.mode == supervision.HOLDING
    assert_on_the_path_within_the_limits(rig, robot)
    assert_allclose(rig.run(300).plant.position, course_motion.joints.position[-1], atol=1e-6)


def test_a_pause_rests_and_half_speed_takes_twice_as_long(course, course_motion):
    rig = Rig(course, course_motion).run(1000)
    rig.supervisor.set_override(0.0)
    paused = rig.run(800).supervisor.state.clock
    assert (rig.run(300).supervisor.state.clock, rig.mode) == (paused, supervision.MOVING)
    assert np.abs(rig.plant.velocity).max() < 1e-4
    rig.supervisor.set_override(0.5)
    before = rig.run(600).supervisor.state.clock.path_ns
    assert rig.run(1000).supervisor.state.clock.path_ns - before == pytest.approx(0.5e9)


def frozen():
    first = []

    def sense(q, v):
        first.append((q, v))
        return first[0]

    return sense


@pytest.mark.parametrize(
    ("sense", "words"),
    [
        (lambda: lambda q, v: (None, REST), "feedback is stale"),
        (lambda: lambda q, v: ((math.nan, *q[1:]), v), "not finite"),
        (frozen, "feedback is frozen"),
    ],
    ids=["stale", "nan", "frozen"],
)
def test_without_feedback_the_arm_is_braked_blind(course, course_motion, robot, sense, words):
    rig = Rig(course, course_motion).run(1400).run(900, sense())
    assert (rig.mode, words in rig.supervisor.cause) == (supervision.RELEASED, True)
    rig.assert_safe(robot)
    assert_allclose(rig.plant.position, rig.supervisor.state.setpoint.position, atol=0.05)


def test_frozen_feedback_does_not_make_a_slow_arm_run_away(course, course_motion):
    rig = Rig(course, course_motion).run(1000)
    rig.supervisor.set_override(0.03)
    rig.run(800).run(600, frozen())
    assert rig.mode == supervision.RELEASED
    assert np.abs(np.subtract(rig.positions[-1], rig.positions[-600])).max() < 0.02


def test_a_short_gap_in_the_feedback_is_bridged(course, course_motion):
    rig = Rig(course, course_motion).run(1400).run(80, lambda q, v: (None, REST)).run(2600)
    assert (rig.mode, rig.supervisor.cause) == (supervision.HOLDING, "")
    assert_allclose(rig.positions, rig.setpoints()[0], atol=1e-3)


def test_an_arm_without_brakes_is_held_again_when_its_feedback_returns(course, course_motion):
    rig = Rig(course, course_motion, has_brakes=False).run(1400)
    rig.run(700, lambda q, v: (None, REST))
    found = rig.plant.position
    assert (rig.run(700).mode, rig.supervisor.state.setpoint[0]) == (supervision.STOPPED, found)
    assert_allclose(rig.plant.position, found, atol=1e-4)


@pytest.mark.parametrize(
    ("sense", "words"),
    [
        (lambda q, v: ((q[0] + 0.11, *q[1:]), v), "joint theta1 is 0.11 rad off"),
        (lambda q, v: (q, (*v[:3], 7.6)), "overspeed: joint theta4 moves at 7.6 rad/s"),
    ],
    ids=["following", "overspeed"],
)
def test_a_bad_state_trips(course, course_motion, sense, words):
    rig = Rig(course, course_motion).run(1400).run(25, sense)
    assert (rig.mode, words in rig.supervisor.cause) == (supervision.STOPPING, True)


def test_one_wild_velocity_does_not_trip(course, course_motion):
    rig = Rig(course, course_motion).run(1400).run(1, lambda q, v: (q, (*v[:3], 50.0))).run(100)
    assert rig.mode == supervision.MOVING


def test_sagging_out_of_range_trips(course, course_motion):
    rig = Rig(course, course_motion, slide_range_margin=0.001)
    rig.run(30, lambda q, v: ((*q[:2], 1.002, q[3]), v))
    assert "joint d3 is at 1.002 m, outside its range of 0.25 to 1 m" in rig.supervisor.cause


def test_lasting_saturation_trips_and_the_brakes_take_over(course, course_motion, robot):
    wide = {"max_slide_error": 10.0, "slide_range_margin": 10.0, "saturation_time": 0.2}
    rig = Rig(course, course_motion, **wide).run(1400)
    rig.plant.set_load(Load(70.0))
    rig.run(190)
    assert rig.mode == supervision.MOVING
    assert rig.run(1500).supervisor.cause.startswith("saturation")
    assert (rig.mode, rig.plant.velocity) == (supervision.RELEASED, REST)


def test_a_fault_latches_and_a_reset_starts_from_the_measured_pose(course, course_motion):
    rig = Rig(course, course_motion).run(1400)
    with pytest.raises(RefusedError, match="still moving"):
        rig.supervisor.reset(rig.plant.position)
    rig.run(900, lambda q, v: (None, REST)).run(200)
    rig.supervisor.stop("later")
    with pytest.raises(RefusedError, match=r"stopped \(feedback is stale.*needs a reset"):
        rig.supervisor.follow(Reference([course_motion.joints]))
    with pytest.raises(RefusedError, match="no valid feedback"):
        rig.supervisor.reset(None)
    measured = rig.plant.position
    rig.supervisor.reset(measured)
    assert (rig.run(1000).mode, rig.supervisor.cause) == (supervision.HOLDING, "")
    assert_allclose(rig.positions[-1000:], [measured] * 1000, atol=1e-9)


def test_windows_of_any_spacing_are_read_as_one_spline():
    rng = np.random.default_rng(0)
    time = np.cumsum([0, *rng.uniform(1e-4, 5e-3, 60)])
    joints = Trajectory(time, *rng.normal(size=(3, 61, 4)))
    spline = CubicHermiteSpline(*joints.arrays[:3])
    reference = Reference([joints[:2], joints[1:30], joints[29:]])
    times = np.sort([*rng.uniform(0, time[-1], 200), *time[:-1]])
    read = [sample(reference.rows(t * 1e9 - 1, t * 1e9 + 1), t) for t in times]
    assert_allclose(read, np.stack([spline(times), spline(times, 1)], axis=1), atol=1e-8)
    followed = as_followed(joints, times, times, np.full(len(times), 0.5))
    assert_allclose(followed.arrays[1:3], [spline(times), spline(times, 1) / 2], atol=1e-8)
