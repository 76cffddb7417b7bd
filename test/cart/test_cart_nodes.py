"""The cart's nodes: `cart-pendulum run`, the topics, and somebody else's controller."""

import math
import signal
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment_io import InputError
from plant_ros.graph import ros_arguments

pytestmark = pytest.mark.usefixtures("ros")


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("swing-up", {"masses": (0.11, 0.11), "assumed_masses": (0.1, 0.1), "duration": 4.8}),
        ("balance", {"settings": "early.yaml", "duration": 0.5}),
    ],
)
def test_lockstep_equals_offline(cart, task, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "early.yaml").write_text(
        "/**/plant: {ros__parameters: {push_time: 0.1}}\n"
        "/**/controller: {ros__parameters: {target_time: 0.2}}"
    )
    offline, online = cart.simulate(task, **options), cart.run(task, lockstep=True, **options)
    assert list(online.columns) == list(offline.columns)
    for name, values in offline.columns.items():
        assert_allclose(online.columns[name], values, rtol=0, atol=1e-9, err_msg=name)
    assert (online.summary["ticks"], online.summary["late_ticks"]) == (len(offline.t), 0)


def test_a_controller_that_is_held_up_changes_nothing_and_ctrl_c_keeps_the_log(
    cart, probe, spawn, tmp_path
):
    """Without waiting, a fifth of a second under one force would drop the pendulums."""
    from std_msgs.msg import Float64MultiArray

    batches = probe.listen(Float64MultiArray, "plant_log")
    options = ["--duration", 600, "--namespace", probe.namespace, "--out", tmp_path]
    run = spawn("cart_pendulum_sim", "run", "balance", *options)
    probe.until(lambda: probe.state("controller") == "balancing")
    (controller,) = (node for node in run.children() if "controller" in node.cmdline())
    controller.suspend()
    time.sleep(0.2)
    controller.resume()
    seen = len(batches)
    probe.until(lambda: len(batches) > seen + 8)
    run.send_signal(signal.SIGINT)
    time.sleep(0.03)
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=60)[1].splitlines()[-1], run.returncode) == ("interrupted", 130)
    result = cart.load_result(tmp_path)
    assert (result.fault, result.summary["lockstep"]) == ("interrupted", False)
    assert result.summary["late_ticks"] > 0
    assert result.summary["real_time_factor"] < result.t[-1] / (result.t[-1] + 0.15)
    # The plant may have been frozen for the first few ticks of the log.
    moved = np.flatnonzero(result.force)[0]
    offline = cart.simulate("balance", duration=0.3)
    assert_allclose(result.q[moved : moved + 301], offline.q, rtol=0, atol=1e-5)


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


def test_a_bad_start_is_refused_and_leaves_the_brakes_on(probe, start, cart):
    from builtin_interfaces.msg import Duration
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    def trajectory(*rows, names=("x", "theta1", "theta2")):
        points = [
            JointTrajectoryPoint(
                positions=q, velocities=q, accelerations=q, time_from_start=Duration(sec=second)
            )
            for second, q in rows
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
    with pytest.raises(InputError, match=r"plant has lengths \(0.7, 0.5\), not \(0.5, 0.14\)"):
        cart.run("swing-up", attach=True, namespace=probe.namespace, lengths=(0.5, 0.14))
    assert probe.state("plant") == "braked"


def test_the_example_controller_balances(probe, start, spawn, wait_for, root, monkeypatch):
    start("plant", "initial_position:=[0.0, 0.04, 0.04]")
    monkeypatch.chdir(root / "examples")
    example = spawn("cart_controller", *ros_arguments(probe.namespace))
    wait_for(lambda state: np.abs(state).max() < 0.005)
    example.terminate()
    assert example.wait(60) == -signal.SIGTERM
