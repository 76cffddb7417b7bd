"""The plant node's brakes, and how it imitates drivers, through its topics only."""

import math
import signal
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose

from plant_ros.command_watch import Watchdog
from plant_ros.graph import ros_arguments

JOINTS = ["theta1", "theta2", "d3", "theta4"]
# The weight of the slide and its load of 5 kg.
HOLD = [0.0, 0.0, -15 * 9.81, 0.0]


def trajectory(*rows):
    """Return a message from rows of seconds and positions, at rest in each."""
    from rclpy.duration import Duration
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    points = [
        JointTrajectoryPoint(
            positions=list(q)[::-1],
            velocities=[0.0] * 4,
            time_from_start=Duration(seconds=t).to_msg(),
        )
        for t, q in rows
    ]
    return JointTrajectory(joint_names=JOINTS[::-1], points=points)


def test_the_watchdog_counts_silence_but_not_its_own_absence():
    watchdog = Watchdog(0.1)
    assert [watchdog.expires_after(10**6) for _ in range(101)] == 100 * [False] + [True]
    watchdog.feed()
    assert not watchdog.expires_after(60 * 10**9)
    assert not any(map(Watchdog(0).expires_after, 100 * [10**9]))


def test_the_brakes_close_when_valid_commands_stop(probe, start_arm):
    from diagnostic_msgs.msg import DiagnosticArray
    from sensor_msgs.msg import JointState

    arm = start_arm(command_timeout=1.0, max_catch_up=0.01)
    reports = probe.listen(DiagnosticArray, "/diagnostics")
    commands = probe.publisher(JointState, "joint_commands")
    push = JointState(name=JOINTS, effort=[1.0, *HOLD[1:]])
    commands.publish(push)
    probe.until(lambda: probe.state("plant") == "running")
    arm.process.send_signal(signal.SIGSTOP)
    time.sleep(1.5)
    arm.process.send_signal(signal.SIGCONT)

    def braked():
        commands.publish(JointState(name=JOINTS, effort=[math.inf] * 4))
        commands.publish(JointState(name=JOINTS, effort=[0.0] * 3))
        arm.run_for(50)
        return probe.state("plant") == "braked"

    probe.until(braked)
    assert arm.status.values["cause"] == "no valid command for 1 s"
    arm.wait_for_rest(speed=1e-300)
    # The effort acted for the timeout, neither cut short nor drawn out by the time held up.
    assert np.count_nonzero(arm.rows()[:, 10]) == pytest.approx(1000, abs=12)
    assert arm.position[2] == pytest.approx(0.8, abs=1e-3)

    def warnings():
        ours = [r.status[0] for r in reports if r.status[0].name == f"{probe.namespace}/plant"]
        return [entry for entry in ours if entry.level == entry.WARN]

    figures = {pair.key: float(pair.value) for pair in probe.until(warnings)[0].values}
    assert figures["late_ticks"] == figures["ticks"] > 900
    assert figures["skipped_s"] > 1

    seen = len(probe.statuses("plant"))
    commands.publish(push)
    again = probe.until(lambda: probe.statuses("plant")[seen:])[0]
    assert (again.state, again.values["cause"]) == ("running", "")


def test_a_load_acts_from_its_receipt_on_and_feedback_is_what_is_sensed(probe, start_node):
    from geometry_msgs.msg import InertiaStamped
    from sensor_msgs.msg import JointState

    counts = [1e-3] * 4
    start_node("plant", lockstep=True, position_only=True, encoder_resolution=counts)
    states = probe.listen(JointState, "joint_feedback")
    truths = probe.listen(JointState, "joint_states")
    commands = probe.publisher(JointState, "joint_commands")
    loads = probe.publisher(InertiaStamped, "load")
    probe.until(lambda: states)

    def slide_speed_after(mass, kilograms):
        load = InertiaStamped(header=states[-1].header)
        load.inertia.m, stamp = mass, load.header.stamp
        loads.publish(load)
        receipt = str(stamp.sec * 10**9 + stamp.nanosec)
        probe.until(lambda: probe.statuses("plant")[-1].values.get("load_stamp_ns") == receipt)
        command = JointState(name=JOINTS, effort=[0.0, 0.0, -(10 + kilograms) * 9.81, 0.0])
        command.header.stamp = stamp
        commands.publish(command)
        probe.until(lambda: states[-1].header.stamp != command.header.stamp)
        probe.until(lambda: truths and truths[-1].effort == command.effort)
        return truths[-1].velocity[2]

    probe.until(lambda: probe.state("plant"))
    for mass, kilograms in ((2.0, 2), (7.0, 7), (math.nan, 7)):
        assert abs(slide_speed_after(mass, kilograms)) < 1e-12
    assert slide_speed_after(8.0, 7.001) > 1e-4
    assert not states[-1].velocity
    assert_allclose(states[-1].position, np.round(truths[-1].position, 3), atol=1e-12)


def test_a_forward_command_keeps_its_order_and_its_last_effort(probe, start_arm):
    from std_msgs.msg import Float64MultiArray

    arm = start_arm(mode="forward_command", joints=JOINTS[::-1], command_timeout=0)
    commands = probe.publisher(Float64MultiArray, "effort_controller/commands")
    effort = [0.01, 0.02, HOLD[2], 0.04]

    def send_until(data, condition):
        probe.until(
            lambda: commands.publish(Float64MultiArray(data=data)) or arm.run_for(50) or condition()
        )

    send_until(effort[::-1], lambda: probe.state("plant") == "running")
    send_until([0.0, math.nan, 0.0, 0.0], lambda: True)
    send_until([0.0] * 3, lambda: "deactivated" in arm.status.values)
    probe.until(lambda: not commands.get_subscription_count())
    arm.run_for(300)
    assert (probe.state("plant"), arm.rows()[-1, 10:].tolist()) == ("running", effort)
    assert "needs the mode 'servo'" in arm.set_fault("lag").reason


def test_feedback_has_a_drivers_habits_and_faults(probe, start_arm):
    from sensor_msgs.msg import JointState
    from trajectory_msgs.msg import JointTrajectory

    style = {"feedback_rate": 100, "feedback_velocity": "not_finite", "extra_joints": ["finger"]}
    arm = start_arm(mode="servo", shuffle=True, **style)
    states = probe.listen(JointState, "joint_feedback")

    def fresh(fault):
        assert arm.set_fault(fault).successful
        arm.run_for(200)
        seen = len(states)
        arm.run_for(200)
        if fault != "silent":
            probe.until(lambda: len(states) > seen + 10)
        stamps = [s.header.stamp.sec * 10**9 + s.header.stamp.nanosec for s in states[seen:]]
        q = [[s.position[s.name.index(joint)] for joint in JOINTS] for s in states[seen:]]
        return np.diff(stamps), np.array(q)

    steps, q = fresh("none")
    assert np.median(steps) >= 9 * 10**6
    assert_allclose(q, [arm.start] * len(q), atol=1e-9)
    assert len({tuple(s.name) for s in states}) > 3
    assert sorted(states[-1].name) == sorted([*JOINTS, "finger"])
    assert np.isnan(states[-1].velocity).tolist() == [True] * 5

    topic = probe.publisher(JointTrajectory, "joint_trajectory_controller/joint_trajectory")
    topic.publish(trajectory((600, np.add(arm.start, 0.1))))
    steps, q = fresh("frozen")
    assert (steps.min() > 0, np.ptp(q, axis=0).max()) == (True, 0)
    assert arm.position[0] > q[0, 0]
    assert not fresh("repeated")[0].any()
    assert np.isnan(fresh("not_finite")[1]).all()
    assert len(fresh("silent")[1]) == 0


def test_the_servo_follows_the_topic_and_can_fail_to(probe, start_arm):
    from trajectory_msgs.msg import JointTrajectory

    arm = start_arm(mode="servo", max_catch_up=10.0)
    topic = probe.publisher(JointTrajectory, "joint_trajectory_controller/joint_trajectory")
    goal = np.add(arm.start, (0.1, 0.1, -0.05, 0.2))

    def duration_of(*rows):
        since, count = arm.ticks, arm.status.values.get("trajectories")
        topic.publish(trajectory(*rows))
        probe.until(lambda: arm.status.values.get("trajectories") != count)
        probe.until(lambda: np.abs(arm.position - rows[-1][1]).max() < 1e-4)
        arm.wait_for_rest(100)
        speed = np.abs(arm.rows(since)[:, 6])
        # A cubic's speed is a parabola, which is above three quarters of its peak half the time.
        return 2e-3 * np.count_nonzero(speed > 0.75 * speed.max())

    assert duration_of((0.5, goal)) == pytest.approx(0.5, rel=0.05)
    arm.set_fault("lag")
    assert duration_of((0.5, arm.start)) == pytest.approx(1.0, rel=0.05)
    for fault in ("ignore", "abort", "stall"):
        arm.set_fault(fault)
        topic.publish(trajectory((0.2, goal)))
        arm.run_for(400)
        assert_allclose(arm.position, arm.start, atol=1e-4)


def test_the_servos_action_succeeds_refuses_aborts_and_cancels(probe, start_arm):
    follow = pytest.importorskip("control_msgs.action").FollowJointTrajectory
    from action_msgs.msg import GoalStatus
    from control_msgs.msg import JointTolerance
    from rclpy.action import ActionClient

    arm = start_arm(mode="servo", max_catch_up=10.0)
    client = ActionClient(probe.node, follow, "joint_trajectory_controller/follow_joint_trajectory")
    probe.until(client.server_is_ready)
    goal, feedback = np.add(arm.start, 0.1), []

    def wait(future):
        probe.until(future.done)
        return future.result()

    def send(*rows, **tolerances):
        request = follow.Goal(trajectory=trajectory(*rows), **tolerances)
        return wait(client.send_goal_async(request, feedback.append))

    def end(handle):
        answer = wait(handle.get_result_async())
        return answer.status, answer.result.error_code

    assert not send().accepted
    first = send((600, arm.start))
    assert probe.until(lambda: feedback)[0].feedback.joint_names == JOINTS
    assert end(send((0.5, goal))) == (GoalStatus.STATUS_SUCCEEDED, follow.Result.SUCCESSFUL)
    assert end(first) == (GoalStatus.STATUS_ABORTED, follow.Result.INVALID_GOAL)
    arm.wait_for_rest(100)
    assert_allclose(arm.position, goal, atol=1e-4)

    slow = send((600, arm.start))
    wait(slow.cancel_goal_async())
    assert end(slow)[0] == GoalStatus.STATUS_CANCELED

    arm.set_fault("stall")
    stuck = send((0.5, arm.start), path_tolerance=[JointTolerance(name="d3", position=0.01)])
    assert end(stuck) == (GoalStatus.STATUS_ABORTED, follow.Result.PATH_TOLERANCE_VIOLATED)
    client.destroy()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (["feedback_rate:=300"], "feedback_rate: must be the rate of 1000 Hz over a whole number"),
        (["mode:=servo", "lockstep:=true"], "lockstep: needs the mode 'joint_state'"),
        (["mode:=forward_command", "joints:=[d3]"], "joints: must name each of theta1"),
    ],
)
def test_a_bad_parameter_ends_the_node(ros, python, parameters, message):
    options = [word for pair in ("priority:=0", *parameters) for word in ("-p", pair)]
    arguments = ["plant", *ros_arguments("/bad"), *options]
    assert message in python("scara_control.ros.executables", *arguments, status=2).stderr
