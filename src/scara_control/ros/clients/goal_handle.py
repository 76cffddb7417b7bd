"""A goal that has been sent, as its sender sees it."""

import math
import time
import weakref
from collections.abc import Callable

from scara_control.execution import states
from scara_control.ros.clients.goal_client import GoalClient, Result


class GoalHandle:
    """Keeps up with one goal. Reading it never waits."""

    def __init__(self, name: str, goals: GoalClient, spin: Callable[[], None]) -> None:
        self.name, self._goals, self._spin = name, goals, spin
        weakref.finalize(self, goals.forget, name)

    @property
    def state(self) -> str:
        """One of "queued", "approaching" and "running", and then the result's outcome."""
        news = self._goals.news(self.name)
        return news.state if news else states.QUEUED

    @property
    def progress(self) -> float:
        """The fraction of the motion that is behind the arm, from 0 to 1."""
        return 1.0 if self.state == states.DONE else float(self._value("progress") or 0)

    @property
    def move(self) -> str:
        """The name of the target that the arm is on its way to, such as "tray 3"."""
        return self._value("move")

    @property
    def place(self) -> str:
        """The line of the program that has that move, such as "program, line 12"."""
        return self._value("place")

    @property
    def awaits_step(self) -> bool:
        """Whether a goal that was sent ``stepwise`` rests before a move, until `go_on`."""
        return self._value("awaits_step") == "True" and not self.result

    def go_on(self, stepwise: bool = False) -> None:
        """Let a goal that awaits a step run to its end or, ``stepwise``, make one more move."""
        self._goals.go_on(self.name, stepwise)

    @property
    def result(self) -> Result | None:
        """None until the goal has ended."""
        return self._goals.result(self.name)

    def wait(self, timeout: float = math.inf) -> Result:
        """Return the result. After ``timeout`` seconds, raise `TimeoutError`; the goal goes on."""
        deadline = time.monotonic() + timeout
        while not (result := self.result):
            if not self._goals.planner_is_there:
                return Result(states.ABORTED, "the planner is gone; the arm may still move")
            if time.monotonic() > deadline:
                raise TimeoutError(f"the goal is still {self.state} after {timeout:g} s")
            self._spin()
        return result

    def cancel(self) -> None:
        """End this goal and those behind it. The arm brakes on its path, and needs no reset."""
        self._goals.cancel(self.name)

    def _value(self, key: str) -> str:
        news = self._goals.news(self.name)
        return news.values.get(key, "") if news else ""

    def __repr__(self) -> str:
        return f"<goal {self.name}: {self.state}, {self.progress:.0%}>"
