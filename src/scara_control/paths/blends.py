"""Blends: how the distance along the path passes from one move to the next, and over what width.

Over a width on either side of the corner, the later move's part of each step ramps from 0 to 1, as
the speed does in an S-curve. Between two lines that gives a parabola with a short cubic at each
end, so that the curvature starts and ends at 0.
"""

import math
from collections.abc import Callable

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.paths.moves import Indices, Mask, PathSample
from scara_control.paths.route import Route, RouteSample

# The fraction of a blend over which its curvature rises: without a limit on jerk, and with one.
_SHARP, _GENTLE = 0.02, 0.4
_SAMPLES = np.linspace(0.0, 1.0, 13)
# This much of a tolerance is used, so that it holds between the samples too.
_USED = 0.97
_TINY, _NARROWEST = 1e-12, 1e-8


def unit_ramp(z: Array, b: Array) -> tuple[Array, Array, Array]:
    """Return way, speed and acceleration at ``z`` in a ramp of unit time up to unit speed.

    The acceleration rises over the fraction ``b`` of it, and falls likewise.
    """
    if not b.any():
        return z**2 / 2, z, np.ones(z.shape)
    near = np.minimum(z, 1 - z)
    rise, rest = np.minimum(near, b), np.maximum(near - b, 0.0)
    slope = np.where(b > 0, rise / np.maximum(b, 1e-300), 1.0) / (1 - b)
    speed = slope * (rise / 2 + rest)
    way = slope * (rise**2 / 6 + rise * rest / 2 + rest**2 / 2)
    late = z > 0.5
    return np.where(late, z - 0.5 + way, way), np.where(late, 1 - speed, speed), slope


def blend_roundings(route: Route) -> Array:
    """Return the fraction of each corner's blend over which its curvature rises."""
    smooth = np.array([move.step.style.s_curve for move in route.moves])
    smooth |= any(math.isfinite(joint.jerk_limit) for joint in route.robot.joints)
    return np.where(smooth | np.roll(smooth, -1), _GENTLE, _SHARP)


def miss_per_width(rounding: Array) -> Array:
    """Return how far a blend passes from a corner, per width and per change of direction."""
    return 2 * unit_ramp(np.full(len(rounding), 0.5), rounding)[0]


def blend_sample(
    route: Route, corners: Indices, width: Array, rounding: Array, distance: Array
) -> tuple[PathSample, PathSample]:
    """Return the later and the earlier move in a blend, with derivatives by the distance."""
    u = np.clip((distance - route.offsets[corners + 1] + width) / (2 * width), 0.0, 1.0)
    way, part, change = unit_ramp(u, rounding)
    gone, left, change = 2 * width * way, 2 * width * (way - u + 0.5), change / (2 * width)
    before, after = route.lengths[corners], route.lengths[corners + 1]
    return (
        PathSample(corners + 1, gone / after, part / after, change / after),
        PathSample(corners, 1 - left / before, (1 - part) / before, -change / before),
    )


def blend_widths(
    route: Route, rounding: Array, smoothed: Mask, before: Array, after: Array
) -> Array:
    """Return each corner's width. Other corners take ``before`` and ``after`` of their moves."""
    lengths, width = route.lengths, np.zeros(len(route))
    ending, starting = lengths - np.roll(after, 1), lengths - before
    if len(corners := np.flatnonzero(route.corners("blend") & ~smoothed)):
        room = np.minimum(np.minimum(ending, lengths / 2)[corners], starting[corners + 1])
        room = np.minimum(room, lengths[corners + 1] / 2)
        width[corners] = _within_tolerance(route, corners, rounding[corners], np.maximum(room, 0.0))

    # A jump's corners take all of its vertical moves but the part that must stay vertical.
    ending, starting = ending - np.roll(width, 1), starting - width
    for kind, vertical, crossing in (("rise", 0, 1), ("fall", 1, 0)):
        if len(corners := np.flatnonzero(route.corners(kind))):
            kept = route.via_value[corners] / route.shapes.length[corners + vertical]
            wanted = (1 - kept) * lengths[corners + vertical]
            room = np.minimum(ending[corners], starting[corners + 1])
            width[corners] = np.min([wanted, room, lengths[corners + crossing] / 2], axis=0)
    return np.where(width > _NARROWEST, width, 0.0)


def _within_tolerance(route: Route, corners: Indices, rounding: Array, room: Array) -> Array:
    """Return widths that keep the tool within the tolerance of each corner and of its moves.

    With r to go on one move and g gone on the next, the tool is compared with the point of the
    programmed path that is g - r past the corner. Between lines in the directions a and b they are
    ``min(r, g) |b - a|`` apart, which peaks where r = g and that point is the corner itself.
    """
    tolerance = route.via_value[corners]
    into, out_of = _tangents(route, corners, 1.0), _tangents(route, corners + 1, 0.0)
    before, after = (np.linalg.norm(tangent, axis=1) + _TINY for tangent in (into, out_of))
    bend = np.linalg.norm(out_of / after[:, None] - into / before[:, None], axis=1)
    first, second = before / route.lengths[corners], after / route.lengths[corners + 1]
    miss = miss_per_width(rounding) * bend * np.sqrt(first * second)
    width = np.minimum(_USED * tolerance / (miss + _TINY), room)

    curved = route.in_joints | route.shapes.bent
    uneven = np.abs(first - second) > 1e-6
    unsure = np.flatnonzero((curved[corners] | curved[corners + 1] | uneven) & (width > 0))

    def deviation(rows: Indices, distance: Array) -> Array:
        blends = unsure[rows]
        later, earlier = blend_sample(
            route, corners[blends], width[blends], rounding[blends], distance
        )
        past = later.s * after[blends] - (1 - earlier.s) * before[blends]
        s = np.where(past > 0, past / after[blends], 1 + past / before[blends])
        beside = RouteSample.single(PathSample.steady(earlier.move + (past > 0), s))
        blended = RouteSample(later, np.arange(len(rows)), earlier)
        return np.asarray(np.linalg.norm(route.points(blended) - route.points(beside), axis=1))

    for _ in range(30):
        if not len(unsure):
            break
        at, reach = route.offsets[corners[unsure] + 1], width[unsure]
        excess = largest(deviation, at - reach, at + reach, zooms=2) / tolerance[unsure]
        unsure, excess = unsure[excess > _USED], excess[excess > _USED]
        width[unsure] *= (0.9 / excess) ** np.where(excess > 2, 0.5, 1.0)
    width[unsure] = 0.0
    return np.asarray(width)


def largest(
    measure: Callable[[Indices, Array], Array], low: Array, high: Array, zooms: int
) -> Array:
    """Return the peak of ``measure(number, distance)`` in each range, by sampling ever nearer."""
    each = np.arange(len(low))
    for _ in range(zooms):
        grid = low[:, None] + (high - low)[:, None] * _SAMPLES
        values = measure(np.repeat(each, len(_SAMPLES)), grid.ravel()).reshape(grid.shape)
        best = values.argmax(axis=1)
        low, high = (grid[each, np.clip(best + step, 0, len(_SAMPLES) - 1)] for step in (-1, 1))
    return np.asarray(values.max(axis=1))


def _tangents(route: Route, moves: Indices, s: float) -> Array:
    """Return the derivative of the tool's position along ``moves``."""
    along = route.shapes.at(PathSample.steady(moves, s))
    if (turning := route.in_joints[moves]).any():
        along[:, turning] = route.tool_motion(along[:, turning], moves[turning])
    return along[1, :, :3]
