"""Check a whole motion against the cell and against the arm itself (docs/cell.md)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.cell.arm_bodies import PART, TOOL
from scara_control.cell.cell_file import Cell
from scara_control.cell.scene import TOLERANCE, Scene, scene_of
from scara_control.cell.sweep import Approach, Pairs, Sweep
from scara_control.model.kinematics import Array, Vector
from scara_control.model.robot import Robot
from scara_control.model.shapes import Carried, Contact

_ROWS_AT_ONCE = 4000
# A body that is too near may leave. It may come this much nearer, and touch for this long a way.
_LEAVING_SLACK, _LONGEST_TOUCH = 2e-4, 0.02


@dataclass(frozen=True)
class Encounter:
    """``link`` is ``distance`` from ``obstacle`` at ``time``, with the joints ``q`` by role."""

    link: str
    obstacle: str
    distance: float
    time: float
    q: Vector
    # The link's nearest point, in the root frame.
    point: Vector
    scene: Scene = field(repr=False, compare=False)


class CollisionError(RefusedError):
    """A motion would bring a link too near an obstacle or another link.

    ``path`` has the joint positions of the motion that was refused.
    """

    def __init__(self, message: str, encounter: Encounter, path: Array) -> None:
        super().__init__(message)
        self.encounter, self.path = encounter, path

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return CollisionError, (str(self), self.encounter, self.path)


class Stretch(NamedTuple):
    """The part of a motion, from ``start`` to ``end`` seconds, that one move of a program takes."""

    start: float
    end: float
    carried: Carried
    allow: frozenset[Contact]
    # The move's file and line.
    place: str


class Clearance(NamedTuple):
    # The nearest that the arm comes to the cell, if there is one.
    least: Encounter | None = None
    notes: tuple[str, ...] = ()


def check_motion(
    robot: Robot,
    cell: Cell,
    time: Array,
    q: Array,
    stretches: Iterable[Stretch],
    locate: Callable[[float], str],
    is_there: bool = False,
) -> Clearance:
    """Raise `CollisionError` unless the joint positions ``q`` and the lines between are all free.

    ``locate`` begins the message for a time. An arm that ``is_there`` already may start too near
    something, as long as it moves away. So may a part that is picked, and what a move had allowed.
    """
    least: Encounter | None = None
    unknown: dict[str, str] = {}
    for number, stretch in enumerate(_merged(stretches, time[-1])):
        scene = scene_of(robot, cell, stretch.carried)
        pairs, unknown = scene.pairs_without(stretch.allow, stretch.place), scene.unknown
        first = max(int(np.searchsorted(time, stretch.start + 1e-9)) - 1, 0) if number else 0
        rows = slice(first, int(np.searchsorted(time, stretch.end - 1e-9)) + 1)
        known = (least.distance if least else math.inf) if cell else -math.inf
        hit, nearest = check_path(scene, pairs, q[rows], is_there or number > 0, known)
        hit = hit if number else (_enclosed(scene, pairs, q[0]) or hit)
        if hit:
            found = encounter(scene, hit, time[rows], q[rows])
            message = f"{locate(found.time)} {describe(scene, hit, 'would come')}"
            raise CollisionError(message, found, q)
        least = encounter(scene, nearest, time[rows], q[rows]) if nearest else least
    if not unknown:
        return Clearance(least)
    note = f"collisions are not checked for {', '.join(unknown)}, whose shape is not known"
    return Clearance(least, (note,))


def check_path(
    scene: Scene, pairs: Pairs, q: Array, may_leave: bool, least_known: float = -math.inf
) -> tuple[Approach | None, Approach | None]:
    """Return the first hit on a path, and any approach that is nearer than ``least_known``."""
    if not len(pairs.first):
        return None, None
    jobs, hits, least = [(pairs, 0)], [], None
    if may_leave:
        near = scene.distances(q[:1], pairs)[0] < pairs.margin + TOLERANCE
        jobs = [(pairs.take(~near), 0)]
        for pair in map(pairs.take, np.flatnonzero(near)[:, None]):
            free_from = _leaves(scene, pair, q)
            if isinstance(free_from, Approach):
                hits.append(free_from)
            else:
                jobs.append((pair._replace(outside=pair.outside & False), free_from))
    for some, start in jobs:
        for row in range(start, max(len(q) - 1, 1), _ROWS_AT_ONCE):
            sweep = Sweep(scene.bodies, some, q[None, row : row + _ROWS_AT_ONCE + 1])
            hit, nearest = sweep.first_hit(least_known if some.outside.any() else -math.inf)
            if nearest:
                least, least_known = nearest._replace(place=nearest.place + row), nearest.distance
            if hit:
                hits.append(hit._replace(place=hit.place + row))
                break
    return min(hits, key=lambda hit: hit.place, default=None), least


def describe(scene: Scene, hit: Approach, verb: str) -> str:
    """Say what is too near what. ``verb`` is such as "would come"."""
    link, other, obstacle = (
        scene.name(hit.first),
        scene.name(hit.second),
        scene.obstacle(hit.second),
    )
    who = link if link in (TOOL, PART) else f"the link {link}"
    if obstacle is None:
        return f"{who} {verb} against the arm's own link {other}"
    what = f"the edge of the zone {other}" if obstacle.keep_in else f"the obstacle {other}"
    if hit.distance <= TOLERANCE:
        return f"{who} {verb} against {what}"
    return f"{who} {verb} within the clearance of {obstacle.clearance * 1e3:.4g} mm of {what}"


def encounter(scene: Scene, approach: Approach, time: Array, q: Array) -> Encounter:
    rows = np.arange(len(q))
    at, *pose = (float(np.interp(approach.place, rows, values)) for values in (time, *q.T))
    point = scene.bodies.meeting_point(np.array(pose), approach.first, approach.second)
    names = scene.name(approach.first), scene.name(approach.second)
    return Encounter(*names, approach.distance, at, tuple(pose), scene.in_root(point), scene)


def _merged(stretches: Iterable[Stretch], end: float) -> list[Stretch]:
    """Join the neighbours that carry and allow the same."""
    merged: list[Stretch] = []
    for stretch in stretches:
        if merged and (merged[-1].carried, merged[-1].allow) == (stretch.carried, stretch.allow):
            merged[-1] = merged[-1]._replace(end=stretch.end)
        else:
            merged.append(stretch)
    return [*merged[:-1], merged[-1]._replace(end=end)]


def _leaves(scene: Scene, pair: Pairs, q: Array) -> int | Approach:
    """Follow one pair that starts too near. Return the row from which it is free, or its hit."""
    count, free = 32, np.zeros(0, bool)
    while not free.any() and len(free) < len(q):
        count *= 4
        distance = scene.distances(q[:count], pair)[:, 0]
        free = distance > pair.margin[0] + 2 * TOLERANCE
    last = int(free.argmax()) if free.any() else len(q) - 1
    distance = distance[: last + 1]
    steps = np.abs(np.diff(q[: last + 1], axis=0, prepend=q[:1]) @ scene.bodies.coordinates)
    travel = np.cumsum(steps @ pair.levers[0])
    wrong = distance < np.maximum.accumulate(distance) - _LEAVING_SLACK
    wrong |= (distance <= 1e-6) & (travel > _LONGEST_TOUCH - 3 * min(distance[0], 0.0))
    # A motion that ends before it is free must at least have gained something.
    wrong[-1] |= (
        not free.any() and travel[-1] > _LONGEST_TOUCH and distance[-1] < distance[0] + TOLERANCE
    )
    if not wrong.any():
        return last if free.any() else len(q)
    row = int(wrong.argmax())
    return Approach(int(pair.first[0]), int(pair.second[0]), row, float(distance[row]))


def _enclosed(scene: Scene, pairs: Pairs, q: Array) -> Approach | None:
    """Find a body that starts wholly inside a mesh. Any later one would pass its surface."""
    bodies, outside = scene.bodies, pairs.take(pairs.outside)
    shapes = [body.shape for body in bodies.bodies]
    # The pieces of one mesh need only one look.
    some = {
        (a, shapes[b]): b
        for a, b in zip(outside.first.tolist(), outside.second.tolist(), strict=True)
        if "mesh" in (shapes[a].kind, shapes[b].kind) and not bodies.bodies[b].hollow
    }
    for (first, _), second in some.items():
        for inner, outer in ((first, second), (second, first)):
            inside = shapes[outer].kind == "mesh" and bodies.is_inside(q, inner, outer)
            if inside and bodies.nearest(q, first, second).min_distance > 0:
                return Approach(first, second, 0.0, 0.0)
    return None
