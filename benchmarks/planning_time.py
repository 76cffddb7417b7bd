"""Processor time from a program's text to its checked joint setpoints, as a share of the motion."""

import statistics
import time

from long_programs import circle

from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.programs.program import parse_program
from scara_control.programs.table import parse_table

PALLETS = """
points: {feeder: [0.72, -0.4, 0.15, 0]}
pallets: {tray: {first: [0.72, 0.1, 0.1, 0.5], counts: [10, 10, 4], pitch: [0.015, 0.03, 0.05]}}
start: feeder
moves:
  - for_each: tray
    moves:
      - {jump: tray, lift: 0.05, payload: 1}
      - {line: {by: {z: 0.05}}, blend: 0.01}
      - {joint: feeder, payload: 3}
"""


def dense(points: int, speed: float) -> str:
    """Return `circle` without times, as one blended path."""
    rows = (row.split(",") for row in circle(points).splitlines()[1:])
    lines = (f"- {{x: {x}, y: {y}, z: {z}, yaw: 0}}\n" for _, x, y, z, _ in rows)
    return f"blend: 0.0001\nspeed: {speed}\nwaypoints:\n" + "".join(lines)


def takeovers(experiment: Experiment, x: float) -> list[float]:
    """Return the time to plan a line to another target, at every 20th tick of a line."""
    old = parse_program(f"start: [{x}, -0.2, 0.1, 0]\nmoves: [line: {{y: 0.2}}]", "old")
    new = parse_program(f"moves: [line: [{x + 0.1}, 0.1, 0.25]]", "new")
    seconds = []
    joints = prepare_motion(experiment, old).joints[10::20]
    rows = (map(tuple, values.tolist()) for values in joints.arrays[1:])
    for q, v, a in zip(*rows, strict=True):
        start = time.process_time()
        prepare_motion(experiment, new, measured=q, moving=(v, a))
        seconds.append(time.process_time() - start)
    return seconds


def main() -> None:
    names = ("course", "cycle", "pallet", "circle")
    cases = [(f"`{name}`", parse_program, load_program(name).to_yaml()) for name in names]
    cases += [
        ("400 parts to a pallet", parse_program, PALLETS),
        ("10,000 stops, 1 mm apart", parse_table, circle(10_000)),
        ("10,000 blends, 1 mm apart, at 0.1 m/s", parse_program, dense(10_000, 0.1)),
        ("The same at up to 1 m/s", parse_program, dense(10_000, 1.0)),
    ]
    print("| Program | Its own timing | Planning | Fastest | Planning |\n|---|---|---|---|---|")
    experiments = [Experiment.load(planner__timing=timing) for timing in ("program", "fastest")]
    for name, parse, text in cases:
        cells = []
        for experiment in experiments:
            seconds: list[float] = []
            while len(seconds) < 5 and sum(seconds) < 2:
                start = time.process_time()
                duration = prepare_motion(experiment, parse(text, name)).plan.cycle_time
                seconds.append(time.process_time() - start)
            cells += [f"{duration:.4g} s", f"{statistics.median(seconds) / duration:.1%}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("\n| New target in mid-move | Median | Longest |\n|---|---|---|")
    for robot, x in ((None, 0.8), ("light", 0.35)):
        for timing in ("program", "fastest"):
            seconds = takeovers(Experiment.load(robot=robot, planner__timing=timing), x)
            median, longest = statistics.median(seconds) * 1e3, max(seconds) * 1e3
            print(f"| {robot or 'course'} robot, {timing} | {median:.0f} ms | {longest:.0f} ms |")


if __name__ == "__main__":
    main()
