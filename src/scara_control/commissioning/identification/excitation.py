"""A motion that shows every base parameter: joint moves, each chosen to teach the most.

Each move goes straight from rest to rest, so the arm never leaves the box of joint positions that
the poses are drawn from. Among seeded candidates, the next move is the one that raises the
determinant of the information matrix YᵀY the most per second. No mass needs to be known for that.
"""

import math
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.commissioning.identification.base_parameters import BaseParameters
from scara_control.model.kinematics import ELBOW, SHOULDER, SLIDE, Array, elbow_angle
from scara_control.model.robot import Joint, Robot

# Where the description has no acceleration limit, full speed is taken to need this long, in s.
_RAMP = 0.5
# The peaks of the planner's S-curve over the distance 1 in the time 1.
_PEAK_SPEED, _PEAK_ACCELERATION = 1.5, 6.0
_SHORTEST_MOVE, _LONGEST_MOVE = 0.4, 8.0
# Moves at different paces tell viscous friction from Coulomb friction.
_SLOWEST_PACE = 0.4
_TURNING_POINT = 0.8
_CANDIDATES, _SAMPLES = 100, 12


@dataclass(frozen=True)
class Move:
    """A move to the positions ``target``, by role."""

    target: Array
    duration: float


def joint_box(robot: Robot, fraction: float) -> tuple[Array, Array]:
    """Return the centre and half-width of the ``fraction`` of each joint's range that is used."""
    spans = []
    for role, joint in enumerate(robot.joints[: len(robot.role_names)]):
        if role == SLIDE and math.isinf(joint.upper):
            raise RefusedError(
                f"{joint.name} has no range, so no stroke is known to be safe; "
                "give its 'lower' and 'upper' in a robot YAML"
            )
        low, high = joint.lower, joint.upper
        if role == ELBOW:
            # One side of the elbow shows all there is, and has no singular pose.
            angle = elbow_angle(robot.geometry, robot.home)
            straight = robot.home[ELBOW] - robot.geometry.elbow_sign * angle
            folded = straight + robot.geometry.elbow_sign * math.copysign(math.pi, angle)
            low, high = max(low, min(straight, folded)), min(high, max(straight, folded))
        elif role != SLIDE:
            # The shoulder's angle changes no effort, and the wrist's repeats after a turn.
            most = math.pi / 2 if role == SHOULDER else math.pi
            low, high = max(low, joint.middle - most), min(high, joint.middle + most)
        spans.append((low, high))
    lower, upper = np.transpose(spans)
    return (lower + upper) / 2, fraction * (upper - lower) / 2


def exciting_moves(
    robot: Robot, duration: float, speed_share: float, range_share: float, seed: int
) -> list[Move]:
    """Return about ``duration`` seconds of moves that start and end at the box's centre."""
    base, rng = BaseParameters(robot), np.random.default_rng(seed)
    centre, half = joint_box(robot, range_share)
    joints = robot.joints[: base.size]
    speeds = speed_share * np.array([joint.working_speed for joint in joints])
    accelerations = speed_share * np.array([_acceleration(joint) for joint in joints])
    # In units of its own top acceleration, each joint's equation counts about the same.
    reach = robot.geometry.upper_arm_length + robot.geometry.forearm_length
    inertias = np.array([reach**2, reach**2 / 4, 1.0, reach**2 / 100])[: base.size]
    weights = 1 / (inertias * accelerations)

    def quickest(distances: Array) -> Array:
        by_speed = _PEAK_SPEED * np.abs(distances) / speeds
        by_acceleration = np.sqrt(_PEAK_ACCELERATION * np.abs(distances) / accelerations)
        return np.asarray(np.maximum(by_speed, by_acceleration).max(axis=-1).clip(_SHORTEST_MOVE))

    moves: list[Move] = []
    here, information, sweep = centre, None, 1
    while sum(move.duration for move in moves) + quickest(here - centre) < duration:
        # Short moves accelerate the most, and long ones reach other poses.
        longest = _SHORTEST_MOVE * (_LONGEST_MOVE / _SHORTEST_MOVE) ** rng.random((_CANDIDATES, 1))
        step = np.minimum(
            speeds * longest / _PEAK_SPEED, accelerations * longest**2 / _PEAK_ACCELERATION
        )
        near = np.maximum(here - step, centre - half), np.minimum(here + step, centre + half)
        targets = rng.uniform(*near)
        # No single move of a slow arm gains from another pose, so the elbow sweeps to and fro.
        if sweep * (here[ELBOW] - centre[ELBOW]) > _TURNING_POINT * half[ELBOW]:
            sweep = -sweep
        furthest = near[sweep > 0][:, ELBOW]
        targets[:, ELBOW] = furthest + (here[ELBOW] - furthest) * rng.uniform(0, 0.6, _CANDIDATES)
        times = quickest(targets - here) / rng.uniform(_SLOWEST_PACE, 1, _CANDIDATES)
        added = _information(base, here, targets, times, weights)
        if information is None:
            information = 1e-3 * np.diag(added.mean(axis=0).diagonal())
        gains = np.linalg.slogdet(information + added)[1] - np.linalg.slogdet(information)[1]
        best = int(np.argmax(gains / times))
        here, information = targets[best], information + added[best]
        moves.append(Move(here, float(times[best])))
    return [*moves, Move(centre, float(quickest(here - centre)))]


def _acceleration(joint: Joint) -> float:
    known = math.isfinite(joint.acceleration_limit)
    return joint.acceleration_limit if known else joint.working_speed / _RAMP


def _information(
    base: BaseParameters, start: Array, targets: Array, times: Array, weights: Array
) -> Array:
    """Return ∫ YᵀY dt for a smooth move to each of the ``targets``."""
    phase = math.tau * (np.arange(_SAMPLES)[:, None, None] + 0.5) / _SAMPLES
    distances, lengths = targets - start, times[:, None]
    q = start + distances * (phase - np.sin(phase)) / math.tau
    v = distances * (1 - np.cos(phase)) / lengths
    a = distances * math.tau * np.sin(phase) / lengths**2
    states = (values.reshape(-1, base.size) for values in (q, v, a, np.sign(v)))
    regressor = np.stack(list(base.columns(*states)), axis=-1) * weights[:, None]
    regressor = regressor.reshape(_SAMPLES, len(times), base.size, -1)
    return np.asarray(np.einsum("scjp,scjr,c->cpr", regressor, regressor, times / _SAMPLES))
