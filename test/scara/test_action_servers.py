"""The planner's actions, on running nodes. `make colcon` builds ours, and runs this on it."""

import importlib.util
import math

import pytest

from plant_ros.graph import run_graph
from scara_control.ros.graph import describe_graph

SUCCEEDED, CANCELED, ABORTED = 4, 5, 6
LOWER = "moves: [{line: {by: {z: -0.15}}, speed: 0.05}]"


def needs(module):
    return pytest.mark.skipif(not importlib.util.find_spec(module), reason=f"needs {module}")


class Action:
    def __init__(self, probe, kind, name):
        from rclpy.action import ActionClient

        self.kind, self._probe, self._client = kind, probe, ActionClient(probe.node, kind, name)
        probe.until(lambda: probe.state("planner") == "ready" and self._client.server_is_ready())

    def wait(self, future):
        self._probe.until(future.done)
        return future.result()

    def send(self, **fields):
        """Return the goal's handle, and a list that fills with its feedback."""
        feedback = []
        sent = self._client.send_goal_async(
            self.kind.Goal(**fields), lambda message: feedback.append(message.feedback)
        )
        return self.wait(sent), feedback

    def end_of(self, handle):
        answer = self.wait(handle.get_result_async())
        return answer.status, answer.result

    def run(self, **fields):
        return self.end_of(self.send(**fields)[0])


@pytest.fixture
def nodes(probe, course):
    with run_graph(describe_graph(course, None, lockstep=True), probe.namespace):
        yield probe


def set_override(probe, fraction):
    """At a crawl, a motion is still running whenever the test gets to cancel it."""
    from std_msgs.msg import Float64

    probe.publisher(Float64, "speed_override").publish(Float64(data=fraction))
    probe.until(lambda: float(probe.statuses("controller")[-1].values["override"]) == fraction)


def pose(x, y, z, yaw=0.0):
    from geometry_msgs.msg import PoseStamped

    message = PoseStamped()
    p, r = message.pose.position, message.pose.orientation
    p.x, p.y, p.z, r.z, r.w = x, y, z, math.sin(yaw / 2), math.cos(yaw / 2)
    return message


def numbers(message):
    p, r = message.pose.position, message.pose.orientation
    return p.x, p.y, p.z, math.remainder(2 * math.atan2(r.z, r.w), math.tau)


@needs("scara_control.action")
def test_move_runs_refuses_and_cancels(nodes, tmp_path):
    from scara_control.action import Move

    move, outcomes = Action(nodes, Move, "move"), Move.Result
    status, result = move.run(pose=pose(0.6, -0.5, 0.0, 0.3))
    assert (status, result.outcome, result.reason) == (SUCCEEDED, outcomes.DONE, "")
    assert numbers(result.pose) == pytest.approx((0.6, -0.5, 0.0, 0.3), abs=1e-4)
    assert result.pose.header.frame_id == "base_link"

    (tmp_path / "up.yaml").write_text("moves: [{line: {by: {z: 0.2}}}]")
    assert move.run(program=str(tmp_path / "up.yaml"))[0] == SUCCEEDED
    result = move.run(pose=pose(0.62, -0.5, math.nan))[1]
    assert numbers(result.pose) == pytest.approx((0.62, -0.5, 0.2, 0.0), abs=1e-4)

    for fields, words in (
        ({}, "exactly one of"),
        ({"program": "course", "program_text": LOWER}, "exactly one of"),
        ({"program": "corse"}, "neither a file nor a shipped program"),
        ({"program_text": "moves: [{lin: a}]"}, "program_text, line 1"),
        ({"pose": pose(1.2, 0.2, 0.3)}, "out of reach"),
    ):
        status, result = move.run(**fields)
        assert (status, result.outcome) == (ABORTED, outcomes.REFUSED)
        assert words in result.reason

    set_override(nodes, 0.05)
    first, feedback = move.send(program_text=LOWER)
    second, waiting = move.send(pose=pose(0.8, 0.0, 0.2))
    nodes.until(lambda: waiting and feedback and feedback[-1].progress > 0.02)
    assert (feedback[-1].state, waiting[-1].state) == (Move.Feedback.RUNNING, Move.Feedback.QUEUED)
    assert move.wait(first.cancel_goal_async()).goals_canceling
    status, result = move.end_of(first)
    assert (status, result.outcome) == (CANCELED, outcomes.CANCELED)
    x, y, z, _ = numbers(result.pose)
    assert (x, y) == pytest.approx((0.62, -0.5), abs=1e-4)
    assert 0.05 < z < 0.2 - 1e-5
    assert move.end_of(second)[1].outcome == outcomes.ABORTED
    # A cancel is no fault, so the next goal needs no reset.
    set_override(nodes, 1.0)
    assert move.run(pose=pose(0.6, -0.5, 0.2))[0] == SUCCEEDED


@needs("control_msgs")
def test_follow_joint_trajectory_is_checked_and_followed(nodes, robot):
    from builtin_interfaces.msg import Duration
    from control_msgs.action import FollowJointTrajectory
    from control_msgs.msg import JointTolerance
    from sensor_msgs.msg import JointState
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    def to(positions, seconds=1, names=robot.joint_names[::-1]):
        point = JointTrajectoryPoint(
            positions=positions[::-1], time_from_start=Duration(sec=seconds)
        )
        return JointTrajectory(joint_names=names, points=[point])

    follow = Action(nodes, FollowJointTrajectory, "follow_joint_trajectory")
    states, codes = nodes.listen(JointState, "joint_states"), FollowJointTrajectory.Result
    goal = [q + 0.1 for q in robot.home]
    status, result = follow.run(trajectory=to(goal))
    assert (status, result.error_code) == (SUCCEEDED, codes.SUCCESSFUL)
    assert list(states[-1].position) == pytest.approx(goal, abs=1e-4)

    stale, exact = to(goal), [JointTolerance(name="d3", position=1e-18)]
    stale.header.stamp.sec = 1
    for fields, code, words in (
        ({"trajectory": to([*goal[:2], 2.0, 0.0], 9)}, codes.INVALID_GOAL, "outside its range"),
        ({"trajectory": to(goal, names=list("abcd"))}, codes.INVALID_JOINTS, "[a, b, c, d]"),
        ({"trajectory": stale}, codes.OLD_HEADER_TIMESTAMP, "by its stamp"),
        ({"trajectory": to(goal), "path_tolerance": exact}, codes.INVALID_GOAL, "path_tolerance"),
        (
            {"trajectory": to(robot.home), "goal_tolerance": exact},
            codes.GOAL_TOLERANCE_VIOLATED,
            "joint d3 ended",
        ),
    ):
        status, result = follow.run(**fields)
        assert (status, result.error_code) == (ABORTED, code)
        assert words in result.error_string

    set_override(nodes, 0.05)
    handle, feedback = follow.send(trajectory=to(goal, 3))
    nodes.until(lambda: feedback and feedback[-1].actual.positions[0] > robot.home[0] + 1e-6)
    follow.wait(handle.cancel_goal_async())
    assert follow.end_of(handle)[0] == CANCELED
