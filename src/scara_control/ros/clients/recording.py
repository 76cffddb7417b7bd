"""A run's log, from the setpoints and from what the controller and the plant have published."""

import dataclasses
import math

import numpy as np

from experiment_io.timing import LoopTiming
from plant_ros.observer import Observer
from plant_ros.status import Status
from scara_control.control.reference import as_followed
from scara_control.execution.controller_log import with_controller
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory, tick_times
from scara_control.ros.wire.controller_log import ControllerRows

# How long the plant's log goes on after that of a controller that died, to show the brakes close.
_SECONDS_AFTER_DEATH = 0.6


def simulated_log(
    experiment: Experiment,
    task: Trajectory,
    joints: Trajectory,
    seen: ControllerRows,
    observer: Observer,
    start_ns: int,
    whole: bool,
    fault: str | None,
) -> RunLog | None:
    """Return a row for each of the plant's ticks. ``whole`` says that ``seen`` has its end."""
    period_ns = experiment.settings.loop.period_ns
    times = seen.time.copy()
    if not fault and seen.rate[-2] > 0:
        # The controller may have missed the very tick on which the motion ended.
        end = times[-2] + (seen.path_time[-1] - seen.path_time[-2]) / seen.rate[-2]
        times[-1] = min(times[-1], math.ceil(end * 1e9 / period_ns - 1e-3) * period_ns / 1e9)
    count = round((times[-1] + (0 if whole else _SECONDS_AFTER_DEATH)) * 1e9 / period_ns) + 1
    rows = observer.log.rows(start_ns, count)
    time = tick_times(len(rows.position), period_ns)
    if len(time) < 2:
        return None
    if len(time) < count:
        fault = fault or f"the plant's log was lost after {len(time)} ticks"
    clock = [np.interp(time, times, values) for values in (seen.path_time, seen.rate)]
    log = RunLog(
        as_followed(task, time, *clock),
        as_followed(joints, time, *clock),
        rows.position,
        rows.velocity,
        rows.effort,
        clock[0],
        (),
        observer.timing(rows),
        fault,
    )
    newest = np.searchsorted(times, time + 1e-9) - 1
    on_time = ~np.isnan(rows.round_trip) & (time <= times[-1])

    def as_seen(values: Array, truth: Array) -> Array:
        """A late tick alone is no reason for further columns."""
        values = values[newest, : truth.shape[1]]
        return truth if np.array_equal(values[on_time], truth[on_time]) else values

    measured, commanded = as_seen(seen.position, rows.position), as_seen(seen.effort, rows.effort)
    estimates = {name: values[newest] for name, values in seen.estimates.items()}
    law = experiment.settings.controller.law
    return with_controller(log, experiment.robot, law, measured, commanded, estimates, ())


def driven_log(
    experiment: Experiment,
    task: Trajectory,
    joints: Trajectory,
    seen: ControllerRows,
    controller: Status,
    fault: str | None,
) -> RunLog | None:
    """Return a row for each valid state that a driver gave."""
    robot = experiment.robot
    valid = np.isfinite(seen.position).all(axis=1) & (np.diff(seen.time, prepend=-1) > 0)
    if valid.sum() < 2:
        return None
    clock = seen.time[valid], seen.path_time[valid], seen.rate[valid]
    real = slice(len(robot.role_names))
    q, v, effort = (values[valid, real] for values in (seen.position, seen.velocity, seen.effort))
    period_ns, priority = (int(controller.values[key]) for key in ("period_ns", "priority"))
    latency = seen.latency[valid]
    timing = LoopTiming(
        period_ns, False, priority, np.where(latency * 1e9 > period_ns, np.nan, latency)
    )
    log = RunLog(
        as_followed(task, *clock),
        as_followed(joints, *clock),
        q,
        v,
        effort,
        clock[1],
        (),
        timing,
        fault,
    )
    driver = experiment.settings.driver
    log.figures["driver"] = driver.driver
    log.facts["Driver"] = f"{driver.driver}, on {driver.commands}; feedback from {driver.states}"
    if not np.isfinite(effort).all():
        names = [robot.joints[role].name for role in robot.chain_order]
        log.columns.update({f"tau.{name}": np.full(len(q), np.nan) for name in names})
        return dataclasses.replace(log, effort=np.zeros_like(q), effort_known=False)
    if not seen.estimates:
        return log
    estimates = {name: values[valid] for name, values in seen.estimates.items()}
    return with_controller(log, robot, experiment.settings.controller.law, q, effort, estimates, ())
