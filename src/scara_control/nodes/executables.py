"""The nodes' entry points."""

import importlib
import sys

from experiment_io.console import exit_on_error
from plant_ros.graph import require_ros
from plant_ros.signals import catch_signals

_CLASSES = {
    "planner": "PlannerNode",
    "clik": "ClikNode",
    "controller": "ControllerNode",
    "plant": "scara_plant_node",
}


def run(name: str) -> int:
    # The imports take a second, and Ctrl-C must be clean during that second too.
    with catch_signals(), exit_on_error():
        require_ros(f"scara_{name}")
        from plant_ros.spinning import run_node

        module = importlib.import_module(f"scara_control.nodes.{name}")
        return run_node(name, getattr(module, _CLASSES[name]))


def planner() -> int:
    return run("planner")


def clik() -> int:
    return run("clik")


def controller() -> int:
    return run("controller")


def plant() -> int:
    return run("plant")


if __name__ == "__main__":
    sys.exit(run(sys.argv[1]))
