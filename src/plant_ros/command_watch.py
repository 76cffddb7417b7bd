"""What a plant knows of its controller: how promptly it answers, and whether it has gone."""

import math
import statistics

# A silence counts only after the plant has run this many times during it.
_FEWEST_CHECKS = 10


class Watchdog:
    """Expires after ``timeout`` seconds without a command, or never if that is 0."""

    def __init__(self, timeout: float) -> None:
        self._timeout_ns = round(timeout * 1e9)
        self._silence_ns = 0

    def feed(self) -> None:
        self._silence_ns = 0

    def expires_after(self, elapsed_ns: int) -> bool:
        """A plant that was held up sent no state to answer, so a long gap counts only in part."""
        self._silence_ns += min(elapsed_ns, self._timeout_ns // _FEWEST_CHECKS)
        return self._silence_ns > self._timeout_ns > 0


class RoundTripMeter:
    """Counts ticks since the start, and keeps round trips since the last `figures`."""

    def __init__(self) -> None:
        self._ticks = self.late_ticks = 0
        self._round_trips: list[float] = []

    def add(self, round_trip: float) -> None:
        """``round_trip`` is in seconds, and NaN for a late tick."""
        self._ticks += 1
        if math.isnan(round_trip):
            self.late_ticks += 1
        else:
            self._round_trips.append(round_trip)

    def figures(self) -> dict[str, object]:
        recent, self._round_trips = self._round_trips or [math.nan], []
        return {
            "ticks": self._ticks,
            "late_ticks": self.late_ticks,
            "round_trip_p50_s": statistics.median(recent),
            "round_trip_max_s": max(recent),
        }
