"""What hardware gives: times, positions and efforts, from a table or a bag."""

from dataclasses import dataclass

import numpy as np

from experiment_io.bags_reading import is_bag, read_joint_states
from experiment_io.errors import InputError
from experiment_io.tables import Columns
from experiment_io.text import user_path
from scara_control.commissioning.identification.log_table import read_log_table
from scara_control.model.kinematics import Array
from scara_control.model.robot import Joint, Robot

_FEWEST_ROWS = 20
_LONGEST_PERIOD = 0.05
_LARGEST_EFFORT = 1e9
# A log may leave a joint's range by this share of it before it is taken for another robot's.
_RANGE_MARGIN = 0.1
_FASTEST_TURN, _FASTEST_SLIDE = 200.0, 20.0


@dataclass(frozen=True)
class Recording:
    """A row for each ``time``, which rises from 0 s, and a column for each real joint, by role."""

    source: str
    time: Array
    position: Array
    effort: Array
    # The columns or the topic that were read.
    origin: str = ""

    @property
    def period(self) -> float:
        return float(np.median(np.diff(self.time)))


def read_recording(log: str | Columns, robot: Robot, topic: str | None = None) -> Recording:
    """``log`` is a CSV file, a bag, a folder that holds log.csv, or that table's columns."""
    path, names = user_path(log if isinstance(log, str) else "the run"), robot.role_names
    if not isinstance(log, str):
        (position, measured), (effort, commanded) = (
            _per_joint(log, names, prefixes) for prefixes in (("q_meas", "q"), ("tau_cmd", "tau"))
        )
        time, origin = log["t"], f"t, {measured}, {commanded}"
    elif is_bag(path):
        states = read_joint_states(path, names, topic)
        time, position, effort, origin = states.time, states.position, states.effort, states.topic
    else:
        path = path / "log.csv" if path.is_dir() else path
        titles, table = read_log_table(path, names)
        time, (position, effort) = table[:, 0], np.split(table[:, 1:], 2, axis=1)
        origin = ", ".join(dict.fromkeys(title.partition(".")[0] for title in titles))
    if len(time) < _FEWEST_ROWS:
        raise InputError(str(path), f"has {len(time)} rows, and needs a motion of some seconds")
    # Some drivers wrap the angle of a joint that turns without end.
    endless = [
        not joint.prismatic and joint.upper == np.inf for joint in robot.joints[: len(names)]
    ]
    recording = Recording(str(path), time - time[0], position, effort, origin)
    _check(recording, robot)
    position[:, endless] = np.unwrap(position[:, endless], axis=0)
    return recording


def _per_joint(columns: Columns, joints: list[str], prefixes: tuple[str, str]) -> tuple[Array, str]:
    """Return the joints' columns under the first of the prefixes that has them, and that prefix."""
    for prefix in prefixes:
        found = [columns.get(f"{prefix}.{joint}", np.nan) for joint in joints]
        if all(np.isfinite(values).all() for values in found):
            return np.column_stack(found), prefix
    raise InputError("the run", f"has no {prefixes[-1]} of the joints {', '.join(joints)}")


def _check(recording: Recording, robot: Robot) -> None:
    source, period = recording.source, recording.period
    if period > _LONGEST_PERIOD:
        cause = f"its rows are {period:g} s apart, and may be {_LONGEST_PERIOD:g} s at most"
        raise InputError(source, f"{cause}; is t in seconds?")
    if recording.time[-1] > 10 * period * len(recording.time):
        gap = int(np.diff(recording.time).argmax())
        start, end = recording.time[gap : gap + 2]
        raise InputError(source, f"is mostly gaps; the longest is from {start:g} s to {end:g} s")
    for joint, q, effort in zip(
        robot.joints, recording.position.T, recording.effort.T, strict=False
    ):
        if not effort.any() and np.ptp(q) > 0 and (joint.prismatic or np.ptp(q) > 0.1):
            raise InputError(source, f"the effort of {joint.name} is always 0: none was measured")
        if np.abs(effort).max() > _LARGEST_EFFORT:
            raise InputError(source, f"{joint.name} has an effort of {np.abs(effort).max():g}")
        if odd := _implausible(joint, q, recording.time):
            raise InputError(source, f"{odd}; positions are in rad and m, and is --robot right?")


def _implausible(joint: Joint, q: Array, time: Array) -> str | None:
    margin = _RANGE_MARGIN * (joint.upper - joint.lower)
    excess = np.maximum(joint.lower - q, q - joint.upper)
    if excess.max() > margin:
        row = int(excess.argmax())
        return (
            f"{joint.name} is at {q[row]:.4g} {joint.unit} after {time[row]:g} s, far outside "
            f"its range of {joint.lower:.4g} to {joint.upper:.4g}"
        )
    speed = np.percentile(np.abs(np.diff(q) / np.diff(time)), 90)
    if speed > min(_FASTEST_SLIDE if joint.prismatic else _FASTEST_TURN, 10 * joint.speed_limit):
        return f"{joint.name} moves at {speed:.3g} {joint.unit}/s"
    return None
