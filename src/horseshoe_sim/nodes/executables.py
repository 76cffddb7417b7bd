"""The plant node's entry point."""

import sys

from plant_ros.executable import run_executable


def plant() -> int:
    return run_executable("plant", "horseshoe_sim.nodes.plant:horseshoe_plant_node")


if __name__ == "__main__":
    sys.exit(plant())
