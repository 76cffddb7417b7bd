"""Blended moves run as the smooth curve would, however their points are spaced."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

START = "units: {length: mm, angle: deg}\nstart: [800, 0, 300, 0]\n"
both_timings = pytest.mark.parametrize("timing", ["program", "fastest"])


def lines(points):
    return "moves:\n" + "".join(f"- line: {point}\n" for point in np.round(points, 4).tolist())


@both_timings
def test_a_hundred_pieces_take_the_time_of_one_line(prepare, timing):
    rates = "speed: 200\nacceleration: 1000\nblend: 0.1\n"
    motion = prepare(
        f"{START}{rates}moves: [{{repeat: 100, moves: [line: {{by: {{y: 1}}}}]}}]", timing
    )
    assert motion.plan.motion_time == pytest.approx(100 / 200 + 200 / 1000, abs=0.003)


@both_timings
@pytest.mark.parametrize("sliver", [0.05, 0])
def test_a_sliver_or_a_repeated_point_does_not_slow_the_tool(prepare, tool_rates, timing, sliver):
    points = [(800, y, 300) for y in (50, 50 + sliver, 100)]
    speed = tool_rates(prepare(f"{START}speed: 100\nblend: 0.1\n{lines(points)}", timing))[0]
    assert_allclose(speed[30:-30], 0.1, rtol=0.005)


@both_timings
@pytest.mark.parametrize(("jerk", "seconds"), [("", 0.2), ("jerk: 10000\n", 0.3)])
def test_an_uneven_polygon_runs_as_its_circle(
    prepare, tool_rates, distances, timing, jerk, seconds
):
    angles = np.cumsum(np.random.default_rng(1).uniform(0.05, 2, 150)) / 50
    points = np.column_stack((850 - 50 * np.cos(angles), 50 * np.sin(angles), 300 + 0 * angles))
    text = f"{START}speed: 200\nacceleration: 1000\nblend: 0.1\n{jerk}{lines(points)}"
    motion = prepare(text, timing)
    assert motion.plan.motion_time == pytest.approx(50 * angles[-1] / 200 + seconds, rel=0.02)
    limits = (0.2, 1, 10 if jerk else math.inf)
    assert all(rate.max() <= most for rate, most in zip(tool_rates(motion), limits, strict=True))
    path, polygon = motion.plan.task.position[:, :3], np.vstack(([800, 0, 300], points)) / 1000
    assert distances(path, polygon).max() <= 1e-4
    assert distances(polygon, path).max() <= 1e-4
    assert_allclose(
        [m for _, m in motion.plan.via_misses], distances(polygon, path)[1:-1], atol=1e-6
    )


@both_timings
@pytest.mark.parametrize("seed", range(4))
def test_a_ragged_polyline_keeps_its_tolerance_and_rates(
    prepare, tool_rates, distances, timing, seed
):
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(14, 3)) * 10 ** rng.uniform(-2, 1.3, (14, 1))
    points, tolerance = (800, 0, 300) + np.cumsum(steps, axis=0), 10 ** rng.uniform(-1.3, 0.5)
    rates = f"speed: 300\nacceleration: 3000\nblend: {tolerance}\n" + "jerk: 80000\n" * (seed % 2)
    motion = prepare(START + rates + lines(points), timing)
    path, polygon = motion.plan.task.position[:, :3], np.vstack(([800, 0, 300], points)) / 1000
    assert max(distances(path, polygon).max(), distances(polygon, path).max()) <= tolerance / 1000
    limits = (0.3, 3, 80 if seed % 2 else math.inf)
    assert all(rate.max() <= most for rate, most in zip(tool_rates(motion), limits, strict=True))


@both_timings
def test_the_stated_acceleration_holds_through_a_corner(prepare, tool_rates, timing):
    text = f"{START}acceleration: 2000\nblend: 5\n{lines([(800, 100, 300), (800, 100, 400)])}"
    speed, acceleration, _ = tool_rates(prepare(text, timing))
    assert 1.99 < acceleration.max() <= 2
    assert speed[50:-50].min() > 0.1


def test_an_s_curve_without_a_jerk_has_no_step_in_acceleration(prepare):
    text = f"{START}profile: s-curve\nblend: 5\n{lines([(800, 100, 300), (800, 100, 400)])}"
    acceleration = prepare(text).joints.acceleration
    assert np.abs(np.diff(acceleration, axis=0, prepend=0)).max() < np.abs(acceleration).max() / 20


def test_blended_moves_keep_the_speeds_of_their_times_and_come_early(prepare, tool_rates):
    moves = "moves: [{line: {y: 100}, duration: 1}, {line: {z: 400}, duration: 0.5}]"
    motion = prepare(f"{START}blend: 5\n{moves}")
    first, second = motion.plan.segments
    assert (first.end < 1, second.end - second.start < 0.5) == (True, True)
    speed = tool_rates(motion)[0]
    # With ramps of a third of the time, the peak speed is 1.5 times the mean.
    assert (speed[:800].max(), speed.max()) == pytest.approx((0.15, 0.3), rel=0.005)


def test_the_path_is_smooth_and_the_same_at_any_speed(prepare):
    moves = """blend: 8
moves:
  - line: [800, 200, 300]
  - {arc: [800, 200, 100], through: [900, 200, 200]}
  - joint: [750, -200, 200]
  - {repeat: 5, moves: [line: {by: {x: 3, y: 1}}, line: {by: {y: 4}}]}
  - {jump: [900, 0, 300], lift: 40}
"""
    path = prepare(START + moves).plan.path
    s = np.linspace(0, path.length, 2000)
    for other in (prepare(f"{START}speed: 100\n{moves}"), prepare(START + moves, "fastest")):
        assert (other.plan.path.at(s) == path.at(s)).all()
    s, step = np.concatenate((s, path.knots)).clip(1e-6, path.length - 1e-6), 1e-8
    before, here, after = (path.at(s + shift) for shift in (-step, 0, step))
    assert_allclose((after[:2] - before[:2]) / (2 * step), here[1:], rtol=1e-3, atol=0.05)


def test_a_blend_that_would_make_a_move_late_becomes_a_stop(prepare, tool_rates):
    # A jerk limit makes so tight a corner slower than a stop, which the stated times just allow.
    moves = "moves: [{line: {y: 100}, duration: 0.6}, {line: {z: 400}, duration: 0.6}]"
    motion = prepare(f"{START}jerk: 14900\nblend: 0.01\n{moves}")
    assert all(segment.end - segment.start <= 0.602 for segment in motion.plan.segments)
    assert tool_rates(motion)[2].max() <= 14.9 * 1.0001
    assert motion.plan.via_misses[0][1] == 0
