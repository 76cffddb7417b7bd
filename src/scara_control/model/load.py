"""What the tool carries, and the moments of a motion at which that changes."""

from dataclasses import dataclass

Outputs = tuple[tuple[str, bool], ...]
"""The names and new values of digital outputs."""


@dataclass(frozen=True)
class Load:
    """A load of ``mass`` kg. Without a ``centre`` it has the shape of the robot file's load.

    ``centre`` is in m from the tool, in level axes that turn with the tool's yaw. ``inertia`` is in
    kg m², about the vertical through that centre.
    """

    mass: float
    centre: tuple[float, float] | None = None
    inertia: float = 0.0


@dataclass(frozen=True)
class Event:
    """What happens at the first tick whose path time is at least ``time``. None changes nothing.

    The simulated plant takes on ``load``, while planner and controller are told ``assumed``.
    """

    time: float
    gripper: str | None = None
    load: Load | None = None
    assumed: Load | None = None
    outputs: Outputs = ()
