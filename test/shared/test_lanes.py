"""Cases side by side give what plain Python gives for each, or say that they cannot."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from loop_compiler.lanes import LANES, LanesDifferError, side_by_side
from loop_compiler.tuples import clamp

pytest.importorskip("numba")


class Point(NamedTuple):
    x: float
    count: int


def waves(x):
    return math.sin(x), math.cos(x)


def mixed(point, y, shared):
    if point.x < 0:
        return Point(0.0, -1)
    if not math.isfinite(y):
        shared[0] = point.x
    total = 0.0
    for _ in range(point.count):
        total += clamp(-y, -0.5, 0.5) * point.x**2 - max(y, 0.1, point.x) / math.sqrt(
            abs(min(y, 2))
        )
    return Point(total + shared[1], int(point.x) + math.floor(-point.x))


def unsupported(x):
    return math.erf(x)


def test_sine_and_cosine_are_exact_to_rounding():
    random = np.random.default_rng(0)
    angles = np.concatenate([random.uniform(-1, 1, 400) * size for size in (1e-3, 7, 1e6)])
    for group in angles.reshape(-1, LANES):
        results = side_by_side(waves)(tuple((x,) for x in group.tolist()), ())
        assert np.abs(np.transpose(results) - (np.sin(group), np.cos(group))).max() < 1e-15


@pytest.mark.parametrize("start", [-3.0, 1.1])
def test_each_lane_equals_plain_python(start):
    cases = tuple((Point(start + lane / 10, 3), 1.1 * lane - 0.8) for lane in range(LANES))
    shared = np.array([0.0, 7.0])
    expected = [mixed(*case, shared) for case in cases]
    results = side_by_side(mixed)(cases, (shared,))
    assert np.array(results) == pytest.approx(np.array(expected), rel=1e-14)


@pytest.mark.parametrize("lane", range(LANES))
@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ((Point(1.5, 2), 1.0), (Point(-1.0, 2), 1.0)),
        ((Point(1.5, 2), 1.0), (Point(1.5, 3), 1.0)),
        ((Point(1.5, 2), 1.0), (Point(2.5, 2), 1.0)),
        ((Point(1.5, 2), 1.0), (Point(1.5, 2), math.nan)),
        ((Point(1.5, 2), math.inf), (Point(1.6, 2), math.inf)),
    ],
    ids=["branch", "whole argument", "whole result", "not finite", "write"],
)
def test_one_lane_that_goes_another_way_is_noticed(usual, odd, lane):
    side_by_side(mixed)((usual,) * LANES, (np.zeros(2),))
    with pytest.raises(LanesDifferError):
        side_by_side(mixed)(
            tuple(odd if i == lane else usual for i in range(LANES)), (np.zeros(2),)
        )


def test_an_unknown_operation_leaves_the_cases_to_the_caller():
    with pytest.raises(LanesDifferError):
        side_by_side(unsupported)(((1.0,),) * LANES, ())
