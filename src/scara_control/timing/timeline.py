"""When each move of a path starts, and with which profile it runs."""

from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.load import Event
from scara_control.paths.moves import Lane
from scara_control.paths.path import Lanes, Path
from scara_control.timing.profile import Indices, Profiles


@dataclass(frozen=True)
class Timeline:
    """At most two moves run at once. ``overlap`` is how early the one after each move starts."""

    path: Path
    profiles: Profiles
    start: Array
    overlap: Array

    @property
    def end(self) -> Array:
        return np.round(self.start + self.profiles.duration, 12)

    @property
    def events(self) -> tuple[Event, ...]:
        """An event at a rounded corner happens in the middle of the blend."""
        return self.path.events(self.end - self.overlap / 2)

    def lanes(self, time: Array) -> Lanes:
        lead = np.maximum(np.searchsorted(self.start, time + 1e-12, side="right") - 1, 0)
        blended = np.flatnonzero((lead > 0) & (time + 1e-12 < self.end[lead - 1]))
        return Lanes(self.lane(lead, time), blended, self.lane(lead[blended] - 1, time[blended]))

    def lane(self, moves: Indices, time: Array) -> Lane:
        return Lane(moves, *self.profiles.at(moves, time - self.start[moves]))


def spread(counts: Indices) -> tuple[Indices, Indices]:
    """Return for ``counts[i]`` rows of each i: that i, and the row's number among them."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
