"""The shoe, the stake and the place of the start, as a scene file gives them."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from experiment_io.settings import read_settings, setting
from experiment_io.shipped import shipped
from experiment_io.text import user_path
from experiment_io.yaml_document import Entry, read_yaml
from horseshoe_sim.model import polygon
from horseshoe_sim.model.polygon import Points

SCENE_FORMAT = 1

_MOST_CORNERS = 200
# In m. Within these, rounding stays far below the tolerances of the contacts.
_FINEST, _WIDEST, _FARTHEST = 1e-5, 10.0, 100.0


@dataclass(frozen=True)
class Plate:
    thickness: float = setting(0.013, "The shoe's thickness, in m", minimum=1e-4, maximum=1)
    density: float = setting(7850.0, "The shoe's density, in kg/m³", minimum=1, maximum=1e5)


@dataclass(frozen=True, eq=False)
class Scene:
    """Both polygons run anticlockwise. ``outline`` is around the shoe's centre of mass."""

    source: str
    outline: Points
    plate: Plate
    stake: Points
    start: complex

    @property
    def fingerprint(self) -> str:
        """A short text that tells scenes apart."""
        plate = [self.start, self.plate.thickness, self.plate.density]
        numbers = np.concatenate([self.outline, self.stake, plate]).round(9) + 0
        return f"{zlib.crc32(numbers.tobytes()):08x}"

    @cached_property
    def mass(self) -> float:
        return self.plate.thickness * self.plate.density * polygon.area(self.outline)

    @cached_property
    def inertia(self) -> float:
        return self.plate.thickness * self.plate.density * polygon.polar_moment(self.outline)

    @cached_property
    def radius(self) -> float:
        return float(abs(self.outline).max())

    @cached_property
    def bay(self) -> Points | None:
        """The inside of the shoe, from tip to tip. A convex shoe has none."""
        return polygon.largest_bay(self.outline)

    @cached_property
    def hull(self) -> Points:
        return self.outline[polygon.hull(self.outline)]


def load_scene(file: str | Path | None = None) -> Scene:
    """Read config/horseshoe.yaml, and lay ``file`` over it."""
    paths = [shipped("config/horseshoe.yaml"), *([user_path(file)] if file else [])]
    entries: dict[str, Entry] = {}
    plate = Plate()
    for path in paths:
        entries |= read_yaml(path).versioned(
            SCENE_FORMAT, ("outline", "plate", "stake", "start"), required=()
        )
        plate = read_settings(plate, entries["plate"])
    outline = _read_polygon(entries["outline"])
    return Scene(
        source=str(paths[-1]),
        outline=outline - polygon.centroid(outline),
        plate=plate,
        stake=_read_polygon(entries["stake"]),
        start=_read_point(entries["start"]),
    )


def _read_point(entry: Entry) -> complex:
    items = entry.items()
    if len(items) != 2:
        cause = f"must be [x, y] with decimal points, but has {len(items)} numbers"
        raise entry.error(f"{entry.name} {cause}")
    x, y = (item.number() for item in items)
    if max(abs(x), abs(y)) > _FARTHEST:
        raise entry.error(f"{entry.name} is over {_FARTHEST:g} m away; lengths are in metres")
    return complex(x, y)


def _read_polygon(entry: Entry) -> Points:
    items = entry.items()
    corners = [_read_point(item) for item in items]
    # Drawing programs close a polygon by repeating its first corner.
    if len(corners) > 1 and corners[0] == corners[-1]:
        corners.pop()
    size = len(corners)
    if not 3 <= size <= _MOST_CORNERS:
        raise entry.error(f"{entry.name} needs from 3 to {_MOST_CORNERS} corners, but has {size}")
    points = np.array(corners)
    if abs(points - points[:, None]).max() > _WIDEST:
        raise entry.error(f"{entry.name} is over {_WIDEST:g} m across; lengths are in metres")

    def edge(index: int) -> str:
        return f"the edge from corner {index + 1} to {(index + 1) % size + 1}"

    for index in np.flatnonzero(abs(np.diff(points, append=points[0])) < _FINEST).tolist():
        raise items[index].error(f"in {entry.name}, {edge(index)} has no length")
    for first, second in np.argwhere(polygon.crossings(points, points)):
        cause = f"{edge(first)} crosses {edge(second)}"
        raise items[first].error(f"{entry.name} crosses itself: {cause}")
    for corner, index in np.argwhere(polygon.corner_distances(points, points) < _FINEST):
        if corner not in (index, (index + 1) % size):
            cause = f"corner {corner + 1} lies on {edge(index)}"
            raise items[corner].error(f"{entry.name} crosses or touches itself: {cause}")
    return points if polygon.area(points) > 0 else points[::-1]
