"""Where a ``run`` command's nodes run: started by it, or already there."""

from __future__ import annotations

import importlib
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from experiment_io.errors import InputError
from experiment_io.progress import Progress
from plant_ros import graph
from plant_ros.scheduling import without_preempting
from plant_ros.signals import acknowledge, catch_signals

if TYPE_CHECKING:
    from rclpy.node import Node

    from plant_ros.observer import Observer


@dataclass(frozen=True)
class Deployment:
    """``on_position`` is given the joints' positions as they come, and must return at once.

    So is ``on_parts``, with the boxes on the topic ``parts``. Each is a row of its middle's x, y
    and z, its yaw, its three sizes, and its red, green and blue from 0 to 1.
    """

    namespace: str
    lockstep: bool
    attach: bool
    # Whether the nodes work with others that we did not start, such as a driver.
    has_peers: bool = False
    on_position: Callable[[Sequence[float]], None] | None = None
    # Whether a simulated plant waits for a late command. See `graph.timing_parameters`.
    waits: bool = True
    on_parts: Callable[[Sequence[Sequence[float]]], None] | None = None

    @staticmethod
    def from_options(
        application: str,
        namespace: str | None,
        lockstep: bool,
        attach: bool,
        peers: bool = False,
        no_wait: bool = False,
    ) -> Deployment:
        """Validate the options. Without a namespace, runs side by side each get their own."""
        graph.require_ros("run")
        if attach and not namespace:
            raise InputError("--attach", "needs the --namespace of the running nodes")
        if attach and lockstep:
            raise InputError("--lockstep", "with --attach, the running plant decides on that")
        if no_wait and (attach or lockstep):
            cause = "a plant in lockstep always waits" if lockstep else "the running plant decides"
            raise InputError("--no-wait", cause)
        name = namespace or f"{application}_{os.getpid()}"
        return Deployment(
            graph.absolute_namespace(name), lockstep, attach, peers or attach, waits=not no_wait
        )

    @contextmanager
    def observe(
        self,
        nodes: Sequence[graph.NodeSpec],
        joints: Sequence[str],
        period_ns: int,
        progress: Progress,
    ) -> Iterator[Observer]:
        """Start ``nodes`` unless attaching, and yield an observer in their namespace."""
        # ROS is imported while the nodes start, and only by the command that needs it.
        load = partial(importlib.import_module, "plant_ros.observer")
        with (
            catch_signals(),
            graph.run_graph(
                [] if self.attach else nodes, self.namespace, load, self.has_peers
            ) as watch,
        ):
            from plant_ros.observer import Observer
            from plant_ros.spinning import open_node

            arguments = ["client", *graph.ros_arguments(self.namespace)]
            with (
                open_node("client", arguments, self.has_peers, own_context=True) as node,
                without_preempting(),
            ):
                if self.on_position:
                    _follow(node, "joint_states", joints, self.on_position)
                if self.on_parts:
                    _follow_parts(node, self.on_parts)
                try:
                    yield Observer(node, joints, period_ns, progress, watch)
                finally:
                    # The run is over, and no signal may now cost it its log.
                    acknowledge()


def _follow(
    node: Node, topic: str, joints: Sequence[str], on_position: Callable[[Sequence[float]], None]
) -> None:
    from sensor_msgs.msg import JointState

    from plant_ros import qos
    from plant_ros.joint_states import JointReader

    reader = JointReader(node, topic, joints)

    def receive(message: JointState) -> None:
        if position := reader.read(message, "position"):
            on_position(position)

    # Best effort, so that the plant never has to send a state again for a viewer.
    node.create_subscription(JointState, topic, receive, qos.NEWEST_STATE)


def _follow_parts(node: Node, on_parts: Callable[[Sequence[Sequence[float]]], None]) -> None:
    from visualization_msgs.msg import Marker, MarkerArray

    from plant_ros import qos

    def row(box: Marker) -> tuple[float, ...]:
        at, turn, size, color = box.pose.position, box.pose.orientation, box.scale, box.color
        yaw = 2 * math.atan2(turn.z, turn.w)
        return at.x, at.y, at.z, yaw, size.x, size.y, size.z, color.r, color.g, color.b

    def receive(message: MarkerArray) -> None:
        on_parts([row(marker) for marker in message.markers if marker.action == Marker.ADD])

    node.create_subscription(MarkerArray, "parts", receive, qos.LATCHED)
