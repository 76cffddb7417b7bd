"""The fastest timing under jerk limits, against copp's times, closed forms, and the limits."""

import math

import numpy as np
import pytest

from experiment_io import LimitError
from scara_control.programs.loading import load_program

JERKS = (300, 600, 200, 600)
UNLIMITED = [math.inf] * 4


@pytest.mark.parametrize(
    ("start", "end", "seconds"),
    [([0, -0.8, 0.5, 0], [0.5, -0.6, 0.5], 0.5024), ([0.5, -0.6, 0.5, 0], [0.8, 0, 0.5], 0.5644)],
)
def test_straight_moves_take_as_long_as_copp_finds(
    prepare, changed, limit_use, start, end, seconds
):
    robot, text = changed(jerk_limit=JERKS), f"start: {start}\nmoves: [line: {end}]"
    motion = prepare(text, "fastest", robot, closed_loop=False)
    assert motion.plan.motion_time == pytest.approx(seconds, rel=0.005)
    use = limit_use(robot, motion)
    assert 0.99 < use["jerk"] <= 1
    assert 0.99 < use["effort"] <= 1


@pytest.mark.parametrize(
    ("turn", "jerk", "seconds"),
    [
        # All seven phases: L / v + v / a + a / j.
        (2.0, 200, 2.0 / 3 + 3 / 20 + 20 / 200),
        (2.0, 20_000, 2.0 / 3 + 3 / 20 + 20 / 20_000),
        # The speed limit is reached, but not the acceleration's.
        (2.0, 50, 2.0 / 3 + 2 * math.sqrt(3 / 50)),
        # Nothing but the jerk binds.
        (0.1, 100, 4 * (0.1 / 200) ** (1 / 3)),
    ],
)
def test_a_joint_move_takes_the_time_of_the_best_s_curve(
    prepare, changed, limit_use, turn, jerk, seconds
):
    robot = changed(jerk_limit=[jerk] * 4, acceleration_limit=[20] * 4, effort_limit=UNLIMITED)
    text = (
        f"start: {{joints: [-1, -1, 0.5, 0]}}\nmoves: [joint: {{joints: {{theta1: {turn - 1}}}}}]"
    )
    motion = prepare(text, "fastest", robot)
    assert seconds <= motion.plan.motion_time <= 1.004 * seconds + 1e-3
    assert max(limit_use(robot, motion).values()) <= 1


@pytest.mark.parametrize("timing", ["program", "fastest"])
def test_all_limits_hold_through_blends_and_a_change_of_load(prepare, changed, limit_use, timing):
    robot = changed(jerk_limit=JERKS)
    text = """start: [0.75, -0.3, 0.1, 0]
blend: 0.05
moves:
  - {line: [0.85, 0, 0.3], blend: 0.05, payload: 30}
  - joint: [0.75, 0.3, 0.3, 1]
  - {jump: [0.8, 0, 0.2], lift: 0.05}
"""
    motion = prepare(text, timing, robot, closed_loop=False)
    use, most = limit_use(robot, motion), 1 if timing == "fastest" else 0.8
    assert 0.98 * most < use["jerk"] <= 1.005 * most
    assert 0.95 * most < use["effort"] <= 1
    assert np.abs(motion.joints.velocity[30:-30]).max(axis=1).min() > 0.01


def test_the_fastest_timing_keeps_a_stated_acceleration_and_jerk(prepare, tool_rates):
    text = (
        "start: [0.8, 0, 0.3, 0]\nspeed: 0.4\nacceleration: 2\njerk: 20\nmoves: [line: {y: 0.28}]"
    )
    motion = prepare(text, "fastest")
    assert motion.plan.motion_time == pytest.approx(0.28 / 0.4 + 0.4 / 2 + 2 / 20, abs=1.1e-3)
    assert [rate.max() for rate in tool_rates(motion)] == pytest.approx((0.4, 2, 20), rel=0.005)


def test_a_stated_time_is_kept_with_s_curves_or_refused_for_its_jerk(prepare, changed, limit_use):
    robot = changed(jerk_limit=JERKS)
    motion = prepare(load_program("course"), robot=robot)
    assert motion.plan.motion_time == 3.4
    assert limit_use(robot, motion)["jerk"] <= 1
    text = "start: [0.8, 0, 0.3, 0]\nmoves: [{line: {z: 0.31}, duration: 0.1}]"
    # No motion over 10 mm in 0.1 s has less jerk than 32 L / T³.
    with pytest.raises(LimitError, match=r"d3 would need a jerk of 32\d.* would fit in 0\.117 s"):
        prepare(text, robot=robot)
