"""Goals at run time, and what a person can do to a motion, on running nodes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose

import scara_control
from plant_ros.graph import run_graph
from scara_control.control.reference import Reference
from scara_control.execution.controller_log import ControllerRows
from scara_control.execution.splices import plan_splice
from scara_control.model.kinematics import forward_kinematics
from scara_control.model.load import Load
from scara_control.programs.program import parse_program
from scara_control.ros.graph import describe_graph
from scara_control.simulation.offline import simulate

LONG = "moves:\n  - {line: {x: 0.5, y: -0.6, z: 0.5}, speed: 0.05}\n"


@pytest.fixture
def launch(course, course_motion):
    """Start a SCARA's nodes in a namespace, and return a client of them.

    They keep to the clock at a low rate, because idle ones in lockstep would take a whole core.
    """
    loop = {"loop__rate": 200.0, "loop__priority": 0}
    with ExitStack() as stack:

        def start(namespace, one_process=False, **planner):
            settings = course.settings.overridden(loop | {"loop__one_process": one_process})
            slow = replace(course, settings=settings)
            nodes = describe_graph(slow, course_motion.start, lockstep=False)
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

    left, right = (launch(probe.namespace + end, one_process=True) for end in ("", "_other"))
    with ThreadPoolExecutor() as pool:
        other = pool.submit(right.move_to, 0.1, -0.8, 0.1, 0.0, 1.0)
        assert left.move_to(0.3, -0.75, 0.2, 0.5, 1.0) == scara_control.Result("done")
        assert other.result().done
    assert_allclose(pose(), (0.3, -0.75, 0.2, 0.5), atol=1e-4)

    refused = left.move_to(2, 0, 0.2, 0)
    assert (refused.outcome, "out of reach" in refused.reason) == ("refused", True)
    assert "not valid YAML" in left.run_text("moves: [").reason
    where = ["--namespace", probe.namespace]
    assert "from the motion's start" in scara("goal", "course", *where, status=3).stderr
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
        probe.until(lambda: "must be a fraction from 0 to 1" in "".join(probe.refusals()))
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
    assert figures["saturated_ticks"] == 0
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

    launch(probe.namespace, one_process=True)
    probe.until(lambda: probe.state("controller") == "ready")
    window = codec.Window(7, course_motion.joints[:101])
    probe.publisher(JointTrajectory, "joint_setpoints").publish(
        codec.encode_joints(window, robot.role_names)
    )
    probe.until(lambda: probe.state("controller") == "stopped")
    assert "setpoints stopped arriving" in probe.statuses("controller")[-1].values["fault"]
    assert probe.state("plant") == "braked"


def test_a_new_target_takes_over_through_the_nodes(probe, launch, goals, pose):
    from std_msgs.msg import Float64MultiArray, String

    client = launch(probe.namespace)
    batches = probe.listen(Float64MultiArray, "controller_log")
    grips = probe.listen(String, "gripper")
    new = "moves: [{line: {x: 0.6, y: -0.5, z: 0.3, yaw: 0}, payload: 2, gripper: close}]"
    with ThreadPoolExecutor() as pool:
        old = pool.submit(client.run_text, LONG + "  - {gripper: open}")
        probe.until(lambda: len(batches) > 10)
        # While the clock stands still, the splice cannot be late, however slow the planner is.
        client.pause()
        replacing = pool.submit(client.run_text, new, replace=True)
        assert old.result().reason.startswith("replaced by")
        client.resume()
        assert replacing.result().done
    assert_allclose(pose(), (0.6, -0.5, 0.3, 0), atol=1e-4)
    assert [grip.data for grip in probe.until(lambda: grips)] == ["close"]
    assert len({goal.values["motion"] for goal in goals("running")}) == 1


def test_a_splice_in_lockstep_equals_the_offline_one(probe, course, course_motion, robot):
    from std_msgs.msg import Float64MultiArray
    from trajectory_msgs.msg import JointTrajectory

    from scara_control.ros.wire import codec, windows

    def send(joints):
        for window in windows.split(7, joints):
            setpoints.publish(codec.encode_joints(window, robot.role_names))

    def status(key):
        return probe.statuses("controller")[-1].values.get(key)

    program = parse_program("moves: [{line: {x: 0.6, y: -0.5, z: 0.3}}]", "new")
    splice = plan_splice(course, Reference([course_motion.joints]), Load(5.0), 2.9, program)
    offline = simulate(course, course_motion, new_targets=[(2.9, program)])
    *_, controller, plant = describe_graph(course, course_motion.start, lockstep=True)
    batches = probe.listen(Float64MultiArray, "controller_log")
    with run_graph([controller], probe.namespace), ExitStack() as stack:
        stack.enter_context(run_graph([plant], probe.namespace))
        (process,) = (c for c in psutil.Process().children() if "plant" in c.cmdline()[:4])
        setpoints = probe.publisher(JointTrajectory, "joint_setpoints")
        probe.until(lambda: probe.state("controller") == "ready")
        # Time is the plant's, so it stands still while the splice is on its way.
        send(course_motion.joints)
        probe.until(lambda: status("start_ns"))
        process.suspend()
        send(splice.joints)
        probe.until(lambda: status("splice_time") or probe.refusals())
        process.resume()
        count = int(probe.until(lambda: status("ticks")))
        probe.until(lambda: sum(batch.layout.dim[0].size for batch in batches) == count)
    log = ControllerRows.of(np.concatenate([batch.data for batch in batches]).reshape(count, -1))
    assert_allclose(log.position, offline.position, rtol=0, atol=1e-9)


def test_half_speed_is_the_same_path_in_twice_the_time():
    full, half = (scara_control.simulate("course", speed=speed) for speed in (100, 50))
    assert_allclose(half.tool[::2], full.tool, atol=2e-5)
    assert np.abs(half.v[:, 0]).max() == pytest.approx(np.abs(full.v[:, 0]).max() / 2, 1e-2)
    assert half.summary["duration_s"] == 8
