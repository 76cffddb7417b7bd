"""The settings of the planner and the CLIK."""

from dataclasses import dataclass

from experiment_io.settings import setting


@dataclass(frozen=True)
class PlannerSettings:
    timing: str = setting("program", "Where the times come from", choices=("program",))


@dataclass(frozen=True)
class ClikSettings:
    # The bounds keep the integration stable at the lowest rate.
    kp: float = setting(1000.0, "Gain on the pose error, in 1/s²", minimum=10, maximum=1e4)
    kd: float = setting(200.0, "Gain on the velocity error, in 1/s", minimum=30, maximum=300)
    max_start_distance: float = setting(
        0.05, "How far the tool may be from a motion's start, in m", minimum=0
    )
    max_start_angle: float = setting(
        0.2, "How far the yaw may be from a motion's start, in rad", minimum=0
    )
