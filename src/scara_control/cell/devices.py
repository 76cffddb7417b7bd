"""A cell's signals and conveyors, and what stands in for them in a simulation."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from experiment_io.text import printable
from experiment_io.yaml_document import Entry
from scara_control.description.units import AXES, FileUnits, bounded
from scara_control.model.kinematics import Vector

DEVICE_KEYS = ("inputs", "outputs", "conveyors", "simulation")
_TRUTHS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}
_Value = TypeVar("_Value")


class Input(NamedTuple):
    topic: str
    # A value that is older than this, in s, is stale.
    max_age: float = 1.0


class Conveyor(NamedTuple):
    """A belt that runs along the x axis of ``origin``, at ``speed`` or as its ``encoder`` says."""

    origin: Vector
    window: Vector
    camera: str
    speed: float | None
    encoder: str
    # The belt's travel for each unit of the encoder's position, in m.
    scale: float
    # Parts that are seen nearer to each other than this are one.
    spacing: float
    width: float


class SimulatedFeeder(NamedTuple):
    """Offers a part ``at`` a pose, and the next one ``refill`` seconds after it is taken."""

    at: Vector
    signal: str
    refill: float


class SimulatedBelt(NamedTuple):
    """Gets a part ``every`` so many seconds. ``speeds`` are times and speeds, joined by ramps."""

    every: float
    scatter: float
    turn: float
    speeds: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Simulation:
    # A part is a box of this size, whose pose is that of the middle of its top.
    part: Vector = (0.03, 0.02, 0.01)
    feeder: SimulatedFeeder | None = None
    belts: Mapping[str, SimulatedBelt] = field(default_factory=dict)
    # The output that closes the gripper, and the input of its sensor.
    closes: str = ""
    holding: str = ""
    # The input that is true while a good part is held.
    good: str = ""
    # The shares of picks that fail, and of parts that are bad.
    failed_picks: float = 0.0
    bad_parts: float = 0.0


@dataclass(frozen=True)
class Devices:
    """A signal that is not listed has the topic ``inputs/NAME`` or ``outputs/NAME``."""

    inputs: Mapping[str, Input] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=dict)
    conveyors: Mapping[str, Conveyor] = field(default_factory=dict)
    simulation: Simulation | None = None

    def __or__(self, other: Devices) -> Devices:
        return Devices(
            {**self.inputs, **other.inputs},
            {**self.outputs, **other.outputs},
            {**self.conveyors, **other.conveyors},
            other.simulation or self.simulation,
        )


NO_DEVICES = Devices()


def signal_name(name: str, entry: Entry) -> str:
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,60}", name):
        rule = "a letter, and then letters, digits and single underscores"
        rule += ". Write decimals with a point, not a comma" * name.isdigit()
        raise entry.error(f"'{printable(name)}' cannot be a name here; it must be {rule}")
    return name


def truth(entry: Entry) -> bool:
    return entry.choice(_TRUTHS)


def read_devices(entries: Mapping[str, Entry], units: FileUnits) -> Devices:
    def each(key: str, read: Callable[[str, Entry], _Value]) -> dict[str, _Value]:
        named = entries[key].mapping(None) if key in entries else {}
        return {signal_name(name, entry): read(name, entry) for name, entry in named.items()}

    inputs, outputs = each("inputs", _input), each("outputs", lambda _, entry: _topic(entry))
    for name in inputs.keys() & outputs.keys():
        raise entries["outputs"].error(f"'{name}' is an input already")
    conveyors = each("conveyors", lambda name, entry: _conveyor(name, entry, units))
    simulation = (
        _simulation(entries["simulation"], conveyors, units) if "simulation" in entries else None
    )
    return Devices(inputs, outputs, conveyors, simulation)


def _topic(entry: Entry) -> str:
    entry = entry.mapping(["topic"], ["topic"])["topic"] if entry.is_mapping else entry
    if not re.fullmatch(r"(/?[A-Za-z](_?[A-Za-z0-9])*)(/[A-Za-z](_?[A-Za-z0-9])*)*", entry.text()):
        raise entry.error(f"'{printable(entry.text())}' is not the name of a topic")
    return entry.text()


def _input(name: str, entry: Entry) -> Input:
    fields = entry.mapping(("topic", "max_age")) if entry.is_mapping else {"topic": entry}
    source = Input(_topic(fields["topic"]) if "topic" in fields else f"inputs/{name}")
    if age := fields.get("max_age"):
        never = age.text().lower() == "forever"
        return source._replace(max_age=math.inf if never else bounded(age, age.positive()))
    return source


def _conveyor(name: str, entry: Entry, units: FileUnits) -> Conveyor:
    keys = ("origin", "window", "speed", "encoder", "scale", "camera", "spacing", "width")
    fields = entry.mapping(keys, ("origin", "window"))
    if ("speed" in fields) == ("encoder" in fields):
        raise entry.error(f"{name} needs a 'speed' or an 'encoder', and not both")
    if ("scale" in fields) != ("encoder" in fields):
        raise entry.error("an 'encoder' goes with a 'scale': the travel for each unit of position")
    fields["window"].numbers(2)
    window = tuple(units.si(item, "length") for item in fields["window"].items())
    if window[0] >= window[1]:
        raise fields["window"].error("window must be [from, to], along the belt from its origin")
    scale = units.si(fields["scale"], "length") if "scale" in fields else 1.0
    if not scale:
        raise fields["scale"].error("scale must not be 0")
    return Conveyor(
        units.offset(fields["origin"].mapping(AXES)),
        window,
        _topic(fields["camera"]) if "camera" in fields else f"parts/{name}",
        units.distance(fields["speed"]) if "speed" in fields else None,
        _topic(fields["encoder"]) if "encoder" in fields else "",
        scale,
        units.size(fields["spacing"]) if "spacing" in fields else 0.01,
        units.size(fields["width"]) if "width" in fields else math.inf,
    )


def _simulation(entry: Entry, conveyors: Mapping[str, Conveyor], units: FileUnits) -> Simulation:
    fields = entry.mapping(("part", "feeder", "gripper", "belts"))
    keys = ("output", "holding", "good", "failed_picks", "bad_parts")
    gripper = fields["gripper"].mapping(keys) if "gripper" in fields else {}
    names = (signal_name(gripper[k].text(), gripper[k]) if k in gripper else "" for k in keys[:3])
    closes, holding, good = names
    failed, bad = (gripper[key].non_negative() if key in gripper else 0.0 for key in keys[3:])
    if max(failed, bad) > 1:
        raise fields["gripper"].error("failed_picks and bad_parts are shares, from 0 to 1")
    part, feeder, belts = Simulation.part, None, {}
    if "part" in fields:
        fields["part"].numbers(3)
        part = tuple(map(units.size, fields["part"].items()))
    if "feeder" in fields:
        stated = fields["feeder"].mapping(("at", "input", "refill"), ("at", "input"))
        feeder = SimulatedFeeder(
            units.offset(stated["at"].mapping(AXES)),
            signal_name(stated["input"].text(), stated["input"]),
            stated["refill"].non_negative() if "refill" in stated else 0.5,
        )
    for name, belt in fields["belts"].mapping(conveyors).items() if "belts" in fields else ():
        belts[name] = _simulated_belt(belt, conveyors[name], units)
    return Simulation(part, feeder, belts, closes, holding, good, failed, bad)


def _simulated_belt(entry: Entry, conveyor: Conveyor, units: FileUnits) -> SimulatedBelt:
    needed = ["every", *["speeds"] * (conveyor.speed is None)]
    fields = entry.mapping((*needed, "scatter", "turn"), needed)
    speeds = [] if conveyor.speed is None else [(0.0, conveyor.speed)]
    for pair in fields["speeds"].items() if "speeds" in fields else ():
        time = pair.numbers(2)[0]
        if time <= speeds[-1][0] if speeds else time != 0:
            raise pair.error("speeds are pairs [time, speed], at times that rise from 0")
        speeds.append((time, units.distance(pair.items()[1])))
    if not speeds:
        raise entry.error("speeds needs a pair [time, speed]")
    return SimulatedBelt(
        bounded(fields["every"], fields["every"].positive(), 0.01),
        units.distance(fields["scatter"]) if "scatter" in fields else 0.0,
        units.angle(fields["turn"]) if "turn" in fields else 0.0,
        tuple(speeds),
    )
