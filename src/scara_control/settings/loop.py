"""How often the loop runs."""

from dataclasses import dataclass

from experiment_io.settings import setting
from plant_ros.scheduling import priority_setting


@dataclass(frozen=True)
class LoopSettings:
    rate: float = setting(
        1000.0, "Ticks per second of plant, controller and setpoints", minimum=200, maximum=5000
    )
    priority: int = priority_setting()
    cpu: int | None = setting(None, "The core that plant and controller keep to", minimum=0)
    one_process: bool = setting(False, "Have `scara run` and launch put all nodes in one process")

    @property
    def period_ns(self) -> int:
        return round(1e9 / self.rate)
