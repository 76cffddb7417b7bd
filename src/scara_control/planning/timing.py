"""Times for a program that has none, from the robot's limits.

Every move keeps the default shape of its trapezoid. Taking T times as long then divides speeds
by T and accelerations by T², so the shortest duration follows from the move at T = 1.
"""

import dataclasses
import math

import numpy as np

from scara_control.model.dynamics import efforts
from scara_control.model.kinematics import Array, Vector
from scara_control.model.robot import DEFAULT_SLIDE_SPEED, DEFAULT_TURN_SPEED, Robot
from scara_control.planning.planner import DEFAULT_RAMP_SHARE
from scara_control.planning.posture import Posture
from scara_control.planning.program import Program, Waypoint
from scara_control.planning.trapezoid import trapezoid
from scara_control.trajectory import Trajectory

# The share of each limit that a move may use. In a blend two moves add up.
_SHARE, _BLEND_SHARE = 0.8, 0.4
_DEFAULT_RAMP_SECONDS = 0.25
# A ramp that lasts only a tick or two cannot be followed.
_FEWEST_TICKS = 12
_SAMPLES_PER_BLOCK = 100_000


def time_program(
    program: Program, posture: Posture, dynamics: Vector | None, period_ns: int
) -> Program:
    """Return the program with a time at each waypoint, on whole ticks."""
    points = program.waypoints
    # Long programs have short moves, which need few samples.
    per_phase = 80 if len(points) < 2000 else 8
    count = _SAMPLES_PER_BLOCK // (3 * per_phase)
    early = np.array([0.0, *(point.anticipation for point in points[1:-1]), 0.0])
    overlap = early[:-1] + early[1:]
    share = np.where(overlap > 0, _BLEND_SHARE, _SHARE)
    durations = np.concatenate(
        [
            _durations(
                points[i : i + count + 1], share[i : i + count], per_phase, posture, dynamics
            )
            for i in range(0, len(points) - 1, count)
        ]
    )
    steps = np.diff([point.pose for point in points], axis=0)
    shape = 1 / (DEFAULT_RAMP_SHARE * (1 - DEFAULT_RAMP_SHARE))
    for distance, acceleration in (
        (np.linalg.norm(steps[:, :3], axis=1), program.acceleration),
        (np.abs(steps[:, 3]), program.yaw_acceleration),
    ):
        durations = np.maximum(durations, np.sqrt(shape * distance / (acceleration or math.inf)))
    ticks = np.maximum(np.ceil(np.maximum(durations, overlap) * 1e9 / period_ns), _FEWEST_TICKS)
    times = (np.cumsum([0, *ticks]) * period_ns / 1e9).tolist()
    timed = tuple(dataclasses.replace(p, time=t) for p, t in zip(points, times, strict=True))
    return dataclasses.replace(
        program, waypoints=timed, has_times=True, acceleration=None, yaw_acceleration=None
    )


def timing_note(robot: Robot, dynamics: Vector | None) -> str:
    """Say how `time_program` timed the moves, with each default that it took."""
    note = f"the program has no times, so each move takes {_SHARE:.0%} of the limit that binds it"
    real = [joint for joint in robot.joints if joint.name]
    if unknown := [joint.name for joint in real if math.isinf(joint.speed_limit)]:
        speeds = f"{DEFAULT_TURN_SPEED:g} rad/s or {DEFAULT_SLIDE_SPEED:g} m/s"
        note += f"; {speeds} is assumed for {', '.join(unknown)}"
    assumed = _assumed_accelerations(robot, dynamics)
    if unknown := [j.name for j, a in zip(real, assumed, strict=False) if math.isfinite(a)]:
        note += f"; full speed in {_DEFAULT_RAMP_SECONDS:g} s is assumed for {', '.join(unknown)}"
    return note


def _assumed_accelerations(robot: Robot, dynamics: Vector | None) -> list[float]:
    """Return a default for each joint whose acceleration no limit bounds, and infinity else."""
    return [
        joint.working_speed / _DEFAULT_RAMP_SECONDS
        if math.isinf(min(joint.acceleration_limit, joint.effort_limit if dynamics else math.inf))
        else math.inf
        for joint in robot.joints
    ]


def _durations(
    points: tuple[Waypoint, ...],
    share: Array,
    per_phase: int,
    posture: Posture,
    dynamics: Vector | None,
) -> Array:
    robot, ramp = posture.robot, DEFAULT_RAMP_SHARE
    phases = ((0, ramp), (ramp, 1 - ramp), (1 - ramp, 1))
    t = np.concatenate([np.linspace(start, end - 1e-9, per_phase) for start, end in phases])
    poses = np.array([point.pose for point in points])
    steps = np.diff(poses, axis=0)[:, None, :]
    way, speed, acceleration = (steps * part[None, :, None] for part in trapezoid(t, 1.0, ramp))
    arrays = (poses[:-1, None, :] + way, speed, acceleration)
    task = Trajectory(np.tile(t, len(steps)), *(array.reshape(-1, 4) for array in arrays))

    def name(row: int) -> str:
        origin, target = points[row // len(t) : row // len(t) + 2]
        return f"{target.place}: on the way from {origin.name} to {target.name} the path"

    _, q, v, a = posture.follow(task, name).arrays
    share = np.repeat(share, len(t))[:, None]
    limits = [joint.acceleration_limit for joint in robot.joints]
    needed = np.maximum(
        np.abs(v) / (share * [joint.working_speed for joint in robot.joints]),
        np.sqrt(np.abs(a) / (share * np.minimum(limits, _assumed_accelerations(robot, dynamics)))),
    )
    if dynamics is not None:
        # The effort is weight + friction / T + inertial / T², and friction alone is odd in v.
        weight = efforts(dynamics, q, 0 * v, 0 * a)
        forward, backward = efforts(dynamics, q, v, a), efforts(dynamics, q, -v, a)
        room = share * ([joint.effort_limit for joint in robot.joints] - np.abs(weight))
        # No timing helps a joint that cannot hold its load; the check will say so.
        room[room <= 0] = math.inf
        friction = np.abs(forward - backward) / (2 * room)
        inertial = np.abs((forward + backward) / 2 - weight) / room
        needed = np.maximum(needed, friction / 2 + np.sqrt(friction**2 / 4 + inertial))
    return np.asarray(needed.reshape(len(steps), -1).max(axis=1))
