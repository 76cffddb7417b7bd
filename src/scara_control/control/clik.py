"""Second-order closed-loop inverse kinematics (CLIK): task setpoints to joint setpoints.

    a = J⁻¹ (ẍ_d + K_D ė + K_P e - J̇ v),    e = x_d - x(q)

makes the error obey ``ë + K_D ė + K_P e = 0``. The feedback is taken once a tick. The rest is
integrated by Runge-Kutta along the cubics between the setpoints. Those meet both position and
velocity at every tick, so a jump in acceleration inside a tick leaves no error behind.
"""

import math

import numpy as np

from experiment_io.progress import Progress, no_progress
from scara_control.control.clik_law import (
    CLOSING_ACCELERATION,
    CLOSING_SPEED,
    CLOSING_TURN_ACCELERATION,
    CLOSING_TURN_SPEED,
    GUARD_RATE,
    GUARD_SPEED_FACTOR,
    Law,
    feedback,
    joint_acceleration,
    saturated_pull,
    step,
)
from scara_control.model.generated_dynamics import advance
from scara_control.model.kinematics import (
    ELBOW,
    REST,
    SHOULDER,
    WRIST,
    Vector,
    elbow_side,
    forward_kinematics,
    plane_order,
    to_root,
    whole_turns,
)
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.settings.planning import ClikSettings

LONGEST_STEP = 0.005
"""The widest spacing of task setpoints, in seconds, at which the integration is stable."""

_FASTEST = 100.0
_AT_REST, _NEARLY_AT_REST, _THERE = 1e-6, 1e-3, 5e-7
_LONGEST_SETTLING = 60.0
_CLOSED = 1e-12
_BLOCK = 500


def solve_clik(
    robot: Robot,
    task: Trajectory,
    start: Vector,
    settings: ClikSettings,
    progress: Progress = no_progress,
) -> Trajectory:
    """Return joint setpoints that follow ``task`` from rest at ``start``, on its elbow side.

    Where an error is left at the end of the task, they go on until the arm is at rest.
    """
    g = robot.geometry
    bounds = (
        GUARD_SPEED_FACTOR * min(robot.joints[role].speed_limit, _FASTEST)
        for role in (SHOULDER, ELBOW)
    )
    law = Law(g._replace(vertical=2), settings.kp, settings.kd, elbow_side(g, start), *bounds)
    turns = whole_turns(forward_kinematics(g, start)[3] - task.position[0, 3])
    order = [*plane_order(g), 3]
    position = (task.position + (0, 0, 0, turns))[:, order]
    velocity, acceleration = task.velocity[:, order], task.acceleration[:, order]
    spans = np.diff(task.time)
    # The accelerations at the start, the middle and the end of the cubic between two setpoints.
    middle = np.diff(velocity, axis=0) / spans[:, None]
    bulge = np.diff(position, axis=0) / spans[:, None] - (velocity[:-1] + velocity[1:]) / 2
    bulge *= 6 / spans[:, None]
    starts = (array[:-1] for array in (position, velocity, acceleration))
    setpoints = np.stack((*starts, middle + bulge, middle, middle - bulge), axis=1)

    rows = np.empty((len(task), 13))
    rows[:, 0] = task.time
    q, v = tuple(map(float, start)), REST
    for first in range(0, len(spans), _BLOCK):
        progress("Solving the inverse kinematics", first / len(task))
        block, states = slice(first, min(first + _BLOCK, len(spans))), []
        for values, span in zip(setpoints[block].tolist(), spans[block].tolist(), strict=True):
            xd, vd, ad, *cubic = values
            pull = feedback(law, q, v, xd, vd)
            states.append(q + v + joint_acceleration(law, q, v, ad, pull))
            q, v = step(law, q, v, cubic, pull, span)
        rows[block, 1:] = states

    end, goal = float(task.time[-1]), position[-1].tolist()
    settling: list[Vector] = []
    while len(settling) * span < _LONGEST_SETTLING:
        pull = feedback(law, q, v, goal, REST)
        a = joint_acceleration(law, q, v, REST, pull)
        speed, error = max(map(abs, v)), math.dist(forward_kinematics(g, q), to_root(g, goal))
        stuck = speed < _AT_REST and max(map(abs, a)) < _AT_REST * GUARD_RATE
        if stuck or (error < _THERE and speed < _NEARLY_AT_REST):
            break
        settling.append((round(end + len(settling) * span, 9), *q, *v, *a))
        q, v = step(law, q, v, (REST, REST, REST), pull, span)
    settling.append((round(end + len(settling) * span, 9), *q, *REST, *REST))
    joints = Trajectory.from_rows(np.concatenate((rows[:-1], settling)))
    for values in () if robot.has_wrist else joints.arrays[1:]:
        values[:, WRIST] = 0.0
    return joints


def close_gap(planned: Trajectory, start: Vector, settings: ClikSettings) -> Trajectory:
    """Return joint setpoints that join ``planned`` from rest at ``start``.

    This is the same law with the identity for J, so it holds in a singularity too.
    """
    bounds = [(CLOSING_SPEED, CLOSING_ACCELERATION)] * 4
    bounds[WRIST] = CLOSING_TURN_SPEED, CLOSING_TURN_ACCELERATION
    spans = np.diff(planned.time).tolist()
    gaps: list[tuple[Vector, Vector, Vector]] = []
    gap, rate = tuple(np.subtract(start, planned.position[0]).tolist()), REST
    while max(map(abs, gap)) > _CLOSED or max(map(abs, rate)) > _CLOSED * GUARD_RATE:
        there = max(map(abs, gap)) < _THERE and max(map(abs, rate)) < _NEARLY_AT_REST
        if there and len(gaps) >= len(spans):
            break
        span = spans[min(len(gaps), len(spans) - 1)]
        errors = zip(gap, rate, bounds, strict=True)
        pull = tuple([saturated_pull(settings, -e, -de, *bound) for e, de, bound in errors])
        gaps.append((gap, rate, pull))
        gap, rate = advance(advance(gap, rate, span), pull, span**2 / 2), advance(rate, pull, span)
    more = np.arange(1, len(gaps) - len(spans) + 1) * spans[-1]
    joints = planned.held_over(np.append(planned.time, np.round(planned.time[-1] + more, 9)))
    joints.position[len(gaps) :] += gap
    for array, values in zip(joints.arrays[1:], zip(*gaps, strict=True), strict=False):
        array[: len(gaps)] += values
    return joints
