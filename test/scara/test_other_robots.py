"""Planning and simulating on arms other than the course's, with times and yaw left open."""

import dataclasses
import json
import re

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from experiment_io import LimitError, RefusedError
from scara_control.execution.motion import prepare_motion
from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import tool_poses
from scara_control.programs.program import parse_program
from scara_control.programs.table import parse_table
from scara_control.reports.tracking import Tracking
from scara_control.reports.workspace import reachable
from scara_control.settings.loop import LoopSettings
from scara_control.simulation.offline import simulate


@pytest.fixture
def on(course):
    return lambda robot: dataclasses.replace(course, robot=robot, payload=0.0, assumed_payload=0.0)


def table(header, rows):
    return parse_table("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "job.csv")


def peak_error(experiment, motion):
    log = simulate(experiment, motion)
    return Tracking.of(experiment.robot.geometry, log.task, log.position).peak


@pytest.mark.parametrize("order", ["RRPR", "PRRR", "RPRR", "RRRP", "RRP", "PRR", "RPR"])
@pytest.mark.parametrize("columns", ["x,y,z", "x,y,z,yaw"])
def test_any_scara_plans_a_path_that_pinocchio_confirms(load, on, random_urdf, order, columns):
    up = "y" if "yaw" in columns else "z"
    limits = {f"joint{i}": {"velocity": 1, "acceleration": 4} for i in range(len(order))}
    urdf = random_urdf(order, list((order + up).encode()), np.eye(3)["xyz".index(up)])
    robot = load(urdf, f"up: {up}\njoints: {limits}")
    steps = np.array([(0, 0, 0, 0), (0.3, 0.2, 0.1, 0), (0.3, 0.2, 0.1, 0), (0.4, 0, 0.2, 0)])
    poses = tool_poses(robot.geometry, robot.home + steps)[:, : columns.count(",") + 1]
    motion = prepare_motion(on(robot), table(columns, poses.tolist()))

    model = pin.buildModelFromXML(urdf)
    data, task = model.createData(), motion.plan.task
    for q, pose in zip(motion.joints.position[::20], task.position[::20], strict=True):
        pin.framesForwardKinematics(model, data, q[robot.chain_order])
        assert_allclose(data.oMf[model.getFrameId("tip")].translation, pose[:3], rtol=0, atol=1e-6)
    assert_allclose(task.position[-1, :3], poses[-1, :3], rtol=0, atol=1e-12)
    if len(order) == 3:
        assert not motion.joints.position[:, 3].any()
    elif "yaw" not in columns:
        assert np.ptp(tool_poses(robot.geometry, motion.joints.position)[:, 3]) < 1e-6
    used = max(np.abs(motion.joints.velocity).max(), np.abs(motion.joints.acceleration).max() / 4)
    assert used == pytest.approx(0.8, abs=0.01)
    assert peak_error(on(robot), motion) < 1e-5


def test_untimed_moves_use_the_stated_share_of_the_efforts(course):
    rows = [(0, -0.8, 0.1, 0), (0.2, -0.75, 0.1, 0), (0.2, -0.75, 0.1, 0.1)]
    motion = prepare_motion(course, table("x,y,z,yaw", rows))
    shares = np.abs(efforts(course.robot.dynamics(), *motion.joints.arrays[1:])) / (
        400,
        250,
        600,
        40,
    )
    for segment in motion.plan.segments:
        during = (segment.start <= motion.joints.time) & (motion.joints.time < segment.end)
        assert 0.77 < shares[during].max() <= 0.8


def test_untimed_blends_fit_too(course):
    points = [{"x": x, "y": -0.8, "z": z} for x, z in ((0, 0), (0, 0.4), (0.3, 0.4), (0.3, 0))]
    motion = prepare_motion(course, parse_program(f"waypoints: {points}\nanticipation: 0.2", "job"))
    assert all(miss > 1e-3 for _, miss in motion.plan.via_misses)


def test_a_held_wrist_stays_in_a_range_that_excludes_zero(load, on, course_urdf):
    robot = load(course_urdf, "joints: {theta4: {lower: 1, upper: 1.2}}\ntool_offset: [0.05, 0, 0]")
    text = "start: [0, -0.8, 0]\nmoves: [line: [0.5, -0.65, 0.3]]\n"
    with pytest.raises(RefusedError, match=r"theta4 would be at .* write 'wrist: hold'"):
        prepare_motion(on(robot), parse_program(text, "job"))
    motion = prepare_motion(on(robot), parse_program(text + "wrist: hold", "job"))
    assert_allclose(motion.joints.position[:, 3], 1.1, rtol=0, atol=1e-6)


@pytest.mark.parametrize(("y", "side"), [(-0.5, -1), (0.5, 1)])
def test_it_picks_the_elbow_side_that_works_to_the_end(load, on, course_urdf, y, side):
    robot = load(course_urdf, "joints: {theta1: {lower: -0.8, upper: 0.8}, theta2: {upper: 1.57}}")
    motion = prepare_motion(on(robot), table("x,y,z", [(0.85, 0, 0), (0.65, y, 0)]))
    assert np.sign(motion.start[1]) == side


def test_without_yaw_a_tool_off_the_axis_is_turned_inwards_to_reach(load, on, course_urdf):
    robot = load(course_urdf, "tool_offset: [0.2, 0, 0]")
    motion = prepare_motion(on(robot), table("x,y,z", [(0.6, 0, 0), (0.6, 0.1, 0)]))
    assert abs(motion.start[3]) == pytest.approx(np.pi)


def test_dense_points_and_hard_ramps_keep_the_clik_on_the_path(load, on, course_urdf):
    robot = load(re.sub('effort=".*?"', 'effort="1e7"', course_urdf))
    dense = table("x,y,z", [(0.8, 3e-5 * index, 0.3) for index in range(50)])
    points = [{"t": t, "x": 0.8, "y": y, "z": 0.3} for t, y in ((0, 0), (0.2005, 0.1))]
    for program in (dense, parse_program(f"waypoints: {points}\nacceleration: 150", "job")):
        motion = prepare_motion(on(robot), program)
        assert Tracking.of(robot.geometry, motion.plan.task, motion.joints.position).peak < 1e-6


def test_an_arm_without_limits_still_cannot_leave_its_path(load, on, course_urdf):
    robot = load(re.sub('(effort|velocity)=".*?"', r'\1="0"', course_urdf))
    with pytest.raises(RefusedError, match=r"line 3: .* too fast to follow"):
        prepare_motion(on(robot), table("t,x,y,z", [(0, 0, -0.8, 0), (0.002, 0.5, -0.6, 0)]))


def test_a_range_that_crosses_pi(load, on, course_urdf):
    robot = load(course_urdf, "joints: {theta1: {lower: 2, upper: 5}}")
    motion = prepare_motion(on(robot), table("x,y,z", [(-0.8, 0.3, 0), (-0.8, -0.3, 0)]))
    assert motion.joints.position[:, 0].max() > 4


def test_an_acceleration_limit_is_checked(load, on, course_urdf):
    robot = load(course_urdf, "joints: {d3: {acceleration: 2}}")
    # Ramps of a third take 4.5 L / T².
    with pytest.raises(LimitError, match=r"acceleration of 2\.25 m/s².* fit in 1\.07 s"):
        prepare_motion(on(robot), table("t,x,y,z", [(0, 0, -0.8, 0), (1, 0, -0.8, 0.5)]))


@pytest.mark.parametrize(("mass", "damping"), [(60, 0), (0.2, 0), (0.2, 0.1)])
@pytest.mark.parametrize("rate", [1000, 200])
def test_default_gains_suit_any_mass_and_rate(load, on, course_urdf, mass, damping, rate):
    """The last arm is so light that its friction stops it within a tick."""
    scaled = re.sub(
        r'(value|ixx|iyy|izz)="(.*?)"',
        lambda m: f'{m[1]}="{float(m[2]) * mass / 65 / (1 if m[1] == "value" else 100)}"',
        course_urdf,
    )
    joints = {name: {"damping": damping} for name in ("theta1", "theta2", "d3", "theta4")}
    experiment = on(load(scaled, f"joints: {joints}"))
    settings = dataclasses.replace(experiment.settings, loop=LoopSettings(rate))
    experiment = dataclasses.replace(experiment, settings=settings)
    rows = [(0, 0, -0.8, 0, 0), (1, 0.5, -0.6, 0.3, 1)]
    log = simulate(experiment, prepare_motion(experiment, table("t,x,y,z,yaw", rows)))
    tracking = Tracking.of(experiment.robot.geometry, log.task, log.position)
    # Holding the effort for a tick errs with the period, and the gains fall with its square.
    assert max(tracking.peak, tracking.peak_yaw / 10) < 1e-5 * (1000 / rate) ** 3


def test_the_workspace_picture_holds_exactly_what_the_joints_reach(robot):
    inside = np.random.default_rng(0).uniform((-1.57, -1.57, 0, 0), (1.57, 0, 1, 0), (200, 4))
    for shift, expected in ((0, True), (np.pi, False)):
        x, y = tool_poses(robot.geometry, inside + (shift, 0, 0, 0))[:, :2].T
        assert (reachable(robot, x, y, -1.0) == expected).all()


def test_from_a_bare_urdf_to_a_simulation(scara, course_urdf, tmp_path):
    """What a new user does: look at the robot, plan, fill in the starter YAML, simulate."""
    bare = re.sub("<inertial>.*?</inertial>", "", course_urdf, flags=re.DOTALL)
    (tmp_path / "arm.urdf").write_text(bare.replace("theta1", "=a,&quot;b"))
    (tmp_path / "job.csv").write_text("X [mm];Y [mm];Z [mm]\n0;-800;0\n300;-750;100,5\n")

    shown = scara("robot", "arm.urdf", "--starter", "config/arm.yaml", cwd=tmp_path).stdout
    assert "RRPR, from base_link to tool" in shown
    assert "0.7071 to 1 m from the shoulder axis; z from 0 to 0.75 m" in shown
    assert (tmp_path / "out/robot/workspace.png").read_bytes().startswith(b"\x89PNG")
    again = scara("robot", "arm.urdf", "--starter", "config/arm.yaml", status=2, cwd=tmp_path)
    assert "exists already" in again.stderr

    options = ["job.csv", "--robot", "config/arm.yaml"]
    assert "note: no efforts are computed" in scara("plan", *options, cwd=tmp_path).stderr
    header = (tmp_path / "out/plan/plan.csv").read_text().partition("\n")[0]
    assert ',"q.=a,""b",' in header
    assert "tau" not in header
    assert "no usable dynamics" in scara("sim", *options, status=3, cwd=tmp_path).stderr

    starter = tmp_path / "config/arm.yaml"
    text = re.sub(r"# (mass|inertia): FILL_IN", r"\1: 0.5", starter.read_text())
    starter.write_text(text.replace("# centre", "centre"))
    summary = json.loads(scara("robot", starter, "--json").stdout)
    assert (summary["has_dynamics"], summary["lifted_mass_kg"], summary["notes"]) == (True, 1, [])
    assert max(summary["position_error_m"], *summary["effort_errors"]) < 1e-10
    scara("sim", *options, cwd=tmp_path)
    assert json.loads((tmp_path / "out/sim/summary.json").read_text())["peak_error_m"] < 1e-5
