"""The file that taught points, frames, tools and pallets go into."""

from __future__ import annotations

import codecs
import hashlib
import math
import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from experiment_io.errors import InputError, RefusedError
from experiment_io.text import printable, read_text
from scara_control.description.units import AXES
from scara_control.model.kinematics import Vector
from scara_control.pendant.yaml_edit import UneditableError, with_entry
from scara_control.programs.hand import Hand
from scara_control.programs.includes import POINTS_FORMAT, parse_points_file
from scara_control.programs.places import Places

_HEAD = f"format: {POINTS_FORMAT}\nunits: {{length: mm, angle: deg}}\n"
# An entry with one of these is worked out from others, which a taught pose would undo or add to.
_DERIVED_KEYS = ("by", "point", "joints", "pallet", "first", "pitch")


class PointsFile:
    """What the file held when it was read. ``version`` tells that from any other contents."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.version = path, hashlib.sha256(text.encode()).hexdigest()[:16]
        self._saved = text
        is_blank = all(line.strip()[:1] in ("", "#") for line in text.splitlines())
        self.text = f"{text.rstrip()}\n{_HEAD}".lstrip() if is_blank else text
        self._sections, self._units = parse_points_file(self.text, str(path))
        places = Places(self._sections, self._units)
        self.frames = {name: pose for name, pose in places.frames.items() if pose}
        self.points, self.pallets = places.points, places.pallets
        self.tools = Hand(self._sections, self._units).tools

    @staticmethod
    def read(path: Path) -> PointsFile:
        """A file that is not there yet is empty."""
        return PointsFile(path, _contents(path))

    def fields(self, pose: Vector) -> dict[str, Any]:
        """Return x, y, z and any yaw in the file's units, to a micrometre or microradian."""
        length, angle = self._units.named
        fields = {}
        for axis, value, (_, scale) in zip(AXES, pose, (*[length] * 3, angle), strict=False):
            digits = 6 - math.floor(math.log10(scale))
            fields[axis] = f"{round(value * scale, digits) + 0.0:.{digits}f}".rstrip("0").rstrip(
                "."
            )
        return fields

    def has(self, section: str, name: str) -> bool:
        return section in self._sections and name in self._sections[section].mapping(None)

    def save(self, section: str, name: str, values: Mapping[str, Any]) -> PointsFile:
        """Write one entry, unless the file has changed since it was read. Return the new file."""
        if not name or name != printable(name) or "\N{NO-BREAK SPACE}" in name:
            raise InputError("the name", "needs 1 to 200 letters that can be printed")
        place, keys = str(self.path), {}
        if self.has(section, name):
            entry = self._sections[section].mapping(None)[name]
            place, keys = entry.place, entry.mapping(None) if entry.is_mapping else {}
        if derived := [key for key in keys if key.lower() in _DERIVED_KEYS]:
            cause = f"{name} is written with '{derived[0]}', which teaching would lose"
            raise InputError(place, f"{cause}; choose another name")
        try:
            text = with_entry(self.text.replace("\N{NO-BREAK SPACE}", " "), section, name, values)
        except UneditableError:
            cause = f"{name} cannot be saved here without changing a comment or another entry"
            raise InputError(place, cause) from None
        changed = PointsFile(self.path, text)
        try:
            self._replace_with(text)
        except OSError as error:
            raise InputError(str(self.path), f"cannot be written: {error.strerror}") from None
        return changed

    def _replace_with(self, text: str) -> None:
        path = self.path.resolve()
        old = path.read_bytes() if path.exists() else b""
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(str(self.path), "is read-only")
        draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
        encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
        try:
            with draft.open(
                "x", encoding=encoding, newline="\r\n" if b"\r" in old else "\n"
            ) as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            if _contents(self.path) != self._saved:
                raise RefusedError(changed_meanwhile(self.path))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def changed_meanwhile(path: Path) -> str:
    return f"{path.name} was changed meanwhile, so nothing was saved. Look at it, and save again"


def _contents(path: Path) -> str:
    return read_text(path) if path.exists() or path.is_symlink() else ""
