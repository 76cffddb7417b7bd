"""The plant node for a plant that needs no controller: a service starts each of its motions.

In real time a tick is late if the node had to catch up on it. In lockstep there is nobody to wait
for, so a motion runs as fast as it can be computed, and time stands still between motions.
"""

import math
from collections.abc import Mapping
from typing import Protocol

from rclpy.node import Node
from std_srvs.srv import Trigger

from plant_ros.clocks import create_steady_timer
from plant_ros.plant_log import BATCH
from plant_ros.plant_node import BRAKED, RUNNING, PlantNode, SimulatedPlant

__all__: list[str] = []


class SelfDrivenPlant(SimulatedPlant, Protocol):
    @property
    def moving(self) -> bool: ...

    def restart(self, stamp_ns: int) -> None:
        """Go back to the start and begin a motion at ``stamp_ns``. ``tick`` keeps counting."""

    def details(self) -> Mapping[str, object]:
        """Return what the status says about the latest motion."""


class SelfDrivenPlantNode(PlantNode):
    """Braked between motions. The answer of ``service`` and the status give a motion's start_ns."""

    def __init__(
        self, node: Node, plant: SelfDrivenPlant, priority: int, service: str, **details: object
    ) -> None:
        self._driven, self._service = plant, service
        super().__init__(node, plant, priority, cpu=None, **details)
        if self._lockstep:
            self._fast_forward = create_steady_timer(
                node, plant.period_ns / 1e9, self._on_fast_forward
            )

    def _listen(self, node: Node) -> None:
        node.create_service(Trigger, self._service, self._on_restart)

    def _on_restart(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._driven.restart(self._stamp_ns)
        self._status.enter(RUNNING, start_ns=self._stamp_ns, **self._driven.details())
        if self._lockstep:
            self._fast_forward.reset()
        response.success, response.message = True, f"start_ns: {self._stamp_ns}"
        return response

    def _on_tick(self) -> None:
        due = self._ticks_due()
        # A plant that is slower than the clock must still get round to services and signals.
        for behind in range(due, max(due - BATCH, 0), -1):
            round_trip = 0.0 if behind == 1 else math.nan
            self._step(round_trip)
            self._meter.add(round_trip)
        if due > 0:
            self._publish()

    def _on_fast_forward(self) -> None:
        # One more batch after the motion, whose last state is logged by the step that leaves it.
        if not self._driven.moving:
            self._fast_forward.cancel()
        for _ in range(BATCH):
            self._step(0.0)
        self._publish()

    def _publish(self) -> None:
        self._send_feedback()
        self._serve_observers()
        if self._status.state == RUNNING and not self._driven.moving:
            self._status.enter(BRAKED, **self._driven.details())
