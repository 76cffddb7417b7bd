"""Control laws of the user's: objects, functions and files, with their gains and their mistakes."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scara_control as api

HOLD = "start: {x: 0.8, y: 0, z: 0.3, yaw: 0}\nmoves: [{dwell: 0.5}]\n"
MOVE = (
    "start: {x: 0.8, y: 0, z: 0.3, yaw: 0}\nmoves: [{line: {y: -0.05, z: 0.32}, duration: 0.3}]\n"
)
FILE = """
from own_helper import DAMPING

class Stiff:
    def __init__(self, kp=1000.0):
        self.kp = kp

    def effort(self, robot, now):
        y = now.a_d + DAMPING * (now.v_d - now.v) + self.kp * (now.q_d - now.q)
        return robot.inverse_dynamics(now.q, now.v, y)
"""
# The form that the first release documented.
PLAIN_FUNCTIONS = """
from scara_control.control.law import Law, corrected
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST
from scara_control.model.vectors import advance, saturate, times


def step(model, memory, q, v, qd, vd, ad):
    planned = inverse_dynamics(qd, vd, ad, model.k, 0.0)
    feedback = times(model.inertia, corrected(model.gains, q, v, qd, vd, REST))
    return saturate(advance(planned, feedback, 1.0), model.effort_limits), memory


LAW = Law(step, start=0.0)
"""


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    texts = {"hold.yaml": HOLD, "move.yaml": MOVE, "laws/stiff.py": FILE}
    (tmp_path / "laws").mkdir()
    for name, text in (texts | {"laws/own_helper.py": "DAMPING = 100"}).items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


class Spring:
    def __init__(self):
        self.stiffness, self.estimates = 1.0, {"ticks": 0}

    def effort(self, robot, now):
        self.estimates["ticks"] += 1
        jacobian, pose = robot.jacobian(now.q), robot.forward_kinematics
        force = self.stiffness * (pose(now.q_d) - pose(now.q)) * (1, 1, 1, 0.1)
        damping = robot.mass_matrix(now.q) @ (60 * (now.v_d - now.v))
        return jacobian.T @ force + damping + robot.inverse_dynamics(now.q, 0 * now.v, 0 * now.v)


def test_a_cartesian_spring_gives_way_as_hooke_says_and_each_run_starts_afresh():
    law = Spring()
    for stiffness in (30_000, 40_000):
        run = api.simulate(
            "hold.yaml", controller=law, gains={"stiffness": stiffness}, assumed_payload=3
        )
        assert run.error[-1] == pytest.approx(2 * 9.81 / stiffness, rel=0.01)
        assert run.columns["estimate.ticks"].tolist() == list(range(1, len(run.t) + 1))
    assert (law.stiffness, run.summary["controller"]) == (1, "Spring (Python)")


def test_a_file_with_gains_equals_the_shipped_law(scara):
    scara("sim", "move.yaml", "--controller", "laws/stiff.py", "--gain", "kp=900,800,700,600")
    own = api.load_result("out/sim")
    shipped = api.simulate("move.yaml", gains={"kp": [900, 800, 700, 600], "kd": 100})
    assert_allclose(own.tau, shipped.tau, atol=1e-8)
    assert own.summary["controller"] == "stiff.py"


def test_a_file_runs_in_the_controller_node_as_offline(ros, scara):
    options = ("--controller", "laws/stiff.py", "--gain", "kp=700", "--assumed-payload", 0)
    scara("run", "move.yaml", *options, "--lockstep", "--one-process")
    offline = api.simulate(
        "move.yaml", controller="laws/stiff.py", gains={"kp": 700}, assumed_payload=0
    )
    assert_allclose(api.load_result("out/run").q, offline.q, atol=1e-9)


def test_joints_are_from_base_to_tool_for_any_order(random_urdf, tmp_path):
    (tmp_path / "arm.urdf").write_text(random_urdf("PRR", 3))
    (tmp_path / "turn.yaml").write_text(
        "start: {joints: {joint0: 0.1, joint1: 0.2, joint2: 0.9}}\n"
        "moves: [{joint: {joints: {joint0: 0.12, joint1: 0.25, joint2: 1}}, duration: 0.3}]"
    )
    run = api.simulate("turn.yaml", robot="arm.urdf", controller="laws/stiff.py")
    assert_allclose(run.q[-1], [0.12, 0.25, 1], atol=1e-4)


def test_a_law_of_plain_functions_still_runs_and_compares(tmp_path):
    (tmp_path / "feedforward.py").write_text(PLAIN_FUNCTIONS)
    comparison = api.compare("move.yaml", controller=["pd", "feedforward.py"])
    assert comparison.ranking == ["feedforward.py", "pd"]
    assert comparison.runs["feedforward.py"].error.max() < 1e-5


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: 1 / 0, r"ZeroDivisionError at line \d+ of test_user_laws.py"),
        (lambda: np.full(4, np.nan), "each effort must be a finite number"),
        (lambda: None, "must return 4 efforts, but returned None"),
    ],
)
def test_a_law_that_fails_in_mid_move_stops_the_arm_on_its_path(mistake, message):
    def effort(robot, now):
        return mistake() if now.t > 0.1 else robot.inverse_dynamics(now.q, now.v, now.a_d)

    run = api.simulate("move.yaml", controller=effort)
    assert re.search(message, run.fault)
    assert run.error.max() < 1e-4
    assert np.abs(run.v[-1]).max() < 1e-3
    assert run.tool[-1, 1] > -0.045


@pytest.mark.parametrize(
    ("text", "gains", "message"),
    [
        ("x = (", None, "SyntaxError"),
        ("\nimport nowhere", None, "ModuleNotFoundError at line 2 of law.py"),
        ("x = 1", None, "needs a class with an effort method"),
        ("class A: effort = 1\nclass B: effort = 1", None, "choose one as law.py:A"),
        ("def effort(now): ...", None, r"must take the arguments \(robot, now\)"),
        ("def effort(robot, now, gain=1): ...", {"gian": 2}, "did you mean 'gain'"),
    ],
)
def test_a_bad_file_is_refused_before_anything_moves(tmp_path, text, gains, message):
    (tmp_path / "law.py").write_text(text)
    with pytest.raises(api.InputError, match=message):
        api.simulate("move.yaml", controller="law.py", gains=gains)
