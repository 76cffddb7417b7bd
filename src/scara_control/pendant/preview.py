"""A program as it would run from where the arm is, planned and checked before anything moves."""

import math
from dataclasses import dataclass

from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.execution.sequencing.rehearsal import prepare_program, start_of_program
from scara_control.model.kinematics import Array, Vector, tool_poses
from scara_control.model.path_kinematics import with_tool
from scara_control.programs.goals import program_to_joints
from scara_control.programs.program import Program
from scara_control.settings.goals import ALREADY_THERE


@dataclass(frozen=True, eq=False)
class Preview:
    """``paths`` are those of the tool's point, from the arm's joints at ``start``."""

    program: Program
    start: Vector
    paths: tuple[Array, ...]
    facts: tuple[str, ...]


def preview(experiment: Experiment, program: Program, q: Vector, tool: Vector) -> Preview:
    """The path is that of the program's first tool, or else of ``tool``."""
    robot, start, facts = experiment.robot, start_of_program(experiment, program, q), []
    motions = [prepare_program(experiment, program, measured=start)]
    plan = motions[0].plan
    if math.dist(start, q) > ALREADY_THERE:
        way = program_to_joints(robot, start, experiment.settings.goals.approach_speed, program)
        motions.insert(0, prepare_motion(experiment, way, measured=q))
        facts.append(f"First {motions[0].plan.cycle_time:.1f} s of slow travel to its start.")
    subject = "Its usual way, without waits," if program.reacts else "It"
    facts.append(f"{subject} takes {plan.cycle_time:.2f} s at full speed.")
    if near := plan.clearance:
        facts.append(f"It comes within {near.distance * 1e3:.1f} mm of {near.obstacle}.")
    g = with_tool(robot.geometry, program.steps[1].tool if any(program.steps[1].tool) else tool)
    paths = (tool_poses(g, motion.joints.position)[:, :3] for motion in motions)
    return Preview(program, q, tuple(paths), tuple(facts))
