"""Where the arm is while a program is walked through, and how it would reach a target."""

import json

import numpy as np

from experiment_io.errors import InputError, RefusedError, suggest
from scara_control.model.kinematics import (
    ELBOW,
    SHOULDER,
    WRIST,
    Vector,
    elbow_side,
    forward_kinematics,
    whole_turns,
)
from scara_control.model.limits import range_excess
from scara_control.model.path_kinematics import inverse_kinematics
from scara_control.paths.moves import GUIDE_FRACTIONS, Move, PathSample, Shapes
from scara_control.paths.posture import Posture, best_turns, turns_into_range
from scara_control.paths.reach import Place, check_waypoints
from scara_control.programs.geometry import pose_of
from scara_control.programs.places import is_here
from scara_control.programs.program import Program
from scara_control.programs.steps import Step, Target

# An arm that holds a pose on the end of a range may sag this far past it, in rad and in m.
_TURN_SAG, _SLIDE_SAG = 0.01, 0.015


class ArmState:
    """Lines and arcs are put ``ahead``, and solved together when the joints are next needed.

    That is faster, and lets the first of them choose the whole turns that suit them all.
    """

    pose: Vector
    side: float
    _q: Vector | None

    def __init__(self, posture: Posture, program: Program) -> None:
        self._posture, self._robot, self._start = posture, posture.robot, program.steps[0]
        self._free = posture.held_wrist is not None
        self._offset = self._start.tool
        self.tool = posture.tool(self._offset, posture.held_wrist)
        self.ahead: list[Move] = []
        # The joints' yaw minus the path's, and the path's minus the program's, in whole turns.
        self.turns = 0.0
        self._shift: float | None = 0.0
        # The joints that the arm was found with out of range, and that are not back yet.
        self.out_of_range: list[int] = []
        here = list(posture.measured or self._robot.home)
        for role, joint in enumerate(self._robot.joints):
            nearest = min(max(here[role], joint.lower), joint.upper)
            if abs(here[role] - nearest) > (_SLIDE_SAG if joint.prismatic else _TURN_SAG):
                self.out_of_range.append(role)
            else:
                # The CLIK leads a sagging arm back.
                here[role] = nearest
        self.place_at(tuple(here))

        start = self._start.target
        if not is_here(start):
            self.require_in_range(self._start)
        if start.joints:
            self.place_at(self.stated_joints(start, self._start.place))
        elif not is_here(start):
            self._shift, self._q, self.side = 0.0, None, posture.side
            if None not in start.pose[:3]:
                self.pose = (*self.pose[:3], self._first_yaw(program))
            self.pose = pose_of(self.tool.geometry, start, self.pose)
        if self._start.elbow not in (None, self.side):
            raise RefusedError(f"{self._start.place}: the arm's elbow is not on the program's side")

    def _first_yaw(self, program: Program) -> float:
        """Return the yaw of a start without one: the first that follows, or else the tool's own."""
        g, posture = self.tool.geometry, self._posture
        for step in program.steps:
            if step.target.pose[3] is not None and step.target.frame is not None:
                return pose_of(g, step.target, self.pose)[3]
        if posture.start_wrist is None:
            return self.pose[3] if posture.measured else 0.0
        pose = np.array([pose_of(g, self._start.target, self.pose)])
        solved = posture.tool(self._offset, posture.start_wrist).solved
        q = inverse_kinematics(solved, pose, posture.side)[0].tolist()
        q[WRIST] = posture.start_wrist
        return forward_kinematics(g, tuple(q))[3]

    def require_in_range(self, step: Step) -> None:
        """Refuse ``step`` if a joint is past its limit. Only a joint move may bring it back."""
        if not self.out_of_range:
            return
        q, faults, targets = self.joints(), [], {}
        for role in self.out_of_range:
            joint = self._robot.joints[role]
            unit = self._posture.units.joint(joint)
            limit, inwards = (joint.upper, -1) if q[role] > joint.upper else (joint.lower, 1)
            faults.append(f"{joint.name} is {unit.text(abs(q[role] - limit), 3)} past its limit")
            inside = min(_SLIDE_SAG if joint.prismatic else 0.05, (joint.upper - joint.lower) / 4)
            targets[joint.name] = float(unit.number(limit + inwards * inside, 4))
        # In a program in mm, joint values need the unit of angles to be stated.
        length, angle = (unit.name for unit in self._posture.units)
        raise RefusedError(
            f"{step.place}: joint {' and '.join(faults)}; first bring it back with this program, "
            f"which runs slowly: {{units: {{length: {length}, angle: {angle}}}, "
            f"moves: [joint: {{joints: {json.dumps(targets, ensure_ascii=False)}}}]}}"
        )

    @property
    def is_solved(self) -> bool:
        return self._q is not None and not self.ahead

    def place_at(self, q: Vector, loose: bool = True) -> None:
        """If ``loose``, the next stated yaw is taken at the nearest turn that the wrist has."""
        if self._free and q[WRIST] != self.tool.held_wrist:
            self.tool = self._posture.tool(self._offset, q[WRIST])
        joints = self._robot.joints
        self.out_of_range = [
            r for r in self.out_of_range if range_excess(joints[r], np.array(q[r]))
        ]
        *place, yaw = forward_kinematics(self.tool.geometry, q)
        self._q, self.pose = q, (*place, yaw - self.turns)
        self.side = elbow_side(self.tool.solved, q)
        self._shift = None if loose else self._shift

    def take_tool(self, offset: Vector) -> None:
        q = self.joints()
        self._offset, self.tool = offset, self._posture.tool(offset, self.tool.held_wrist)
        self.place_at(q, loose=False)

    def joints(self) -> Vector:
        if not self.is_solved:
            self._solve_ahead()
        assert self._q is not None
        return self._q

    def stated_joints(self, target: Target, place: str) -> Vector:
        robot, q = self._robot, list(self.joints())
        names = [robot.joints[role].name for role in robot.chain_order]
        if isinstance(target.joints[0].joint, int) and len(target.joints) != len(names):
            raise InputError(place, f"joints needs {len(names)} values: {', '.join(names)}")
        for key, length, angle in target.joints:
            name = names[key] if isinstance(key, int) else key
            if name not in names:
                raise InputError(place, f"the robot has no joint {name!r}; {suggest(name, names)}")
            role = robot.role_names.index(name)
            q[role] = length if robot.joints[role].prismatic else angle
        return tuple(q)

    def position_of(self, target: Target, place: str) -> Vector:
        """Return the pose that ``target`` means from here, with its yaw as stated."""
        if target.joints:
            *point, yaw = forward_kinematics(self.tool.geometry, self.stated_joints(target, place))
            return (*point, yaw - self.turns)
        if target.frame is None and self._free:
            self.place_at(self.joints())
        return pose_of(self.tool.geometry, target, self.pose)

    def pose_for(self, step: Step, side: float | None = None) -> Vector:
        """Return the pose at which ``step`` ends, with the yaw that the path will have."""
        target = step.target
        *point, yaw = self.position_of(target, step.place)
        if self._free:
            return (*point, self.pose[3])
        if target.pose[3] is None or target.frame is None:
            return (*point, yaw)
        if self._shift is None:
            shift = whole_turns(self.pose[3] - yaw)
            wrist = self._solve((*point, yaw + shift), side or self.side)[WRIST]
            turns = turns_into_range(self._robot.joints[WRIST], wrist)
            self._shift = shift + self.tool.geometry.wrist_sign * turns
        return (*point, yaw + self._shift)

    def joints_for(self, step: Step, name: str) -> Vector:
        """Return the end of a joint move: on the same elbow side, unless only the other fits."""
        self.joints()
        if step.target.joints:
            return self.stated_joints(step.target, step.place)
        options, shift = [], self._shift
        for side in (step.elbow,) if step.elbow else (self.side, -self.side):
            self._shift = shift
            pose = self.pose_for(step, side)
            poses, units = np.array([pose]), self._posture.units
            check_waypoints(self.tool.solved, poses, lambda _: _title(step, name), units, 0.0)
            q = self._solve(pose, side)
            if not any(map(range_excess, self._robot.joints, np.array(q))):
                return q
            options.append(q)
        return options[0]

    def other_elbow(self, step: Step, q: Vector) -> list[Vector]:
        """Return the joints that give the pose of ``q`` with the other elbow, if ``step`` may."""
        if step.elbow or step.target.joints:
            return []
        *point, yaw = forward_kinematics(self.tool.geometry, q)
        other = self._solve((*point, yaw - self.turns), -elbow_side(self.tool.solved, q))
        return [] if any(map(range_excess, self._robot.joints, np.array(other))) else [other]

    def _solve(self, pose: Vector, side: float) -> Vector:
        """Return the joints for ``pose`` whose shoulder and elbow are nearest, within range."""
        now = self.joints()
        q = inverse_kinematics(self.tool.solved, np.array([pose]), side)[0].tolist()
        for role in (SHOULDER, ELBOW):
            q[role] += whole_turns(now[role] - q[role])
            q[role] += turns_into_range(self._robot.joints[role], q[role])
        g, held = self.tool.geometry, self.tool.held_wrist
        missing = whole_turns(pose[3] + self.turns - forward_kinematics(g, tuple(q))[3])
        q[WRIST] = q[WRIST] + g.wrist_sign * missing if held is None else held
        return tuple(q)

    def _solve_ahead(self) -> None:
        moves, count, posture = self.ahead, len(GUIDE_FRACTIONS), self._posture
        poses, titles = [move.end for move in moves], [(move.step, move.name) for move in moves]
        if self._q is None:
            poses.insert(0, moves[0].start if moves else self.pose)
            titles.insert(0, (self._start, self._start.target.name or "start"))
        samples = np.array(poses)
        check_waypoints(self.tool.solved, samples, lambda row: _title(*titles[row]), posture.units)
        if moves:
            rows = np.repeat(np.arange(len(moves)), count)
            samples = Shapes(moves).at(
                PathSample.steady(rows, np.tile(GUIDE_FRACTIONS, len(moves)))
            )[0]
        q = inverse_kinematics(self.tool.solved, samples, self.side)
        known = self._q or posture.measured
        for role, joint in enumerate(self._robot.joints):
            angles = q[:, role]
            if role == WRIST and self._free:
                angles[:] = self.tool.held_wrist
            elif not joint.prismatic and known:
                angles += whole_turns(known[role] - angles[0])
            elif not joint.prismatic:
                angles += best_turns(joint, angles) + posture.more_turns * (role == WRIST)
        if self._q is None and not self._free:
            yaw = forward_kinematics(self.tool.geometry, tuple(q[0]))[3]
            self.turns = whole_turns(yaw - samples[0, 3])
        for index, move in enumerate(moves):
            move.guide = q[index * count : (index + 1) * count]
        self._q, self.ahead = tuple(q[-1].tolist()), []


def _title(step: Step, name: str) -> Place:
    return Place(f"{step.place}: waypoint {name}", step)
