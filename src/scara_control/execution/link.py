"""What the planner's logic hears from the controller, and how it reaches the other nodes."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from scara_control.execution.goals import Goal
from scara_control.execution.states import WAITING
from scara_control.model.load import Event, Load
from scara_control.model.trajectory import Trajectory
from scara_control.timing.plan import Plan


class ControllerStatus(NamedTuple):
    state: str = WAITING
    driver: str = ""
    load: Load = Load(0.0)
    fault: str = ""
    waiting_for: str = "no controller has answered"
    # The stamp of its last motion, and the time of that motion's last splice.
    motion: int | None = None
    splice_time: float | None = None
    # When that motion began, and once it is over its log's length and how far it had come.
    start_ns: int = 0
    ticks: int = 0
    path_time: float = 0.0
    events_done: int = 0


class Link(Protocol):
    """The way to the CLIK, the controller, and whoever watches the goals."""

    @property
    def reaches_clik(self) -> bool: ...

    def send_plan(self, motion: int, plan: Plan) -> None: ...

    def send_joints(self, motion: int, joints: Trajectory, events: Sequence[Event]) -> None: ...

    def halt(self) -> None:
        """Have the controller end its motion, without a fault."""

    def announce(self, goal: Goal) -> None: ...

    def show(self, plan: Plan, notes: Sequence[str]) -> None: ...
