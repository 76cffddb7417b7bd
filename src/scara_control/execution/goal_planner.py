"""From a goal and the state of the arm to the setpoints that are to be sent next."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from experiment_io.errors import RefusedError, ScaraControlError
from scara_control.cell.cell_file import cell_in_force
from scara_control.control.reference import Reference
from scara_control.execution.blending import plan_blend
from scara_control.execution.experiment import Experiment
from scara_control.execution.goals import Goal, Recovery
from scara_control.execution.joint_trajectory import JointTrajectory
from scara_control.execution.motion import Motion, prepare_motion
from scara_control.execution.prepared import prepared_motion, starts_at
from scara_control.execution.sequencing.legs import LegPlanner
from scara_control.execution.sequencing.peripherals import Peripherals, devices_for
from scara_control.execution.sequencing.rehearsal import rehearse, start_of_program
from scara_control.execution.splices import Splice, load_at, plan_splice
from scara_control.execution.states import APPROACHING, QUEUED, RUNNING
from scara_control.model.kinematics import Vector, forward_kinematics, whole_turns
from scara_control.model.load import Load
from scara_control.model.shapes import Carried
from scara_control.model.trajectory import Trajectory
from scara_control.programs.goals import program_to_joints, program_to_pose
from scara_control.programs.holding import HeldShapes
from scara_control.programs.places import is_here
from scara_control.programs.program import Program
from scara_control.settings.goals import ALREADY_THERE
from scara_control.timing.plan import Plan
from scara_control.timing.planner import CheckedPlan, find_start, plan_checked


class NextMotion(NamedTuple):
    """The approach to a goal, or the goal itself: a plan for the CLIK, or else joint setpoints.

    A program that reacts has only been rehearsed, and is planned as it runs.
    """

    state: str
    setpoints: Plan | Trajectory | Program
    notes: tuple[str, ...] = ()


class GoalPlanner:
    """Remembers the shapes of the tool and its part, so that a later goal is checked with them."""

    def __init__(self, experiment: Experiment, cell: Peripherals) -> None:
        self._experiment, self._cell, self._held = experiment, cell, HeldShapes()
        self.legs = LegPlanner(experiment)
        self.rehearsed: Program | None = None
        self._has_planned = False

    def connect(self, program: Program) -> None:
        """Listen to the program's inputs and belts, and get ready to set its outputs."""
        self._cell.connect(devices_for(program, self._experiment.settings.planner.cell))

    def remember(self, program: Program, load: Load) -> None:
        self._held.remember(program, load)

    def plan_leg(self, goal: Goal, q: Vector, load: Load) -> NextMotion:
        """Plan and check what an arm that rests at ``q`` is to do next for ``goal``."""
        robot, settings = self._experiment.robot, self._experiment.settings
        dynamics, period_ns = robot.known_dynamics(load), settings.loop.period_ns
        if isinstance(goal.target, JointTrajectory):
            cell, held = cell_in_force(settings.planner.cell), self._held.current(load)
            return NextMotion(
                RUNNING, goal.target.setpoints(robot, dynamics, q, period_ns, cell, held)
            )

        state, stated = RUNNING, self._program(goal, q)
        program = self._held.applied_to(stated, load)
        checked: CheckedPlan | Motion | None = prepared_motion(stated, load)
        # Only for the first goal is the arm where it was when that motion was prepared.
        is_first, self._has_planned = not self._has_planned, True
        if program.reacts or goal.stepwise:
            is_known = isinstance(checked, Motion) and program is stated and starts_at(checked, q)
            return self._rehearse(goal, program, q, load, is_known or program is self.rehearsed)
        if not (isinstance(checked, Motion) and program is stated and starts_at(checked, q)):
            if (settings.goals.approach or goal.approach) and goal.state == QUEUED:
                if checked and is_first and not is_here(program.steps[0].target):
                    start = checked.start
                else:
                    start = find_start(robot, dynamics, program, period_ns, q, settings.planner)
                if math.dist(start, q) > ALREADY_THERE:
                    state, speed = APPROACHING, settings.goals.approach_speed
                    program = program_to_joints(robot, start, speed, program)
            checked = plan_checked(
                robot, dynamics, program, period_ns, q, settings.planner, load=load
            )
        self._held.remember(program, load)
        return NextMotion(state, checked.plan, checked.notes)

    def _rehearse(
        self, goal: Goal, program: Program, q: Vector, load: Load, is_known: bool
    ) -> NextMotion:
        robot, settings = self._experiment.robot, self._experiment.settings
        # The cell's file may have changed since the last goal.
        self.legs, self.rehearsed = LegPlanner(self._experiment), None
        if (settings.goals.approach or goal.approach) and goal.state == QUEUED and not is_known:
            start = start_of_program(
                replace(self._experiment, assumed_payload=load.mass), program, q
            )
            if math.dist(start, q) > ALREADY_THERE:
                way = program_to_joints(robot, start, settings.goals.approach_speed, program)
                return NextMotion(APPROACHING, self.legs.plan(way, q, load).plan)
        notes = () if is_known else rehearse(self.legs, program, q, load).notes
        return NextMotion(RUNNING, program, notes)

    def plan_takeover(self, goal: Goal, running: Reference, load: Load, time: float) -> Splice:
        """Plan ``goal`` from the state that the ``running`` motion has at ``time``."""
        q = tuple(running.at(np.array([time])).position[0].tolist())
        program = self._held.applied_to(self._program(goal, q), load)
        return plan_splice(self._experiment, running, load, time, program)

    def carried(self, load: Load) -> Carried:
        return self._held.current(load)

    def plan_following(
        self, goal: Goal, running: Reference, load: Load, radius: float, earliest: float
    ) -> Splice | None:
        """Blend ``goal`` into the end of ``running``. Failing that, it has its turn later."""
        end = running.end_ns / 1e9
        q, load = (
            tuple(running.at(np.array([end])).position[0].tolist()),
            load_at(load, running.events, math.inf),
        )
        try:
            program = self._held.applied_to(self._program(goal, q), load)
            motion = prepare_motion(self._experiment, program, measured=q, load=load)
        except ScaraControlError:
            return None
        return plan_blend(self._experiment.robot, running, motion, load, radius, earliest)

    def took_over(self, splice: Splice, load: Load) -> None:
        self._held.remember(splice.motion.plan.program, load)

    def _program(self, goal: Goal, q: Vector) -> Program:
        """Return the goal for an arm at ``q``. A pose is reached the short way round."""
        target = goal.target
        if isinstance(target, ScaraControlError):
            raise target
        if isinstance(target, JointTrajectory):
            raise RefusedError("a joint trajectory starts at rest, so it cannot take over")
        if isinstance(target, Recovery):
            raise RefusedError("a recovery starts at rest, so it cannot take over")
        if isinstance(target, Program):
            self.connect(target)
            return target
        here, (x, y, z, yaw) = forward_kinematics(self._experiment.robot.geometry, q), target
        pose = x, y, here[2] if math.isnan(z) else z, yaw + whole_turns(here[3] - yaw)
        return program_to_pose(pose, self._experiment.settings.goals.pose_speed)
