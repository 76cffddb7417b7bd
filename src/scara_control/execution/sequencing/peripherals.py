"""The signals and belts around the arm, as they are known to the sequencer."""

import difflib
from collections.abc import Callable, Iterable

from experiment_io.errors import InputError
from scara_control.cell.cell_file import devices_in_force
from scara_control.cell.devices import NO_DEVICES, Devices, Input
from scara_control.execution.journal import Entry
from scara_control.execution.sequencing.belt import Belt
from scara_control.model.load import Outputs
from scara_control.programs.logic import Condition
from scara_control.programs.program import Program


class Peripherals:
    """Is told what the devices say. ``now`` returns the arm's time, in s, as its states have it.

    Each of the ``listeners`` gets every entry of the journal.
    """

    def __init__(self, now: Callable[[], float]) -> None:
        self.now, self.devices = now, NO_DEVICES
        self.outputs: dict[str, bool] = {}
        self.belts: dict[str, Belt] = {}
        self.listeners: list[Callable[[Entry], None]] = []
        self._readings: dict[str, tuple[bool, float]] = {}

    def connect(self, devices: Devices) -> None:
        """Use these too, from now on. What is known of those that stay the same is kept."""
        old, self.devices = self.devices, self.devices | devices
        for name, source in devices.inputs.items():
            if name in old.inputs and source.topic != old.inputs[name].topic:
                self._readings.pop(name, None)
        for name, conveyor in devices.conveyors.items():
            if conveyor != old.conveyors.get(name):
                self.belts[name] = Belt(conveyor, self.now())

    def forget_belts(self, names: Iterable[str]) -> None:
        self.belts |= {name: Belt(self.devices.conveyors[name], self.now()) for name in names}

    def read(self, name: str) -> bool | None:
        """Return an input or output, or None if it is stale or has never had a value."""
        if name in self.outputs and name not in self.devices.inputs:
            return self.outputs[name]
        if name not in self._readings:
            return None
        value, time = self._readings[name]
        source = self.devices.inputs.get(name, Input(""))
        return value if self.now() - time <= source.max_age else None

    def holds(self, condition: Condition) -> bool | None:
        value = self.read(condition.name)
        return None if value is None else value == condition.value

    def describe_silence(self, name: str) -> str:
        if name not in self._readings:
            return f"the input '{name}' has no value"
        return f"the input '{name}' is stale, at {self.now() - self._readings[name][1]:.3g} s old"

    def set_input(self, name: str, value: bool) -> None:
        self._readings[name] = value, self.now()

    def set_outputs(self, outputs: Outputs) -> None:
        """The measured arm has come to the point at which these are due."""
        self.outputs |= outputs

    def record(self, kind: str, time: float, **values: object) -> None:
        for listener in self.listeners:
            listener(Entry(kind, time, values))


def devices_for(program: Program, cell: str | None) -> Devices:
    """Return the devices of both cells, and the program's other signals on default topics."""
    listed = devices_in_force(cell, program.devices)
    changes = [event.outputs for step in program.steps for event in step.events]
    changes += [trigger.outputs for step in program.steps for trigger in step.triggers]
    written = {name for change in changes for name, _ in change} | listed.outputs.keys()
    conditions = (step.instruction.condition for step in program.steps if step.instruction)
    read = {each.name for each in conditions if each.name and not each.comparison} - written
    _check_spelling(program, read | written, listed)
    inputs = {name: Input(f"inputs/{name}") for name in read}
    return Devices(inputs, {name: f"outputs/{name}" for name in written}) | listed


def _check_spelling(program: Program, used: set[str], listed: Devices) -> None:
    """A misspelt name would get a default topic, to which no device listens."""
    known = listed.inputs.keys() | listed.outputs.keys()
    spellings = {name.lower(): name for name in known}
    for name in sorted(used - known):
        if (other := spellings.setdefault(name.lower(), name)) != name:
            cause = f"the signals '{name}' and '{other}' differ only in case; spell them alike"
            raise InputError(program.source, cause)
        if near := difflib.get_close_matches(name, known, n=1, cutoff=0.8):
            hint = f"did you mean '{near[0]}'? If not, list it too"
            cause = f"the cell has no signal '{name}'; {hint}"
            raise InputError(program.source, cause)
