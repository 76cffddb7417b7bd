"""One kind of signal from a log: a CSV file, a bag, or the columns of a run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from experiment_io.bags_reading import is_bag, read_accelerations, read_joint_states
from experiment_io.errors import InputError, MissingDataError
from experiment_io.tables import Columns
from experiment_io.text import user_path
from scara_control.commissioning.identification.log_table import read_log_columns
from scara_control.model.kinematics import Array

ACCELERATION, EFFORT, POSITION = "acceleration", "effort", "position"
Log = str | Columns

_FEWEST_ROWS = 20
# A simulation with sensors logs the true positions too, which a real arm would not give.
_JOINT_PREFIXES = {POSITION: ("q_meas", "q"), EFFORT: ("tau",)}
_AXIS_PREFIXES = ("linear_acceleration.", "accel_", "acc_", "a", "imu.")


class Signal(NamedTuple):
    """``time`` is in s. ``values`` has a column for each joint, or for x, y and z."""

    source: str
    kind: str
    time: Array
    values: Array

    @property
    def period(self) -> float:
        return float(np.median(np.diff(self.time)))


def read_signal(log: Log, kind: str, joints: Sequence[str], topic: str | None = None) -> Signal:
    """``log`` may also be a folder that holds log.csv."""
    if kind == ACCELERATION:
        choices = [[f"{prefix}{axis}" for prefix in _AXIS_PREFIXES] for axis in "xyz"]
    else:
        choices = [[f"{prefix}.{name}" for prefix in _JOINT_PREFIXES[kind]] for name in joints]
    path = user_path(log if isinstance(log, str) else "the run")
    if not isinstance(log, str):
        time, values = log["t"], np.column_stack([_column(log, titles) for titles in choices])
    elif not is_bag(path):
        path = path / "log.csv" if path.is_dir() else path
        table = read_log_columns(path, choices)[1]
        time, values = table[:, 0], table[:, 1:]
    elif kind == ACCELERATION:
        time, values = read_accelerations(path, topic)
    else:
        states = read_joint_states(path, joints, topic, with_efforts=kind == EFFORT)
        time, values = states.time, states.effort if kind == EFFORT else states.position
    if len(time) < _FEWEST_ROWS:
        raise InputError(str(path), f"has only {len(time)} rows")
    return Signal(str(path), kind, time, values)


def check_rate(signal: Signal, lowest: float) -> None:
    if signal.period > 1.05 / lowest:
        cause = f"has {1 / signal.period:.3g} rows a second, and needs {lowest:g}"
        raise InputError(signal.source, f"{cause}; is t in seconds?")
    if np.ptp(signal.time) > 10 * signal.period * len(signal.time):
        raise InputError(signal.source, "is mostly gaps")


def _column(columns: Columns, titles: Sequence[str]) -> Array:
    for title in titles:
        if title in columns and np.isfinite(columns[title]).all():
            return np.asarray(columns[title], float)
    raise MissingDataError("the run", f"has no column '{titles[-1]}'")
