"""The closed loop through the ROS nodes."""

from contextlib import ExitStack

from experiment_io.errors import RunFaultError, describe_fault
from experiment_io.progress import Progress
from plant_ros.deployment import Deployment
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.motion import Motion
from scara_control.execution.prepared import handing_on
from scara_control.model.load import Load
from scara_control.ros.graph import describe_graph


def run_on_nodes(
    experiment: Experiment,
    motion: Motion,
    deployment: Deployment,
    progress: Progress,
    recovers: bool = False,
) -> RunLog:
    """Have the nodes run the motion's program.

    A fault or Ctrl-C stops the arm. Once it has moved, they return the log so far, with the cause.
    """
    nodes = describe_graph(experiment, motion.start, deployment.lockstep, deployment.waits)
    joints, period_ns = experiment.robot.role_names, experiment.settings.loop.period_ns
    with ExitStack() as stack:
        if not deployment.attach:
            stack.enter_context(handing_on(motion, Load(experiment.assumed_payload)))
        observer = stack.enter_context(deployment.observe(nodes, joints, period_ns, progress))
        from scara_control.ros.clients.reacting_client import ReactingClient
        from scara_control.ros.clients.run_client import RunClient

        client: RunClient
        if motion.plan.program.reacts or recovers:
            client = ReactingClient(observer, experiment, motion.plan, recovers)
        else:
            client = RunClient(observer, experiment, motion.plan)
        try:
            client.run(approach=deployment.attach and experiment.settings.goals.approach)
            log = client.recording()
        except (RunFaultError, KeyboardInterrupt) as error:
            client.halt()
            log = client.recording(describe_fault(error))
            if log is None:
                raise
    if log is None:
        raise RunFaultError("the log was lost")
    return log
