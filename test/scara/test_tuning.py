"""The stability analysis against the simulated arm, and the commands tune and compare."""

import json

import numpy as np
import pytest

from scara_control.control.gains import choose_loops
from scara_control.control.laws import LAW_NAMES
from scara_control.control.stability import JointLoop
from scara_control.model.kinematics import REST
from scara_control.model.load import Load
from scara_control.settings import load_settings
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.plant import make_plant

POSE = (0.2, -1.0, 0.6, 0.3)


def growth(regulator, robot, settings, period, plant_settings, ticks=600):
    """Return how much a tiny error has grown between the second and the last quarter of a run."""
    period_ns = round(period * 1e9)
    plant = make_plant(robot, 5.0, plant_settings, tuple(np.add(POSE, 1e-7)), period_ns)
    law = regulator(robot, Load(5.0), settings, period_ns)
    errors, creep = [], (2e-6, 0.0, 2e-6, 0.0)
    for tick in range(ticks):
        # A setpoint that creeps keeps every part of a law awake.
        qd = tuple(np.add(POSE, np.multiply(creep, tick * period)))
        q, v = plant.sense()
        plant.step(law.step(q, v, qd, creep, REST))
        errors.append(np.abs(np.subtract(q, qd)).max())
    _, early, _, late = np.reshape(errors, (4, -1)).max(axis=1)
    return late / max(early, 1e-12)


def test_the_textbook_limits():
    """A held velocity loop needs kd h < 2, and a continuous one kd T < π / 2."""
    assert JointLoop(1e-3, 0, False, kp=1, kd=1990).stable
    assert not JointLoop(1e-3, 0, False, kp=1, kd=2010).stable
    assert JointLoop(1e-5, 0, False, 1, 100).longest_delay == pytest.approx(np.pi / 200, rel=0.005)
    # Routh: s³ + kd s² + kp s + ki needs ki < kp kd.
    assert JointLoop(1e-4, 0, False, 100, 20, ki=1950).stable
    assert not JointLoop(1e-4, 0, False, 100, 20, ki=2050).stable


@pytest.mark.parametrize(
    "settings",
    [ControllerSettings(), ControllerSettings(integral=True), ControllerSettings("adaptive")],
)
def test_the_arm_goes_unstable_at_the_predicted_delay(regulator, robot, settings):
    longest = min(loop.longest_delay for loop in choose_loops(robot, settings, 1_000_000)[0])
    below, above = (
        growth(
            regulator,
            robot,
            settings,
            1e-3,
            PlantSettings(position_only=True, delay=share * longest),
        )
        for share in (0.9, 1.1)
    )
    assert below < 1 < above


@pytest.mark.parametrize("law", LAW_NAMES)
@pytest.mark.parametrize(("rate", "delay"), [(100, 0.02), (1000, 0.03)])
def test_a_robot_files_gains_give_way_where_they_would_be_unstable(
    regulator, robot, law, rate, delay
):
    settings = ControllerSettings(law, expected_delay=delay)
    warnings = regulator(robot, Load(5.0), settings, 10**9 // rate).warnings
    assert "would be unstable" in warnings[0]
    assert "the defaults are used" in warnings[0]
    plant = PlantSettings(position_only=True, delay=delay)
    assert growth(regulator, robot, settings, 1 / rate, plant, max(800, 3 * rate)) < 1.1


def test_gains_in_the_settings_are_kept_with_a_warning(robot):
    settings = ControllerSettings(kd=(100.0, 100.0, 100.0, 2500.0))
    loops, (warning,) = choose_loops(robot, settings, 1_000_000)
    assert loops[3].kd == 2500
    assert warning.startswith("the gains of theta4 (kp 500, kd 2500) would be unstable at 1000 Hz")


def test_tune_proposes_settings_that_work(regulator, scara, robot, tmp_path):
    result = scara("tune", "--rate", 250, "--delay", 0.016, "--integral", "--out", tmp_path)
    assert "would be unstable at 250 Hz with a delay of 16 ms" in result.stdout
    tuned = load_settings(str(tmp_path / "tuned.yaml"))
    assert (tuned.loop.rate, tuned.controller.expected_delay) == (250, 0.016)
    assert choose_loops(robot, tuned.controller, 4_000_000)[1] == ()
    assert (
        growth(
            regulator, robot, tuned.controller, 4e-3, PlantSettings(position_only=True, delay=0.016)
        )
        < 0.5
    )


@pytest.mark.parametrize(
    ("option", "message"),
    [("--rate=nan", "--rate: must be from 20"), ("--kp=1,2", "kp must be a list of 4 numbers")],
)
def test_tune_names_a_bad_option(scara, tmp_path, option, message):
    assert message in scara("tune", option, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_compare_ranks_the_laws_and_keeps_one_that_faults(
    scara, read_table, program_text, tmp_path
):
    (tmp_path / "move.yaml").write_text(program_text((0, 0, -0.8, 0.2, 0), (1, 0.5, -0.6, 0.5, 0)))
    (tmp_path / "strict.yaml").write_text(
        "/**/controller: {ros__parameters: {max_angle_error: 0.004}}"
    )
    options = ("--assumed-payload", 0, "--settings", "strict.yaml", "--out", ".")
    scara("compare", "move.yaml", *options, cwd=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["ranking"] == ["adaptive", "computed-torque+integral", "computed-torque", "pd"]
    assert "following error" in summary["laws"]["pd"]["fault"]
    table, report = read_table(tmp_path / "errors.csv"), (tmp_path / "report.html").read_text()
    for name, figures in summary["laws"].items():
        assert np.sqrt(np.nanmean(table[f"error.{name}"] ** 2)) == pytest.approx(
            figures["rms_error_m"]
        )
        assert name in report
