"""Impossible motions are refused, with the waypoint and the numbers."""

import dataclasses
import math
import re

import numpy as np
import pytest

from experiment_io import InputError, LimitError, RefusedError
from scara_control.execution.motion import prepare_motion
from scara_control.programs.program import parse_program

START = (0, 0, -0.8, 0.2, 0)


@pytest.fixture
def prepare(course, program_text):
    def run(*rows, **options):
        return prepare_motion(course, parse_program(program_text(*rows, **options), "job.yaml"))

    return run


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(2, 1.2, 0, 0.2, 0)], {}, r"line 3: waypoint p1 .* reach.* 1\.2 m .* at most 0\.99995 m"),
        ([(2, 800, 0, 0.2, 0)], {}, r"Positions are in metres.* 'x \[mm\]'"),
        ([(2, 0, 0, 0.2, 0)], {}, r"line 3: waypoint p1 .* at least 0\.0099998\d m"),
        (
            [(4, 0, 0.8, 0.2, 0)],
            {},
            r"on the way from p0 to p1 \(t = 2\.000 s\) the path is at a singularity",
        ),
        (
            [(2, 0, -0.8, 0.9, 0)],
            {},
            r"at waypoint p1 .* d3 would be at 0\.1 m.* 0\.25 to 1 m; keep z from 0 to 0\.75 m",
        ),
        (
            [(0, 0.5, -0.6, 0.2, 0)],
            {},
            "line 3: waypoint p1 is at t = 0 s, and p0 .* must increase",
        ),
        (
            [(0.6, 0, -0.8, 0.7, 0)],
            {"acceleration": 5},
            r"line 3: .* 5 m/s² is too small .* 0\.5 m from p0 to p1 in 0\.6 s.* fit in 0\.634 s",
        ),
        ([(1, 0, -0.8, 0.2, 2)], {"yaw_acceleration": 7}, "7 rad/s² is too small.* 8 rad/s²"),
        (
            [(1, 0, -0.8, 0.3, 0), (3, 0, -0.8, 0.4, 0)],
            {"anticipation": 1.5},
            r"from p0 to p1 takes 1 s, less than the 1\.5 s",
        ),
        ([(0.4, 0, -0.8, 0.7, 0)], {}, r"d3 would need a speed of 1\.875 m/s, over .* 1\.5 m/s"),
        # 40 kg at 20 m/s², gravity, and friction at the peak speed.
        ([(1, 0, -0.8, 0.7, 0)], {"acceleration": 20}, r"p1 .* d3 .* effort of 959\.\d+ N, .* 600"),
    ],
)
def test_refusal(prepare, rows, options, message):
    with pytest.raises(RefusedError, match=f"^job.yaml.*{message}"):
        prepare(START, *rows, **options)


def test_a_limit_between_two_good_waypoints(prepare):
    """The chord from p0 to p1 passes nearer to the base than the elbow can fold."""
    with pytest.raises(LimitError, match="on the way from p0 to p1") as caught:
        prepare(START, (4, 0.8, 0, 0.2, 0))
    error, nearest = caught.value, 0.8 / math.sqrt(2)
    assert (error.joint, error.time, error.limit) == ("theta2", 2.0, -math.pi / 2)
    assert error.value == pytest.approx(-2 * math.acos(nearest))


def test_a_ramp_between_two_samples_is_not_missed(prepare):
    rows = START, (0.0105, 0, -0.8, 0.2, 0), (1.0105, 0, -0.8, 0.7, 0)
    with pytest.raises(LimitError, match="d3 would need an effort"):
        prepare(*rows, acceleration=5000)


def test_an_overlong_program_is_refused_before_it_is_sampled(prepare):
    with pytest.raises(InputError, match=r"lasts 1e\+09 s; the limit is 9000 s"):
        prepare(START, (1e9, 0, -0.8, 0.3, 0))


def test_the_wrist_starts_on_the_turn_that_leaves_room(prepare):
    joints = prepare(START, (4, 0, -0.8, 0.2, 8.0)).joints
    assert joints.position[[0, -1], 3] == pytest.approx([2.214297 - math.tau, 10.214297 - math.tau])


@pytest.mark.parametrize(
    ("rows", "options", "advice"),
    [
        # 1.5 times the mean speed must stay under 1.5 m/s.
        ([(0.4, 0, -0.8, 0.7, 0)], {}, r"from p0 to p1 would fit in 0\.5 s, not 0\.4 s"),
        # 40 a + 147.15 + 25 v must stay under 600 N.
        ([(1, 0, -0.8, 0.7, 0)], {"acceleration": 20}, r"with an acceleration of 10\.9 m/s²"),
        (
            [(0.3, 0, -0.8, 0.05, 0), (0.6, 0, -0.8, 0.2, 0)],
            {"acceleration": 9, "anticipation": 0.07},
            "from p1 to p2 would fit without anticipation",
        ),
    ],
)
def test_a_refusal_says_what_would_fit(prepare, rows, options, advice):
    with pytest.raises(LimitError, match=advice):
        prepare(START, *rows, **options)


@pytest.mark.parametrize("seed", range(6))
def test_the_advised_duration_is_the_shortest_that_fits(prepare, seed):
    rng = np.random.default_rng(seed)
    target = rng.uniform((0.1, -0.9, 0, -3), (0.4, -0.75, 0.7, 3)).tolist()
    with pytest.raises(LimitError) as caught:
        prepare(START, (0.1, *target))
    duration = float(re.search(r"would fit in (\S+) s", str(caught.value))[1])
    prepare(START, (duration, *target))
    with pytest.raises(LimitError):
        prepare(START, (0.98 * duration, *target))


def test_a_load_that_the_slide_cannot_hold(course, program_text):
    heavy = dataclasses.replace(course, assumed_payload=60.0)
    for text in (
        program_text(START, (9, 0, -0.8, 0.3, 0)),
        "waypoints: [{x: 0, y: -.8, z: 0}, {x: 0, y: -.8, z: .1}]",
    ):
        with pytest.raises(LimitError, match=r"holding the load alone takes 686\.7 N"):
            prepare_motion(heavy, parse_program(text, "job.yaml"))
