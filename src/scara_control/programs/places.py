"""The places in a YAML program: points, frames and pallets."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Sequence

from experiment_io.text import printable
from experiment_io.yaml_document import Entry
from scara_control.description.units import AXES, FileUnits
from scara_control.model.kinematics import ELBOW_SIDES, REST, Vector
from scara_control.programs.includes import Included
from scara_control.programs.pallets import Pallet, read_pallet
from scara_control.programs.steps import UNSTATED, JointValue, Target
from scara_control.programs.values import Fields, whole_number

PLACE_KEYS = ("frames", "include", "points", "pallets")
# Each form of a target is known by its first key, and takes the others.
_FORMS = (("joints",), ("point", "by"), ("pallet", "index", "by"), (*AXES, "by", "frame", "elbow"))
_TARGET_KEYS = tuple(dict.fromkeys(itertools.chain(("name",), *_FORMS)))
_DEEPEST = 32


class Places:
    def __init__(
        self, entries: Fields, units: FileUnits, included: Sequence[Included] = ()
    ) -> None:
        self._units = units
        self.frames: dict[str, Vector | None] = {"base": REST, "tool": None}
        self.points: dict[str, Target] = {}
        self.pallets: dict[str, Pallet] = {}

        for file in included:
            self._include(file)
        for name, entry in named_entries(entries, "frames", *self.frames):
            self.frames[name] = units.offset(entry.mapping(AXES))
        # Points and pallets may build on each other, in any order.
        taken = ("here", *self.points, *self.pallets)
        points = dict(named_entries(entries, "points", *taken))
        self._pallet_entries = dict(named_entries(entries, "pallets", *taken, *points))
        self._entries = points | self._pallet_entries
        self._being_read: list[str] = []
        for name in self._entries:
            self._read(name)

    def target(self, entry: Entry) -> Target:
        """Read a point's name, a list of coordinates, or a mapping."""
        if entry.is_list:
            entry.refuse_decimal_commas()
            items = entry.items()
            if len(items) not in (3, 4):
                raise entry.error(f"{entry.name} must be [x, y, z] or [x, y, z, yaw]")
            return Target(pose=self._units.pose(dict(zip(AXES, items, strict=False))))
        if not entry.is_mapping:
            return self._point(entry)
        fields = entry.mapping(_TARGET_KEYS)
        name = printable(fields.pop("name").text()) if "name" in fields else ""
        form = next((form for form in _FORMS if form[0] in fields), _FORMS[-1])
        if odd := [key for key in fields if key not in form]:
            other = form[0] if form[0] in fields else "coordinates"
            raise fields[odd[0]].error(f"'{odd[0]}' does not go with {other}")
        if not fields.keys() - {"frame", "elbow"}:
            raise entry.error(f"{entry.name} needs coordinates, 'by', 'point' or 'joints'")
        if "joints" in fields:
            return Target(name, joints=self._joints(fields["joints"]))
        if "point" in fields:
            base = self._point(fields["point"])
        elif "pallet" in fields:
            self._read(fields["pallet"].text())
            pallet = fields["pallet"].choice(self.pallets)
            index = entry.mapping(_TARGET_KEYS, ["index"])["index"]
            base = pallet.cell(whole_number(index, len(pallet)) - 1)
        else:
            frame = fields["frame"].choice(self.frames) if "frame" in fields else REST
            elbow = fields["elbow"].choice(ELBOW_SIDES) if "elbow" in fields else None
            base = Target(pose=self._units.pose(fields), frame=frame, elbow=elbow)
        if "by" not in fields:
            return dataclasses.replace(base, name=name or base.name)
        if base.joints:
            raise fields["by"].error(f"{base.name} is given by joints, so it cannot be offset")
        by = fields["by"].mapping(AXES)
        if "yaw" in by:
            base = dataclasses.replace(base, by_yaw=True)
        return base.moved(self._units.offset(by), name or (base.name and f"near {base.name}"))

    def _include(self, file: Included) -> None:
        theirs = Places(file.sections, file.units)
        frames = [name for name in theirs.frames if name not in ("base", "tool")]
        names = [*theirs.points, *theirs.pallets, *(point.name for point in file.points)]
        for name, count in Counter([*self.points, *self.pallets, *names]).items():
            if count > 1:
                raise file.entry.error(f"the point '{printable(name)}' is included twice")
        for name in self.frames.keys() & frames:
            raise file.entry.error(f"the frame '{printable(name)}' is included twice")
        self.frames |= theirs.frames
        self.points |= theirs.points | {point.name: point for point in file.points}
        self.pallets |= theirs.pallets

    def _read(self, word: str) -> None:
        """Read the point or pallet that ``word`` names, unless that is done."""
        if word in self.points or word in self.pallets:
            return
        alike = (name for name in self._entries if name.lower() == word.lower())
        name = word if word in self._entries else next(alike, None)
        if name is None or name in self.points or name in self.pallets:
            return
        entry, label = self._entries[name], printable(name)
        if name in self._being_read:
            raise entry.error(f"{label} is defined in terms of itself")
        if len(self._being_read) > _DEEPEST:
            raise entry.error(f"define {label} above the points that build on it")
        self._being_read.append(name)
        if name in self._pallet_entries:
            self.pallets[name] = read_pallet(label, entry, self._units, self.target)
        else:
            self.points[name] = dataclasses.replace(self.target(entry), name=label)
        self._being_read.pop()

    def _point(self, entry: Entry) -> Target:
        name = entry.text()
        self._read(name)
        if name in self.pallets and name not in self.points:
            raise entry.error(
                f"{printable(name)} is a pallet; use it inside 'for_each', or name one of its "
                "cells with {pallet: NAME, index: 1}"
            )
        # For a misspelt name, those that are not read yet are suggested too.
        if name not in self.points:
            entry.choice({**self.points, **self._entries}, "point")
        return entry.choice(self.points, "point")

    def _joints(self, entry: Entry) -> tuple[JointValue, ...]:
        items: list[tuple[str | int, Entry]] = [
            *(entry.mapping(None).items() if entry.is_mapping else enumerate(entry.items()))
        ]
        if not items:
            raise entry.error("joints needs values, as a list from base to tool or by name")
        units = self._units
        if units.scales.get("length", 1) != 1 and "angle" not in units.scales:
            raise entry.error("state the unit of angles too, deg or rad: 'units: {angle: deg}'")
        return tuple(
            JointValue(key, units.si(item, "length"), units.si(item, "angle"))
            for key, item in items
        )


def is_here(target: Target) -> bool:
    return target.pose == UNSTATED and target.by == REST and not (target.joints or target.anchor)


def named_entries(entries: Fields, key: str, *taken: str) -> list[tuple[str, Entry]]:
    named = entries[key].mapping(None) if key in entries else {}
    for name in named.keys() & set(taken):
        raise named[name].error(f"the name '{printable(name)}' is taken; choose another")
    return list(named.items())
