"""Where trajectories go: a joint_trajectory_controller's action, and its topic.

The action reports rejections and aborts, so each motion from rest is a goal. Its extensions go on
the topic, which leaves that goal active: a server keeps each goal's status for many minutes.
"""

import importlib.util
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from rclpy.serialization import serialize_message
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from experiment_io.errors import InputError
from plant_ros import qos
from plant_ros.stamps import set_stamp
from scara_control.execution.trajectory_output import TrajectoryCommand
from scara_control.execution.transmission import Transmission
from scara_control.model.robot import Robot
from scara_control.ros.controller.receiver import Receiver
from scara_control.settings.driver import DriverSettings

_TYPE = "trajectory_msgs/msg/JointTrajectory"
_BLENDING, _INTERFACES = "allow_trajectory_replacement", "command_interfaces"


def to_message(
    robot: Robot, command: TrajectoryCommand, gears: Transmission | None
) -> JointTrajectory:
    """Accelerations are left out. They would give quintics, which overshoot where a ramp begins."""
    time, q, v, _ = command.points.arrays
    efforts, order = command.efforts, robot.chain_order
    if gears:
        q, v = gears.motor_motion(q), gears.motor_motion(v)
        efforts = None if efforts is None else gears.motor_efforts(efforts)
    rows: Iterable[tuple[int, list[float], list[float], list[float]]] = zip(
        np.rint(time * 1e9).astype(np.int64).tolist(),
        q[:, order].tolist(),
        v[:, order].tolist(),
        [[]] * len(time) if efforts is None else efforts[:, order].tolist(),
        strict=True,
    )
    message = JointTrajectory(joint_names=list(robot.joint_names))
    set_stamp(message.header.stamp, command.stamp_ns)
    message.points = [
        JointTrajectoryPoint(
            positions=position,
            velocities=velocity,
            effort=effort,
            time_from_start=Duration(sec=t // 10**9, nanosec=t % 10**9),
        )
        for t, position, velocity, effort in rows
    ]
    return message


class TrajectoryPort:
    def __init__(self, node: Node, robot: Robot, settings: DriverSettings) -> None:
        self.topic: str = node.resolve_topic_name(settings.commands)
        self.takes_efforts = False
        self.complaint = ""
        self._robot = robot
        self._gears = Transmission(robot) if settings.motor_positions else None
        self._receiver = Receiver(node, self.topic, [_BLENDING, _INTERFACES])
        self._publisher = node.create_publisher(JointTrajectory, self.topic, qos.QUEUE)
        self._is_known, self._goals_sent = False, 0
        self._action: Any = None
        if settings.use_action and importlib.util.find_spec("control_msgs"):
            from control_msgs.action import FollowJointTrajectory
            from rclpy.action import ActionClient

            name = f"{self.topic.rpartition('/')[0]}/follow_joint_trajectory"
            self._action = ActionClient(node, FollowJointTrajectory, name)
            self._goal_type = FollowJointTrajectory.Goal

    def not_ready_reason(self) -> str:
        """Return what keeps commands from arriving, or "" if nothing does."""
        receiver = self._receiver
        if not self._is_known:
            reason = receiver.look()
            if receiver.message_type not in ("", _TYPE):
                raise InputError(self.topic, f"takes {receiver.message_type}, not {_TYPE}")
            if reason:
                return reason
            if receiver.parameters[_BLENDING]:
                # It would take a past stamp for now, and start each extension from the arm's state.
                receiver.switch_off(_BLENDING)
                return f"{receiver.name} must have {_BLENDING} set to false"
            self._is_known = True
            # Humble's controller refuses a trajectory that has efforts.
            is_humble = os.environ.get("ROS_DISTRO") == "humble"
            self.takes_efforts = (
                "effort" in (receiver.parameters[_INTERFACES] or ()) and not is_humble
            )
        if not self._publisher.get_subscription_count():
            return f"nothing listens on {self.topic}"
        reason = receiver.inactive_reason()
        self.complaint = self.complaint or reason
        return reason

    def send(self, command: TrajectoryCommand, in_time: Callable[[], bool]) -> bool:
        """Replace what the driver is following. Cancelling would stop the arm dead."""
        message = to_message(self._robot, command, self._gears)
        as_goal = not command.extends and self._action and self._action.server_is_ready()
        data = None if as_goal else serialize_message(message)
        if not in_time():
            return False
        if as_goal:
            self._goals_sent = number = self._goals_sent + 1
            answer = self._action.send_goal_async(self._goal_type(trajectory=message))
            answer.add_done_callback(lambda done: self._on_answer(number, done.result()))
        else:
            self._publisher.publish(data)
        return True

    def _on_answer(self, number: int, goal: Any) -> None:
        if goal.accepted:
            ended = goal.get_result_async()
            ended.add_done_callback(lambda done: self._on_result(number, done.result()))
        elif number == self._goals_sent:
            self.complaint = "the driver rejected the trajectory; its own log says why"

    def _on_result(self, number: int, ended: Any) -> None:
        from action_msgs.msg import GoalStatus

        if number == self._goals_sent and ended.status != GoalStatus.STATUS_SUCCEEDED:
            how = "cancelled" if ended.status == GoalStatus.STATUS_CANCELED else "aborted"
            reason = ended.result.error_string or f"error code {ended.result.error_code}"
            self.complaint = f"the driver {how} the trajectory: {reason}"
