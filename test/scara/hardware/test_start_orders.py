"""The nodes and a driver, started in any order."""

import multiprocessing
import runpy

import pytest

from plant_ros.graph import ros_arguments

# Each node is first once and last once, and each pair comes in both orders.
ORDERS = [
    ("plant", "planner", "controller", "clik"),
    ("clik", "controller", "planner", "plant"),
    ("planner", "clik", "plant", "controller"),
    ("controller", "plant", "clik", "planner"),
]
PARAMETERS = {
    "plant": ["mode:=servo", "initial_position:=[0.0,-1.2,0.62,0.0]"],
    "planner": ["ready_timeout:=600"],
    "controller": [
        "driver:=trajectory",
        "feedback_timeout:=10",
        "max_lag:=2",
        "arrival_time:=60",
        "commands:=joint_trajectory_controller/joint_trajectory",
    ],
}
PROGRAM = "moves: [{joint: {joints: {d3: 0.6}}}]"
# Each process is forked from one that has done the imports, which are most of a node's start.
IMPORTS = ["pytest", "scara_control.ros.all_nodes"]
SCRIPT = """
import sys
from scara_control.ros import executables
sys.argv = ARGUMENTS
sys.exit(getattr(executables, NAME)())
"""


@pytest.fixture
def fork(probe, tmp_path):
    context, processes = multiprocessing.get_context("forkserver"), []
    context.set_forkserver_preload(IMPORTS)
    (tmp_path / "node.py").write_text(SCRIPT)

    def start(name):
        pairs = ["priority:=0", "rate:=200", *PARAMETERS.get(name, [])]
        options = [word for pair in pairs for word in ("-p", pair)]
        # A controller with a driver publishes joint_states itself.
        options += ["-r", "joint_states:=truth"] if name == "plant" else []
        values = {"NAME": name, "ARGUMENTS": [name, *ros_arguments(probe.namespace), *options]}
        arguments = str(tmp_path / "node.py"), values
        processes.append(context.Process(target=runpy.run_path, args=arguments))
        processes[-1].start()

    yield start
    for process in processes:
        process.terminate()
    for process in processes:
        process.join(60)
        process.kill()
    assert [process.exitcode for process in processes] == [0] * len(processes)


@pytest.mark.parametrize("order", ORDERS, ids="-".join)
def test_a_goal_is_done_whatever_starts_first(probe, fork, order):
    from sensor_msgs.msg import JointState

    from scara_control.ros.clients.goal_client import GoalClient

    truth = probe.listen(JointState, "truth")
    goals = GoalClient(probe.node, lambda: probe.node.executor.spin_once(0.02), patience=120)
    for name in order:
        fork(name)
        probe.until(lambda name=name: probe.state(name))
        if name == "planner":
            goal = goals.send(PROGRAM)
    result = probe.until(lambda: goals.result(goal))
    assert result.done, result
    probe.until(lambda: truth and abs(truth[-1].position[2] - 0.6) < 1e-4)
    assert max(state.position[2] for state in truth) < 0.62 + 1e-6
