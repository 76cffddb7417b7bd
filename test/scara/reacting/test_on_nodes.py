"""The topics of signals, handles and recovery, on running nodes."""

import math
import time

import pytest

JOB = """
units: {length: mm, angle: deg}
moves:
  - set: {lamp: true}
  - wait: go
  - {line: {name: over there, by: {y: 100}}, speed: 100, set: {lamp: false}}
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_client_follows_cancels_and_recovers_a_program_with_signals(probe, spawn):
    from std_msgs.msg import Bool

    from scara_control import Client

    namespace = probe.node.get_namespace()
    spawn("scara_control.ros.executables", "nodes", "--ros-args", "-r", f"__ns:={namespace}")
    lamp, go = probe.listen(Bool, "outputs/lamp"), probe.node.create_publisher(Bool, "inputs/go", 1)
    with Client(namespace, timeout=60, tool=(0, 0, -0.05)) as arm:
        x, y, z, _ = arm.pose
        assert (list(arm.joints), arm.stopped_at) == (["theta1", "theta2", "d3", "theta4"], None)
        assert z == pytest.approx(1 - arm.joints["d3"] - 0.05, abs=1e-6)
        goal = arm.send_text(JOB)
        probe.until(lambda: lamp)
        eventually(lambda: arm.signals == {"go": None, "lamp": True})
        arm.set_override(0.02)
        eventually(lambda: go.publish(Bool(data=True)) or goal.move == "over there")
        assert (goal.state, goal.place, goal.result) == ("running", "program, line 6", None)
        goal.cancel()
        assert goal.wait(60).outcome == "canceled"
        eventually(lambda: arm.stopped_at)
        assert (arm.stopped_at["move"], arm.stopped_at["output.lamp"]) == ("over there", "true")
        arm.set_override(1)
        assert arm.recover().wait(60).done
        assert arm.pose[:3] == pytest.approx((x, y + 0.1, z), abs=1e-3)
        probe.until(lambda: not lamp[-1].data)
        assert arm.set_outputs(lamp=True).done
        probe.until(lambda: lamp[-1].data)


def test_run_records_all_motions_of_a_program_that_reacts(ros, scara, tmp_path):
    import scara_control

    cell = (
        "simulation: {feeder: {at: {x: 0.35, z: 0.2}, input: ready}, gripper: {holding: holding}}"
    )
    (tmp_path / "cell.yaml").write_text(cell)
    (tmp_path / "job.yaml").write_text(
        "cell: cell.yaml\nstart: [0.35, 0, 0.22, 0]\nmoves: [wait: ready, "
        "{line: {z: 0.2}, gripper: close}, {if: holding, then: [{line: {y: 0.05}, gripper: open}]}]"
    )
    scara("run", "job.yaml", "--robot", "light", "--lockstep", "--out", "out", cwd=tmp_path)
    run = scara_control.load_result(tmp_path / "out")
    offline = scara_control.simulate(tmp_path / "job.yaml", robot="light")
    assert run.tool[-1] == pytest.approx(offline.tool[-1], abs=1e-4)
    assert [event["gripper"] for event in run.summary["events"]] == ["close", "open"]
    assert (run.summary["production"]["parts"], run.summary["peak_error_m"] < 1e-4) == (1, True)


def test_the_camera_and_the_encoder_are_read_by_their_stamps(probe):
    from geometry_msgs.msg import PoseStamped
    from sensor_msgs.msg import JointState

    from plant_ros.stamps import set_stamp
    from scara_control.cell.cell_file import parse_devices
    from scara_control.ros.planner.cell_topics import CellTopics

    text = "conveyors: {belt: {origin: {x: 0.4}, window: [0, 9], encoder: wheel, scale: 0.05}}"
    cell = CellTopics(probe.node, "base")
    cell.connect(parse_devices(text, "cell"))
    wheel, camera = probe.publisher(JointState, "wheel"), probe.publisher(PoseStamped, "parts/belt")
    belt, first_ns = cell.belts["belt"], time.time_ns() - 10**9
    for step in range(10):
        set_stamp(
            (reading := JointState(position=[0.5 * step])).header.stamp, first_ns + step * 10**8
        )
        wheel.publish(reading)
    probe.until(lambda: belt.forecast(first_ns / 1e9 + 1) and belt.forecast(0).position > 0.22)
    for frame, y in (("camera", 0.3), ("base", 0.02)):
        part = PoseStamped()
        part.header.frame_id, part.pose.position.x, part.pose.position.y = frame, 0.45, y
        part.pose.orientation.z, part.pose.orientation.w = math.sin(0.3), math.cos(0.3)
        set_stamp(part.header.stamp, first_ns + 5 * 10**8)
        camera.publish(part)
    probe.until(lambda: belt.next_part)
    # It was 50 mm along when the belt had run 125 mm.
    assert belt.pose(belt.next_part, belt.next_part.offset + 0.125) == pytest.approx(
        (0.45, 0.02, 0, 0.6), abs=1e-6
    )
