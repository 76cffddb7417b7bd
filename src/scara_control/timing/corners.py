"""How long two moves may overlap at a corner, and how far from it the tool then passes."""

from collections.abc import Callable

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.moves import Lane
from scara_control.paths.path import Lanes, Path
from scara_control.timing.profile import Indices, Profiles

_SAMPLES = np.linspace(0.0, 1.0, 13)
_NUDGE, _TINY = 1e-6, 1e-12
# This much of a tolerance is used, so that it holds between samples and at the ticks too.
_SAMPLED = 0.97


def through_points(path: Path, profiles: Profiles, corners: Indices) -> Path:
    """Move ``corners`` so far outwards that their blends pass through the programmed points.

    In the middle of its blend the tool is at ``a V₋ + (1 - a - b) V + b V₊``, where a is left of
    the move to the corner V, and b is done of the next. Both are small, so iterating solves it.
    """
    half = profiles.ramp_out[corners] / 2
    left = 1 - profiles.at(corners, profiles.duration[corners] - half)[0][:, None]
    done = profiles.at(corners + 1, half)[0][:, None]
    points = np.vstack((path.shapes.start[0], path.shapes.end))
    wanted = points[corners + 1]
    for _ in range(24):
        others = left * points[corners] + done * points[corners + 2]
        points[corners + 1] = (wanted - others) / (1 - left - done)
    return path.with_corners(corners, points[corners + 1])


def blend_overlaps(
    path: Path, profiles: Profiles, corners: Indices, tolerance: Array, longest: Array
) -> Array:
    """Return overlaps that keep the tool within ``tolerance`` of each corner and of its moves.

    With r to go on one move and g gone on the next, the tool is compared with the point of the
    programmed path that is g - r past the corner. Between lines in the directions u and w they are
    ``min(r, g) |w - u|`` apart, which peaks where r = g and that point is the corner itself.
    """
    into, out_of = _tangents(path, corners, 1 - _NUDGE), _tangents(path, corners + 1, 0.0)
    before, after = (np.linalg.norm(tangent, axis=1) + _TINY for tangent in (into, out_of))
    bend = np.linalg.norm(out_of / after[:, None] - into / before[:, None], axis=1)
    reach = _SAMPLED * tolerance / (bend + _TINY)
    overlap = profiles.time_within(corners, reach / before, profiles.ramp_out)
    overlap += profiles.time_within(corners + 1, reach / after, profiles.ramp_in)
    overlap = np.minimum(overlap, longest)

    def deviation(rows: Indices, lanes: Lanes) -> Array:
        lead, _, trail = lanes
        past = lead.share * after[rows] - (1 - trail.share) * before[rows]
        share = np.where(past > 0, past / after[rows], 1 + past / before[rows])
        beside = Lanes.single(Lane.steady(trail.move + (past > 0), share))
        gap = _points(path, lanes) - _points(path, beside)
        return np.asarray(np.linalg.norm(gap, axis=1))

    curved = path.in_joints | (path.shapes.angle != 0)
    open_ = np.flatnonzero(curved[corners] | curved[corners + 1])
    for _ in range(30):
        if not len(open_):
            break
        excess = _largest(profiles, corners, overlap, open_, deviation, 2) / tolerance[open_]
        open_, excess = open_[excess > _SAMPLED], excess[excess > _SAMPLED]
        overlap[open_] *= np.sqrt(0.93 / excess)
    overlap[open_] = 0.0
    return overlap


def misses(path: Path, profiles: Profiles, overlap: Array) -> Array:
    """Return how near the tool comes to the end of each move, as it was programmed."""
    corners = np.arange(len(path))
    points, result = path.corner_points(corners), np.zeros(len(path))

    def nearness(rows: Indices, lanes: Lanes) -> Array:
        return np.asarray(-np.linalg.norm(_points(path, lanes) - points[rows], axis=1))

    if len(rounded := np.flatnonzero(overlap)):
        result[rounded] = -_largest(profiles, corners, overlap, rounded, nearness, 4)
    return result


def _largest(
    profiles: Profiles,
    corners: Indices,
    overlap: Array,
    chosen: Indices,
    measure: Callable[[Indices, Lanes], Array],
    zooms: int,
) -> Array:
    """Return the peak of ``measure`` in the ``chosen`` blends, by sampling ever nearer to it."""
    rows, each = np.repeat(chosen, len(_SAMPLES)), np.arange(len(chosen))
    ending, low, high = corners[rows], 0 * overlap[chosen], overlap[chosen]
    for _ in range(zooms):
        grid = low[:, None] + (high - low)[:, None] * _SAMPLES
        time = grid.ravel()
        lead = Lane(ending + 1, *profiles.at(ending + 1, time))
        trail = Lane(ending, *profiles.at(ending, profiles.duration[ending] - overlap[rows] + time))
        values = measure(rows, Lanes(lead, np.arange(len(rows)), trail)).reshape(grid.shape)
        best = values.argmax(axis=1)
        low, high = (grid[each, np.clip(best + step, 0, len(_SAMPLES) - 1)] for step in (-1, 1))
    return np.asarray(values.max(axis=1))


def _points(path: Path, lanes: Lanes) -> Array:
    return path.points(path.joints(lanes)[0], lanes.lead.move)


def _tangents(path: Path, moves: Indices, share: float) -> Array:
    """Return the derivative of the tool's position along ``moves``."""
    tangents = path.shapes.at(Lane.steady(moves, share))[1, :, :3]
    if len(turning := moves[path.in_joints[moves]]):
        here, there = (
            _points(path, Lanes.single(Lane.steady(turning, at))) for at in (share, share + _NUDGE)
        )
        tangents[path.in_joints[moves]] = (there - here) / _NUDGE
    return tangents
