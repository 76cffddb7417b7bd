"""A throw on the plant node."""

from experiment_io.errors import RunFaultError, describe_fault
from experiment_io.progress import Progress
from horseshoe_sim.settings import JOINTS, PERIOD_NS
from horseshoe_sim.simulation.experiment import Experiment
from horseshoe_sim.simulation.offline import ThrowLog
from plant_ros.deployment import Deployment


def run_on_node(experiment: Experiment, deployment: Deployment, progress: Progress) -> ThrowLog:
    """Once the shoe has moved, a fault or Ctrl-C returns the log so far, with the cause in it."""
    nodes = experiment.describe_graph(deployment.lockstep)
    with deployment.observe(nodes, JOINTS, PERIOD_NS, progress) as observer:
        from horseshoe_sim.nodes.client import Client

        client = Client(observer, experiment)
        try:
            client.run()
        except (RunFaultError, KeyboardInterrupt) as error:
            if not client.has_rows():
                raise
            return client.recording(describe_fault(error))
        if not client.has_rows():
            raise RunFaultError("the plant's log was lost")
        return client.recording()
