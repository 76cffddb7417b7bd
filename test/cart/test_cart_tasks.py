"""`cart-pendulum sim`, judged from its log alone."""

import os
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cart_pendulum_sim.cli import main
from cart_pendulum_sim.control.balance import check_controllable
from cart_pendulum_sim.settings import Cart
from experiment_io import InputError, RefusedError

HEAVIER = "--masses 0.11,0.11 --assumed-masses 0.1,0.1"


def states(log):
    columns = np.array(list(log.values()))
    return columns[1:4], columns[4:7]


def lean(log):
    return np.abs(np.angle(np.exp(1j * states(log)[0][1:]))).max(axis=0)


@pytest.mark.parametrize("lengths", [(0.7, 0.5), (0.14, 0.14)])
def test_free_motion_keeps_energy_and_momentum(results, lengths):
    log, summary, _ = results("sim free --lengths {},{}".format(*lengths))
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


@pytest.mark.parametrize("options", ["", HEAVIER, "--model light --lengths 0.7,0.69"])
def test_balance_recovers_from_a_push_and_follows_the_target(results, options):
    log, summary, out = results(f"sim balance {options}".strip())
    assert lean(log)[2900:3000].max() < 0.01 < 0.04 < lean(log)[3000:4000].max()
    assert lean(log).max() < 0.1
    assert lean(log)[-1] < 1e-3
    assert_allclose(log["x"][[6000, -1]], (0, 0.5), atol=0.01)
    assert summary["fault"] is None
    page = (out / "report.html").read_text()
    assert "How near to uncontrollable" in page
    assert "<canvas>" in page


def test_the_reported_split_is_one_that_the_balancer_survives(results, tmp_path):
    split = results("sim balance")[1]["largest_split_rad"]
    for factor, status in ((1, 0), (4, 4)):
        file, angle = tmp_path / f"{factor}.yaml", factor * split / 2
        file.write_text(
            f"/**/plant: {{ros__parameters: {{initial_position: [0, {angle}, {-angle}]}}}}"
        )
        log, summary, _ = results(f"sim balance --duration 2.9 --settings {file}", status)
        assert (
            (lean(log).max() > np.pi / 2)
            == ("fell at t =" in str(summary["fault"]))
            == bool(status)
        )


@pytest.mark.parametrize(
    ("options", "by", "model", "limits"),
    [
        ("", 1.8, {}, (1, 50)),
        (HEAVIER, 1.8, {"masses": (0.11, 0.11)}, (1, 50)),
        ("--lengths 0.5,0.14", 1.8, {"lengths": (0.5, 0.14)}, (1, 50)),
        ("--masses 1,0.5 --cart-mass 0.8", 4, {"masses": (1, 0.5), "cart_mass": 0.8}, (1, 50)),
        ("--force-limit 10 --rail 0.8", 5, {}, (0.8, 10)),
    ],
)
def test_swing_up(results, textbook, options, by, model, limits):
    log, summary, _ = results(f"sim swing-up {options}".strip())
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
    log, summary, _ = results(f"sim swing-up --settings {file} --push 0.1,0,0 --target -0.3")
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
    log, summary, _ = results("sim swing-up --masses 3,3 --assumed-masses 0.1,0.1", 4)
    assert summary["fault"] == "the swing-up did not bring both pendulums up"
    assert not log["force"][-1000:].any()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("balance --lengths 0.5,0.5", 3, "are equal, which makes the pendulums uncontrollable"),
        ("swing-up --lengths 0.5,0.5001", 3, "equal to within 0.1%"),
        ("swing-up --force-limit 0.5", 3, "no swing-up was found within the rail of ±1 m and the"),
        ("swing-up --swing-time 1", 3, "guess 6 of 6 ...\nrefused: no swing-up was found"),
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
def test_refusals_and_bad_input_write_nothing(tmp_path, capsys, arguments, status, message):
    # In this process, which spares a start of Python for each. Any other exception fails the test.
    with mock.patch.dict(os.environ), pytest.raises(SystemExit) as ending:
        main(["sim", *arguments.split(), "--out", str(tmp_path / "out")])
    assert ending.value.code == status
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
