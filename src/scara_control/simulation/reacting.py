"""Simulate a program that reacts, in its world, and keep the log of it."""

import array
import math
from dataclasses import replace

import numpy as np

from experiment_io.errors import InputError, RefusedError
from experiment_io.progress import Progress
from scara_control.execution.controller_log import with_controller
from scara_control.execution.experiment import Experiment
from scara_control.execution.goals import Goal
from scara_control.execution.log import PartTrack, RunLog
from scara_control.execution.motion import Motion
from scara_control.execution.path_error import lag_and_path_error
from scara_control.execution.sequencing.joined import task_of
from scara_control.execution.sequencing.peripherals import devices_for
from scara_control.execution.sequencing.record import KEPT_SECONDS, Record
from scara_control.execution.states import DONE, QUEUED, REFUSED, STOPPED
from scara_control.model.kinematics import padded, tool_poses
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.programs.program import Program
from scara_control.simulation.cell_loop import CellLoop
from scara_control.simulation.scripts import Scripts
from scara_control.simulation.servo_loop import ServoLoop, describe_servo
from scara_control.simulation.world import World

# In s: how long a program without an end is simulated, and any other before it counts as stuck.
ENDLESS_SECONDS, _LONGEST_SECONDS = 60.0, 3600.0
_ENCODER_SECONDS, _FRAME_SECONDS = 0.005, 0.02
# A row has the setpoint's q, v and a, the plant's q, v and effort, and q and effort as controlled.
_GROUPS = 8


class SimulatedRun:
    """One goal on a `CellLoop`. ``world`` is None until the program has begun."""

    def __init__(self, experiment: Experiment, motion: Motion, scripts: Scripts) -> None:
        self._experiment, self._scripts, program = experiment, scripts, motion.plan.program
        self._devices = devices_for(program, experiment.settings.planner.cell)
        self.loop, self.record = CellLoop(experiment, motion.start), Record(experiment.payload)
        self.world = World(self._devices, math.inf, experiment.settings.plant.seed, scripts)
        _check_encoders(program, self.world)
        self.loop.dispatcher.trust(program)
        self.loop.cell.listeners += [self.record.add, self.world.hear, self._hear]
        self._rows, self._dropped = array.array("d"), 0
        period = self.loop.plant.period_ns / 1e9
        self._kept, self._encoder_ticks = (
            round(KEPT_SECONDS / period),
            math.ceil(_ENCODER_SECONDS / period),
        )

    @property
    def time(self) -> float:
        return self.loop.cell.now() - self.world.start

    def tick(self) -> None:
        loop, plant, controller = self.loop, self.loop.plant, self.loop.controller
        q, v, is_on = plant.position, plant.velocity, self.record.start is not None
        if is_on:
            self.world.feed(loop.cell, plant.tick % self._encoder_ticks == 0)
        loop.tick()
        if is_on:
            state, rows = controller.supervision, self._rows
            for values in (*state.setpoint, q, v, loop.arm.effort, state.feedback.position):
                rows.extend(padded(values))
            rows.extend(controller.output.effort)
            if len(rows) >= 4 * _GROUPS * (self._kept + self._kept // 5):
                del rows[: 4 * _GROUPS * (self._kept // 5)]
                self._dropped += self._kept // 5

    def log(self, fault: str | None) -> RunLog:
        experiment, arm, robot = self._experiment, self.loop.arm, self._experiment.robot
        groups = np.array(self._rows).reshape(-1, _GROUPS, 4).transpose(1, 0, 2)
        time, real = tick_times(groups.shape[1], arm.plant.period_ns), slice(len(robot.role_names))
        joints, (q, v, effort) = Trajectory(time, *groups[:3]), groups[3:6, :, real]
        if isinstance(arm, ServoLoop):
            # The controller has a setpoint only for each state that the driver reports.
            seen = joints[
                (-self._first_tick - self._dropped)
                % arm.feedback.ticks_per_state :: arm.feedback.ticks_per_state
            ]
            slopes = np.gradient(seen.velocity, seen.time, axis=0)
            joints = replace(seen, acceleration=slopes).at(time)
        log = RunLog(task_of(robot.geometry, joints), joints, q, v, effort, time, (), fault=fault)
        tool = tool_poses(robot.geometry, q)
        if isinstance(arm, ServoLoop):
            most = 2 * experiment.settings.driver.max_lag
            lag, error = lag_and_path_error(time, log.task.position[:, :3], tool[:, :3], most)
            known = bool(np.isfinite(effort).all())
            log = replace(
                log, lag=lag, path_error=error, effort=np.nan_to_num(effort), effort_known=known
            )
            log = describe_servo(experiment, log)
        else:
            output = arm.controller.output
            log = with_controller(
                log, robot, str(output.facts["law"]), groups[6], groups[7], {}, output.warnings
            )
        dropped = self._dropped * arm.plant.period_ns / 1e9
        log = self.record.added_to(log, self.world.start + dropped)
        return with_parts(log, self.world, tool, dropped)

    def _hear(self, entry: tuple[str, float, object]) -> None:
        if entry[0] == "start" and self.world.start == math.inf:
            self.world.start, self._first_tick = entry[1], self.loop.plant.tick
        if entry[0] in ("start", "event"):
            self.world.feed(self.loop.cell, encoders=False)


def with_parts(log: RunLog, world: World, tool: np.ndarray, first: float) -> RunLog:
    """Add the parts' ways. The log begins at the world's time ``first``."""
    time = log.task.time
    rows = np.unique(np.searchsorted(time, [*np.arange(0, time[-1], _FRAME_SECONDS), time[-1]]))
    tracks = world.tracks(time[rows] + first, tool[rows])
    parts = (PartTrack(world.setup.part, good, way - (first, 0, 0, 0, 0)) for good, way in tracks)
    return replace(log, parts=tuple(parts))


def simulate_reacting(
    experiment: Experiment, motion: Motion, scripts: Scripts, progress: Progress
) -> RunLog:
    program, run = motion.plan.program, SimulatedRun(experiment, motion, scripts)
    dispatcher, fault = run.loop.dispatcher, None
    scripted = [time for time, _ in scripts.inputs] + [part[0] for part in scripts.parts or ()]
    limit = (
        ENDLESS_SECONDS + max(scripted, default=0.0) if is_endless(program) else _LONGEST_SECONDS
    )
    limit, goal = scripts.duration or limit, dispatcher.submit(program.name, program)
    while not goal.has_ended:
        run.tick()
        if run.loop.plant.tick % 50 or goal.state == QUEUED or goal.is_canceling:
            continue
        progress("Simulating", max(goal.progress, run.time / limit))
        starved = _starved(run, goal)
        if run.time >= limit or (starved and scripts.duration is None):
            if not (scripts.duration or is_endless(program)):
                fault = starved or f"the program has not ended in {limit:g} s; give a --duration"
            dispatcher.cancel(goal)
    if goal.state == REFUSED:
        raise RefusedError(goal.reason)
    # A fault's braking is part of the log, and a log needs a few rows.
    while run.time < 0.03 or (run.loop.controller.cause and run.loop.controller.state != STOPPED):
        run.tick()
    has_failed = goal.state != DONE and not (goal.is_canceling and goal.state != "aborted")
    log = run.log(goal.reason if has_failed else fault)
    if goal.state == DONE or log.fault:
        return log
    cause = "its time was up" if run.time >= limit else "nothing more would come"
    return replace(log, figures=log.figures | {"ended_because": cause})


def is_endless(program: Program) -> bool:
    """Only ``repeat: forever`` leads back to a label."""
    return any(
        step.kind == "goto"
        and step.instruction
        and step.instruction.otherwise < index
        and program.steps[step.instruction.otherwise].kind == "label"
        for index, step in enumerate(program.steps)
    )


def _starved(run: SimulatedRun, goal: Goal) -> str:
    """Say what the program waits for without a timeout, if that will never come."""
    sequencer = run.loop.dispatcher.sequencer
    if sequencer is None or sequencer.arm.gives_up:
        return ""
    what = sequencer.arm.waits_for
    if run.world.may_yet_give(what.split()[-1]):
        return ""
    return f"{goal.place}: the program waits for {what}, which nothing in the simulation will give"


def _check_encoders(program: Program, world: World) -> None:
    for step in program.steps:
        if step.kind == "track" and step.instruction and not world.speeds(step.instruction.name):
            cause = f"to simulate the encoder of {step.instruction.name}, give the belt 'speeds'"
            raise InputError(step.place, f"{cause} under 'simulation' in the cell")
