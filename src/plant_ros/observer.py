"""What a ``run`` command sees of its nodes: their statuses, and the plant's log."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node

from experiment_io.errors import InputError, RunFaultError
from experiment_io.progress import Progress
from experiment_io.timing import LoopTiming
from plant_ros import qos, status
from plant_ros.plant_log import BATCH, PlantLogReader, PlantRows
from plant_ros.spinning import spin_once

# How many seconds a stage may go without progress.
_PATIENCE = 30.0


class Observer:
    """``watch`` is called between messages, and raises if the nodes are known to be gone."""

    def __init__(
        self,
        node: Node,
        joints: Sequence[str],
        period_ns: int,
        progress: Progress,
        watch: Callable[[], None],
    ) -> None:
        self.node = node
        self.log = PlantLogReader(node, joints, period_ns)
        self.statuses: dict[str, status.Status] = {}
        self._period_ns, self._progress, self._watch = period_ns, progress, watch
        self._names: Sequence[str] = ()
        # The seconds that the plant had skipped in all, by the stamp at which it said so.
        self._skipped = {0: 0.0}

    def connect(
        self, names: Sequence[str], on_status: Callable[[status.Status], None] = lambda _: None
    ) -> None:
        """Wait until the nodes ``names`` are ready. Make all other subscriptions before this.

        DDS announces subscriptions in order, so a node whose status arrives knows the others too.
        """

        def receive(message: DiagnosticStatus) -> None:
            self.statuses[message.name] = news = status.Status.from_message(message)
            if message.name == "plant" and "at_ns" in news.values:
                self._skipped[int(news.values["at_ns"])] = float(news.values["skipped_s"])
            on_status(news)

        def fraction_ready() -> float:
            return sum(self._state(n) not in ("absent", status.WAITING) for n in names) / len(names)

        self._names = names
        self.node.create_subscription(DiagnosticStatus, status.TOPIC, receive, qos.LATCHED_QUEUE)
        self.wait("Waiting for the nodes", fraction_ready)
        if "plant" in names:
            self.expect("plant", "period_ns", self._period_ns, "--settings")

    def expect(self, name: str, key: str, expected: object, option: str) -> None:
        """A report states the command's values, so nodes that it attaches to must have them."""
        found = self.statuses[name].values.get(key)
        if found != str(expected):
            raise InputError(option, f"the running {name} has {key} {found}, not {expected}")

    def wait(
        self,
        stage: str,
        fraction_done: Callable[[], float],
        pulse: Callable[[], float] = float,
    ) -> None:
        """Spin until ``fraction_done`` is 1. If that and ``pulse`` stall, it is a fault."""
        best, deadline = -1.0, 0.0
        while (done := fraction_done()) < 1:
            if done + pulse() > best:
                best, deadline = done + pulse(), time.monotonic() + _PATIENCE
                # A terminal that was closed must not cost the run its log.
                with suppress(OSError):
                    self._progress(stage, done)
            elif time.monotonic() > deadline:
                states = ", ".join(f"{name}: {self._describe(name)}" for name in self._names)
                raise RunFaultError(
                    f"{stage.lower()} made no progress for {_PATIENCE:.0f} s "
                    f"(in {self.node.get_namespace()}, {states})"
                )
            spin_once(self.node)
            self._watch()

    def timing(self, rows: PlantRows) -> LoopTiming:
        plant = self.statuses["plant"].values
        lockstep, priority = plant["lockstep"] == "True", int(plant["priority"])
        end_ns = rows.start_ns + (len(rows.round_trip) + BATCH) * self._period_ns
        before, after = (
            self._skipped[max(at_ns for at_ns in self._skipped if at_ns <= stamp_ns)]
            for stamp_ns in (rows.start_ns, end_ns)
        )
        waits = float(plant["max_wait"]) > 0
        return LoopTiming(
            self._period_ns, lockstep, priority, rows.round_trip, after - before, waits
        )

    def _describe(self, name: str) -> str:
        reason = self.statuses[name].values.get("waiting_for") if name in self.statuses else ""
        return self._state(name) + (f", because {reason}" if reason else "")

    def _state(self, name: str) -> str:
        return self.statuses[name].state if name in self.statuses else "absent"
