"""G-code toolpaths: lines, arcs, dwells, and the codes of a pen or spindle (docs/programs.md)."""

import cmath
import dataclasses
import math
import re
from collections.abc import Iterator
from typing import Any

from experiment_io.errors import InputError
from experiment_io.text import printable
from scara_control.description.units import LARGEST
from scara_control.model.kinematics import Vector
from scara_control.model.load import Event
from scara_control.programs.steps import STOP, Step, Style, Target, Via

DEFAULT_BLEND = Via("blend", 5e-5)

# Each G code sets one mode. Those of the mode None cancel what we never switch on.
_G_CODES: dict[float, str | None] = {
    **dict.fromkeys((0, 1, 2, 3), "motion"),
    4: "dwell",
    **dict.fromkeys((17, 18, 19), "plane"),
    **dict.fromkeys((20, 21), "unit"),
    **dict.fromkeys((61, 61.1, 64), "corners"),
    **dict.fromkeys((90, 91), "distance"),
    **dict.fromkeys((90.1, 91.1), "centre"),
    **dict.fromkeys((40, 49, 54, 80, 94)),
}
# Spindle or laser, coolant, a fan's port, and the servo that lifts a pen.
_OUTPUTS = (3, 4, 5, 7, 8, 9, 106, 107, 280, 300)
_ENDS = (2, 30)
# The two axes of each plane in counter-clockwise order, and the one across it.
_PLANES = {17: (0, 1, 2), 18: (2, 0, 1), 19: (1, 2, 0)}
_WORD = re.compile(r"([A-Z])([+-]?(?:\d+\.?\d*|\.\d+))", re.ASCII)
# By how much the two radii of an arc may differ, and the bulge below which it is a line.
_RADIUS_TOLERANCE, _FLAT = 5e-5, 1e-6
# An arc that is cut into pieces runs through their seams.
_SEAM = Via("blend", 2e-6)
_HELIX_PIECE = math.radians(15)

Words = dict[str, float]


class GcodeReader:
    """Turns blocks into steps like ``template``, in the axes of ``frame``.

    The template's speed bounds the feed, and its corner holds until a G61 or G64. ``dwell_unit``
    is the seconds in a G4's P, on which dialects differ.
    """

    def __init__(self, template: Step, frame: Vector, dwell_unit: float | None) -> None:
        self._template, self._frame, self._dwell_unit = template, frame, dwell_unit
        self._modes = {"plane": 17.0, "unit": 21.0, "distance": 90.0, "centre": 91.1}
        self._position: list[float | None] = [None] * 3
        self._feed = template.style.speed
        self._via = template.style.via
        self._spindle = ""
        self._place = ""

    def read(self, text: str, source: str) -> Iterator[Step | Event]:
        for number, line in enumerate(text.split("\n"), start=1):
            self._place = f"{source}, line {number}"
            codes, m_codes, words = self._split(line)
            yield from self._block(codes, [code for code in m_codes if code not in _ENDS], words)
            if any(code in _ENDS for code in m_codes):
                return

    def _split(self, line: str) -> tuple[Words, list[float], Words]:
        """Return a line's G codes by their mode, its M codes, and its other words."""
        block = re.sub(r"\([^()]*\)|;.*|^\s*%.*|\s", "", line).upper()
        if rest := _WORD.sub("", block):
            raise self._error(f"'{printable(rest[:20])}' is not G-code that can be read")
        codes: Words = {}
        m_codes: list[float] = []
        words: Words = {}
        for letter, text in _WORD.findall(block):
            value = float(text)
            if abs(value) > LARGEST and letter != "N":
                raise self._error(f"{letter} is too large")
            if letter == "G" and value in _G_CODES:
                if (mode := _G_CODES[value]) and codes.setdefault(mode, value) != value:
                    raise self._error(f"G{codes[mode]:g} and G{value:g} contradict each other")
            elif letter == "M" and value in (*_OUTPUTS, *_ENDS):
                m_codes.append(value)
            elif letter in "GM":
                raise self._error(
                    f"{letter}{value:g} is not supported; remove it if it is not needed"
                )
            elif letter in words:
                raise self._error(f"{letter} is given twice")
            elif letter != "N":
                words[letter] = value
        return codes, m_codes, words

    def _block(self, codes: Words, outputs: list[float], words: Words) -> Iterator[Step | Event]:
        """Follow a block in the standard order, taking each word that is used out of ``words``."""
        self._modes |= codes
        if "F" in words:
            if words["F"] <= 0:
                raise self._error("the feed F must be greater than 0")
            self._feed = min(self._metres(words.pop("F")) / 60, self._template.style.speed)
        dwell = self._dwell(words) if "dwell" in codes else None
        if "corners" in codes:
            tolerance = self._metres(words.pop("P", 0.0)) if codes["corners"] == 64 else 0.0
            blend = Via("blend", tolerance) if tolerance > 0 else DEFAULT_BLEND
            self._via = blend if codes["corners"] == 64 else STOP
        yield from self._outputs(outputs, words)
        if dwell is not None:
            yield self._step("dwell", Target(), Style(), duration=dwell)
        if words.keys() & set("XYZIJKR"):
            yield from self._move(words)
        if words:
            raise self._error(f"the word {next(iter(words))} is not supported here")

    def _outputs(self, codes: list[float], words: Words) -> Iterator[Event]:
        """An output is published as it is written, such as ``M3 S1000``, when it changes."""
        names = [f"M{code:g}" for code in codes]
        for name in names:
            if name in ("M106", "M280", "M300"):
                values = (f" {key}{words.pop(key):g}" for key in "PS" if key in words)
                yield Event(0.0, name + "".join(values))
            elif name in ("M3", "M4", "M5"):
                self._modes["spindle"] = float(name[1:])
            else:
                yield Event(0.0, name)
        if "S" in words:
            self._modes["power"] = words.pop("S")
        if spindle := self._modes.get("spindle"):
            runs = spindle != 5 and "power" in self._modes
            word = f"M{spindle:g}" + (f" S{self._modes['power']:g}" if runs else "")
            if word != self._spindle:
                self._spindle = word
                yield Event(0.0, word)

    def _dwell(self, words: Words) -> float:
        letter = next((letter for letter in "PS" if letter in words), None)
        if letter is None or words[letter] < 0:
            raise self._error("G4 needs a time P or S that is not negative")
        value = words.pop(letter)
        if letter == "P" and self._dwell_unit is None and value >= 10:
            raise self._error(
                f"is P{value:g} in seconds or in milliseconds? Write it as G4 S in seconds, "
                "or name this file as a program's 'toolpath', with 'dwell_unit: ms' or 's'"
            )
        return value * (self._dwell_unit or 1.0) if letter == "P" else value

    def _move(self, words: Words) -> Iterator[Step]:
        motion, style = self._modes.get("motion"), self._template.style
        if motion is None:
            raise self._error("coordinates need a G0, G1, G2 or G3 before them")
        if motion and math.isinf(self._feed):
            raise self._error(f"G{motion:g} needs a feed F")
        style = dataclasses.replace(
            style, via=self._via, speed=self._feed if motion else style.speed
        )
        stated = [self._metres(words.pop(axis)) if axis in words else None for axis in "XYZ"]
        start, relative = self._position, self._modes["distance"] == 91
        if relative:
            shift = [value or 0.0 for value in stated]
            self._position = [
                old if old is None else old + by for old, by in zip(start, shift, strict=True)
            ]
        else:
            self._position = [
                old if new is None else new for old, new in zip(start, stated, strict=True)
            ]
        if motion >= 2:
            yield from self._arc(start, stated, words, style)
        elif relative:
            yield self._step("line", self._by(shift), style)
        else:
            # Where the arm starts is no part of the toolpath, so any way to it will do.
            arrives = not motion and start[:2] == [None, None] != stated[:2]
            target = Target(pose=(*stated, None), frame=self._frame)
            yield self._step("line", target, style, or_joint=arrives)

    def _arc(
        self, start: list[float | None], stated: list[float | None], words: Words, style: Style
    ) -> Iterator[Step]:
        """Yield arcs through three points, each relative to its own start."""
        first, second, across = _PLANES[int(self._modes["plane"])]
        relative = self._modes["distance"] == 91
        shift = [
            0.0 if value is None else value if relative else value - self._known(old)
            for old, value in zip(start, stated, strict=True)
        ]
        chord, sign = complex(shift[first], shift[second]), 1 if self._modes["motion"] == 3 else -1
        if "R" in words:
            centre = self._centre_by_radius(chord, self._metres(words.pop("R")), sign)
        else:
            centre = complex(*(self._metres(words.pop("IJK"[a], 0.0)) for a in (first, second)))
            if self._modes["centre"] == 90.1:
                centre -= complex(self._known(start[first]), self._known(start[second]))
        if abs(centre) < _FLAT or abs(abs(chord - centre) - abs(centre)) > _RADIUS_TOLERANCE:
            radii = f"{abs(centre) * 1e3:.3f} and {abs(chord - centre) * 1e3:.3f} mm"
            raise self._error(f"the arc's start and end are {radii} from its centre")
        angle = math.tau
        if abs(chord) > 1e-9:
            angle = sign * cmath.phase((chord - centre) / -centre) % math.tau
        if abs(centre) * (1 - math.cos(angle / 2)) < max(_FLAT, 1e-5 * abs(chord)):
            yield self._step("line", self._by(shift), style)
            return

        def point(fraction: float) -> list[float]:
            planar = centre * (1 - cmath.rect(1, sign * angle * fraction))
            values = {first: planar.real, second: planar.imag, across: shift[across] * fraction}
            return shift if fraction == 1 else [values[axis] for axis in range(3)]

        pieces = math.ceil(angle / (_HELIX_PIECE if shift[across] else 1.5 * math.pi))
        inner = dataclasses.replace(style, via=_SEAM)
        for piece in range(pieces):
            origin, *ahead = (point((piece + part) / pieces) for part in (0, 0.5, 1))
            middle, end = (self._by([b - a for a, b in zip(origin, p, strict=True)]) for p in ahead)
            yield self._step("arc", end, inner if piece < pieces - 1 else style, through=middle)

    def _centre_by_radius(self, chord: complex, radius: float, sign: int) -> complex:
        """A negative radius asks for more than half a turn."""
        if not 0 < abs(chord) <= 2 * abs(radius) + _RADIUS_TOLERANCE:
            raise self._error("no arc of the radius R joins the start and the end")
        height = math.sqrt(max(radius**2 - abs(chord) ** 2 / 4, 0.0))
        return chord / 2 + 1j * chord / abs(chord) * sign * math.copysign(height, radius)

    def _known(self, coordinate: float | None) -> float:
        if coordinate is None:
            raise self._error("the arc's start is not known; put a G0 or G1 with X, Y, Z before it")
        return coordinate

    def _by(self, shift: list[float]) -> Target:
        return Target(by=(*shift, 0.0), frame=self._frame)

    def _step(self, kind: str, target: Target, style: Style, **more: Any) -> Step:
        more |= {"kind": kind, "place": self._place, "target": target, "style": style}
        return dataclasses.replace(self._template, **more)

    def _metres(self, value: float) -> float:
        return value * 0.0254 if self._modes["unit"] == 20 else value / 1000

    def _error(self, cause: str) -> InputError:
        return InputError(self._place, cause)
