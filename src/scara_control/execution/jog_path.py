"""The way that a jog takes: how far it is free, and how fast the joints may go along it."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from scara_control.cell.check import check_path, describe
from scara_control.cell.scene import TOLERANCE, Scene
from scara_control.cell.sweep import Approach, Pairs
from scara_control.model import path_kinematics
from scara_control.model.kinematics import (
    WRIST,
    Array,
    Geometry,
    Vector,
    elbow_side,
    forward_kinematics,
    plane_order,
    to_root,
    tool_poses,
)
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.timing.joint_limits import SIGNS, JointLimits

JOINTS, ROOT, TOOL = "joints", "root", "tool"

MAX_TOOL_SPEED, MAX_TURN_SPEED = 0.25, math.pi / 2
"""In m/s and rad/s. No jog is faster, whatever it asks for."""

RAMP_SECONDS = 0.1
"""A jog takes this long to reach its speed, and to lose it."""

# The fractions of a joint's speed limit, and of its other limits, that a jog may use.
_SPEED_FRACTION, _RAMP_FRACTION = 0.25, 0.8
# Within a step, the tool may be a little faster than on average.
_TOOL_SPEED_FRACTION = 0.99
# How far a jog stays from the end of a range, in rad and in m, and from an obstacle's clearance.
_TURN_STANDOFF, _SLIDE_STANDOFF, _OBSTACLE_STANDOFF = 0.005, 0.0005, 0.001
# How far the elbow stays from straight and from folded, in rad, unless it is jogged by itself.
_SINGULAR_STANDOFF = 0.1
# The errors of the inverse kinematics near a singularity, and of a distance between meshes.
_JOINT_ROUNDING, _DISTANCE_ROUNDING = 1e-7, 2e-6
_DISTANCE_SAMPLES = 20


class Jog(NamedTuple):
    """``rates`` are of the `JOINTS` by role, or of the tool link's x, y, z and yaw.

    The `TOOL`'s axes are level and turn with its yaw, as those of a program's ``frame: tool``.
    """

    axes: str
    rates: Vector


class Way(NamedTuple):
    """Joint positions at each tick, from the start on. ``obstruction`` is why they end early."""

    positions: Array
    obstruction: str = ""


def jog_of_point(
    g: Geometry, rates: Vector, frame_yaw: float | None, tool: Vector, tool_yaw: float
) -> Jog:
    """Return the jog that gives these rates to the point at ``tool``, which has ``tool_yaw`` now.

    They are along the axes of a frame that is turned by ``frame_yaw``, or for None the point's own.
    """
    first, second, vertical = plane_order(g)
    velocity, offset = complex(rates[first], rates[second]), complex(tool[first], tool[second])
    if frame_yaw is not None and not (offset and rates[3]):
        axes, velocity = ROOT, velocity * cmath.rect(1, frame_yaw)
    else:
        heading = tool[3] if frame_yaw is None else tool[3] + frame_yaw - tool_yaw
        axes, velocity = TOOL, velocity * cmath.rect(1, heading) - 1j * rates[3] * offset
    return Jog(axes, to_root(g, (velocity.real, velocity.imag, rates[vertical], rates[3])))


def way_ahead(limits: JointLimits, jog: Jog, q: Vector, ticks: int, period: float) -> Way:
    """Follow ``jog`` from ``q`` for ``ticks``, inside the ranges and clear of singularities."""
    robot, time = limits.robot, np.arange(ticks + 1.0) * period
    if jog.axes == JOINTS:
        fastest = max(np.abs(jog.rates) / limits.speed)
        way = Way(q + np.outer(time, jog.rates) / max(fastest, 1.0))
    else:
        way = _follow_tool(robot, jog, q, time)
    positions, obstruction = _inside_ranges(robot, way)
    if len(positions) < 2:
        return Way(positions, obstruction)
    arrival = np.cumsum([0.0, *period * _slowdown(limits, positions, period)])
    time = time[time <= arrival[-1] + 1e-12]
    timed = np.column_stack([np.interp(time, arrival, joint) for joint in positions.T])
    return Way(timed, obstruction if len(time) <= ticks else "")


def free_part(scene: Scene, pairs: Pairs, way: Way) -> Way:
    """Cut ``way`` short of the first obstacle. What is too near at its start may come no nearer."""
    q, pairs = way.positions, pairs._replace(margin=pairs.margin + _OBSTACLE_STANDOFF)
    if len(q) < 2 or not len(pairs.first):
        return way
    is_near = scene.distances(q[:1], pairs)[0] < pairs.margin + 2 * TOLERANCE
    hits = (
        check_path(scene, pairs.take(~is_near), q, may_leave=False)[0],
        _coming_nearer(scene, pairs.take(is_near), q),
    )
    hit = min(filter(None, hits), key=lambda hit: hit.place, default=None)
    return Way(q[: int(hit.place) + 1], describe(scene, hit, "would come")) if hit else way


def _tool_path(g: Geometry, jog: Jog, start: Vector, time: Array) -> Array:
    """Return the tool link's pose at each ``time`` of a jog along root or tool axes."""
    first, second, vertical = plane_order(g)
    rates = jog.rates
    planar, turned = complex(rates[first], rates[second]) * time, rates[3] * time
    if jog.axes == TOOL:
        # The chord of the circle that a velocity describes if it turns with the tool.
        planar = planar * np.sinc(turned / math.tau) * np.exp(1j * (start[3] + turned / 2))
    way = to_root(g, (planar.real, planar.imag, rates[vertical] * time, turned))  # type: ignore[arg-type]
    return np.asarray(start + np.column_stack(way))


def _follow_tool(robot: Robot, jog: Jog, q: Vector, time: Array) -> Way:
    g, rates = robot.geometry, jog.rates
    if not robot.has_wrist:
        if not any(rates[:3]):
            return Way(np.array([q]), "this arm has no wrist to turn")
        g, jog = path_kinematics.with_wrist_held(g, 0.0), Jog(jog.axes, (*rates[:3], 0.0))
    excess = max(math.hypot(*rates[:3]) / MAX_TOOL_SPEED, abs(jog.rates[3]) / MAX_TURN_SPEED, 1.0)
    poses = _tool_path(g, jog, forward_kinematics(g, q), time / excess)
    positions = path_kinematics.inverse_kinematics(g, poses, elbow_side(g, q))
    positions += math.tau * np.round((q - positions[0]) / math.tau)
    positions[0] = q
    positions[:, WRIST] *= robot.has_wrist

    distance = np.abs(path_kinematics.wrist_positions(g, poses))
    bounds = (math.pi - _SINGULAR_STANDOFF, _SINGULAR_STANDOFF)
    inner, outer = (path_kinematics.wrist_distance(g, angle) for angle in bounds)
    row = _first_outside(distance, inner, outer, 1e-12)
    if row is None:
        return Way(positions)
    elbow = "straight" if distance[row] > outer else "folded"
    return Way(positions[:row], f"the elbow is nearly {elbow}, which is a singularity")


def _inside_ranges(robot: Robot, way: Way) -> Way:
    for role, joint in enumerate(robot.joints):
        values = way.positions[:, role]
        standoff = _SLIDE_STANDOFF if joint.prismatic else _TURN_STANDOFF
        lower, upper = joint.lower + standoff, joint.upper - standoff
        if row := _first_outside(values, lower, upper, _JOINT_ROUNDING):
            end = "upper" if values[row] > upper else "lower"
            way = Way(way.positions[:row], f"joint {joint.name} is at its {end} limit")
    return way


def _first_outside(values: Array, lower: float, upper: float, rounding: float) -> int | None:
    """Values that start out of bounds may stay where they are, or come back."""
    lower, upper = min(lower, values[0]) - rounding, max(upper, values[0]) + rounding
    rows = np.flatnonzero((values < lower) | (values > upper))
    return int(rows[0]) if len(rows) else None


def _slowdown(limits: JointLimits, q: Array, period: float) -> Array:
    """Return how many times as long each step must take, so that a ramp can stop it anywhere.

    A ramp of the length T has at most the acceleration 2 v / T, and the jerk 8 v / T².
    """
    v, fraction = np.diff(q, axis=0) / period, np.ones(len(q) - 1)
    steps = Trajectory(np.zeros(len(v)), q[:-1], v, np.zeros(v.shape))
    needs = limits.constraint(steps, (), _SPEED_FRACTION * fraction, _RAMP_FRACTION * fraction)
    pushing = (SIGNS * needs.push / needs.room).max(axis=(0, 2)) * 2 / RAMP_SECONDS
    jerking = (np.abs(v) / (_RAMP_FRACTION * limits.jerk)).max(axis=1) * 8 / RAMP_SECONDS**2
    tool = np.linalg.norm(np.diff(tool_poses(limits.robot.geometry, q)[:, :3], axis=0), axis=1)
    rushing = tool / period / (_TOOL_SPEED_FRACTION * MAX_TOOL_SPEED)
    return np.asarray(np.max((fraction, needs.speed, pushing, jerking, rushing), axis=0))


def _coming_nearer(scene: Scene, pairs: Pairs, q: Array) -> Approach | None:
    """Return the last place before a pair gets nearer than it is, if one does."""
    if not len(pairs.first):
        return None
    rows = np.unique(np.linspace(0, len(q) - 1, _DISTANCE_SAMPLES).astype(int))
    distances = scene.distances(q[rows], pairs)
    lost = np.minimum(distances[0], pairs.margin) - distances
    if lost.max() <= _DISTANCE_ROUNDING:
        return None
    pair = int(np.argwhere(lost > _DISTANCE_ROUNDING)[0, 1])
    last = int((lost[:, pair] > 0).argmax()) - 1
    bodies = int(pairs.first[pair]), int(pairs.second[pair])
    return Approach(*bodies, float(rows[last]), float(distances[last, pair]))
