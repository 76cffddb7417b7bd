"""Walk through a program on one robot, to find where each of its moves begins and ends."""

import math

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.cell.scene import scene_of
from scara_control.cell.spline import JointSpline
from scara_control.cell.travel import free_route
from scara_control.model.kinematics import SLIDE, Vector
from scara_control.model.load import Load
from scara_control.model.robot import Joint
from scara_control.paths.arm_state import ArmState
from scara_control.paths.moves import GUIDE_FRACTIONS, Move
from scara_control.paths.posture import Posture
from scara_control.paths.route import Route, joint_distance
from scara_control.programs.geometry import Arc, arc_about, arc_through
from scara_control.programs.program import Program
from scara_control.programs.steps import STOP, Step, Via

_SAME = 1e-12
# A jump's corner is up to this many times as wide as it is high.
_ARCH_WIDTH = 2.5


def find_route(program: Program, posture: Posture) -> Route:
    walk = _Walk(program, posture)
    for number, (before, step) in enumerate(zip(program.steps, program.steps[1:], strict=False), 1):
        walk.add(before, step, step.target.name or f"p{number}")
    walk.arm.joints()
    return Route(posture, walk.moves, program.steps[0], walk.arm.turns)


class _Walk:
    def __init__(self, program: Program, posture: Posture) -> None:
        self.moves: list[Move] = []
        self.arm = ArmState(posture, program)
        self._robot, self._units = posture.robot, posture.units
        self._name = program.steps[0].target.name or "start"
        self._cell, self._load = program.cell, Load(posture.robot.masses.payload)
        # A program that repeats has the same travels again and again.
        self._routes: dict[object, JointSpline] = {}

    def add(self, before: Step, step: Step, name: str) -> None:
        arm = self.arm
        self._load = next((e.assumed for e in reversed(before.events) if e.assumed), self._load)
        if step.kind not in ("joint", "travel", "dwell"):
            arm.require_in_range(step)
        if step.tool != before.tool:
            arm.take_tool(step.tool)
        if step.kind == "travel":
            self._travel(step, name)
        elif step.kind == "joint":
            self._in_joints(step, name, arm.joints_for(step, name))
        elif step.kind == "dwell" and arm.is_solved:
            self._in_joints(step, self._name, arm.joints())
        elif step.kind == "dwell":
            self._in_space(step, self._name, arm.pose)
        elif step.kind == "jump":
            self._jump(step, name)
        elif step.kind == "arc":
            self._arc(step, name)
        elif self._repeats_a_blended_point(step, end := arm.pose_for(step)):
            return
        else:
            self._in_space(step, name, end)
        if step.elbow not in (None, arm.side) and not self.moves[-1].in_joints:
            way = "give it 'cross: joint'" if step.kind == "jump" else "use a joint move"
            raise RefusedError(f"{step.place}: {name} has the elbow on the other side; {way}")
        last = self.moves[-1]
        last.events, last.duration = step.events, step.duration
        last.via = STOP if last.recovers else step.style.via
        if step.time is not None and before.time is not None:
            last.duration = step.time - before.time

    def _repeats_a_blended_point(self, step: Step, end: Vector) -> bool:
        """Generated paths often have a point twice, and do not mean to stop there."""
        return (
            step.style.via.kind == "blend"
            and math.dist(end, self.arm.pose) < 1e-9
            and (step.duration, step.time, step.events) == (None, None, ())
            and bool(self.moves)
            and self.moves[-1].via.kind == "blend"
        )

    def _in_joints(self, step: Step, name: str, end: Vector, via: Via = STOP) -> Move:
        arm, start = self.arm, self.arm.joints()
        move = Move(step, self._name, name, arm.tool, True, start, end, via)
        move.guide = start + np.outer(GUIDE_FRACTIONS, np.subtract(end, start))
        move.recovers = bool(arm.out_of_range)
        self.moves.append(move)
        self._name = name
        arm.place_at(end, loose=bool(step.target.joints))
        return move

    def _travel(self, step: Step, name: str) -> None:
        robot, start, end = self._robot, self.arm.joints(), self.arm.joints_for(step, name)
        if not all(map(Joint.allows, robot.joints, end)):
            # The check of the ranges has the better message for this.
            self._in_joints(step, name, end)
            return
        key = (tuple(np.round([*start, *end], 12)), step.elbow, step.carried, step.style.allow)
        if key not in self._routes:
            scene = scene_of(robot, self._cell, step.carried)
            self._routes[key] = free_route(
                robot,
                robot.known_dynamics(self._load),
                scene,
                scene.pairs_without(step.style.allow, step.place),
                start,
                [end, *self.arm.other_elbow(step, end)],
                f"{step.place}: the travel from {self._name} to {name}",
            )
        curve = self._routes[key]
        move = self._in_joints(step, name, tuple(curve.control[-1].tolist()))
        if len(curve.control) > 2:
            move.curve, move.guide = curve, curve.at(GUIDE_FRACTIONS)[0]

    def _in_space(self, step: Step, name: str, end: Vector, via: Via = STOP) -> Move:
        arm = self.arm
        move = Move(step, self._name, name, arm.tool, False, arm.pose, end, via, side=arm.side)
        self.moves.append(move)
        arm.ahead.append(move)
        self._name, arm.pose = name, end
        return move

    def _jump(self, step: Step, name: str) -> None:
        arm, axis = self.arm, self._robot.geometry.vertical
        start = arm.pose
        end = arm.position_of(step.target, step.place) if step.cross_joint else arm.pose_for(step)
        top = self._top(step, start[axis], end[axis])
        first, second = ((*pose[:axis], top, *pose[axis + 1 :]) for pose in (start, end))
        rise = self._in_space(step, f"above {self._name}", first)
        if step.cross_joint:
            # The target may be relative, so it is solved for from where the jump began.
            arm.joints()
            arm.pose = start
            q = list(arm.joints_for(step, name))
            q[SLIDE] = arm.joints()[SLIDE]
            if math.dist(q, arm.joints()) > 1e-9:
                self._in_joints(step, f"above {name}", tuple(q))
            else:
                arm.pose = first
            end = (*arm.pose[:axis], end[axis], *arm.pose[axis + 1 :])
        elif math.dist(first, second) > _SAME:
            self._in_space(step, f"above {name}", second)
        crossing, fall = self.moves[-1], self._in_space(step, name, end)
        if crossing is rise:
            return
        half = math.dist(first[:3], second[:3]) / 2
        if crossing.in_joints:
            half = float(joint_distance(self._robot.geometry, np.subtract(q, crossing.start))) / 2
        for vertical, ending, via in (
            (rise, rise, Via("rise", step.clear)),
            (fall, crossing, Via("fall", step.clear_end)),
        ):
            rounded = abs(vertical.end[axis] - vertical.start[axis]) - via.value
            if rounded > 1e-9:
                ending.via, vertical.scale = via, min(max(half / rounded, 1.0), _ARCH_WIDTH)

    def _top(self, step: Step, start: float, end: float) -> float:
        up = math.copysign(1.0, self._robot.gravity)
        higher = max(up * start, up * end)
        top = higher + step.lift if step.top is None else up * step.top
        least, length = max(up * start + step.clear, up * end + step.clear_end), self._units.length
        if top < least - 1e-9:
            advice = f"a top of {length.text(length.rounded(up * least, up))}"
            if step.top is None:
                advice = f"a lift of {length.text(length.rounded(least - higher, 1))}"
            raise RefusedError(
                f"{step.place}: the jump is too low for its ends and what must stay vertical "
                f"there; give it {advice}"
            )
        return up * top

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
