"""Whether `scara tell` disturbs a moving arm: each call is a new process that joins DDS.

With --shared-memory, all processes use ROS's own LOCALHOST setting instead of ours.
"""

import argparse
import itertools
import multiprocessing
import os
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

from sensor_msgs.msg import JointState

from plant_ros import qos
from plant_ros.graph import ros_arguments, run_graph
from plant_ros.scheduling import take_priority
from plant_ros.spinning import open_node, spin_once
from scara_control import Client
from scara_control.execution.experiment import Experiment
from scara_control.ros.graph import describe_graph

NAMESPACE = f"/joining_{os.getpid()}"
# The default feedback_timeout.
STALL = 0.1
CREEP = "moves: [{joint: {joints: {theta1: 1.2}}, duration: 20}]"


def start(function: Callable[..., None], *arguments: object) -> multiprocessing.Process:
    """A fork has done its imports, which are most of a command's time."""
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def tell(percent: float) -> None:
    with Client(NAMESPACE) as arm:
        arm.set_override(percent / 100)


def watch(parent: Connection) -> None:
    """Send the slow move, and note the gaps in the feedback until the parent asks for them."""
    arrivals: list[float] = []
    with Client(NAMESPACE) as arm, open_node("watch", ["", *ros_arguments(NAMESPACE)]) as node:
        node.create_subscription(
            JointState,
            "joint_feedback",
            lambda _: arrivals.append(time.monotonic()),
            qos.NEWEST_STATE,
            raw=True,
        )
        arm.set_override(0.02)
        goal = arm.send_text(CREEP)
        take_priority(30, "")
        parent.send("moving")
        while not parent.poll():
            spin_once(node)
        gaps = [after - before for before, after in itertools.pairwise(arrivals)]
        parent.send((sum(gap > STALL for gap in gaps), max(gaps), goal.state))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=300)
    parser.add_argument("--shared-memory", action="store_true")
    options = parser.parse_args()
    if options.shared_memory:
        os.environ["ROS_STATIC_PEERS"] = "127.0.0.1"
    with run_graph(describe_graph(Experiment.load(), None, False, waits=False), NAMESPACE):
        ours, theirs = multiprocessing.Pipe()
        watcher, failed = start(watch, theirs), 0
        if not ours.poll(60):
            raise SystemExit("the arm did not start")
        ours.recv()
        for call in range(options.calls):
            teller = start(tell, 2 + call % 2)
            teller.join()
            failed += bool(teller.exitcode)
        ours.send("report")
        stalls, longest, state = ours.recv()
        watcher.join()
    print(f"{options.calls} calls, of which {failed} failed; the goal is {state}")
    print(
        f"{stalls} gaps of over {STALL:g} s in the feedback; the longest was {longest * 1e3:.0f} ms"
    )


if __name__ == "__main__":
    main()
