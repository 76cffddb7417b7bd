"""The settings of the planner and the CLIK."""

from dataclasses import dataclass

from experiment_io.errors import InputError
from experiment_io.settings import setting
from experiment_io.text import printable

TIMINGS = ("program", "fastest")
FEEDBACK_RESERVE = 0.1
MODEL, OFF = "model", "off"
SHAPERS = ("zvd", "zv", "ei")
LOWEST_FREQUENCY, HIGHEST_FREQUENCY = 0.5, 250.0


def parse_shaping(text: str, place: str) -> float | str:
    """Return a frequency in Hz, `MODEL` or `OFF`."""
    word = text.strip().lower()
    if word in (MODEL, OFF):
        return word
    try:
        frequency = float(word.removesuffix("hz"))
    except ValueError:
        frequency = 0.0
    if not LOWEST_FREQUENCY <= frequency <= HIGHEST_FREQUENCY:
        valid = f"a frequency from {LOWEST_FREQUENCY:g} to {HIGHEST_FREQUENCY:g} Hz, model or off"
        raise InputError(place, f"shaping must be {valid}, but is '{printable(text)}'")
    return frequency


@dataclass(frozen=True)
class PlannerSettings:
    timing: str = setting(
        "program", "The program's own times, or the fastest that the joints allow", choices=TIMINGS
    )
    effort_reserve: float | None = setting(
        None,
        "The share of each effort limit that a plan leaves for feedback. Unset, it is "
        f"{FEEDBACK_RESERVE} for the fastest timing in a closed loop, and else 0",
        minimum=0,
        maximum=0.9,
    )
    cell: str | None = setting(None, "The cell file, or a shipped cell's name; none if unset")
    continuous_duty: bool = setting(
        True, "Slow a program until the motors keep their rated efforts if it repeats for ever"
    )
    shape: str | None = setting(
        None, "Shape motions against ringing: a frequency in Hz, model or off; the robot's if unset"
    )
    shaper: str = setting("zvd", "The kind of shaper for a frequency", choices=SHAPERS)

    def reserve(self, closed_loop: bool) -> float:
        if self.effort_reserve is not None:
            return self.effort_reserve
        return FEEDBACK_RESERVE if closed_loop and self.timing == "fastest" else 0.0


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
