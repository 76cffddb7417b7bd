"""The cart's nodes: `cart-pendulum run`, the topics, and somebody else's controller."""

import json
import math
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose

from plant_ros.graph import ros_arguments

pytestmark = pytest.mark.usefixtures("ros")


@pytest.mark.parametrize(
    "task",
    [
        "swing-up --masses 0.11,0.11 --assumed-masses 0.1,0.1",
        "balance --duration 6.2",
    ],
)
def test_lockstep_equals_offline(results, task):
    offline, (online, summary, _) = results(f"sim {task}")[0], results(f"run {task} --lockstep")
    assert list(online) == list(offline)
    for name in offline:
        assert_allclose(online[name], offline[name], rtol=0, atol=1e-9, err_msg=name)
    assert (summary["ticks"], summary["late_ticks"]) == (len(offline["t"]), 0)


def test_real_time_logs_every_tick(results):
    """Without a force, the motion does not depend on how many commands were late."""
    log, summary, _ = results("run free --duration 1")
    assert (summary["lockstep"], summary["ticks"]) == (False, 1001)
    assert summary["energy_drift"] < 1e-7 < np.ptp(log["theta1"])


@pytest.fixture
def start(probe, spawn):
    def run(name, *parameters):
        options = [
            word for p in ("lockstep:=true", "priority:=0", *parameters) for word in ("-p", p)
        ]
        module = "cart_pendulum_sim.nodes.executables"
        process = spawn(module, name, *ros_arguments(probe.namespace), *options)
        probe.until(lambda: probe.state(name))
        return process

    return run


@pytest.fixture
def wait_for(probe):
    """Wait until the plant's x, theta1, theta2 and rates meet a condition."""
    from sensor_msgs.msg import JointState

    states = probe.listen(JointState, "joint_states")

    def wait(condition):
        states.clear()
        probe.until(lambda: any(condition(np.r_[s.position, s.velocity]) for s in states[-5:]))

    return wait


def test_on_their_own_the_nodes_swing_up_and_take_pushes_and_targets(probe, start, wait_for):
    from std_msgs.msg import Float64, Float64MultiArray

    processes = [start("controller", "task:=swing-up"), start("plant")]
    probe.until(lambda: probe.state("controller") == "balancing")
    wait_for(lambda state: np.abs(state).max() < 0.01)
    pushes = probe.publisher(Float64MultiArray, "push")
    for data in ([1.0], [0.0, math.nan, 0.0], [0.0, 1e300, 0.0], [0.0, 0.005, 0.0]):
        pushes.publish(Float64MultiArray(data=data))
    wait_for(lambda state: abs(state[0]) > 0.1)
    targets = probe.publisher(Float64, "cart_target")
    for target in (-0.3, 5.0, math.nan):
        targets.publish(Float64(data=target))
    wait_for(lambda state: np.abs(state - (-0.3, 0, 0, 0, 0, 0)).max() < 0.01)
    assert "is not within ±0.8 m" in probe.refusals()[-1]

    pushes.publish(Float64MultiArray(data=[0.0, 0.2, 0.0]))
    probe.until(lambda: probe.state("controller") == "fallen")
    for process in processes:
        process.send_signal(signal.SIGINT)
    errors = [process.communicate(timeout=60)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert "ignoring push: needs 3 finite impulses" in errors[1]


def test_a_bad_start_is_refused_and_leaves_the_brakes_on(probe, start, cart_pendulum, tmp_path):
    from builtin_interfaces.msg import Duration
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    def trajectory(*rows, names=("x", "theta1", "theta2")):
        points = [
            JointTrajectoryPoint(
                positions=q, velocities=q, accelerations=q, time_from_start=Duration(sec=time)
            )
            for time, q in rows
        ]
        return JointTrajectory(joint_names=names, points=points)

    start("plant")
    start("controller", "task:=swing-up", "wait_for_start:=true")
    probe.until(lambda: probe.state("controller") == "ready")
    publisher, zero = probe.publisher(JointTrajectory, "start"), [0.0] * 3
    for message, reason in (
        (trajectory(), "needs a trajectory"),
        (trajectory((0, zero), (1, zero), names=["x"]), "the joints must be"),
        (trajectory((0, zero), (1, [0.0])), "needs finite positions"),
        (trajectory((0, zero), (0, zero)), "times must rise"),
        (trajectory((0, zero), (1, [1e200] * 3)), "cannot be tracked"),
    ):
        publisher.publish(message)
        probe.until(lambda reason=reason: any(reason in text for text in probe.refusals()))
    attach = ["--attach", "--namespace", probe.namespace, "--lengths", "0.5,0.14"]
    result = cart_pendulum("run", "swing-up", *attach, status=2, cwd=tmp_path)
    assert "the running plant has lengths (0.7, 0.5), not (0.5, 0.14)" in result.stderr
    assert probe.state("plant") == "braked"


def test_the_example_controller_balances(probe, start, spawn, wait_for, root, monkeypatch):
    start("plant", "initial_position:=[0.0, 0.04, 0.04]")
    monkeypatch.chdir(root / "examples")
    spawn("cart_controller", *ros_arguments(probe.namespace))
    wait_for(lambda state: np.abs(state).max() < 0.005)


def test_ctrl_c_keeps_the_log(probe, spawn, tmp_path):
    from std_msgs.msg import Float64MultiArray

    batches = probe.listen(Float64MultiArray, "plant_log")
    options = ["--lockstep", "--duration", 600, "--namespace", probe.namespace, "--out", tmp_path]
    run = spawn("cart_pendulum_sim", "run", "balance", *options)
    probe.until(lambda: len(batches) > 20)
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=60)[1].splitlines()[-1], run.returncode) == ("interrupted", 130)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["fault"] == "interrupted"
    assert 0 < summary["ticks"] < 600_000
