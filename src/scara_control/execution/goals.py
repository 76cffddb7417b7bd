"""Goals: one runs at a time, the others wait, and each gets a result."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from experiment_io.errors import ScaraControlError
from scara_control.execution.joint_trajectory import JointTrajectory
from scara_control.execution.states import ABORTED, DONE, ENDED, QUEUED, REFUSED
from scara_control.model.kinematics import Vector
from scara_control.programs.program import Program


class Recovery:
    """The target of going on with the program that was stopped."""


Target = Program | Vector | JointTrajectory | Recovery | ScaraControlError
"""A pose's height is NaN where the tool is to keep its own.

An error stands for a goal that could not be read. It keeps its place in the queue, so that the
goals that were sent to follow it do not run without it.
"""


@dataclass(eq=False)
class Goal:
    """A handle, whose ``state``, ``reason`` and ``progress`` from 0 to 1 are kept up to date."""

    name: str
    target: Target
    state: str = QUEUED
    reason: str = ""
    progress: float = 0.0
    # Whether to go to its start whatever the settings say, and to make only one move at a time.
    approach: bool = False
    stepwise: bool = False
    awaits_step: bool = False
    # The name of the target that the arm is on its way to, and that move's file and line.
    move: str = ""
    place: str = ""
    # The stamp of the setpoints that are under way for it, and its first and last time in them.
    motion: int | None = None
    span: tuple[float, float] = (0.0, 0.0)
    has_started: bool = False
    is_canceling: bool = False

    @property
    def has_ended(self) -> bool:
        return self.state in ENDED


class GoalQueue:
    """Calls ``announce`` whenever a goal's state changes."""

    def __init__(self, length: int, announce: Callable[[Goal], None]) -> None:
        self._goals: deque[Goal] = deque()
        self._length, self._announce = length, announce

    @property
    def current(self) -> Goal | None:
        return self._goals[0] if self._goals else None

    @property
    def following(self) -> Goal | None:
        return self._goals[1] if len(self._goals) > 1 else None

    def add(self, goal: Goal) -> None:
        if len(self._goals) > self._length:
            reason = f"the arm is still on its last motion, and {self._length} goals may wait"
            self.enter(goal, REFUSED, reason)
        else:
            self._goals.append(goal)
            self.enter(goal, goal.state)

    def enter(self, goal: Goal, state: str, reason: str = "") -> None:
        goal.state, goal.reason = state, reason
        goal.progress = 1.0 if state == DONE else goal.progress
        self._announce(goal)

    def finish(self, goal: Goal, state: str, reason: str = "") -> None:
        """End ``goal``. Unless it is done, those behind it may rely on it, and are aborted."""
        goals = list(self._goals)
        place = goals.index(goal)
        followers = [] if state == DONE else goals[place + 1 :]
        self._goals = deque(goals[:place] + goals[place + 1 + len(followers) :])
        self.enter(goal, state, reason)
        for follower in followers:
            self.enter(follower, ABORTED, f"it was queued behind {goal.name}, which was {state}")

    def abort_all(self, reason: str) -> None:
        while self._goals:
            self.enter(self._goals.popleft(), ABORTED, reason)
