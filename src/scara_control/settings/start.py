"""How the controller begins. `scara run` and the launch files set these themselves."""

from dataclasses import dataclass

from experiment_io.settings import setting


@dataclass(frozen=True)
class StartSettings:
    wait_for_motion: bool = setting(
        False, "Send no command, and so leave the brakes on, until the first motion has arrived"
    )
    settle_time: float = setting(
        0.25, "How long the arm is held before its first motion, in s", minimum=0, maximum=10
    )
    lockstep: bool = setting(False, "The plant is in lockstep, so feedback is never late")
