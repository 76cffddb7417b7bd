"""The stop on contact, on the light robot and the realistic plant.

It counts false stops over many seeds of the light robot's programs. Then it pushes the tool with
30 N at seeded times and in seeded directions, and takes the time until the supervisor trips.
"""

import argparse
import dataclasses

import numpy as np

from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.simulation import ticks
from scara_control.simulation.closed_loop import ClosedLoop

FORCE, WITHIN = 30.0, 0.03
JOBS = (("light-tray", 0.0), ("light-cycle", 2.0))
TIMINGS = ("program", "fastest")


def closed_loop(
    program: str, payload: float, timing: str, runs: int
) -> tuple[Experiment, ClosedLoop]:
    arm = Experiment.load("light", payload=payload, settings="realistic", planner__timing=timing)
    return arm, ClosedLoop(arm, prepare_motion(arm, load_program(program)), runs)


def false_stops(seeds: int) -> None:
    print("| Program | Timing | False stops |\n|---|---|---|")
    for program, payload in JOBS:
        for timing in TIMINGS:
            arm, loop = closed_loop(program, payload, timing, seeds)
            plants = (dataclasses.replace(arm.settings.plant, seed=seed) for seed in range(seeds))
            faults = [loop.run(plant=plant).fault for plant in plants]
            print(f"| `{program}` | {timing} | {sum(map(bool, faults))} of {seeds} |")


def pushes(count: int) -> None:
    arm, loop = closed_loop("light-tray", 0.0, "fastest", count)
    random, joints, rows = np.random.default_rng(0), loop.joints, []
    for seed in range(count):
        row, direction = random.integers(len(joints) - 200), random.normal(size=3)
        force = FORCE * direction / np.linalg.norm(direction)
        plant = dataclasses.replace(
            arm.settings.plant, seed=seed, push=tuple(force.tolist()), push_time=joints.time[row]
        )
        run = loop.run(plant=plant, keep_rows=True)
        assert run.rows is not None
        # The clock slows in the tick after the trip.
        slowed = np.flatnonzero(run.rows[row:, ticks.CLOCK + 1] < 1)
        caught = (run.fault or "").startswith("contact") and len(slowed)
        seconds = (slowed[0] - 1) * joints.time[1] if caught else np.inf
        rests = not joints.velocity[row : row + 30].any()
        rows.append((seconds, joints.time[row] < 1, rests))
    seconds, early, rests = np.array(rows).T
    print(
        f"\n| A push of {FORCE:g} N for 0.1 s | Pushes | Caught | In {WITHIN * 1e3:g} ms | Median |"
    )
    print("|---|---|---|---|---|")
    for name, some in (
        ("In the first second", early == 1),
        ("Later", early == 0),
        ("At rest", rests == 1),
    ):
        times = seconds[some]
        shares = f"{np.isfinite(times).mean():.0%} | {(times <= WITHIN).mean():.0%}"
        print(f"| {name} | {len(times)} | {shares} | {np.median(times) * 1e3:.0f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()
    false_stops(options.seeds)
    pushes(4 * options.seeds)


if __name__ == "__main__":
    main()
