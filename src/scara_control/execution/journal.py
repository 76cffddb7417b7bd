"""What a run says of itself as it goes, and the production figures that follow from that."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from scara_control.model.load import Event, Load

# A part that is let go this near to where it was taken, in m, has been put back.
_SAME_PLACE = 0.01
# Beyond this many, picks and places are counted and not listed, and so are names.
_MOST_LISTED, _MOST_NAMES = 1000, 100


class Entry(NamedTuple):
    """``time`` is on the arm's clock, in s. The ``values`` are plain enough for JSON.

    ======= ======================================================================
    start   The program begins, or ``goes_on`` after a stop.
    end     It is over, for whatever reason.
    motion  The controller begins the motion with the ``stamp``.
    move    A move has ended: its ``start``, ``name``, ``place``, ``kind`` and more.
    event   An ``event`` has happened at the ``pose``, an ``error`` from its ``target``.
    wait    The arm has waited since ``start`` for ``what``.
    miss    A part on a belt was skipped, for a ``reason``.
    found   A signal has ended a move at the ``pose``, which now has the ``name``.
    counted The program's ``counters`` have changed.
    ======= ======================================================================
    """

    kind: str
    time: float
    values: Mapping[str, Any]


def event_values(event: Event) -> dict[str, Any]:
    return {key: value for key, value in asdict(event).items() if key != "time"}


def event_of(values: Mapping[str, Any], time: float) -> Event:
    loads = (values[key] and load_of(values[key]) for key in ("load", "assumed"))
    load, assumed = loads
    return Event(time, values["gripper"], load, assumed, tuple(map(tuple, values["outputs"])))


def load_of(values: Mapping[str, Any]) -> Load:
    centre = values["centre"] and (float(values["centre"][0]), float(values["centre"][1]))
    return Load(float(values["mass"]), centre, float(values["inertia"]))


class Production:
    """Sums up a journal in bounded memory.

    A pick closes the gripper or adds to the load, and a place opens it or takes load away.
    """

    def __init__(self, mass: float) -> None:
        self.parts = self.picks = self.misses = 0
        self._mass = mass
        self._held_from: list[float] | None = None
        self._start = self._waited = 0.0
        self._first_part = self._last_part = self._slowest = 0.0
        self._quickest = math.inf
        self._errors = {"pick": 0.0, "place": 0.0}
        self._listed: list[dict[str, Any]] = []
        self._found: list[dict[str, Any]] = []
        self._counters: Mapping[str, int] = {}
        self._names: dict[str, Counter[str]] = {kind: Counter() for kind in ("to", "for", "why")}

    def add(self, entry: Entry) -> None:
        kind, time, values = entry
        if kind == "start":
            self._start = time
        elif kind == "event":
            self._add_event(time - self._start, event_of(values["event"], time), values)
        elif kind == "wait":
            self._waited += time - values["start"]
            self._count("for", values["what"], time - values["start"])
        elif kind == "miss":
            self.misses += 1
            self._count("why", values["reason"])
        elif kind == "counted":
            self._counters = values["counters"]
        elif kind == "found" and len(self._found) < _MOST_LISTED:
            self._found.append({"t": round(time - self._start, 6), **values})

    def summary(self, duration: float) -> dict[str, Any]:
        """``duration`` is that of the whole run, so the rate includes all waiting."""
        between = {
            "mean": (self._last_part - self._first_part) / max(self.parts - 1, 1),
            "least": self._quickest,
            "most": self._slowest,
        }
        return {
            "parts": self.parts,
            "picks": self.picks,
            "misses": self.misses,
            "parts_per_minute": 60 * self.parts / duration if duration else 0.0,
            "time_per_part_s": between if self.parts > 1 else None,
            "waiting_s": self._waited,
            "waited_for_s": dict(self._names["for"]),
            "placed_at": dict(self._names["to"]),
            "missed_because": dict(self._names["why"]),
            "counters": dict(self._counters),
            "peak_pick_error_m": self._errors["pick"],
            "peak_place_error_m": self._errors["place"],
            "picks_and_places": self._listed,
            "found": self._found,
        }

    def _add_event(self, time: float, event: Event, values: Mapping[str, Any]) -> None:
        word, mass = (event.gripper or "").lower(), event.load.mass if event.load else self._mass
        gain, self._mass = mass - self._mass, mass
        if self._held_from is None and (word == "close" or (gain > 0 and values["has_moved"])):
            kind, self._held_from = "pick", values["pose"]
            self.picks += 1
        elif self._held_from is not None and (word == "open" or gain < 0):
            source, self._held_from = self._held_from, None
            if math.dist(source[:2], values["pose"][:2]) < _SAME_PLACE:
                return
            kind = "place"
            self._add_part(time, values["target"])
        else:
            return
        self._errors[kind] = max(self._errors[kind], values["error"])
        if len(self._listed) < _MOST_LISTED:
            about = {"at": values["target"], "error_m": values["error"]}
            self._listed.append({"t": round(time, 6), "kind": kind, **about})

    def _add_part(self, time: float, target: str) -> None:
        if self.parts:
            self._quickest = min(self._quickest, time - self._last_part)
            self._slowest = max(self._slowest, time - self._last_part)
        else:
            self._first_part = time
        self.parts, self._last_part = self.parts + 1, time
        pallet, _, cell = target.rpartition(" ")
        self._count("to", pallet if cell.isdecimal() and pallet not in ("", "line") else target)

    def _count(self, kind: str, name: str, amount: float = 1) -> None:
        names = self._names[kind]
        names[name if name in names or len(names) < _MOST_NAMES else "others"] += amount  # type: ignore[assignment]
