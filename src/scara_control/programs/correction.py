"""A learnt correction to a program's joint motion, and its table (docs/learning.md)."""

from __future__ import annotations

import csv
import dataclasses
import io
import zlib
from dataclasses import dataclass

import numpy as np

from experiment_io.errors import InputError
from experiment_io.tables import parse_table
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot

CORRECTION_FORMAT, CORRECTION_NAME = 1, "correction.csv"
_JOINT_COLUMNS = {"offset": "dq", "planned": "planned", "best": "best"}


@dataclass(frozen=True)
class History:
    """What the next round needs to know. Distances are from the path, as an RMS in m."""

    # How many runs it was learnt from.
    rounds: float
    uncorrected_distance: float
    # That of the best run so far.
    best_distance: float
    # How many times the usual smoothing it is learnt with. It grows when one is dropped.
    caution: float


@dataclass(frozen=True, eq=False)
class Correction:
    """The arrays have a row for each of the evenly spaced times, and a column for each joint.

    ``offset`` has the control points of the cubic B-spline that is added to the ``planned`` joints.
    ``best`` is the offset of the best run so far, which learning goes back to if this one is worse.
    """

    source: str
    joint_names: tuple[str, ...]
    robot: int
    time: Array
    offset: Array
    planned: Array
    best: Array
    history: History

    def to_csv(self) -> str:
        """The numbers that describe the whole fill a column each, so any CSV reader takes it."""
        columns = {"t": self.time}
        for field, prefix in _JOINT_COLUMNS.items():
            names = (f"{prefix}.{name}" for name in self.joint_names)
            columns |= dict(zip(names, getattr(self, field).T, strict=True))
        whole = {"format": CORRECTION_FORMAT, "robot": self.robot, **vars(self.history)}
        columns |= {name: np.full(len(self.time), float(x)) for name, x in whole.items()}
        text, rows = io.StringIO(), (np.column_stack(list(columns.values())) + 0.0).tolist()
        lines = ([f"{value:.12g}" for value in row] for row in rows)
        csv.writer(text, lineterminator="\n").writerows([columns, *lines])
        return text.getvalue()


def robot_checksum(robot: Robot) -> int:
    """Is short enough for a spreadsheet to keep it."""
    return zlib.crc32(robot.identity.encode()) % 1_000_000


def parse_correction(text: str, source: str) -> Correction:
    columns = parse_table(text.splitlines(), source)
    names = tuple(name.removeprefix("dq.") for name in columns if name.startswith("dq."))
    if not names or "format" not in columns:
        raise InputError(source, "is not a correction; `scara learn` writes one as correction.csv")
    if (columns["format"] != CORRECTION_FORMAT).any():
        raise InputError(source, f"is not a correction of format {CORRECTION_FORMAT}")

    def column(name: str) -> Array:
        if name not in columns:
            raise InputError(source, f"needs the column '{name}'")
        if not np.isfinite(columns[name]).all():
            raise InputError(source, f"the column '{name}' has a value that is not finite")
        return columns[name]

    offset, planned, best = (
        np.column_stack([column(f"{prefix}.{name}") for name in names])
        for prefix in _JOINT_COLUMNS.values()
    )
    time, steps = column("t"), np.diff(column("t"))
    if len(time) < 4 or time[0] or steps.min() <= 0 or np.ptp(steps) > 0.01 * steps.min():
        raise InputError(source, "t must rise from 0 in equal steps; have rows been left out?")
    if offset[[0, 1, -2, -1]].any():
        raise InputError(source, "dq must be 0 in the first two and the last two rows")
    history = History(*(float(column(field.name)[0]) for field in dataclasses.fields(History)))
    return Correction(source, names, int(column("robot")[0]), time, offset, planned, best, history)
