"""How the tool rings after each stop of a run, and how long it takes to settle."""

from typing import Any, NamedTuple

import numpy as np

from experiment_io.charts import Chart, Curve
from scara_control.model.kinematics import Array, tool_poses
from scara_control.reports.outcome import Outcome

SETTLED = 50e-6
"""The tool has settled once it stays this near to where it comes to rest, in m."""

_FEWEST_ROWS = 4
# It must be seen to stay there for this share of the stop, or for so many seconds. Otherwise it
# may only be swinging through.
_PROOF, _LONGEST_PROOF = 0.25, 0.2


class Stop(NamedTuple):
    """``time`` starts when the setpoints stop. ``distance`` is from where the tool ends up."""

    name: str
    time: Array
    distance: Array
    # The farthest that it swings once the servo's lag has passed, in m. Where the log has both
    # the links and the motors, it is the springs' share alone, without the servo's own error.
    ringing: float
    # In s from the stop, or None if the next move or the end of the log came first.
    settling_time: float | None


def find_stops(outcome: Outcome) -> list[Stop]:
    """Return the stops that last long enough to show anything."""
    schedule, time = outcome.schedule, outcome.joints.time
    lag = max(outcome.log.lag or 0.0, 0.0) if outcome.log else 0.0
    moves = [(index, move) for index, move in enumerate(schedule.segments) if move.moves]
    until = [*(move.start for _, move in moves[1:]), np.inf]
    if new_targets := outcome.log and outcome.log.figures.get("new_targets_s"):
        until[-1] = new_targets[0]
    stops, tool = [], outcome.tracking.pose[:, :3]
    swing = tool - _tool_by_motors(outcome)
    for (index, move), end in zip(moves, until, strict=False):
        first, arrived, last = np.searchsorted(time, (move.end, move.end + lag, end + lag))
        if index >= schedule.completed or last - arrived < _FEWEST_ROWS:
            continue
        distance = _from_rest(tool[first:last])
        row = np.flatnonzero(distance > SETTLED).max(initial=-1) + 1
        stays = time[last - 1] - time[min(first + row, last - 1)]
        has_settled = stays >= min(_PROOF * (time[last - 1] - time[first]), _LONGEST_PROOF)
        settling = (
            max(float(time[first + row] - move.end), 0.0) * bool(row) if has_settled else None
        )
        ringing = float(_from_rest(swing[arrived:last]).max())
        stops.append(Stop(move.target.name, time[first:last], distance, ringing, settling))
    return stops


def _tool_by_motors(outcome: Outcome) -> Array | float:
    robot, columns = outcome.experiment.plant_robot, outcome.log.columns if outcome.log else {}
    names = [f"q_meas.{name}" for name in robot.role_names]
    if not robot.elastic_roles or names[0] not in columns:
        return 0.0
    return tool_poses(robot.geometry, np.column_stack([columns[name] for name in names]))[:, :3]


def _from_rest(points: Array) -> Array:
    late = points[len(points) // 2 :]
    rest = np.average(late, axis=0, weights=np.hanning(len(late) + 2)[1:-1])
    return np.asarray(np.linalg.norm(points - rest, axis=1))


def summarise_stops(stops: list[Stop]) -> list[dict[str, Any]]:
    return [
        {
            "name": stop.name,
            "t": float(stop.time[0]),
            "watched_s": round(float(stop.time[-1] - stop.time[0]), 9),
            "ringing_m": stop.ringing,
            "settling_s": None if stop.settling_time is None else round(stop.settling_time, 9),
        }
        for stop in stops
    ]


def settling_text(stop: dict[str, Any]) -> str:
    if stop["settling_s"] is None:
        return f"not within the stop's {stop['watched_s']:.3g} s"
    return f"after {stop['settling_s']:.3g} s" if stop["settling_s"] else "at once"


def settling_chart(stops: list[Stop]) -> Chart:
    time = np.concatenate([np.append(stop.time, stop.time[-1]) for stop in stops])
    distance = np.concatenate([np.append(stop.distance, np.nan) for stop in stops])
    curve = Curve("", time, np.maximum(distance * 1e6, 1.0))
    return Chart("distance from rest (µm)", [curve], limits=[SETTLED * 1e6], log_floor=1.0)
