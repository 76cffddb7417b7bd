"""Faults in mid-motion. Each leaves the arm safe, names its cause, and keeps the log so far."""

import importlib.util
import signal

import pytest

HAS_ACTION = importlib.util.find_spec("control_msgs") is not None
# Where a busy machine drops states as well, that may be what trips.
FROZEN = "frozen|stale"
FEEDBACK_FAULTS = {"silent": "stale", "not_finite": "not finite"}


def recover(cell):
    """A fault latches, and after the reset the old goal is not taken up again."""
    cell.arm.set_fault("none")
    cell.arm.wait_for_rest()
    before = cell.arm.position
    cell.probe.until(lambda: cell.tell("reset").success)
    cell.arm.run_for(200)
    assert cell.arm.position == pytest.approx(before, abs=5e-3)


def inject(cell, fault, cause):
    if fault in ("frozen", "not_finite"):
        cell.run("--attach")
    else:
        cell.send()
    cell.wait_until_moving()
    cell.arm.set_fault(fault)
    cell.check_fault(cause)
    cell.check_safe()


@pytest.mark.parametrize(
    ("mode", "velocity", "when_frozen"),
    [("servo", "not_finite", FROZEN), ("forward_command", "measured", "stale")],
)
def test_feedback_fails_and_then_a_second_publisher_comes(start_cell, mode, velocity, when_frozen):
    from std_msgs.msg import Float64MultiArray
    from trajectory_msgs.msg import JointTrajectory

    cell = start_cell(mode, feedback_velocity=velocity, shuffle=True)
    cell.start_nodes()
    for fault, cause in (FEEDBACK_FAULTS | {"frozen": when_frozen}).items():
        inject(cell, fault, cause)
        # No fault makes the arm run away from its 0.15 rad/s.
        assert abs(cell.arm.rows(cell.since)[:, 6]).max() < 1
        assert not cell.tell("reset").success
        recover(cell)

    cell.send()
    cell.wait_until_moving()
    kind = JointTrajectory if mode == "servo" else Float64MultiArray
    cell.probe.node.create_publisher(kind, cell.topic, 1)
    cell.check_fault("a second node publishes commands")
    cell.check_safe()


def test_a_trajectory_driver_aborts_stalls_lags_or_ignores(start_cell):
    cell = start_cell("servo")
    cell.start_nodes()
    behind = f"following error|{FROZEN}"
    for fault, cause in {
        "abort": "the driver aborted" if HAS_ACTION else behind,
        "stall": behind,
        "lag": "following error",
    }.items():
        inject(cell, fault, cause)
        recover(cell)

    # A braking that the driver does not take is sent again, until the arm is seen to rest.
    cell.send()
    cell.wait_until_moving()
    cell.arm.set_fault("ignore")
    assert cell.tell("stop").success
    cell.arm.run_for(1200)
    assert "still stopping" in cell.tell("reset").message
    cell.arm.set_fault("none")
    cell.check_fault("a stop was requested")
    cell.check_safe()
    recover(cell)

    cell.arm.set_fault("ignore")
    cell.send()
    cell.check_fault("rejected" if HAS_ACTION else behind)
    cell.check_safe()


@pytest.mark.parametrize("mode", ["servo", "forward_command"])
def test_ctrl_c_stops_the_arm_and_then_the_processes(start_cell, mode):
    cell = start_cell(mode, command_timeout=0)
    cell.run()
    cell.wait_until_moving()
    nodes = cell.process.children()
    cell.process.send_signal(signal.SIGINT)
    cell.check_fault("interrupted", status=130)
    assert not any(node.is_running() for node in nodes)
    # There are no brakes, so only our own stop can have slowed it from 0.15 rad/s.
    assert abs(cell.arm.rows(cell.since)[-1, 6]) < 0.05
    assert cell.arm.position[2] == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(
    ("mode", "victim", "cause"),
    [
        ("servo", "planner", "planner node was ended by signal 9"),
        ("forward_command", "clik", "clik node was ended by signal 9"),
        ("forward_command", "controller", "controller node was ended .* until a watchdog acts"),
        ("servo", "controller", "controller node was ended .* runs a trajectory to the end"),
        ("servo", "driver", "stale"),
    ],
)
def test_a_node_is_killed(start_cell, mode, victim, cause):
    cell = start_cell(mode)
    runs_on = (mode, victim) == ("servo", "controller")
    cell.run(turn=0.6 if runs_on else None)
    cell.wait_until_moving()
    nodes = [node for node in cell.process.children() if victim in node.cmdline()]
    (cell.arm.process if victim == "driver" else nodes[0]).kill()
    cell.check_fault(cause)
    cell.check_safe(early=not runs_on)


def test_the_nodes_stop_the_arm_when_the_command_is_killed(start_cell):
    cell = start_cell("servo")
    cell.run()
    cell.wait_until_moving()
    cell.process.kill()
    assert "stopping: interrupted" in cell.finish(-signal.SIGKILL)[0]
    cell.check_safe()
