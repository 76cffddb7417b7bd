"""The closed loop through the ROS nodes."""

import dataclasses
from collections.abc import Sequence

from experiment_io.errors import RunFaultError
from experiment_io.progress import Progress
from plant_ros.graph import NodeSpec, ros_arguments, run_graph
from plant_ros.signals import catch_signals
from scara_control.model.kinematics import whole_turns
from scara_control.planning.planner import Plan
from scara_control.simulation.experiment import Experiment
from scara_control.simulation.log import RunLog

INTERRUPTED = "interrupted"


def run_on_nodes(
    experiment: Experiment,
    plan: Plan,
    nodes: Sequence[NodeSpec],
    namespace: str,
    progress: Progress,
) -> RunLog:
    """Start ``nodes``, if there are any, and have those in ``namespace`` run the plan's program.

    Once the arm has moved, a fault or Ctrl-C returns the log so far, with the cause in it.
    """
    with catch_signals(), run_graph(nodes, namespace) as watch:
        # Imported while the nodes start, and only by the command that needs ROS.
        from plant_ros.spinning import open_node
        from scara_control.nodes.client import Client

        with open_node("client", ["client", *ros_arguments(namespace)]) as node:
            client = Client(node, experiment, progress, watch)
            try:
                client.run(plan)
                log = client.recording()
            except (RunFaultError, KeyboardInterrupt) as error:
                log = client.recording(fault=str(error) or INTERRUPTED)
                if log is None:
                    raise
    if log is None:
        raise RunFaultError("the plant's log was lost")
    # The setpoints came back as quaternions, which do not count whole turns.
    turns = whole_turns(plan.task.position[0, 3] - log.task.position[0, 3])
    task = dataclasses.replace(log.task, position=log.task.position + (0, 0, 0, turns))
    return dataclasses.replace(log, task=task)
