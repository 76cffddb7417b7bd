"""Second-order closed-loop inverse kinematics (CLIK): task setpoints to joint setpoints.

    a = J⁻¹ (ẍ_d + K_D ė + K_P e - J̇ v),    e = x_d - x(q)

makes the error obey ``ë + K_D ė + K_P e = 0``. The error is measured once a tick. The rest is
integrated by Runge-Kutta along the cubics between the setpoints. Those meet both position and
velocity at every tick, so a jump in acceleration inside a tick leaves no error behind.

Once the error is 0 it stays 0, and the equation's solution is the closed-form inverse kinematics.
That is used to save time, wherever the guards against singularities have nothing to do. A short
and gentle task with steps in acceleration, such as the course's, is integrated all along, and so
shows the integration's own error.
"""

import math
from collections.abc import Sequence

import numpy as np

from experiment_io.progress import Progress, no_progress
from scara_control.control.clik_law import (
    GUARD_RATE,
    feedback,
    joint_acceleration,
    make_clik,
    step,
)
from scara_control.model.generated_dynamics import advance
from scara_control.model.kinematics import (
    ELBOW,
    REST,
    SHOULDER,
    SINGULAR_MARGIN,
    WRIST,
    Array,
    Vector,
    elbow_side,
    forward_kinematics,
    plane_order,
    tool_motion,
    whole_turns,
)
from scara_control.model.path_kinematics import follow_path
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.model.vectors import add, minus
from scara_control.settings.planning import ClikSettings

LONGEST_STEP = 0.005
"""The widest spacing of task setpoints, in seconds, at which the integration is stable."""

_AT_REST, _NEARLY_AT_REST, _THERE = 1e-6, 1e-3, 5e-7
_LONGEST_SETTLING = 60.0
# An error below this, in m or rad, is rounding.
_NO_ERROR = 1e-11
_STEPPED_BLOCK, _EXACT_BLOCK = 100, 20_000
# In ticks, and in m/s² or rad/s².
_SHORT_TASK, _GENTLE = 5_000, 10.0


def solve_clik(
    robot: Robot,
    task: Trajectory,
    start: Vector,
    settings: ClikSettings,
    progress: Progress = no_progress,
    joint_stretches: Sequence[Trajectory] = (),
) -> Trajectory:
    """Return joint setpoints that follow ``task`` from ``start``.

    Over each of the ``joint_stretches`` the joints are given, and the law has the identity for J,
    so it holds in a singularity too. The arm starts at rest, unless a stretch starts it moving.
    Where an error is left at the end of the task, the setpoints go on until the arm is at rest.
    """
    solver = _Solver(robot, task, start, settings, progress)
    row, last = 0, len(task) - 1
    for stretch in joint_stretches:
        first = int(np.searchsorted(task.time, stretch.time[0]))
        if first:
            solver.follow_task(row, first)
        else:
            solver.v = tuple(stretch.velocity[0].tolist())
        solver.follow_joints(first, stretch)
        row = first + len(stretch) - 1
    if row < last:
        solver.follow_task(row, last)
        joints = solver.settle(None)
    else:
        joints = solver.settle(tuple(joint_stretches[-1].position[-1].tolist()))
    for values in () if robot.has_wrist else joints.arrays[1:]:
        values[:, WRIST] = 0.0
    return joints


class _Solver:
    """Fills in a table of setpoints. ``q`` and ``v`` are those of the first row still to come."""

    def __init__(
        self,
        robot: Robot,
        task: Trajectory,
        start: Vector,
        settings: ClikSettings,
        progress: Progress,
    ) -> None:
        self._clik, self._task, self._progress = make_clik(robot, settings), task, progress
        self._axes = [*plane_order(robot.geometry), 3]
        self._side, self._turns = 1.0, 0.0
        sets_off_with_step = task.acceleration[0].any() and not task.velocity[0].any()
        gentle = len(task) <= _SHORT_TASK and np.abs(task.acceleration).max() < _GENTLE
        self._all_along = sets_off_with_step and gentle
        self._rows = np.empty((len(task), 13))
        self._rows[:, 0] = task.time
        self.q, self.v = tuple(map(float, start)), REST

    def follow_joints(self, first: int, stretch: Trajectory) -> None:
        rows = self._rows[first : first + len(stretch)]
        rows[:, 1:] = np.hstack(stretch.arrays[1:])
        gap = minus(self.q, tuple(stretch.position[0].tolist()))
        rate = minus(self.v, tuple(stretch.velocity[0].tolist()))
        for row, span in enumerate(np.diff(stretch.time).tolist()):
            if _is_none(gap, rate):
                gap = rate = REST
                break
            pull = feedback(self._clik, REST, REST, gap, rate)
            rows[row, 1:] += gap + rate + pull
            gap, rate = _accelerated(gap, rate, pull, span)
        self.q = tuple((stretch.position[-1] + gap).tolist())
        self.v = tuple((stretch.velocity[-1] + rate).tolist())

    def follow_task(self, row: int, last: int) -> None:
        g = self._clik.geometry
        self._side = elbow_side(g, self.q)
        self._turns = whole_turns(forward_kinematics(g, self.q)[3] - self._task.position[row, 3])
        while row < last:
            self._progress("Solving the inverse kinematics", row / len(self._task))
            done = 0 if self._all_along else self._solve_exactly(row, min(row + _EXACT_BLOCK, last))
            row += done or self._integrate(row, min(row + _STEPPED_BLOCK, last))

    def settle(self, joint_goal: Vector | None) -> Trajectory:
        """Return all setpoints, with those that close the error to the task or ``joint_goal``."""
        clik, q, v, time = self._clik, self.q, self.v, self._task.time
        end, span = float(time[-1]), float(time[-1] - time[-2])
        goal = joint_goal or tuple(self._setpoints(len(time) - 1, len(time) - 1).position[0])
        settling: list[Vector] = []
        while len(settling) * span < _LONGEST_SETTLING:
            pose, rate = (q, v) if joint_goal else tool_motion(clik.geometry, q, v)[:2]
            pull = feedback(clik, goal, REST, pose, rate)
            a = pull if joint_goal else joint_acceleration(clik, self._side, q, v, pull)
            speed = max(map(abs, v))
            stuck = speed < _AT_REST and max(map(abs, a)) < _AT_REST * GUARD_RATE
            if stuck or (math.dist(pose, goal) < _THERE and speed < _NEARLY_AT_REST):
                break
            settling.append((round(end + len(settling) * span, 9), *q, *v, *a))
            if joint_goal:
                q, v = _accelerated(q, v, a, span)
            else:
                q, v = step(clik, self._side, q, v, pull, REST, span)
        settling.append((round(end + len(settling) * span, 9), *q, *REST, *REST))
        self._rows[-1] = settling[0]
        return Trajectory.from_rows(
            np.concatenate((self._rows, settling[1:])) if settling[1:] else self._rows
        )

    def _setpoints(self, first: int, last: int) -> Trajectory:
        time, *arrays = self._task[first : last + 1].arrays
        position, velocity, acceleration = (array[:, self._axes] for array in arrays)
        position[:, 3] += self._turns
        return Trajectory(time, position, velocity, acceleration)

    def _solve_exactly(self, first: int, last: int) -> int:
        """Fill in the rows from ``first`` that need no feedback and no guard; return how many."""
        clik, g, here = self._clik, self._clik.geometry, self._setpoints(first, first)
        pose, rate, _ = tool_motion(g, self.q, self.v)
        if not _is_none(pose - here.position[0], rate - here.velocity[0]):
            return 0
        with np.errstate(divide="ignore", invalid="ignore"):
            _, q, v, a = follow_path(g, self._setpoints(first, last), self._side).arrays
        bent = np.abs(np.sin(g.elbow_offset + g.elbow_sign * q[:, ELBOW])) > 0.99 * SINGULAR_MARGIN
        slow = np.abs(v[:, [SHOULDER, ELBOW]]) < (clik.shoulder_speed / 2, clik.elbow_speed / 2)
        unguarded = bent & slow.all(axis=1)
        count = len(q) - 1 if unguarded.all() else max(int(unguarded.argmin()) - 1, 0)
        if count:
            q += [whole_turns(gap) for gap in self.q - q[0]]
            self._rows[first : first + count, 1:] = np.hstack((q, v, a))[:count]
            self.q, self.v = tuple(q[count].tolist()), tuple(v[count].tolist())
        return count

    def _integrate(self, first: int, last: int) -> int:
        clik, side, q, v = self._clik, self._side, self.q, self.v
        time, position, velocity, acceleration = self._setpoints(first, last).arrays
        spans = np.diff(time)[:, None]
        # On the cubic between two setpoints, the acceleration goes from mean + fall to mean - fall.
        mean = np.diff(velocity, axis=0) / spans
        fall = (np.diff(position, axis=0) / spans - (velocity[:-1] + velocity[1:]) / 2) * 6 / spans
        ticks = np.stack((position[:-1], velocity[:-1], acceleration[:-1], mean, fall), axis=1)
        states = []
        for (xd, vd, ad, mean, fall), [span] in zip(ticks.tolist(), spans.tolist(), strict=True):
            pull = feedback(clik, xd, vd, *tool_motion(clik.geometry, q, v)[:2])
            states.append(q + v + joint_acceleration(clik, side, q, v, add(ad, pull)))
            q, v = step(clik, side, q, v, add(mean, pull), fall, span)
        self._rows[first:last, 1:] = states
        self.q, self.v = q, v
        return last - first


def _is_none(error: Vector | Array, rate: Vector | Array) -> bool:
    return bool(max(map(abs, error)) < _NO_ERROR and max(map(abs, rate)) < _NO_ERROR * GUARD_RATE)


def _accelerated(q: Vector, v: Vector, a: Vector, span: float) -> tuple[Vector, Vector]:
    return advance(advance(q, v, span), a, span**2 / 2), advance(v, a, span)
