"""Pallets: a grid from its first cell and a pitch, or from three taught corners."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from experiment_io.yaml_document import Entry
from scara_control.description.units import FileUnits
from scara_control.model.kinematics import Vector
from scara_control.programs.steps import Target
from scara_control.programs.values import Fields, whole_number

# Whether each order runs along the columns first, and whether every other line runs backwards.
_ORDERS = {
    "rows": (False, False),
    "columns": (True, False),
    "snake-rows": (False, True),
    "snake-columns": (True, True),
}
# Corners that are taught worse than this, in degrees, are more likely the wrong ones.
_MOST_SKEW, _MOST_TILT = 30.0, 10.0


@dataclasses.dataclass(frozen=True)
class Pallet:
    """``steps`` lead from a cell to the next one in its row, its column and its stack."""

    name: str
    first: Target
    counts: tuple[int, ...]
    steps: tuple[Vector, ...]
    order: tuple[bool, bool]

    def __len__(self) -> int:
        return math.prod(self.counts)

    def cell(self, index: int) -> Target:
        by_columns, snakes = self.order
        layer, rest = divmod(index, self.counts[0] * self.counts[1])
        line, along = divmod(rest, self.counts[by_columns])
        if snakes and line % 2:
            along = self.counts[by_columns] - 1 - along
        numbers = (line, along, layer) if by_columns else (along, line, layer)
        offset = np.dot(numbers, self.steps).tolist()
        return self.first.moved((*offset, 0.0), f"{self.name} {index + 1}")


def read_pallet(
    name: str, entry: Entry, units: FileUnits, target: Callable[[Entry], Target]
) -> Pallet:
    taught = "corners" in entry.mapping(None)
    keys = ("corners", "counts") if taught else ("first", "counts", "pitch")
    fields = entry.mapping((*keys, "order", *["layer_pitch"] * taught), keys)
    stated = fields["counts"].items()
    if not 1 <= len(stated) <= 3:
        raise fields["counts"].error("counts must list the cells along x, y and z")
    counts = (*map(whole_number, stated), 1, 1)[:3]
    if taught:
        corners = [_fixed(item, target(item)) for item in fields["corners"].items()]
        first, steps = _from_corners(fields, corners, counts, units)
    else:
        fields["pitch"].numbers(len(stated))
        pitch = [units.si(item, "length") for item in fields["pitch"].items()]
        first, steps = _fixed(fields["first"], target(fields["first"])), np.diag([*pitch, 0, 0][:3])
    order = fields["order"].choice(_ORDERS) if "order" in fields else _ORDERS["rows"]
    return Pallet(name, first, counts, tuple(map(tuple, steps.tolist())), order)


def _fixed(entry: Entry, point: Target) -> Target:
    if point.joints or None in point.pose[:3] or point.frame is None:
        raise entry.error(f"{entry.name} needs x, y and z, in a frame that does not move")
    return point


def _from_corners(
    fields: Fields, corners: list[Target], counts: tuple[int, ...], units: FileUnits
) -> tuple[Target, np.ndarray]:
    entry = fields["corners"]
    if len(corners) != 3 or len({corner.frame for corner in corners}) > 1:
        which = "the first cell, the last of its row and the last of its column"
        raise entry.error(f"corners must be three points in one frame: {which}")
    if min(counts[:2]) < 2:
        raise fields["counts"].error("with corners, a row and a column need 2 cells or more")
    if (counts[2] > 1) != ("layer_pitch" in fields):
        raise fields["counts"].error("a third count and 'layer_pitch' go together")
    points = np.array([np.add(corner.pose[:3], corner.by[:3]) for corner in corners])  # type: ignore[arg-type]
    row, column = sides = points[1:] - points[0]
    normal = np.cross(row, column)
    area = float(np.linalg.norm(normal))
    skew = math.degrees(math.atan2(abs(row @ column), area)) if area > 1e-12 else 90.0
    if skew > _MOST_SKEW:
        cause = f"the row and the column are {skew:.0f}° from square, and may be {_MOST_SKEW:g}°"
        raise entry.error(f"{cause}; the first corner must be the one between the other two")
    if (tilt := math.degrees(math.acos(min(abs(normal[2]) / area, 1.0)))) > _MOST_TILT:
        raise entry.error(f"the corners tilt the pallet by {tilt:.0f}°, and may by {_MOST_TILT:g}°")
    height = units.si(fields["layer_pitch"], "length") if counts[2] > 1 else 0.0
    up = normal / math.copysign(area, normal[2])
    return corners[0], np.vstack([sides / (np.array(counts[:2])[:, None] - 1), height * up])
