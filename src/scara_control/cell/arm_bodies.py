"""The arm and what it carries as bodies, and the pairs of them that could hit each other."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio

from experiment_io.errors import InputError
from scara_control.cell.bodies import Bodies, Body, Flags, Indices
from scara_control.cell.prisms import Prisms, level_gaps, vertical_gaps
from scara_control.description.meshes import load_mesh
from scara_control.model.kinematics import (
    REST,
    SLIDE,
    Array,
    Geometry,
    Vector,
    forward_kinematics,
    plane_order,
)
from scara_control.model.robot import Robot
from scara_control.model.shapes import Carried, LinkShapes, Shape

TOOL, PART = "the tool", "the part"

# Bodies that are never further apart than this are joined, and so are not checked.
_JOINED = 0.01
# Stands in for the bodies of an arm that has no shape at all. It is in no pair.
_POINT = Body("", Shape("sphere", (0.0,)))


class ArmKey(NamedTuple):
    """What of a `Robot` matters here. Unlike a robot, it can be the key of a cache."""

    geometry: Geometry
    links: tuple[LinkShapes, ...]
    slide_depth: int
    joint_count: int
    ranges: tuple[Vector, ...]

    @staticmethod
    def of(robot: Robot) -> ArmKey:
        ranges = []
        for joint in robot.joints:
            half = 1.0 if joint.prismatic else math.pi * bool(joint.name)
            ranges.append(
                (joint.lower, joint.upper) if math.isfinite(joint.lower) else (-half, half)
            )
        depth, count = robot.joints[SLIDE].depth, len(robot.role_names)
        return ArmKey(robot.geometry, robot.links, depth, count, tuple(ranges))


class ArmBodies(NamedTuple):
    # From the root frame's axes to those whose z is the vertical, in which the bodies are.
    view: Array
    links: Sequence[LinkShapes]
    bodies: Sequence[Body]
    # Of each pair, the one that is further from the base comes first.
    pairs: Sequence[Sequence[int]]


@functools.lru_cache(maxsize=16)
def arm_bodies(key: ArmKey, carried: Carried) -> ArmBodies:
    view = np.eye(4)[[*plane_order(key.geometry), 3]]
    links = [*map(_readable, key.links), *carried_links(key, carried)]
    bodies = []
    for link in links:
        lifted = link.depth > key.slide_depth
        shapes = (shape.transformed(view) for shape in link.shapes)
        bodies += [Body(link.name, shape, link.depth - lifted, lifted) for shape in shapes]
    owners = [link for link in links for _ in link.shapes]
    pairs = [
        (outer, inner)
        for (outer, a), (inner, b) in itertools.permutations(enumerate(owners), 2)
        if a.depth > b.depth and a.name not in b.allowed and b.name not in a.allowed
    ]
    if not pairs:
        return ArmBodies(view, links, bodies or [_POINT], [])
    placed, (first, second) = Bodies(key.geometry, bodies), np.array(pairs).T
    ranges = np.array(key.ranges)
    kept = ~(_meet_at_a_joint(placed, owners, first, second) | _never_level(placed, first, second))
    first, second = first[kept], second[kept]
    apart = ~_always_touch(placed, ranges, first, second)
    return ArmBodies(view, links, bodies, np.column_stack([first, second])[apart].tolist())


def _meet_at_a_joint(
    bodies: Bodies, owners: Sequence[LinkShapes], first: Indices, second: Indices
) -> Flags:
    """Find the neighbours that their joint's range keeps right, however roughly they are drawn."""
    depths, turns = np.array([link.depth for link in owners]), bodies.turns
    of_arm = np.array([link.name not in (TOOL, PART) for link in owners])
    at_joint = (turns[first] == turns[second]) | _share_an_axis(bodies, first, second)
    return np.asarray((depths[first] == depths[second] + 1) & of_arm[first] & at_joint)


def _share_an_axis(bodies: Bodies, first: Indices, second: Indices) -> Flags:
    """Find the pairs that both lie on the axis of the one revolute joint between them."""
    zero, turns = np.zeros(len(first)), bodies.turns
    axes = Prisms(bodies.pivots[turns[first]], zero + 1 + 0j, zero, zero, zero, zero, zero)
    gaps = [level_gaps(bodies.prisms.take(some), axes) for some in (first, second)]
    return np.asarray((turns[first] == turns[second] + 1) & (np.max(gaps, axis=0) < _JOINED))


def _never_level(bodies: Bodies, first: Indices, second: Indices) -> Flags:
    """Find the pairs of which one always stays above the other."""
    lifted = np.array([body.lifted for body in bodies.bodies])
    gaps = vertical_gaps(bodies.prisms.take(first), bodies.prisms.take(second))
    return np.asarray((lifted[first] == lifted[second]) & (gaps > -1e-6))


def _always_touch(bodies: Bodies, ranges: Array, first: Indices, second: Indices) -> Flags:
    """Find the pairs that touch at the corners of the ranges, and at seeded poses between."""
    inside = np.random.default_rng(0).uniform(ranges[:, 0], ranges[:, 1], (16, 4))
    touching = np.ones(len(first), bool)
    # A shaft in its housing counts too, however wide the hole is: there the prisms decide.
    exact_below = np.where(_share_an_axis(bodies, first, second), -math.inf, _JOINED)
    for q in (inside[:1], inside[1:], np.array(list(itertools.product(*ranges)))):
        count = int(touching.sum())
        a, b = np.tile(first[touching], len(q)), np.tile(second[touching], len(q))
        gaps = bodies.gaps(
            np.repeat(q, count, axis=0), a, b, np.tile(exact_below[touching], len(q))
        )
        touching[touching] = (gaps.distance.reshape(len(q), count) < _JOINED).all(axis=0)
    return touching


def _readable(link: LinkShapes) -> LinkShapes:
    try:
        for shape in link.shapes:
            if shape.kind == "mesh":
                load_mesh(shape)
    except InputError as error:
        return LinkShapes(link.name, link.depth, (), str(error))
    return link


def carried_links(key: ArmKey, carried: Carried) -> list[LinkShapes]:
    def matrix(pose: Vector) -> Array:
        turn = pinocchio.exp3(pose[3] * np.eye(3)[key.geometry.vertical])
        return np.asarray(pinocchio.SE3(turn, np.array(pose[:3])).homogeneous)

    flange = matrix(forward_kinematics(key.geometry, REST))
    held = ((TOOL, carried.tool, flange), (PART, carried.part, flange @ matrix(carried.part_frame)))
    return [
        LinkShapes(name, key.joint_count, tuple(shape.transformed(frame) for shape in shapes or ()))
        for name, shapes, frame in held
    ]
