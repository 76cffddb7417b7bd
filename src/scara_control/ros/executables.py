"""The nodes' entry points. ``python -m`` takes the node's name."""

import sys

from plant_ros.executable import run_executable


def planner() -> int:
    return run_executable("planner", "scara_control.ros.planner.node:PlannerNode")


def clik() -> int:
    return run_executable("clik", "scara_control.ros.clik:ClikNode")


def controller() -> int:
    return run_executable("controller", "scara_control.ros.controller.node:ControllerNode")


def plant() -> int:
    return run_executable("plant", "scara_control.ros.plant.node:scara_plant_node")


def nodes() -> int:
    return run_executable("nodes", "scara_control.ros.all_nodes:AllNodes")


if __name__ == "__main__":
    sys.exit(globals()[sys.argv[1]]())
