import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import cKDTree

import scara_control as scara

HZ = 16.0
JUMP = "{jump: {x: 380, y: 150}, lift: 25, clear: 5}"
CORNERS = ("{line: {y: 0}, blend: 2}", "{line: {x: 280}, blend: 2}", "line: {y: 150}")


@pytest.fixture(scope="module")
def both(light):
    def plans(program, **options):
        options = {"robot": light, "continuous_duty": False} | options
        return [scara.plan(program, shape=shape, **options) for shape in ("off", HZ)]

    return plans


def ringing(plan, frequency):
    """The amplitude that the shoulder and the elbow leave in a spring with 3% damping."""
    rate = 2 * np.pi * frequency
    kicks = np.exp((1j + 0.03) * rate * (plan.t[1:] - plan.t[-1])) @ np.diff(plan.v[:, :2], axis=0)
    return np.linalg.norm(kicks * (0.55, 0.25)) / rate


@pytest.mark.parametrize(
    ("moves", "periods"),
    [(["line: {x: 250, y: 200}"], 1), (["joint: {x: 250, y: 200}"], 1), ([JUMP], 1), (CORNERS, 3)],
)
def test_ringing_falls_tenfold_for_a_period_and_bears_ten_percent(both, job, moves, periods):
    plain, shaped = both(job(*moves))
    assert 0 < shaped.t[-1] - plain.t[-1] <= periods / HZ
    band = HZ * np.linspace(0.9, 1.1, 9)
    before, after = (max(ringing(plan, f) for f in band) for plan in (plain, shaped))
    assert after < before / 10
    assert_allclose(shaped.q[[0, -1]], plain.q[[0, -1]], atol=1e-9)


@pytest.mark.parametrize(("kind", "periods"), [("zv", 0.5), ("ei", 1.0)])
def test_the_other_shapers(both, job, kind, periods):
    plain, shaped = both(job("joint: {x: 250, y: 200}"), shaper=kind)
    assert shaped.t[-1] - plain.t[-1] == pytest.approx(periods / HZ, abs=0.001)
    assert ringing(shaped, HZ) < 0.06 * ringing(plain, HZ)


@pytest.mark.parametrize("timing", ["program", "fastest"])
def test_clear_and_blends_hold(both, job, timing):
    tool = both(job(JUMP), timing=timing)[1].tool
    low = tool[tool[:, 2] < 0.205 - 1e-9]
    assert np.abs(np.abs(low[:, :2]) - (0.38, 0.15)).max() < 1e-9
    assert tool[:, 2].max() == pytest.approx(0.225)

    tool = both(job(*CORNERS), timing=timing)[1].tool[:, :2]
    for corner in ((0.38, 0.0), (0.28, 0.0)):
        assert 1e-6 < np.linalg.norm(tool - corner, axis=1).min() <= 0.002
    off_the_lines = np.abs(np.column_stack((tool[:, 0] - 0.38, tool[:, 0] - 0.28, tool[:, 1])))
    assert off_the_lines.min(axis=1).max() <= 0.002


def test_arcs_and_exact_points_keep_their_place(both):
    plain, shaped = both("circle", robot="course")
    drawing = shaped.tool[:, 2] < shaped.tool[:, 2].min() + 1e-9
    centre = plain.tool[plain.tool[:, 2] < plain.tool[:, 2].min() + 1e-9][0, :2] - (0.08, 0)
    assert_allclose(np.linalg.norm(shaped.tool[drawing, :2] - centre, axis=1), 0.08, atol=1e-9)
    plain, shaped = both("course-exact", robot="course")
    assert cKDTree(plain.tool[:, :3]).query(shaped.tool[:, :3])[0].max() < 1e-3
    assert max(point["miss_m"] for point in shaped.summary["via_points"]) < 1e-6


def test_anticipated_moves_share_one_period(both):
    plain, shaped = both("course", robot="course")
    assert 0 < shaped.summary["motion_s"] - plain.summary["motion_s"] <= 1 / HZ


def test_limits_hold_on_a_curve_that_the_copies_would_take_too_fast(both, job, light):
    angles = np.linspace(0.1, 6, 40)
    points = [f"line: {{x: {380 - 60 * np.sin(a):.3f}, y: {50 * a - 150:.3f}}}" for a in angles]
    shaped = both(job(*points, head="blend: 0.1"), timing="fastest")[1]
    assert "keep it within the limits" in shaped.summary["notes"][-1]
    for order, kind in enumerate(("speed", "acceleration", "jerk"), start=1):
        rates = np.abs(np.diff(shaped.q, order, axis=0)).max(axis=0) / 0.001**order
        assert (rates <= [1.0001 * getattr(j, f"{kind}_limit") for j in light.joints]).all()
    assert (np.abs(shaped.tau).max(axis=0) <= [j.effort_limit for j in light.joints]).all()


def test_events_wait_for_the_shaped_arm_and_dwells_keep_their_length(both, job):
    shaped = both(job("line: {y: 0}", "gripper: close", "dwell: 0.1", "line: {x: 300}"))[1]
    [event] = shaped.summary["events"]
    there = shaped.t[np.linalg.norm(shaped.tool[:, :2] - (0.38, 0), axis=1) < 1e-12]
    assert there[[0, -1]] == pytest.approx([event["t"], event["t"] + 0.1])


def test_a_shaped_corner_is_checked_against_the_cell(light, job, tmp_path):
    """A shaped blend goes further into its corner, where the zone ends."""
    moves = ("{line: {x: 450, y: 0}, blend: 30}", "line: {x: 380, y: 150}")
    plain, shaped = (scara.plan(job(*moves), robot=light, shape=shape) for shape in ("off", 4))
    assert shaped.tool[:, 0].max() > plain.tool[:, 0].max() + 0.003
    cell = tmp_path / "cell.yaml"
    wall = "obstacles: {wall: {box: [0.02, 0.02, 0.02], at: {x: 0.55, y: 0, z: 0.21}}}\n"
    cell.write_text(wall)
    room = scara.plan(job(*moves), robot=light, cell=cell).summary["least_clearance"]["distance_m"]
    cell.write_text(f"{wall}clearance: {room - 0.001}\n")
    scara.plan(job(*moves), robot=light, cell=cell)
    with pytest.raises(scara.CollisionError):
        scara.plan(job(*moves), robot=light, cell=cell, shape=4)


def test_the_option_goes_over_the_program_and_that_over_the_robot_file(robot_file, job):
    robot = scara.load_robot(robot_file("shaping: 10"))

    def seconds(head="", **options):
        return scara.plan(job("{line: {y: 0}, duration: 1}", head=head), robot=robot, **options).t[
            -1
        ]

    found = seconds(), seconds("shaping: 20"), seconds("shaping: 20", shape="off")
    assert found == pytest.approx((1.1, 1.05, 1.0))
    with pytest.raises(scara.RefusedError, match="needs the 'stiffness'"):
        seconds(shape="model")
    with pytest.raises(scara.InputError, match=r"--shape: .* but is '-3'"):
        seconds(shape=-3)


def test_the_model_settles_sooner_than_a_shaper_for_another_pose_and_load(job):
    far = job("{jump: {x: 510, y: 130}, lift: 25}", "dwell: 0.6", start="[510, -130, 200]")
    options = {"robot": "light-elastic", "payload": 5, "settings": "epson"}
    [fixed], [model] = (
        scara.simulate(far, shape=shape, **options).summary["stops"] for shape in (17.8, "model")
    )
    assert model["ringing_m"] < fixed["ringing_m"] / 10
    fixed_settles = fixed["settling_s"] or fixed["watched_s"]
    assert model["t"] + model["settling_s"] < fixed["t"] + fixed_settles - 0.5


def test_the_model_follows_a_load_that_is_picked(belt, job):
    def second_move(*first):
        plan = scara.plan(job(*first, "dwell: 0.1", "line: {y: -140}"), robot=belt, shape="model")
        return plan.summary["cycle_s"] - 0.1

    heavy = scara.plan(job("line: {y: -140}"), robot=belt, shape="model", payload=5)
    assert second_move("payload: 5") == pytest.approx(heavy.summary["cycle_s"])
    assert second_move() < heavy.summary["cycle_s"] - 0.02
