"""Runs of one motion in closed loop: prepared once, then cheap for each load, plant and gains."""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from experiment_io.progress import Progress, no_progress
from lagrange_dynamics.plant import divergence
from loop_compiler.compiler import quickest
from scara_control.control import supervision
from scara_control.control.estimation import observer_pole
from scara_control.control.gains import doubts
from scara_control.control.law import Gains
from scara_control.control.laws import make_law
from scara_control.control.reference import table
from scara_control.control.regulator import ModelBuilder
from scara_control.control.supervisor import SETTLE_SECONDS, explain, make_rules
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion
from scara_control.model.kinematics import REST, Array, Vector
from scara_control.model.load import Load
from scara_control.settings.plant import PlantSettings
from scara_control.simulation import ticks
from scara_control.simulation.arm import at_rest
from scara_control.simulation.arm_builder import ArmBuilder
from scara_control.simulation.hardware import bus_size

_PYTHON_SECONDS_PER_TICK = 8e-5
# Progress and Ctrl-C are looked at after this many ticks.
_PYTHON_BATCH, _COMPILED_BATCH = 1000, 100_000


@dataclass(frozen=True)
class Run:
    """A run's figures. Errors are the tool's true ones, in m, and efforts are in role order."""

    ticks: int
    peak_error: float
    rms_error: float
    peak_effort: Vector
    saturated_ticks: int
    fault: str | None
    # The law's last estimates, by name.
    estimates: dict[str, float]
    # A row per tick with the columns of `ticks`, if they were asked for.
    rows: Array | None


# Yields the arguments of `ticks.Ticks`, a run's own and then the others, and is sent the result.
Steps = Generator[tuple[tuple[ticks.Setup, ticks.State], Any], tuple[int, ticks.State], Run]


class ClosedLoop:
    """``runs`` is how many are planned, which decides whether compiling pays.

    `run` changes nothing here, so threads may share one object.
    """

    def __init__(self, experiment: Experiment, motion: Motion, runs: int = 1) -> None:
        robot, settings = experiment.robot, experiment.settings
        period_ns, joints = settings.loop.period_ns, motion.joints
        self._experiment, self._motion, self._period = experiment, motion, period_ns / 1e9
        self.law = make_law(robot, settings.controller)
        self._arms = ArmBuilder(experiment.plant_robot, period_ns)
        self._models = ModelBuilder(
            robot, Load(experiment.assumed_payload), settings.controller, period_ns
        )
        self.gains, self.warnings = self._models.gains, self._models.warnings
        self._rules = make_rules(robot, settings.supervisor, period_ns)
        self._end_ns = float(round(joints.time[-1] * 1e9))
        override, start = settings.supervisor.speed_override, motion.start
        self._length = int(len(joints) / override) + 1
        watched = supervision.follow(supervision.hold(start, override), self._end_ns)
        totals = ticks.Totals(0.0, 0.0, REST, 0)
        self._start = ticks.State(
            0, False, at_rest(start), start, start, REST, watched, self.law.start, 0, totals
        )
        plain = ticks.ticks_for(self.law)
        seconds = runs * self._length * _PYTHON_SECONDS_PER_TICK
        self._ticks = quickest(plain, seconds) if self.law.compiles else plain
        self.compiled = self._ticks is not plain
        task = motion.plan.task.held_over(joints.time)
        self._tables = self._share(table(joints)), self._share(table(task))

    def run(
        self,
        payload: float | None = None,
        assumed_payload: float | None = None,
        plant: PlantSettings | None = None,
        gains: Gains | None = None,
        *,
        keep_rows: bool = False,
        progress: Progress = no_progress,
    ) -> Run:
        """What is not given is the experiment's. Given ``gains`` are used without a check."""
        steps = self.steps(payload, assumed_payload, plant, gains, keep_rows, progress)
        own, shared = next(steps)
        try:
            while True:
                own, shared = steps.send(self._ticks(*own, *shared))
        except StopIteration as end:
            run: Run = end.value
        return run

    def steps(
        self,
        payload: float | None,
        assumed_payload: float | None,
        plant: PlantSettings | None,
        gains: Gains | None,
        keep_rows: bool = False,
        progress: Progress = no_progress,
    ) -> Steps:
        """A `run` that leaves the calls of its ticks to the caller, who may join several runs'."""
        experiment, period = self._experiment, self._period
        plant = plant or experiment.settings.plant
        load = Load(experiment.payload if payload is None else payload)
        assumed = Load(experiment.assumed_payload if assumed_payload is None else assumed_payload)
        arm, model = self._arms.build(load, plant), self._models.build(assumed, gains)
        fixed = plant.position_only, observer_pole(period, period), round(SETTLE_SECONDS / period)
        bus = self._share(np.zeros(bus_size(arm.drives)))
        batch = _COMPILED_BATCH if self.compiled else _PYTHON_BATCH
        batch = min(batch, self._length) if keep_rows else batch
        width = ticks.ESTIMATES + len(self.law.estimate(model, self.law.start))
        events = [event for event in reversed(self._motion.events) if event.load or event.assumed]
        status, state, parts = ticks.PAUSED, self._start, []
        while status < ticks.ENDED:
            if status == ticks.EVENT_DUE:
                event = events.pop()
                arm = self._arms.build(event.load, plant) if event.load else arm
                model = self._models.build(event.assumed, gains) if event.assumed else model
            progress("Simulating", state.supervision.clock.path_ns / self._end_ns)
            log, first = np.empty((batch if keep_rows else 0, width)), state.tick
            setup = ticks.Setup(arm, model, self._rules, *fixed)
            due = float(events[-1].time) if events else math.inf
            status, state = yield (setup, state), (*self._tables, bus, self._share(log), batch, due)
            # A view would keep the whole batch alive, however soon an event ended it.
            used = log[: state.tick - first]
            parts.append(used.copy() if status == ticks.EVENT_DUE else used)

        largest, summed, peak_effort, saturated_ticks = state.totals
        estimates = self.law.estimate(model, state.memory)
        return Run(
            state.tick,
            math.sqrt(largest),
            math.sqrt(summed / max(state.tick, 1)),
            peak_effort[: len(experiment.robot.role_names)],
            saturated_ticks,
            self._fault(status, state),
            dict(zip(self.law.estimate_names, estimates, strict=False)),
            (parts[0] if len(parts) == 1 else np.concatenate(parts)) if keep_rows else None,
        )

    def delay_warnings(self) -> list[str]:
        """Return what the simulated arm's delay does to gains that did not expect it."""
        plant = self._experiment.settings.plant
        delay = plant.delay + plant.jitter / 2 + plant.motor_lag
        if self.warnings or not delay:
            return []
        loops = [
            replace(loop, delay=delay, position_only=plant.position_only)
            for loop in self._models.loops
        ]
        remedy = "as in this plant; set the controller's expected_delay"
        return [f"{text}, {remedy}" for text in doubts(self._experiment.robot, loops)]

    def _share(self, array: Array) -> Any:
        """Python reads its own floats from a memoryview, which are quicker than NumPy's."""
        return array if self.compiled else array.data

    def _fault(self, status: int, state: ticks.State) -> str | None:
        if status == ticks.DIVERGED:
            return str(divergence(state.tick * self._period))
        fault = state.supervision.fault
        return explain(self._experiment.robot, self._rules, fault) if fault.cause else None
