"""The arm as a sequencer commands it: a leg at a time, each from where the last one ended."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace

from experiment_io.errors import RefusedError, RunFaultError
from scara_control.execution.link import ControllerStatus, Link
from scara_control.execution.output import Clock
from scara_control.execution.sequencing.bookmark import Bookmark, Restart
from scara_control.execution.sequencing.lag import LagMeter
from scara_control.execution.sequencing.legs import Leg, LegPlanner, load_after
from scara_control.execution.sequencing.peripherals import Peripherals
from scara_control.execution.sequencing.running import RunningLeg
from scara_control.execution.sequencing.stretches import State
from scara_control.model.kinematics import Array, Vector
from scara_control.programs.program import Program
from scara_control.settings.driver import TRAJECTORY

Waiting = Generator[None, None, None]


class Arm:
    """``q`` and ``load`` are as the last leg has left them. ``stamp`` names each new motion."""

    def __init__(
        self,
        legs: LegPlanner,
        link: Link,
        cell: Peripherals,
        clocks: tuple[Clock, Clock],
        status: ControllerStatus,
        q: Vector,
    ) -> None:
        self.legs, self.cell, self.q, self.load = legs, cell, q, status.load
        self.is_servoed, self.has_moved = status.driver == TRAJECTORY, False
        self.running: RunningLeg | None = None
        self.bookmark: Bookmark | None = None
        # What the program waits for, if it does, and whether that has a timeout.
        self.waits_for, self.gives_up = "", True
        self.lag_meter: LagMeter | None = None
        self.on_leg: Callable[[Leg], None] = lambda _: None
        self._link, (self._clock, self._stamp) = link, clocks

    def plan(self, stretch: Program) -> Leg:
        return self.legs.plan(stretch, self.q, self.load)

    def send(self, leg: Leg) -> RunningLeg:
        self.running = RunningLeg(leg, self._stamp(), self._link, self.cell, self._clock)
        self.on_leg(leg)
        return self.running

    def on_rows(self, rows: Array) -> None:
        if running := self.running:
            running.on_rows(rows)
            if self.lag_meter:
                self.lag_meter.add(running.leg.joints, rows)

    def finish(self) -> Waiting:
        """Wait until the running leg is over: at its end, or where it was halted."""
        running = self.running
        assert running is not None
        while not running.is_over:
            yield
        self.running = None
        running.close()
        if running.refusal and not running.is_halted:
            raise RefusedError(running.refusal)
        leg, self.has_moved = running.leg, True
        self.q = running.setpoint
        self.load = load_after(self.load, leg.events[: running.events])
        if not (running.is_complete or running.is_halted):
            raise RunFaultError("the motion was halted")

    def mark(self, program: Program, state: State) -> Bookmark:
        """Note where to go on: at ``state``, and within the running leg if there is one."""
        running = self.running
        motion, duration = (running.stamp, running.leg.plan.task.time[-1]) if running else (None, 0)
        self.bookmark = Bookmark(program, state, self.q, self.load, motion, float(duration))
        self.bookmark.load_now = self.load
        return self.bookmark

    def mark_restart(self, restart: Restart) -> None:
        """The running leg is the rest of the bookmark's."""
        assert self.bookmark is not None
        assert self.running is not None
        motion = self.running.stamp
        self.bookmark = replace(
            self.bookmark, motion=motion, restart=restart, time=0.0, events=0, heard=0
        )

    @contextmanager
    def waiting(self, what: str, timeout: float) -> Iterator[float]:
        """Give the time at which a wait begins, and write it into the journal at its end."""
        start = self.cell.now()
        self.waits_for, self.gives_up = what, math.isfinite(timeout)
        try:
            yield start
        finally:
            self.waits_for, self.gives_up = "", True
            if self.cell.now() > start:
                self.cell.record("wait", self.cell.now(), start=start, what=what)
