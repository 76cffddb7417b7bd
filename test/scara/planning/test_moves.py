"""Each kind of move, place and corner against its geometry."""

import math

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from experiment_io import InputError, RefusedError
from scara_control.execution.motion import prepare_motion, start_of
from scara_control.model.kinematics import forward_kinematics, tool_poses
from scara_control.model.load import Event, Load
from scara_control.programs.goals import program_to_joints, program_to_pose
from scara_control.programs.loading import load_program
from scara_control.programs.poses import yaw_of
from scara_control.programs.program import parse_program

START = "start: [0.8, 0, 0.3, 0]\n"
both_timings = pytest.mark.parametrize("timing", ["program", "fastest"])


def speeds(motion):
    return np.linalg.norm(motion.plan.task.velocity[:, :3], axis=1)


def test_the_exact_course_passes_each_point_on_time_without_stopping(course):
    motion = prepare_motion(course, load_program("course-exact"))
    points = [(0, -0.8, 0.5), (0.5, -0.6, 0.5), (0.8, 0, 0.5), (0.8, 0, 0)]
    poses = tool_poses(course.robot.geometry, motion.joints.position[[600, 2000, 3400, 4000]])
    assert_allclose(poses[:, :3], points, rtol=0, atol=1e-9)
    assert speeds(motion)[100:3900].min() > 0.2
    assert (motion.plan.motion_time, motion.joints.time[-1]) == (4.0, 4.0)


def test_a_cut_corner_cannot_come_before_an_exact_time(prepare, program_text):
    rows = [(t, 0.8, t / 20, 0.1 * (t % 2), 0) for t in range(4)]
    text = program_text(*rows, via="exact").replace("{t: 1", "{blend: 0.01, t: 1")
    with pytest.raises(RefusedError, match="p2 cannot be passed at its stated time"):
        prepare(text)


@both_timings
@pytest.mark.parametrize("profile", ["trapezoid", "s-curve"])
@pytest.mark.parametrize("tolerance", [0.001, 0.01])
def test_a_blend_keeps_its_tolerance_and_uses_it(prepare, distances, timing, profile, tolerance):
    moves = """moves:
      - line: [0.8, 0.25, 0.3]
      - {arc: [0.8, 0.25, 0.1], through: [0.9, 0.25, 0.2]}
      - joint: [0.75, -0.2, 0.2]
      - line: [0.75, -0.2, 0.5]
      - line: [0.9, -0.1, 0.3]
    """
    plain = prepare(START + moves).plan
    motion = prepare(f"{START}profile: {profile}\nblend: {tolerance}\n{moves}", timing)
    path = motion.plan.task.position[:, :3]
    assert distances(path[::3], plain.task.position[::2, :3]).max() <= tolerance
    corners = np.array([point.pose[:3] for point in plain.waypoints[1:-1]])
    misses = distances(corners, path)
    assert ((0.5 * tolerance < misses) & (misses <= tolerance)).all()
    assert_allclose([miss for _, miss in motion.plan.via_misses], misses, atol=1e-5)
    assert speeds(motion)[20:-20].min() > 0.005


@both_timings
def test_a_stated_speed_holds_through_points_in_line(prepare, timing):
    moves = "moves: [{repeat: 3, moves: [{line: {by: {y: 0.05}}}]}]"
    cruise = speeds(prepare(f"{START}speed: 0.2\nblend: 0.0001\n{moves}", timing))[60:-60]
    assert 0.19 < cruise.min() <= cruise.max() <= 0.2 + 1e-9


def test_an_arc_lies_on_the_circle_through_its_three_points(prepare):
    centre, u, w = np.array([0.85, 0, 0.3]), np.array([-0.05, 0, 0]), np.array([0, 0.03, 0.04])
    middle, end = ((centre + u * math.cos(a) + w * math.sin(a)).tolist() for a in (1, 5))
    task = prepare(f"{START}moves: [{{arc: {[*end, 1]}, through: {middle}}}]").plan.task
    offset = task.position[:, :3] - centre
    angle = np.unwrap(np.arctan2(offset @ w, offset @ u))
    assert_allclose(offset, np.outer(np.cos(angle), u) + np.outer(np.sin(angle), w), atol=1e-12)
    assert_allclose(task.position[:, 3], angle / 5, atol=1e-12)
    with pytest.raises(RefusedError, match="three points are in line"):
        prepare(START + "moves: [{arc: {y: 0.2}, through: {y: 0.1}}]")


def test_the_pen_draws_its_circle_within_its_rates(course):
    plan = prepare_motion(course, load_program("circle")).plan
    rows = slice(*np.searchsorted(plan.task.time, (plan.segments[1].start, plan.segments[1].end)))
    x, y, z, _ = plan.task.position[rows].T
    assert_allclose(np.hypot(x + 0.03 - 0.88, y), 0.08, rtol=0, atol=1e-12)
    assert_allclose(z - 0.05, 0.1, rtol=0, atol=1e-12)
    speed = np.linalg.norm(plan.task.velocity[rows], axis=1)
    peaks = [np.abs(np.diff(speed, order)).max() * 1000**order for order in range(3)]
    assert_allclose(peaks, (0.2, 1, 10), rtol=0.01)
    assert speed.sum() / 1000 == pytest.approx(0.16 * math.pi, rel=1e-5)


@pytest.mark.parametrize(
    ("rates", "peaks"),
    [
        # A ramp of r = 0.3 s reaches 0.4 m/s, and r + L / v is the duration.
        ("acceleration: 2, jerk: 20", (0.4, 2, 20)),
        # With the jerk alone, it is 4 v / r² and the acceleration 2 v / r.
        (f"jerk: {1.6 / 0.09}", (0.4, 0.8 / 0.3, 1.6 / 0.09)),
    ],
)
def test_an_s_curve_has_the_stated_jerk(prepare, rates, peaks):
    task = prepare(f"{START}moves: [{{line: {{z: 0.58}}, duration: 1, {rates}}}]").plan.task
    jerk = np.diff(task.acceleration[:, 2], prepend=0) * 1000
    assert_allclose([task.velocity.max(), task.acceleration.max(), np.abs(jerk).max()], peaks)


@both_timings
@pytest.mark.parametrize("cross", ["line", "joint"])
@pytest.mark.parametrize(
    ("keys", "top", "leaves", "arrives"),
    [
        ("lift: 0.04, clear: 0.02", 0.39, 0.32, 0.37),
        ("lift: 0.04, clear: [0.06, 0.005]", 0.39, 0.36, 0.355),
        ("top: 0.42, clear: [0.01, 0.03]", 0.42, 0.31, 0.38),
    ],
)
def test_a_jump_is_vertical_until_it_is_clear(prepare, timing, cross, keys, top, leaves, arrives):
    motion = prepare(START + f"moves: [{{jump: [0.8, 0.4, 0.35], cross: {cross}, {keys}}}]", timing)
    _, y, z, _ = motion.plan.task.position.T
    assert z.max() == pytest.approx(top, abs=1e-12)
    first, last = np.flatnonzero((y > 1e-14) & (y < 0.4 - 1e-14))[[0, -1]]
    # The tool is 0.1 mm further on before its way across is more than rounding.
    assert z[first - 1] - 1e-4 <= leaves <= z[first]
    assert z[last + 1] - 1e-4 <= arrives <= z[last]
    assert speeds(motion)[10:-10].min() > 0.02


@both_timings
def test_a_jump_that_crosses_in_the_joints_goes_round_the_base(prepare, light, timing):
    text = (
        "start: [-0.1, -0.35, 0.2, 0]\nelbow: right\nmoves: [{jump: [-0.1, 0.35, 0.2], lift: 0.04"
    )
    with pytest.raises(RefusedError, match="shoulder would be at"):
        prepare(text + "}]", timing, light)
    text = text.replace("-0.1", "0.1")
    straight = prepare(text.replace("0.1,", "0.2,") + "}]", timing, light)
    round_ = prepare(text.replace("0.1,", "0.2,") + ", cross: joint}]", timing, light)
    assert_allclose(np.hypot(*round_.plan.task.position[:, :2].T), math.hypot(0.2, 0.35))
    assert round_.plan.cycle_time < 0.9 * straight.plan.cycle_time
    other = prepare(text + ", cross: joint, elbow: left}]", timing, light)
    assert other.joints.position[-1, 1] == pytest.approx(-other.joints.position[0, 1])
    assert_allclose(other.plan.task.position[-1], (0.1, 0.35, 0.2, 0), atol=1e-12)


@pytest.mark.parametrize(
    "move",
    [
        "line: {by: {y: 0.1}}",
        "line: {by: {y: 0.1, yaw: 0}}",
        "{arc: {by: {y: 0.1}}, through: {by: {x: 0.02, y: 0.05}}}",
        "{jump: {by: {y: 0.1}}, lift: 0.02}",
    ],
)
def test_a_move_keeps_the_heading_unless_the_wrist_is_held(prepare, robot, move):
    measured = (0.3, -1.0, 0.7, 0.4)
    q = prepare(f"moves: [{move}]", measured=measured).joints.position
    assert_allclose(tool_poses(robot.geometry, q)[:, 3], -0.3, rtol=0, atol=1e-9)
    if "yaw" not in move:
        q = prepare(f"wrist: hold\nmoves: [{move}]", measured=measured).joints.position
        assert_allclose(q[:, 3], 0.4, rtol=0, atol=1e-9)
        assert np.ptp(tool_poses(robot.geometry, q)[:, 3]) > 0.05


def test_a_held_wrist_stays_where_a_joint_move_has_put_it(prepare):
    tool = "wrist: hold\ntools: {pen: {x: 0.05}}\ntool: pen\n"
    motion = prepare(tool + "moves: [joint: {joints: {theta4: 1}}, line: {by: {y: 0.1}}]")
    line = motion.plan.task.position[motion.joints.time >= motion.plan.segments[1].start]
    assert_allclose(motion.joints.position[-len(line) :, 3], 1, rtol=0, atol=1e-9)
    assert np.ptp(line[:, 0] + 0.05 * np.cos(line[:, 3])) < 1e-12


@both_timings
@pytest.mark.parametrize("via", ["via: stop", "blend: 0.02", "anticipation: 0.1"])
def test_the_speed_bounds_the_tool_in_joint_moves(prepare, timing, via):
    moves = "moves: [joint: [0.95, 0.2, 0.4, 1], joint: {joints: [-0.5, 0.7, 0.5, 0]}]"
    peak = speeds(prepare(f"{START}speed: 0.3\n{via}\n{moves}", timing)).max()
    # Two moves that overlap in time must each be slower, for their sum to keep the speed.
    assert (0.2 if (via, timing) == ("anticipation: 0.1", "program") else 0.29) < peak <= 0.3


def test_a_joint_move_whose_time_breaks_the_speed_is_refused(prepare):
    with pytest.raises(RefusedError, match=r"speed of 0\.1 m/s is too small.* or in 3\.0\d s"):
        prepare(START + "speed: 0.1\nmoves: [{joint: {z: 0.5}, duration: 1}]")


def test_a_tool_point_stays_put_while_the_hand_turns_about_it(prepare):
    tool = "tools: {pen: {x: 0.05, z: -0.1, yaw: 0.5}}\ntool: pen\n"
    x, y, z, yaw = prepare(START + tool + "moves: [line: {yaw: 2}]").plan.task.position.T
    assert_allclose(x + 1j * y + 0.05 * np.exp(1j * yaw), 0.8, atol=1e-12)
    assert_allclose([z.min(), z.max(), yaw[0], yaw[-1]], (0.4, 0.4, -0.5, 1.5), atol=1e-12)


def test_frames_pallets_and_relative_moves(prepare):
    text = """
    units: {length: mm, angle: deg}
    frames: {bench: {x: 800, y: 100, z: 200, yaw: 90}}
    pallets:
      tray: {first: {x: 10, y: 0, z: 0, yaw: 0, frame: bench}, counts: [2, 2], pitch: [30, 40]}
    start: {pallet: tray, index: 4}
    moves:
      - {for_each: tray, moves: [line: {point: tray, by: {z: 5}}]}
      - {repeat: 2, moves: [line: {by: {x: 20, yaw: -90}, frame: tool}]}
      - line: {x: 0, frame: bench}
    """
    expected = [(760, 140, 200, 90), (800, 110, 205, 90), (800, 140, 205, 90), (760, 110, 205, 90)]
    expected += [
        (760, 140, 205, 90),
        (760, 160, 205, 0),
        (780, 160, 205, -90),
        (780, 100, 205, -90),
    ]
    plan = prepare(text).plan
    rows = np.searchsorted(plan.task.time, [0, *(segment.end - 1e-9 for segment in plan.segments)])
    assert_allclose(plan.task.position[rows] * (1e3, 1e3, 1e3, 180 / math.pi), expected, atol=1e-9)


@both_timings
def test_joint_moves_change_the_elbow_and_leave_a_singularity(prepare, robot, timing):
    text = "start: [0.95, 0, 0.3, 0]\nelbow: left\nmoves: [{joint: [0.95, 0, 0.3], elbow: right}]"
    q = prepare(text, timing).joints.position
    assert_allclose(q[[0, -1], 1], np.multiply((-2, 2), math.acos(0.95)))
    assert_allclose(q[:, 0], -q[:, 1] / 2, atol=1e-12)

    straight = (0.0, 0.0, 0.7, 0.0)
    with pytest.raises(RefusedError, match=r"at a singularity.* use a joint move"):
        prepare("moves: [line: [0.8, 0, 0.3]]", timing, measured=straight)
    motion = prepare(program_to_pose((0.8, 0, 0.3, 0), 0.25), timing, measured=straight)
    assert_allclose(
        tool_poses(robot.geometry, motion.joints.position)[-1], (0.8, 0, 0.3, 0), atol=1e-9
    )
    assert 0.24 < (np.abs(motion.joints.velocity) / (3, 3, 1.5, 6)).max() <= 0.25


def test_a_motion_of_joint_moves_joins_an_arm_that_is_off_its_start(prepare, robot):
    sagging = (0.1, -1.0, 1.004, 0.2)
    joints = prepare(program_to_joints(robot, (0.2, -1, 1, 0), 0.5), measured=sagging).joints
    assert_allclose(joints.position[[0, -1]], (sagging, (0.2, -1, 1, 0)), rtol=0, atol=1e-6)
    assert_allclose(np.gradient(joints.position, 1e-3, axis=0), joints.velocity, atol=0.01)
    assert not joints.velocity[[0, -1]].any()
    with pytest.raises(RefusedError, match=r"joint theta1 is at 0\.3 rad, and the motion starts"):
        prepare(
            "start: {joints: [-.3, .6, .7, -.3]}\nmoves: [joint: {z: .2}]",
            measured=(0.3, -0.6, 0.7, 0.3),
        )


def test_a_goal_takes_the_nearest_turn_that_the_wrist_has(prepare, robot):
    measured = (0.0, -1.0, 0.7, 6.0)
    x, y, z, yaw = forward_kinematics(robot.geometry, measured)
    for turn, wrist in ((0.2 - math.tau, 6.2), (0.5, 6.5 - math.tau)):
        motion = prepare(program_to_pose((x, y, z, yaw + turn), 0.5), measured=measured)
        assert motion.joints.position[-1, 3] == pytest.approx(wrist)


def test_the_start_is_approached_on_the_other_elbow_only_if_need_be(course, course_motion):
    right = (0.0, 0.5, 0.7, 0.0)
    assert start_of(course, load_program("course"), right) == course_motion.start
    near = parse_program("start: [0.95, 0, 0.3, 0]\nmoves: [dwell: 1]", "job")
    assert start_of(course, near, right)[1] == pytest.approx(2 * math.acos(0.95))
    assert start_of(course, parse_program("moves: [dwell: 1]", "job"), right) == right


@both_timings
def test_events_stop_the_arm_unless_the_move_says_otherwise(prepare, timing):
    moves = """blend: 0.02
moves:
  - line: {y: 0.2}
  - {gripper: close, payload: {mass: 4, centre: [0.1, 0], inertia: 0.2, assumed: 0}}
  - {line: {z: 0.5}, blend: 0.01, gripper: open}
  - line: {y: 0}
  - dwell: 0.25
"""
    motion = prepare(START + moves, timing)
    (close, release), task = motion.events, motion.plan.task
    assert close == Event(close.time, "close", Load(4, (0.1, 0), 0.2), Load(0))
    first, second = (task.time.tolist().index(event.time) for event in (close, release))
    assert (task.position[first].tolist(), speeds(motion)[first]) == ([0.8, 0.2, 0.3, 0], 0)
    assert math.dist(task.position[second, :3], (0.8, 0.2, 0.5)) < 0.011
    assert speeds(motion)[second] > 0.1
    assert motion.plan.cycle_time - motion.plan.motion_time == pytest.approx(0.25, abs=1e-3)


@both_timings
def test_a_joint_move_reaches_a_singularity_but_not_beyond(prepare, timing):
    q = prepare(START + "moves: [joint: [0.6, 0.8, 0.3]]", timing).joints.position
    assert_allclose(q[-1, :3], (math.atan2(0.8, 0.6), 0, 0.7), atol=1e-7)
    with pytest.raises(RefusedError, match=r"out of reach.* at most 1 m"):
        prepare(START + "moves: [joint: [1.001, 0, 0.3]]", timing)


def test_points_and_pallets_build_on_each_other_in_any_order(prepare):
    text = """points:
  above: {point: Second, by: {z: 0.1}}
  second: {pallet: tray, index: 2}
  corner: [0.8, 0, 0.2]
pallets: {tray: {first: corner, counts: [2], pitch: [0.05]}}
moves: [line: above]"""
    assert_allclose(prepare(START + text).plan.task.position[-1, :3], (0.85, 0, 0.3))


def test_each_move_takes_its_own_way_through_the_clik(prepare, robot):
    text = (
        START + "moves: [line: {y: 0.1}, joint: [0.6, 0.8, 0.3], dwell: 0.1, joint: [0.8, 0, 0.3],"
    )
    start = prepare(text + "dwell: 0]").start
    off = tuple(np.add(start, (0.02, 0, 0, 0)))
    motion = prepare(text + "line: {y: -0.2}]", measured=off)
    [stretch], segments = motion.plan.joint_stretches, motion.plan.segments
    assert stretch.time[[0, -1]] == pytest.approx((segments[1].start, segments[3].end), abs=1.1e-3)
    # The CLIK closes the tool's error at 1 m/s², which the joints' own law would not.
    poses = tool_poses(robot.geometry, motion.joints.position)
    error = (poses[: len(motion.plan.task)] - motion.plan.task.position)[:100]
    assert_allclose(error[:, 2], 0, atol=1e-12)
    assert_allclose(error[50, 1], error[0, 1] - 0.5 * 0.05**2, atol=1e-9)
    assert_allclose(poses[-1], (0.8, -0.2, 0.3, 0), atol=1e-6)
    assert_allclose(
        np.gradient(motion.joints.position, 1e-3, axis=0), motion.joints.velocity, atol=0.02
    )


def test_a_simulated_arm_may_start_far_off_the_path(prepare, robot):
    text, far = START + "moves: [line: {y: 0.1}]", (0.3, -1.0, 0.5, 0.2)
    with pytest.raises(RefusedError, match="from the motion's start"):
        prepare(text, measured=far)
    q = prepare(text, start=far).joints.position
    assert tuple(q[0]) == far
    assert_allclose(tool_poses(robot.geometry, q)[-1], (0.8, 0.1, 0.3, 0), atol=1e-6)


@both_timings
def test_each_segments_timing_law_gives_its_setpoints(prepare, timing):
    plan = prepare(START + "moves: [line: {y: 0.2}, line: {z: 0.4}]", timing).plan
    time, s, s_dot, s_ddot = plan.timing_law(1)
    task = plan.task[-len(time) :]
    assert_allclose(task.time, time)
    assert_allclose(
        [0.3 + s / 10, s_dot / 10, s_ddot / 10], [x[:, 2] for x in task.arrays[1:]], atol=1e-8
    )


@pytest.mark.parametrize("flip", ["0 0 0", "3.141592653589793 0 0", "0 1.5707963267948966 0"])
def test_a_goals_orientation_may_be_the_tools_own(load, course_urdf, flip):
    mount = f'<link name="tool0"/><joint name="flip" type="fixed"><origin rpy="{flip}"/>'
    mount += '<parent link="tool"/><child link="tool0"/></joint></robot>'
    robot, q = (
        load(course_urdf.replace("</robot>", mount), tool="tool0"),
        np.array([0.3, -1, 0.7, 2]),
    )
    model = pin.buildModelFromXML(robot.urdf)
    data = model.createData()
    pin.framesForwardKinematics(model, data, q)
    true = Rotation.from_matrix(data.oMf[model.getFrameId("tool0")].rotation)
    yaw = forward_kinematics(robot.geometry, tuple(q))[3]
    for orientation in (true, Rotation.from_euler("z", yaw)):
        found = yaw_of(robot, tuple(orientation.as_quat()), "goal")
        assert math.remainder(found - yaw, math.tau) == pytest.approx(0, abs=1e-9)
    with pytest.raises(InputError, match="tilts tool0 by 10°"):
        yaw_of(robot, tuple((Rotation.from_euler("x", 10, degrees=True) * true).as_quat()), "goal")
