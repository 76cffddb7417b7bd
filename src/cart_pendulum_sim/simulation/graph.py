"""The two nodes and their parameters: the one description that `run` and the launch file share."""

from dataclasses import asdict
from typing import Any

from cart_pendulum_sim.simulation.experiment import Experiment
from plant_ros.graph import NodeSpec, timing_parameters


def node_settings(experiment: Experiment) -> dict[str, dict[str, Any]]:
    cart = asdict(experiment.cart)
    return {
        "plant": cart | asdict(experiment.plant),
        "controller": cart | asdict(experiment.controller) | {"task": experiment.task},
    }


def describe_graph(experiment: Experiment, lockstep: bool, waits: bool = True) -> list[NodeSpec]:
    """Return the plant and the controller, which waits for the client that records the run."""
    parameters = node_settings(experiment)
    parameters["plant"] |= timing_parameters(lockstep, waits)
    parameters["controller"] |= {"wait_for_start": True} | ({"priority": 0} if lockstep else {})
    return [
        NodeSpec(
            name=name,
            executable=f"cart_pendulum_{name}",
            module="cart_pendulum_sim.nodes.executables",
            parameters={key: value for key, value in values.items() if value is not None},
        )
        for name, values in parameters.items()
    ]
