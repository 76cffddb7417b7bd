"""What version 0.1.0 wrote still opens whole.

That version made the folders in stored/0.1.0, most of them from the job.yaml beside them and at
200 Hz. Their reports are left out for their size.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cart_pendulum_sim
import horseshoe_sim
import scara_control as api
from motion_view.recording import Recording
from scara_control.commissioning.identification.recording import read_recording

STORED = Path(__file__).parent / "stored/0.1.0"
JOB, SLOW = STORED / "job.yaml", STORED / "slow.yaml"


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True, deletechars="")


@pytest.mark.parametrize(
    ("package", "name"),
    [
        *((api, name) for name in ("plan", "sim", "compare", "sweep", "tune", "identify")),
        (cart_pendulum_sim, "cart"),
        (horseshoe_sim, "horseshoe"),
        (horseshoe_sim, "ringers"),
    ],
)
def test_a_result_loads_with_all_its_figures_and_can_be_saved_again(package, name, tmp_path):
    folder = STORED / name
    for result in (
        loaded := package.load_result(folder),
        package.load_result(loaded.save(tmp_path)),
    ):
        assert result.summary == json.loads((folder / "summary.json").read_text())
        for path in folder.glob("*.csv"):
            rows = table(path)
            for column in (c for c in rows.dtype.names if np.isfinite(rows[c]).all()):
                assert_array_equal(result.columns[column], rows[column])


@pytest.mark.parametrize("name", ["plan", "sim", "cart", "horseshoe"])
def test_the_view_replays_every_row(name):
    recording = Recording.read(STORED / name)
    assert_array_equal(recording.time, table(STORED / name / recording.stage.table)["t"])
    assert np.ptp(recording.position, axis=0).max() > 0


@pytest.mark.parametrize("source", ["log.csv", "bag"])
def test_a_log_and_its_bag_can_be_identified_from(source):
    if source == "bag":
        pytest.importorskip("rosbags")
    rows, robot = table(STORED / "sim/log.csv"), api.load_robot()
    recording = read_recording(str(STORED / "sim" / source), robot)
    for found, prefix in ((recording.position, "q"), (recording.effort, "tau")):
        assert_allclose(found.T, [rows[f"{prefix}.{name}"] for name in robot.role_names], atol=1e-9)


def test_a_program_still_goes_where_it_went():
    then, now = api.load_result(STORED / "plan"), api.plan(JOB, settings=SLOW)
    assert_allclose(now.tool, then.tool, atol=1e-6)
    assert now.summary["events"] == then.summary["events"]


def test_fitted_robots_and_gains_can_be_used_wherever_they_are_saved(tmp_path):
    fitted = api.load_result(api.load_result(STORED / "identify").save(tmp_path / "elsewhere"))
    tuned = api.load_result(STORED / "tune").settings
    assert tuned["controller"]["kp"] == [780.0] * 4
    settings = [STORED / "sweep/worst.yaml", STORED / "tune/tuned.yaml", tuned]
    assert api.simulate(JOB, robot=fitted.robot, settings=settings).fault is None
