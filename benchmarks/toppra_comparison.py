"""The fastest timing beside toppra's, on the same paths: duration, planning time and limits.

toppra gets a spline through the joint path, and the same inverse dynamics without friction, for
which it has no term. Both results are sampled every millisecond. Our time is that of all planning,
from the parsed program to the checked setpoints, and toppra's that of its parametrisation alone.
"""

import dataclasses
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from scara_control.execution.experiment import Experiment
from scara_control.model import generated_dynamics
from scara_control.model.dynamics import efforts
from scara_control.model.robot import Robot
from scara_control.programs.loading import load_program
from scara_control.programs.program import Program, parse_program
from scara_control.settings.planning import PlannerSettings
from scara_control.timing.planner import plan_checked

try:
    import toppra
except ImportError:
    sys.exit("This needs toppra: pip install 'scara_control[bench]'")

PERIOD_NS, REPEATS, GRIDS = 1_000_000, 5, (100, 1000)


def without_friction(robot: Robot) -> Robot:
    joints = (
        dataclasses.replace(j, damping=0.0, drive=dataclasses.replace(j.drive, motor_friction=0.0))
        for j in robot.joints
    )
    return dataclasses.replace(robot, joints=tuple(joints))


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """Return the result, and the median processor time."""
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, float(np.median(seconds))


def cells(robot: Robot, duration: float, seconds: float, *motion: np.ndarray) -> str:
    effort = efforts(robot.dynamics(), *motion) / [joint.effort_limit for joint in robot.joints]
    speed = motion[1] / [joint.speed_limit for joint in robot.joints]
    return f"{duration:.3f} s | {seconds * 1e3:.0f} ms | {np.abs([effort, speed]).max():.1%}"


def with_toppra(robot: Robot, positions: np.ndarray, grid: int) -> str:
    way = np.concatenate(([0], np.linalg.norm(np.diff(positions, axis=0), axis=1).cumsum()))
    path, k = toppra.SplineInterpolator(way, positions), robot.dynamics()
    speed, effort = (
        np.outer([getattr(joint, key) for joint in robot.joints], (-1, 1))
        for key in ("speed_limit", "effort_limit")
    )

    def dynamics(q: np.ndarray, v: np.ndarray, a: np.ndarray) -> np.ndarray:
        return np.array(generated_dynamics.inverse_dynamics(q.tolist(), v.tolist(), a.tolist(), k))

    def solve() -> Any:
        scheme = toppra.constraint.DiscretizationType.Interpolation
        limits = [
            toppra.constraint.JointVelocityConstraint(speed),
            toppra.constraint.JointTorqueConstraint(dynamics, effort, np.zeros(4), scheme),
        ]
        points = np.linspace(0, way[-1], grid + 1)
        solver = toppra.algorithm.TOPPRA(limits, path, points, parametrizer="ParametrizeConstAccel")
        return solver.compute_trajectory(0, 0)

    result, seconds = timed(solve)
    ticks = np.arange(0, result.duration, PERIOD_NS / 1e9)
    return cells(robot, result.duration, seconds, *(result(ticks, order) for order in range(3)))


def compare(robot: Robot, program: Program) -> None:
    fastest = PlannerSettings("fastest", 0.0)
    checked, seconds = timed(
        lambda: plan_checked(robot, robot.dynamics(), program, PERIOD_NS, None, fastest)
    )
    joints, duration = checked.plan.sampled.joints, checked.plan.motion_time
    print(f"| {program.name} | ours | {cells(robot, duration, seconds, *joints.arrays[1:])} |")
    for grid in GRIDS:
        print(f"| | toppra, {grid:,} intervals | {with_toppra(robot, joints.position, grid)} |")


def main() -> None:
    robot, course = without_friction(Experiment.load().robot), load_program("course")
    print("| Path | Planner | Duration | Planning | Peak use of a limit |\n|---|---|---|---|---|")
    for first, second in (course.steps[1:3], course.steps[2:4]):
        text = f"start: {list(first.target.pose)}\nmoves: [line: {list(second.target.pose)}]"
        compare(robot, parse_program(text, f"{first.target.name} to {second.target.name}"))
    compare(robot, course)


if __name__ == "__main__":
    main()
