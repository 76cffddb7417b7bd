"""`scara run`: the real four processes over DDS."""

import json
import signal

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose

from scara_control.execution.experiment import Experiment
from scara_control.model.kinematics import tool_poses

pytestmark = pytest.mark.usefixtures("ros")


@pytest.mark.parametrize(
    "arguments",
    [
        ["course"],
        ["course", "--assumed-payload", 0],
        ["turns.yaml", "--payload", 2],
        ["free.csv", "--robot", "three.urdf", "--payload", 1],
    ],
    ids=["course", "unaware", "turns", "three axes"],
)
def test_lockstep_equals_offline(scara, read_table, program_text, random_urdf, tmp_path, arguments):
    (tmp_path / "three.urdf").write_text(random_urdf("PRR", 2))
    arm = Experiment.load(str(tmp_path / "three.urdf")).robot
    poses = tool_poses(arm.geometry, np.add(arm.home, [(0, 0, 0, 0), (0.5, 0.3, 0.2, 0)]))
    np.savetxt(tmp_path / "free.csv", poses[:, :3], header="x y z")
    turns = program_text((0, 0, -0.8, 0.1, 7), (2, 0.5, -0.6, 0.3, 14), (2.5, 0.5, -0.6, 0.2, 14))
    (tmp_path / "turns.yaml").write_text(turns + "anticipation: 0.3")
    scara("sim", *arguments, cwd=tmp_path)
    result = scara("run", *arguments, "--lockstep", cwd=tmp_path)
    offline, online = (read_table(tmp_path / "out" / name / "log.csv") for name in ("sim", "run"))
    assert list(online) == list(offline)
    for name in offline:
        assert_allclose(online[name], offline[name], rtol=0, atol=1e-9, err_msg=name)
    summary = json.loads((tmp_path / "out/run/summary.json").read_text())
    assert (summary["ticks"], summary["late_ticks"]) == (len(offline["t"]), 0)
    assert "Tracking error" in result.stdout


def test_real_time_logs_every_tick(scara, read_table, tmp_path):
    """How many of them are late depends on the machine, and is the benchmark's business."""
    scara("run", "course", "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["lockstep"], summary["ticks"], summary["fault"]) == (False, 4001, None)
    assert summary["late_ticks"] < summary["ticks"]
    assert read_table(tmp_path / "log.csv")["t"].tolist() == [tick / 1000 for tick in range(4001)]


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


@pytest.mark.parametrize("name", ["controller", "planner"])
def test_a_dead_node_fails_the_run(moving, tmp_path, name):
    run, nodes = moving
    nodes[name].kill()
    message = f"fault: the {name} node was ended by signal 9 (Killed)"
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
