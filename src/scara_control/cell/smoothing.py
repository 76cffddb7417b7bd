"""Turn a free polyline into a smooth route, and make that quicker while it stays free.

Each round proposes many changed routes, ranks them by an estimate of their time, and checks a few
of the quicker ones in one batch.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scara_control.cell.roadmap import Blockers
from scara_control.cell.spline import basis
from scara_control.model.kinematics import Array

_CONTROL_POINTS = (9, 17, 33, 65)
_ROUNDS, _PROPOSALS, _CHECKED = 3, 60, 13
_SAMPLES = 54


class Rates(NamedTuple):
    """Each joint's speed limit, and the acceleration that it can reach."""

    speed: Array
    acceleration: Array


class Route(NamedTuple):
    """Control points, with the least and the most that each of their values may be."""

    control: Array
    lower: Array
    upper: Array
    # How many spans at its start and its end are known to be free.
    skipped: tuple[int, int]


def durations(control: Array, rates: Rates) -> Array:
    """Estimate the least time of each spline, from rest to rest.

    Along a path whose length is measured in units of the acceleration limits, the square of the
    speed changes by at most twice the length. The speed limits and the curvature cap it.
    """
    count = control.shape[1]
    _, slope, bend = basis(count, math.ceil(24 / count))[:, None] @ (control / rates.acceleration)
    norm = np.maximum(np.abs(slope).max(axis=2), 1e-12)
    along = (bend * slope).sum(axis=2) / np.maximum((slope * slope).sum(axis=2), 1e-24)
    across = np.abs(bend - along[..., None] * slope).max(axis=2)
    fastest = (np.abs(slope) * (rates.acceleration / rates.speed)).max(axis=2)
    cap = norm**2 / (np.maximum(fastest**2, across) + 1e-24)
    cap[:, 0] = cap[:, -1] = 0.0
    steps = (norm[:, 1:] + norm[:, :-1]) / (2 * (norm.shape[1] - 1))
    # What the bend takes of the joints' acceleration is lost for speeding up.
    way = np.zeros(norm.shape)
    squares = cap
    for _ in range(2):
        used = np.minimum(across * squares / norm**2, 0.9) if squares is not cap else 0 * cap
        way[:, 1:] = np.cumsum(steps * (2 - used[:, 1:] - used[:, :-1]), axis=1)
        forward = np.minimum.accumulate(cap - way, axis=1) + way
        backward = np.minimum.accumulate((cap + way)[:, ::-1], axis=1)[:, ::-1] - way
        squares = np.maximum(np.minimum(forward, backward), 0.0)
    speed = np.sqrt(squares)
    return np.asarray((2 * steps / (speed[:, 1:] + speed[:, :-1] + 1e-12)).sum(axis=1))


def control_points(polyline: Array, weights: Array) -> Iterator[Array]:
    """Yield ever more points on ``polyline``, whose splines lie ever nearer to it."""
    lengths = np.linalg.norm(np.diff(polyline, axis=0) * weights, axis=1)
    polyline, lengths = polyline[np.append(True, lengths > 1e-9)], lengths[lengths > 1e-9]
    if not len(lengths):
        yield polyline
        return
    for count in _CONTROL_POINTS:
        pieces = np.maximum(np.round(lengths / lengths.sum() * (count - 1)), 1).astype(int)
        legs = zip(polyline, polyline[1:], pieces, strict=False)
        points = [np.linspace(a, b, n, endpoint=False) for a, b, n in legs]
        yield np.vstack([*points, polyline[-1]])


def samples(control: Array, skipped: tuple[int, int]) -> Array:
    """Return points along each spline, without some spans at its start and its end."""
    count = control.shape[1]
    per_span = max(math.ceil(_SAMPLES / count), 3)
    matrix = basis(count, per_span)[0]
    return np.asarray(matrix[skipped[0] * per_span : len(matrix) - skipped[1] * per_span] @ control)


def quicken(route: Route, blockers: Blockers, rates: Rates) -> list[Array]:
    """Return the control points of ever quicker routes."""
    random, history = np.random.default_rng(0), [route.control]
    best, helpful = durations(route.control[None], rates)[0], np.zeros((0, *route.control.shape))
    for number in range(_ROUNDS):
        control = history[-1]
        changes = np.concatenate([helpful, _changes(control, random, 0.7**number)])
        proposed = np.clip(control + changes, route.lower, route.upper)
        times = durations(proposed, rates)
        quicker = np.argsort(times)[: np.count_nonzero(times < best)]
        if not len(quicker):
            continue
        # The boldest changes are seldom free, so modest ones are tried too.
        chosen = quicker[
            np.unique((np.linspace(0, 0.85, _CHECKED) ** 1.5 * len(quicker)).astype(int))
        ]
        free = chosen[blockers(samples(proposed[chosen], route.skipped)) < 0]
        helpful = proposed[free] - control
        if len(free):
            history.append(proposed[free[0]])
            best = times[free[0]]
    return history


def _changes(control: Array, random: np.random.Generator, size: float) -> Array:
    """Smooth some joints over some part of the route, and push others a little at random."""
    count = len(control)
    places, shape = np.linspace(0, 1, count), (_PROPOSALS, 1, 1)
    smoothed = (_smoothers(count) @ control)[random.integers(0, 5, _PROPOSALS)] - control
    centre, width = random.random(shape), random.choice([0.15, 0.3, 3.0, 3.0], shape)
    window = np.exp(-(((places[:, None] - centre) / width) ** 2))
    strength = random.uniform(0.2, 1, shape) * (random.random((_PROPOSALS, 1, 4)) < 0.6)
    waves = np.sin(np.pi * places[:, None] * [1, 2, 3]) / [1, 2, 4]
    pushes = waves @ random.normal(size=(_PROPOSALS, 3, 4)) * np.ptp(control, axis=0)
    pushed = random.random((_PROPOSALS, 1, 4)) < 0.3
    return np.asarray(smoothed * window * strength + 0.15 * size * pushes * pushed)


@functools.lru_cache(maxsize=32)
def _smoothers(count: int) -> Array:
    """Return matrices that smooth control points, from lightly to a straight line."""
    bends = np.diff(np.eye(count), 2, axis=0)
    fidelity = np.diag([1e9, *np.ones(count - 2), 1e9])
    stiffness = (np.array([0.04, 0.08, 0.15, 0.3, 1.0]) * count) ** 4
    return np.array([np.linalg.solve(fidelity + k * bends.T @ bends, fidelity) for k in stiffness])
