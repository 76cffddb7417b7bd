"""The outputs that the controller has asked for, until the planner says that it has set them."""

import math
from collections import deque

from scara_control.execution.output import Clock

PAUSE_SECONDS, FAULT_SECONDS = 0.1, 5.0
"""How long an output may stay unconfirmed before the arm brakes to wait, and before a fault."""


class OutputWatch:
    """An event is named by its motion, and by its number in that motion."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._unconfirmed: deque[tuple[int, int, int]] = deque()

    @property
    def delay(self) -> float:
        """The seconds for which the oldest output has been waiting, or -inf if none is."""
        return (self._clock() - self._unconfirmed[0][2]) / 1e9 if self._unconfirmed else -math.inf

    def expect(self, motion: int, number: int) -> None:
        self._unconfirmed.append((motion, number, self._clock()))

    def confirm(self, motion: int, number: int) -> None:
        if self._unconfirmed and self._unconfirmed[0][:2] == (motion, number):
            self._unconfirmed.popleft()

    def clear(self) -> None:
        self._unconfirmed.clear()
