"""The figures that the controller gives on ``/diagnostics``."""

import time

from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot


class LoopMonitor:
    """Rate, latency and error are of the time since the last report; the counts are totals."""

    def __init__(self, robot: Robot) -> None:
        self._names = robot.role_names
        self._ticks = self._late = self._saturated = 0
        self._errors: list[float]
        self._restart()

    def add(self, elapsed_ns: int, period_ns: float, latency_ns: int, saturated: bool) -> None:
        """Count a sample that has been answered. Latency holds only if both clocks agree."""
        missed = max(round(elapsed_ns / period_ns) - 1, 0)
        self._ticks += 1 + missed
        self._late += missed + (latency_ns > period_ns)
        self._saturated += saturated
        self._latencies.append(latency_ns)

    def add_error(self, q: Vector, qd: Vector) -> None:
        self._errors = [max(e, abs(a - b)) for e, a, b in zip(self._errors, q, qd, strict=False)]

    def report(self) -> dict[str, object]:
        latencies = self._latencies or [0]
        figures: dict[str, object] = {
            "rate_hz": round(len(self._latencies) / (time.monotonic() - self._since), 1),
            "latency_mean_s": round(sum(latencies) / len(latencies) / 1e9, 6),
            "latency_max_s": max(latencies) / 1e9,
            "ticks": self._ticks,
            "late_ticks": self._late,
            "saturated_ticks": self._saturated,
        }
        for name, error in zip(self._names, self._errors, strict=True):
            figures[f"tracking_error.{name}"] = f"{error:.3g}"
        self._restart()
        return figures

    def _restart(self) -> None:
        self._since = time.monotonic()
        self._latencies: list[int] = []
        self._errors = [0.0] * len(self._names)
