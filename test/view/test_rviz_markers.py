"""What RViz is given for a robot: its camera, labels, reach and notices."""

import math

import numpy as np
import pytest

import scara_control
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.ros.rviz_layout import fitted_layout


@pytest.fixture(scope="module")
def experiment():
    return Experiment.load()


@pytest.fixture
def markers(ros, experiment):
    from scara_control.ros.planner.markers import Markers

    return Markers(experiment.robot)


def texts(array):
    return [marker for marker in array.markers if marker.type == marker.TEXT_VIEW_FACING]


@pytest.mark.parametrize("name", [None, "light"])
def test_the_tool_is_always_in_view_and_never_tiny(name):
    robot = scara_control.load_robot(name)
    scene = fitted_layout(robot)["Visualization Manager"]
    view = scene["Views"]["Current"]
    low, high = np.transpose([(j.lower, j.upper) for j in robot.joints])
    tool = robot.forward_kinematics(np.random.default_rng(0).uniform(low, high, (500, 4)))[:, :3]
    radius = np.linalg.norm(tool - list(view["Focal Point"].values()), axis=1).max()
    # RViz's camera sees 45 degrees.
    assert 0.6 < radius / (view["Distance"] * math.sin(math.pi / 8)) < 1
    assert scene["Global Options"]["Fixed Frame"] == robot.root_frame


@pytest.mark.parametrize(
    ("program", "labels"),
    [("pallet", ["rest", "feeder", "tray 1"]), ("course", ["p0", "p1", "p2", "p3", "p4"])],
)
def test_only_named_points_are_labelled_and_only_once(markers, experiment, program, labels):
    array = markers.waypoints(prepare_motion(experiment, load_program(program)).plan)
    assert [marker.text for marker in texts(array)] == labels
    assert all(0 < marker.scale.x < marker.scale.z for marker in texts(array))
    assert array.markers[0].action == array.markers[0].DELETEALL
    assert len({marker.id for marker in array.markers}) == len(array.markers)


def test_the_reach_is_the_ring_that_the_elbow_allows(markers):
    area = markers.workspace().markers[-1]
    radii = [math.hypot(point.x, point.y) for point in area.points]
    # Two links of 0.5 m, from a right angle to straight.
    assert (min(radii), max(radii)) == pytest.approx((math.sqrt(0.5), 1.0), abs=1e-3)
    assert {point.z for point in area.points} == {0.0}
    assert len(area.colors) == len(area.points)


def test_a_notice_is_short_and_has_only_letters_that_rviz_can_draw(markers):
    array = markers.notice(
        "Zuführung: 5 rad/s², 3 µm, 90°, 台 " + "x " * 999, (1.0, 2.0, math.nan, 0)
    )
    (text,) = texts(array)
    assert text.text.startswith("Zufuhrung: 5 rad/s2, 3 um, 90 deg, ? x")
    assert len(text.text.splitlines()) == 5
    (dot,) = array.markers[-1].points
    assert (dot.x, dot.y, dot.z) == (1.0, 2.0, 0.0)
    assert len(markers.notice("").markers) == 1
