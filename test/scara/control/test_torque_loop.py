"""The torque loop's stops and faults, at full speed and with the shipped gains and timeouts."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment_io.errors import RefusedError
from scara_control.control.reference import as_followed
from scara_control.execution.controller import Setpoints
from scara_control.model.dynamics import efforts
from scara_control.model.load import Load
from scara_control.settings.controller import ControllerSettings
from scara_control.simulation.offline import simulate

FAST = {"timing": "fastest"}
SHORT = "start: [0.7, -0.4, 0.3, 0]\nmoves: [{line: {by: {y: 0.05}}}]"


def assert_on_the_path_within_the_limits(rig):
    log, robot = rig.log, rig.robot
    assert np.all(np.diff(log.path_time) >= 0)
    assert rig.off_path(rig.positions) < 1e-4
    assert np.all(np.abs(log.velocity) <= [1.001 * joint.speed_limit for joint in robot.joints])
    assert np.all(np.abs(log.effort) < [joint.effort_limit for joint in robot.joints])


@pytest.mark.parametrize("when", [0.001, 0.35, 0.52, 0.7, 0.9, 1.3])
def test_a_stop_brakes_along_the_path_within_the_limits(torqued, when):
    rig = torqued(driver="plant", **FAST).start().run_to(when)
    rig.controller.stop("asked")
    rig.finish()
    assert (rig.state, rig.controller.cause) == ("stopped", "asked")
    assert_on_the_path_within_the_limits(rig)
    assert rig.log.path_time[-1] < when + 0.35
    assert np.abs(rig.plant.velocity).max() < 1e-3


def test_a_stop_keeps_acceleration_limits(torqued):
    text = "start: [0.35, -0.3, 0.2, 0]\nmoves: [{line: {y: 0.3}}]"
    rig = torqued(text, "plant", robot="light", **FAST).start().run_to(0.1)
    rig.controller.stop("asked")
    log = rig.finish().log
    q = as_followed(rig.motion.joints, log.time, log.path_time, log.rate).position
    limits = [1.001 * joint.acceleration_limit for joint in rig.robot.joints]
    assert np.all(np.abs(np.diff(q, 2, axis=0)) * 1e6 < limits)


def test_any_series_of_overrides_and_pauses_ends_at_the_goal(torqued):
    rig, rng = torqued(driver="plant", **FAST).start(), np.random.default_rng(0)
    while rig.run(rng.uniform(0.02, 0.4)).state == "moving":
        rig.controller.set_paused(rng.random() < 0.2)
        rig.controller.set_speed_override(float(rng.choice([0.1, 0.5, 0.9, 1, 1])))
    assert_on_the_path_within_the_limits(rig)
    assert [event.gripper for event, _ in rig.events] == ["close", "open"]
    assert_allclose(rig.run(0.2).plant.position, rig.motion.joints.position[-1], atol=1e-6)


def test_the_controller_and_the_offline_loop_take_the_same_steps(torqued):
    rig = torqued(driver="plant", presets="realistic", **FAST)
    log = rig.start().finish().log
    offline = simulate(rig.experiment, rig.motion)
    assert_allclose(log.effort[:, 0], offline.columns["tau_cmd.theta1"], rtol=0, atol=1e-9)
    assert log.happened(rig.motion.events) == offline.events


@pytest.mark.parametrize(
    ("fault", "velocity", "cause"),
    [
        ("silent", "measured", "feedback is stale"),
        ("not_finite", "measured", "feedback is not finite"),
        ("frozen", "measured", "feedback is stale"),
        ("frozen", "empty", "the arm does not follow, or its feedback is frozen"),
    ],
)
def test_without_feedback_the_arm_is_braked_by_the_model_and_left_to_its_brakes(
    torqued, fault, velocity, cause
):
    rig = torqued(mock__feedback_velocity=velocity, **FAST).start().run_to(0.6)
    rig.feedback.fault, since = fault, len(rig.braked)
    assert rig.finish().run(0.5).controller.cause.startswith(cause)
    assert rig.off_path(rig.positions) < 0.05
    assert rig.braked[since:] == sorted(rig.braked[since:])
    assert (rig.braked[-1], len(rig.events)) == (True, 1)
    if velocity == "measured":
        with pytest.raises(RefusedError, match="no valid feedback"):
            rig.controller.reset()


@pytest.mark.parametrize("driver", ["plant", "effort"])
@pytest.mark.parametrize("fault", ["silent", "none"])
def test_an_arm_that_its_watchdog_has_braked_is_not_driven_on(torqued, driver, fault):
    rig = torqued(driver=driver, **FAST).start().run_to(0.6)
    rig.is_held_up, rig.feedback.fault = True, fault
    braked_at = rig.run(0.7).plant.position
    assert rig.braked[-1]
    rig.is_held_up = False
    cause = "feedback is stale" if fault == "silent" else "the control loop was held up"
    assert rig.run(0.7).controller.cause.startswith(cause)
    assert_allclose(rig.positions[-700:], [braked_at] * 700, atol=1e-4)


def test_a_short_gap_in_the_feedback_is_bridged(torqued):
    rig = torqued(**FAST).start().run_to(0.6)
    rig.feedback.fault = "silent"
    rig.run(0.08).feedback.fault = "none"
    assert rig.finish().state == "ready"
    assert rig.off_path(rig.positions) < 1e-3


def test_an_arm_without_brakes_is_held_again_when_its_feedback_returns(torqued):
    rig = torqued(watchdog=None, **FAST).start().run_to(0.6)
    rig.feedback.fault = "silent"
    assert rig.run(0.9).controller.cause.endswith("The arm may still be moving")
    found, rig.feedback.fault = rig.plant.position, "none"
    assert_allclose(rig.run(0.5).plant.position, found, atol=1e-4)


def test_a_reading_that_jumps_is_never_driven_to(torqued):
    rig = torqued(watchdog=None, **FAST).start().run_to(0.6)
    rig.feedback.fault = "jump"
    assert rig.finish().controller.cause.startswith("feedback has jumped: joint theta1 reads 1")
    assert rig.run(0.3).off_path(rig.positions) < 2e-3


def test_a_stalled_arm_keeps_its_part(torqued):
    rig = torqued(**FAST).start()
    rig.run_to(rig.motion.events[1].time - 0.15).is_stalled = True
    assert (rig.finish().state, [e.gripper for e, _ in rig.events]) == ("stopped", ["close"])


def test_an_arm_that_sags_waits_for_its_event_and_then_names_the_joint(plan):
    text = "start: [0.7, -0.4, 0.3, 0]\nmoves: [{line: {by: {y: 0.05}}, gripper: open}]"
    experiment, motion = plan(text)
    experiment = replace(experiment, payload=25.0)
    log = simulate(experiment, motion)
    assert log.fault.startswith("the arm has not arrived: joint d3 stays 0.009")
    assert (log.events, log.path_time[-1]) == ((), motion.events[0].time)

    integrating = experiment.settings.overridden({"controller__integral": True})
    experiment = replace(experiment, settings=integrating)
    log = simulate(experiment, motion)
    row = np.searchsorted(log.task.time, log.events[0].time)
    assert log.fault is None
    assert_allclose(log.position[row], motion.joints.position[-1], atol=0.005)


def test_an_event_in_a_blend_fires_as_the_arm_passes_and_does_not_slow_it(plan):
    text = """
start: [0.7, -0.4, 0.3, 0]
moves: [{line: {by: {y: 0.2}}, blend: 0.02, gripper: open}, {line: {by: {x: 0.1}}}]"""
    experiment, motion = plan(text)
    log = simulate(experiment, motion)
    assert (log.events, len(log.position)) == (motion.events, len(motion.joints))
    heavy = replace(experiment, payload=25.0)
    log = simulate(heavy, motion)
    assert (log.events, log.fault[:23]) == ((), "the arm has not arrived")


@pytest.mark.parametrize(
    ("force", "cause"),
    [
        ((3000.0, 0, 0), "following error: joint theta"),
        ((0, 0, -9000.0), "following error: joint d3"),
    ],
)
def test_a_push_trips(torqued, force, cause):
    text = "start: [0.7, -0.4, 0.7, 0]\nmoves: [{dwell: 2}]"
    rig = torqued(text, "plant", plant__push=force, plant__push_time=0.05).start().finish()
    assert rig.controller.cause.startswith(cause)


@pytest.mark.parametrize(
    ("ticks", "cause"), [(1, ""), (25, "overspeed: joint theta4 moves at 7.6")]
)
def test_a_lasting_overspeed_trips_but_not_one_wild_velocity(torqued, ticks, cause):
    rig = torqued(driver="plant").start().run(0.1)
    rig.plant.sense = lambda: (rig.plant.position, (*rig.plant.velocity[:3], 7.6))
    rig.run(ticks / 1000)
    del rig.plant.sense
    assert rig.run(0.1).controller.cause[:36] == cause


def test_sagging_out_of_range_trips(torqued):
    rig = torqued("start: [0.7, -0.4, 0, 0]\nmoves: [{dwell: 2}]", "plant").start()
    rig.plant.set_load(Load(40.0))
    assert "d3 is at 1.015 m, outside its range of 0.25 to 1 m" in rig.finish().controller.cause


def test_lasting_saturation_trips(torqued):
    """The slide's limit of 600 N is just too little for this load, which therefore sinks slowly."""
    wide = {"supervisor__max_slide_error": 1.0}
    rig = torqued("start: [0.7, -0.4, 0.5, 0]\nmoves: [{dwell: 3}]", "plant", **wide).start()
    rig.plant.set_load(Load(51.3))
    assert rig.finish().controller.cause.startswith("saturation")
    assert np.count_nonzero(rig.log.effort[rig.log.rate == 1, 2] == -600) == pytest.approx(
        500, abs=3
    )


def test_a_load_too_heavy_to_hold_is_left_to_the_brakes(torqued):
    rig = torqued("start: [0.7, -0.4, 0.7, 0]\nmoves: [{dwell: 2}]", "plant").start()
    rig.plant.set_load(Load(70.0))
    assert rig.finish().controller.cause.startswith("following error: joint d3")
    assert (rig.run(1.2).braked[-1], rig.plant.velocity) == (True, (0.0,) * 4)


def test_a_fault_latches_and_a_reset_holds_the_measured_pose(torqued):
    rig = torqued(driver="plant", **FAST).start().run_to(0.6)
    with pytest.raises(RefusedError, match="still moving"):
        rig.controller.reset()
    rig.feedback.fault = "silent"
    rig.run(0.9).feedback.fault = "none"
    rig.run(0.1).controller.stop("later")
    with pytest.raises(RefusedError, match=r"stopped \(feedback is stale.*needs a reset"):
        rig.controller.submit(Setpoints(rig.now_ns(), [rig.motion.joints]))
    measured = rig.plant.position
    rig.controller.reset()
    assert (rig.run(0.3).state, rig.controller.cause, rig.braked[-1]) == ("ready", "", False)
    assert_allclose(rig.positions[-300:], [measured] * 300, atol=1e-9)


def test_a_closed_loop_clik_takes_out_the_sag_under_an_unknown_load(course, course_motion):
    unaware = replace(course, assumed_payload=0.0)
    closed = unaware.settings.overridden({"controller__closed_loop_clik": True})
    sags = [
        np.abs(log.position[-1] - log.joints.position[-1]).max()
        for log in (
            simulate(e, course_motion) for e in (unaware, replace(unaware, settings=closed))
        )
    ]
    # 5 kg on a slide that the model takes for 35 kg, with kp = 500.
    assert sags[0] == pytest.approx(5 * 9.81 / (35 * 500), rel=0.02)
    assert sags[1] < sags[0] / 50


def test_a_halt_needs_no_reset(torqued):
    rig = torqued(driver="plant", **FAST).start().run_to(0.6)
    rig.controller.stop("canceled", latch=False)
    assert (rig.finish().state, rig.controller.cause, len(rig.events)) == ("ready", "", 1)
    assert_on_the_path_within_the_limits(rig)


@pytest.mark.parametrize("watchdog", [0.1, 0.25, None])
def test_an_effort_run_holds_its_arm_until_something_else_does(torqued, watchdog):
    rig = torqued(SHORT, watchdog=watchdog, plant__load_factor=1.2).start().finish().run(0.3)
    held, since, has_left = rig.plant.position, rig.plant.tick, False
    while not has_left and rig.plant.tick < 4500:
        has_left = rig.run(0.01).controller.wind_down()
    assert has_left == bool(watchdog)
    if not has_left:
        rig.is_stalled = True
        rig.controller.output.handover.hurry()
        rig.until(rig.controller.wind_down, seconds=1)
    rig.is_held_up = True
    assert np.abs(np.subtract(rig.run(0.3).positions[since:], held)).max() < 1.5e-3


def test_ending_brakes_first(torqued):
    rig = torqued(**FAST).start().run_to(0.6)
    rig.until(rig.controller.wind_down)
    assert (rig.controller.cause, rig.plant.velocity) == ("interrupted", (0.0,) * 4)
    assert rig.off_path(rig.positions) < 1e-3


@pytest.mark.parametrize("delay", [0.0, 0.004, 0.02])
def test_a_drivers_delay_is_measured_and_the_gains_are_fitted_to_it(torqued, delay):
    rig = torqued(SHORT, plant__delay=delay, plant__position_only=True).start()
    assert rig.controller.output.facts["loop_delay_s"] == pytest.approx(delay, abs=5e-4)
    assert rig.finish().state == "ready"
    assert_allclose(rig.run(0.6).plant.position, rig.motion.joints.position[-1], atol=2e-4)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"plant__delay": 0.015, "controller__kp": [2500] * 4}, "would be unstable .* 15 ms"),
        ({"plant__delay": 0.05}, "too soft to follow a path"),
    ],
)
def test_gains_that_the_measured_loop_cannot_bear_are_refused(torqued, options, reason):
    rig = torqued(SHORT, **options).start()
    with pytest.raises(RefusedError, match=reason):
        raise rig.refusal
    assert_allclose(rig.run(0.5).positions, [rig.motion.start] * len(rig.positions), atol=5e-3)


def test_gains_that_are_barely_stable_as_stated_give_no_effort_at_all(torqued):
    rig = torqued(
        SHORT, controller__kp=[2500] * 4, controller__kd=[6] * 4, controller__expected_delay=0.002
    )
    with pytest.raises(RefusedError, match=r"would be (barely stable|unstable)"):
        rig.run(0.01)
    assert rig.braked == []


def test_gains_can_be_changed_but_only_to_stable_ones(torqued):
    rig = torqued(SHORT, "plant", plant__load_factor=2.0).start().finish()
    with pytest.raises(RefusedError, match="unstable"):
        rig.controller.set_gains(ControllerSettings(kp=(1e7,) * 4))
    rig.controller.set_gains(ControllerSettings(kp=(400.0,) * 4, kd=(40.0,) * 4))
    sag = rig.run(1.0).plant.position[2] - rig.motion.joints.position[-1, 2]
    unit = np.diff(
        efforts(rig.robot.dynamics(), *np.zeros((2, 2, 4)), np.eye(4)[[0, 2]] * [0, 0, 1, 0]),
        axis=0,
    )
    assert sag == pytest.approx(5 * 9.81 / (400 * unit[0, 2]), rel=1e-3)
