"""Walk through a program on one robot, to find where each of its moves begins and ends."""

import math

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import Vector
from scara_control.paths.arm_state import ArmState
from scara_control.paths.moves import GUIDE_SHARES, Move
from scara_control.paths.path import Path
from scara_control.paths.posture import Posture
from scara_control.programs.geometry import Arc, arc_about, arc_through
from scara_control.programs.program import Program
from scara_control.programs.steps import STOP, Step, Via

_SAME = 1e-12


def find_path(program: Program, posture: Posture) -> Path:
    route = _Route(program, posture)
    for number, (before, step) in enumerate(zip(program.steps, program.steps[1:], strict=False), 1):
        route.add(before, step, step.target.name or f"p{number}")
    route.arm.joints()
    return Path(posture, route.moves, program.steps[0], route.arm.turns)


class _Route:
    def __init__(self, program: Program, posture: Posture) -> None:
        self.moves: list[Move] = []
        self.arm = ArmState(posture, program.steps)
        self._robot = posture.robot
        self._name = program.steps[0].target.name or "start"

    def add(self, before: Step, step: Step, name: str) -> None:
        arm = self.arm
        if step.tool != before.tool:
            arm.take_tool(step.tool)
        if step.kind == "joint":
            self._in_joints(step, name, arm.joints_for(step, name))
        elif step.kind == "dwell" and arm.is_solved:
            self._in_joints(step, self._name, arm.joints())
        elif step.kind == "dwell":
            self._in_space(step, self._name, arm.pose)
        elif step.kind == "jump":
            self._jump(step, name)
        elif step.kind == "arc":
            self._arc(step, name)
        else:
            self._in_space(step, name, arm.pose_for(step))
        last = self.moves[-1]
        last.via, last.events, last.duration = step.style.via, step.events, step.duration
        if step.time is not None and before.time is not None:
            last.duration = step.time - before.time

    def _in_joints(self, step: Step, name: str, end: Vector) -> None:
        start = self.arm.joints()
        move = Move(step, self._name, name, self.arm.tool, True, start, end, STOP)
        move.guide = start + np.outer(GUIDE_SHARES, np.subtract(end, start))
        self.moves.append(move)
        self._name = name
        self.arm.place_at(end, loose=bool(step.target.joints))

    def _in_space(self, step: Step, name: str, end: Vector, via: Via = STOP) -> Move:
        arm = self.arm
        move = Move(step, self._name, name, arm.tool, False, arm.pose, end, via, side=arm.side)
        self.moves.append(move)
        arm.ahead.append(move)
        self._name, arm.pose = name, end
        return move

    def _jump(self, step: Step, name: str) -> None:
        end, start = self.arm.pose_for(step), self.arm.pose
        axis, up = self._robot.geometry.vertical, math.copysign(1.0, self._robot.gravity)
        top = up * (max(up * start[axis], up * end[axis]) + step.lift)
        first, second = ((*pose[:axis], top, *pose[axis + 1 :]) for pose in (start, end))
        crosses = math.dist(first, second) > _SAME
        self._in_space(step, f"above {self._name}", first, Via("rise", step.clear))
        if crosses:
            self._in_space(step, f"above {name}", second, Via("fall", step.clear))
        else:
            self.moves[-1].via = STOP
        self._in_space(step, name, end)

    def _arc(self, step: Step, name: str) -> None:
        arm, g = self.arm, self._robot.geometry
        arc: Arc | None
        if step.centre:
            centre = arm.position_of(step.centre, step.place)
            arc, end = arc_about(g, arm.pose, centre, step.angle)
            if math.hypot(*arc.radial) < 1e-6:
                raise RefusedError(f"{step.place}: the circle's centre is where the tool is")
            rise = math.copysign(1.0, self._robot.gravity) * step.lift
            end = tuple(value + rise * (axis == g.vertical) for axis, value in enumerate(end))
        else:
            assert step.through
            middle, end = arm.position_of(step.through, step.place), arm.pose_for(step)
            arc = arc_through(arm.pose, middle, end)
            if arc is None:
                raise RefusedError(
                    f"{step.place}: the arc's three points are in line, or two are the same; "
                    "use a line, or a circle for a whole turn"
                )
        self._in_space(step, name, end).arc = arc
