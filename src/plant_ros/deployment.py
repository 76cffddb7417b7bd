"""Where a ``run`` command's nodes run: started by it, or already there."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from experiment_io.errors import InputError
from experiment_io.progress import Progress
from plant_ros import graph
from plant_ros.signals import catch_signals

if TYPE_CHECKING:
    from plant_ros.observer import Observer


@dataclass(frozen=True)
class Deployment:
    namespace: str
    lockstep: bool
    attach: bool

    @staticmethod
    def from_options(
        application: str, namespace: str | None, lockstep: bool, attach: bool
    ) -> Deployment:
        """Validate the options. Without a namespace, runs side by side each get their own."""
        graph.require_ros("run")
        if attach and not namespace:
            raise InputError("--attach", "needs the --namespace of the running nodes")
        if attach and lockstep:
            raise InputError("--lockstep", "with --attach, the running plant decides on that")
        name = namespace or f"{application}_{os.getpid()}"
        return Deployment(graph.absolute_namespace(name), lockstep, attach)

    @contextmanager
    def observe(
        self,
        nodes: Sequence[graph.NodeSpec],
        joints: Sequence[str],
        period_ns: int,
        progress: Progress,
    ) -> Iterator[Observer]:
        """Start ``nodes`` unless attaching, and yield an observer in their namespace."""
        # A sourced ROS sets SUBNET, so a mere default would not keep our nodes on this machine.
        if not self.attach or graph.DISCOVERY_VARIABLE not in os.environ:
            os.environ[graph.DISCOVERY_VARIABLE] = "LOCALHOST"
        with (
            catch_signals(),
            graph.run_graph([] if self.attach else nodes, self.namespace) as watch,
        ):
            # Imported while the nodes start, and only by the command that needs ROS.
            from plant_ros.observer import Observer
            from plant_ros.spinning import open_node

            with open_node("client", ["client", *graph.ros_arguments(self.namespace)]) as node:
                yield Observer(node, joints, period_ns, progress, watch)
