"""Our offline loop beside MuJoCo, Pinocchio and Drake, on the same robot and task.

Prints Markdown tables, and fails if a simulator disagrees on the motion. Models and setpoints are
built before the clock starts. The peers are the extra `bench`, and a missing one is skipped.
"""

import argparse
import importlib
import sys

import numpy as np
from offline import ours
from offline.task import Simulator, Task, course_task
from offline.timing import least_times

from loop_compiler.compiler import available

COMPILED, PLAIN = "Ours, compiled", "Ours, as Python"
UNLOGGED = "Ours, compiled, without the log"
BASELINE = "MuJoCo with a Pinocchio controller"
# Each peer's module and function, and by how much a joint may differ from ours, in rad or m.
PEERS = {
    "MuJoCo alone, replaying the efforts": ("with_mujoco", "alone", 1e-9),
    BASELINE: ("with_mujoco", "with_controller", 1e-9),
    "Pinocchio with NumPy": ("with_pinocchio", "with_numpy", 1e-9),
    "Drake's InverseDynamicsController (RK2)": ("with_drake", "with_controller", 1e-6),
}


def simulators(task: Task) -> dict[str, Simulator]:
    found, versions = {}, {}
    if available():
        found[COMPILED] = ours.scara(task, compiled=True)
    else:
        print(f"Skipped: {COMPILED}. llvmlite is missing: pip install 'scara_control[fast]'")
    found[PLAIN] = ours.scara(task, compiled=False)
    for name, (file, function, _) in PEERS.items():
        try:
            module = importlib.import_module(f"offline.{file}")
        except ImportError as error:
            print(f"Skipped: {name}. {error}: pip install 'scara_control[bench]'")
            continue
        found[name] = getattr(module, function)(task)
        versions[file.removeprefix("with_")] = module.VERSION
    print("Peers:", ", ".join(f"{name} {version}" for name, version in versions.items()))
    return found


def compare(rounds: int) -> None:
    """Print the comparison."""
    task = course_task()
    found = simulators(task)
    motions = {name: run() for name, run in found.items()}
    reference = motions[PLAIN]
    differences = {name: np.abs(motion - reference).max() for name, motion in motions.items()}
    unlogged = {UNLOGGED: ours.scara_unlogged(task)} if COMPILED in found else {}
    times, duration = least_times(unlogged | found, rounds), task.motion.joints.time[-1]
    print(
        f"The course task: {len(reference):,} ticks, in which joints stray up to "
        f"{np.abs(reference - task.position).max():.1e} rad or m from their setpoints.\n"
    )
    print("| One run | CPU time | Times real time | Times ours, logged | Joints differ by |")
    print("|---|---|---|---|---|")
    ours_logged = times.get(COMPILED, times[PLAIN])
    for name, time in times.items():
        differs = {PLAIN: "(the reference)", UNLOGGED: "-"}.get(name) or f"{differences[name]:.0e}"
        cells = (
            f"{time * 1e3:.3g} ms | {duration / time:,.0f} | {time / ours_logged:.3g} | {differs}"
        )
        print(f"| {name} | {cells} |", flush=True)
    allowed = {COMPILED: 1e-9, PLAIN: 0.0} | {name: peer[2] for name, peer in PEERS.items()}
    if wrong := [name for name in found if not differences[name] <= allowed[name]]:
        sys.exit(f"These disagree on the motion: {', '.join(wrong)}")


def others(rounds: int) -> None:
    print("\n| One run | Simulated | CPU time | Times real time |\n|---|---|---|---|")
    runs = {"The cart, balancing": ours.cart(), "The horseshoe's throw": ours.horseshoe()}
    for name, time in least_times(runs, rounds).items():
        duration = runs[name]()
        print(f"| {name} | {duration:.3g} s | {time * 1e3:.3g} ms | {duration / time:,.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help="timings of each; the least counts")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    compare(arguments.rounds)
    others(arguments.rounds)


if __name__ == "__main__":
    main()
