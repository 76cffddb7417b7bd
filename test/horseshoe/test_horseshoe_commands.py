"""`horseshoe sim` and `sweep`, as a user runs them."""

import functools
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from shapely import affinity, geometry

import horseshoe_sim


@pytest.fixture
def horseshoe(command, tmp_path):
    return functools.partial(command, "horseshoe_sim", cwd=tmp_path)


def test_the_default_files_show_a_ringer(python, read_table, tmp_path):
    assert "ringer, at rest" in python("horseshoe_sim", "sim", cwd=tmp_path).stdout
    log = read_table(tmp_path / "out/sim/log.csv")
    summary = json.loads((tmp_path / "out/sim/summary.json").read_text())
    assert list(log) == ["t", "x", "y", "theta", "vx", "vy", "omega"]
    assert log["t"].tolist() == [tick / 1000 for tick in range(len(log["t"]))]
    assert (summary["format"], summary["ringer"], summary["score"]) == (1, True, "ringer")
    assert summary["force"] * 0.2 == pytest.approx(summary["mass"] * log["vx"][200])
    assert summary["torque"] * 0.2 == pytest.approx(summary["inertia"] * log["omega"][200])
    assert summary["impacts"][0]["contacts"][0]["inside"]

    shoe = affinity.rotate(geometry.Polygon(summary["outline"]), log["theta"][-1], (0, 0), True)
    shoe, stake = affinity.translate(shoe, log["x"][-1], log["y"][-1]), summary["stake"]
    assert shoe.convex_hull.contains(geometry.Polygon(stake))
    assert shoe.distance(geometry.Polygon(stake)) == pytest.approx(summary["distance_m"])
    report = (tmp_path / "out/sim/report.html").read_text()
    assert all(f"<figcaption>{angle}°: " in report for angle in range(0, 360, 60))
    made, loaded = horseshoe_sim.simulate(), horseshoe_sim.load_result(tmp_path / "out/sim")
    assert (loaded.summary, loaded.score) == (made.summary, "ringer")
    assert np.array_equal(np.c_[loaded.q, loaded.v], np.c_[made.q, made.v])
    assert len(loaded.plot().axes) == 3


def test_an_elastic_throw_keeps_its_energy_and_is_not_scored():
    result = horseshoe_sim.simulate(angle=-90, restitution=1, friction=0, drag=0)
    log, summary = result.columns, result.summary
    speed = np.hypot(log["vx"], log["vy"])
    energy = summary["mass"] * speed**2 + summary["inertia"] * log["omega"] ** 2
    assert_allclose(energy[200:], energy[200], rtol=1e-12)
    assert (log["theta"][0], log["t"][-1]) == (-np.pi / 2, 3)
    assert (summary["ringer"], summary["score"], bool(summary["impacts"])) == (False, None, True)
    assert "still moving" in repr(result)


def test_a_sweep_agrees_with_single_throws(horseshoe, read_table, tmp_path):
    horseshoe("sweep", "--angles", 4, "--spins", 2, "--max-spin", 17)
    runs = read_table(tmp_path / "out/sweep/runs.csv")
    assert runs["angle"].tolist() == [-180, -90, 0, 90] * 2
    assert runs["spin"].tolist() == [0] * 4 + [17] * 4
    assert runs["ringer"].tolist() == [0, 0, 1, 0] * 2
    assert (runs["ringer"] + runs["close"] + runs["miss"] == 1).all()
    single = horseshoe_sim.simulate(angle=90).summary
    (axes,) = horseshoe_sim.load_result(tmp_path / "out/sweep").plot().axes
    assert axes.get_ylabel() == "spin (rad/s)"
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
