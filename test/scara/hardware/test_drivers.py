"""Both drivers against the stand-in, with each driver's habits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

EPSON = {"rate": 500, "feedback_velocity": "not_finite", "servo_delay": 0.01}
DENSO = {"feedback_rate": 125, "feedback_velocity": "zero", "open_loop": True}
UNKIND = {"zero_stamps": True, "shuffle": True, "extra_joints": ["finger"]}
UNKIND |= {"rate": 200, "feedback_rate": 100}
ODRIVE = {"rate": 1000, "joints": ["d3", "theta4", "theta1", "theta2"]}


@pytest.mark.parametrize(
    ("mode", "habits"),
    [
        pytest.param("servo", EPSON, id="epson"),
        pytest.param("servo", DENSO, id="denso"),
        pytest.param("servo", UNKIND | {"feedback_velocity": "empty", "blend": True}, id="rolling"),
        pytest.param("forward_command", ODRIVE, id="odrive"),
        pytest.param("joint_state", UNKIND | {"feedback_velocity": "zero"}, id="efforts-by-name"),
    ],
)
def test_a_move_with_a_pause_arrives_along_its_path(start_cell, mode, habits):
    cell = start_cell(mode, **habits)
    cell.start_nodes()
    cell.send(turn=0.35)
    cell.wait_until_moving()
    assert cell.tell("pause").success
    cell.arm.wait_for_rest(100, speed=0.01)
    assert cell.arm.position[0] < cell.goal[0] - 0.02
    assert cell.tell("resume").success
    result, log = cell.result()
    assert result.done, result
    cell.check_safe(early=False)

    # A joint move is a straight line between the joints' positions.
    q, way = cell.arm.rows()[:, 2:6] - cell.arm.start, cell.goal - cell.arm.start
    beside = q - np.outer(q @ way / (way @ way), way)
    assert np.abs(beside).max() < 5e-3
    assert_allclose(log.position[-1], cell.goal, atol=0.02)


def test_scara_run_drives_efforts_and_ends_by_itself(start_cell, read_table):
    cell = start_cell("forward_command", feedback_velocity="empty", joints=ODRIVE["joints"])
    cell.run(turn=0.1)
    assert cell.finish(0)[1]["driver"] == "effort"
    cell.check_safe(early=False)
    log = read_table(cell.out / "log.csv")
    assert np.median(log["tau.d3"]) == pytest.approx(-15 * 9.81, rel=0.02)
    assert log["q.theta1"][-1] == pytest.approx(cell.goal[0], abs=0.02)


def test_an_arm_that_is_elsewhere_is_refused_or_approached(start_cell, program_text):
    cell = start_cell("servo")
    elsewhere = program_text((0, 0.05, -0.8, 0.2, 0), (0.5, 0.05, -0.8, 0.21, 0))
    cell.run(program=elsewhere)
    assert "Ask for a slow move there with --approach" in cell.finish(3)[0]
    cell.run("--approach", "--dry-run", program=elsewhere)
    cell.finish(0)
    assert "trajectories" not in cell.arm.status.values
    assert_allclose(cell.arm.position, cell.arm.start, atol=1e-9)

    cell.run("--approach", program=elsewhere)
    cell.finish(0)
    cell.arm.wait_for_rest()
    assert cell.arm.position[2] == pytest.approx(0.79, abs=1e-4)
    # A tenth of each speed limit.
    assert (np.abs(cell.arm.rows()[:, 6:10]) < 1.1 * np.array([0.3, 0.3, 0.15, 0.6])).all()
