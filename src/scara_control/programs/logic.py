"""Conditions and outputs, and the instructions by which a program decides (docs/signals.md)."""

import operator
import re
from collections.abc import Mapping
from typing import NamedTuple

from experiment_io.text import printable
from experiment_io.yaml_document import Entry
from scara_control.cell.devices import signal_name, truth
from scara_control.description.units import FileUnits
from scara_control.model.load import Outputs

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}


class Condition(NamedTuple):
    """A signal that must have the ``value``, or with a ``comparison`` a counter."""

    name: str
    value: int = True
    comparison: str = ""

    def holds_for(self, counters: Mapping[str, int]) -> bool:
        return bool(_COMPARISONS[self.comparison](counters.get(self.name, 0), self.value))

    def __str__(self) -> str:
        if self.comparison:
            return f"{self.name} {self.comparison} {self.value}"
        return self.name if self.value else f"not {self.name}"


class Instruction(NamedTuple):
    """What a step does in place of a move. Unless it says otherwise, the next step follows.

    ====== =================================================================================
    label  Nothing; other instructions may lead here.
    goto   Go on at ``otherwise``.
    if     Go on at ``otherwise`` unless the ``condition`` holds. A ``while`` is the same.
    wait   Wait for the ``condition``. After the ``timeout``, go on at ``otherwise``.
    until  End the next move at the ``condition``, and call that point ``name``. If it does
           not come, go on at ``otherwise``.
    track  Make the moves before ``otherwise`` on the next part of the conveyor ``name``.
           After the ``timeout``, go on at ``otherwise``.
    count  Add 1 to the counter ``name``.
    reset  Set it to 0.
    fail   End with the fault ``name``. A recovery goes on at ``otherwise``.
    ====== =================================================================================
    """

    condition: Condition = Condition("")
    otherwise: int = 0
    name: str = ""
    timeout: float = float("inf")


class Trigger(NamedTuple):
    """Outputs that are set in mid-move, a ``distance`` plus a ``share`` from its start or end."""

    outputs: Outputs
    distance: float
    share: float
    from_end: bool


def read_condition(entry: Entry) -> Condition:
    text = "" if entry.is_list or entry.is_mapping else entry.text().strip()
    if found := re.fullmatch(rf"(\w+)\s*({'|'.join(_COMPARISONS)})\s*([0-9]{{1,9}})", text):
        return Condition(signal_name(found[1], entry), int(found[3]), found[2])
    if found := re.fullmatch(r"(?i:(not)\s+)?(\S+)", text):
        if found[2].lower() in ("true", "false"):
            raise entry.error("a loop without an end is written 'repeat: forever'")
        return Condition(signal_name(found[2], entry), not found[1])
    forms = "a signal, as in 'holding' or 'not holding', or a counter, as in 'rejects < 3'"
    raise entry.error(f"{entry.name} must name {forms}" + f", not '{printable(text)}'" * bool(text))


def read_outputs(entry: Entry, units: FileUnits) -> tuple[Outputs, tuple[Trigger, ...]]:
    """Return what a ``set`` does at the end of its move, and what on the way."""
    at_end: list[tuple[str, bool]] = []
    triggers = []
    for item in entry.one_or_more():
        if not item.is_mapping:
            raise item.error("set needs outputs with their values, as in {vacuum: true}")
        fields = dict(item.mapping(None))
        when = [fields.pop(key) for key in ("after", "before") if key in fields]
        outputs = tuple((signal_name(name, value), truth(value)) for name, value in fields.items())
        if not outputs or len(when) > 1:
            raise item.error("set needs an output, and takes 'after' or 'before' but not both")
        if not when:
            at_end += outputs
        elif share := re.fullmatch(r"([0-9]+\.?[0-9]*)\s*%", when[0].text()):
            if float(share[1]) > 100:
                raise when[0].error(f"{when[0].name} cannot be more than 100% of the move")
            triggers.append(Trigger(outputs, 0.0, float(share[1]) / 100, when[0].name == "before"))
        else:
            triggers.append(Trigger(outputs, units.distance(when[0]), 0, when[0].name == "before"))
    return tuple(at_end), tuple(triggers)
