"""A program is timed so that its motors keep their ratings, at the least cost in time."""

import math

import numpy as np
import pytest

from experiment_io import RefusedError
from scara_control.model.limits import needed_efforts
from scara_control.programs.loading import load_program

UP_AND_DOWN = "start: [0.8, 0, 0.1, 0]\nmoves:\n- line: {z: 0.2}\n- line: {z: 0.1}\n"
WEIGHT, MASS = 147.15, 40


def rms(robot, motion):
    tau = needed_efforts(robot, robot.dynamics(), motion.joints, motion.events)[:-1]
    return np.sqrt((tau**2).mean(axis=0)) / [joint.rated_effort for joint in robot.joints]


@pytest.fixture
def rated(changed):
    return lambda slide: changed(rated_effort=(math.inf, math.inf, slide, math.inf))


@pytest.mark.parametrize("timing", ["program", "fastest"])
@pytest.mark.parametrize("rating", [160, 280])
def test_a_lift_takes_the_time_of_the_coolest_motion(prepare, rated, timing, rating):
    motion = prepare(UP_AND_DOWN, timing, rated(rating), closed_loop=False)
    # The least ∫a² over L in T is 12 L² / T³. Slowing the quickest motion would take 7% longer.
    least = 2 * (12 * (MASS * 0.1) ** 2 / (rating**2 - WEIGHT**2)) ** 0.25
    assert least <= motion.plan.cycle_time <= 1.015 * least
    assert rms(rated(rating), motion).max() <= 1
    assert "to repeat for ever" in motion.notes[-1]


def test_a_pause_cools_and_a_single_run_may_ignore_the_rating(prepare, rated, changed):
    quickest = prepare(UP_AND_DOWN, "fastest", changed()).plan.motion_time
    assert prepare(UP_AND_DOWN + "- dwell: 9", "fastest", rated(200)).plan.motion_time == quickest
    once = prepare(UP_AND_DOWN, "fastest", rated(200), {"continuous_duty": False})
    assert once.plan.motion_time == quickest


def test_moves_that_do_not_warm_the_hot_motor_keep_their_speed(prepare, rated, changed):
    text = UP_AND_DOWN + "- line: {yaw: 1}"
    hot, cold = (prepare(text, "fastest", robot).plan.segments for robot in (rated(200), changed()))
    assert hot[0].end > 1.3 * cold[0].end
    assert hot[2].end - hot[2].start < 1.02 * (cold[2].end - cold[2].start)


def test_the_light_robot_can_repeat_its_cycle(prepare, light, limit_use):
    text = load_program("light-cycle").to_yaml().replace("moves:", "moves:\n  - payload: 4")
    motion = prepare(text, "fastest", light)
    assert 0.98 < rms(light, motion).max() <= 1
    assert max(limit_use(light, motion).values()) <= 1


def test_what_slowing_cannot_cool_is_said(prepare, rated):
    with pytest.raises(RefusedError, match="alone take 105% of the rated effort of joint d3"):
        prepare(UP_AND_DOWN, robot=rated(WEIGHT / 1.05))
    timed = prepare(UP_AND_DOWN.replace("}\n", "}\n  duration: 0.3\n"), robot=rated(200))
    assert timed.plan.cycle_time == 0.6
    assert f"d3 at {rms(rated(200), timed).max():.0%} of its rated effort" in timed.notes[-1]
