"""Goals, from the dispatcher through the CLIK and the controller to the arm, on a fake clock."""

from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment_io.errors import InputError, RefusedError
from experiment_io.progress import no_progress
from scara_control.control.checked_clik import ClikInput, solve_checked
from scara_control.control.reference import Reference
from scara_control.execution.controller import Setpoints
from scara_control.execution.dispatcher import CHECK_SECONDS, Dispatcher
from scara_control.execution.link import ControllerStatus
from scara_control.execution.splices import plan_splice
from scara_control.model.kinematics import REST, forward_kinematics
from scara_control.model.limits import at_time
from scara_control.model.load import Load
from scara_control.programs.program import parse_program
from scara_control.simulation.offline import simulate

START = "start: [0.35, -0.3, 0.2, 0]\nmoves: [{dwell: 0.01}]"
ACROSS = parse_program("moves: [{line: {y: 0.3}, speed: 0.5}, {gripper: open}]", "across")
ELSEWHERE = (0.25, 0.2, 0.12, 0.5)


class Cell:
    """Stands in for the topics between the nodes. Each message takes ``delay`` seconds."""

    reaches_clik = True

    def __init__(self, rig, delay=0.002):
        self.rig, self.delay, self.driver_is_up, self.news = rig, delay, True, []
        self.dispatcher = Dispatcher(rig.experiment, self, rig.now_ns)
        self._values, self._mail = {}, deque()
        rig.on_status = self._on_status
        rig.on_refusal = lambda error, motion: self._post(
            self.dispatcher.on_refusal, motion, str(error)
        )
        self.run(0.05)

    def run(self, seconds):
        rig, dispatcher = self.rig, self.dispatcher
        for _ in range(round(seconds * 1000)):
            rig.feedback.fault = "none" if self.driver_is_up else "silent"
            rig.tick()
            while self._mail and self._mail[0][0] <= rig.now_ns():
                self._mail.popleft()[1]()
            if rig.plant.tick % 20 == 0 and self.driver_is_up:
                dispatcher.on_arm(rig.plant.position, rig.controller.supervision.feedback.velocity)
            if rig.plant.tick % 47 == 0 and rig.state == "moving":
                _, path_ns, rate, *_, committed_ns = rig.rows[-1][:18]
                dispatcher.on_progress(
                    self._values["motion"], path_ns / 1e9, rate, committed_ns / 1e9
                )
            if rig.plant.tick % round(CHECK_SECONDS * 1000) == 0:
                self._on_status(rig.state)
                dispatcher.check()
        return self

    def finish(self, *goals):
        for _ in range(1000):
            if all(goal.has_ended for goal in goals):
                return [goal.state for goal in goals]
            self.run(0.02)
        raise AssertionError(self.news)

    @property
    def pose(self):
        return forward_kinematics(self.rig.robot.geometry, self.rig.plant.position)

    def send_plan(self, motion, plan):
        robot, clik = self.rig.robot, self.rig.experiment.settings.clik
        demand, q = ClikInput(plan.task, plan.events, plan.joint_stretches), self.rig.plant.position
        joints = solve_checked(robot, robot.dynamics(), demand, q, clik, at_time, no_progress)
        self.dispatcher.on_setpoints(motion, [joints])
        self.send_joints(motion, joints, plan.events)

    def send_joints(self, motion, joints, events):
        def arrive():
            try:
                self.rig.controller.submit(Setpoints(motion, [joints], events))
            except RefusedError as error:
                self.rig.on_refusal(error, motion)

        self._post(arrive)

    def halt(self):
        self._post(self.rig.controller.stop, "the goal was canceled", False)

    def announce(self, goal):
        self.news.append((goal.name, goal.state))

    def show(self, plan, notes):
        pass

    def _on_status(self, state, **values):
        known = self._values = self._values | values
        driver, load = self.rig.experiment.settings.driver.driver, self.rig.controller.load
        status = ControllerStatus(
            state,
            driver,
            load,
            known.get("fault", ""),
            known.get("waiting_for", ""),
            known.get("motion"),
            known.get("splice_time") or None,
        )
        self._post(self.dispatcher.on_controller, status)

    def _post(self, receive, *arguments):
        self._mail.append((self.rig.now_ns() + self.delay * 1e9, lambda: receive(*arguments)))


@pytest.fixture
def cell(torqued, servoed):
    def make(driver="plant", **options):
        if driver == "trajectory":
            return Cell(servoed(START, robot="light", ideal=True, **options))
        return Cell(torqued(START, driver, robot="light", **options))

    return make


def assert_within_the_limits(rig, positions):
    for order, kind in ((1, "speed"), (2, "acceleration")):
        limits = [1.01 * getattr(joint, f"{kind}_limit") for joint in rig.robot.joints]
        assert np.all(np.abs(np.diff(positions, order, axis=0)) * 1000**order <= limits)


@pytest.mark.parametrize("failing", [(2.0, 0, 0.2, 0), InputError("pick", "not valid YAML")])
def test_what_is_queued_behind_a_goal_that_fails_is_aborted(cell, failing):
    arm = cell()
    goals = [
        arm.dispatcher.submit(*each)
        for each in (("a", ELSEWHERE), ("pick", failing), ("place", ACROSS))
    ]
    assert arm.finish(*goals) == ["done", "refused", "aborted"]
    assert goals[2].reason == "it was queued behind pick, which was refused"
    assert_allclose(arm.run(0.3).pose, ELSEWHERE, atol=1e-3)
    assert arm.finish(arm.dispatcher.submit("again", ACROSS)) == ["done"]


def test_a_goal_does_not_lie_in_wait_for_a_driver_that_is_down(cell):
    arm = cell("trajectory")
    before, arm.driver_is_up = arm.pose, False
    goal = arm.run(0.01).dispatcher.submit("click", ELSEWHERE)
    assert (arm.finish(goal), arm.rig.plant.tick < 6000) == (["refused"], True)
    assert goal.reason.startswith("the arm is not ready: feedback is stale")
    arm.driver_is_up = True
    assert (arm.run(0.5).rig.state, arm.pose, arm.rig.sent) == ("ready", before, [])


@pytest.mark.parametrize("driver", ["plant", "effort", "trajectory"])
def test_a_new_target_takes_over_in_mid_move(cell, driver):
    arm = cell(driver)
    old, waiting = arm.dispatcher.submit("old", ACROSS), arm.dispatcher.submit("next", ACROSS)
    while old.progress < 0.2:
        arm.run(0.01)
    asked_at, since = arm.rig.rows[-1][1] / 1e9, arm.rig.plant.tick
    new = arm.dispatcher.submit("new", ELSEWHERE, replace=True)
    assert arm.finish(old, waiting, new) == ["aborted", "aborted", "done"]
    assert (old.reason, arm.rig.events) == ("replaced by new", [])
    assert new.span[0] - asked_at <= (0.6 if driver == "trajectory" else 0.05)
    assert_allclose(arm.run(0.2).pose, ELSEWHERE, atol=1e-3)
    positions = np.array(arm.rig.positions[since:])
    assert_within_the_limits(arm.rig, positions)
    speeds = np.abs(np.diff(positions, axis=0)).max(axis=1) * 1000
    assert speeds[: np.flatnonzero(speeds > 0.2)[-1]].min() > 0.1


def test_a_splice_that_comes_too_late_is_refused_and_tried_further_ahead(cell):
    arm = cell()
    old = arm.dispatcher.submit("old", ACROSS)
    arm.run(0.3).delay = 0.1
    asked_at, new = arm.rig.rows[-1][1] / 1e9, arm.dispatcher.submit("new", ELSEWHERE, replace=True)
    assert arm.finish(old, new) == ["aborted", "done"]
    assert new.span[0] > asked_at + 0.4
    assert_within_the_limits(arm.rig, arm.rig.positions)


def test_a_new_target_that_is_refused_leaves_the_old_motion_alone(cell):
    arm = cell()
    old = arm.dispatcher.submit("old", ACROSS)
    new = arm.run(0.3).dispatcher.submit("new", (2.0, 0, 0.2, 0), replace=True)
    assert (arm.finish(old, new), len(arm.rig.events)) == (["done", "refused"], 1)


@pytest.mark.parametrize("driver", ["plant", "trajectory"])
@pytest.mark.parametrize("when", [0.0, 0.031, 0.5])
def test_a_canceled_goal_stops_on_its_path_and_needs_no_reset(cell, driver, when):
    arm = cell(driver)
    goal, behind = arm.dispatcher.submit("goal", ACROSS), arm.dispatcher.submit("behind", ELSEWHERE)
    arm.run(when).dispatcher.cancel(goal)
    assert arm.finish(goal, behind) == ["canceled", "aborted"]
    assert (arm.pose[0], arm.rig.events) == (pytest.approx(0.35, abs=1e-4), [])
    assert arm.pose[1] < 0.1
    assert arm.finish(arm.dispatcher.submit("next", ELSEWHERE)) == ["done"]


def test_a_stop_aborts_all_goals_and_refuses_more_until_a_reset(cell):
    arm = cell(goals__queue_length=1)
    goals = [arm.dispatcher.submit(name, ACROSS) for name in "abc"]
    arm.run(0.3).rig.controller.stop("asked")
    assert arm.finish(*goals) == ["aborted", "aborted", "refused"]
    assert "needs a reset" in arm.dispatcher.submit("d", ACROSS).reason
    arm.rig.controller.reset()
    assert arm.finish(arm.run(0.01).dispatcher.submit("e", ACROSS)) == ["done"]


def test_a_goal_whose_refusal_is_lost_does_not_wait_for_ever(cell):
    arm = cell()
    arm.send_plan = lambda *_: None
    goal = arm.dispatcher.submit("lost", ELSEWHERE)
    arm.run(0.1)
    for _ in range(round(40 / CHECK_SECONDS)):
        arm.dispatcher.on_controller(arm.dispatcher.controller)
        arm.dispatcher.check()
    assert (goal.state, goal.reason) == ("aborted", "its motion was neither started nor refused")


def test_an_arm_past_a_limit_can_be_led_back(torqued):
    rig = torqued("start: {joints: [0, -1.2, 0.6, 0]}\nmoves: [{dwell: 0.01}]", "effort")
    outside = np.add(rig.motion.joints.position, [rig.robot.joints[0].upper + 0.03, 0, 0, 0])
    motion = replace(rig.motion, joints=replace(rig.motion.joints, position=outside))
    arm = Cell(type(rig)(rig.experiment, motion))
    inwards, outwards = (
        parse_program(f"moves: [{{joint: {{joints: {{theta1: {outside[0, 0] + way}}}}}}}]", "back")
        for way in (-0.1, 0.005)
    )
    assert arm.finish(arm.dispatcher.submit("out", outwards)) == ["refused"]
    assert arm.finish(arm.dispatcher.submit("in", inwards)) == ["done"]


def test_a_splice_must_continue_the_old_motion(plan):
    experiment, motion = plan("start: [0.35, -0.3, 0.2, 0]\nmoves: [{line: {y: 0.3}}]", "light")
    reference = Reference([motion.joints[:101], motion.joints[100:]])
    program = parse_program("moves: [{line: {x: 0.3, y: 0}}]", "new")
    joints = plan_splice(experiment, reference, Load(0.0), 0.1505, program).joints
    for field in ("position", "velocity", "acceleration"):
        stepped = replace(joints, **{field: getattr(joints, field) + 0.01})
        with pytest.raises(RefusedError, match=f"steps the {field} by 0.01"):
            reference.splice([stepped], (), 0.0)
    with pytest.raises(RefusedError, match=r"at t = 0.151 s comes 0.009 s too late"):
        reference.splice([joints], (), 0.16e9)
    assert reference.end_ns == round(motion.joints.time[-1] * 1e9)


@pytest.mark.parametrize("presets", [None, "denso"])
def test_new_targets_offline(plan, presets):
    text = "start: [0.35, -0.3, 0.2, 0]\nmoves: [{line: {y: 0.3}, speed: 0.5, gripper: open}]"
    experiment, motion = plan(text, "light", presets=presets)
    targets = [
        (time, parse_program(f"moves: [{{line: {{x: {x}, y: 0, yaw: 0}}, gripper: close}}]", "new"))
        for time, x in ((0.2, 0.25), (0.35, 0.45))
    ]
    log = simulate(experiment, motion, new_targets=targets)
    assert (log.fault, [event.gripper for event in log.events]) == (None, ["close"])
    assert_allclose(log.task.position[-1], (0.45, 0, 0.2, 0), atol=1e-6)
    assert_allclose(log.position[-1], log.joints.position[-1], atol=2e-3)
    assert (log.path_time[-1], len(log.figures["new_targets_s"])) == (0.2, 2)
    assert_allclose(log.joints.velocity[-1], REST, atol=1e-9)
