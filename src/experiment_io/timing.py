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
    # The time that a plant let pass without ticks, because it was held up or waiting.
    skipped: float = 0.0
    # Whether the plant waited for late commands, so that they did not change the result.
    waits: bool = False

    @property
    def real_time_factor(self) -> float | None:
        """Simulated time over the time that it took. Lockstep keeps to no clock."""
        simulated = len(self.round_trips) * self.period_ns / 1e9
        return None if self.lockstep else simulated / (simulated + self.skipped)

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
            "waits_for_commands": self.waits or self.lockstep,
            "skipped_s": self.skipped,
            "real_time_factor": self.real_time_factor,
            "round_trip_p50_s": median,
            "round_trip_p99_s": p99,
        }

    def facts(self) -> dict[str, str]:
        summary = self.summary()
        ticks, late = summary["ticks"], summary["late_ticks"]
        loop = f"{ticks} ticks at {1e9 / self.period_ns:g} Hz, {late} late ({late / ticks:.2%})"
        if not self.lockstep:
            loop += f", {'with' if self.priority else 'without'} real-time priority"
            if self.waits and late:
                loop += "; the plant waited for them"
            if self.waits or self.skipped:
                loop += f"; real-time factor {self.real_time_factor:.3f}"
        facts = {"Loop": loop}
        if late < ticks:
            median, p99 = summary["round_trip_p50_s"] * 1e6, summary["round_trip_p99_s"] * 1e6
            facts["State to command"] = f"median {median:.0f} µs, 99th percentile {p99:.0f} µs"
        return facts


def how_run(timing: LoopTiming | None) -> str:
    """Return how a title ends."""
    return f"run over ROS 2 in {timing.mode}" if timing else "simulated offline"
