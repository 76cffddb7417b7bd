"""The seam between the controller and the kind of arm that it commands."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from experiment_io.errors import RefusedError
from scara_control.control.feedback import Measurement
from scara_control.control.reference import Reference
from scara_control.control.supervision import SafetyLimits, Supervision
from scara_control.execution.handover import Handover
from scara_control.execution.sampling import UNKNOWN, Sample
from scara_control.model.kinematics import REST, Vector
from scara_control.model.load import Event
from scara_control.settings.controller import ControllerSettings

Clock = Callable[[], int]
"""Returns our time, in ns."""


class Output(ABC):
    """Takes the step that suits its arm, and sends the commands that follow from it."""

    # Whether the arm needs commands between the motions too.
    holds_the_arm = False
    # Of the last step, for the log: the effort that was sent or reported.
    effort: Vector = UNKNOWN
    saturated = False
    # Why the arm must be stopped, where only this output can see it.
    fault = ""
    # When the running motion's button was last known to be held, if it is a jog.
    held_ns: int | None = None
    # What was doubted or changed in the gains.
    warnings: tuple[str, ...] = ()
    # The attempt to leave a torque-controlled arm, once the process is to end.
    handover: Handover | None = None

    @abstractmethod
    def open(self, limits: SafetyLimits) -> None:
        """Get ready, or raise if this arm must not be commanded."""

    @abstractmethod
    def step(
        self,
        state: Supervision,
        reference: Reference | None,
        override: float,
        elapsed_ns: int,
        sample: Sample,
    ) -> Supervision | None:
        """Return the next state, or None if events are due first. Then nothing has been sent."""

    @abstractmethod
    def apply(self, event: Event) -> None:
        """Take on the event's load, if it has one."""

    @abstractmethod
    def reset(self, q: Vector) -> None:
        """Forget the last motion and its fault, or refuse to start again from ``q``."""

    def prepare(self, event: Event) -> None:  # noqa: B027
        """Do the slow part of `apply` ahead of time."""

    def begin(self, reference: Reference, q: Vector) -> None:  # noqa: B027
        """Start on ``reference`` with the arm at ``q``."""

    def check_ready(self) -> None:  # noqa: B027
        """Raise `RefusedError` if no motion may start."""

    def repeat(self) -> None:  # noqa: B027
        """Answer again a state that a lockstep plant has repeated."""

    def set_gains(self, settings: ControllerSettings) -> None:
        raise RefusedError("a trajectory driver closes the loop with gains of its own")

    def committed_ns(self, state: Supervision) -> float:
        """Return the path time up to which the motion can no longer be changed."""
        return state.clock.path_ns

    def let_go(self) -> bool:
        """Begin or go on to leave the resting arm. Return whether it is safe without us."""
        return True

    @property
    def busy(self) -> bool:
        """Whether the arm must first be measured, or is still on commands that were sent."""
        return False

    @property
    def facts(self) -> dict[str, object]:
        """What a report needs to know of how the arm is really controlled."""
        return {}

    @property
    def estimates(self) -> dict[str, float]:
        return {}


def measurement_of(sample: Sample) -> Measurement:
    return Measurement(sample.position is not None, sample.position or REST, sample.velocity)
