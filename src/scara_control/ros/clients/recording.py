"""A run's log, from the setpoints and from what the controller and the plant have published."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from experiment_io.timing import LoopTiming
from plant_ros.observer import Observer
from scara_control.control.reference import as_followed
from scara_control.execution.controller_log import ControllerRows, driven_log, with_controller
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.sampling import usual_step
from scara_control.model.kinematics import Array
from scara_control.model.load import Event
from scara_control.model.trajectory import Trajectory, tick_times

# How long the plant's log goes on after that of a controller that fell silent, to show the brakes.
_SECONDS_AFTER_SILENCE = 0.6


class Recording(NamedTuple):
    """What the nodes have said of one motion. ``controller`` has the values of its status."""

    task: Trajectory
    joints: Trajectory
    events: tuple[Event, ...]
    seen: ControllerRows
    controller: Mapping[str, str]
    fault: str | None


def simulated_log(
    experiment: Experiment, recording: Recording, observer: Observer, start_ns: int, whole: bool
) -> RunLog | None:
    """Return a row for each of the plant's ticks. ``whole`` says that the controller's log is."""
    task, joints, events, seen, _, fault = recording
    period_ns = experiment.settings.loop.period_ns
    times = seen.time.copy()
    if not fault and seen.rate[-2] > 0:
        # The controller may have missed the very tick on which the motion ended.
        end = times[-2] + (seen.path_time[-1] - seen.path_time[-2]) / seen.rate[-2]
        end = math.ceil(end * 1e9 / period_ns - 1e-3) * period_ns / 1e9
        times[-1] = min(times[-1], max(end, times[-2] + period_ns / 1e9))
    count = round((times[-1] + (0 if whole else _SECONDS_AFTER_SILENCE)) * 1e9 / period_ns) + 1
    rows = observer.log.rows(start_ns, count)
    time = tick_times(len(rows.position), period_ns)
    if len(time) < 2:
        return None
    if len(time) < count:
        fault = fault or f"the plant's log was lost after {len(time)} ticks"
    path_time, rate = (np.interp(time, times, values) for values in (seen.path_time, seen.rate))
    log = RunLog(
        as_followed(task, time, path_time, rate),
        as_followed(joints, time, path_time, rate),
        rows.position,
        rows.velocity,
        rows.effort,
        path_time,
        seen.happened(events),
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
    return _with_law(experiment, log, recording, measured, commanded, newest)


def driver_log(experiment: Experiment, recording: Recording) -> RunLog | None:
    task, joints, events, seen, controller, fault = recording
    log = driven_log(experiment, task, joints, events, seen, fault)
    if log is None:
        return None
    rows, driver = np.searchsorted(seen.time, log.task.time), experiment.settings.driver
    period, latency = usual_step(np.diff(log.task.time).tolist()), seen.latency[rows]
    round_trips = np.where(latency > period, np.nan, latency)
    timing = LoopTiming(round(period * 1e9), False, int(controller["priority"]), round_trips)
    figures: dict[str, object] = {"driver": driver.driver}
    facts = {"Driver": f"{driver.driver}, on {driver.commands}; feedback from {driver.states}"}
    if "loop" in controller:
        figures |= {key: float(controller[key]) for key in ("loop_delay_s", "loop_jitter_s")}
        facts["Loop delay"] = controller["loop"]
    log = replace(log, timing=timing, figures=figures, facts=facts)
    if "law" not in controller:
        return log
    return _with_law(experiment, log, recording, log.position, log.effort, rows)


def _with_law(
    experiment: Experiment,
    log: RunLog,
    recording: Recording,
    measured: Array,
    commanded: Array,
    rows: np.ndarray,
) -> RunLog:
    """The law is the one that the controller says it ran, whatever the command was told."""
    estimates = {name: values[rows] for name, values in recording.seen.estimates.items()}
    law, warnings = recording.controller["law"], recording.controller["warnings"].splitlines()
    return with_controller(log, experiment.robot, law, measured, commanded, estimates, warnings)
