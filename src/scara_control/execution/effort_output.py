"""Efforts at every tick, for the simulated plant or a torque-controlled arm."""

import math
from dataclasses import replace
from typing import Protocol

from experiment_io.errors import RefusedError
from scara_control.control import faults
from scara_control.control.checkpoint import NO_CHECKPOINT
from scara_control.control.contact import ContactObserver
from scara_control.control.contact_limits import make_observer
from scara_control.control.gains import (
    bare_loop,
    describe_gains,
    describe_timing,
    doubts,
    robust_loop,
)
from scara_control.control.law import Model
from scara_control.control.laws import make_law
from scara_control.control.model_builder import ModelBuilder
from scara_control.control.reference import Reference
from scara_control.control.step import EVENTS_DUE, SEND, ControlState, control_step_for
from scara_control.control.supervision import (
    HOLDING,
    MOVING,
    STOPPED,
    STOPPING,
    ClockCommand,
    SafetyLimits,
    Supervision,
)
from scara_control.execution import handover
from scara_control.execution.loop_delay import DelayMeter, LoopDelay
from scara_control.execution.output import Clock, Output, measurement_of
from scara_control.execution.sampling import Sample
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST, SHOULDER, SLIDE, Vector
from scara_control.model.load import Event, Load
from scara_control.model.robot import GRAVITY, Robot
from scara_control.model.vectors import advance, reaches, saturate
from scara_control.settings.controller import ControllerSettings

# The time constant, in s, of the mean effort that holds the slide.
_WEIGHING_SECONDS = 0.1
# Until the delay is measured, the gains are those that bear this many seconds of it.
_ASSUMED_DELAY = 0.01
# The dither is the effort for this many rad/s², but no more than this fraction of the limit.
_DITHER_ACCELERATION, _DITHER_FRACTION = 0.3, 0.03
# A loop that bears no more than this kp, in 1/s², is too soft to follow a path.
_SOFTEST = 50.0
_NO_ROWS = memoryview(bytes(72)).cast("d", (1, 9))


class EffortPort(Protocol):
    def send(self, stamp_ns: int, effort: Vector) -> None:
        """Answer the state that has this stamp."""

    def set_load(self, stamp_ns: int, load: Load) -> None:
        """Tell a simulated plant its true load, from the state that has this stamp on."""


class EffortOutput(Output):
    """On a driver, the first thing that it does is to measure the loop and fit the gains to it."""

    holds_the_arm = True

    def __init__(
        self, robot: Robot, load: Load, settings: ControllerSettings, port: EffortPort, clock: Clock
    ) -> None:
        self._loop_delay: LoopDelay | None = None
        self._robot, self._load, self._settings = robot, load, settings
        self._port, self._clock = port, clock
        self._law = make_law(robot, settings)
        self._memory, self.effort = self._law.start, REST
        self._meter: DelayMeter | None = None
        self._refusal = ""
        self._true_load: Load | None = None
        self._last_sent: tuple[int, Vector] | None = None
        self._now_ns = 0

    def open(self, limits: SafetyLimits) -> None:
        self._limits, self._simulated = limits, limits.has_brakes
        self._contact = self._new_observer()
        self._control_step = control_step_for(self._law, self._contact is not None)
        self._fit_gains(self._settings.expected_delay)
        self._weight = self._weigh()
        if not self._simulated:
            if self._settings.closed_loop_clik:
                cause = "its stability is not checked against a driver's delay"
                raise RefusedError(f"the closed-loop CLIK is for the simulated plant: {cause}")
            self.check_ready()
            self._meter = DelayMeter(limits.period_ns)
            self._fit_gains(max(self._settings.expected_delay, _ASSUMED_DELAY))

    def check_ready(self) -> None:
        if self._refusal:
            raise RefusedError(self._refusal)

    def step(
        self,
        state: Supervision,
        reference: Reference | None,
        override: float,
        elapsed_ns: int,
        sample: Sample,
    ) -> Supervision | None:
        limits, rows, command = (
            self._limits,
            _NO_ROWS,
            ClockCommand(override, NO_CHECKPOINT, math.inf),
        )
        if reference and MOVING <= state.mode <= STOPPING:
            path_ns, command = state.clock.path_ns, reference.clock_command(override)
            rows = reference.rows(path_ns, path_ns + elapsed_ns + limits.period_ns)
        before = ControlState(state, self._memory, self.effort, self._contact)
        action, after = self._control_step(
            limits, self._model, rows, command, before, elapsed_ns, measurement_of(sample)
        )
        if action == EVENTS_DUE:
            return None
        state, self._memory, self.effort, self._contact = after
        self._now_ns = sample.time_ns
        if self._true_load is not None:
            self._port.set_load(sample.stamp_ns, self._true_load)
            self._true_load = None
        if action != SEND:
            # Brakes that have closed by now would open again for one more command.
            self._fall_silent(
                0.0, send=not self._simulated or elapsed_ns < 1e9 * limits.command_gap
            )
            self.handover = None
            self.effort = REST if self._simulated else (0.0, 0.0, self._weight, 0.0)
        elif self.handover is None or self._still_holds(self.handover, state):
            self._send(state, sample)
        self.saturated = reaches(self.effort, self._model.effort_limits)
        if state.fault.cause == faults.LAW_FAILED:
            self.fault = self._memory.failure
        return state

    def repeat(self) -> None:
        if self._last_sent:
            self._port.send(*self._last_sent)

    def prepare(self, event: Event) -> None:
        if event.assumed is not None:
            self._model_for(event.assumed)

    def apply(self, event: Event) -> None:
        if event.assumed is not None:
            self._load, self._model = event.assumed, self._model_for(event.assumed)
            self._weight = self._weigh()
        if event.load is not None and self._simulated:
            self._true_load = event.load

    def reset(self, q: Vector) -> None:
        self._memory, self.effort, self.fault = self._law.start, REST, ""
        # What it had learnt did not fit, if it was what stopped the arm.
        self._contact = self._new_observer()

    def _new_observer(self) -> ContactObserver | None:
        return make_observer(self._robot, self._limits.contact_force, self._load.mass, self._law)

    def set_gains(self, settings: ControllerSettings) -> None:
        wanted = replace(self._settings, kp=settings.kp, kd=settings.kd, ki=settings.ki)
        fitted = replace(wanted, expected_delay=self._model.delay)
        builder = ModelBuilder(self._robot, self._load, fitted, self._period_ns)
        if trouble := doubts(self._robot, builder.loops):
            raise RefusedError("; ".join(trouble))
        self._settings, self._refusal = wanted, self._too_soft(fitted)
        self._use(builder)

    def let_go(self) -> bool:
        if self._simulated:
            self._fall_silent(0.0)
        elif self.handover is None:
            self.handover = handover.Handover(self._now_ns)
        return self._last_sent is None and (
            self.handover is None or self.handover.phase in (handover.HOLD, handover.DONE)
        )

    @property
    def busy(self) -> bool:
        return self._meter is not None and self._last_sent is not None

    @property
    def facts(self) -> dict[str, object]:
        facts: dict[str, object] = {"law": self._law.name, "warnings": "\n".join(self.warnings)}
        if measured := self._loop_delay:
            facts |= {"loop_delay_s": measured.delay, "loop_jitter_s": measured.jitter}
            gains = ", ".join(f"{kp:.4g}" for kp in self._model.gains.kp)
            facts["loop"] = f"{measured.describe()}; the gains are fitted to that (kp {gains})"
        return facts

    @property
    def estimates(self) -> dict[str, float]:
        values = self._law.estimate(self._model, self._memory)
        return dict(zip(self._law.estimate_names, values, strict=False))

    def _send(self, state: Supervision, sample: Sample) -> None:
        effort, model = self.effort, self._model
        if self._meter and sample.position:
            latency_ns = self._clock() - sample.sent_ns
            sign = self._meter.dither(sample.time_ns, latency_ns, sample.effort[SHOULDER])
            size = min(
                _DITHER_ACCELERATION * model.inertia[SHOULDER],
                _DITHER_FRACTION * model.effort_limits[SHOULDER],
            )
            effort = saturate(advance(effort, (size, 0.0, 0.0, 0.0), sign), model.effort_limits)
        self._port.send(sample.stamp_ns, effort)
        self._last_sent = sample.stamp_ns, effort
        if state.mode in (HOLDING, STOPPED) and not state.feedback.invalid:
            self._weight += model.period / _WEIGHING_SECONDS * (effort[SLIDE] - self._weight)
        if self._meter and self._meter.done:
            self._loop_delay, self._meter = self._meter.result(), None
            delay, jitter, _ = self._loop_delay
            self._fit_gains(max(delay, self._settings.expected_delay) + jitter)

    def _still_holds(self, attempt: handover.Handover, state: Supervision) -> bool:
        phase = attempt.update(self._now_ns, state.feedback.position)
        if phase == handover.LET_GO:
            self._fall_silent(self._weight * handover.LIFT_ACCELERATION / GRAVITY)
        return phase == handover.HOLD

    def _fall_silent(self, lift: float, send: bool = True) -> None:
        """The last effort may stay for ever, so it bears the slide's weight and turns nothing."""
        if self._last_sent and send:
            self._port.send(self._last_sent[0], (0.0, 0.0, self._weight + lift, 0.0))
        self._last_sent = None

    def _fit_gains(self, delay: float) -> None:
        """On a driver, gains that this delay makes ring are not used, even to hold the arm."""
        robot, settings = self._robot, replace(self._settings, expected_delay=delay)
        builder = ModelBuilder(robot, self._load, settings, self._period_ns)
        trouble = [] if self._simulated else doubts(robot, builder.loops)
        if trouble:
            settings = replace(settings, kp=None, kd=None, ki=None)
            builder = ModelBuilder(robot, self._load, settings, self._period_ns)
        self._refusal = "; ".join([*trouble, "`scara tune` proposes others"] if trouble else [])
        self._refusal = self._too_soft(settings) or self._refusal
        self._use(builder)

    def _too_soft(self, settings: ControllerSettings) -> str:
        if self._simulated:
            return ""
        loop = robust_loop(bare_loop(self._robot, settings, self._period_ns / 1e9), settings)
        if loop.kp >= _SOFTEST:
            return ""
        return (
            f"a torque loop {describe_timing(loop)} bears only {describe_gains(loop)}, which is "
            "too soft to follow a path. Give it real-time priority, or use the trajectory driver"
        )

    def _use(self, builder: ModelBuilder) -> None:
        self._builder, self.warnings = builder, builder.warnings
        self._models: dict[Load, Model] = {}
        self._model = self._model_for(self._load)

    def _model_for(self, load: Load) -> Model:
        if load not in self._models:
            self._models[load] = self._builder.build(load)
        return self._models[load]

    def _weigh(self) -> float:
        return float(inverse_dynamics(REST, REST, REST, self._model.k)[SLIDE])

    @property
    def _period_ns(self) -> int:
        return round(self._limits.period_ns)
