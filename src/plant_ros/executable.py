"""The start of a node's process, before anything that is slow to import."""

import pkgutil

from experiment_io.console import exit_on_error
from plant_ros.graph import require_ros
from plant_ros.signals import catch_signals, raise_if_stopping


def run_executable(name: str, builder: str) -> int:
    """Run the node ``name``, fitted out by the callable ``module:name`` that ``builder`` names."""
    # The imports take a second, and Ctrl-C must be clean during that second too.
    with catch_signals(until_exit=True), exit_on_error():
        require_ros(f"the {name} node")
        try:
            raise_if_stopping()
            build = pkgutil.resolve_name(builder)
            raise_if_stopping()
        except KeyboardInterrupt:
            return 0
        from plant_ros.spinning import run_node

        return run_node(name, build)
