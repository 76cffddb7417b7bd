"""`travel` beside OMPL's RRTConnect with coal, on seeded cells of posts and walls.

Both get the light robot, the same start, the goal with either elbow, and 5 mm of clearance. Ours
is timed from the parsed cell to the smooth, checked route. OMPL's time is that of solving and
simplifying, with Pinocchio and coal asked about each state from Python, as its users do. Its
models are built outside that time. Both routes then get our fastest timing, OMPL's as joint
moves with the widest blend that touches nothing. Last comes the cost of the collision check.
"""

import argparse
import contextlib
import dataclasses
import sys
import time
from typing import Any

import coal
import numpy as np
import pinocchio

from experiment_io.errors import RefusedError
from scara_control.cell.cell_file import Cell, parse_cell
from scara_control.cell.check import check_path
from scara_control.cell.scene import Scene, scene_of
from scara_control.cell.spline import JointSpline
from scara_control.cell.travel import free_route
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot
from scara_control.model.shapes import NOTHING
from scara_control.programs.builder import Joints, ProgramBuilder
from scara_control.programs.loading import load_program
from scara_control.timing.collisions import check_plan

try:
    from ompl import base, geometric, util
except ImportError:
    sys.exit("This needs OMPL: pip install 'scara_control[bench]'")

CLEARANCE, BLENDS = 0.005, (0.1, 0.05, 0.02, 0.01, 0.004, 0.001, 0.0)
OMPL_SECONDS = 3.0


def random_cell(random: np.random.Generator, posts: int, walls: int) -> Cell:
    """Posts of any height, some taller than the arm, and low walls, on a table."""
    lines = ["obstacles:", "  table: {half_space: {normal: [0, 0, 1]}}"]
    for number in range(posts + walls):
        radius, angle = random.uniform(0.22, 0.56), random.uniform(-2.2, 2.2)
        height = random.uniform(0.1, 0.6) if number < posts else random.uniform(0.1, 0.26)
        # A tall post within the upper arm's reach would cut the workspace in two.
        height = height if radius > 0.4 else min(height, 0.26)
        at = f"x: {radius * np.cos(angle)}, y: {radius * np.sin(angle)}, z: {height / 2}"
        if number < posts:
            size = f"radius: {random.uniform(0.01, 0.03)}, length: {height}"
            lines.append(f"  post{number}: {{cylinder: {{{size}}}, at: {{{at}}}}}")
        else:
            size = f"{random.uniform(0.1, 0.3)}, 0.01, {height}"
            lines.append(
                f"  wall{number}: {{box: [{size}], at: {{{at}, yaw: {random.uniform(0, 3)}}}}}"
            )
    return parse_cell("\n".join(lines), "cell")


def random_task(robot: Robot, scene: Scene, random: np.random.Generator) -> Array:
    """Return a start and its goals: low poses that are free, with no free line between them."""
    while True:
        start, end = random.uniform((-2, -2.4, -0.19, -1.5), (2, 2.4, -0.1, 1.5), (2, 4))
        pose = robot.forward_kinematics(end)
        pose[3] = robot.forward_kinematics(start)[3] + end[3]
        options = [start]
        for elbow in ("right", "left")[:: 1 if start[1] > 0 else -1]:
            with contextlib.suppress(RefusedError):
                options.append(robot.inverse_kinematics(pose, elbow))
        ends = np.array(options)
        free = scene.distances(ends, scene.pairs).min(axis=1) > CLEARANCE + 0.003
        ends = ends[free] if free[0] else ends[:0]
        blocked = [
            check_path(scene, scene.pairs, ends[[0, n]], False)[0] for n in range(1, len(ends))
        ]
        if blocked and all(blocked):
            return ends


def coal_checker(robot: Robot, cell: Cell, scene: Scene) -> Any:
    """Return a test of one state, with the same pairs of links as ours."""
    model = pinocchio.buildModelFromXML(robot.urdf)
    shapes = pinocchio.buildGeomFromUrdfString(model, robot.urdf, pinocchio.COLLISION)
    for obstacle in cell:
        shape = obstacle.shape
        kinds = {"box": coal.Box, "cylinder": coal.Cylinder}
        solid = kinds[shape.kind](*shape.size) if shape.size else coal.Halfspace(np.eye(3)[2], 0.0)
        placement = pinocchio.SE3(shape.matrix)
        shapes.addGeometryObject(pinocchio.GeometryObject(obstacle.name, 0, 0, placement, solid))
    for first, second in zip(scene.pairs.first.tolist(), scene.pairs.second.tolist(), strict=True):
        shapes.addCollisionPair(pinocchio.CollisionPair(first, second))
    data, shape_data = model.createData(), shapes.createData()
    for request, margin in zip(shape_data.collisionRequests, scene.pairs.margin, strict=True):
        request.security_margin = margin
    manager = pinocchio.BroadPhaseManager_DynamicAABBTreeCollisionManager(model, shapes, shape_data)

    def is_free(state: Any) -> bool:
        q = np.array([state[0], state[1], state[2], state[3]])
        return not pinocchio.computeCollisions(model, data, manager, q, True)

    is_free.keeps = (shapes, shape_data)  # type: ignore[attr-defined]
    return is_free


def with_ompl(robot: Robot, is_free: Any, ends: Array, step: float) -> tuple[float, Array | None]:
    """``step`` is the most that the tool moves between two states that are checked, in m."""
    space, bounds = base.RealVectorStateSpace(4), base.RealVectorBounds(4)
    for index, joint in enumerate(robot.joints):
        bounds.setLow(index, joint.lower)
        bounds.setHigh(index, joint.upper)
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(is_free)
    information = setup.getSpaceInformation()
    reach = robot.geometry.upper_arm_length + robot.geometry.forearm_length
    information.setStateValidityCheckingResolution(step / reach / space.getMaximumExtent())
    goal, states = base.GoalStates(information), [space.allocState() for _ in ends]
    for state, q in zip(states, ends.tolist(), strict=True):
        for index, value in enumerate(q):
            state[index] = value
    for state in states[1:]:
        goal.addState(state)
    setup.setStartState(states[0])
    setup.setGoal(goal)
    setup.setPlanner(geometric.RRTConnect(information))
    started = time.process_time()
    setup.solve(OMPL_SECONDS)
    if not setup.haveExactSolutionPath():
        return time.process_time() - started, None
    setup.simplifySolution()
    seconds, path = time.process_time() - started, setup.getSolutionPath()
    return seconds, np.array([[state[i] for i in range(4)] for state in path.getStates()])


def with_ours(robot: Robot, cell: Cell, ends: Array) -> tuple[float, JointSpline | None]:
    start, *goals = map(tuple, ends.tolist())
    # A shape with another date is new to every cache.
    fresh = tuple(
        dataclasses.replace(o, shape=dataclasses.replace(o.shape, modified=1)) for o in cell
    )
    started, route = time.process_time(), None
    try:
        scene = scene_of(robot, fresh, NOTHING)
        route = free_route(robot, robot.dynamics(), scene, scene.pairs, start, goals, "travel")
    except RefusedError:
        pass
    return time.process_time() - started, route


def motion_seconds(arm: Experiment, job: ProgramBuilder, cell: Cell) -> float:
    return prepare_motion(arm, dataclasses.replace(job.build(), cell=cell)).plan.cycle_time


def polyline_seconds(arm: Experiment, cell: Cell, points: Array) -> float:
    """Return NaN for a polyline that touches an obstacle even without a blend."""
    bare = tuple(dataclasses.replace(obstacle, clearance=0.0) for obstacle in cell)
    for blend in BLENDS:
        job = ProgramBuilder(start=Joints(points[0]), blend=blend)
        for point in points[1:]:
            job.joint(Joints(point))
        with contextlib.suppress(RefusedError):
            return motion_seconds(arm, job, bare)
    return np.nan


def compare(arm: Experiment, cells: int, step: float) -> None:
    robot, rows = arm.robot, []
    for seed in range(cells):
        random = np.random.default_rng(seed)
        cell = random_cell(random, 5, 4)
        scene = scene_of(robot, cell, NOTHING)
        ends = random_task(robot, scene, random)
        theirs, points = with_ompl(robot, coal_checker(robot, cell, scene), ends, step)
        ours, route = with_ours(robot, cell, ends)
        job = ProgramBuilder(angle="rad", start=Joints(ends[0]))
        job.travel(robot.forward_kinematics(ends[1]))
        motions = [motion_seconds(arm, job, cell) if route else np.nan]
        motions.append(np.nan if points is None else polyline_seconds(arm, cell, points))
        rows.append((route is not None, points is not None, ours, theirs, *motions))
    table = np.array(rows)
    we, they = table[:, :2].T.astype(bool)
    planning, timed = np.median(table[they, 2:4], axis=0), ~np.isnan(table[:, 4:]).any(axis=1)
    ratios = table[timed, 4] / table[timed, 5]
    print(f"{cells} cells; OMPL checks a state at every {step * 1e3:g} mm\n")
    print("| | `travel` | RRTConnect, simplified |\n|---|---|---|")
    print(f"| Solved | {we.sum()}, missing {(they & ~we).sum()} of OMPL's | {they.sum()} |")
    print(f"| Median planning time | {planning[0] * 1e3:.1f} ms | {planning[1] * 1e3:.1f} ms |")
    print("| Mean motion | {:.3f} s | {:.3f} s |".format(*table[timed, 4:].mean(axis=0)))
    print(f"\nOurs is {1 - ratios.mean():.0%} quicker on average; slower in {(ratios > 1).sum()}.")
    print(f"{(they & np.isnan(table[:, 5])).sum()} of OMPL's paths touch an obstacle.")
    if not we.all():
        print(f"Saying that there is no route took at most {table[~we, 2].max():.2f} s.")


def check_cost(arm: Experiment) -> None:
    """Time the check of the shipped tray job, with more and more small blocks on its table."""
    program, random = load_program("light-tray"), np.random.default_rng(0)
    motion = prepare_motion(arm, program)
    print("\n| Obstacles | Check | Of the motion |\n|---|---|---|")
    for count in (0, 93, 993):
        places = random.uniform((0.1, -0.5), (0.6, 0.5), (count, 2))
        lines = [
            f"  b{n}: {{box: [0.03, 0.02, 0.024], at: {{x: {x}, y: {y}, z: 0.012, yaw: {n % 3}}}}}"
            for n, (x, y) in enumerate(places)
        ]
        blocks = parse_cell("\n".join(["obstacles:", *lines]), "blocks") if count else ()
        cell = (*program.cell[:-1], *blocks, dataclasses.replace(program.cell[-1], name="new"))
        plan = dataclasses.replace(motion.plan, program=dataclasses.replace(program, cell=cell))
        started = time.process_time()
        check_plan(plan, motion.joints.time, motion.joints.position, None)
        seconds = time.process_time() - started
        print(f"| {len(cell)} | {seconds * 1e3:.0f} ms | {seconds / plan.cycle_time:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=60)
    parser.add_argument("--step", type=float, default=2 * CLEARANCE, help="OMPL's resolution, in m")
    options = parser.parse_args()
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    arm = Experiment.load("light", planner__timing="fastest", planner__continuous_duty=False)
    compare(arm, options.cells, options.step)
    check_cost(arm)


if __name__ == "__main__":
    main()
