"""The ``motion_events`` topic: what is to happen along the motion that has the same stamp.

Messages of different topics may overtake each other. So a sender closes its events with an empty
message, waits until the receivers' statuses show their `receipt`, and only then sends the motion.
"""

import math
from collections.abc import Callable, Iterator, Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos
from plant_ros.stamps import set_stamp, to_nanoseconds
from plant_ros.status import StatusPublisher
from scara_control.model.load import Event, Outputs
from scara_control.ros.wire import loads

TOPIC, RECEIPT = "motion_events", "events"

# Reading more at once would make the controller late.
_EVENTS_PER_MESSAGE = 10
_OUTPUT = "set."


def receipt(motion: int, events: Sequence[Event]) -> str:
    """A splice has the stamp of its motion, so the times tell the two series apart."""
    return f"{len(events)} of {motion} from {events[0].time!r} s"


def done_message(motion: int, count: int, event: Event) -> DiagnosticStatus:
    message = _entry(event)
    message.name, message.message = str(motion), str(count)
    return message


def read_done(message: DiagnosticStatus) -> tuple[int, int, Outputs] | None:
    """Return the motion, the count of its events so far and the last one's outputs."""
    try:
        return int(message.name), int(message.message), _event(message).outputs
    except (ValueError, InputError):
        return None


def messages(motion: int, events: Sequence[Event]) -> Iterator[DiagnosticArray]:
    for first in (*range(0, len(events), _EVENTS_PER_MESSAGE), len(events)):
        message = DiagnosticArray(status=list(map(_entry, events[first:][:_EVENTS_PER_MESSAGE])))
        set_stamp(message.header.stamp, motion)
        yield message


class EventInbox:
    """Keeps the newest complete series. ``prepare`` sees each event as it comes."""

    def __init__(
        self, node: Node, status: StatusPublisher | None, prepare: Callable[[Event], object] = id
    ) -> None:
        self._status, self._prepare = status, prepare
        self._motion, self._is_closed, self._is_refused = 0, True, False
        self._events: list[Event] = []
        node.create_subscription(DiagnosticArray, TOPIC, self._on_message, qos.QUEUE)

    def take(self, motion: int) -> tuple[Event, ...]:
        """Return and forget the events that came for ``motion``, if any did."""
        if motion == self._motion and self._is_refused:
            self._is_refused = False
            raise InputError(TOPIC, "the motion's events were refused")
        if motion != self._motion or not self._events:
            return ()
        if not self._is_closed:
            raise InputError(TOPIC, "a motion must come after all its events")
        events, self._events = tuple(self._events), []
        return events

    def discard(self) -> None:
        """Forget the events of a motion that was refused, so that no splice inherits them."""
        self._events = [] if self._is_closed else self._events

    def _on_message(self, message: DiagnosticArray) -> None:
        motion = to_nanoseconds(message.header.stamp)
        if motion != self._motion or self._is_closed:
            self._motion, self._events, self._is_refused = motion, [], False
        self._is_closed = not message.status
        try:
            for entry in () if self._is_refused else message.status:
                self._add(_event(entry))
        except ScaraControlError as error:
            self._events, self._is_refused = [], True
            if self._status:
                self._status.refuse(error, motion=motion)
        if self._is_closed and self._events and self._status:
            self._status.enter(self._status.state, **{RECEIPT: receipt(motion, self._events)})

    def _add(self, event: Event) -> None:
        if self._events and event.time < self._events[-1].time:
            raise InputError(TOPIC, "events must be in the order of their times")
        self._prepare(event)
        self._events.append(event)


def _entry(event: Event) -> DiagnosticStatus:
    values = {"t": repr(float(event.time)), "gripper": event.gripper}
    for key, load in (("load", event.load), ("assumed_load", event.assumed)):
        values[key] = None if load is None else loads.to_text(load)
    values |= {_OUTPUT + name: str(value).lower() for name, value in event.outputs}
    pairs = [KeyValue(key=key, value=value) for key, value in values.items() if value is not None]
    return DiagnosticStatus(name="event", values=pairs)


def _event(entry: DiagnosticStatus) -> Event:
    values = {pair.key: pair.value for pair in entry.values}
    try:
        time = float(values.get("t", ""))
    except ValueError:
        time = math.nan
    if not 0 <= time < math.inf:
        raise InputError(TOPIC, "each event needs a 't' of at least 0")
    load, assumed = (
        loads.from_text(values[key]) if key in values else None for key in ("load", "assumed_load")
    )
    outputs = tuple(
        (key.removeprefix(_OUTPUT), value == "true")
        for key, value in values.items()
        if key.startswith(_OUTPUT)
    )
    return Event(time, values.get("gripper"), load, assumed, outputs)
