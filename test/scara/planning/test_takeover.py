"""A new program takes over a moving arm: from exactly its state, within all limits, to rest."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment_io import RefusedError
from scara_control.model.kinematics import tool_poses
from scara_control.model.load import Load

ACROSS = "start: [0.8, -0.3, 0.3, 0]\nmoves: [line: {y: 0.3}]\n"


def state(motion, fraction):
    row = int(fraction * len(motion.joints))
    q, v, a = (tuple(values[row].tolist()) for values in motion.joints.arrays[1:])
    return {"measured": q, "moving": (v, a)}


@pytest.mark.parametrize("timing", ["program", "fastest"])
@pytest.mark.parametrize("seed", range(8))
def test_a_random_takeover_joins_exactly_and_keeps_every_limit(
    prepare, robot, light, limit_use, timing, seed
):
    rng = np.random.default_rng(seed)
    box = (
        ((0.25, -0.2, 0.1), (0.45, 0.2, 0.2)) if seed % 2 else ((0.75, -0.3, 0.1), (0.9, 0.3, 0.5))
    )
    robot, (start, old, new) = light if seed % 2 else robot, rng.uniform(*box, (3, 3)).tolist()
    running = prepare(f"start: {[*start, 0]}\nmoves: [line: {old}]", timing, robot)
    now = state(running, rng.uniform(0.05, 0.95))
    kind = ("line", "joint", "jump")[seed % 3]
    lift = ", lift: 0.03" * (kind == "jump")
    motion = prepare(f"moves: [{{{kind}: {new}{lift}, gripper: open}}]", timing, robot, **now)

    time, q, v, a = motion.joints.arrays
    assert [tuple(x[0]) for x in (q, v, a)] == [now["measured"], *now["moving"]]
    assert_allclose(np.diff(q, axis=0), (v[1:] + v[:-1]) / 2e3, rtol=0, atol=2e-5)
    assert max(limit_use(robot, motion).values()) <= 1
    assert_allclose(tool_poses(robot.geometry, q), motion.plan.task.position, rtol=0, atol=1e-9)
    assert_allclose(motion.plan.task.position[-1, :3], new, rtol=0, atol=1e-12)
    assert not v[-1].any()
    assert [event.time for event in motion.events] == [time[-1]]


@pytest.mark.parametrize("fraction", [0.25, 0.5, 0.7])
def test_a_new_target_to_the_side_does_not_stop_the_tool(prepare, tool_rates, fraction):
    motion = prepare("moves: [line: [0.8, 0.2, 0.7]]", **state(prepare(ACROSS), fraction))
    speed = tool_rates(motion)[0]
    assert speed[: -len(speed) // 4].min() > 0.1


def test_a_target_further_on_keeps_the_stated_speed(prepare, tool_rates):
    rates = "speed: 0.3\nacceleration: 2\n"
    now = state(prepare(ACROSS + rates), 0.5)
    speed, acceleration, _ = tool_rates(prepare(rates + "moves: [line: [0.8, 0.4, 0.3]]", **now))
    assert 0.22 < speed[:-400].min() <= speed.max() <= 0.3001
    assert acceleration.max() <= 2


def test_an_arm_that_brakes_for_the_end_of_a_range_does_not_overshoot_it(prepare):
    down = prepare("start: [0.8, 0, 0.4, 0]\nmoves: [line: {z: 0}]", "fastest")
    motion = prepare("moves: [line: [0.8, 0.2, 0.1]]", "fastest", **state(down, 0.85))
    assert motion.plan.task.position[:, 2].min() >= -1e-6


def test_the_load_that_is_carried_now_sets_the_pace(prepare):
    now, text = state(prepare(ACROSS + "speed: 0.3"), 0.3), "moves: [line: [0.8, 0, 0.6]]"
    empty, loaded = (prepare(text, load=Load(mass), **now).plan.cycle_time for mass in (0, 35))
    assert loaded > 1.3 * empty


def test_what_cannot_be_taken_over_is_refused(prepare):
    with pytest.raises(RefusedError, match="must have 'start: here'"):
        prepare(ACROSS, **state(prepare(ACROSS), 0.5))
    racing = {"measured": (1.55, -1, 0.5, 0), "moving": ((3, 0, 0, 0), (0, 0, 0, 0))}
    with pytest.raises(RefusedError, match="braking for the new goal, joint theta1 would be at"):
        prepare("moves: [joint: [0.8, 0, 0.3]]", **racing)
