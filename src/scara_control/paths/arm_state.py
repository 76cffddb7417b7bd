"""Where the arm is while a program is walked through, and how it would reach a target."""

from collections.abc import Sequence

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
from scara_control.paths.moves import GUIDE_SHARES, Lane, Move, Shapes
from scara_control.paths.posture import Posture, best_turns, turns_into_range
from scara_control.paths.reach import check_points
from scara_control.programs.geometry import pose_of
from scara_control.programs.places import is_here
from scara_control.programs.steps import Step, Target


class ArmState:
    """Lines and arcs are put ``ahead``, and solved together when the joints are next needed.

    That is faster, and lets the first of them choose the whole turns that suit them all.
    """

    pose: Vector
    side: float
    _q: Vector | None

    def __init__(self, posture: Posture, steps: Sequence[Step]) -> None:
        self._posture, self._robot = posture, posture.robot
        self._free = posture.held_wrist is not None
        self.tool = posture.tool(steps[0].tool)
        self.ahead: list[Move] = []
        # The joints' yaw minus the path's, and the path's minus the program's, in whole turns.
        self.turns = 0.0
        self._shift: float | None = 0.0
        # An arm that sags past the end of a range is led back by the CLIK.
        here = zip(self._robot.joints, posture.measured or self._robot.home, strict=True)
        self.place_at(tuple(min(max(q, joint.lower), joint.upper) for joint, q in here))

        start = steps[0].target
        if start.joints:
            self.place_at(self.stated_joints(start, steps[0].place))
        elif not is_here(start):
            self._shift, self._q, self.side = 0.0, None, posture.side
            # Without a yaw the start takes the first that follows.
            stated = (s.target for s in steps if s.target.pose[3] is not None)
            first = next((t for t in stated if t.frame is not None), None)
            yaw = pose_of(self.tool.geometry, first, self.pose)[3] if first else 0.0
            if None not in start.pose[:3]:
                self.pose = (*self.pose[:3], yaw)
            self.pose = pose_of(self.tool.geometry, start, self.pose)
        self._start = steps[0]
        if steps[0].elbow not in (None, self.side):
            raise RefusedError(f"{steps[0].place}: the arm's elbow is not on the program's side")

    @property
    def is_solved(self) -> bool:
        return self._q is not None and not self.ahead

    def place_at(self, q: Vector, loose: bool = True) -> None:
        """If ``loose``, the next stated yaw is taken at the nearest turn that the wrist has."""
        *place, yaw = forward_kinematics(self.tool.geometry, q)
        self._q, self.pose = q, (*place, yaw - self.turns)
        self.side = elbow_side(self.tool.solved, q)
        self._shift = None if loose else self._shift

    def take_tool(self, offset: Vector) -> None:
        q = self.joints()
        self.tool = self._posture.tool(offset)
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
            check_points(self.tool.solved, np.array([pose]), lambda _: _title(step, name), 0.0)
            q = self._solve(pose, side)
            if not any(map(range_excess, self._robot.joints, np.array(q))):
                return q
            options.append(q)
        return options[0]

    def _solve(self, pose: Vector, side: float) -> Vector:
        """Return the joints for ``pose`` whose shoulder and elbow are nearest, within range."""
        now = self.joints()
        q = inverse_kinematics(self.tool.solved, np.array([pose]), side)[0].tolist()
        for role in (SHOULDER, ELBOW):
            q[role] += whole_turns(now[role] - q[role])
            q[role] += turns_into_range(self._robot.joints[role], q[role])
        g, held = self.tool.geometry, self._posture.held_wrist
        missing = whole_turns(pose[3] + self.turns - forward_kinematics(g, tuple(q))[3])
        q[WRIST] = q[WRIST] + g.wrist_sign * missing if held is None else held
        return tuple(q)

    def _solve_ahead(self) -> None:
        moves, count, posture = self.ahead, len(GUIDE_SHARES), self._posture
        poses, titles = [move.end for move in moves], [(move.step, move.name) for move in moves]
        if self._q is None:
            poses.insert(0, moves[0].start if moves else self.pose)
            titles.insert(0, (self._start, self._start.target.name or "start"))
        check_points(self.tool.solved, np.array(poses), lambda row: _title(*titles[row]))
        samples = np.array(poses)
        if moves:
            rows = np.repeat(np.arange(len(moves)), count)
            samples = Shapes(moves).at(Lane.steady(rows, np.tile(GUIDE_SHARES, len(moves))))[0]
        q = inverse_kinematics(self.tool.solved, samples, self.side)
        known = self._q or posture.measured
        for role, joint in enumerate(self._robot.joints):
            angles = q[:, role]
            if role == WRIST and self._free:
                angles[:] = posture.held_wrist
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


def _title(step: Step, name: str) -> str:
    return f"{step.place}: waypoint {name}"
