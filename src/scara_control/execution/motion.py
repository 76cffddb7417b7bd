"""The checked motion that follows from a program."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from experiment_io.errors import InputError
from experiment_io.progress import Progress, no_progress
from scara_control.control.checked_clik import ClikInput, solve_checked
from scara_control.execution.experiment import Experiment
from scara_control.model.kinematics import Vector, padded
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.programs.program import Program
from scara_control.timing.collisions import check_plan
from scara_control.timing.constraints import MAX_TICKS
from scara_control.timing.plan import Plan
from scara_control.timing.planner import find_start, plan_checked

_ON_THE_PATH = 1e-4


@dataclass(frozen=True)
class Motion:
    """A plan that has passed every check, with its joint setpoints and the defaults taken."""

    plan: Plan
    joints: Trajectory
    notes: tuple[str, ...]
    events: tuple[Event, ...] = ()

    @property
    def start(self) -> Vector:
        return tuple(self.joints.position[0].tolist())


def prepare_motion(
    experiment: Experiment,
    program: Program,
    progress: Progress = no_progress,
    closed_loop: bool = True,
    measured: Vector | None = None,
    moving: tuple[Vector, Vector] | None = None,
    load: Load | None = None,
    start: Vector | None = None,
    approached: bool = False,
) -> Motion:
    """Do what the planner and CLIK nodes do, for an arm at ``measured`` or at the program's start.

    A ``closed_loop`` needs some effort for its feedback, which the fastest timing then leaves.
    An arm that is ``moving``, with this velocity and acceleration, is taken over without a stop.
    ``load`` is what it carries now, if not the experiment's payload. A simulated arm may ``start``
    at any distance from the path, and the CLIK leads it there. One that is ``approached`` will be
    brought to the program's start first, so ``measured`` gives only its posture.
    """
    robot, settings, clik = experiment.robot, experiment.settings, experiment.settings.clik
    load = load or Load(experiment.assumed_payload)
    dynamics = robot.known_dynamics(load)
    if start:
        measured, clik = start, replace(clik, max_start_distance=math.inf, max_start_angle=math.inf)
    measured, period_ns = measured and padded(measured), settings.loop.period_ns
    progress("Planning", 0.0)
    checked = plan_checked(
        robot, dynamics, program, period_ns, measured, settings.planner, closed_loop, moving, load
    )
    plan, first = checked.plan, checked.start if approached else measured or checked.start
    clik_input = ClikInput(plan.task, plan.events, plan.joint_stretches)
    joints = solve_checked(
        robot, dynamics, clik_input, first, clik, plan.locate, progress, plan.units
    )
    if math.dist(first, checked.start) > _ON_THE_PATH:
        # The CLIK leads the arm onto the path by a way of its own.
        plan = replace(plan, clearance=check_plan(plan, joints.time, joints.position, first).least)
    return Motion(plan, joints, checked.notes, plan.events)


def solve_plan(experiment: Experiment, plan: Plan, q: Vector, load: Load) -> Trajectory:
    """Do what the CLIK node does, for an arm that rests at ``q``."""
    robot, clik_input = experiment.robot, ClikInput(plan.task, plan.events, plan.joint_stretches)
    clik = experiment.settings.clik
    return solve_checked(
        robot, robot.known_dynamics(load), clik_input, q, clik, plan.locate, no_progress
    )


def check_fits_a_loop(plan: Plan, period_ns: int) -> None:
    """A simulation and a torque loop keep a row for each tick, which bounds their length."""
    _check_duration(plan.program, float(plan.task.time[-1]), period_ns)


def check_stated_times(experiment: Experiment, program: Program) -> None:
    """Refuse before planning, which takes a while, a program whose own times fit no loop."""
    first, last, settings = program.steps[0].time, program.steps[-1].time, experiment.settings
    if first is not None and last is not None and settings.planner.timing != "fastest":
        _check_duration(program, last - first, settings.loop.period_ns)


def _check_duration(program: Program, duration: float, period_ns: int) -> None:
    longest = MAX_TICKS * period_ns / 1e9
    if duration > longest:
        cause = f"the program lasts {duration:g} s, and a simulation or a torque loop at most"
        raise InputError(program.steps[-1].place, f"{cause} {longest:g} s")


def start_of(experiment: Experiment, program: Program, measured: Vector) -> Vector:
    """Return the joint positions that an arm at ``measured`` must go to before ``program``."""
    robot, settings = experiment.robot, experiment.settings
    dynamics, period_ns = robot.known_dynamics(experiment.assumed_payload), settings.loop.period_ns
    return find_start(robot, dynamics, program, period_ns, padded(measured), settings.planner)
