"""How the planner node takes goals."""

from dataclasses import dataclass

from experiment_io.settings import setting

ALREADY_THERE = 1e-4
"""The distance, in m or rad, below which an arm needs no approach."""


@dataclass(frozen=True)
class GoalSettings:
    queue_length: int = setting(
        16, "How many goals may wait behind the running one", minimum=0, maximum=1000
    )
    ready_timeout: float = setting(
        5.0, "How long a goal may wait for hardware that is not ready, in s", minimum=0, maximum=600
    )
    bookmark_file: str | None = setting(
        None,
        "Where to keep the place of a running program, for a recovery after a restart. Unset, an "
        "arm on a driver has a file in ~/.local/state/scara_control, and a simulated one has none",
    )
    approach: bool = setting(False, "Lead an arm that is elsewhere to a program's start")
    approach_speed: float = setting(
        0.1, "The fraction of the limits that an approach uses", minimum=0.001, maximum=1
    )
    pose_speed: float = setting(
        0.25, "The fraction of the limits that a move to a goal_pose uses", minimum=0.001, maximum=1
    )
