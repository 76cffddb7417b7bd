"""What a trajectory driver's command does, at full speed and with the shipped settings."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scara_control as api
from experiment_io.errors import RefusedError
from scara_control.execution.controller import Setpoints
from scara_control.execution.path_error import lag_and_path_error
from scara_control.execution.sampling import UNKNOWN, Sampler
from scara_control.model.dynamics import efforts
from scara_control.model.trajectory import Trajectory
from scara_control.simulation.mock.trajectory_controller import Code
from scara_control.simulation.offline import simulate

LINE = "start: [0.35, -0.3, 0.2, 0]\nmoves: [{line: {y: 0.3}, speed: 1.0}]"
JUMPS = """
start: [0.35, -0.2, 0.15, 0]
moves:
  - {jump: {y: 0.2, yaw: 1}, lift: 0.04}
  - {jump: {y: -0.2, yaw: 0}, lift: 0.04}
  - {jump: {y: 0.2, yaw: 1}, lift: 0.04}
"""
DRIVERS = {
    "jazzy": {"mock__feedback_velocity": "empty"},
    "epson": {"presets": "epson", "loop__rate": 500.0},
    "denso": {"presets": "denso", "loop__rate": 250.0},
}
FAST = {"robot": "light", "timing": "fastest", "ideal": True}


def assert_smooth_on_the_path(rig):
    """The limits are checked on second differences of the driver's own command."""
    commands, period = np.array(rig.commands), rig.plant.period_ns / 1e9
    assert rig.off_path(commands) < 0.5e-3
    for order, kind in ((1, "speed"), (2, "acceleration")):
        limits = np.array([getattr(joint, f"{kind}_limit") for joint in rig.robot.joints])
        assert np.isfinite(limits).all()
        assert (np.abs(np.diff(commands, order, axis=0)) / period**order / limits).max() < 1.001
    assert not np.diff(commands[-5:], axis=0).any()


def delays(seed, longest):
    rng = np.random.default_rng(seed)
    return lambda: rng.choice([0.0, rng.uniform(0, longest), longest])


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize(
    ("text", "when"), [(LINE, 0.051), (JUMPS, 0.208), (JUMPS, 0.533)], ids=["line", "up", "down"]
)
def test_a_stop_keeps_the_path_and_the_limits_whatever_the_delay(servoed, driver, text, when):
    rig = servoed(text, delay=delays(1, 0.05), **FAST, **DRIVERS[driver]).start().run_to(when)
    rig.controller.stop("asked")
    rig.finish()
    assert (rig.state, rig.controller.cause) == ("stopped", "asked")
    assert_smooth_on_the_path(rig)
    assert rig.log.path_time[-1] < min(when + 0.45, rig.motion.joints.time[-1])


@pytest.mark.parametrize("driver", DRIVERS)
def test_any_series_of_pauses_and_overrides_arrives_smoothly(servoed, driver):
    rig, rng = (
        servoed(JUMPS, delay=delays(2, 0.05), **FAST, **DRIVERS[driver]),
        np.random.default_rng(3),
    )
    rig.start()
    while rig.run(rng.uniform(0.02, 0.4)).state == "moving":
        rig.controller.set_paused(rng.random() < 0.3)
        rig.controller.set_speed_override(float(rng.choice([0.2, 0.6, 1, 1])))
    assert rig.run(0.1).state == "ready"
    assert_smooth_on_the_path(rig)
    assert_allclose(rig.commands[-1], rig.motion.joints.position[-1], atol=1e-12)


def test_an_override_acts_in_mid_move(servoed):
    rig = servoed("start: [0.35, -0.3, 0.2, 0]\nmoves: [{line: {y: 0.3}, speed: 0.2}]", **FAST)
    rig.start().run_to(0.5).controller.set_speed_override(0.5)
    rig.run(0.6)
    assert rig.log.rate[-50:] == pytest.approx(0.5)
    assert rig.log.rate[rig.log.path_time > 0.1].min() == pytest.approx(0.5)


@pytest.mark.parametrize("late", [0.33, 2.0])
def test_a_stop_needs_no_message_so_no_delay_makes_it_step(servoed, late):
    rig = servoed(LINE, **FAST).start().run_to(0.1)
    rig.delay, sent = lambda: late, len(rig.sent)
    rig.controller.stop("asked")
    assert_smooth_on_the_path(rig.run(late + 0.6))
    assert len(rig.sent) == sent


@pytest.mark.parametrize("text", [LINE, JUMPS], ids=["line", "jumps"])
def test_the_arm_rests_on_its_path_soon_after_we_die(servoed, text):
    rig = servoed(text, **FAST).start().run_to(0.1).without_controller(0.6)
    assert_smooth_on_the_path(rig)
    assert np.abs(np.subtract(rig.commands[-1], rig.motion.joints.position[-1])).max() > 0.01


@pytest.mark.parametrize("held", [0.06, 0.2, 0.5])
def test_a_controller_that_was_held_up_goes_on_without_a_step(servoed, held):
    rig = servoed(JUMPS, **FAST).start().run_to(0.2).without_controller(held).finish()
    assert rig.state == "ready"
    assert_smooth_on_the_path(rig.run(0.05))


@pytest.mark.parametrize("held", [0.06, 0.25, 0.4])
def test_a_state_from_before_a_hold_up_does_not_make_the_command_step(servoed, held):
    rig = servoed(JUMPS, **FAST).start().run_to(0.2)
    sent = len(rig.sent)
    rig.until(lambda: len(rig.sent) > sent).run(0.03)
    # By this stamp, the next extension is due.
    stamp_ns, q, sampler = rig.now_ns() + 30 * 10**6, rig.plant.position, rig._sampler
    rig._sampler = Sampler()
    rig.without_controller(held)._sampler = sampler
    rig.controller.tick(sampler.take(stamp_ns, rig.now_ns(), q, UNKNOWN, UNKNOWN))
    assert_smooth_on_the_path(rig.finish().run(0.05))


def test_an_hours_program_starts_at_once_in_small_messages(servoed):
    rig = servoed(LINE, **FAST)
    time = np.arange(720_001) * 0.005
    wave = [f(time)[:, None] * 0.2 for f in (lambda t: 1 - np.cos(t), np.sin, np.cos)]
    hour = Trajectory(
        time, rig.motion.start + wave[0] * [1, 0, 0, 1], *(w * [1, 0, 0, 1] for w in wave[1:])
    )
    windows = [hour[first : first + 101] for first in range(0, len(hour) - 1, 100)]
    rig.run(0.01).controller.submit(Setpoints(1, windows))
    rig.run(0.25)
    assert rig.commands[-1] != rig.commands[0]
    rig.run(2)
    assert max(len(request.points) for request in rig.sent) < 60


def test_a_stalled_arm_keeps_its_part_and_does_not_leap_when_it_is_freed(servoed):
    rig = servoed(timing="fastest").start()
    release = rig.motion.events[1].time
    rig.run_to(release - 0.3).feedback.fault = "stall"
    rig.finish()
    assert [event.gripper for event, _ in rig.events] == ["close"]
    stalled, rig.feedback.fault = rig.run(0.4).plant.position, "none"
    assert_allclose(rig.run(0.3).plant.position, stalled, atol=1e-4)
    rig.controller.reset()


@pytest.mark.parametrize("delay", [0.0, 0.12])
def test_a_lagging_arm_makes_the_program_wait_for_it(servoed, delay):
    rig = servoed(timing="fastest", mock__servo_delay=delay, loop__rate=500.0).start().finish()
    assert rig.state == "ready"
    for planned, (event, q) in zip(rig.motion.events, rig.events, strict=True):
        assert event == planned
        assert_allclose(q, rig.motion.joints.at(np.array([event.time])).position[0], atol=0.002)
    assert rig.log.happened(rig.motion.events)[1].time > rig.motion.events[1].time + delay - 0.03


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("silent", "feedback is stale"),
        ("not_finite", "feedback is not finite"),
        ("frozen", "the arm does not follow, or its feedback is frozen"),
        ("jump", "feedback has jumped: joint shoulder"),
    ],
)
def test_bad_feedback_stops_the_arm_on_its_path_and_not_at_the_reading(servoed, fault, cause):
    rig = servoed(JUMPS, **FAST, mock__feedback_velocity="empty").start().run_to(0.2)
    rig.feedback.fault = fault
    assert (
        rig.finish()
        .controller.cause.replace(rig.robot.joints[0].name, "shoulder")
        .startswith(cause)
    )
    assert_smooth_on_the_path(rig.run(0.5))
    if fault != "jump":
        with pytest.raises(RefusedError, match="feedback"):
            rig.controller.reset()


@pytest.mark.parametrize(
    ("fault", "cause"), [("lag", "following error: joint"), ("ignore", "the driver rejected")]
)
def test_a_driver_that_lags_or_rejects_is_stopped_on_its_path(servoed, fault, cause):
    rig = servoed(loop__rate=500.0).start().run_to(0.6)
    rig.feedback.fault = fault
    assert rig.finish().controller.cause.startswith(cause)
    assert rig.off_path(rig.commands) < 0.5e-3
    assert np.abs(rig.plant.velocity).max() < 0.01


def test_a_wrist_that_is_reported_within_half_a_turn_is_unwrapped(servoed):
    text = "start: {joints: [0, -1.2, 0.6, 2.8]}\nmoves: [{joint: {joints: {theta4: 3.6}}}]"
    experiment, motion = (one := servoed(text, mock__wrap=True)).experiment, one.motion
    *arm, wrist = experiment.robot.joints
    robot = replace(experiment.robot, joints=(*arm, replace(wrist, continuous=True)))
    rig = type(one)(replace(experiment, robot=robot), motion, ideal=True).start().finish()
    assert rig.feedback.report(1, rig.plant.position, None, ())[1][3] == pytest.approx(
        3.6 - 2 * np.pi, abs=0.003
    )
    assert (rig.state, rig.log.position[-1, 3]) == ("ready", pytest.approx(3.6, abs=0.002))
    assert np.diff(np.array(rig.commands)[:, 3]).min() >= 0


def test_a_wrapped_wrist_that_is_found_past_half_a_turn_goes_on_from_there(plan, servoed):
    """A second run knows only the reading, which is a whole turn from where the first one ended."""
    text = f"start: {{joints: [0, -1.2, 0.6, {3.6 - 2 * np.pi}]}}\n"
    text += "moves: [{joint: {joints: {theta4: -2.5}}}]"
    experiment, motion = plan(text, presets="denso", mock__wrap=True)
    *arm, wrist = experiment.robot.joints
    endless = replace(wrist, continuous=True, lower=-np.inf, upper=np.inf)
    experiment = replace(experiment, robot=replace(experiment.robot, joints=(*arm, endless)))
    found = SimpleNamespace(start=(0, -1.2, 0.6, 3.6), joints=motion.joints, events=())
    rig = type(servoed(text))(experiment, found)
    assert rig.start().finish().state == "ready"
    turned = np.array(rig.positions)[:, 3]
    assert_allclose([turned.min(), turned[-1]], [3.6, 2 * np.pi - 2.5], atol=0.003)


def test_a_reset_follows_a_dead_stop_that_the_driver_has_reported(servoed):
    rig = servoed(LINE, **FAST).start().run_to(0.2)
    rig.driver.controller.abort(Code.PATH_TOLERANCE_VIOLATED, "deactivated")
    rig.complaint = "the driver aborted the trajectory"
    assert rig.finish().controller.cause == rig.complaint
    rig.controller.reset()
    assert rig.state == "ready"


def test_a_joint_that_runs_away_is_not_taken_for_one_that_is_late(servoed):
    rig = servoed(LINE, **FAST).start().run_to(0.1)
    since, sense = rig.plant.tick, rig.plant.sense

    def slipping():
        *arm, wrist = sense()[0]
        return (*arm, wrist + 0.01 * (rig.plant.tick - since)), None

    rig.plant.sense = slipping
    rig.until(lambda: rig.state != "moving")
    assert rig.controller.cause.startswith("following error: joint wrist")
    # At 10 rad/s, 0.1 rad take 10 ms. The setpoint's own speed, under 4 rad/s, allows 60 ms more.
    assert rig.plant.tick - since < 70


def test_a_driver_that_cannot_splice_ends_its_leg_at_the_rest_and_not_a_tick_before(servoed):
    text = "start: [0.8, 0, 0.5, 0]\nmoves: [{line: {y: 0.2}, duration: 1.1}, {dwell: 0.3}]"
    rig = servoed(text, ideal=True, **DRIVERS["epson"]).start().finish()
    moving = np.flatnonzero(np.abs(np.diff(rig.commands, axis=0)).max(axis=1) > 1e-12)
    assert np.ptp(moving) * 0.002 == pytest.approx(1.1, abs=0.02)


def test_feed_forward_efforts_are_the_inverse_dynamics_and_hold_the_arm_if_we_die(servoed):
    rig = servoed(mock__feed_forward=True).start().run_to(1.0)
    points = rig.sent[-1].points
    q, v, effort = (
        np.array([getattr(p, f) for p in points]) for f in ("position", "velocity", "effort")
    )
    a = np.gradient(v, 0.008, axis=0)
    assert_allclose(effort[:-1], efforts(rig.robot.dynamics(), q, v, a)[:-1], atol=1e-6)
    rig.without_controller(1.0)
    assert_allclose(rig.plant.position, rig.commands[-1], atol=1e-5)


def test_a_servo_arrives_against_dry_friction_and_its_lag_is_told_from_its_path_error(plan):
    options = {"mock__servo_delay": 0.03}
    experiment, motion = plan(JUMPS, "light", presets="epson", **options)
    log = simulate(experiment, motion)
    assert (log.fault, log.figures["controller"]) == (None, "servo")
    assert log.lag == pytest.approx(0.03, abs=0.002)
    assert log.path_error.max() < 0.05 * np.abs(log.position - log.joints.position).max()


def test_lag_and_path_error_of_a_circle_that_is_followed_late_and_outside():
    time = np.arange(3000) / 500

    def circle(radius, t):
        return radius * np.column_stack((np.cos(4 * t), np.sin(4 * t), 0 * t))

    lag, error = lag_and_path_error(time, circle(0.2, time), circle(0.201, time - 0.037), 0.3)
    assert lag == pytest.approx(0.037, abs=3e-4)
    assert_allclose(error[30:], 0.001, atol=1e-5)


LONG = """
start: [0.35, -0.2, 0.15, 0]
moves:
  - {line: {y: 0.2}, speed: 0.5, gripper: close}
  - dwell: 11
  - {line: {y: -0.2}, speed: 0.5, gripper: open}
"""


def begin_with(rig, seconds):
    """Submit the first seconds of the motion, in windows. Return a function that adds more."""
    joints, stamp = rig.motion.joints, rig.run(0.01).now_ns()
    windows = [joints[first : first + 101] for first in range(0, len(joints) - 1, 100)]

    def setpoints(until):
        arrived = [window for window in windows if window.time[0] < until]
        return Setpoints(stamp, arrived, rig.motion.events, len(arrived) == len(windows))

    rig.controller.submit(setpoints(seconds))
    rig.until(lambda: rig.state == "moving")
    return lambda until: rig.controller.extend(setpoints(until))


def test_a_long_motion_starts_before_the_rest_of_it_has_come(servoed):
    rig = servoed(LONG, robot="light", ideal=True, loop__rate=200.0)
    extend = begin_with(rig, 11.7)
    rig.run_to(1.2)
    assert [event.gripper for event, _ in rig.events] == ["close"]
    extend(np.inf)
    rig.until(lambda: rig.state != "moving")
    assert rig.state == "ready"
    assert [event.gripper for event, _ in rig.events] == ["close", "open"]
    assert_allclose(rig.events[1][1], rig.motion.joints.position[-1], atol=2e-3)
    assert_smooth_on_the_path(rig.run(0.1))


def test_a_long_motion_is_stopped_well_before_its_setpoints_run_out(servoed):
    rig = servoed(LONG, robot="light", ideal=True, loop__rate=200.0)
    begin_with(rig, 10.5)
    rig.finish()
    assert "arrive more slowly than it runs" in rig.controller.cause
    assert 0.3 < rig.log.path_time[-1] < 0.9
    assert_smooth_on_the_path(rig)


def test_a_law_that_a_servo_leaves_no_part_for_is_not_reported(caplog):
    job = api.ProgramBuilder().line(api.By(z=0.005))
    run = api.simulate(job, settings="denso", controller="adaptive")
    assert run.summary["settings"]["overrides"] == {}
    assert "adaptive" not in f"{run} {run.summary}"
    assert "no control law of ours runs" in caplog.text
