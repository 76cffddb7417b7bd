"""Where trajectories go: a joint_trajectory_controller's action, or else its topic."""

import importlib.util
import time
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from rclpy.serialization import serialize_message
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from experiment_io.errors import InputError
from plant_ros import qos
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.settings.driver import DriverSettings

_TYPE = "trajectory_msgs/msg/JointTrajectory"


def to_message(robot: Robot, points: Trajectory) -> JointTrajectory:
    """Return what every version accepts: stamp 0 for "now", no efforts, and an end at rest.

    Accelerations are left out. They would give quintics, which overshoot where a ramp begins.
    """
    order = robot.chain_order
    nanoseconds = np.rint(points.time * 1e9).astype(np.int64).tolist()
    rows = (points.position[:, order].tolist(), points.velocity[:, order].tolist(), nanoseconds)
    return JointTrajectory(
        joint_names=[robot.joints[role].name for role in order],
        points=[
            JointTrajectoryPoint(
                positions=q,
                velocities=v,
                time_from_start=Duration(sec=t // 10**9, nanosec=t % 10**9),
            )
            for q, v, t in zip(*rows, strict=True)
        ],
    )


class TrajectoryPort:
    """``trouble`` is what the action server said against the newest trajectory, if anything."""

    def __init__(self, node: Node, robot: Robot, settings: DriverSettings) -> None:
        self.topic: str = node.resolve_topic_name(settings.commands)
        self.trouble = ""
        self._node, self._robot = node, robot
        self._publisher = node.create_publisher(JointTrajectory, self.topic, qos.QUEUE)
        self._sent = 0
        self._action: Any = None
        if settings.use_action and importlib.util.find_spec("control_msgs"):
            from control_msgs.action import FollowJointTrajectory
            from rclpy.action import ActionClient

            name = f"{self.topic.rpartition('/')[0]}/follow_joint_trajectory"
            self._action = ActionClient(node, FollowJointTrajectory, name)
            self._goal_type = FollowJointTrajectory.Goal

    def obstacle(self) -> str:
        if self._publisher.get_subscription_count():
            return ""
        for listener in self._node.get_subscriptions_info_by_topic(self.topic):
            if listener.topic_type != _TYPE:
                raise InputError(self.topic, f"takes {listener.topic_type}, not {_TYPE}")
        return f"nothing listens on {self.topic}"

    def forget(self) -> None:
        """Take no more notice of what the server says about the trajectories so far."""
        self._sent += 1
        self.trouble = ""

    def send(self, points: Trajectory) -> int:
        """Replace what the driver is following, and return the `time.time_ns` of its leaving.

        Cancelling would stop the arm dead, with no ramp.
        """
        message = to_message(self._robot, points)
        self.forget()
        number = self._sent
        if self._action is not None and self._action.server_is_ready():
            answer = self._action.send_goal_async(self._goal_type(trajectory=message))
            answer.add_done_callback(lambda done: self._on_answer(number, done.result()))
            return time.time_ns()
        data = serialize_message(message)
        left_ns = time.time_ns()
        self._publisher.publish(data)
        return left_ns

    def _on_answer(self, number: int, goal: Any) -> None:
        if goal.accepted:
            ended = goal.get_result_async()
            ended.add_done_callback(lambda done: self._on_result(number, done.result()))
        elif number == self._sent:
            self.trouble = "the driver rejected the trajectory; its own log says why"

    def _on_result(self, number: int, ended: Any) -> None:
        from action_msgs.msg import GoalStatus

        if number == self._sent and ended.status != GoalStatus.STATUS_SUCCEEDED:
            how = "cancelled" if ended.status == GoalStatus.STATUS_CANCELED else "aborted"
            reason = ended.result.error_string or f"error code {ended.result.error_code}"
            self.trouble = f"the driver {how} the trajectory: {reason}"
