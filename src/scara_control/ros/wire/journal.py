"""The ``journal`` topic: what a program that reacts has done. Each value is written as JSON."""

import json

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from scara_control.execution.journal import Entry

TOPIC = "journal"


def to_message(goal: str, entry: Entry) -> DiagnosticStatus:
    values = {"t": entry.time, **entry.values}
    pairs = [KeyValue(key=key, value=json.dumps(value)) for key, value in values.items()]
    return DiagnosticStatus(name=goal, message=entry.kind, values=pairs)


def from_message(message: DiagnosticStatus) -> Entry:
    values = {pair.key: json.loads(pair.value) for pair in message.values}
    return Entry(message.message, values.pop("t"), values)
