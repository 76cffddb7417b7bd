"""Run the course with the plant on one host and the other nodes on another. Needs root and `ip`.

The hosts are two network namespaces, joined by a veth pair and connected to nothing else.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from plant_ros.graph import NODE_ENVIRONMENT, ros_arguments
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.ros.graph import describe_graph

ARM, DESK = (f"scara-{name}-{os.getpid()}" for name in ("arm", "desk"))
ADDRESSES = {ARM: "192.0.2.1", DESK: "192.0.2.2"}
NAMESPACE = "/two_hosts"


def ip(command: str) -> str:
    return subprocess.check_output(["ip", *command.split()], text=True)


@contextmanager
def hosts() -> Iterator[None]:
    with ExitStack() as stack:
        for host in ADDRESSES:
            ip(f"netns add {host}")
            stack.callback(ip, f"netns delete {host}")
        ip(f"-n {ARM} link add wire type veth peer name wire netns {DESK}")
        for host, address in ADDRESSES.items():
            ip(f"-n {host} address add {address}/30 dev wire")
            ip(f"-n {host} link set wire up")
            ip(f"-n {host} link set lo up")
        yield


@contextmanager
def python_on(host: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    peer = ADDRESSES[DESK if host == ARM else ARM]
    discovery = {"ROS_STATIC_PEERS": peer}
    command = ["ip", "netns", "exec", host, sys.executable, "-m", *arguments]
    environment = os.environ | NODE_ENVIRONMENT | discovery
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--priority", type=int, default=40)
    priority = parser.parse_args().priority
    if os.geteuid():
        parser.error("network namespaces need root")
    experiment = Experiment.load()
    start = prepare_motion(experiment, load_program("course")).start
    with hosts(), tempfile.TemporaryDirectory() as out, ExitStack() as stack:
        for node in describe_graph(experiment, start, lockstep=False):
            node.parameters["priority"] = priority
            command = node.module, node.name, *ros_arguments(NAMESPACE), *node.parameter_arguments
            stack.enter_context(python_on(ARM if node.name == "plant" else DESK, *command))
        run = "run", "course", "--attach", "--namespace", NAMESPACE, "--out", out
        status = stack.enter_context(python_on(DESK, "scara_control", *run)).wait(300)
        if not Path(out, "summary.json").exists():
            return status
        summary = json.loads(Path(out, "summary.json").read_text())
        packets = json.loads(ip(f"-n {ARM} -json -stats link show wire"))[0]["stats64"]

    ticks, commands = summary["ticks"], packets["rx"]["packets"]
    print(f"Priority {summary['priority']}, load average {os.getloadavg()[0]:.1f}.\n")
    print(
        "| Ticks | Late % | Peak µm | Round trip p50 µs | p99 µs | Packets to the plant | Fault |"
    )
    print("|---|---|---|---|---|---|---|")
    print(
        f"| {ticks} | {100 * summary['late_ticks'] / ticks:.2f} "
        f"| {summary['peak_error_m'] * 1e6:.1f} | {summary['round_trip_p50_s'] * 1e6:.0f} "
        f"| {summary['round_trip_p99_s'] * 1e6:.0f} | {commands} | {summary['fault'] or 'none'} |"
    )
    if commands < ticks - summary["late_ticks"]:
        print("The commands went through shared memory, and not over the wire.")
        return 1
    return status


if __name__ == "__main__":
    sys.exit(main())
