"""Runs of one motion in closed loop: prepared once, then cheap for each load, plant and gains."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from experiment_io.errors import InputError
from experiment_io.progress import Progress, no_progress
from lagrange_dynamics.plant import divergence
from loop_compiler.compiler import quickest
from scara_control.control import faults, supervision
from scara_control.control.checkpoint import NO_CHECKPOINT, not_approached
from scara_control.control.contact_limits import make_observer
from scara_control.control.gains import doubts
from scara_control.control.law import Gains
from scara_control.control.laws import make_law
from scara_control.control.model_builder import ModelBuilder
from scara_control.control.reference import Reference, table
from scara_control.control.safety_limits import SETTLE_SECONDS, explain, make_limits
from scara_control.control.step import ControlState
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, check_fits_a_loop
from scara_control.execution.splices import Splice, spliced_task
from scara_control.model.kinematics import REST, Array, Vector
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.settings.driver import PLANT, TRAJECTORY
from scara_control.settings.plant import PlantSettings
from scara_control.simulation import ticks
from scara_control.simulation.arm import Arm
from scara_control.simulation.arm_builder import ArmBuilder
from scara_control.simulation.elastic_arm import ElasticArm
from scara_control.simulation.hardware import bus_size, read_encoders

_PYTHON_SECONDS_PER_TICK, _COST_OF_SPRINGS = 8e-5, 8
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
    # Those that happened, each with the time at which it did.
    events: tuple[Event, ...] = ()


# Yields the arguments of `ticks.Ticks`, and is sent the result.
Steps = Generator[tuple[Any, ...], tuple[int, ticks.State], Run]


class ClosedLoop:
    """``runs`` is how many are planned, which decides whether compiling pays.

    `run` changes nothing here, so threads may share one object.
    """

    def __init__(
        self, experiment: Experiment, motion: Motion, runs: int = 1, splices: Sequence[Splice] = ()
    ) -> None:
        robot, settings = experiment.robot, experiment.settings
        if settings.driver.driver == TRAJECTORY:
            cause = "name a trajectory driver, whose own servo leaves no part for a control law"
            raise InputError("the settings", cause)
        if motion.plan.program.reacts:
            cause = "this needs one motion that is known beforehand, and the program decides"
            raise InputError(motion.plan.program.source, cause)
        period_ns = settings.loop.period_ns
        check_fits_a_loop(motion.plan, period_ns)
        self._experiment, self._period = experiment, period_ns / 1e9
        self.law = make_law(robot, settings.controller)
        self._arms = ArmBuilder(experiment.plant_robot, period_ns)
        self._models = ModelBuilder(
            robot, Load(experiment.assumed_payload), settings.controller, period_ns
        )
        self.gains, self.warnings = self._models.gains, self._models.warnings
        plant = replace(settings.driver, driver=PLANT)
        self._limits = make_limits(robot, settings.supervisor, plant, period_ns)

        # A splice changes only what is still to come, so it may as well be made now.
        reference = Reference([motion.joints], motion.events)
        for splice in splices:
            reference.splice([splice.joints], splice.events, not_before_ns=0.0)
        self.joints = Trajectory.join(reference.windows)
        self.task = spliced_task(motion.plan.task.held_over(motion.joints.time), splices)
        self._start, self._end_ns = motion.start, reference.end_ns
        self._override = override = settings.supervisor.speed_override
        self._stages: list[tuple[supervision.ClockCommand, list[Event]]] = []
        while not self._stages or self._stages[-1][0].checkpoint != NO_CHECKPOINT:
            self._stages.append((reference.clock_command(override), reference.pass_checkpoint()))

        self._length = int(len(self.joints) / override) + 1
        force = self._limits.contact_force
        self.contact = make_observer(robot, force, experiment.assumed_payload, self.law)
        mechanics = self._arms.mechanics
        self.plain_ticks = plain = ticks.ticks_for(self.law, self.contact is not None, mechanics)
        seconds = runs * self._length * _PYTHON_SECONDS_PER_TICK
        seconds *= _COST_OF_SPRINGS if experiment.plant_robot.elastic_roles else 1
        self._ticks = quickest(plain, seconds) if self.law.compiles else plain
        self.compiled = self._ticks is not plain
        self._tables = self._readable(table(self.joints)), self._readable(table(self.task))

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
        arguments = next(steps)
        try:
            while True:
                arguments = steps.send(self._ticks(*arguments))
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
        fixed = plant.position_only, round(SETTLE_SECONDS / period)
        bus = self._readable(np.zeros(bus_size(arm.drives)))
        batch = _COMPILED_BATCH if self.compiled else _PYTHON_BATCH
        width = ticks.ESTIMATES + len(self.law.estimate(model, self.law.start))
        rows = np.empty((self._length if keep_rows else 0, width))
        stages, happened = iter(self._stages), []
        command, events = next(stages)
        status, state = ticks.PAUSED, self._first_state(arm)
        while status < ticks.ENDED:
            if status == ticks.AT_CHECKPOINT:
                for event in events:
                    arm = self._arms.build(event.load, plant) if event.load else arm
                    model = self._models.build(event.assumed, gains) if event.assumed else model
                    happened.append(replace(event, time=round(state.tick * period, 9)))
                command, events = next(stages)
                passed = state.control.supervision._replace(approach=not_approached())
                state = state._replace(control=state.control._replace(supervision=passed))
            progress("Simulating", state.control.supervision.clock.path_ns / self._end_ns)
            if keep_rows and state.tick == len(rows):
                # The arm has waited on its way, or is settling after a stop.
                rows = np.concatenate((rows, np.empty((len(rows) // 4 + _PYTHON_BATCH, width))))
            setup = ticks.Setup(arm, model, self._limits, *fixed)
            log = rows[state.tick : state.tick + batch]
            arrays = *self._tables, bus, self._readable(log)
            status, state = yield setup, command, state, *arrays, len(log) or batch

        largest, summed, peak_effort, saturated_ticks = state.totals
        estimates = self.law.estimate(model, state.control.memory)
        return Run(
            state.tick,
            math.sqrt(largest),
            math.sqrt(summed / max(state.tick, 1)),
            peak_effort[: len(experiment.robot.role_names)],
            saturated_ticks,
            self._fault(status, state),
            dict(zip(self.law.estimate_names, estimates, strict=False)),
            rows[: state.tick] if keep_rows else None,
            tuple(happened),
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

    def _first_state(self, arm: Arm | ElasticArm) -> ticks.State:
        measured = read_encoders(arm.encoders, 0, self._start)
        holding = supervision.resting(supervision.HOLDING, measured)
        moving = supervision.following(holding, self._start, self._override)
        control, totals = (
            ControlState(moving, self.law.start, REST, self.contact or 0),
            ticks.Totals(0.0, 0.0, REST, 0),
        )
        return ticks.State(0, self._arms.mechanics.at_rest(arm, self._start), control, 0, totals)

    def _readable(self, array: Array) -> Any:
        """Python reads its own floats from a memoryview, which are quicker than NumPy's."""
        return array if self.compiled else array.data

    def _fault(self, status: int, state: ticks.State) -> str | None:
        if status == ticks.DIVERGED:
            return str(divergence(state.tick * self._period))
        fault = state.control.supervision.fault
        if fault.cause == faults.LAW_FAILED:
            return str(state.control.memory.failure)
        return explain(self._experiment.robot, self._limits, fault) if fault.cause else None
