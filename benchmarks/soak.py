"""Keep the simulated arm busy with goals in real time, and watch each process's memory."""

import argparse
import collections
import os
import random
import sys
import time

import numpy as np
import psutil

import scara_control
from plant_ros.graph import run_graph
from scara_control.execution.experiment import Experiment
from scara_control.model.kinematics import forward_kinematics
from scara_control.ros.graph import describe_graph

# Imports, caches and DDS's queues fill during this share of the run.
WARM_UP = 0.3
GROWTH_TARGET_MB, FEWEST_GOALS = 5.0, 4
SOFT = {"kp": [25.0] * 4, "kd": [10.0] * 4, "max_angle_error": 0.5, "max_slide_error": 0.2}
UNREACHABLE = (2.0, 0.0, 0.2, 0.0)


def soak(seconds: float, priority: int, soft: bool) -> tuple[collections.Counter, dict[str, list]]:
    """Return the goals' outcomes, and for each process its resident MB after each goal."""
    experiment = Experiment.load()
    robot, namespace = experiment.robot, f"/soak_{os.getpid()}"
    nodes = describe_graph(experiment, robot.home, lockstep=False)
    for node in nodes:
        node.parameters["priority"] = priority
        if soft and node.name == "controller":
            node.parameters.update(SOFT)
    outcomes, memory, chance = collections.Counter(), {}, random.Random(0)
    with run_graph(nodes, namespace) as check, scara_control.Client(namespace, 120) as client:
        children = sorted(psutil.Process().children(), key=psutil.Process.create_time)
        processes = {c.cmdline()[3]: c for c in children} | {"client": psutil.Process()}
        began = time.monotonic()
        while (elapsed := time.monotonic() - began) < seconds:
            q = [chance.uniform(*span) for span in ((-1, 1), (-1.5, -0.8), (0.4, 0.9), (-1, 1))]
            pose = forward_kinematics(robot.geometry, q) if chance.random() > 0.1 else UNREACHABLE
            result = client.move_to(*pose)
            outcomes[result.outcome] += 1
            if result.outcome == "aborted" or "needs a reset" in result.reason:
                print(f"stopped after {elapsed:.0f} s: {result.reason}", flush=True)
                client.stop()
                client.reset()
            check()
            for name, process in processes.items():
                memory.setdefault(name, []).append((elapsed, process.memory_info().rss / 1e6))
    return outcomes, memory


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--priority", type=int, default=0)
    parser.add_argument("--soft", action="store_true", help="gains and limits for a busy machine")
    arguments = parser.parse_args()
    outcomes, memory = soak(60 * arguments.minutes, arguments.priority, arguments.soft)
    if outcomes.total() < FEWEST_GOALS:
        parser.error(f"{outcomes.total()} goals are too few to show a trend; give more --minutes")

    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    print(f"Goals: {counts}. One in ten is out of reach on purpose.")
    print(
        f"Load average {os.getloadavg()[1]:.1f}. Target: under {GROWTH_TARGET_MB:g} MB of growth.\n"
    )
    print("| Process | After warm-up MB | At the end MB | Trend MB/min |\n|---|---|---|---|")
    growths = []
    for name, samples in memory.items():
        seconds, megabytes = np.array(samples[int(WARM_UP * len(samples)) :]).T
        trend = np.polyfit(seconds / 60, megabytes, 1)[0]
        growths.append(megabytes[-1] - megabytes[0])
        print(f"| {name} | {megabytes[0]:.1f} | {megabytes[-1]:.1f} | {trend:+.2f} |")
    return int(max(growths) >= GROWTH_TARGET_MB)


if __name__ == "__main__":
    sys.exit(main())
