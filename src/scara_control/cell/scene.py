"""The arm, what it carries and its cell as bodies, and which pairs of them must stay apart."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Collection, Iterator

import numpy as np

from experiment_io.errors import InputError, RefusedError, suggest
from scara_control.cell.arm_bodies import PART, TOOL, ArmKey, arm_bodies
from scara_control.cell.bodies import Bodies, Body
from scara_control.cell.cell_file import Cell, Obstacle
from scara_control.cell.mesh_pieces import piece_prisms
from scara_control.cell.sweep import Pairs
from scara_control.model.kinematics import (
    Array,
    Vector,
)
from scara_control.model.robot import Robot
from scara_control.model.shapes import Carried, Contact, Shape

TOLERANCE = 1e-4
"""Bodies that come within this much more than their margin may be taken as too near."""

# A half-space is a box of this size, and gaps are exact this far beyond the margin, in m.
_VAST, _NEAR = 100.0, 0.01


def scene_of(robot: Robot, cell: Cell, carried: Carried) -> Scene:
    return _scene(ArmKey.of(robot), cell, carried)


class Scene:
    """``unknown`` has the reason for each link whose shape is not known."""

    def __init__(self, key: ArmKey, cell: Cell, carried: Carried) -> None:
        self.cell, self.geometry = cell, key.geometry
        self._arm = arm_bodies(key, carried)
        arm, count = self._arm, len(self._arm.bodies)
        self.unknown = {link.name: link.unknown for link in arm.links if link.unknown}
        if cell and (blind := [link for link in arm.links if link.unknown and link.depth]):
            raise RefusedError(
                f"the shape of {', '.join(link.name for link in blind)} is not known, so the arm "
                f"cannot be checked against the cell ({blind[0].name}: {blind[0].unknown}); "
                "give each a 'shape' under 'links' in a robot YAML"
            )
        fixed = [(item, body) for item in cell for body in _obstacle_bodies(item, arm.view)]
        self._obstacles = {count + index: item for index, (item, _) in enumerate(fixed)}
        self.bodies = Bodies(key.geometry, [*arm.bodies, *(body for _, body in fixed)])
        self._hand = [link.name for link in arm.links if link.depth == key.joint_count]

        moving = [index for index, body in enumerate(arm.bodies) if body.turns or body.lifted]
        pairs = [*itertools.product(moving, self._obstacles), *arm.pairs]
        first, second = np.array(pairs, np.intp).reshape(-1, 2).T
        margins = np.array([0.0] * count + [item.clearance for item, _ in fixed])
        tolerance, levers = np.full(len(first), TOLERANCE), self.bodies.levers(first, second)
        self.pairs = Pairs(first, second, margins[second], tolerance, levers, second >= count)

    def pairs_without(self, contacts: Collection[Contact], place: str) -> Pairs:
        """Return the pairs that are left when the move at ``place`` allows ``contacts``."""
        if not contacts or not self.cell:
            return self.pairs
        names, kept = np.array([body.name for body in self.bodies.bodies]), True
        links = {link.name: link.name for link in self._arm.links} | {"tool": TOOL, "part": PART}
        obstacles = dict.fromkeys(obstacle.name for obstacle in self.cell)
        for obstacle, link in contacts:
            for word, known in ((obstacle, obstacles), (link or "tool", links)):
                if word not in known:
                    raise InputError(
                        place, f"'allow' names the unknown '{word}'; {suggest(word, known)}"
                    )
            own = np.isin(names, [link, links[link]] if link else self._hand)
            kept &= ~(
                own[self.pairs.first] & (names == obstacle)[self.pairs.second] & self.pairs.outside
            )
        return self.pairs.take(np.asarray(kept))

    def distances(self, q: Array, pairs: Pairs) -> Array:
        """Return each pair's distance at each row of ``q``; exact where it is near the margin."""
        first, second = np.tile(pairs.first, len(q)), np.tile(pairs.second, len(q))
        margin = np.tile(pairs.margin, len(q))
        gaps = self.bodies.gaps(
            np.repeat(q, len(pairs.first), axis=0), first, second, margin + _NEAR
        )
        return gaps.distance.reshape(len(q), len(pairs.first))

    def obstacle(self, body: int) -> Obstacle | None:
        return self._obstacles.get(body)

    def name(self, body: int) -> str:
        return self.bodies.bodies[body].name

    def arm_shapes(self, q: Vector) -> list[tuple[str, Shape]]:
        """Return the shapes of the arm and what it carries at one pose, in the root frame."""
        bodies = self._arm.bodies
        matrices = self.bodies.matrices(np.array(q), np.arange(len(bodies)))
        return [
            (body.name, body.shape.placed(self._arm.view.T @ matrix))
            for body, matrix in zip(bodies, matrices, strict=True)
        ]

    def in_root(self, point: Array) -> Vector:
        return tuple((point @ self._arm.view[:3, :3]).tolist())


_scene = functools.lru_cache(maxsize=16)(Scene)


def _obstacle_bodies(obstacle: Obstacle, view: Array) -> Iterator[Body]:
    """A zone is the half-spaces beyond its flat sides, and the space around a round one."""
    shape = obstacle.shape.transformed(view)

    def beyond(axis: int, sign: float, distance: float) -> Body:
        shift = np.eye(4)
        shift[axis, 3] = sign * (distance + _VAST / 2)
        return Body(obstacle.name, Shape("box", (_VAST,) * 3).transformed(shape.matrix @ shift))

    if shape.kind == "half_space":
        yield beyond(2, -1, 0.0)
    elif shape.kind == "mesh":
        yield from (Body(obstacle.name, shape, piece=prism) for prism in piece_prisms(shape))
    elif not obstacle.keep_in:
        yield Body(obstacle.name, shape)
    elif shape.kind == "box":
        yield from (
            beyond(axis, sign, shape.size[axis] / 2) for axis in range(3) for sign in (-1, 1)
        )
    elif math.hypot(*shape.matrix[:2, 2]) < 1e-7:
        yield from (beyond(2, sign, shape.size[1] / 2) for sign in (-1, 1))
        yield Body(obstacle.name, shape, hollow=True)
    else:
        raise InputError(obstacle.place, "a round zone must stand upright")
