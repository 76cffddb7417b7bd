"""`scara run` on both drivers, as processes, against the mock hardware."""

import json
import signal
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose

UNKIND = {"shuffle": True, "extra_joints": ["finger"], "feedback_velocity": "not_finite"}


def test_an_arm_that_is_elsewhere_is_refused_or_approached(start_cell, program_text):
    cell = start_cell("servo", blend=True, feedback_rate=125, servo_delay=0.02, **UNKIND)
    elsewhere = program_text((0, 0.05, -0.8, 0.2, 0), (0.5, 0.05, -0.8, 0.21, 0))
    cell.run(program=elsewhere)
    assert "Ask for a slow move there with --approach" in cell.finish(3)[0]
    cell.run("--approach", "--dry-run", program=elsewhere)
    cell.finish(0)
    assert "trajectories" not in cell.arm.status.values
    assert_allclose(cell.arm.position, cell.arm.start, atol=1e-9)

    cell.run("--approach", program=elsewhere)
    messages, summary = cell.finish(0)
    assert "setting allow_trajectory_replacement" in messages
    assert (summary["driver"], summary["lag_s"]) == ("trajectory", pytest.approx(0.02, abs=0.006))
    cell.arm.wait_for_rest(100)
    assert cell.arm.position[2] == pytest.approx(0.79, abs=1e-4)
    # A tenth of each speed limit.
    assert (np.abs(cell.arm.rows()[:, 6:10]) < 1.1 * np.array([0.3, 0.3, 0.15, 0.6])).all()


def test_repeated_signals_to_all_processes_stop_the_arm_and_keep_the_log(start_cell):
    """The program is long, so it starts while its setpoints are on their way."""
    cell = start_cell("servo", zero_stamps=True)
    cell.run(dwell=300)
    cell.wait_until_moving()
    processes = [cell.process, *cell.process.children()]
    for number in (signal.SIGINT, signal.SIGINT, signal.SIGTERM):
        for process in processes:
            if process.is_running():
                process.send_signal(number)
        time.sleep(0.03)
    cell.check_fault("interrupted", status=130)
    assert not any(process.is_running() for process in processes)
    cell.check_safe()


def test_a_second_publisher_stops_the_arm(start_cell):
    from trajectory_msgs.msg import JointTrajectory

    cell = start_cell("servo")
    cell.run()
    cell.wait_until_moving()
    cell.probe.node.create_publisher(JointTrajectory, cell.topic, 1)
    cell.check_fault("a second node publishes commands")
    cell.check_safe()


def test_a_killed_controller_leaves_the_arm_at_rest_short_of_its_goal(start_cell):
    cell = start_cell("servo")
    cell.run()
    cell.wait_until_moving()
    next(node for node in cell.process.children() if "controller" in node.cmdline()).kill()
    cell.check_fault("the controller node was ended by signal 9 (Killed). The arm may still be")
    cell.check_safe()


def test_an_effort_run_saves_its_results_and_holds_the_arm_until_it_is_relieved(
    start_cell, read_table
):
    from std_msgs.msg import Float64MultiArray

    joints = ["d3", "theta4", "theta1", "theta2"]
    habits = {"joints": joints, "motor_positions": True, "command_timeout": 0}
    cell = start_cell("forward_command", **habits)
    cell.settings["motor_positions"] = True
    cell.run(turn=0.1)

    def is_saved():
        assert cell.process.poll() is None, cell.process.stderr.read()
        return (cell.out / "report.html").exists()

    cell.probe.until(is_saved)
    summary = json.loads((cell.out / "summary.json").read_text())
    assert (summary["driver"], summary["fault"]) == ("effort", None)
    assert summary["loop_delay_s"] < 0.03
    log = read_table(cell.out / "log.csv")
    assert np.median(log["tau.d3"]) == pytest.approx(-15 * 9.81, rel=0.02)
    cell.arm.run_for(500)
    assert cell.process.poll() is None
    assert_allclose(cell.arm.position, cell.goal, atol=2e-3)

    cell.probe.node.create_publisher(Float64MultiArray, cell.topic, 1)
    assert "nothing else holds the arm" in cell.finish(0)[0]


def test_attaching_finds_the_nodes_driver_and_obeys_the_speed(
    start_cell, start_node, spawn, tmp_path
):
    cell = start_cell("servo")
    start_node("nodes", **cell.settings, rate=200.0)
    (tmp_path / "job.yaml").write_text("moves: [{line: {by: {z: 0.01}}, duration: 0.2}]")
    words = ["--attach", "--namespace", cell.probe.namespace, "--speed", 25, "--out", tmp_path]
    cell.out, cell.process = tmp_path, spawn("scara_control", "run", tmp_path / "job.yaml", *words)
    summary = cell.finish(0)[1]
    assert (summary["driver"], summary["cycle_s"]) == ("trajectory", pytest.approx(0.8, abs=0.1))
    assert cell.arm.position[2] == pytest.approx(cell.arm.start[2] - 0.01, abs=2e-3)
