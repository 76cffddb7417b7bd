"""The nodes one by one and together, through their topics only."""

import json
import math
import signal

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

from plant_ros.graph import ros_arguments
from scara_control.model.kinematics import forward_kinematics

MODULE = "scara_control.ros.executables"
JOINTS = ["theta1", "theta2", "d3", "theta4"]
START = [-0.927295218, -1.287002218, 0.8, 2.214297436]
P0 = (0, -0.8, 0.2, 0)


@pytest.fixture
def start(probe, spawn):
    """Start nodes, and wait until they have spoken. Idle ones in lockstep would take a core."""

    def run(*names, timing="rate:=200"):
        pairs = timing, "priority:=0", f"initial_position:={START}", "ready_timeout:=600"
        options = [word for pair in pairs for word in ("-p", pair)]
        processes = [spawn(MODULE, n, *ros_arguments(probe.namespace), *options) for n in names]
        probe.until(lambda: all(map(probe.state, names)))
        return processes

    return run


def wait_until_ready(probe):
    probe.until(lambda: {probe.state(n) for n in ("planner", "clik", "controller")} == {"ready"})


def wait_for_motions(probe, count):
    def done():
        motions = {s.values.get("start_ns") for s in probe.statuses("controller")} - {None}
        return len(motions) == count and probe.state("controller") == "ready"

    probe.until(done)


def test_nodes_started_by_hand_run_a_program_from_off_the_path(probe, start, robot, program_text):
    from sensor_msgs.msg import JointState
    from std_msgs.msg import String

    states, processes = probe.listen(JointState, "joint_states"), start("plant", "planner")
    # The first state must have come before anything can move the arm.
    probe.until(lambda: states)
    text = program_text((0, 0.02, -0.79, 0.21, 0.1), (1, 0.3, -0.75, 0.4, 1))
    probe.publisher(String, "program").publish(String(data=text))
    processes += start("clik", "controller")
    wait_for_motions(probe, 1)
    seen = len(states)
    probe.until(lambda: len(states) > seen + 5)
    assert_allclose(states[0].position, START, rtol=0, atol=1e-9)
    pose = forward_kinematics(robot.geometry, states[-1].position)
    assert_allclose(pose, (0.3, -0.75, 0.4, 1), rtol=0, atol=1e-5)

    for process in processes:
        process.send_signal(signal.SIGINT)
    assert [(p.communicate(timeout=60)[1], p.returncode) for p in processes] == [("", 0)] * 4


def test_a_motion_from_the_brakes_starts_only_once_the_plant_waits(probe, spawn, course_motion):
    from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
    from sensor_msgs.msg import JointState
    from trajectory_msgs.msg import JointTrajectory

    from plant_ros.qos import LATCHED
    from plant_ros.stamps import set_stamp, to_nanoseconds
    from scara_control.ros.wire import codec

    timing = [KeyValue(key="max_wait", value="2.0"), KeyValue(key="lockstep", value="False")]
    statuses = probe.node.create_publisher(DiagnosticStatus, "status", LATCHED)
    statuses.publish(DiagnosticStatus(name="plant", message="braked", values=timing))
    options = ["-p", "wait_for_motion:=true", "-p", "settle_time:=0.0", "-p", "priority:=0"]
    spawn(MODULE, "controller", *ros_arguments(probe.namespace), *options)
    commands = probe.listen(JointState, "joint_commands")
    states, stamps = probe.publisher(JointState, "joint_feedback"), [10**9]

    def send_state(step_ns):
        state = JointState(name=JOINTS, position=course_motion.start, velocity=[0.0] * 4)
        stamps.append(stamps[-1] + step_ns)
        set_stamp(state.header.stamp, stamps[-1])
        states.publish(state)

    probe.until(lambda: send_state(10**6) or probe.state("controller") == "ready")
    motion = codec.encode_joints(codec.Window(0, course_motion.joints), JOINTS)
    probe.publisher(JointTrajectory, "joint_setpoints").publish(motion)
    probe.until(lambda: send_state(10**6) or len(commands) > 5)
    assert probe.state("controller") == "ready"
    assert to_nanoseconds(commands[-1].header.stamp) < stamps[-1]
    probe.until(lambda: send_state(0) or probe.state("controller") == "moving")
    assert probe.statuses("controller")[-1].values["start_ns"] == str(stamps[-1])


def test_the_plant_is_braked_until_a_valid_command(probe, start):
    from sensor_msgs.msg import JointState

    (plant,) = start("plant", timing="lockstep:=true")
    states = probe.listen(JointState, "joint_feedback")
    commands = probe.publisher(JointState, "joint_commands")
    header = probe.until(lambda: states)[0].header

    def send(**fields):
        seen = len(states)
        commands.publish(JointState(**fields))
        probe.until(lambda: len(states) > seen + 5)

    send(header=header, name=JOINTS, effort=[0.0, math.nan, 0.0, 0.0])
    send(header=header, name=JOINTS[:3], effort=[0.0] * 3)
    send(name=JOINTS, effort=[0.0] * 4)
    assert (probe.state("plant"), states[-1].header) == ("braked", header)
    assert list(states[-1].position) == START

    send(header=header, name=["other", *JOINTS[::-1]], effort=[9.0, 1.0, 2.0, -1e9, 4.0])
    probe.until(lambda: states[-1].header != header and probe.state("plant") == "running")
    assert (states[-1].header.stamp.nanosec - header.stamp.nanosec) % 10**9 == 10**6
    assert list(states[-1].effort) == [4, -250, 2, 1]
    plant.terminate()
    assert "ignoring joint_commands: it needs a finite effort" in plant.communicate(timeout=60)[1]


def test_refusals_leave_the_arm_still_and_the_nodes_usable(probe, start, program_text):
    from builtin_interfaces.msg import Duration
    from diagnostic_msgs.msg import DiagnosticStatus
    from sensor_msgs.msg import JointState
    from std_msgs.msg import String
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    from plant_ros.qos import LATCHED, LATCHED_QUEUE

    start("plant", "controller", "clik", "planner")
    wait_until_ready(probe)
    states = probe.listen(JointState, "joint_states")
    goals = probe.listen(DiagnosticStatus, "goal_status", LATCHED_QUEUE)
    programs = probe.publisher(String, "program")
    setpoints = probe.publisher(JointTrajectory, "joint_setpoints")

    def joint_motion(*offsets, names=JOINTS):
        rest = {"velocities": [0.0] * 4, "accelerations": [0.0] * 4}
        points = [
            JointTrajectoryPoint(
                positions=np.add(START, (offset, 0, 0, 0)).tolist(),
                time_from_start=Duration(nanosec=index * 10**6),
                **rest,
            )
            for index, offset in enumerate(offsets)
        ]
        return setpoints, JointTrajectory(joint_names=names, points=points)

    def program(*rows, **options):
        return programs, String(data=program_text(*rows, **options))

    for count, ((publisher, message), reason) in enumerate(
        [
            ((programs, String(data="waypoints: [")), "program, line 1: not valid YAML"),
            (
                program((0, *P0), (2, 1.2, 0, 0.2, 0)),
                "waypoint p1 (x = 1.2, y = 0, z = 0.2) is out of reach",
            ),
            (program((0, *P0), (4, 0.8, 0, 0.2, 0)), "from p0 to p1 (t = 2.000 s) joint theta2"),
            (program((0, 0.8, 0, 0, 0), (1, 0.8, 0, 0.1, 0)), "it is at x = 0, y = -0.8, z = 0.2"),
            (program((0, *P0), (1, 0, -0.8, 0.7, 0), acceleration=20), "d3 would need an effort"),
            (joint_motion(0, math.nan), "not finite"),
            (joint_motion(0, 0.1), "theta1 would need a speed of 100 rad/s"),
            (joint_motion(0.1, 0.1), "theta1 is at -0.9273, and the motion starts at -0.8273"),
            (joint_motion(0, 0, names=list("abcd")), "the joints must be"),
        ]
    ):
        publisher.publish(message)
        probe.until(lambda count=count: len(probe.refusals()) > count)
        assert reason in probe.refusals()[-1]
        if publisher is programs:
            # The planner may hear of a refusal later than we do, and would abort a goal behind it.
            probe.until(lambda count=count: sum(g.message == "refused" for g in goals) > count)
    assert_allclose([state.position for state in states], [START] * len(states), rtol=0, atol=1e-9)

    statuses = probe.node.create_publisher(DiagnosticStatus, "status", LATCHED)
    statuses.publish(DiagnosticStatus(name="controller", message="stopped"))
    programs.publish(program((0, *P0), (3, 0, -0.8, 0.5, 0))[1])
    probe.until(lambda: probe.state("controller") == "moving")
    refused = len(probe.refusals())
    setpoints.publish(joint_motion(0, 0)[1])
    assert "still on its last motion" in probe.until(lambda: probe.refusals()[refused:])[0]
    wait_for_motions(probe, 1)
    assert probe.until(lambda: abs(states[-1].position[2] - 0.5) < 1e-5)


def test_attach_runs_a_program_and_rviz_gets_what_its_layout_asks_for(
    probe, start, scara, program_text, root, tmp_path
):
    from nav_msgs.msg import Path
    from visualization_msgs.msg import MarkerArray

    from plant_ros.qos import LATCHED

    start("plant", "controller", "clik", "planner")
    (tmp_path / "job.yaml").write_text(program_text((0, *P0), (1, 0.3, -0.75, 0.4, 0)))
    command = ["run", "job.yaml", "--attach", "--namespace", probe.namespace]
    (tmp_path / "rate.yaml").write_text("/**: {ros__parameters: {rate: 200}}")
    command += ["--settings", "rate.yaml"]
    wrong = scara(*command, "--payload", 1, status=2, cwd=tmp_path)
    assert "--payload: the running plant has payload 5.0, not 1.0" in wrong.stderr
    wrong = scara(*command, "--tool", "gripper", status=2, cwd=tmp_path)
    assert "the running planner has robot course_scara with the tool tool" in wrong.stderr
    wrong = scara(*command, "--timing", "fastest", status=2, cwd=tmp_path)
    assert "--timing: the running planner has timing program, not fastest" in wrong.stderr
    scara(*command, "--controller", "adaptive", cwd=tmp_path)
    summary = json.loads((tmp_path / "out/run/summary.json").read_text())
    assert summary["controller"] == "computed-torque", "the law that ran is the node's"
    again = scara(*command, status=3, cwd=tmp_path)
    assert "it is at x = 0.3, y = -0.75, z = 0.4" in again.stderr

    layout = yaml.safe_load((root / "config/scara.rviz").read_text())["Visualization Manager"]
    kinds = {"rviz_default_plugins/Path": Path, "rviz_default_plugins/MarkerArray": MarkerArray}
    received = {
        display["Topic"]["Value"]: probe.listen(
            kinds[display["Class"]], display["Topic"]["Value"], LATCHED
        )
        for display in layout["Displays"]
        if "Topic" in display
    }
    probe.until(
        lambda: all(map(probe.node.count_publishers, (f"{probe.namespace}/{t}" for t in received)))
    )
    probe.until(lambda: all(received[t] for t in ("planned_path", "tool_path", "waypoints")))
    for topic in ("planned_path", "tool_path"):
        path = received[topic][-1]
        end = path.poses[-1].pose.position
        assert path.header.frame_id == layout["Global Options"]["Fixed Frame"]
        assert_allclose((end.x, end.y, end.z), (0.3, -0.75, 0.4), atol=0.006)
    assert [marker.text for marker in received["waypoints"][-1].markers[2:]] == ["p0", "p1"]


def test_parameters_are_described_and_gains_can_be_set_through_their_check(probe, start):
    from rcl_interfaces.srv import DescribeParameters, SetParameters
    from rclpy.parameter import Parameter

    def call(kind, service, **request):
        client = probe.node.create_client(kind, f"controller/{service}")
        probe.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**request))
        probe.until(answer.done)
        return answer.result()

    start("controller", "plant")
    probe.until(lambda: probe.state("controller") == "ready")
    kp, law = call(DescribeParameters, "describe_parameters", names=["kp", "law"]).descriptors
    assert kp.description.startswith("Position gains")
    assert kp.additional_constraints == "a list of 4 numbers of at least 0"
    assert (kp.read_only, law.read_only) == (False, True)

    changes = (
        ("kp", [1e7] * 4),
        ("kp", [400.0] * 4),
        ("speed_override", 2.0),
        ("speed_override", 0.5),
    )
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in changes]
    results = call(SetParameters, "set_parameters", parameters=parameters).results
    assert [result.successful for result in results] == [False, True, False, True]
    assert "would be unstable" in results[0].reason
    probe.until(lambda: probe.statuses("controller")[-1].values["override"] == "0.5")


@pytest.mark.parametrize(
    ("name", "parameter", "message"),
    [
        ("controller", "kp:=[1,2,3]", "kp must be a list of 4 numbers of at least 0"),
        ("clik", "payload:=heavy", "payload must be a number of at least 0, but is 'heavy'"),
        ("planner", "rate:=0", "rate must be a number from 200 to 5000"),
        ("plant", "initial_position:=[0,0,2,0]", "d3 is at 2, not between its end stops"),
        ("clik", "robot_description:='<robot>'", "robot_description, line 1: not valid XML"),
        ("plant", "robot:=missing.urdf", "missing.urdf: cannot be read"),
    ],
)
def test_a_bad_parameter_ends_the_node(ros, python, name, parameter, message):
    assert message in python(MODULE, name, *ros_arguments("/bad"), "-p", parameter, status=2).stderr


def test_a_node_takes_its_urdf_from_a_topic(probe, spawn, random_urdf):
    from sensor_msgs.msg import JointState
    from std_msgs.msg import String

    from plant_ros.qos import LATCHED

    descriptions = probe.node.create_publisher(String, "robot_description", LATCHED)
    descriptions.publish(String(data=random_urdf("PRR", 1)))
    options = ["-p", "description_topic:=robot_description", "-p", "lockstep:=true"]
    spawn(MODULE, "plant", *ros_arguments(probe.namespace), *options)
    states = probe.listen(JointState, "joint_states")
    assert sorted(probe.until(lambda: states)[0].name) == ["joint0", "joint1", "joint2"]
