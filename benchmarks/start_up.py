"""How long the commands take as whole processes, once files and caches are warm."""

import statistics
import subprocess
import sys
import tempfile
import time

from offline.timing import whole_process

import scara_control

ROUNDS = 5
MODULES = {
    "scara": "scara_control",
    "cart-pendulum": "cart_pendulum_sim",
    "horseshoe": "horseshoe_sim",
}
COMMANDS = (
    "scara --help",
    "cart-pendulum --help",
    "horseshoe --help",
    "scara plan course",
    "scara sim course",
    "cart-pendulum sim balance",
    "horseshoe sim",
)


def seconds_until_moving() -> float:
    """The demo says "Moving" once the controller has begun the motion."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "scara_control", "run", "course", "--out", out]
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            next(line for line in run.stderr if line.startswith(b"Moving"))
            seconds = time.perf_counter() - began
            run.communicate(timeout=120)
    return seconds


def seconds_to_simulate() -> float:
    began = time.perf_counter()
    scara_control.simulate("course")
    return time.perf_counter() - began


def main() -> None:
    print(f"| Median of {ROUNDS} | Wall time | CPU time | Memory |\n|---|---|---|---|")
    for command in COMMANDS:
        name, *arguments = command.split()
        _, *warm = (whole_process(MODULES[name], *arguments) for _ in range(ROUNDS + 1))
        wall, cpu, memory = map(statistics.median, zip(*warm, strict=True))
        print(f"| `{command}` | {wall:.2f} s | {cpu:.2f} s | {memory:.0f} MB |", flush=True)
    moving = statistics.median(seconds_until_moving() for _ in range(ROUNDS))
    print(f"| `scara run course`, until the arm moves | {moving:.2f} s | | |")
    # Last, since a child's memory counts at least its parent's.
    _, *calls = (seconds_to_simulate() for _ in range(ROUNDS + 1))
    print(f'| `simulate("course")`, once imported | {statistics.median(calls):.2f} s | | |')


if __name__ == "__main__":
    main()
