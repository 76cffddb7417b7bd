"""Lengths and angles in a YAML file that may state its ``units``."""

from collections.abc import Mapping

from experiment_io.yaml_document import Entry
from scara_control.model.kinematics import Vector
from scara_control.model.units import SCALES, ProgramUnits

AXES = ("x", "y", "z", "yaw")
LARGEST = 1e6

# No wrist turns this many radians without being told that they are radians.
_LIKELY_DEGREES = 20.0


def most_radians(length_scale: float = 1.0) -> float:
    """Return the largest angle that needs no unit. Whoever writes mm most likely writes degrees."""
    return _LIKELY_DEGREES if length_scale == 1 else 0.0


def bounded(entry: Entry, value: float, least: float = -LARGEST) -> float:
    if not least <= value <= LARGEST:
        raise entry.error(f"{entry.name} is too {'small' if abs(value) < 1 else 'large'}")
    return value


class FileUnits:
    """``scales`` has the factor of each unit that ``entry`` states, by quantity."""

    def __init__(self, entry: Entry | None = None) -> None:
        stated = entry.mapping(("length", "angle")) if entry else {}
        self.scales = {key: unit.choice(SCALES[key], "unit") for key, unit in stated.items()}
        self.named = ProgramUnits.of(self.scales.get("length", 1.0), self.scales.get("angle", 1.0))

    def si(self, entry: Entry, quantity: str) -> float:
        return bounded(entry, entry.number() / self.scales.get(quantity, 1.0))

    def distance(self, entry: Entry) -> float:
        entry.non_negative()
        return self.si(entry, "length")

    def size(self, entry: Entry) -> float:
        entry.positive()
        return bounded(entry, self.si(entry, "length"), 1 / LARGEST)

    def angle(self, entry: Entry) -> float:
        value = self.si(entry, "angle")
        if "angle" not in self.scales and abs(value) > most_radians(self.scales.get("length", 1)):
            raise entry.error(
                f"is {value:g} in degrees? State the unit, deg or rad: 'units: {{angle: deg}}'"
            )
        return value

    def pose(self, fields: Mapping[str, Entry]) -> tuple[float | None, ...]:
        """Return x, y, z and yaw, with None for those that ``fields`` lack."""
        place = (self.si(fields[axis], "length") if axis in fields else None for axis in "xyz")
        return (*place, self.angle(fields["yaw"]) if "yaw" in fields else None)

    def offset(self, fields: Mapping[str, Entry]) -> Vector:
        return tuple(value or 0.0 for value in self.pose(fields))
