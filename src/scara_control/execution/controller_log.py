"""What a run's log says of the controller: what it saw, sent and estimated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scara_control.control.reference import as_followed
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.path_error import lag_and_path_error
from scara_control.model.kinematics import Array, tool_poses
from scara_control.model.load import Event
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.settings.driver import TRAJECTORY

_ROLES = ("shoulder", "elbow", "slide", "wrist")
COLUMNS = (
    *("t_ns", "path_ns", "rate", "latency_ns"),
    *(f"{kind}.{role}" for kind in ("q", "v", "tau") for role in _ROLES),
    *("events", "committed_ns"),
)
"""Of a row of the controller's log, which the law's estimates follow.

``events`` counts those that have happened, and a splice must come after ``committed_ns``.
"""

BATCH_NS = 47_000_000
"""How often rows go. In ticks of 1 ms it is prime to the plant's batch: they seldom meet."""

_UNITS = {"payload": "kg", "slide_friction": "N"}


@dataclass(frozen=True)
class ControllerRows:
    """Times are in seconds from the motion's start. Positions are NaN without feedback."""

    time: Array
    path_time: Array
    rate: Array
    latency: Array
    position: Array
    velocity: Array
    effort: Array
    event_count: Array
    estimates: dict[str, Array]

    @staticmethod
    def of(rows: Array, estimate_names: Sequence[str] = ()) -> "ControllerRows":
        time, path_time, latency = rows[:, [0, 1, 3]].T / 1e9
        q, v, effort = np.hsplit(rows[:, 4:16], 3)
        estimates = dict(zip(estimate_names, rows[:, len(COLUMNS) :].T, strict=False))
        return ControllerRows(
            time, path_time, rows[:, 2], latency, q, v, effort, rows[:, 16], estimates
        )

    def happened(self, planned: Sequence[Event]) -> tuple[Event, ...]:
        """Return those of the motion's events that happened, each with the time at which it did."""
        rows = np.searchsorted(self.event_count, np.arange(1, len(planned) + 1))
        pairs = zip(planned, rows[rows < len(self.time)], strict=False)
        return tuple(replace(event, time=float(self.time[row])) for event, row in pairs)


def driven_log(
    experiment: Experiment,
    task: Trajectory,
    joints: Trajectory,
    events: Sequence[Event],
    seen: ControllerRows,
    fault: str | None,
) -> RunLog | None:
    """Return a row for each valid state that a driver gave, or None if there are hardly any."""
    robot, driver = experiment.robot, experiment.settings.driver
    valid = np.isfinite(seen.position).all(axis=1) & (np.diff(seen.time, prepend=-1) > 0)
    if valid.sum() < 2:
        return None
    clock = seen.time[valid], seen.path_time[valid], seen.rate[valid]
    real = slice(len(robot.role_names))
    q, v, effort = (values[valid, real] for values in (seen.position, seen.velocity, seen.effort))
    task, joints = as_followed(task, *clock), as_followed(joints, *clock)
    log = RunLog(task, joints, q, v, effort, clock[1], seen.happened(events), fault=fault)
    if driver.driver == TRAJECTORY:
        tool = tool_poses(robot.geometry, q)[:, :3]
        lag, error = lag_and_path_error(task.time, task.position[:, :3], tool, 2 * driver.max_lag)
        log = replace(log, lag=lag, path_error=error)
    if not np.isfinite(effort).all():
        unknown = {f"tau.{name}": np.full(len(q), np.nan) for name in robot.joint_names}
        return replace(log, effort=np.zeros_like(q), effort_known=False, columns=unknown)
    return log


def with_controller(
    log: RunLog,
    robot: Robot,
    law: str,
    measured: Array,
    commanded: Array,
    estimates: Mapping[str, Array],
    warnings: Sequence[str] = (),
) -> RunLog:
    """Add to a log of the plant's truth. The arrays have its rows, and columns in role order.

    Measured positions and commanded efforts get columns only where they differ from the truth.
    """
    size = len(robot.role_names)
    columns: dict[str, Array] = {}
    seen = {"q_meas": measured[:, :size], "tau_cmd": commanded[:, :size]}
    if not all(map(np.array_equal, seen.values(), (log.position, log.effort))):
        for prefix, values in seen.items():
            columns |= {f"{prefix}.{robot.joints[j].name}": values[:, j] for j in robot.chain_order}
    columns |= {f"estimate.{name}": values for name, values in estimates.items()}
    last = {name: float(values[-1]) for name, values in estimates.items()}
    facts = {"Controller": law}
    if last:
        facts["Estimates"] = "at the end, " + ", ".join(
            f"{name.replace('_', ' ')} {value:.2f} {_UNITS.get(name, '')}".strip()
            for name, value in last.items()
        )
    facts |= {f"Warning {number}": text for number, text in enumerate(warnings, start=1)}
    figures = {"controller": law, "estimates": last, "gain_warnings": list(warnings)}
    return replace(
        log, columns=log.columns | columns, figures=log.figures | figures, facts=log.facts | facts
    )
