"""Any program is either refused with a reason, or gives a sound motion within every limit."""

import dataclasses
import json

import numpy as np
import pytest

from experiment_io import RefusedError
from scara_control.execution.motion import prepare_motion
from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import tool_poses
from scara_control.programs.program import parse_program

TICK = 1e-3
SEEDS = range(24)
LIMITS = {
    "theta1": {"lower": -2.5, "upper": 2.5, "coulomb_friction": 15},
    "theta2": {"lower": -2.6, "upper": 2.6, "acceleration": 25},
    "d3": {"coulomb_friction": 40, "damping": 60},
}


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


def assert_sound(experiment, motion):
    robot, (time, q, v, a) = experiment.robot, motion.joints.arrays
    assert np.allclose(np.diff(time), TICK, rtol=0, atol=1e-12)
    assert_derivatives(motion.joints)
    assert_derivatives(motion.plan.task)
    error = tool_poses(robot.geometry, q)[:, :3] - motion.plan.task.held_over(time).position[:, :3]
    assert np.abs(error).max() < 1e-6
    assert_within_limits(robot, motion.events, time, q, v, a)


def assert_within_limits(robot, events, time, q, v, a, tolerance=1e-6):
    tau = efforts(robot.dynamics(), q, v, a)
    for event in events:
        later = time >= event.time
        tau[later] = efforts(robot.dynamics(event.assumed), q[later], v[later], a[later])
    for role, joint in enumerate(robot.joints):
        dry = joint.coulomb_friction * np.sign(v[:, role].round(5))
        assert joint.lower - 1e-6 <= q[:, role].min() <= q[:, role].max() <= joint.upper + 1e-6
        for values, limit in (
            (v[:, role], joint.speed_limit),
            (a[:, role], joint.acceleration_limit),
            (tau[:, role] + dry, joint.effort_limit),
        ):
            assert np.abs(values).max() <= limit * (1 + tolerance)


def with_timing(course, robot, timing):
    settings = course.settings.overridden({"planner__timing": timing})
    return dataclasses.replace(course, robot=robot, settings=settings)


@pytest.mark.parametrize("timing", ["program", "fastest"])
def test_a_random_program_is_refused_or_sound(course, load, course_urdf, timing):
    experiment = with_timing(course, load(course_urdf, f"joints: {LIMITS}"), timing)
    reasons = []
    for seed in SEEDS:
        program = parse_program(json.dumps(random_program(seed), indent=1), f"seed {seed}")
        try:
            motion = prepare_motion(experiment, program, closed_loop=False)
        except RefusedError as error:
            reasons.append(str(error))
        else:
            assert_sound(experiment, motion)
    assert all(reason.startswith("seed ") and ", line " in reason for reason in reasons)
    assert 0 < len(reasons) < len(SEEDS) * 2 / 3
    # The planner chooses the fastest timing itself, so it must never be too fast.
    assert timing == "program" or not any("would need" in reason for reason in reasons)


@pytest.mark.parametrize("seed", [102, 112, 116, 120, 122])
def test_ramps_of_about_a_tick_keep_the_limits_in_the_positions_too(
    course, load, course_urdf, seed
):
    strong = {
        joint.name: LIMITS.get(joint.name, {})
        | {"effort": 300 * joint.effort_limit, "velocity": 7 * joint.speed_limit}
        | {"acceleration": 5000}
        for joint in course.robot.joints
    }
    experiment = with_timing(course, load(course_urdf, f"joints: {strong}"), "fastest")
    program = parse_program(json.dumps(random_program(seed)), "strong")
    motion = prepare_motion(experiment, program, closed_loop=False)
    time, q, _, _ = motion.joints.arrays
    v, a = (q[2:] - q[:-2]) / (2 * TICK), np.diff(q, 2, axis=0) / TICK**2
    assert_within_limits(experiment.robot, motion.events, time[1:-1], q[1:-1], v, a, 0.005)
