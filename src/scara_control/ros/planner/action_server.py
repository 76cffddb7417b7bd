"""What the planner's actions share: each goal joins the one queue, and is followed there."""

from __future__ import annotations

from typing import Any, Protocol

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from experiment_io.errors import ScaraControlError
from plant_ros.clocks import create_steady_timer
from scara_control.execution.dispatcher import Dispatcher
from scara_control.execution.goals import Goal, Target
from scara_control.execution.states import CANCELED, QUEUED

_FEEDBACK_PERIOD = 0.05


class Conversion(Protocol):
    """An action's messages, to and from the queue's goals."""

    action_type: Any

    def target(self, request: Any) -> Target: ...

    def feedback(self, goal: Goal) -> Any: ...

    def result(self, goal: Goal) -> tuple[Any, bool]:
        """Return the result message, and whether the goal has succeeded."""


class QueueServer(ActionServer):  # type: ignore[misc]
    """Accepts every goal, because a rejection cannot carry a reason. A refused one is aborted."""

    def __init__(
        self, node: Node, name: str, conversion: Conversion, dispatcher: Dispatcher
    ) -> None:
        super().__init__(
            node,
            conversion.action_type,
            name,
            execute_callback=lambda _: None,
            handle_accepted_callback=self._submit,
            cancel_callback=self._cancel,
        )
        self._name, self._conversion, self._dispatcher = name, conversion, dispatcher
        self._open: dict[bytes, tuple[ServerGoalHandle, Goal]] = {}
        self._executing: set[bytes] = set()
        create_steady_timer(node, _FEEDBACK_PERIOD, self._follow)

    def notify_execute(self, *_: object) -> None:
        """Run nothing yet: an executor polls a callback that awaits, which takes a whole core."""

    def _submit(self, handle: ServerGoalHandle) -> None:
        try:
            target = self._conversion.target(handle.request)
        except ScaraControlError as error:
            target = error
        key = _key(handle)
        self._open[key] = handle, self._dispatcher.submit(f"{self._name} {key.hex()[:8]}", target)

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if _key(handle) not in self._open:
            return CancelResponse.REJECT
        self._dispatcher.cancel(self._open[_key(handle)][1])
        return CancelResponse.ACCEPT

    def _follow(self) -> None:
        for key, (handle, goal) in list(self._open.items()):
            if goal.state != QUEUED and key not in self._executing:
                self._executing.add(key)
                handle.execute()
            if goal.has_ended:
                self._executing.remove(key)
                del self._open[key]
                self._finish(handle, goal)
            else:
                handle.publish_feedback(self._conversion.feedback(goal))

    def _finish(self, handle: ServerGoalHandle, goal: Goal) -> None:
        result, succeeded = self._conversion.result(goal)
        if succeeded:
            handle.succeed()
        elif goal.state == CANCELED and handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        super().notify_execute(handle, lambda _: result)


def _key(handle: ServerGoalHandle) -> bytes:
    return bytes(handle.goal_id.uuid)
