"""The controller's entry on the ``status`` topic, where anyone may publish anything."""

from collections.abc import Mapping

from experiment_io.errors import InputError
from plant_ros.status import FAULT, Status
from scara_control.execution.link import ControllerStatus
from scara_control.execution.states import MOVING, READY, STOPPED, STOPPING, WAITING
from scara_control.ros.wire import loads


def read_controller_status(status: Status) -> ControllerStatus | None:
    """Return None for any status but a well-formed one of the controller."""
    values = status.values
    if status.node != "controller" or status.state not in (
        WAITING,
        READY,
        MOVING,
        STOPPING,
        STOPPED,
    ):
        return None
    try:
        return ControllerStatus(
            status.state,
            values["driver"],
            loads.from_text(values["load"]),
            values.get(FAULT, ""),
            values.get("waiting_for", "the controller is starting"),
            motion_of(values),
            float(values["splice_time"]) if values.get("splice_time") else None,
            int(values.get("start_ns") or 0),
            int(values.get("ticks") or 0),
            float(values.get("path_time") or 0),
            int(values.get("events_done") or 0),
        )
    except (KeyError, ValueError, InputError):
        return None


def motion_of(values: Mapping[str, str]) -> int | None:
    motion = values.get("motion", "")
    return int(motion) if motion.isdecimal() else None
