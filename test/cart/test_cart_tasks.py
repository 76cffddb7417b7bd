"""The cart's tasks offline, judged from the log alone."""

import json
import os
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cart_pendulum_sim.control.balance import check_controllable
from cart_pendulum_sim.settings import Cart
from experiment_io import InputError, RefusedError

HEAVIER = {"masses": (0.11, 0.11), "assumed_masses": (0.1, 0.1)}


@pytest.fixture
def results(cart):
    def simulate(task, **options):
        result = cart.simulate(task, **options)
        return result.columns, result.summary

    return simulate


def states(log):
    columns = np.array(list(log.values()))
    return columns[1:4], columns[4:7]


def lean(log):
    return np.abs(np.angle(np.exp(1j * states(log)[0][1:]))).max(axis=0)


@pytest.mark.parametrize("lengths", [(0.7, 0.5), (0.14, 0.14)])
def test_free_motion_keeps_energy_and_momentum(results, lengths):
    log, summary = results("free", lengths=lengths)
    assert list(log) == ["t", "x", "theta1", "theta2", "v", "omega1", "omega2", "force"]
    assert log["t"].tolist() == [tick / 1000 for tick in range(10_001)]
    assert not log["force"].any()
    (q, v), rods = states(log), np.array(lengths)[:, None]
    along, down = v[0] - rods * np.cos(q[1:]) * v[1:], rods * np.sin(q[1:]) * v[1:]
    bobs = 0.1 * ((along**2 + down**2) / 2 + 9.81 * rods * np.cos(q[1:]))
    kept = {"energy": v[0] ** 2 / 2 + bobs.sum(axis=0), "momentum": v[0] + 0.1 * along.sum(axis=0)}
    assert np.abs(v[1:]).max() > 5
    for name, values in kept.items():
        drift = np.abs(values / values[0] - 1).max()
        assert drift < 1e-7
        assert summary[f"{name}_drift"] == pytest.approx(drift, rel=0.01)


@pytest.mark.parametrize("options", [{}, HEAVIER, {"model": "light", "lengths": (0.7, 0.69)}])
def test_balance_recovers_from_a_push_and_follows_the_target(results, options):
    log, summary = results("balance", **options)
    assert lean(log)[2900:3000].max() < 0.01 < 0.04 < lean(log)[3000:4000].max()
    assert lean(log).max() < 0.1
    assert lean(log)[-1] < 1e-3
    assert_allclose(log["x"][[6000, -1]], (0, 0.5), atol=0.01)
    assert summary["fault"] is None


def test_the_reported_split_is_one_that_the_balancer_survives(results, tmp_path):
    split = results("balance", duration=0.01)[1]["largest_split_rad"]
    for factor, status in ((1, 0), (4, 4)):
        file, angle = tmp_path / f"{factor}.yaml", factor * split / 2
        file.write_text(
            f"/**/plant: {{ros__parameters: {{initial_position: [0, {angle}, {-angle}]}}}}"
        )
        log, summary = results("balance", duration=2.9, settings=file)
        assert (
            (lean(log).max() > np.pi / 2)
            == ("fell at t =" in str(summary["fault"]))
            == bool(status)
        )


@pytest.mark.parametrize(
    ("options", "by", "model", "limits"),
    [
        ({}, 1.8, {}, (1, 50)),
        (HEAVIER, 1.8, {"masses": (0.11, 0.11)}, (1, 50)),
        ({"lengths": (0.5, 0.14)}, 1.8, {"lengths": (0.5, 0.14)}, (1, 50)),
        (
            {"masses": (1, 0.5), "cart_mass": 0.8},
            4,
            {"masses": (1, 0.5), "cart_mass": 0.8},
            (1, 50),
        ),
        ({"force_limit": 10, "rail": 0.8}, 5, {}, (0.8, 10)),
    ],
)
def test_swing_up(results, textbook, options, by, model, limits):
    log, summary = results("swing-up", **options)
    q, v = states(log)
    assert np.r_[q[:, 0], v[:, 0]].tolist() == [0, np.pi, np.pi, 0, 0, 0]
    upright = log["t"][np.flatnonzero(lean(log) > 0.1)[-1] + 1]
    assert upright == summary["upright_s"] <= by
    assert log["t"][-1] >= summary["swing_s"] + 3
    assert lean(log)[-1] < 0.01
    assert np.abs(q[0]).max() < limits[0]
    assert np.abs(log["force"]).max() <= limits[1]
    # The log is a motion of the full model under the logged force, by the trapezoidal rule.
    ends = [textbook(q[:, s], v[:, s], log["force"][:-1], **model) for s in np.s_[:-1, 1:]]
    assert_allclose(np.diff(v) * 1000, np.mean(ends, axis=0), rtol=0, atol=0.03)


def test_swing_up_with_damping_then_a_push_and_a_target(results, tmp_path):
    file = tmp_path / "damped.yaml"
    file.write_text("/**: {ros__parameters: {cart_damping: 2, hinge_damping: [0.004, 0.002]}}")
    log, summary = results("swing-up", settings=file, push=(0.1, 0, 0), target=-0.3)
    assert summary["cart"]["hinge_damping"] == [0.004, 0.002]
    assert log["v"][3001] - log["v"][3000] == pytest.approx(0.1, rel=0.1)
    assert lean(log)[3000:].max() < 0.1
    assert log["x"][-1] == pytest.approx(-0.3, abs=0.01)


def test_damping_that_hides_the_difference_or_is_too_stiff_is_refused():
    with pytest.raises(RefusedError, match=r"both pendulums fall at a rate of 2\.86/s"):
        check_controllable(Cart(hinge_damping=(0.1, 0.1)))
    with pytest.raises(InputError, match=r"hinge_damping: 0\.1 is too stiff.* 0\.05"):
        Cart(lengths=(0.5, 0.05), masses=(0.1, 0.01), hinge_damping=(0.0, 0.1))


def test_a_swing_up_on_far_heavier_bobs_is_a_fault_that_keeps_its_log(results):
    log, summary = results("swing-up", masses=(3, 3), assumed_masses=(0.1, 0.1))
    assert summary["fault"] == "the swing-up did not bring both pendulums up"
    assert not log["force"][-1000:].any()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("balance --lengths 0.5,0.5", 3, "are equal, which makes the pendulums uncontrollable"),
        ("swing-up --lengths 0.5,0.5001", 3, "equal to within 0.1%"),
        ("swing-up --force-limit 0.5", 3, "no swing-up was found within the rail of ±1 m and the"),
        ("swing-up --swing-time 1", 3, "refused: no swing-up was found"),
        ("balance --target 0.9", 3, "the target 0.9 m is not within ±0.8 m"),
        ("free --lengths 0.5", 2, "--lengths: lengths must be a list of 2 numbers"),
        ("free --lengths 0.5,-1", 2, "from 0.02 to 10"),
        ("free --masses nan,1", 2, "--masses: each value must be a finite number"),
        ("free --model ful", 2, "did you mean 'full'"),
        ("free --target 0.1", 2, "--target: has no meaning for the task 'free'"),
        ("balance --target 0.3 --duration 2", 2, "--target: comes at 6 s"),
        ("free --duration 0", 2, "--duration: must be from"),
        ("swing-up --duration 4", 2, "must be at least 4.8 s"),
        ("balance --push 0,99,0", 2, "push: would change a speed by more than"),
    ],
)
def test_refusals_and_bad_input_write_nothing(cart, command, tmp_path, arguments, status, message):
    words = ["sim", *arguments.split(), "--out", tmp_path / "out"]
    assert message in command("cart_pendulum_sim", *words, status=status).stderr
    assert not list(tmp_path.iterdir())


def test_the_command_saves_what_the_function_returns(cart, python, tmp_path):
    python("cart_pendulum_sim", "sim", "balance", "--duration", 0.5, "--out", tmp_path)
    made, loaded = cart.simulate("balance", duration=0.5), cart.load_result(tmp_path)
    assert loaded.summary == made.summary
    for name in ("t", "q", "v", "force"):
        assert np.array_equal(getattr(loaded, name), getattr(made, name))
    assert (loaded.q.shape, len(loaded.plot().axes)) == ((501, 3), 3)
    page = (tmp_path / "report.html").read_text()
    assert "How near to uncontrollable" in page
    assert "<canvas>" in page


def test_a_fall_ends_the_command_with_status_4_and_its_files(command, tmp_path):
    words = ["sim", "balance", "--push", "0,0.3,0", "--duration", 4, "--out", tmp_path]
    assert "fault: a pendulum fell" in command("cart_pendulum_sim", *words, status=4).stderr
    assert (tmp_path / "report.html").exists()


def test_ctrl_c_during_the_report_keeps_the_log(command, read_table, tmp_path, monkeypatch):
    from cart_pendulum_sim.reports import page

    monkeypatch.setattr(page, "render_page", lambda *_: os.kill(os.getpid(), signal.SIGINT))
    command("cart_pendulum_sim", "sim", "free", "--duration", 0.1, "--out", tmp_path, status=130)
    assert len(read_table(tmp_path / "log.csv")["t"]) == 101
    assert json.loads((tmp_path / "summary.json").read_text())["fault"] is None


def test_somebody_elses_file_is_not_replaced(command, tmp_path):
    (tmp_path / "log.csv").write_text("my notes")
    result = command("cart_pendulum_sim", "sim", "free", "--out", tmp_path, status=2)
    assert "log.csv" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my notes"]


def test_a_controller_of_ones_own_is_called_once_a_tick(cart):
    times = []

    def steady(t, q, v):
        times.append(t)
        return 0.5

    result = cart.simulate("swing-up", controller=steady, model="light", duration=1)
    assert_allclose(times, result.t)
    assert_allclose(result.q[:, 0], 0.25 * result.t**2, atol=1e-12)
    assert result.fault == "the swing-up did not bring both pendulums up"
    assert result.summary["user_controller"] == "steady"
    with pytest.raises(InputError, match="one finite force, but at t = 0 s gave None"):
        cart.simulate("balance", controller=lambda t, q, v: None)
    with pytest.raises(TypeError, match="did you mean 'lengths'"):
        cart.simulate("balance", length=(1, 2))
