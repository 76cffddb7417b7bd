"""Held jogs, from the commands through the controller to the arm, on a fake clock."""

import math
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment_io.errors import RefusedError
from motion_view.linkage import Linkage
from scara_control.execution.controller import Setpoints
from scara_control.execution.jog_path import JOINTS, ROOT, TOOL, Jog, jog_of_point, way_ahead
from scara_control.execution.jogging import Jogger
from scara_control.execution.link import ControllerStatus
from scara_control.model.kinematics import REST, tool_poses
from scara_control.model.load import Load
from scara_control.model.path_kinematics import with_tool
from scara_control.model.shapes import NOTHING
from scara_control.timing.joint_limits import JointLimits

ALONG_Y, LET_GO = Jog(ROOT, (0, 0.1, 0, 0)), Jog(ROOT, REST)
DRIVERS = ["plant", "trajectory", "denso", "epson"]


class Operator:
    """Holds a button, and carries the messages between jogger and controller in 3 ms."""

    def __init__(self, rig):
        self.rig, self.answer, self._mail, self._values = rig, "", deque(), {}
        self.planner = SimpleNamespace(current=None, carried=NOTHING)
        self.jogger = Jogger(rig.experiment, self.planner, self, rig.now_ns)
        rig.on_status = lambda state, **values: self._post(self._on_status, state, values)
        rig.on_refusal = lambda error, motion: self._post(
            self.jogger.on_refusal, motion, str(error)
        )
        self.hold(None, 0.06)

    def hold(self, jog, seconds, every=30, touch=()):
        """With None, nothing is sent."""
        rig = self.rig
        for count in range(round(seconds * 1000)):
            if jog and count % every == 0:
                self.jogger.allow_touching(touch)
                self.planner.position, self.answer = rig.plant.position, ""
                self.answer, self.last_sent = self.jogger.command(jog), len(rig.positions)
            rig.tick()
            while self._mail and self._mail[0][0] <= rig.now_ns():
                _, receive, arguments = self._mail.popleft()
                receive(*arguments)
            if rig.plant.tick % 47 == 0 and rig.state == "moving":
                self._report()
        return self

    @property
    def poses(self):
        return tool_poses(self.rig.robot.geometry, np.array(self.rig.positions))

    @property
    def seconds_to_rest(self):
        """From the last command, until the tool is slower than 0.5 mm/s for good."""
        speeds = np.linalg.norm(np.diff(self.poses[:, :3], axis=0), axis=1) * 1000
        return (np.flatnonzero(speeds > 5e-4)[-1] - self.last_sent) / 1000

    def send_joints(self, motion, joints, events):
        def submit():
            try:
                self.rig.controller.submit(Setpoints(motion, [joints]))
            except RefusedError as error:
                self.rig.on_refusal(error, motion)

        self._post(submit)

    def keep_moving(self, motion):
        self._post(self.rig.controller.keep_moving, motion)

    def halt(self):
        self._post(self.rig.controller.stop, "let go", False)

    def _report(self):
        row = self.rig.rows[-1]
        self.jogger.on_progress(self._values["motion"], row[1] / 1e9, row[17] / 1e9)

    def _on_status(self, state, values):
        known = self._values = self._values | values
        driver, load = self.rig.experiment.settings.driver.driver, self.rig.controller.load
        texts = (known.get(key, "") for key in ("fault", "waiting_for"))
        self.planner.controller = ControllerStatus(
            state, driver, load, *texts, known.get("motion"), known.get("splice_time") or None
        )
        if "ticks" in values:
            self._report()

    def _post(self, receive, *arguments):
        self._mail.append((self.rig.now_ns() + 3e6, receive, arguments))


@pytest.fixture
def operator(torqued, servoed):
    def make(driver="trajectory", start="[0.35, -0.1, 0.2, 0]", robot="light", **options):
        text = f"start: {start}\nmoves: [{{dwell: 0.01}}]"
        if driver == "plant":
            return Operator(torqued(text, driver, robot=robot, **options))
        presets = None if driver == "trajectory" else driver
        return Operator(servoed(text, presets, ideal=True, robot=robot, **options))

    return make


def assert_within_the_limits(arm):
    for order, kind in ((1, "speed"), (2, "acceleration")):
        limits = [getattr(joint, f"{kind}_limit") for joint in arm.rig.robot.joints]
        assert np.all(np.abs(np.diff(arm.rig.positions, order, axis=0)) * 1000**order <= limits)
    assert arm.rig.controller.cause in ("", "let go", "the jog was let go")


@pytest.mark.parametrize(
    ("driver", "ending"),
    [*((driver, None) for driver in DRIVERS), ("plant", LET_GO), ("trajectory", LET_GO)],
)
def test_a_held_jog_keeps_its_line_and_speed_and_rests_within_0_3_s(operator, driver, ending):
    arm = operator(driver).hold(ALONG_Y, 0.91)
    speeds = np.diff(arm.poses[-500::10, 1]) * 100
    # Epson's controller takes no extension, so it goes in short moves.
    assert 0.05 < speeds.max() < 0.1 if driver == "epson" else np.allclose(speeds, 0.1, rtol=0.02)
    arm.hold(ending, 0.001).hold(None, 0.7)
    assert (arm.seconds_to_rest <= 0.3, arm.rig.state) == (True, "ready"), arm.seconds_to_rest
    assert np.abs(arm.poses[:, [0, 2, 3]] - (0.35, 0.2, 0)).max() < 2e-4
    assert_within_the_limits(arm)


@pytest.mark.parametrize("driver", ["plant", "trajectory"])
def test_an_override_slows_the_jog_but_not_its_stop(operator, driver):
    arm = operator(driver, supervisor__speed_override=0.2).hold(ALONG_Y, 1.0)
    assert np.diff(arm.poses[-101::100, 1]) * 10 == pytest.approx(0.02, rel=0.02)
    assert arm.hold(None, 0.5).seconds_to_rest <= 0.3


def test_the_chain_alone_rests_in_time(operator):
    arm = operator("plant")
    arm.keep_moving = lambda motion: None
    assert arm.hold(ALONG_Y, 0.5).hold(None, 0.5).seconds_to_rest <= 0.3


def test_a_joystick_steers_without_a_stop_and_reverses_with_one(operator):
    arm = operator("plant")
    for angle in np.linspace(0, math.pi / 2, 12):
        arm.hold(Jog(ROOT, (0.1 * math.cos(angle), 0.1 * math.sin(angle), 0, 0)), 0.05, every=50)
    speeds = np.linalg.norm(np.diff(arm.poses[130:, :2], axis=0), axis=1) * 1000
    assert speeds[100:].min() > 0.09
    turning_point = arm.poses[-1, 1]
    arm.hold(Jog(ROOT, (0, -0.1, 0, 0)), 0.9)
    assert arm.poses[:, 1].max() - 0.01 < turning_point > arm.poses[-1, 1] + 0.02
    assert_within_the_limits(arm)


WALL = "obstacles: {wall: {box: [0.3, 0.002, 0.1], at: {x: 0.45, y: -0.05, z: 0.2}}}"


@pytest.mark.parametrize(
    ("start", "jog", "answer"),
    [
        ("[0.35, -0.1, 0.26, 0]", Jog(ROOT, (0, 0, 0.1, 0)), "joint slide is at its upper limit"),
        ("{joints: [-2.2, 1, -0.1, 0]}", Jog(JOINTS, (-1, 0, 0, 0)), "shoulder is at its lower"),
        ("[0.53, 0, 0.2, 0]", Jog(TOOL, (0.1, 0, 0, 0)), "nearly straight, which is a singularity"),
        ("[0.35, -0.1, 0.2, 0]", ALONG_Y, "clearance of 5 mm of the obstacle wall"),
    ],
)
def test_a_jog_stops_short_says_why_and_can_go_back(operator, tmp_path, start, jog, answer):
    (cell := tmp_path / "cell.yaml").write_text(WALL)
    arm = operator(start=start, planner__cell=str(cell) if "wall" in answer else None)
    there = arm.hold(jog, 1.0).rig.positions[-1]
    assert answer in arm.answer
    assert np.abs(np.subtract(there, arm.rig.positions[0])).max() > 0.015
    crawl = jog._replace(rates=tuple(rate / 200 for rate in jog.rates))
    assert_allclose(arm.hold(jog, 0.2).rig.positions[-1], there, atol=1e-6)
    assert math.dist(arm.hold(crawl, 0.6).poses[-1], arm.poses[-600]) < 5e-4
    assert all(map(type(arm.rig.robot.joints[0]).allows, arm.rig.robot.joints, there))
    arm.hold(jog._replace(rates=tuple(-rate for rate in jog.rates)), 1.2, every=50)
    assert np.abs(np.subtract(there, arm.rig.positions[-1])).max() > 0.015
    assert_within_the_limits(arm)


def test_the_tool_may_be_let_touch_an_obstacle(operator, tmp_path):
    (cell := tmp_path / "cell.yaml").write_text(
        "obstacles: {pad: {box: [0.1, 0.1, 0.1], at: {x: 0.35, y: -0.1, z: 0.13}}}"
    )
    arm, down = operator(planner__cell=str(cell)), Jog(ROOT, (0, 0, -0.05, 0))
    assert arm.hold(down, 0.8).poses[-1, 2] == pytest.approx(0.18 + 0.005 + 0.001, abs=2e-4)
    assert arm.hold(down, 0.5, touch=["pad"]).poses[-1, 2] < 0.18
    assert "unknown 'pod'" in arm.hold(down, 0.03, touch=["pod"]).answer


@pytest.mark.parametrize("cause", ["a stop", "a goal"])
def test_a_button_that_stays_held_does_not_start_the_arm_again(operator, cause):
    arm = operator().hold(ALONG_Y, 0.3)
    if cause == "a goal":
        arm.planner.current = "a goal"
    else:
        arm.rig.controller.stop("asked")
    assert ("busy" if cause == "a goal" else "needs a reset") in arm.hold(ALONG_Y, 0.8).answer
    arm.rig.controller.reset()
    arm.planner.current, rested = None, arm.rig.positions[-1]
    assert arm.hold(ALONG_Y, 0.4).rig.positions[-1] == rested
    assert arm.hold(LET_GO, 0.03).hold(ALONG_Y, 0.4).rig.positions[-1] != rested


def test_presses_do_not_add_up_the_sag_of_a_misjudged_load(operator):
    arm, heights = operator("plant", start="[0.7, -0.3, 0.5, 0]", robot=None), []
    arm.rig.plant.set_load(Load(5.02))
    for _ in range(2):
        heights.append(arm.hold(ALONG_Y, 0.3).hold(LET_GO, 0.6).poses[-1, 2])
    assert abs(heights[1] - heights[0]) < 0.2 * (0.5 - heights[0]) > 1e-6


@pytest.mark.parametrize("frame_yaw", [None, 0.7])
def test_a_tool_point_moves_along_its_axes_and_turns_about_itself(plan, frame_yaw):
    robot, tool = (
        plan("moves: [dwell: 0.01]", "light")[0].robot,
        (0.03, 0.02, -0.05, 0.4),
    )
    g, q = with_tool(robot.geometry, tool), (0.2, 1.2, -0.1, 0.3)
    start, limits = tool_poses(g, np.array([q]))[0], JointLimits(robot, robot.dynamics())

    def moved(rates):
        jog = jog_of_point(robot.geometry, rates, frame_yaw, tool, start[3])
        return tool_poses(g, way_ahead(limits, jog, q, 500, 1e-3).positions)[-1] - start

    angle = start[3] if frame_yaw is None else frame_yaw
    along = (0.025 * math.cos(angle), 0.025 * math.sin(angle), 0, 0)
    assert_allclose(moved((0.05, 0, 0, 0)), along, atol=1e-9)
    assert_allclose(moved((0, 0, 0, 0.5)), (0, 0, 0, 0.25), atol=1e-9)


@pytest.mark.parametrize("robot", [None, "light"])
def test_no_jog_is_faster_than_250_mm_a_second_or_passes_a_limit(operator, robot):
    start = "[0.35, -0.1, 0.2, 0]" if robot else "[0.7, -0.3, 0.5, 0]"
    arm, random = operator(start=start, robot=robot), np.random.default_rng(1)
    for axes in (JOINTS, ROOT, TOOL):
        arm.hold(Jog(axes, tuple(random.normal(size=4) * 1e6)), 0.5).hold(LET_GO, 0.6)
    speeds = np.linalg.norm(np.diff(arm.poses[:, :3], axis=0), axis=1) * 1000
    assert 0.1 < speeds.max() <= 0.25
    assert_within_the_limits(arm)


@pytest.mark.parametrize(("order", "up"), [("RRPR", "z"), ("PRRR", "y"), ("RRP", "x")])
@pytest.mark.parametrize("frame", ["base", "tip"])
def test_a_twist_is_along_the_axes_of_the_link_that_it_names(
    ros, load, random_urdf, order, up, frame
):
    from geometry_msgs.msg import TwistStamped

    from scara_control.ros.planner.jog_topics import read_twist

    urdf = random_urdf(order, 5, np.eye(3)["xyz".index(up)])
    robot, message = load(urdf, f"up: {up}"), TwistStamped()
    message.header.frame_id, velocity = frame, message.twist.linear
    velocity.x, velocity.y, velocity.z = 0.01, -0.02, 0.03
    way = way_ahead(JointLimits(robot, None), read_twist(message, robot), robot.home, 100, 1e-3)
    poses = Linkage(urdf, robot.role_names).poses(way.positions[[0, -1]])
    moved = poses["tip"][1, :3, 3] - poses["tip"][0, :3, 3]
    assert_allclose(moved, poses[frame][0, :3, :3] @ (0.001, -0.002, 0.003), atol=1e-9)
