"""`scara run`: the real four processes over DDS."""

import json
import signal
import time

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose

from scara_control.execution.experiment import Experiment
from scara_control.model.kinematics import tool_poses

pytestmark = pytest.mark.usefixtures("ros")


# Every kind of move: those that go through the CLIK, and those that pass it.
EVERY_MOVE = """
tools: {pen: {x: 0.02, z: -0.03}}
start: [0.8, 0, 0.2, 7]
blend: 0.005
moves:
  - {line: {y: 0.03}, via: exact}
  - line: {z: 0.23, yaw: 7.1}
  - {arc: {x: 0.84}, through: {x: 0.82, y: 0.05}}
  - {gripper: close, payload: {mass: 8, centre: [0.02, 0], inertia: 0.01}}
  - dwell: 0.02
  - tool: pen
  - {circle: {by: {y: 0.01}}, profile: s-curve}
  - {jump: {by: {y: -0.05}}, lift: 0.01, gripper: open, payload: {mass: 1, assumed: 0.5}}
  - {joint: {by: {z: 0.02, yaw: 0.1}}}
  - {line: {by: {x: -0.02}}, payload: 2}
"""


def assert_same_logs(folder, read_table):
    offline, online = (read_table(folder / "out" / name / "log.csv") for name in ("sim", "run"))
    assert list(online) == list(offline)
    for name in offline:
        assert_allclose(online[name], offline[name], rtol=1e-9, atol=1e-9, err_msg=name)
    sim, run = (
        json.loads((folder / "out" / n / "summary.json").read_text()) for n in ("sim", "run")
    )
    assert (run["ticks"], run["events"]) == (len(offline["t"]), sim["events"])
    return run


@pytest.mark.parametrize(
    "arguments",
    [["job.yaml", "--timing", "fastest"], ["free.csv", "--robot", "three.urdf", "--payload", 1]],
    ids=["every move", "three axes"],
)
def test_lockstep_equals_offline(scara, read_table, random_urdf, tmp_path, arguments):
    (tmp_path / "three.urdf").write_text(random_urdf("PRR", 2))
    arm = Experiment.load(str(tmp_path / "three.urdf")).robot
    poses = tool_poses(arm.geometry, np.add(arm.home, [(0, 0, 0, 0), (0.5, 0.3, 0.2, 0)]))
    np.savetxt(tmp_path / "free.csv", poses[:, :3], header="x y z")
    (tmp_path / "job.yaml").write_text(EVERY_MOVE)
    scara("sim", *arguments, cwd=tmp_path)
    result = scara("run", *arguments, "--lockstep", cwd=tmp_path)
    assert assert_same_logs(tmp_path, read_table)["late_ticks"] == 0
    assert "Tracking error" in result.stdout


def test_real_time_equals_offline_even_if_the_nodes_are_held_up(
    probe, spawn, scara, read_table, tmp_path
):
    """The plant waits for a late command, so a busy machine changes only how long the run takes."""
    scara("sim", "course", cwd=tmp_path)
    run = spawn(
        "scara_control",
        "run",
        "course",
        "--namespace",
        probe.namespace,
        "--out",
        tmp_path / "out/run",
    )
    for name, state in (("plant", "ready"), ("controller", "moving"), ("plant", "moving")):
        probe.until(lambda state=state: state in [s.state for s in probe.statuses("controller")])
        (node,) = (child for child in run.children() if child.cmdline()[3] == name)
        node.suspend()
        time.sleep(0.3)
        node.resume()
    assert probe.until(lambda: [run.poll()] if run.poll() is not None else None) == [0]
    summary = assert_same_logs(tmp_path, read_table)
    assert (summary["lockstep"], summary["ticks"], summary["fault"]) == (False, 4001, None)
    assert summary["late_ticks"] > 0
    assert summary["skipped_s"] > 0.25


@pytest.fixture
def moving(probe, spawn, program_text, tmp_path):
    """Return a `scara run` in the middle of a long motion, and its nodes by name."""
    from std_msgs.msg import Float64MultiArray

    (tmp_path / "slow.yaml").write_text(program_text((0, 0, -0.8, 0, 0), (20, 0, -0.8, 0.5, 0)))
    batches = probe.listen(Float64MultiArray, "plant_log")
    options = ["--lockstep", "--namespace", probe.namespace, "--out", tmp_path / "out"]
    run = spawn("scara_control", "run", tmp_path / "slow.yaml", *options)
    probe.until(lambda: len(batches) > 20)
    nodes = {child.cmdline()[3]: child for child in run.children()}
    assert set(nodes) == {"planner", "clik", "controller", "plant"}
    return run, nodes


def assert_ended(run, nodes, status, message, out):
    errors = run.communicate(timeout=60)[1]
    assert (run.returncode, errors.splitlines()[-1]) == (status, message)
    assert "Traceback" not in errors
    assert not any(node.is_running() for node in nodes.values())
    summary = json.loads((out / "summary.json").read_text())
    assert message.endswith(summary["fault"])
    assert 0 < summary["ticks"] < 20_000


def test_ctrl_c_ends_everything_and_keeps_the_log(moving, tmp_path):
    run, nodes = moving
    run.send_signal(signal.SIGINT)
    assert_ended(run, nodes, 130, "interrupted", tmp_path / "out")


def test_a_dead_node_fails_the_run(moving, tmp_path):
    run, nodes = moving
    nodes["planner"].kill()
    message = "fault: the planner node was ended by signal 9 (Killed)"
    assert_ended(run, nodes, 4, message, tmp_path / "out")


def test_the_nodes_end_when_the_command_is_killed(moving, probe):
    run, nodes = moving
    run.kill()

    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert probe.until(lambda: not any(map(alive, nodes.values())))
