"""The closed loop in one process, with the same supervisor, law and plant that the nodes wrap."""

from experiment_io.errors import RunFaultError
from experiment_io.progress import Progress, no_progress
from scara_control.control.reference import as_followed
from scara_control.execution.controller_log import with_controller
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog, as_happened
from scara_control.execution.motion import Motion
from scara_control.model.trajectory import tick_times
from scara_control.simulation import ticks
from scara_control.simulation.closed_loop import ClosedLoop


def simulate(experiment: Experiment, motion: Motion, progress: Progress = no_progress) -> RunLog:
    robot, settings = experiment.robot, experiment.settings
    loop = ClosedLoop(experiment, motion)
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
    task, joints = (
        as_followed(planned, time, rows[:, ticks.CLOCK], rows[:, ticks.CLOCK + 1])
        for planned in (motion.plan.task.held_over(motion.joints.time), motion.joints)
    )
    estimates = dict(zip(loop.law.estimate_names, rows[:, ticks.ESTIMATES :].T, strict=False))
    path_time = rows[:, ticks.CLOCK]
    events = as_happened(motion.events, time, path_time)
    log = RunLog(task, joints, position, velocity, effort, path_time, events, fault=run.fault)
    law, warnings = loop.law.name, [*loop.warnings, *loop.delay_warnings()]
    return with_controller(log, robot, law, measured, commanded, estimates, warnings)
