"""How soon a new target takes over a moving arm, through the nodes and in real time.

The time runs from the client's call to the point of the motion at which the setpoints change.
"""

import argparse
import os
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus

from plant_ros import qos, status
from plant_ros.graph import ros_arguments, run_graph
from plant_ros.spinning import open_node, spin_once
from scara_control import Client
from scara_control.execution.experiment import Experiment
from scara_control.ros.graph import describe_graph
from scara_control.ros.wire import controller_log

NAMESPACE = f"/takeover_{os.getpid()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, default=40)
    count, random = parser.parse_args().targets, np.random.default_rng(0)
    # When each batch of the controller's log came, and the path time of its last row.
    batches: list[tuple[float, float]] = []
    splice_times: list[str] = [""]

    def on_status(message: DiagnosticStatus) -> None:
        news = status.Status.from_message(message).values.get("splice_time")
        if news and news != splice_times[-1]:
            splice_times.append(news)

    with (
        run_graph(describe_graph(Experiment.load(), None, False), NAMESPACE),
        open_node("watch", ["", *ros_arguments(NAMESPACE)]) as node,
        Client(NAMESPACE, 60, has_peers=False) as arm,
    ):
        node.create_subscription(DiagnosticStatus, status.TOPIC, on_status, qos.LATCHED_QUEUE)
        controller_log.subscribe(
            node, lambda _, __, rows: batches.append((time.monotonic(), rows[-1, 1] / 1e9))
        )
        arm.move_to(0.4, -0.8, 0.5, 0.0, speed=1.0)
        batches.clear()
        goal, delays = arm.send_pose(0.88, -0.2, 0.5, 0.0), []
        for _ in range(count):
            due = time.monotonic() + random.uniform(0.2, 0.4)
            while time.monotonic() < due or not batches:
                spin_once(node)
            far = (0.2, -0.88) if arm.pose[0] > 0.55 else (0.88, -0.2)
            x, y = far + random.uniform(-0.03, 0.03, 2)
            time.sleep(random.uniform(0, 0.04))
            (seen, path_time), known = batches[-1], len(splice_times)
            asked = path_time + time.monotonic() - seen
            goal = arm.send_pose(x, y, random.uniform(0.3, 0.7), 0.0, replace=True)
            while len(splice_times) == known:
                if goal.result:
                    raise SystemExit(f"the target did not take over: {goal.result}")
                spin_once(node)
            delays.append(1e3 * (float(splice_times[-1]) - asked))
        arm.stop()
    print(
        f"{count} new targets took over after a median of {np.median(delays):.0f} ms, and at most "
        f"{max(delays):.0f} ms; {np.mean(np.array(delays) <= 50):.0%} within 50 ms"
    )


if __name__ == "__main__":
    main()
