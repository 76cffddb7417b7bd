"""Our ROS loop beside an empty rclpy loop, and the highest rate that it holds.

Ours moves all the time, with the next goal waiting in the queue: either between two poses, or
picking parts from a belt, which is planned again and again while the arm rides along. A tick that
is late or skipped counts as an infinite round trip. CPU is that of plant and controller together.
"""

import argparse
import contextlib
import itertools
import json
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticStatus

import scara_control
from experiment_io.errors import ScaraControlError
from plant_ros import qos
from plant_ros.graph import ros_arguments, run_graph
from plant_ros.plant_log import PlantLogReader
from plant_ros.scheduling import without_preempting
from plant_ros.spinning import open_node, spin_once
from scara_control.execution.experiment import Experiment
from scara_control.ros.graph import describe_graph

POSES = [(0.0, -0.8, 0.1, 0.0), (0.5, -0.6, 0.4, 0.5)]
RATES = (1000, 1500, 2000, 2500, 3000, 4000, 5000)
ON_TIME_TARGET, P99_TARGET = 0.995, 1.2


@dataclass(frozen=True)
class Figures:
    trips: np.ndarray
    cpu_per_tick: float
    stolen: float
    goals: int = 0

    @property
    def on_time(self) -> float:
        return float(np.isfinite(self.trips).mean())

    def percentile(self, percent: float) -> float:
        ranked = np.sort(np.nan_to_num(self.trips, nan=math.inf, posinf=math.inf))
        return float(ranked[int(len(ranked) * percent / 100)])

    def row(self, name: str) -> str:
        times = (self.percentile(50), self.percentile(99), self.cpu_per_tick)
        cells = [f"{t * 1e6:.0f}" if math.isfinite(t) else "late" for t in times]
        return f"| {name} | {' | '.join(cells)} | {self.on_time:.2%} | {self.stolen:.2%} |"


def meter(processes: Sequence[psutil.Process], rate: float) -> Callable[[], tuple[float, float]]:
    """Return a function that gives the CPU time per tick, and the host's stolen share, from now."""

    def read() -> np.ndarray:
        used = sum(sum(process.cpu_times()[:2]) for process in processes)
        return np.array([used, psutil.cpu_times().steal / psutil.cpu_count(), time.monotonic()])

    def finish() -> tuple[float, float]:
        used, stolen, seconds = read() - start
        return used / seconds / rate, stolen / seconds

    start = read()
    return finish


def empty_loop(executor: str, priority: int, seconds: float) -> Figures:
    script = Path(__file__).with_name("empty_loop.py")
    sides = [
        psutil.Popen(
            [sys.executable, script, side, executor, str(priority), str(seconds + extra)],
            stdout=subprocess.PIPE,
            text=True,
        )
        for side, extra in (("plant", 2), ("controller", 3))
    ]
    sides[0].stdout.readline()
    finish = meter(sides, 1000)
    time.sleep(seconds - 1)
    cost = finish()
    trips = np.array(json.loads(sides[0].stdout.read()), float)
    psutil.wait_procs(sides, timeout=10)
    return Figures(trips[: int(seconds * 1000)], *cost)


def our_loop(
    priority: int, seconds: float, rate: float = 1000, together: bool = False, belt: bool = False
) -> Figures:
    options = {"loop__priority": priority, "loop__rate": rate, "loop__one_process": together}
    options |= {"robot": "light"} if belt else {}
    experiment, namespace = Experiment.load(**options), f"/bench_{os.getpid()}_{time.time_ns()}"
    period_ns, results = experiment.settings.loop.period_ns, []
    # A plant that waits would also stand still while a ride on the belt is planned.
    nodes = describe_graph(experiment, None, lockstep=False, waits=not belt)
    with (
        run_graph(nodes, namespace),
        scara_control.Client(namespace, 120) as client,
        open_node("log", ["log", *ros_arguments(namespace)]) as node,
        # As in `scara run`, which records the same log.
        without_preempting(),
    ):
        log = PlantLogReader(node, experiment.robot.role_names, period_ns)
        skipped = [0.0]

        def on_status(message: DiagnosticStatus) -> None:
            skipped.extend(float(pair.value) for pair in message.values if pair.key == "skipped_s")

        node.create_subscription(DiagnosticStatus, "status", on_status, qos.LATCHED_QUEUE)
        poses = itertools.cycle(POSES)

        def send() -> scara_control.GoalHandle:
            if belt:
                return client.send("belt-pick", approach=True)
            return client.send_pose(*next(poses), speed=0.7)

        goals = [send(), send()]
        while goals[0].state in ("queued", "approaching"):
            time.sleep(0.01)
        children = psutil.Process().children()
        loop = [p for p in children if p.cmdline()[3] in ("plant", "controller", "nodes")]
        end = time.monotonic() + seconds

        def keep_moving() -> None:
            while time.monotonic() < end and all(result.done for result in results):
                with contextlib.suppress(TimeoutError):
                    results.append(goals[-2].wait(end - time.monotonic()))
                    goals.append(send())

        while not log.ticks_since(0):
            spin_once(node)
        for _ in range(200):
            node.executor.spin_once(timeout_sec=0)
        before, finish = skipped[-1], meter(loop, rate)
        start_ns = time.time_ns() - round(before * 1e9)
        mover = threading.Thread(target=keep_moving)
        mover.start()
        while mover.is_alive():
            spin_once(node)
        cost, missed_s = finish(), skipped[-1] - before
        # The log comes in batches, and the last ones are still on their way.
        while log.ticks_since(start_ns) < seconds * rate:
            spin_once(node)
        goals[-2].cancel()
        goals[-2].wait()
    for result in results:
        result.raise_unless_done()
    trips = log.rows(start_ns, int(seconds * rate)).round_trip
    missed = np.full(round(missed_s * rate), np.nan)
    return Figures(np.append(trips, missed), *cost, len(results))


def compare(priority: int, seconds: float) -> None:
    print(f"\nPriority {priority}, {seconds:g} s each:\n")
    print(
        "| Loop | p50 µs | p99 µs | CPU µs per tick | On time | Stolen |\n|---|---|---|---|---|---|"
    )
    found = {}
    for name, measure in (
        # With priority both sides share a core, and under this executor one starves the other.
        ("Empty, stock executor, no priority", lambda: empty_loop("stock", 0, seconds)),
        ("Empty, events executor", lambda: empty_loop("events", priority, seconds)),
        ("Ours, goal after goal", lambda: our_loop(priority, seconds)),
        ("Ours, picking from a belt", lambda: our_loop(priority, seconds, belt=True)),
        ("Ours, goal after goal, one process", lambda: our_loop(priority, seconds, together=True)),
    ):
        found[name] = measure()
        print(found[name].row(name), flush=True)
    stock, events, goals, belt, _ = found.values()
    for name, ours in ((f"Over {goals.goals} goals", goals), ("On the belt", belt)):
        print(
            f"\n{name}: p99 {ours.percentile(99) / events.percentile(99):.2f} of the empty loop's "
            f"(target {P99_TARGET}), CPU {ours.cpu_per_tick / stock.cpu_per_tick:.2f} of the stock "
            f"executor's (target 0.6), {ours.on_time:.2%} on time (target {ON_TIME_TARGET:.1%})."
        )


def highest_rate(priority: int, seconds: float, together: bool) -> None:
    shares = []
    for rate in RATES:
        try:
            share = our_loop(priority, seconds, rate, together).on_time
        except ScaraControlError as error:
            shares.append(f"{rate} Hz: {error}")
            break
        shares.append(f"{rate} Hz {share:.2%}")
        if share < 0.97:
            break
    print(f"On time in {'one process' if together else 'four'}: {', '.join(shares)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--priority", type=int, nargs="*", default=[40, 0])
    parser.add_argument("--rate-seconds", type=float, default=5, help="0 skips the rates")
    options = parser.parse_args()
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.setdefault("ROS_DOMAIN_ID", str(10 + os.getpid() % 90))
    for priority in options.priority:
        compare(priority, options.seconds)
    for together in (False, True) if options.rate_seconds else ():
        highest_rate(max(options.priority, default=40), options.rate_seconds, together)


if __name__ == "__main__":
    main()
