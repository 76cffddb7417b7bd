"""The nodes' entry points. ``python -m`` takes the node's name."""

import sys

from plant_ros.executable import run_executable


def controller() -> int:
    return run_executable("controller", "cart_pendulum_sim.nodes.controller:ControllerNode")


def plant() -> int:
    return run_executable("plant", "cart_pendulum_sim.nodes.plant:cart_plant_node")


if __name__ == "__main__":
    sys.exit(globals()[sys.argv[1]]())
