"""How a loop of nodes kept time, for summaries and reports."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class LoopTiming:
    """A round trip, in seconds from a state to its command, is NaN where the tick was late."""

    period_ns: int
    lockstep: bool
    priority: int
    round_trips: NDArray[np.float64]
    # The time that a plant let pass without ticks since it started, because it was held up.
    skipped: float = 0.0

    @property
    def mode(self) -> str:
        return "lockstep" if self.lockstep else "real time"

    def summary(self) -> dict[str, Any]:
        answered = self.round_trips[~np.isnan(self.round_trips)]
        median, p99 = np.percentile(answered, (50, 99)).tolist() if len(answered) else (None, None)
        return {
            "lockstep": self.lockstep,
            "priority": self.priority,
            "ticks": len(self.round_trips),
            "late_ticks": len(self.round_trips) - len(answered),
            "skipped_s": self.skipped,
            "round_trip_p50_s": median,
            "round_trip_p99_s": p99,
        }

    def facts(self) -> dict[str, str]:
        summary = self.summary()
        ticks, late = summary["ticks"], summary["late_ticks"]
        loop = f"{ticks} ticks at {1e9 / self.period_ns:g} Hz, {late} late ({late / ticks:.2%})"
        if not self.lockstep:
            loop += f", {'with' if self.priority else 'without'} real-time priority"
        if self.skipped:
            loop += f"; the plant was held up, and skipped {self.skipped:.3g} s more"
        facts = {"Loop": loop}
        if late < ticks:
            median, p99 = summary["round_trip_p50_s"] * 1e6, summary["round_trip_p99_s"] * 1e6
            facts["State to command"] = f"median {median:.0f} µs, 99th percentile {p99:.0f} µs"
        return facts


def how_run(timing: LoopTiming | None) -> str:
    """Return how a title ends."""
    return f"run over ROS 2 in {timing.mode}" if timing else "simulated offline"
