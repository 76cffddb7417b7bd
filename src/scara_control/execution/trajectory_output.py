"""Trajectories for a position-controlled arm, whose progress is watched on its feedback."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.control.checkpoint import NO_CHECKPOINT
from scara_control.control.clock import Setpoint, sample, scaled
from scara_control.control.contact_limits import make_observer
from scara_control.control.feedback import LONGEST_REPEAT
from scara_control.control.reference import Reference
from scara_control.control.step import watch_contact
from scara_control.control.supervision import (
    HOLDING,
    MOVING,
    ClockCommand,
    SafetyLimits,
    Supervision,
    has_reached,
    supervise,
)
from scara_control.execution.command_stream import CommandStream, Schedule
from scara_control.execution.output import Clock, Output, measurement_of
from scara_control.execution.sampling import Sample
from scara_control.model.kinematics import REST, Array, Vector
from scara_control.model.limits import needed_efforts
from scara_control.model.load import Event, Load
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.model.vectors import gap
from scara_control.settings.driver import DriverSettings

# An arm rests if it has stayed within a quarter of the goal tolerance for this long.
_RESTING_NS = 100_000_000
_MOST_MISSED_DEADLINES = 10


class TrajectoryCommand(NamedTuple):
    """The points' times count from ``stamp_ns`` on the driver's clock, or for 0 from arrival."""

    stamp_ns: int
    points: Trajectory
    efforts: Array | None
    # Whether it only extends a motion that the driver has accepted.
    extends: bool


class TrajectoryPort(Protocol):
    # The driver adds each point's effort to that of its own loop.
    takes_efforts: bool
    # What the driver has said against the newest trajectory, if anything.
    complaint: str

    def send(self, command: TrajectoryCommand, in_time: Callable[[], bool]) -> bool:
        """Get the message ready, and send it if that is still ``in_time``. Say whether it was."""


class TrajectoryOutput(Output):
    def __init__(
        self, robot: Robot, load: Load, settings: DriverSettings, port: TrajectoryPort, clock: Clock
    ) -> None:
        self._robot, self._settings, self._port, self._clock = robot, settings, port, clock
        self._constants = {load: robot.constants(load)}
        self._k, self._load_changed = self._constants[load], False
        self._payload = load.mass
        # None unless the driver is on a motion of ours.
        self._stream: CommandStream | None = None
        self._last_command: Vector | None = None
        self._readings = _Readings(settings.goal_tolerance, REST)

    def open(self, limits: SafetyLimits) -> None:
        self._limits = limits
        self._contact = make_observer(self._robot, limits.contact_force, self._payload)

    def begin(self, reference: Reference, q: Vector) -> None:
        # A servo rests a little off its command, which must not step to the reading.
        command = self._last_command
        if command is None or gap(command, q) > self._settings.start_tolerance:
            command = q
        self._stream = CommandStream(reference, self._limits, self._settings, command)
        self._readings = _Readings(self._settings.goal_tolerance, q)
        self._start, self._travel, self._missed_deadlines = q, 0.0, 0
        self._port.complaint = ""

    def step(
        self,
        state: Supervision,
        reference: Reference | None,
        override: float,
        elapsed_ns: int,
        sample: Sample,
    ) -> Supervision | None:
        stream, clock, setpoint = self._stream, state.clock, state.setpoint
        target = ClockCommand(override, NO_CHECKPOINT, math.inf)
        if stream and reference:
            clock, target = stream.clock_at(sample.time_ns), reference.clock_command(override)
            setpoint = _setpoint(reference, clock.path_ns, clock.rate)
        measurement, elapsed = measurement_of(sample), elapsed_ns / 1e9
        state = supervise(self._limits, target, state, clock, setpoint, elapsed, measurement, False)
        contact = self._contact
        if contact:
            reported = math.isfinite(sum(sample.effort)) and any(sample.effort)
            # Drives that have only just been enabled may still report 0.
            is_under_way = state.mode == MOVING and state.clock.path_ns > 0
            if is_under_way and not (reported or state.feedback.invalid):
                self.fault = "the driver reports no efforts, which contact_force needs; set it to 0"
            span = elapsed if reported else 0.0
            contact, state = watch_contact(
                contact, state, self._k, self._payload, target, 0.0, span, sample.effort
            )
        if has_reached(state, target.checkpoint):
            self._check_travel()
            if not self.fault:
                return None
        self.effort, self._contact = sample.effort, contact
        if stream:
            self.fault = self.fault or self._port.complaint
            if sample.position and math.isfinite(sum(sample.position)):
                self._readings.add(sample.time_ns, state.feedback.position)
            self._travel = max(self._travel, gap(setpoint.position, self._start))
            self._feed(stream, state, override, sample)
        return state

    def prepare(self, event: Event) -> None:
        if event.assumed is not None and event.assumed not in self._constants:
            self._constants[event.assumed] = self._robot.constants(event.assumed)

    def apply(self, event: Event) -> None:
        if event.assumed is not None:
            self.prepare(event)
            self._payload = event.assumed.mass
            self._k, self._load_changed = self._constants[event.assumed], self._feeds_forward

    def reset(self, q: Vector) -> None:
        # A driver that gives up a trajectory stops dead, which looks like frozen feedback.
        if self._readings.frozen and q == self._readings.position and not self._port.complaint:
            raise RefusedError("the feedback is still frozen, and the arm is not where it says")
        self.fault = ""
        self._contact = make_observer(self._robot, self._limits.contact_force, self._payload)

    def committed_ns(self, state: Supervision) -> float:
        return self._stream.schedule.clocks[-1].path_ns if self._stream else state.clock.path_ns

    @property
    def busy(self) -> bool:
        return self._stream is not None

    @property
    def _feeds_forward(self) -> bool:
        return self._port.takes_efforts and not self._robot.problems

    def _feed(self, stream: CommandStream, state: Supervision, rate: float, sample: Sample) -> None:
        now_ns = sample.time_ns + max(self._clock() - sample.sent_ns, 0)
        if state.mode != MOVING or self.fault:
            rate = 0.0
        elif sample.position is None and state.feedback.age > LONGEST_REPEAT:
            # A driver that sends nothing may be held up, and would take an extension too late.
            return
        if self.held_ns is None:
            replacement = stream.propose(now_ns, rate, self._k)
        else:
            held_ns = self.held_ns - sample.sent_ns + sample.time_ns
            replacement = stream.propose_jog(now_ns, rate, self._k, held_ns)
        if replacement is None and self._load_changed and state.mode <= MOVING:
            replacement = stream.unchanged(now_ns)
        if replacement:
            self._send(stream, replacement, now_ns, sample)
        elif state.mode == HOLDING and not self.fault:
            self._finish(stream.schedule.points[-1])
        elif state.mode > MOVING and sample.time_ns >= stream.end_ns:
            self._settle(stream, state, sample)

    def _send(
        self, stream: CommandStream, replacement: Schedule, now_ns: int, sample: Sample
    ) -> None:
        deadline_ns = sample.sent_ns + now_ns - sample.time_ns + self._settings.splice_lead * 5e8
        start_ns, points = stream.trajectory(replacement)
        extends = self._settings.splices and now_ns < stream.end_ns
        command = TrajectoryCommand(
            start_ns + sample.clock_offset_ns, points, self._efforts(points), extends
        )
        if self._port.send(command, lambda: self._clock() <= deadline_ns):
            stream.schedule, self._missed_deadlines = replacement, 0
            self._load_changed = False
        else:
            self._missed_deadlines += 1
            if self._missed_deadlines >= _MOST_MISSED_DEADLINES:
                self.fault = "this computer is too busy to send trajectories within splice_lead"

    def _settle(self, stream: CommandStream, state: Supervision, sample: Sample) -> None:
        """Wait for a stopped arm to rest. If it was held back, bring the command back to it.

        Otherwise it would leap to its command when it is let go. But a reading that has jumped or
        frozen is not where the arm is, so the command is then left at the end of its braking.
        """
        readings, command = self._readings, stream.schedule.points[-1]
        q, is_silent = readings.position, state.feedback.age * 1e9 > _RESTING_NS
        is_read = sample.position is not None and math.isfinite(sum(sample.position))
        if not is_read:
            if is_silent:
                self._finish(command)
        elif readings.rests:
            is_believed = not (state.feedback.has_jumped or readings.frozen)
            if is_believed and gap(q, command) > self._settings.goal_tolerance:
                points = _return_to(self._robot, q, command)
                self._port.send(
                    TrajectoryCommand(0, points, self._efforts(points), False), lambda: True
                )
                command = q
            self._finish(command)

    def _check_travel(self) -> None:
        """An arm that never set off is at the end of a round trip too."""
        if self._travel > 4 * self._settings.goal_tolerance and not self._readings.has_moved:
            self.fault = "the arm has not moved: the driver ignored the trajectory"

    def _finish(self, command: Vector) -> None:
        self._stream, self._last_command = None, command

    def _efforts(self, points: Trajectory) -> Array | None:
        return needed_efforts(self._robot, self._k, points) if self._feeds_forward else None


class _Readings:
    """What an arm's positions say, apart from its setpoints."""

    def __init__(self, tolerance: float, q: Vector) -> None:
        self.position, self.has_moved = q, False
        self._tolerance, self._start, self._anchor = tolerance, q, q
        self._now_ns = self._changed_ns = self._anchored_ns = 0
        self._speeds: deque[float] = deque(maxlen=16)

    def add(self, time_ns: int, q: Vector) -> None:
        self._now_ns = time_ns
        if q != self.position:
            self._speeds.append(gap(q, self.position) / max(time_ns - self._changed_ns, 1))
            self.position, self._changed_ns = q, time_ns
        if gap(q, self._anchor) > self._tolerance / 4:
            self._anchor, self._anchored_ns = q, time_ns
            self.has_moved = self.has_moved or gap(q, self._start) > self._tolerance

    @property
    def rests(self) -> bool:
        return self._now_ns - self._anchored_ns >= _RESTING_NS

    @property
    def frozen(self) -> bool:
        """Whether the positions stopped changing at speed. An arm that stops slows down first."""
        if not self._speeds or self._now_ns - self._changed_ns <= LONGEST_REPEAT * 1e9:
            return False
        is_fast = self._speeds[-1] * _RESTING_NS > self._tolerance
        return is_fast and self._speeds[-1] > sorted(self._speeds)[len(self._speeds) // 2] / 2


def _setpoint(reference: Reference, path_ns: float, rate: float) -> Setpoint:
    q, tangent = sample(reference.rows(path_ns, path_ns), path_ns / 1e9)
    return Setpoint(q, scaled(tangent, rate), REST)


def _return_to(robot: Robot, q: Vector, command: Vector) -> Trajectory:
    """Some drivers start from their last command, so the time is long enough for the way back."""
    seconds = max(
        3 * abs(here - there) / joint.working_speed
        for joint, here, there in zip(robot.joints, q, command, strict=True)
    )
    return Trajectory(np.array([max(seconds, 0.3)]), np.array([q]), *np.zeros((2, 1, 4)))
