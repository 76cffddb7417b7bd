"""The stand-in's joint_trajectory_controller and servo, without ROS."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BPoly

from experiment_io.errors import RefusedError
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.mock.servo import Servo, weightless_plant
from scara_control.simulation.mock.splines import Point, Request, accept, interpolate
from scara_control.simulation.mock.trajectory_controller import Code, Goal, TrajectoryController
from scara_control.simulation.plant import make_plant

MS, SECOND = 10**6, 10**9
NOW = 100 * SECOND
AB, REST = ["a", "b"], (0.0, 0.0)


def line(*rows, stamp_ns=0):
    """A request for the joint 'x' from rows of milliseconds, position and maybe velocity."""
    points = [Point(t * MS, *((value,) for value in values)) for t, *values in rows]
    return Request(["x"], points, stamp_ns)


def run(controller, ticks, q=None):
    """Return the commands of ``ticks`` ms, for an arm that follows or else stays at ``q``."""
    return [controller.update(MS, q or controller.desired.position)[0] for _ in range(ticks)]


def under_way(goal=None, **options):
    """Return a controller that is 0.3 s into a second at unit speed."""
    controller = TrajectoryController(["x"], (0.0,), **options)
    controller.follow(line((0, 0.0), (1000, 1.0)), NOW - 300 * MS, (0.0,), (0.0,), goal)
    run(controller, 300)
    return controller


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        (Request(["a"], [Point(0, (0.0,))]), "its joints are"),
        (Request(["a", "c"], [Point(0, REST)]), "its joints are"),
        (Request(AB, []), "no points"),
        (Request(AB, [Point(0, REST, (0.0, 1.3e-7))]), "last point is not zero"),
        (Request(AB, [Point(SECOND, REST)], NOW - SECOND - 1), "ends in the past"),
        (Request(AB, [Point(5, REST), Point(5, REST)]), "point 1 is not later"),
        (Request(AB, [Point(0, (), REST)]), "one value for each joint"),
        (Request(AB, [Point(0, REST, REST, (0.0,))]), "one value for each joint"),
        (Request(AB, [Point(0, REST, effort=REST)]), "has an effort"),
    ],
)
def test_what_is_refused(request_, reason):
    with pytest.raises(RefusedError, match=reason):
        accept(request_, AB, NOW)


def test_joints_match_by_name_and_nan_passes():
    point = Point(SECOND, (math.inf, 2.0), (1e-7, 0.0))
    assert accept(Request(["b", "a"], [point], NOW - SECOND), AB, NOW) == [
        Point(SECOND, (2.0, math.inf), (0.0, 1e-7))
    ]
    assert math.isnan(accept(line((0, math.nan)), ["x"], NOW)[0].position[0])


@pytest.mark.parametrize(("first", "second"), [(1, 1), (2, 2), (3, 3), (3, 1), (2, 3)])
def test_the_pieces_are_hermite_polynomials_of_what_both_points_have(first, second):
    a, b = np.random.default_rng(first).normal(size=(2, 3, 2))
    start = Point(NOW, *map(tuple, a[:first]))
    end = Point(NOW + 700 * MS, *map(tuple, b[:second]))
    shared = min(first, second)
    expected = BPoly.from_derivatives([0, 0.7], [a[:shared], b[:shared]])
    for t in (0, 123, 699):
        found = interpolate(start, end, NOW + t * MS)[1:4]
        assert_allclose(found, [expected(t / 1e3, order) for order in range(3)], atol=1e-10)


@pytest.mark.parametrize(
    ("options", "request_", "expected"),
    [
        # The arm is at 0.2 and the command at 0.3. Expected are the commands after 1 and 50 ms.
        ({}, line((0, 0.5), (100, 0.6)), (0.501, 0.55)),
        ({}, line((100, 0.4)), (0.202, 0.3)),
        ({"open_loop": True}, line((100, 0.4)), (0.301, 0.35)),
        ({}, line((0, 0.4), stamp_ns=NOW + 100 * MS), (0.202, 0.3)),
        ({}, line((0, 0.0), (400, 0.4), stamp_ns=NOW - 300 * MS), (0.301, 0.35)),
        ({"blend": True}, line((0, 0.0), (400, 0.4), stamp_ns=NOW - 300 * MS), (0.001, 0.05)),
        ({"blend": True}, line((100, 0.5)), (0.302, 0.4)),
        ({"blend": True, "open_loop": True}, line((9, 7.0), stamp_ns=NOW + 60 * MS), (0.301, 0.35)),
    ],
)
def test_where_a_replacement_starts(options, request_, expected):
    controller = under_way(**options)
    controller.follow(request_, NOW, (0.2,), (1.0,))
    commands = run(controller, 50)
    assert_allclose((commands[0], commands[-1]), expected, atol=1e-12)


def test_an_empty_trajectory_does_not_stop_the_motion():
    controller = under_way()
    with pytest.raises(RefusedError):
        controller.follow(line(), NOW, (0.3,), (1.0,))
    assert run(controller, 800)[-100:] == [1.0] * 100


@pytest.mark.parametrize(
    ("tolerances", "ticks", "code", "held"),
    [
        ({}, 701, Code.SUCCESSFUL, 1.0),
        ({"path": {"x": 0.1005}}, 102, Code.PATH_TOLERANCE_VIOLATED, 0.3),
        ({"arrival": {"x": 0.1}, "overtime_ns": 50 * MS}, 752, Code.GOAL_TOLERANCE_VIOLATED, 0.3),
    ],
)
def test_how_a_goal_ends_when_the_arm_gets_stuck(tolerances, ticks, code, held):
    ends = []
    controller = under_way(Goal(lambda code, _: ends.append(code), **tolerances))
    run(controller, ticks - 1, (0.3,))
    assert ends == []
    assert run(controller, 1, (0.3,)) == [held]
    assert ends == [code]


def test_a_goal_is_preempted_by_a_goal_but_outlives_a_message():
    ends = []
    controller = under_way(Goal(lambda code, _: ends.append(("first", code))))
    second = Goal(lambda code, _: ends.append(("second", code)))
    controller.follow(line((500, 0.0)), NOW, (0.3,), (1.0,), second)
    controller.follow(line((10, 0.31)), NOW, (0.3,), (1.0,))
    run(controller, 11)
    assert ends == [("first", Code.INVALID_GOAL), ("second", Code.SUCCESSFUL)]


def test_a_cancel_is_a_dead_stop():
    controller = under_way()
    controller.update(MS, (0.25,))
    controller.cancel()
    assert run(controller, 3) == [0.25] * 3


@pytest.mark.parametrize("weightless", [False, True])
def test_the_servo_follows_a_ramp_by_its_delay(robot, weightless):
    start, speed = np.array(robot.home), np.array([0.3, 0.2, -0.1, 0.5])
    plant = make_plant(robot, None, PlantSettings(), robot.home, MS)
    if weightless:
        plant = weightless_plant(robot, robot.home, MS)
    servo = Servo(robot, None if weightless else robot.dynamics(), robot.home, MS, delay=0.01)
    for tick in range(1, 401):
        command = tuple((start + speed * tick / 1e3).tolist())
        plant.step(servo.effort(command, plant.position, plant.velocity))
    assert_allclose(plant.position, start + speed * 0.39, rtol=0, atol=1e-6)
