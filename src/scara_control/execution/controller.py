"""The controller around its step: gets ready, starts and splices motions, stops, and resets."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from experiment_io.errors import INTERRUPTED, RefusedError, ScaraControlError
from scara_control.control import faults, supervision
from scara_control.control.checkpoint import not_approached
from scara_control.control.feedback import LONGEST_REPEAT
from scara_control.control.reference import Reference
from scara_control.control.safety_limits import SETTLE_SECONDS, explain, make_limits
from scara_control.execution.output import Clock, Output
from scara_control.execution.output_watch import FAULT_SECONDS, PAUSE_SECONDS, OutputWatch
from scara_control.execution.sampling import UNKNOWN, Sample
from scara_control.execution.states import MOVING, READY, STOPPED, STOPPING, WAITING
from scara_control.model.kinematics import Vector
from scara_control.model.load import Event, Load
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.driver import PLANT, DriverSettings
from scara_control.settings.start import StartSettings
from scara_control.settings.supervisor import SupervisorSettings

# How far, in m or rad, a motion's first point may be from the simulated arm.
_LARGEST_JUMP = 0.01
_HOUR_NS = 3600 * 10**9
# An arm that is faster than this fraction of its speed has not obeyed its stop.
_RUNAWAY_FRACTION = 0.02
# A jog's button counts as let go after this long. With the stop, that stays under 0.3 s.
_HOLD_NS = 170_000_000

HEAD_START = 20.0
"""On a trajectory driver, a motion starts once this many seconds of it have come.

Half of that is always kept in hand, which is more than any braking takes.
"""


class Setpoints(NamedTuple):
    """A motion, named by its stamp. One that starts after time 0 is a splice."""

    motion: int
    windows: Sequence[Trajectory]
    events: Sequence[Event] = ()
    # If not, `Controller.extend` brings the rest.
    is_complete: bool = True


class Listener(Protocol):
    def on_status(self, state: str, **values: object) -> None:
        """The state or some values have changed. The other values stay as they were."""

    def on_refusal(self, error: ScaraControlError, motion: int) -> None: ...

    def on_event(self, event: Event) -> None: ...

    def on_row(self, row: Vector) -> None:
        """A tick of a motion, with the columns of `controller_log.COLUMNS` and the estimates."""


class Controller:
    """Is driven by `tick`. ``cause`` is why the arm was stopped, or "" if it was not.

    A listener that leaves an event's outputs to another process tells ``output_watch`` of them.
    """

    def __init__(
        self,
        robot: Robot,
        load: Load,
        settings: tuple[SupervisorSettings, DriverSettings, StartSettings],
        output: Output,
        listener: Listener,
        clock: Clock,
    ) -> None:
        self.state, self.cause, self.load, self.output = WAITING, "", load, output
        self._supervisor, self._driver, self._start = settings
        self.speed_override, self.paused = self._supervisor.speed_override, False
        self._robot, self._listener, self._clock = robot, listener, clock
        self._simulated, self._is_open = self._driver.driver == PLANT, False
        self._pending: Setpoints | None = None
        self._reference: Reference | None = None
        self._answered: Sample | None = None
        self._has_reading = self._latches = self._is_ending = False
        self._motion = self._now_ns = self._start_ns = self._rows = self._events = 0
        self._settled_ns = self._stopped_at_ns = self.latency_ns = 0
        self._at_rest_ns: int | None = None
        self._held_motion: int | None = None
        self._held_ns = 0
        # In lockstep the arm's time may race, so it is no measure of the planner's delay.
        self.output_watch = OutputWatch(clock if self._start.lockstep else lambda: self._now_ns)

    @property
    def in_charge(self) -> bool:
        """Whether we command the arm. If not, others may move it."""
        return self._is_open and self.supervision.mode != supervision.WATCHING

    @property
    def is_about_to_take_charge(self) -> bool:
        return self._pending is not None and not self.in_charge

    def open(self, period_ns: int, sample: Sample) -> None:
        """Get ready, with a valid ``sample`` of feedback that has this period."""
        assert sample.position is not None
        if self._is_open:
            q = self._position(sample)
        else:
            self.limits = make_limits(self._robot, self._supervisor, self._driver, period_ns)
            self.output.open(self.limits)
            q = sample.position
        self.supervision = supervision.resting(supervision.WATCHING, q)
        self._is_open, self._now_ns = True, sample.time_ns
        self._enter(READY, waiting_for="", period_ns=period_ns)
        if self.output.holds_the_arm and not self._start.wait_for_motion:
            self._take_charge(sample)

    def wait(self, reason: str) -> None:
        """Take no motions until `open`: a driver that comes back must not find one waiting."""
        if self.state in (WAITING, READY):
            self._drop_pending(f"the arm is not ready: {reason}")
            self._enter(WAITING, waiting_for=reason)

    def admit(self, motion: int, is_splice: bool) -> None:
        """Refuse setpoints that could not be taken now, before the rest of them has come."""
        if self.state == WAITING:
            raise RefusedError("the controller is still waiting for its feedback")
        if self.cause:
            remedy = ", and needs a reset" * self._latches
            raise RefusedError(f"the arm was stopped ({self.cause}){remedy}")
        if is_splice:
            if motion != self._motion or self.supervision.mode != supervision.MOVING:
                raise RefusedError("the splice comes too late: its motion is not running")
        elif self._pending or self.state != READY:
            raise RefusedError("the arm is still on its last motion")
        # A motion's stamp is when it was planned. One that was on its way must not outlive a reset.
        elif self._is_ending or 0 < self._stopped_at_ns - motion < _HOUR_NS:
            raise RefusedError("the motion was planned before the last stop")

    def submit(self, setpoints: Setpoints) -> None:
        """Take a motion, which starts with a later tick, or a splice, which is made at once."""
        motion, windows, events, _ = setpoints
        splice_time = float(windows[0].time[0])
        self.admit(motion, is_splice=splice_time > 0)
        if splice_time == 0:
            self._pending = setpoints
            return
        assert self._reference is not None
        not_before_ns = self.output.committed_ns(self.supervision) + self.limits.period_ns
        checkpoint = self._reference.checkpoint
        self._reference.splice(windows, events, not_before_ns)
        if self._reference.checkpoint != checkpoint:
            self.supervision = self.supervision._replace(approach=not_approached())
        self._enter(self.state, splice_time=splice_time)

    def is_on(self, motion: int) -> bool:
        """Whether this motion is running, or is about to."""
        if self._pending:
            return self._pending.motion == motion
        return self._reference is not None and self._motion == motion

    def extend(self, setpoints: Setpoints) -> None:
        """Take more of the motion that the arm `is_on`."""
        if self._pending:
            self._pending = setpoints
        elif self._reference:
            self._reference.extend(setpoints.windows, setpoints.is_complete)

    def keep_moving(self, motion: int) -> None:
        """Make ``motion`` a jog, which goes on only while this is repeated."""
        self._held_motion, self._held_ns = motion, self._clock()

    def tick(self, sample: Sample) -> None:
        if self.state == WAITING:
            return
        if sample is self._answered:
            self.output.repeat()
            return
        self._has_reading = sample.position is not None and math.isfinite(sum(sample.position))
        if self._held_motion is not None:
            self._watch_hold()
        if self._pending and self._has_reading:
            self._begin(self._pending, sample)
        elapsed_ns = max(sample.time_ns - self._now_ns, 0)
        # A simulated plant's time goes on from where it stood, however long we have waited.
        self._now_ns = sample.time_ns if self._simulated else self._now_ns + elapsed_ns
        waits = self._waits_for_outputs()
        output, rate = self.output, 0.0 if self.paused or waits else self.speed_override
        while not (
            after := output.step(self.supervision, self._reference, rate, elapsed_ns, sample)
        ):
            self._apply_events()
        self.supervision = after
        self.latency_ns = self._clock() - sample.sent_ns

        # The command is on its way, so what follows does not delay it.
        self._answered = sample if after.mode != supervision.WATCHING else None
        if self._reference and (sample.position or not self._simulated):
            self._log(sample)
        if output.fault and not self._latches:
            self.stop(output.fault)
        elif self._reference and not self._reference.is_complete and not self.cause:
            ahead_ns = self._reference.end_ns - output.committed_ns(after)
            if ahead_ns < HEAD_START * 1e9 / 2:
                self.stop("the setpoints of a long motion arrive more slowly than it runs")
        self._follow_supervisor()

    def stop(self, cause: str, latch: bool = True) -> None:
        """Brake along the path. With ``latch``, no motion is taken until a reset."""
        if self.state == WAITING:
            raise RefusedError("the controller has not started; it commands nothing")
        self._stopped_at_ns = self._clock()
        self._drop_pending(f"the arm was stopped ({cause})")
        if latch or self.state == MOVING:
            if self.in_charge:
                fault = faults.Fault(faults.EXTERNAL, 0, 0.0)
                self.supervision = supervision.stopped_by(self.supervision, fault)
            self._note_stop(cause, latch)
            self._follow_supervisor()

    def reset(self) -> None:
        """Forget the cause and the motion, and hold the measured pose."""
        if self.state in (MOVING, STOPPING):
            raise RefusedError(f"the arm is still {self.state}")
        if self.state != WAITING and not self._has_reading:
            raise RefusedError("there is no valid feedback to start from")
        if self.state == STOPPED:
            q = self.supervision.feedback.position
            self.output.reset(q)
            mode = supervision.HOLDING if self.in_charge else supervision.WATCHING
            self.supervision = supervision.resting(mode, q)
            self.cause, self._latches = "", False
            self._enter(READY, fault="")
        self.set_paused(False)

    def set_speed_override(self, fraction: float) -> None:
        self.speed_override = fraction
        self._enter(self.state, override=fraction)

    def set_gains(self, settings: ControllerSettings) -> None:
        if not self._is_open:
            raise RefusedError("the controller has not started, so it cannot check them")
        # Checking them takes several ticks, for which a real arm would not wait.
        if not self._simulated and self.supervision.clock.rate > 0:
            raise RefusedError("on a driver they change only at rest; pause the arm first")
        self.output.set_gains(settings)
        self._enter(self.state)

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self._enter(self.state, paused=paused)

    def wind_down(self) -> bool:
        """Stop the arm and leave it, before the process ends. Return whether that is done."""
        self._is_ending = True
        self._drop_pending("the controller is ending")
        if self.state == MOVING:
            self.stop(INTERRUPTED)
        return self.state != STOPPING and (not self.in_charge or self.output.let_go())

    def _watch_hold(self) -> None:
        motion = self._pending.motion if self._pending else self._motion
        is_jog = motion == self._held_motion
        self.output.held_ns = self._held_ns if is_jog else None
        is_live = is_jog and (self._pending or self.state == MOVING)
        if is_live and self._clock() - self._held_ns > _HOLD_NS:
            self.stop("the jog was let go", latch=False)

    def _waits_for_outputs(self) -> bool:
        if self.state != MOVING or (delay := self.output_watch.delay) <= PAUSE_SECONDS:
            return False
        if delay > FAULT_SECONDS:
            self.stop("an output was not set, because the planner node does not answer")
        # A run in lockstep must not depend on the computer's speed.
        return not self._start.lockstep

    def _take_charge(self, sample: Sample) -> None:
        self.supervision = supervision.resting(supervision.HOLDING, self._position(sample))
        self._now_ns = sample.time_ns
        self._settled_ns = sample.time_ns + round(self._start.settle_time * 1e9)

    def _position(self, sample: Sample) -> Vector:
        """Return the sample's position, with each continuous joint in the turn that it is in."""
        assert sample.position is not None
        known, turns = self.supervision.feedback.position, self.limits.feedback.wrap
        return tuple(
            q + turn * round((near - q) / turn) if turn else q
            for q, near, turn in zip(sample.position, known, turns, strict=True)
        )

    def _begin(self, setpoints: Setpoints, sample: Sample) -> None:
        if self.output.holds_the_arm:
            if not self.in_charge:
                self._take_charge(sample)
            if self.output.busy:
                self._settled_ns = sample.time_ns + round(self._start.settle_time * 1e9) + 1
            if sample.time_ns < self._settled_ns:
                return
        q = self._position(sample)
        _, windows, events, is_complete = setpoints
        reference = Reference(windows, events, not self._simulated, is_complete)
        try:
            self.output.check_ready()
            self._check_start(reference.first, q)
        except RefusedError as error:
            self._drop_pending(str(error))
            return
        self.output.begin(reference, q)
        if not self.in_charge:
            self._take_charge(sample)
        rate = 0.0 if self.paused else self.speed_override
        self.supervision = supervision.following(self.supervision, reference.first, rate)
        self._pending, self._reference, self._motion = None, reference, setpoints.motion
        self._start_ns = self._now_ns = max(sample.time_ns, self._now_ns)
        self._rows = self._events = 0
        self.output_watch.clear()
        unknown = dict.fromkeys(("ticks", "splice_time", "path_time", "events_done"), "")
        self._enter(MOVING, motion=self._motion, start_ns=self._start_ns, **unknown)

    def _check_start(self, first: Vector, q: Vector) -> None:
        tolerance = _LARGEST_JUMP if self._simulated else self._driver.start_tolerance
        for joint, wanted, measured in zip(self._robot.joints, first, q, strict=True):
            if not abs(wanted - measured) <= tolerance:
                cause = f"joint {joint.name} is at {measured:.4f}, and the motion starts at"
                raise RefusedError(f"{cause} {wanted:.4f} {joint.unit}")

    def _drop_pending(self, reason: str) -> None:
        if pending := self._pending:
            self._pending = None
            self._listener.on_refusal(RefusedError(reason), pending.motion)

    def _apply_events(self) -> None:
        assert self._reference is not None
        self.supervision = self.supervision._replace(approach=not_approached())
        for event in self._reference.pass_checkpoint():
            self.output.apply(event)
            self.load = event.assumed or self.load
            self._events += 1
            self._listener.on_event(event)

    def _log(self, sample: Sample) -> None:
        output, state = self.output, self.supervision
        q, v = state.feedback[:2] if self._has_reading else (UNKNOWN, UNKNOWN)
        times = (
            self._now_ns - self._start_ns,
            state.clock.path_ns,
            state.clock.rate,
            self.latency_ns,
        )
        progress = self._events, output.committed_ns(state)
        self._rows += 1
        self._listener.on_row(
            (*times, *q, *v, *output.effort, *progress, *output.estimates.values())
        )

    def _follow_supervisor(self) -> None:
        """Bring the state that others see up to date with the supervisor's mode."""
        mode, fault = self.supervision[:2]
        if mode == supervision.WATCHING:
            has_lost_driver = fault.cause in (faults.STALE, faults.NOT_FINITE)
            if self.state == STOPPING:
                self._end_motion(STOPPED)
            elif self.state == READY and has_lost_driver and not self._simulated:
                self.wait(explain(self._robot, self.limits, fault))
        elif mode == supervision.HOLDING:
            if self.state == MOVING and not self.output.busy:
                self._end_motion(READY)
        elif mode >= supervision.STOPPING and self.state != STOPPED:
            if self.state != STOPPING:
                self._drop_pending("the arm was stopped")
                self._note_stop(explain(self._robot, self.limits, fault), latch=True)
            if mode > supervision.STOPPING and self._has_settled():
                self._end_stop()

    def _note_stop(self, cause: str, latch: bool) -> None:
        if not self._latches:
            self.cause, self._latches = cause, latch
            self._enter(STOPPING, fault=cause if latch else "")

    def _has_settled(self) -> bool:
        if self._at_rest_ns is None:
            self._at_rest_ns = self._now_ns
        # A plant that gets no commands, or sends no states, may let no more time pass.
        is_braked = self.supervision.mode == supervision.BRAKED
        if self._simulated and (is_braked or not self._has_reading):
            return True
        has_shown_rest = self._now_ns - self._at_rest_ns >= SETTLE_SECONDS * 1e9
        return has_shown_rest and (self.output.holds_the_arm or not self.output.busy)

    def _end_stop(self) -> None:
        state = self.supervision
        feedback, speeds = state.feedback, (joint.working_speed for joint in self._robot.joints)
        pairs = zip(feedback.velocity, speeds, strict=True)
        runs_away = any(abs(v) > _RUNAWAY_FRACTION * speed for v, speed in pairs)
        is_lost = feedback.age > LONGEST_REPEAT or feedback.has_jumped
        if self.output.holds_the_arm and not self._simulated and (runs_away or is_lost):
            self.cause += ". The arm may still be moving"
        if self._latches or runs_away or is_lost or state.mode == supervision.BRAKED:
            self._latches = True
            self._end_motion(STOPPED, fault=self.cause)
        else:
            self.cause = ""
            self.supervision = state._replace(mode=supervision.HOLDING, fault=faults.no_fault())
            self._end_motion(READY)

    def _end_motion(self, state: str, **values: object) -> None:
        if self._reference:
            values |= {
                "path_time": self.supervision.clock.path_ns / 1e9,
                "events_done": self._events,
            }
        self._reference = self._at_rest_ns = None
        self.supervision = self.supervision._replace(approach=not_approached())
        if not self.output.holds_the_arm:
            q = self.supervision.feedback.position
            self.supervision = supervision.resting(supervision.WATCHING, q)
        self._enter(state, ticks=self._rows, **values)

    def _enter(self, state: str, **values: object) -> None:
        self.state = state
        self._listener.on_status(state, **values)
