"""Start the task on running nodes, and record what the plant does."""

from trajectory_msgs.msg import JointTrajectory

from cart_pendulum_sim.control.loop import RunLog
from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.nodes import start
from cart_pendulum_sim.simulation.experiment import Experiment
from cart_pendulum_sim.simulation.graph import node_settings
from experiment_io.errors import RefusedError, RunFaultError, describe_fault
from plant_ros import qos, status
from plant_ros.observer import Observer


def record(observer: Observer, experiment: Experiment, plan: Plan | None, ticks: int) -> RunLog:
    """Once the cart has moved, a fault or Ctrl-C returns the log so far, with the cause in it."""
    start_ns, fault = _start(observer, experiment, plan), None
    try:
        observer.wait("Running", lambda: observer.log.ticks_since(start_ns) / ticks)
    except (RunFaultError, KeyboardInterrupt) as error:
        fault = describe_fault(error)
        if observer.log.ticks_since(start_ns) < 2:
            raise
    rows = observer.log.rows(start_ns, ticks)
    if len(rows.position) < ticks:
        fault = fault or f"the plant's log was lost after {len(rows.position)} ticks"
    if len(rows.position) < 2:
        raise RunFaultError("the plant's log was lost")
    return RunLog(rows.position, rows.velocity, rows.effort[:, 0], observer.timing(rows), fault)


def _start(observer: Observer, experiment: Experiment, plan: Plan | None) -> int:
    """Return the stamp of the first state that the controller answers."""
    publisher = observer.node.create_publisher(JointTrajectory, start.TOPIC, qos.QUEUE)
    expected = node_settings(experiment)
    observer.connect(list(expected))
    for name, values in expected.items():
        for key, value in values.items():
            if key != "priority":
                observer.expect(name, key, value, "--attach")
    earlier = observer.statuses["controller"]
    if earlier.state != status.READY:
        raise RefusedError("the running controller has already started its task; launch it again")
    observer.wait("Waiting for the nodes", publisher.get_subscription_count)
    publisher.publish(start.encode(plan))

    def started() -> bool:
        news = observer.statuses["controller"]
        if news.state == status.READY and news is not earlier and status.REFUSED in news.values:
            raise RefusedError(news.values[status.REFUSED])
        return "start_ns" in news.values

    observer.wait("Starting", started)
    return int(observer.statuses["controller"].values["start_ns"])
