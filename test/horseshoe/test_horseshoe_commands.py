"""`horseshoe sim` and `sweep`, as a user runs them."""

import functools
import json

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose
from shapely import affinity


@pytest.fixture
def horseshoe(python, tmp_path):
    return functools.partial(python, "horseshoe_sim", cwd=tmp_path)


def test_the_default_files_show_a_ringer(horseshoe, read_table, tmp_path):
    assert "ringer, at rest" in horseshoe("sim").stdout
    log = read_table(tmp_path / "out/sim/log.csv")
    summary = json.loads((tmp_path / "out/sim/summary.json").read_text())
    assert list(log) == ["t", "x", "y", "theta", "vx", "vy", "omega"]
    assert log["t"].tolist() == [tick / 1000 for tick in range(len(log["t"]))]
    assert (summary["format"], summary["ringer"], summary["score"]) == (1, True, "ringer")
    assert summary["force"] * 0.2 == pytest.approx(summary["mass"] * log["vx"][200])
    assert summary["torque"] * 0.2 == pytest.approx(summary["inertia"] * log["omega"][200])
    assert summary["impacts"][0]["contacts"][0]["inside"]

    shoe = affinity.rotate(shapely.Polygon(summary["outline"]), log["theta"][-1], (0, 0), True)
    shoe, stake = affinity.translate(shoe, log["x"][-1], log["y"][-1]), summary["stake"]
    assert shoe.convex_hull.contains(shapely.Polygon(stake))
    assert shoe.distance(shapely.Polygon(stake)) == pytest.approx(summary["distance_m"])
    report = (tmp_path / "out/sim/report.html").read_text()
    assert all(f"<figcaption>{angle}°: " in report for angle in range(0, 360, 60))


def test_an_elastic_throw_keeps_its_energy_and_is_not_scored(horseshoe, read_table, tmp_path):
    result = horseshoe("sim", "--angle", -90, "--restitution", 1, "--friction", 0, "--drag", 0)
    log = read_table(tmp_path / "out/sim/log.csv")
    summary = json.loads((tmp_path / "out/sim/summary.json").read_text())
    speed = np.hypot(log["vx"], log["vy"])
    energy = summary["mass"] * speed**2 + summary["inertia"] * log["omega"] ** 2
    assert_allclose(energy[200:], energy[200], rtol=1e-12)
    assert (log["theta"][0], log["t"][-1]) == (-np.pi / 2, 3)
    assert (summary["ringer"], summary["score"], bool(summary["impacts"])) == (False, None, True)
    assert "still moving" in result.stdout


def test_a_sweep_agrees_with_single_throws(horseshoe, read_table, tmp_path):
    horseshoe("sweep", "--angles", 4, "--spins", 2, "--max-spin", 17)
    runs = read_table(tmp_path / "out/sweep/runs.csv")
    assert runs["angle"].tolist() == [-180, -90, 0, 90] * 2
    assert runs["spin"].tolist() == [0] * 4 + [17] * 4
    assert runs["ringer"].tolist() == [0, 0, 1, 0] * 2
    assert (runs["ringer"] + runs["close"] + runs["miss"] == 1).all()
    horseshoe("sim", "--angle", 90)
    single = json.loads((tmp_path / "out/sim/summary.json").read_text())
    assert runs["distance"][-1] == single["distance_m"]
    assert "The map of ringers" in (tmp_path / "out/sweep/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "scene", "message"),
    [
        ("sim --restitution 1.5", "", "--restitution: restitution must be a number from 0 to 1"),
        ("sim --restitution nan", "", "--restitution: restitution must be a number from 0 to 1"),
        ("sim --friction -1", "", "--friction: friction must be a number from 0"),
        ("sim", "outline: [[0,0],[1,1],[1,0],[0,1]]", "s.yaml, line 1: outline crosses itself"),
        ("sim", "start: [2.06, 0]", "s.yaml: the shoe starts inside the stake"),
        ("sim", "stake: [[-1,-1],[1,-1],[0,1]]", "s.yaml: the shoe starts inside the stake"),
        ("sweep", "start: [1.89, 0]", "s.yaml: the shoe starts inside the stake"),
        ("sweep --drag 0", "", "--drag: a sweep needs drag"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(horseshoe, tmp_path, arguments, scene, message):
    (tmp_path / "s.yaml").write_text(scene or "format: 1")
    assert message in horseshoe(*arguments.split(), "--scene", "s.yaml", status=2).stderr
    assert not (tmp_path / "out").exists()
