"""The servo's FollowJointTrajectory action. Import this only where control_msgs is installed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from plant_ros.plant_node import SimulatedPlant
from plant_ros.stamps import to_nanoseconds
from scara_control.simulation.mock.driver import MockTrajectoryDriver
from scara_control.simulation.mock.trajectory_controller import Code, Goal

_FEEDBACK_PERIOD = 0.05


class Servo(Protocol):
    driver: MockTrajectoryDriver

    def accepts(self, message: JointTrajectory) -> bool: ...

    def follow(self, message: JointTrajectory, goal: Goal | None = None) -> None: ...


class ServoAction:
    def __init__(self, node: Node, name: str, servo: Servo, plant: SimulatedPlant) -> None:
        from control_msgs.action import FollowJointTrajectory

        self._type = FollowJointTrajectory
        self._servo, self._plant, self._clock = servo, plant, node.get_clock()
        self._active: ServerGoalHandle | None = None
        self._outcomes: dict[bytes, tuple[Code, str]] = {}
        self._server = ActionServer(
            node,
            self._type,
            name,
            self._execute,
            goal_callback=self._on_goal,
            handle_accepted_callback=self._start,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,
        )
        node.create_timer(_FEEDBACK_PERIOD, self._monitor)

    def _on_goal(self, goal: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if self._servo.accepts(goal.trajectory) else GoalResponse.REJECT

    def _start(self, handle: ServerGoalHandle) -> None:
        request = handle.request
        goal = Goal(
            partial(self._end, handle),
            *self._tolerances(request.path_tolerance, request.goal_tolerance),
            overtime_ns=to_nanoseconds(request.goal_time_tolerance),
        )
        self._active = handle
        self._servo.follow(request.trajectory, goal)

    def _end(self, handle: ServerGoalHandle, code: Code, reason: str) -> None:
        """Execute only now: an executor polls a callback that awaits, which takes a whole core."""
        if handle is self._active:
            self._active = None
        self._outcomes[bytes(handle.goal_id.uuid)] = code, reason
        handle.execute()

    def _execute(self, handle: ServerGoalHandle) -> Any:
        code, reason = self._outcomes.pop(bytes(handle.goal_id.uuid))
        if handle.is_cancel_requested:
            handle.canceled()
        elif code == Code.SUCCESSFUL:
            handle.succeed()
        else:
            handle.abort()
        return self._type.Result(error_code=int(code), error_string=reason)

    def _tolerances(self, *lists: Sequence[Any]) -> tuple[dict[str, float], dict[str, float]]:
        """One unknown joint or negative value, other than -1 for none, voids all tolerances."""
        path, arrival = ({entry.name: entry.position for entry in entries} for entries in lists)
        for name, value in (*path.items(), *arrival.items()):
            if name not in self._plant.names or -1 != value < 0:
                return {}, {}
        return path, arrival

    def _monitor(self) -> None:
        if self._active is None:
            return
        handle, controller = self._active, self._servo.driver.controller
        if handle.is_cancel_requested:
            controller.cancel()
            self._end(handle, Code.SUCCESSFUL, "")
            return
        desired, actual = controller.desired.position, self._plant.position
        feedback = self._type.Feedback(joint_names=self._plant.names)
        feedback.header.stamp = self._clock.now().to_msg()
        feedback.desired.positions, feedback.actual.positions = desired, actual
        feedback.error.positions = [d - a for d, a in zip(desired, actual, strict=True)]
        handle.publish_feedback(feedback)
