"""Whole throws, judged as benchmarks/horseshoe_throws.py judges its thousand."""

import dataclasses
import math
import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from horseshoe_sim.model.scene import load_scene
from horseshoe_sim.model.scoring import score
from horseshoe_sim.settings import ThrowSettings
from horseshoe_sim.simulation.offline import simulate
from horseshoe_sim.simulation.throw import launch_effort

SCENE = load_scene()
BAR = np.array([-0.01 - 0.1j, 0.01 - 0.1j, 0.01 + 0.1j, -0.01 + 0.1j])
DIAMOND = np.array([0.05, 0.05j, -0.05, -0.05j])
POINT_FIRST = np.array([1, 1.02 - 0.01j, 1.02 + 0.01j])
FLAT_FIRST = np.array([1 + 0.01j, 1 - 0.01j, 1.02])


@pytest.fixture(scope="module")
def benchmark_code(root):
    pytest.importorskip("shapely", minversion="2.0")
    return runpy.run_path(str(root / "benchmarks/horseshoe_throws.py"))


@pytest.fixture(scope="module")
def throw(benchmark_code):
    """Simulate a throw that has to meet every target but, in lasting contact, the retracing."""

    def run(settings, scene=SCENE, reversible=True, **changes):
        log = simulate(dataclasses.replace(scene, **changes), settings)
        figures = benchmark_code["judge"](log)
        if not reversible:
            figures.pop("Retrace error (m)", None)
        assert {k: x for k, x in figures.items() if not x <= benchmark_code["TARGETS"][k]} == {}
        return log

    return run


def straight(restitution=1.0, friction=0.0, speed=4.0):
    return ThrowSettings(0.0, speed, 0.0, restitution, friction, 0.0, 0.6)


@pytest.mark.parametrize("elastic", [True, False])
def test_seeded_throws_meet_the_targets(benchmark_code, throw, elastic):
    cases = [benchmark_code["random_throw"](SCENE, seed, elastic) for seed in range(80)]
    logs = [throw(settings, scene) for scene, settings in cases]
    assert sum(map(benchmark_code["strikes_inside"], logs)) >= 20
    for log in logs:
        said = any(hit.inside for strike in log.impacts for hit in strike.contacts)
        assert said or not benchmark_code["strikes_inside"](log)
    kinds = {hit.kind for log in logs for strike in log.impacts for hit in strike.contacts}
    assert kinds >= {"shoe corner", "stake corner"}


def test_the_judge_sees_a_shoe_that_tunnels_between_ticks(benchmark_code):
    thin = dataclasses.replace(SCENE, outline=BAR / 10, stake=POINT_FIRST + 100j)
    log = simulate(thin, straight(speed=100.0))
    stake = POINT_FIRST + log.position[210, 0] + 0.04 - 1
    through = dataclasses.replace(log, scene=dataclasses.replace(thin, stake=stake))
    assert abs(log.position[:, 0] - stake.mean()).min() > 0.03
    assert benchmark_code["overlap"](through) > 1e-4


def test_launch_and_drag_follow_their_closed_forms():
    log = simulate(dataclasses.replace(SCENE, start=1j), ThrowSettings(angle=90.0))
    t, release = log.time[:-1, None], np.array([5, 0, 17])
    pushed, dragged = np.minimum(t, 0.2), np.maximum(t - 0.2, 0)
    travel = pushed**2 / 0.4 + (1 - np.exp(-2.5 * dragged)) / 2.5
    assert_allclose(log.position[:-1], (0, 1, math.pi / 2) + release * travel, rtol=0, atol=1e-10)
    assert (log.score, log.impacts, log.velocity[-1].tolist()) == ("miss", [], [0, 0, 0])


def test_the_default_throw_is_a_ringer_and_other_angles_strike_too(throw):
    assert {throw(ThrowSettings(angle=a)).score for a in (-10.0, 0.0, 10.0)} == {"ringer"}
    others = [throw(ThrowSettings(angle=float(angle))) for angle in range(30, 360, 30)]
    assert all(log.impacts for log in others)
    assert {log.score for log in others} >= {"close", "miss"}


@pytest.mark.parametrize(
    ("outline", "stake", "reach", "kinds"),
    [
        (BAR, POINT_FIRST, 0.01, ["stake corner"]),
        (DIAMOND, FLAT_FIRST, 0.05, ["shoe corner"]),
        (DIAMOND, POINT_FIRST, 0.05, ["both corners"]),
        (BAR, FLAT_FIRST, 0.01, ["stake corner"] * 2),
        (SCENE.outline, POINT_FIRST, SCENE.outline[15].real, ["stake corner"]),
        (SCENE.outline, FLAT_FIRST, SCENE.outline[15].real, ["stake corner"] * 2),
    ],
    ids=["edge", "corner", "corners", "flat", "inside", "flat inside"],
)
@pytest.mark.parametrize(("restitution", "friction"), [(1.0, 0.0), (0.5, 0.4)])
def test_a_central_impact_rebounds_straight(
    throw, outline, stake, reach, kinds, restitution, friction
):
    log = throw(straight(restitution, friction), outline=outline, stake=stake)
    (strike,) = log.impacts
    assert [hit.kind for hit in strike.contacts] == kinds
    assert {hit.inside for hit in strike.contacts} == {reach < 0}
    assert strike.t == pytest.approx(0.1 + (1 - reach) / 4, abs=1e-7)
    assert_allclose(strike.velocity_after, (-4 * restitution, 0, 0), atol=1e-8)
    total = np.sum([hit.impulse for hit in strike.contacts], axis=0)
    assert_allclose(total, (-4 * (1 + restitution) * log.scene.mass, 0), atol=1e-8)


@pytest.mark.parametrize("offset", [-1e-6, -1e-7, -1e-9, 1e-12, 3e-8, 2e-7])
def test_corner_on_corner_a_little_off_centre(throw, offset):
    assert throw(
        straight(), outline=DIAMOND, stake=POINT_FIRST + offset * 1j, reversible=False
    ).impacts


@pytest.mark.parametrize(("clearance", "count"), [(1e-6, 0), (-1e-6, 1)])
def test_a_graze_by_a_micrometre_at_full_speed(throw, clearance, count):
    stake = np.array([2, 2.01 + 0.02j, 1.99 + 0.02j]) + (0.05 + clearance) * 1j
    assert len(throw(straight(speed=15.0), outline=DIAMOND, stake=stake).impacts) == count


@pytest.mark.parametrize("stake", [POINT_FIRST, FLAT_FIRST])
def test_chatter_under_the_launcher_settles_into_rest(throw, stake):
    log = throw(straight(0.6, 0.3), stake=stake, start=0.999 - SCENE.outline[15].real + 0j)
    # A ball that falls 1 mm at 20 m/s² has stopped bouncing after 10 ms (1 + e) / (1 - e).
    assert log.impacts[-1].t == pytest.approx(0.04, abs=1e-3)
    assert_allclose(log.velocity[45:200], 0, atol=1e-7)
    assert log.score == "ringer"


@pytest.mark.parametrize(("restitution", "friction"), [(0.0, 0.0), (0.0, 2.0), (0.7, 20.0)])
def test_a_shoe_whirled_round_the_stake_slides_over_its_joints(throw, restitution, friction):
    settings = ThrowSettings(10.0, 8.0, 60.0, restitution, friction, 0.0, 0.3)
    assert throw(settings, start=2 + 0.01j).impacts


@pytest.mark.parametrize(("restitution", "friction"), [(1.0, 0.0), (0.0, 0.1), (0.7, 20.0)])
def test_a_stake_driven_into_a_narrow_notch(throw, restitution, friction):
    notch = np.array([-0.1 - 0.06j, 0.1 - 0.06j, 0.1 - 0.02j, -0.08, 0.1 + 0.02j, 0.1 + 0.06j])
    outline = np.append(notch, -0.1 + 0.06j)
    settings = dataclasses.replace(straight(restitution, friction), angle=0.5, duration=0.3)
    assert throw(settings, outline=outline, start=1.85 + 0j, reversible=False).impacts


def test_a_shoe_pressed_into_a_self_locking_wedge_comes_to_rest(throw, tmp_path):
    """The walls slope by 2 in 15, which is less than the friction of 0.3."""
    (tmp_path / "press.yaml").write_text(
        "format: 1\n"
        "outline: [[0,-0.08],[0.18,-0.08],[0.18,-0.02],[0.03,0],[0.18,0.02],[0.18,0.08],[0,0.08]]\n"
        "stake: [[0.05,0],[0.072,-0.0127],[0.072,0.0127]]\n"
    )
    scene = load_scene(str(tmp_path / "press.yaml"))
    log = throw(ThrowSettings(speed=15.0, spin=1.0, restitution=0.5), scene)
    assert len(log.impacts) < 50
    assert_allclose(log.velocity[35:], 0, atol=1e-9)
    assert_allclose(log.position[35:] - log.end, 0, atol=1e-9)
    work = log.position @ launch_effort(scene, log.settings)
    assert np.diff(log.energy - work).max() < 1e-12
    assert log.score == "ringer"


def test_the_scores_change_where_the_rules_say():
    tips, toe = SCENE.outline.real.max(), SCENE.outline.real.min()
    for x, expected in (
        (2.0 - tips + 1e-6, "ringer"),
        (2.0 - tips - 1e-6, "close"),
        (2.0 - toe + 0.1523, "close"),
        (2.0 - toe + 0.1525, "miss"),
    ):
        assert score(SCENE, (x, 0, 0)) == expected
    assert score(SCENE, (2, 0.12, 0)) == "close"
    assert score(dataclasses.replace(SCENE, outline=BAR), (1.9, 0, 0)) == "close"


def test_a_lively_shoe_that_is_pinched_in_a_wedge_does_not_jam():
    """Its elastic rattle between the two walls grows ever faster as the wedge closes."""
    notch = np.array([-0.1 - 0.06j, 0.1 - 0.06j, 0.1 - 0.012j, -0.08, 0.1 + 0.012j, 0.1 + 0.06j])
    scene = dataclasses.replace(
        SCENE, outline=np.append(notch, -0.1 + 0.06j), stake=POINT_FIRST, start=0.85 + 0j
    )
    log = simulate(scene, ThrowSettings(0.1, 15.0, 0.0, 1.0, 0.3, 0.0, 0.08))
    assert np.bincount([int(impact.t * 1000) for impact in log.impacts]).max() > 200
    assert log.jammed_ticks == 0
    work = log.position @ launch_effort(scene, log.settings)
    assert np.diff(log.energy - work).max() < 1e-9
