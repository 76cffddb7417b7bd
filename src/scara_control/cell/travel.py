"""The route of a ``travel``: straight if that is free, or a quick way round (docs/cell.md)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scara_control.cell.bodies import Indices
from scara_control.cell.check import CollisionError, check_path, describe, encounter
from scara_control.cell.roadmap import Roadmap
from scara_control.cell.scene import TOLERANCE, Scene
from scara_control.cell.smoothing import Rates, Route, control_points, durations, quicken, samples
from scara_control.cell.spline import JointSpline, basis
from scara_control.cell.sweep import Approach, Pairs, Sweep
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import ELBOW, REST, SHOULDER, SLIDE, Array, Vector
from scara_control.model.robot import Robot

# What a route keeps on top of the clearance, where its ends allow. It covers the sampling.
_PADDING = 2e-3
# Where no limit is known, a joint is taken to reach full speed in this many seconds.
_RAMP = 0.25
_EXIT_SAMPLES = 200


class _End(NamedTuple):
    """An end of the route. If it is too near something, one joint alone leads away from it.

    Then ``points`` has two more control points, which may lie anywhere up to ``farthest``.
    """

    points: Array
    farthest: Array


def free_route(
    robot: Robot,
    dynamics: Vector | None,
    scene: Scene,
    allowed: Pairs,
    start: Vector,
    goals: Sequence[Vector],
    title: str,
) -> JointSpline:
    """Return a free route from ``start`` to one of ``goals``, of which the first is preferred.

    ``allowed`` are the pairs that are left by the touches that the move allows. Those hold only
    while it leaves its start and reaches its goal. ``title`` begins the message of a refusal.
    """
    return _Search(robot, dynamics, scene, allowed, np.array([start, *goals]), title).route()


class _Search:
    def __init__(
        self,
        robot: Robot,
        dynamics: Vector | None,
        scene: Scene,
        allowed: Pairs,
        ends: Array,
        title: str,
    ) -> None:
        self._scene, self._allowed, self._ends, self._title = scene, allowed, ends, title
        self._robot, self._dynamics = robot, dynamics
        self._pairs = scene.pairs
        spans = [0.0 if joint.prismatic or not joint.name else math.pi for joint in robot.joints]
        stated = np.array([(joint.lower, joint.upper) for joint in robot.joints])
        around = np.column_stack([ends.min(axis=0) - spans, ends.max(axis=0) + spans])
        self._ranges = np.where(np.isfinite(stated), stated, around)
        self._up = math.copysign(1.0, robot.gravity * robot.geometry.slide_sign)

    def route(self) -> JointSpline:
        # Straight up or down is how a part leaves and reaches what it may touch.
        vertical = np.abs(np.delete(self._ends[1] - self._ends[0], SLIDE)).max() < 1e-9
        line = np.linspace(self._ends[0], self._ends[1], 100)
        if self._is_free(line, touching=bool(vertical)):
            return JointSpline(self._ends[:2])
        start, *goals = self._usable_ends()
        rates = _rates(self._robot, self._dynamics, self._ends.mean(axis=0))
        lengths = np.where(np.arange(4) == SLIDE, np.ptp(self._ranges[SLIDE]) + 1e-3, 1.5)
        weights = 1 / np.minimum(rates.speed, np.sqrt(rates.acceleration * lengths) / 2)
        top = self._ranges[SLIDE, int(self._up > 0)]
        roadmap = Roadmap(self._blockers, self._ranges, top, weights)
        found = []
        for polyline in roadmap.search(start.points[-1], [goal.points[-1] for goal in goals]):
            goal = next(goal for goal in goals if (goal.points[-1] == polyline[-1]).all())
            if smooth := self._smooth(polyline, start, goal, weights):
                found.append((durations(smooth.control[None], rates)[0], smooth))
        for _, route in sorted(found, key=lambda item: item[0]):
            history = quicken(route, self._blockers, rates)
            for control in reversed(history):
                dense = basis(len(control), math.ceil(400 / len(control)))[0] @ control
                if self._is_free(dense, touching=any(route.skipped)):
                    return JointSpline(control)
        direct, _ = check_path(self._scene, self._scene.pairs, line, may_leave=False)
        if direct is None:
            # Within the tolerance, two checks of one path may differ.
            return JointSpline(self._ends[:2])
        names = [
            self._scene.name(self._pairs.second[pair]) for pair, _ in roadmap.blocked.most_common()
        ]
        others = [name for name in dict.fromkeys(names) if name != self._scene.name(direct.second)]
        cause = f"on the direct way {describe(self._scene, direct, 'would come')}"
        cause += f", and the ways round it are blocked by {', '.join(others[:4])}" * bool(others)
        raise self._refusal(cause, direct, line)

    def _is_free(self, q: Array, touching: bool) -> bool:
        """Check a path as its plan will be. If ``touching``, its ends may be too near something."""
        if touching:
            return check_path(self._scene, self._allowed, q, may_leave=True)[0] is None
        return bool(Sweep(self._scene.bodies, self._scene.pairs, q[None]).blockers()[0] < 0)

    def _blockers(self, q: Array) -> Indices:
        return Sweep(self._scene.bodies, self._pairs, q).blockers()

    def _usable_ends(self) -> list[_End]:
        """Return the start and the goals that can be reached. Pad the margins as they allow."""
        scene, pairs = self._scene, self._pairs
        slack = scene.distances(self._ends, pairs) - pairs.margin
        ends, refusals = [], []
        for number, q in enumerate(self._ends):
            if slack[number].min() > 2 * TOLERANCE:
                ends.append(_End(q[None], q))
                continue
            hit = check_path(scene, self._allowed, q[None], may_leave=False)[0] if number else None
            if hit is None and (end := self._exit(q)):
                ends.append(end)
                slack[number] = math.inf
                continue
            pair = int(slack[number].argmin())
            distance = slack[number, pair] + pairs.margin[pair]
            hit = hit or Approach(int(pairs.first[pair]), int(pairs.second[pair]), 0.0, distance)
            where = f"at its {'end' if number else 'start'} {describe(scene, hit, 'would be')}"
            refusals.append(self._refusal(where, hit, q[None]))
            slack[number] = math.inf
            if number == 0 or len(refusals) == len(self._ends) - 1:
                raise refusals[0]
        padding = np.minimum(0.6 * slack.min(axis=0), _PADDING)
        self._pairs = pairs._replace(margin=pairs.margin + padding / 2, tolerance=padding / 2)
        return ends

    def _exit(self, q: Array) -> _End | None:
        """Find a joint that leads from ``q`` into free space: the slide upwards if it can."""
        scene, pairs = self._scene, self._scene.pairs
        near = pairs.take(scene.distances(q[None], pairs)[0] < pairs.margin + 2 * _PADDING)
        others = [(role, sign) for role in (SHOULDER, ELBOW) for sign in (1, -1)]
        for role, sign in ((SLIDE, self._up), *others, (SLIDE, -self._up)):
            way = np.tile(q, (_EXIT_SAMPLES, 1))
            limit = self._ranges[role, int(sign > 0)]
            way[:, role] += (limit - q[role]) * np.linspace(0, 1, _EXIT_SAMPLES) ** 2
            hit, _ = check_path(scene, self._allowed, way, may_leave=True)
            way = way[: int(hit.place * 0.9) + 1] if hit else way
            free = (scene.distances(way, near) > near.margin + _PADDING).all(axis=1)
            if free.any():
                # The spline's first span ends at (c₀ + 4 c₁ + c₂) / 6, which must be free.
                step, room = way[np.argmax(free)] - q, way[-1] - q
                second = step * min(1.5, room[role] / step[role]) if step[role] else step
                first = min((6 * step - second) / 4, room, key=lambda shift: abs(shift[role]))
                return _End(q + np.array([0 * q, first, second]), way[-1])
        return None

    def _smooth(self, polyline: Array, start: _End, goal: _End, weights: Array) -> Route | None:
        """Return a free spline near ``polyline``."""
        skipped = (int(len(start.points) > 1), int(len(goal.points) > 1))
        for points in control_points(polyline, weights):
            control = np.vstack([start.points, points[1:-1], goal.points[::-1]])
            if self._blockers(samples(control[None], skipped))[0] >= 0:
                continue
            lower, upper = (np.tile(limits, (len(control), 1)) for limits in self._ranges.T)
            for end, order in ((start, 1), (goal, -1)):
                rows = np.arange(len(control))[::order][: len(end.points)]
                lower[rows], upper[rows] = np.sort([end.points[0], end.farthest], axis=0)
                lower[rows[0]] = upper[rows[0]] = end.points[0]
            return Route(control, lower, upper, skipped)
        return None

    def _refusal(self, cause: str, hit: Approach, path: Array) -> CollisionError:
        found = encounter(self._scene, hit, np.zeros(len(path)), path)
        message = f"{self._title} has no free route: {cause}"
        return CollisionError(message, found, path)


def _rates(robot: Robot, dynamics: Vector | None, q: Array) -> Rates:
    speed = np.array([joint.working_speed for joint in robot.joints])
    acceleration = np.array([joint.acceleration_limit for joint in robot.joints])
    if dynamics:
        pose, efforts = tuple(q.tolist()), [joint.effort_limit for joint in robot.joints]
        weight = np.abs(generated_dynamics.inverse_dynamics(pose, REST, REST, dynamics))
        inertia = np.diag(generated_dynamics.mass_matrix(pose, dynamics))
        acceleration = np.minimum(acceleration, np.maximum(efforts - weight, 1e-6) / inertia)
    return Rates(speed, np.where(np.isfinite(acceleration), acceleration, speed / _RAMP))
