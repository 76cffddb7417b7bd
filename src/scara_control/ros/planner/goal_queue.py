"""The planner's goals: one runs at a time, the others wait, and each gets a result."""

from collections import deque
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from plant_ros import qos
from scara_control.model.kinematics import Vector
from scara_control.programs.program import Program
from scara_control.ros.wire.states import ABORTED, GOAL_TOPIC, QUEUED, REFUSED, RUNNING

_LEVELS = {REFUSED: DiagnosticStatus.WARN, ABORTED: DiagnosticStatus.ERROR}


@dataclass
class Goal:
    name: str
    # A pose's height is NaN where the tool is to keep its own.
    target: Program | Vector
    state: str = QUEUED
    # The stamp of the setpoints that are under way for it, and whether the arm has set off.
    motion: int | None = None
    started: bool = False


class GoalQueue:
    def __init__(self, node: Node, length: int) -> None:
        self._goals: deque[Goal] = deque()
        self._length, self._logger = length, node.get_logger()
        self._publisher = node.create_publisher(DiagnosticStatus, GOAL_TOPIC, qos.LATCHED_QUEUE)

    @property
    def current(self) -> Goal | None:
        return self._goals[0] if self._goals else None

    def add(self, goal: Goal) -> None:
        if len(self._goals) > self._length:
            reason = f"the arm is still on its last motion, and {self._length} goals may wait"
            self.announce(goal.name, REFUSED, reason=reason)
        else:
            self._goals.append(goal)
            self.announce(goal.name, QUEUED)

    def advance(self, state: str, motion: int) -> None:
        goal = self._goals[0]
        goal.state, goal.motion, goal.started = state, motion, False
        self.announce(goal.name, state, **{"motion" if state == RUNNING else "approach": motion})

    def finish(self, state: str, reason: str = "") -> None:
        self.announce(self._goals.popleft().name, state, reason=reason)

    def abort_all(self, reason: str) -> None:
        while self._goals:
            self.finish(ABORTED, reason)

    def announce(self, name: str, state: str, **values: object) -> None:
        if values.get("reason"):
            self._logger.info(f"goal {name} was {state}: {values['reason']}")
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        level = _LEVELS.get(state, DiagnosticStatus.OK)
        self._publisher.publish(
            DiagnosticStatus(level=level, name=name, message=state, values=pairs)
        )
