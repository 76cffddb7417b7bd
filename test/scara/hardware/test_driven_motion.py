"""What a trajectory driver is sent, played through the stand-in's controller without ROS."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scara_control.control.clock import Clock
from scara_control.control.reference import Reference
from scara_control.control.supervision import FROZEN, MOVING
from scara_control.control.supervisor import Supervisor, make_rules
from scara_control.execution.driven_motion import DrivenMotion
from scara_control.execution.rendering import Renderer
from scara_control.execution.sampling import SampleClock
from scara_control.model.kinematics import REST
from scara_control.model.trajectory import Trajectory
from scara_control.settings.driver import DriverSettings
from scara_control.settings.supervisor import SupervisorSettings
from scara_control.simulation.mock.splines import Point, Request
from scara_control.simulation.mock.trajectory_controller import TrajectoryController

MS = 10**6
START, WAY = np.array([-0.9, -1.2, 0.8, 0.0]), np.array([1.0, 0.3, -0.2, 0.5])


def there_and_back():
    """Return q = START + WAY (1 - cos(π t / 2)) / 2 over 4 s."""
    t = np.arange(4001) / 1e3
    phase, w = np.pi * t[:, None] / 2, np.pi / 2
    shares = (1 - np.cos(phase)) / 2, w * np.sin(phase) / 2, w * w * np.cos(phase) / 2
    return Trajectory(t, START + WAY * shares[0], WAY * shares[1], WAY * shares[2])


class Drive:
    """A driver without velocities, whose arm is where the command was ``delay`` ticks ago."""

    def __init__(self, robot, delay=10, **options):
        self.names, start = robot.role_names, tuple(START.tolist())
        self.rules = make_rules(robot, SupervisorSettings(), MS, lag=0.15, has_brakes=False)
        self.supervisor = Supervisor(robot, self.rules, robot.dynamics(), start)
        self.supervisor.follow(Reference([there_and_back()]))
        self.motion = DrivenMotion(robot, self.supervisor, DriverSettings(), start)
        self.driver = TrajectoryController(self.names, start, **options)
        self.commands, self._delay, self.seen = [start] * (delay + 2), delay, start
        self.send(self.motion.set_off(1.0)[1])

    def send(self, points):
        rows = zip(points.time, points.position.tolist(), points.velocity.tolist(), strict=True)
        request = Request(self.names, [Point(round(t * 1e9), (*q,), (*v,)) for t, q, v in rows])
        self.driver.follow(request, len(self.commands) * MS, self.seen, REST)

    def run(self, ticks, speed=1.0, frozen=False):
        for _ in range(ticks):
            self.commands.append(self.driver.update(round(speed * MS), self.seen))
            before, q = self.commands[-self._delay - 2], self.commands[-self._delay - 1]
            self.seen = self.seen if frozen else q
            v = REST if frozen else tuple((np.subtract(q, before) * 1e3).tolist())
            self.supervisor.step(MS, self.seen, v, saturated=False)
            self.motion.see(len(self.commands) * MS, self.seen, v)

    def run_until_it_trips(self, **how):
        while self.supervisor.state.mode == MOVING:
            self.run(1, **how)

    def brake(self):
        """Return the shoulder's commanded speeds from just before the braking on."""
        first = len(self.commands) - 2
        self.send(self.motion.brake(self.rules.stop_slope, lambda: 0)[1])
        self.run(500)
        offsets = np.array(self.commands) - START
        assert_allclose(offsets, np.outer(offsets[:, 0], WAY), atol=1e-5, err_msg="off the path")
        return np.diff(offsets[first:, 0]) * 1e3


def assert_gentle(speeds):
    """A stop takes 0.1 s from full speed, so no tick may change the speed by much over 1%."""
    assert speeds[-1] == 0
    assert np.abs(np.diff(speeds)).max() < 0.05 * abs(speeds[0])


@pytest.mark.parametrize("ticks", [1000, 3000])
@pytest.mark.parametrize("options", [{}, {"delay": 80}, {"open_loop": True}, {"blend": True}])
def test_a_braking_takes_over_from_the_drivers_command(robot, ticks, options):
    drive = Drive(robot, **options)
    drive.run(ticks)
    speeds = drive.brake()
    assert abs(speeds[0]) == pytest.approx(np.pi / 4, rel=1e-3)
    assert_gentle(speeds)


def test_frozen_feedback_brakes_the_arm_where_it_is_by_now(robot):
    drive = Drive(robot)
    drive.run(800)
    drive.run_until_it_trips(frozen=True)
    assert (drive.supervisor.state.fault.cause, drive.motion.frozen) == (FROZEN, True)
    assert_gentle(drive.brake())


@pytest.mark.parametrize("ticks", [5, 100, 400])
def test_an_arm_that_its_driver_has_stopped_is_left_where_it_is(robot, ticks):
    drive = Drive(robot)
    drive.run(800)
    for speed in np.linspace(1, 0, 20):
        drive.run(1, speed)
    drive.run(10 + ticks, speed=0)
    drive.supervisor.stop("asked")
    assert np.abs(drive.brake()).max() < 1e-5


def test_a_driver_that_has_fallen_behind_is_not_made_to_catch_up(robot):
    drive = Drive(robot)
    drive.run(400)
    drive.run_until_it_trips(speed=0.5)
    speeds = drive.brake()
    assert speeds[-1] == 0
    assert 0 <= speeds.min() <= speeds.max() < 1.1 * speeds[0]


def test_a_braking_that_was_lost_is_made_again(robot):
    drive = Drive(robot)
    drive.run(600)
    drive.supervisor.stop("asked")
    drive.motion.brake(drive.rules.stop_slope, lambda: 0)
    while not drive.motion.should_rest:
        drive.run(1)
    drive.send(drive.motion.brake_again(drive.rules.stop_slope, lambda: 0))
    drive.run(500)
    assert drive.motion.should_rest
    assert drive.motion.brake_again(drive.rules.stop_slope, lambda: 0) is None
    assert drive.seen[0] < START[0] + 0.6


def test_a_slow_motion_starts_at_the_measured_pose_and_keeps_its_points(robot):
    rules = make_rules(robot, SupervisorSettings(), MS)
    renderer = Renderer(Reference([there_and_back()]), rules, spacing=0.008)
    points = renderer.onward(Clock(0.0, 0.25, 0.0), 0.25, robot.dynamics(), tuple(START + 1e-3))
    assert (len(points), points.time[-1]) == (501, pytest.approx(16))
    assert_allclose(points.position[[0, 250, -1]], [START + 1e-3, START + WAY, START], atol=1e-12)
    assert not points.velocity[[0, -1]].any()


@pytest.mark.parametrize("stamps", ["good", "zero", "stuck", "jumping"])
def test_samples_get_even_times_whatever_their_stamps(stamps):
    rng, clock, times = np.random.default_rng(0), SampleClock(), []
    ticks = [tick for tick in range(2000) if tick < 100 or tick % 97]
    for tick in ticks:
        taken = 10**18 + tick * 4 * MS
        jump = 3600 * 10**9 * (tick > 1000)
        stamp = {"good": taken, "zero": 0, "stuck": 5, "jumping": taken + jump}[stamps]
        times.append(clock.place(stamp, taken + round(rng.exponential(0.2 * MS))))
    assert clock.period_ns == pytest.approx(4 * MS, rel=0.03)
    assert_allclose(np.diff(times)[100:], np.diff(ticks)[100:] * 4 * MS, atol=0.2 * MS)
    assert times[-1] - times[0] == pytest.approx(ticks[-1] * 4 * MS, abs=2 * MS)
