"""The fastest timing beside copp's, Ruckig's and toppra's: duration, planning time and limits.

The peers get our path and the same inverse dynamics, without friction. A solver's time is from the
path to the time law, with its constraints. All our planning is from the parsed program to the
checked joint setpoints. The use of a limit is from differences of positions a millisecond apart.
"""

import dataclasses
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, prepare_motion
from scara_control.model import generated_dynamics
from scara_control.model.dynamics import efforts
from scara_control.model.robot import Robot
from scara_control.paths.path import Path
from scara_control.programs.program import parse_program
from scara_control.timing.constraints import TimingConstraints
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.optimal import OptimalTiming
from scara_control.timing.plan import Plan

try:
    import copp_py as copp
    import ruckig
    import toppra
except ImportError:
    sys.exit("This needs copp, Ruckig and toppra: pip install 'scara_control[bench]'")

TICK, REPEATS, RANDOM_PATHS, COPP_POINTS = 1e-3, 5, 6, 201
JERKS, ACCELERATIONS = (300, 600, 200, 600), (15, 25, 10, 40)
LINES = {
    "p1 to p2": "start: [0, -0.8, 0.5, 0]\nmoves: [line: [0.5, -0.6, 0.5]]",
    "p2 to p3": "start: [0.5, -0.6, 0.5, 0]\nmoves: [line: [0.8, 0, 0.5]]",
}


def course_with(**limits: tuple[float, ...]) -> Experiment:
    """Return the course robot without friction and with these limits, under the fastest timing."""
    course = Experiment.load(planner__timing="fastest")
    joints = (
        dataclasses.replace(
            joint,
            damping=0.0,
            drive=dataclasses.replace(joint.drive, motor_friction=0.0),
            **{key: values[role] for key, values in limits.items()},
        )
        for role, joint in enumerate(course.robot.joints)
    )
    return dataclasses.replace(course, robot=dataclasses.replace(course.robot, joints=(*joints,)))


def limits_of(robot: Robot, kind: str) -> np.ndarray:
    return np.array([getattr(joint, f"{kind}_limit") for joint in robot.joints], float)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """Return the result, and the median processor time."""
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, float(np.median(seconds))


def ours(experiment: Experiment, text: str) -> tuple[Motion, float]:
    program = parse_program(text, "benchmark")
    return timed(lambda: prepare_motion(experiment, program, closed_loop=False))


def our_solver(robot: Robot, plan: Plan) -> object:
    path, limits = plan.path, JointLimits(robot, robot.dynamics())
    constraints = TimingConstraints(path.route, limits, fastest=True)
    profiles, runs = plan.schedule.timeline.profiles, plan.schedule.run
    timing = OptimalTiming(path, constraints, limits, profiles, runs, round(TICK * 1e9), None)
    return timing.solve(np.ones(1, bool), np.zeros(4))


def peak_use(robot: Robot, q: np.ndarray) -> float:
    v, a, jerk = (q[2:] - q[:-2]) / (2 * TICK), np.diff(q, 2, 0) / TICK**2, np.diff(q, 3, 0)
    needs = v, a, jerk / TICK**3, efforts(robot.dynamics(), q[1:-1], v, a)
    kinds = ("speed", "acceleration", "jerk", "effort")
    return max(np.abs(x / limits_of(robot, k)).max() for x, k in zip(needs, kinds, strict=True))


def dynamics_of(robot: Robot) -> Callable[..., np.ndarray]:
    k = robot.dynamics()
    return lambda q, v, a: np.array(
        generated_dynamics.inverse_dynamics(q.tolist(), v.tolist(), a.tolist(), k)
    )


def with_copp(robot: Robot, path: Path) -> tuple[float, np.ndarray]:
    """Solve without jerk limits, and then by linear programs until the time stops falling."""
    s = np.linspace(0, path.length, COPP_POINTS)
    q, first, second = path.at(s)
    peer = copp.Robot(4, capacity=len(s), inverse_dynamics=dynamics_of(robot))
    peer.append_s(s)
    peer.set_q(q, first, second, 0, dddq=np.gradient(second, s, axis=0, edge_order=2))
    for add, kind in (
        (peer.add_velocity_limits, "speed"),
        (peer.add_torque_limits, "effort"),
        (peer.add_jerk_limits, "jerk"),
    ):
        add(limits_of(robot, kind), -limits_of(robot, kind), start_idx_s=0, length=len(s))
    reach, linear = copp.solver.topp2_ra, copp.solver.topp3_lp
    squared_speeds = reach.solve(reach.Problem(peer.constraints, idx_s_interval=(0, len(s) - 1)))
    peer.constraints.amax_substitute(squared_speeds, 0)
    before, duration = np.inf, 1e9
    while duration < before * (1 - 1e-4):
        profile = linear.solve(linear.Problem(peer.constraints, squared_speeds))
        squared_speeds, before = profile.a, duration
        duration, times = copp.interpolation.s_to_t_topp3(s, profile)
    return duration, copp.interpolation.t_to_s_topp3_uniform(s, profile, times, TICK)[:-1]


def with_toppra(robot: Robot, path: Path) -> tuple[float, np.ndarray]:
    s = np.linspace(0, path.length, 1001)
    speed, effort = (np.outer(limits_of(robot, kind), (-1, 1)) for kind in ("speed", "effort"))
    scheme = toppra.constraint.DiscretizationType.Interpolation
    limits = [
        toppra.constraint.JointVelocityConstraint(speed),
        toppra.constraint.JointTorqueConstraint(dynamics_of(robot), effort, np.zeros(4), scheme),
    ]
    spline = toppra.SplineInterpolator(s, path.at(s)[0])
    solver = toppra.algorithm.TOPPRA(limits, spline, s, parametrizer="ParametrizeConstAccel")
    result = solver.compute_trajectory(0, 0)
    return result.duration, result(np.arange(0, result.duration, TICK))


def with_ruckig(robot: Robot, path: Path) -> tuple[float, np.ndarray]:
    wanted, result = ruckig.InputParameter(4), ruckig.Trajectory(4)
    wanted.current_position, wanted.target_position = path.at(np.array([0, path.length]))[0]
    wanted.max_velocity, wanted.max_acceleration, wanted.max_jerk = (
        limits_of(robot, kind) for kind in ("speed", "acceleration", "jerk")
    )
    wanted.synchronization = ruckig.Synchronization.Phase
    ruckig.Ruckig(4).calculate(wanted, result)
    return result.duration, result


def random_path(seed: int) -> str:
    """Return a line, an arc, or two lines with a blend between them."""
    points = np.random.default_rng(seed).uniform(
        (0.75, -0.35, 0.1, -1), (0.88, 0.35, 0.6, 1), (3, 4)
    )
    start, middle, end = points.round(3).tolist()
    middle = (
        [*((points[0] + points[2]) / 2 + (0.04, 0, 0.03, 0)).round(3).tolist()]
        if seed % 3 == 1
        else middle
    )
    moves = (f"line: {end}", f"{{arc: {end}, through: {middle}}}", f"line: {middle}, line: {end}")
    return f"start: {start}\nblend: 0.03\nmoves: [{moves[seed % 3]}]"


def random_joint_move(seed: int) -> str:
    ends = np.random.default_rng(seed).uniform((-1.5, -1.5, 0.3, -3), (1.5, 0.7, 1, 3), (2, 4))
    start, end = ends.round(3).tolist()
    return f"start: {{joints: {start}}}\nmoves: [joint: {{joints: {end}}}]"


def compare(
    peer: str, solve: Callable[..., Any], course: Experiment, paths: dict[str, str]
) -> None:
    robot = course.robot
    for name, text in paths.items():
        motion, seconds = ours(course, text)
        path, duration = motion.plan.path, motion.plan.motion_time
        (theirs, result), their_seconds = timed(partial(solve, robot, path))
        solving = timed(partial(our_solver, robot, motion.plan))[1]
        if peer == "Ruckig":
            result = np.array([result.at_time(t)[0] for t in np.arange(0, theirs, TICK)])
        q = path.at(result)[0] if result.ndim == 1 else result
        print(
            f"| {name} | {peer} | {duration:.3f} s | {theirs:.4f} s | {duration / theirs - 1:+.1%} "
            f"| {solving * 1e3:.1f} ms | {their_seconds * 1e3:.3g} ms | {seconds * 1e3:.0f} ms "
            f"| {peak_use(robot, motion.joints.position):.1%} | {peak_use(robot, q):.1%} |",
            flush=True,
        )


def main() -> None:
    print("| Path | Peer | Ours | Theirs | Difference | Our solver | Theirs ", end="")
    print(f"| All our planning | Our use | Theirs |\n{'|---' * 10}|")
    kinds = ("line", "arc", "blend")
    others = {f"random {kinds[s % 3]} {s // 3 + 1}": random_path(s) for s in range(RANDOM_PATHS)}
    compare("copp", with_copp, course_with(jerk_limit=JERKS), LINES | others)
    unlimited = (np.inf,) * 4
    kinematic = course_with(
        jerk_limit=JERKS, acceleration_limit=ACCELERATIONS, effort_limit=unlimited
    )
    moves = {f"random joint move {seed + 1}": random_joint_move(seed) for seed in range(3)}
    compare("Ruckig", with_ruckig, kinematic, moves)
    compare("toppra", with_toppra, course_with(), LINES)


if __name__ == "__main__":
    main()
