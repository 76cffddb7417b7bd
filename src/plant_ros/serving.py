"""A plant of the user's as a node, in one call."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from plant_ros.graph import absolute_namespace, require_ros
from plant_ros.signals import catch_signals

if TYPE_CHECKING:
    from plant_ros.plant_node import SimulatedPlant


def serve(
    plant: "SimulatedPlant", namespace: str = "mechanism", arguments: Sequence[str] | None = None
) -> None:
    """Run ``plant`` as the node ``/namespace/plant`` until Ctrl-C, and then return.

    ``arguments`` are ROS's, such as ``--ros-args -p lockstep:=true``. They default to the command
    line's, where a remapping of the namespace overrides ``namespace``.
    """
    require_ros("serve")
    remapping = ["--ros-args", "-r", f"__ns:={absolute_namespace(namespace)}"]
    words = ["plant", *(sys.argv[1:] if arguments is None else arguments), *remapping]
    from plant_ros.plant_node import PlantNode
    from plant_ros.spinning import open_node, spin_once, wind_down

    with catch_signals(), open_node("plant", words, own_context=True) as node:
        served = PlantNode(node, plant, priority=0)
        try:
            while True:
                spin_once(node)
        except KeyboardInterrupt:
            wind_down(node, served.wind_down)
