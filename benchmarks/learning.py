"""How the distance from the path falls with `scara learn`, on a mock servo that lags by 20 ms.

The arm is the realistic plant, and its logs have 100 rows a second. For the long series each log
gets fresh noise of 20 µrad or µm on top. Distances are the true tool's.
"""

import argparse
import logging
from collections.abc import Iterator

import numpy as np

import scara_control as scara
from experiment_io.result import Contents, Result
from scara_control.programs.program import parse_program

SETTINGS = ("denso", "realistic", {"plant": {"servo_lag": 0.02, "feedback_rate": 100.0}})
SQUARE = """
name: square
units: {length: mm, angle: deg}
start: {x: 380, y: -100, z: 200, yaw: 0}
speed: 300
blend: 3
moves: [{line: {y: 0}}, {line: {x: 280}}, {line: {y: -100}}, {line: {x: 380}}]
"""
JOBS = (("square", "light"), ("circle", "course"), ("course", "course"), ("light-cycle", "light"))


def rounds(name: str, robot_name: str, count: int, noise: float) -> Iterator[tuple[float, float]]:
    """Yield each run's peak and RMS distance in µm."""
    program = parse_program(SQUARE, name) if name == "square" else name
    robot, rng, learnt = scara.load_robot(robot_name), np.random.default_rng(0), None
    for _ in range(count):
        run = scara.simulate(program, robot=robot, settings=SETTINGS, correction=learnt)
        assert not run.fault, run.fault
        yield 1e6 * run.summary["peak_path_error_m"], 1e6 * run.summary["rms_path_error_m"]
        log = {f"q.{joint}": run.columns[f"q_meas.{joint}"] for joint in run.joint_names}
        log = {title: rng.normal(values, noise) for title, values in log.items()}
        contents = Contents(name, {}, {}, {"t": run.t, **log})
        learnt = scara.learn(program, Result(lambda: contents), robot=robot, correction=learnt)  # type: ignore[arg-type]  # noqa: B023


def main(long_series: int) -> None:
    print("| Program | Uncorrected | 1 round | 3 rounds | 6 rounds |\n|---|---|---|---|---|")
    for name, robot in JOBS:
        distances = list(rounds(name, robot, 7, 0.0))
        cells = ("{:.0f} / {:.0f}".format(*distances[number]) for number in (0, 1, 3, 6))
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    if long_series:
        rms = np.array(list(rounds("square", "light", long_series + 1, 2e-5)))[:, 1]
        early, late = rms[6:16].mean(), rms[-10:].mean()
        print(
            f"\n`square` with noise: RMS {rms[0]:.0f} µm, then {early:.1f} µm over rounds 6 to 15, "
            f"{late:.1f} µm over the last 10 of {long_series}, and at most {rms[6:].max():.0f} µm"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="of the long series")
    logging.disable(logging.INFO)
    main(parser.parse_args().rounds)
