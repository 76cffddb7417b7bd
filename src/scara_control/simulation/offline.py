"""The closed loop in one process, with the same control step and plant that the nodes wrap."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from experiment_io.errors import InputError, RunFaultError
from experiment_io.progress import Progress, log_notes, no_progress
from scara_control.control.reference import Reference, as_followed
from scara_control.execution.controller_log import with_controller
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.motion import Motion
from scara_control.execution.splices import Splice, load_at, plan_splice
from scara_control.model.elasticity import elastic_constants, held_modes
from scara_control.model.load import Load
from scara_control.model.trajectory import tick_times
from scara_control.programs.program import Program
from scara_control.settings.driver import TRAJECTORY
from scara_control.simulation import ticks
from scara_control.simulation.closed_loop import ClosedLoop
from scara_control.simulation.scripts import NO_SCRIPTS, Scripts

_TIME_CONSTANTS, _SHORTEST_HOLD, _LONGEST_HOLD = 6.0, 0.5, 5.0


def simulate(
    experiment: Experiment,
    motion: Motion,
    progress: Progress = no_progress,
    new_targets: Sequence[tuple[float, Program]] = (),
    scripts: Scripts = NO_SCRIPTS,
) -> RunLog:
    """Run a torque loop, or a position servo where the settings name a trajectory driver.

    Each of ``new_targets`` takes over at its time of the motion, and drops the rest of it.
    """
    if motion.plan.program.reacts:
        if new_targets:
            raise InputError("--new-target", "takes over one motion, and this program reacts")
        # These loops bring the whole controller, which most runs need not wait to import.
        from scara_control.simulation.reacting import simulate_reacting

        return simulate_reacting(experiment, motion, scripts, progress)
    if scripts != NO_SCRIPTS:
        log_notes(["the program has no decisions, so --inputs, --parts and --duration do nothing"])
    splices = _plan_splices(experiment, motion, new_targets)
    if experiment.plant_robot.elastic_roles and not splices:
        motion = _held_while_ringing(experiment, motion)
    if experiment.settings.driver.driver == TRAJECTORY:
        from scara_control.simulation.servo_loop import simulate_servo

        log = simulate_servo(experiment, motion, splices, progress)
    else:
        log = _simulate_efforts(experiment, motion, splices, progress)
    taken = [splice for splice in splices if log.path_time[-1] > splice.time]
    if not taken:
        return log
    times = [float(log.task.time[np.searchsorted(log.path_time, s.time)]) for s in taken]
    return replace(
        log,
        # The first plan got no further than this.
        path_time=np.minimum(log.path_time, taken[0].time),
        figures=log.figures | {"new_targets_s": times},
        facts=log.facts | {"New targets": "took over at " + ", ".join(f"{t:g} s" for t in times)},
    )


def _held_while_ringing(experiment: Experiment, motion: Motion) -> Motion:
    """Hold the last pose for some time constants of the slowest ringing, to see the tool settle."""
    robot = experiment.plant_robot
    if robot.problems:
        return motion
    last = tuple(motion.joints.position[-1].tolist())
    modes = held_modes(robot, elastic_constants(robot, experiment.payload), last)
    decay = float((modes.damping_ratios * modes.rates).min())
    seconds = min(max(_TIME_CONSTANTS / max(decay, 1e-9), _SHORTEST_HOLD), _LONGEST_HOLD)
    period_ns = round(motion.joints.time[1] * 1e9)
    count = math.ceil((motion.plan.motion_time + seconds) * 1e9 / period_ns)
    time = tick_times(max(count, len(motion.joints)), period_ns)
    return replace(motion, joints=motion.joints.held_over(time))


def _plan_splices(
    experiment: Experiment, motion: Motion, new_targets: Sequence[tuple[float, Program]]
) -> list[Splice]:
    reference, splices = Reference([motion.joints], motion.events), []
    for time, program in sorted(new_targets, key=lambda target: target[0]):
        load = load_at(Load(experiment.assumed_payload), reference.events, time)
        splices.append(splice := plan_splice(experiment, reference, load, time, program))
        reference.splice([splice.joints], splice.events, not_before_ns=0.0)
    return splices


def _simulate_efforts(
    experiment: Experiment, motion: Motion, splices: Sequence[Splice], progress: Progress
) -> RunLog:
    robot, settings = experiment.robot, experiment.settings
    loop = ClosedLoop(experiment, motion, splices=splices)
    run = loop.run(keep_rows=True, progress=progress)
    if run.rows is None or (run.fault and run.ticks < 2):
        raise RunFaultError(run.fault)

    rows, size = run.rows, len(robot.role_names)
    position, velocity, effort, measured, commanded = (
        rows[:, first : first + size]
        for first in (
            ticks.POSITION,
            ticks.VELOCITY,
            ticks.APPLIED,
            ticks.MEASURED,
            ticks.COMMANDED,
        )
    )
    time = tick_times(run.ticks, settings.loop.period_ns)
    path_time, rate = rows[:, ticks.CLOCK], rows[:, ticks.CLOCK + 1]
    task, joints = (as_followed(each, time, path_time, rate) for each in (loop.task, loop.joints))
    estimates = dict(zip(loop.law.estimate_names, rows[:, ticks.ESTIMATES :].T, strict=False))
    log = RunLog(task, joints, position, velocity, effort, path_time, run.events, fault=run.fault)
    law, warnings = loop.law.name, [*loop.warnings, *loop.delay_warnings()]
    return with_controller(log, robot, law, measured, commanded, estimates, warnings)
