"""The planner's actions: ``move``, and ``follow_joint_trajectory`` for MoveIt (docs/actions.md)."""

import importlib.util
import math
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from experiment_io.errors import InputError
from plant_ros.stamps import to_nanoseconds
from scara_control.execution.dispatcher import Dispatcher
from scara_control.execution.goals import Goal, Target
from scara_control.execution.joint_trajectory import (
    JointNamesError,
    JointTrajectory,
    StaleTrajectoryError,
    TrajectoryPoint,
)
from scara_control.execution.states import DONE, REFUSED
from scara_control.model.kinematics import forward_kinematics
from scara_control.model.robot import Robot
from scara_control.programs.loading import load_program
from scara_control.programs.program import parse_program
from scara_control.ros.planner.action_server import QueueServer
from scara_control.ros.planner.pose_goals import read_exact_pose, write_pose


def serve_actions(node: Node, robot: Robot, dispatcher: Dispatcher) -> None:
    """Serve each action whose type is installed. colcon builds ours, and pip does not."""
    for module, name, conversion in (
        ("scara_control.action", "move", MoveConversion),
        ("control_msgs", "follow_joint_trajectory", TrajectoryConversion),
    ):
        if importlib.util.find_spec(module):
            QueueServer(node, name, conversion(node, robot, dispatcher), dispatcher)


class MoveConversion:
    def __init__(self, node: Node, robot: Robot, dispatcher: Dispatcher) -> None:
        self.action_type = importlib.import_module("scara_control.action").Move
        self._clock, self._robot, self._dispatcher = node.get_clock(), robot, dispatcher

    def target(self, request: Any) -> Target:
        has_pose = request.pose.pose != PoseStamped().pose
        if has_pose + bool(request.program) + bool(request.program_text) != 1:
            raise InputError("the goal", "needs exactly one of program, program_text and pose")
        if has_pose:
            return read_exact_pose(request.pose, self._robot, "the goal's pose")
        if request.program:
            return load_program(request.program)
        return parse_program(request.program_text, "program_text")

    def feedback(self, goal: Goal) -> Any:
        kind = self.action_type.Feedback
        state = getattr(kind, goal.state.upper())
        return kind(state=state, progress=goal.progress, pose=self._measured_pose())

    def result(self, goal: Goal) -> tuple[Any, bool]:
        kind = self.action_type.Result
        outcome = getattr(kind, goal.state.upper())
        result = kind(outcome=outcome, reason=goal.reason, pose=self._measured_pose())
        return result, goal.state == DONE

    def _measured_pose(self) -> PoseStamped:
        q = self._dispatcher.position
        pose = (math.nan,) * 4 if q is None else forward_kinematics(self._robot.geometry, q)
        message = write_pose(pose, self._robot)
        message.header.stamp = self._clock.now().to_msg()
        return message


class TrajectoryConversion:
    def __init__(self, node: Node, robot: Robot, dispatcher: Dispatcher) -> None:
        self.action_type = importlib.import_module("control_msgs.action").FollowJointTrajectory
        self._clock, self._robot, self._dispatcher = node.get_clock(), robot, dispatcher

    def target(self, request: Any) -> Target:
        trajectory = request.trajectory
        is_limited = any(t.position > 0 or t.velocity > 0 for t in request.path_tolerance)
        for given, cause in (
            (request.multi_dof_trajectory.points, "has a multi_dof_trajectory"),
            (any(point.effort for point in trajectory.points), "has efforts; the model gives them"),
            (is_limited, "has a path_tolerance; the supervisor's limits take its place"),
        ):
            if given:
                raise InputError("the goal", cause)
        points = [
            TrajectoryPoint(_seconds(p.time_from_start), p.positions, p.velocities, p.accelerations)
            for p in trajectory.points
        ]
        stamp_ns = to_nanoseconds(trajectory.header.stamp)
        return JointTrajectory.read(
            self._robot,
            trajectory.joint_names,
            points,
            starts_in=stamp_ns and (stamp_ns - self._clock.now().nanoseconds) / 1e9,
            goal_tolerances={limit.name: limit.position for limit in request.goal_tolerance},
        )

    def feedback(self, goal: Goal) -> Any:
        message, q = self.action_type.Feedback(), self._dispatcher.position
        message.header.stamp = self._clock.now().to_msg()
        message.joint_names = list(self._robot.joint_names)
        if q is not None:
            message.actual.positions = [q[role] for role in self._robot.chain_order]
        return message

    def result(self, goal: Goal) -> tuple[Any, bool]:
        kind, target, reason = self.action_type.Result, goal.target, goal.reason
        if goal.state == DONE and isinstance(target, JointTrajectory) and self._dispatcher.position:
            reason = target.missed_tolerance(self._robot, self._dispatcher.position)
            code = kind.GOAL_TOLERANCE_VIOLATED if reason else kind.SUCCESSFUL
        elif isinstance(target, JointNamesError):
            code = kind.INVALID_JOINTS
        elif isinstance(target, StaleTrajectoryError):
            code = kind.OLD_HEADER_TIMESTAMP
        else:
            code = kind.INVALID_GOAL if goal.state == REFUSED else kind.PATH_TOLERANCE_VIOLATED
        return kind(error_code=code, error_string=reason), code == kind.SUCCESSFUL


def _seconds(duration: Any) -> float:
    return to_nanoseconds(duration) / 1e9
