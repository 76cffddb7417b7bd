import json

import numpy as np
import pytest

import scara_control as api
from scara_control.model.elasticity import held_modes
from scara_control.model.load import Load
from scara_control.settings import load_settings
from scara_control.simulation.arm_builder import ArmBuilder


@pytest.fixture(scope="module")
def tapped(belt, tmp_path_factory):
    """The first two taps on the realistic plant, and that plant's modes."""
    taps = api.tap(robot=belt, payload=2).program
    short = type(taps)(taps.name, taps.source, taps.steps[:4] + taps.steps[6:8], shaping="off")
    run = api.simulate(short, robot=belt, payload=2, settings=["denso", "realistic"])
    arm = ArmBuilder(belt, 10**6).build(Load(2.0), load_settings("realistic").plant)
    return run, held_modes(belt, arm.k, belt.home)


def write_table(path, **columns):
    np.savetxt(path, np.column_stack([*columns.values()]), "%.7g", ",", header=",".join(columns))
    return path


@pytest.mark.parametrize("signal", ["acceleration", "effort"])
def test_the_realistic_plant_is_found_within_three_percent(tapped, belt, signal):
    run, true = tapped
    found = api.resonance(run, robot=belt, payload=2, signal=signal).robot
    frequencies, ratios = np.transpose(found.resonances)
    assert frequencies == pytest.approx(true.frequencies, rel=0.03)
    assert ratios == pytest.approx(true.damping_ratios, rel=0.2)
    assert [joint.stiffness for joint in found.joints[:2]] == pytest.approx([2500, 900], rel=0.06)
    assert found.shaping == "model"
    assert found.joints[2:] == belt.joints[2:]
    assert found.masses == belt.masses


def test_a_bag_and_a_turned_accelerometer_give_the_same(tapped, belt, tmp_path):
    pytest.importorskip("rosbags")
    run, _ = tapped
    x, y, z = (run.columns[f"imu.{axis}"] for axis in "xyz")
    table = write_table(tmp_path / "imu.csv", time=run.t + 1e3, ax=z, ay=x + y, az=x - y)
    for log in (run.save(tmp_path / "run", bag=True) / "bag", table):
        summary = api.resonance(log, robot=belt, payload=2).summary
        assert summary["signal"] == "acceleration"
        springs = [spring["stiffness"] for spring in summary["springs"].values()]
        assert springs == pytest.approx([2500, 900], rel=0.06)


def test_the_commands_take_one_knock_in_positions_to_a_shaped_plan(scara, tmp_path):
    t, rng = np.arange(0, 3, 0.004), np.random.default_rng(0)
    rate, since = 2 * np.pi * 11.0, np.maximum(t - 0.5, 0)
    ring = 1e-3 * np.exp(-0.04 * rate * since) * np.sin(rate * since)
    names = ("shoulder", "elbow", "slide", "wrist")
    joints = {f"q.{name}": rng.normal(0, 3e-6, len(t)) for name in names}
    joints["q.shoulder"] += ring
    log = write_table(tmp_path / "log.csv", t=t, **joints)
    scara("resonance", log, "--robot", "light", "--out", tmp_path / "found")
    summary = json.loads((tmp_path / "found/summary.json").read_text())
    [mode] = summary["resonances"]
    assert tuple(mode.values()) == pytest.approx((11.0, 0.04), rel=0.01)
    assert "only one of the two modes" in summary["notes"][0]
    assert isinstance(api.load_result(tmp_path / "found"), api.Resonances)

    robot = tmp_path / "found/robot.yaml"
    assert "at 11 Hz" in api.plan("light-cycle", robot=robot).summary["notes"][-1]
    scara("tap", "--robot", robot, "--at", "0.5,-1,-0.05,0", "--out", tmp_path / "tap")
    taps = api.plan(tmp_path / "tap/program.yaml", robot=robot)
    assert not any("shaping" in note for note in taps.summary["notes"])
    assert np.abs(taps.q - (0.5, -1, -0.05, 0)).max() < 0.02


def test_noise_is_not_taken_for_ringing(tmp_path):
    t, (ax, ay, az) = np.arange(0, 6, 0.002), np.random.default_rng(3).normal(size=(3, 3000))
    with pytest.raises(api.RefusedError, match="no ringing stands out"):
        api.resonance(write_table(tmp_path / "noise.csv", t=t, ax=ax, ay=ay, az=az))
    with pytest.raises(api.InputError, match="is t in seconds"):
        api.resonance(write_table(tmp_path / "ms.csv", t=1e3 * t, ax=ax, ay=ay, az=az))
    with pytest.raises(api.InputError, match="t,ax,ay,az"):
        api.resonance(write_table(tmp_path / "other.csv", t=t, x=ax))


def test_taps_are_checked_against_the_cell(light, tmp_path):
    cell = tmp_path / "cell.yaml"
    cell.write_text("obstacles: {block: {box: [2, 2, 0.1], at: {z: 0.2}}}\n")
    with pytest.raises(api.CollisionError):
        api.tap(robot=light, cell=cell)
