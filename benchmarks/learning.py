"""How the distance from the path falls with `scara learn`, on a mock servo that lags by 20 ms.

The arm is the realistic plant, and its logs have 100 rows a second. The long series has the lag
alone, and fresh noise of 20 µrad or µm in each log. Distances are the true tool's.
"""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import scara_control as scara
from scara_control.execution.nearest import distances
from scara_control.model.trajectory import Trajectory
from scara_control.programs.program import parse_program

LAG, NOISE = 0.02, 2e-5
SETTINGS = ("denso", "realistic", {"plant": {"servo_lag": LAG, "feedback_rate": 100.0}})
SQUARE = """
name: square
units: {length: mm, angle: deg}
start: {x: 380, y: -100, z: 200, yaw: 0}
speed: 300
blend: 3
moves: [{line: {y: 0}}, {line: {x: 280}}, {line: {y: -100}}, {line: {x: 380}}]
"""
JOBS = (("square", "light"), ("circle", "course"), ("course", "course"), ("light-cycle", "light"))


def on_the_mock(name: str, robot: str) -> Iterator[str]:
    """Yield each run's peak and RMS distance in µm."""
    program, learnt = parse_program(SQUARE, name) if name == "square" else name, None
    for _ in range(7):
        run = scara.simulate(program, robot=robot, settings=SETTINGS, correction=learnt)
        assert not run.fault, run.fault
        peak, rms = (1e6 * run.summary[f"{kind}_path_error_m"] for kind in ("peak", "rms"))
        yield f"{peak:.0f} / {rms:.0f}"
        learnt = scara.learn(program, run, robot=robot, correction=learnt)


def with_noise(count: int, log: Path) -> Iterator[float]:
    """Yield each run's true RMS distance in µm."""
    program, robot = parse_program(SQUARE, "square"), scara.load_robot("light")
    plan, learnt, rng = scara.plan(program, robot=robot), None, np.random.default_rng(0)
    velocity = np.gradient(plan.tool[:, :3], plan.t, axis=0)
    path, kept = Trajectory(plan.t, plan.tool[:, :3], velocity, velocity), np.exp(-0.001 / LAG)
    header = ",".join(["t", *(f"q.{name}" for name in robot.joint_names)])
    for _ in range(count):
        q = np.pad(
            scara.plan(program, robot=robot, correction=learnt).q, ((0, 200), (0, 0)), "edge"
        )
        q = (q[0] + lfilter([1 - kept], [1, -kept], q - q[0], axis=0))[::10]
        time = np.arange(len(q), dtype=np.float64) / 100
        off = distances(path, time - LAG, robot.forward_kinematics(q)[:, :3])
        yield 1e6 * float(np.sqrt(np.mean(off**2)))
        np.savetxt(log, np.column_stack((time, rng.normal(q, NOISE))), delimiter=",", header=header)
        learnt = scara.learn(program, log, robot=robot, correction=learnt)


def main() -> None:
    print("| Program | Uncorrected | 1 round | 3 rounds | 6 rounds |\n|---|---|---|---|---|")
    for name, robot in JOBS:
        cells = list(on_the_mock(name, robot))
        print(f"| `{name}` | {' | '.join(cells[number] for number in (0, 1, 3, 6))} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        rms = np.array(list(with_noise(101, Path(folder, "log.csv"))))
    print(
        f"\nWith noise the RMS is {rms[0]:.0f} µm uncorrected, and at most {rms[6:].max():.0f} µm"
    )
    print(
        f"later: {rms[6:16].mean():.1f} µm in rounds 6 to 15, {rms[-10:].mean():.1f} in 91 to 100"
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
