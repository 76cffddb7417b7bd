"""A conveyor as it is known: how far it has run, and the parts that are on their way."""

import cmath
import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scara_control.cell.devices import Conveyor
from scara_control.model.kinematics import Array, Vector

# Speed and acceleration are fitted to this many seconds of readings, and readings older than the
# second are stale. A forecast expects an acceleration to die away with the third as its constant.
_FIT_SECONDS, _STALE_SECONDS, _FADE_SECONDS = 0.15, 0.25, 0.6
_FEWEST_READINGS, _MOST_READINGS, _MOST_PARTS = 5, 5000, 1000


class Forecast(NamedTuple):
    """The position along the belt, its speed and its acceleration at ``time``."""

    time: float
    position: float
    speed: float
    acceleration: float = 0.0

    def at(self, time: Array) -> Array:
        """Return the same three at later times, as rows."""
        later = time - self.time
        fade, gain = (
            np.exp(-np.maximum(later, 0) / _FADE_SECONDS),
            self.acceleration * _FADE_SECONDS,
        )
        added = gain * (np.maximum(later, 0) - _FADE_SECONDS * (1 - fade))
        position = self.position + self.speed * later + added
        return np.array([position, self.speed + gain * (1 - fade), self.acceleration * fade])


@dataclass(eq=False)
class Part:
    """It is ``offset`` plus the belt's travel along the belt, and ``across`` to the left of it."""

    offset: float
    across: float
    yaw: float
    # The first place along the belt at which it may be met.
    entry: float
    is_waiting: bool = True
    lost_rides: int = 0
    # Why it could not be met earlier, if that was tried.
    refusal: str = ""


class Belt:
    def __init__(self, conveyor: Conveyor, now: float) -> None:
        self.conveyor, self._epoch = conveyor, now
        self.direction = cmath.rect(1, conveyor.origin[3])
        # Those that were taken or skipped stay until they have left, to tell their doubles.
        self._parts: list[Part] = []
        self._readings: deque[tuple[float, float]] = deque(maxlen=_MOST_READINGS)
        self._fit: Forecast | None = None

    def read_encoder(self, time: float, position: float) -> None:
        is_new = not self._readings or time > self._readings[-1][0]
        if is_new and math.isfinite(position):
            self._readings.append((time, position * self.conveyor.scale))
            self._fit = None

    def forecast(self, now: float) -> Forecast | None:
        """Return the belt's motion, or None while its encoder does not tell it."""
        if (speed := self.conveyor.speed) is not None:
            return Forecast(now, speed * (now - self._epoch), speed)
        readings = self._readings
        if len(readings) < _FEWEST_READINGS or now - readings[-1][0] > _STALE_SECONDS:
            return None
        if self._fit is None:
            last, count = readings[-1][0], _FEWEST_READINGS
            while count < len(readings) and readings[-count - 1][0] >= last - _FIT_SECONDS:
                count += 1
            time, travel = np.array([readings[-back] for back in range(1, count + 1)]).T
            half, speed, position = np.polyfit(time - last, travel, 2).tolist()
            self._fit = Forecast(last, position, speed, 2 * half)
        return self._fit

    def travel_at(self, time: float) -> float | None:
        """Return how far the belt had run, or None if that is not known."""
        if self._readings and time <= self._readings[-1][0]:
            times, travel = np.array(self._readings).T
            return float(np.interp(time, times, travel)) if time >= times[0] else None
        forecast = self.forecast(time)
        return forecast and float(forecast.at(np.array(time))[0])

    def see(self, time: float, x: float, y: float, yaw: float) -> None:
        """Take a camera's report of where a part was at ``time``, in the root frame."""
        conveyor, travel = self.conveyor, self.travel_at(time)
        place = (complex(x, y) - complex(*conveyor.origin[:2])) / self.direction
        if travel is None or not math.isfinite(x + y + yaw) or abs(place.imag) > conveyor.width / 2:
            return
        seen = complex(place.real - travel, place.imag)
        if any(abs(complex(p.offset, p.across) - seen) < conveyor.spacing for p in self._parts):
            return
        last = conveyor.window[1] - travel
        parts = [part for part in self._parts if part.is_waiting or part.offset < last]
        parts.append(Part(seen.real, seen.imag, yaw, conveyor.window[0]))
        self._parts = sorted(parts, key=lambda part: -part.offset)[-_MOST_PARTS:]

    def forget_passed(self, now: float) -> None:
        """Parts that went by while no program ran are nobody's misses."""
        if (travel := self.travel_at(now)) is not None:
            self._parts = [p for p in self._parts if p.offset + travel < self.conveyor.window[1]]

    @property
    def next_part(self) -> Part | None:
        """The one that is furthest along."""
        return next((part for part in self._parts if part.is_waiting), None)

    def pose(self, part: Part, along: float) -> Vector:
        x, y, z, _ = self.conveyor.origin
        point = complex(x, y) + complex(along, part.across) * self.direction
        return point.real, point.imag, z, part.yaw
