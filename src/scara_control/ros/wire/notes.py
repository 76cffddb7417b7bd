"""Events and loads as the JSON text that rides in a trajectory message (docs/programs.md).

They are in the motion's own messages, so they can neither be lost nor overtake it.
"""

import json
import math
from collections.abc import Sequence
from typing import Any

from experiment_io.errors import InputError
from scara_control.model.load import Event, Load


def is_note(text: str) -> bool:
    return text.startswith("{")


def write_note(events: Sequence[Event], load: Load | None = None) -> str:
    """Return the note, or no text if there is nothing to say."""
    note = {key: value for key, value in (("events", events), ("load", load)) if value}
    return json.dumps(note, default=_stated, separators=(",", ":")) if note else ""


def read_note(text: str, topic: str) -> tuple[tuple[Event, ...], Load | None]:
    if not is_note(text):
        return (), None
    try:
        note = json.loads(text)
        return tuple(map(_event, note.get("events", ()))), _load(note.get("load"))
    except (
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise InputError(topic, f"its events cannot be read: {error!r}") from None


def _stated(value: Event | Load) -> dict[str, Any]:
    return {key: field for key, field in vars(value).items() if field is not None}


def _event(fields: dict[str, Any]) -> Event:
    gripper = fields.get("gripper")
    return Event(
        _number(fields["time"]),
        None if gripper is None else str(gripper),
        _load(fields.get("load")),
        _load(fields.get("assumed")),
    )


def _load(fields: dict[str, Any] | None) -> Load | None:
    if fields is None:
        return None
    centre = None
    if "centre" in fields:
        x, y = fields["centre"]
        centre = _number(x, -math.inf), _number(y, -math.inf)
    return Load(_number(fields["mass"]), centre, _number(fields.get("inertia", 0.0)))


def _number(value: float, least: float = 0.0) -> float:
    if not (math.isfinite(value) and value >= least):
        raise ValueError(f"{value} is out of range")
    return float(value)
