"""Any program is either refused with a reason, or gives a sound motion within every limit."""

import json

import numpy as np
import pytest

from experiment_io import RefusedError
from scara_control.model.kinematics import tool_poses

TICK, SEEDS = 1e-3, 20


def random_program(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def point():
        values = rng.uniform((0.6, -0.3, 0.1, -1), (0.92, 0.3, 0.5, 1))
        return dict(zip(("x", "y", "z", "yaw"), values.tolist(), strict=True))

    def move():
        via = pick(
            {}, {}, {"blend": 10 ** rng.uniform(-4, -1)}, {"anticipation": rng.uniform(0, 0.1)}
        )
        pace = pick({}, {}, {}, {"duration": rng.uniform(0.4, 1.2)}, {"speed_share": pick(0.5, 1)})
        rates = pick({}, {}, {"speed": 0.8}, {"acceleration": 6}, {"acceleration": 8, "jerk": 90})
        joints = rng.uniform((-1, -2, 0.4, -3), (1, 2, 0.9, 3)).tolist()
        load = {"mass": rng.uniform(0, 12), "centre": [0.05, -0.02], "inertia": 0.1}
        return pick(
            {"line": point()} | via | pace | rates,
            {"line": point(), "via": "exact"} | pace,
            {"line": {"by": pick({"z": 0.002}, {"yaw": 0.3}, {"x": 0}), "frame": "tool"}} | via,
            {"arc": point(), "through": point()} | via | pace | rates,
            {"circle": {"by": {"x": -0.04}}, "angle": rng.uniform(-7, 7), "rise": 0.01} | via,
            {"joint": point(), "elbow": pick("left", "right")} | via | pace,
            {"joint": {"joints": joints}} | via | pace,
            {"jump": point(), "lift": 0.05, "clear": pick(0, 0.02, 0.05)} | via | rates,
            pick({"dwell": rng.uniform(0, 0.05)}, {"tool": "pen"}),
            {"gripper": "close", "payload": load},
        )

    return {
        "profile": pick("trapezoid", "s-curve"),
        "tools": {"pen": {"x": 0.03, "z": -0.05, "yaw": 0.4}},
        "start": pick(point(), point(), "here"),
        "moves": [*(move() for _ in range(4)), {"joint": point()}],
    }


def assert_derivatives(motion):
    _, position, velocity, acceleration = motion.arrays
    hardest = np.abs(acceleration).max(axis=0) + 1e-3
    # The trapezoidal rule is exact but for a jump in acceleration inside the tick.
    drift = np.diff(position, axis=0) - TICK * (velocity[1:] + velocity[:-1]) / 2
    assert (np.abs(drift) <= hardest * TICK**2 / 3).all()
    mean = np.diff(velocity, axis=0) / TICK
    assert (np.abs(mean) <= 1.5 * hardest).all()
    apart = np.abs(mean - (acceleration[1:] + acceleration[:-1]) / 2) > 0.01 * hardest
    jumps = np.abs(np.diff(acceleration, axis=0)) > 0.01 * hardest
    assert (apart & ~jumps).mean() < 0.002
    assert jumps.mean() < 0.5
    assert not velocity[[0, -1]].any()
    assert not acceleration[-1].any()


def random_robot(changed, robot, seed):
    rng = np.random.default_rng(1000 + seed)

    def scaled(kind, low, high):
        limits = [getattr(joint, f"{kind}_limit") for joint in robot.joints]
        return limits * 10 ** rng.uniform(low, high, 4)

    def sometimes(chance, values, otherwise):
        return np.where(rng.random(4) < chance, values, otherwise)

    return changed(
        lower=(-2.6, -2.6, 0.25, -7),
        upper=(2.6, 2.6, 1, 7),
        speed_limit=scaled("speed", -0.2, 0.5),
        effort_limit=scaled("effort", -0.1, 1.3),
        acceleration_limit=sometimes(0.4, 10 ** rng.uniform(1, 2.3, 4), np.inf),
        jerk_limit=sometimes(0.9 * (seed % 2), 10 ** rng.uniform(2.3, 4, 4), np.inf),
        coulomb_friction=sometimes(0.4, scaled("effort", -2, -1), 0),
        damping=sometimes(0.4, scaled("effort", -2, -0.7), 0),
    )


def assert_sound(robot, motion, use):
    time, q, _, _ = motion.joints.arrays
    assert np.allclose(np.diff(time), TICK, rtol=0, atol=1e-12)
    assert_derivatives(motion.joints)
    assert_derivatives(motion.plan.task)
    error = tool_poses(robot.geometry, q)[:, :3] - motion.plan.task.held_over(time).position[:, :3]
    assert np.abs(error).max() < 1e-6
    assert (q >= [joint.lower - 1e-6 for joint in robot.joints]).all()
    assert (q <= [joint.upper + 1e-6 for joint in robot.joints]).all()
    assert max(use.values()) <= 1.0005


def test_on_random_robots_the_fastest_timing_is_sound_and_never_slower(
    prepare, changed, robot, limit_use
):
    compared = 0
    for seed in range(SEEDS):
        arm, program = random_robot(changed, robot, seed), random_program(seed)
        program |= {"speed_share": 1} if seed % 4 < 2 else {}
        program |= {"blend": 0.003} if seed % 3 == 0 else {}
        seconds = {}
        for timing in ("program", "fastest"):
            try:
                motion = prepare(json.dumps(program, indent=1), timing, arm, closed_loop=False)
            except RefusedError as error:
                reason = str(error)
                assert reason.startswith("job, line ")
                # It chooses its own times, so only the path can be at fault.
                assert timing == "program" or not (seconds or "would need" in reason)
            else:
                assert_sound(arm, motion, limit_use(arm, motion))
                seconds[timing] = motion.plan.cycle_time
        if len(seconds) == 2:
            assert seconds["fastest"] <= seconds["program"], seed
            compared += 1
    assert compared > SEEDS / 3


@pytest.mark.parametrize("seed", [102, 112, 116, 120, 122])
def test_ramps_of_about_a_tick_keep_the_limits_in_the_positions_too(
    prepare, changed, robot, limit_use, seed
):
    strong = changed(
        lower=(-2.5, -2.6, 0.25, -7),
        upper=(2.5, 2.6, 1, 7),
        effort_limit=[300 * joint.effort_limit for joint in robot.joints],
        speed_limit=[7 * joint.speed_limit for joint in robot.joints],
        acceleration_limit=[5000] * 4,
        coulomb_friction=(15, 0, 40, 0),
    )
    motion = prepare(json.dumps(random_program(seed)), "fastest", strong, closed_loop=False)
    assert max(limit_use(strong, motion).values()) <= 1.005
