"""The seam between the controller node and what it commands."""

from abc import abstractmethod

from scara_control.control.supervisor import Supervisor
from scara_control.model.kinematics import Vector
from scara_control.model.load import Event
from scara_control.ros.controller.feedback import Sample


class Output:
    """Turns the supervisor's state into commands on ``topic``."""

    topic: str
    # How far behind the arm may be, in s.
    lag = 0.0
    # The simulated plant brakes when commands stop, and its velocities need no doubting.
    simulated = False
    # Whether the arm needs commands between the motions too.
    holds_the_arm = False
    saturated = False

    @abstractmethod
    def obstacle(self) -> str:
        """Return what still keeps commands from arriving, or "" once nothing does."""

    def open(self, period_ns: int) -> None:
        """Get ready for feedback of this period."""

    def begin(self, supervisor: Supervisor, q: Vector) -> None:
        """The supervisor has been given a motion, and the arm is at ``q``."""

    @abstractmethod
    def command(self, supervisor: Supervisor, sample: Sample, v: Vector) -> Vector:
        """Act on the supervisor's newest state. Return the effort for the log, or NaN."""

    def prepare(self, event: Event) -> None:
        """Do the slow part of `apply` ahead of time."""

    def apply(self, event: Event) -> None:
        """Take on the event's load, if it has one."""

    @abstractmethod
    def steer(self, supervisor: Supervisor, override: float) -> None:
        """Move at this share of the planned speed; 0 is a pause."""

    @abstractmethod
    def reset(self, q: Vector) -> None:
        """Forget the last motion and its fault, or refuse to start again from ``q``."""

    def close(self) -> None:
        """Leave the arm as safe as it can be without us."""

    def repeat(self) -> None:
        """Answer again a state that a lockstep plant has repeated."""

    @property
    def arrived(self) -> bool:
        """Whether the arm is there, once the setpoints have ended or stopped."""
        return True

    @property
    def estimates(self) -> dict[str, float]:
        return {}
