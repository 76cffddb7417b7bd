"""Goals at run time, and what a person can do to a motion, on running nodes."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scara_control
from plant_ros.graph import run_graph
from scara_control.model.kinematics import forward_kinematics
from scara_control.ros.graph import describe_graph

LONG = "moves:\n  - {line: {x: 0.5, y: -0.6, z: 0.5}, speed: 0.05}\n"


@pytest.fixture
def launch(course, course_motion):
    """Start a SCARA's nodes in a namespace, and return a client of them."""
    with ExitStack() as stack:

        def start(namespace, **planner):
            nodes = describe_graph(course, course_motion.start, lockstep=True)
            nodes[0].parameters.update(planner)
            stack.enter_context(run_graph(nodes, namespace))
            return stack.enter_context(scara_control.Client(namespace, timeout=120))

        yield start


@pytest.fixture
def pose(probe, robot):
    """Return where the tool is, by a state that is newer than the call."""
    from sensor_msgs.msg import JointState

    from plant_ros.qos import NEWEST_STATE

    states = probe.listen(JointState, "joint_states", NEWEST_STATE)

    def read():
        states.clear()
        probe.until(lambda: len(states) > 2)
        return forward_kinematics(robot.geometry, states[-1].position)

    return read


@pytest.fixture
def goals(probe):
    """Return the name, state and values of each message on goal_status so far."""
    from diagnostic_msgs.msg import DiagnosticStatus

    from plant_ros.qos import LATCHED_QUEUE
    from plant_ros.status import Status

    messages = probe.listen(DiagnosticStatus, "goal_status", LATCHED_QUEUE)
    return lambda state: [s for s in map(Status.from_message, messages) if s.state == state]


def test_goals_from_python_a_command_and_rviz_on_two_robots(probe, launch, pose, goals, scara):
    from geometry_msgs.msg import PoseStamped

    left, right = launch(probe.namespace), launch(probe.namespace + "_other")
    with ThreadPoolExecutor() as pool:
        other = pool.submit(right.move_to, 0.1, -0.8, 0.1, 0.0, 1.0)
        assert left.move_to(0.3, -0.75, 0.2, 0.5, 1.0) == scara_control.Result("done")
        assert other.result().done
    assert_allclose(pose(), (0.3, -0.75, 0.2, 0.5), atol=1e-4)

    refused = left.move_to(2, 0, 0.2, 0)
    assert (refused.outcome, "out of reach" in refused.reason) == ("refused", True)
    assert "not valid YAML" in left.run_text("moves: [").reason
    where = ["--namespace", probe.namespace]
    assert "start the program at" in scara("goal", "course", *where, status=3).stderr
    assert scara("goal", "--pose", "0.35,-0.75,0.2,0.4", "--speed", 100, *where).stdout == "done\n"

    poses, message = probe.publisher(PoseStamped, "goal_pose"), PoseStamped()
    message.pose.position.x, message.pose.position.y = 0.4, -0.7
    poses.publish(message)
    probe.until(lambda: any(goal.node.startswith("pose") for goal in goals("done")))
    assert_allclose(pose(), (0.4, -0.7, 0.2, 0), atol=1e-4)
    message.header.frame_id = "map"
    poses.publish(message)
    assert probe.until(lambda: "but is 'map'" in goals("refused")[-1].values["reason"])


def test_queue_pause_stop_and_reset(probe, launch, pose, goals):
    from diagnostic_msgs.msg import DiagnosticArray
    from std_msgs.msg import Float64, Float64MultiArray, String

    client = launch(probe.namespace, queue_length=1)
    batches = probe.listen(Float64MultiArray, "controller_log")
    reports = probe.listen(DiagnosticArray, "/diagnostics")
    programs = probe.publisher(String, "program")

    def rate():
        return batches and batches[-1].data[2 - batches[-1].layout.dim[1].size]

    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.run_text, LONG)
        probe.until(lambda: rate() == 1)
        client.pause()
        probe.until(lambda: rate() == 0)
        for name in ("second", "third"):
            programs.publish(String(data=f"# goal: {name}\n{LONG}"))
        assert probe.until(lambda: goals("refused"))[0].node == "third"
        probe.publisher(Float64, "speed_override").publish(Float64(data=50.0))
        probe.until(lambda: "must be a share from 0 to 1" in "".join(probe.refusals()))
        client.set_override(0.5)
        client.resume()
        probe.until(lambda: rate() == 0.5)
        client.stop()
        assert first.result() == scara_control.Result("aborted", "a stop was requested")
    probe.until(lambda: "second" in [goal.node for goal in goals("aborted")])
    assert "needs a reset" in client.move_to(0, -0.8, 0.1, 0).reason

    def diagnosed():
        entries = [entry for report in reports for entry in report.status]
        ours = [entry for entry in entries if entry.name == f"{probe.namespace}/controller"]
        return [entry for entry in ours if entry.message == "stopped: a stop was requested"]

    entry = probe.until(diagnosed)[0]
    figures = {pair.key: float(pair.value) for pair in entry.values}
    assert entry.level == entry.ERROR
    assert min(figures["rate_hz"], figures["latency_max_s"], figures["ticks"]) > 0
    assert figures["saturated_ticks"] == 0 <= figures["late_ticks"]
    assert figures["tracking_error.theta1"] < 1e-4

    stopped = pose()
    client.reset()
    client.set_override(1.0)
    assert_allclose(pose(), stopped, atol=1e-5)
    assert client.move_to(0, -0.8, 0.1, 0, 1.0).done
    assert_allclose(pose(), (0, -0.8, 0.1, 0), atol=1e-4)


def test_setpoints_that_stop_arriving_trip(probe, launch, course_motion, robot):
    from trajectory_msgs.msg import JointTrajectory

    from scara_control.ros.wire import codec

    launch(probe.namespace)
    probe.until(lambda: probe.state("controller") == "ready")
    window = codec.Window(7, course_motion.joints[:101])
    probe.publisher(JointTrajectory, "joint_setpoints").publish(
        codec.encode_joints(window, robot.role_names)
    )
    probe.until(lambda: probe.state("controller") == "stopped")
    assert "setpoints stopped arriving" in probe.statuses("controller")[-1].values["fault"]
    assert probe.state("plant") == "braked"


def test_half_speed_is_the_same_path_in_twice_the_time(ros, scara, read_table, tmp_path):
    scara("sim", "course", "--out", tmp_path / "full")
    scara("sim", "course", "--speed", 50, "--out", tmp_path / "half")
    full, half = (read_table(tmp_path / name / "log.csv") for name in ("full", "half"))
    for column in ("x", "y", "z", "yaw"):
        assert_allclose(half[column][::2], full[column], atol=2e-5)
    assert np.abs(half["v.theta1"]).max() == pytest.approx(np.abs(full["v.theta1"]).max() / 2, 1e-2)
    assert json.loads((tmp_path / "half/summary.json").read_text())["duration_s"] == 8
