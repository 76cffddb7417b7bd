"""The fastest timing against toppra's published times, closed forms, and the limits."""

import dataclasses
import json
import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

from experiment_io import LimitError
from scara_control import plan
from scara_control.model.dynamics import efforts
from scara_control.programs.loading import load_program

EFFORTS, SPEEDS = (400, 250, 600, 40), (3, 3, 1.5, 6)
LIFT = "start: [0.8, 0, 0.1, 0]\nmoves:\n- line: {z: 0.2}\n"


@pytest.fixture
def fastest(prepare, robot):
    def run(program, robot=robot, closed_loop=False, reserve=None):
        planner = {"effort_reserve": reserve}
        return prepare(program, "fastest", robot, planner, closed_loop=closed_loop)

    return run


def uses(robot, motion):
    """Return each row's largest share of an effort limit, and of a speed limit."""
    tau = efforts(robot.dynamics(), *motion.joints.arrays[1:])
    return np.abs(tau / EFFORTS).max(axis=1), np.abs(motion.joints.velocity / SPEEDS).max(axis=1)


@pytest.mark.parametrize(
    ("start", "end", "seconds"),
    [([0, -0.8, 0.5, 0], [0.5, -0.6, 0.5], 0.453), ([0.5, -0.6, 0.5, 0], [0.8, 0, 0.5], 0.514)],
)
def test_straight_moves_take_as_long_as_toppra_finds(fastest, robot, start, end, seconds):
    motion = fastest(f"start: {start}\nmoves: [line: {end}]")
    assert motion.plan.motion_time == pytest.approx(seconds, rel=0.005)
    assert np.max(uses(robot, motion)) <= 1


def test_some_limit_binds_all_along_the_same_path(fastest, robot, course_motion):
    motion = fastest(load_program("course"))
    stated = np.linalg.norm(motion.plan.task.acceleration, axis=1) / (2.4 * math.pi)
    use = np.max([*uses(robot, motion), stated], axis=0)
    assert use.max() <= 1
    assert (use > 0.97).mean() > 0.95
    path = course_motion.plan.task.position
    gaps = [np.linalg.norm(path - pose, axis=1).min() for pose in motion.plan.task.position[::9]]
    # The course's own setpoints are up to 1.1 mm apart.
    assert max(gaps) < 0.6e-3


def lifting_time(load, dry=0.0, drag=25.0):
    """Solve m a = ±600 - weight - dry - drag v for 0.1 m, on the course's slide."""
    mass, against = 35 + load, (10 + load) * 9.81 + dry
    up, down, lag = (600 - against) / drag, (600 + against) / drag, mass / drag

    def stages(peak):
        return -lag * math.log(1 - peak / up), lag * math.log(1 + peak / down)

    def way(peak):
        rising, braking = stages(peak)
        return up * rising - down * braking

    return sum(stages(brentq(lambda peak: way(peak) - 0.1, 1e-3, min(up * 0.999999, 1.5))))


@pytest.mark.parametrize(("dry", "damping"), [(0, 0), (100, 0), (50, 400)])
def test_a_lift_takes_its_closed_form_time_with_each_load(fastest, robot, dry, damping):
    joints = list(robot.joints)
    joints[2] = dataclasses.replace(joints[2], coulomb_friction=dry, damping=damping)
    robot = dataclasses.replace(robot, joints=tuple(joints))
    motion = fastest(LIFT + "- payload: {mass: 3, assumed: 20}\n- line: {z: 0.3}", robot)
    for segment, mass in zip(motion.plan.segments, (5, 20), strict=True):
        least = lifting_time(mass, dry, 25 + damping)
        assert least <= segment.end - segment.start <= 1.004 * least + 1e-3


def test_an_acceleration_limit_gives_a_triangle(fastest, load, course_urdf):
    motion = fastest(LIFT, load(course_urdf, "joints: {d3: {acceleration: 2}}"))
    assert motion.plan.motion_time == pytest.approx(2 * math.sqrt(0.1 / 2), abs=1.5e-3)


@pytest.mark.parametrize(
    ("closed_loop", "reserve", "share"), [(True, None, 0.9), (True, 0, 1), (False, 0.3, 0.7)]
)
def test_a_share_of_the_effort_is_kept_back(fastest, robot, closed_loop, reserve, share):
    effort, _ = uses(robot, fastest(LIFT, closed_loop=closed_loop, reserve=reserve))
    assert 0.99 * share < effort.max() <= share


def test_a_load_that_leaves_no_reserve_is_refused(fastest):
    with pytest.raises(LimitError, match=r"holding the load alone takes 588\.6 N.* kept back"):
        fastest(LIFT + "- payload: 50\n- line: {z: 0.1}", closed_loop=True)


def test_the_summary_sizes_the_motors(scara, read_table, tmp_path):
    (tmp_path / "job.yaml").write_text(LIFT + "- {gripper: close, payload: 8}\n- dwell: 0.2")
    scara("plan", "job.yaml", "--timing", "fastest", "--payload", 0, "--out", ".", cwd=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    lift = summary["motion_s"]
    assert lift == pytest.approx(lifting_time(0), abs=1.5e-3)
    assert summary["cycle_s"] == pytest.approx(lift + 0.2)
    assert [(e["t"], e["gripper"], e["payload_kg"]) for e in summary["events"]] == [
        (lift, "close", 8)
    ]
    rms = math.sqrt((lift * 600**2 + 0.2 * (18 * 9.81) ** 2) / (lift + 0.2))
    assert summary["rms_effort"]["d3"] == pytest.approx(rms, rel=0.02)
    binding = summary["binding_limits"][0]
    assert (binding["joint"], binding["limit"]) == ("d3", "effort")
    assert binding["share_of_time"] > 0.98
    assert_allclose(read_table(tmp_path / "plan.csv")["tau.d3"][-200:], -18 * 9.81)


def test_a_short_line_on_a_strong_and_slow_arm(fastest, changed, limit_use):
    robot = changed(effort_limit=(40_000, 25_000, 600, 4_000), speed_limit=(1, 1, 1.5, 6))
    motion = fastest("start: [0.8, 0, 0.3, 0]\nmoves: [line: {x: 0.76}]", robot)
    # The elbow turns furthest, and is at its speed limit for all but a tick or two.
    turn = 2 * (math.acos(0.76) - math.acos(0.8))
    assert turn < motion.plan.motion_time <= turn + 0.003
    assert max(limit_use(robot, motion).values()) <= 1


def test_an_assumed_limit_that_binds_is_named(load, course_urdf, tmp_path):
    load(re.sub(r'effort="[\d.]+"', 'effort="0"', course_urdf))
    (tmp_path / "job.yaml").write_text(LIFT)
    result = plan(tmp_path / "job.yaml", robot=tmp_path / "arm.urdf", timing="fastest")
    binding = result.summary["binding_limits"][0]
    assert (binding["joint"], binding["limit"], binding["assumed"]) == ("d3", "acceleration", True)
