"""The simulated arm."""

from dataclasses import dataclass

from experiment_io.settings import setting


@dataclass(frozen=True)
class PlantSettings:
    # A motion may end exactly on a limit, and a controller that misjudges the load sags past it.
    slide_stop_margin: float = setting(
        0.02, "How far the slide's end stops lie beyond its range, in m", minimum=0
    )
    revolute_stop_margin: float = setting(
        0.05, "How far the other end stops lie beyond the joints' ranges, in rad", minimum=0
    )
