"""Cycle time plus settling to 50 µm: unshaped, with the best fixed shaper, and by the model.

The motors follow their setpoints exactly, so that no servo's own error is counted. The links obey
the nonlinear elastic model, with each mass up to 5% off what the planner is told.
"""

import argparse
import itertools
import logging
from dataclasses import replace

import numpy as np

import scara_control as scara
from experiment_io.charts import COLORS, Chart, Curve
from loop_compiler.compiler import quickest
from scara_control.model.elasticity import IMMOVABLE, elastic_constants, held_modes
from scara_control.model.generated_elastic import step
from scara_control.model.kinematics import Array, Vector, tool_poses
from scara_control.model.load import Load
from scara_control.programs.program import Program, parse_program
from scara_control.reports.settling import SETTLED
from scara_control.settings.planning import SHAPERS
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.arm_builder import ArmBuilder
from scara_control.simulation.elastic_arm import ElasticArm

PERIOD, WATCHED, LOADS = 0.001, 12_000, (0.0, 2.0, 5.0)
# From x, y to x, y, in mm. The arm reaches from 170 to 550 mm.
MOVES = {
    "near the base": ("jump", (200, -120), (200, 120)),
    "standard cycle": ("jump", (380, -152), (380, 152)),
    "at full reach": ("jump", (510, -130), (510, 130)),
    "outwards": ("line", (220, 0), (520, 60)),
    "inwards": ("joint", (300, -420), (120, 200)),
    "10 mm step": ("line", (400, 0), (400, 10)),
}
Shaping = tuple[float | str, str]


def program(kind: str, start: tuple[int, int], end: tuple[int, int]) -> Program:
    first, last = (f"{{x: {x}, y: {y}, z: 200, yaw: 0}}" for x, y in (start, end))
    move = f"{{{kind}: {last}{', lift: 25, clear: 5' * (kind == 'jump')}}}"
    return parse_program(
        f"units: {{length: mm, angle: deg}}\nstart: {first}\nmoves: [{move}]", kind
    )


def follow(k: Vector, x: Vector, a: Array, links: Array) -> int:
    """Fill in the links' positions, for motors with the accelerations ``a``."""
    v = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for row in range(len(a)):
        for joint in range(4):
            links[row, joint] = x[joint] + x[4 + joint]
        held = (a[row, 0], a[row, 1], a[row, 2], a[row, 3], 0.0, 0.0, 0.0, 0.0)
        x, v = step(x, v, held, PERIOD, k, 0.0)
    return 0


def run(robot: scara.Robot, move: str, load: float, shaping: Shaping) -> tuple[int, Array]:
    """Return the tick at which the motion ends, and the tool's position in every tick."""
    options = {"shape": shaping[0], "shaper": shaping[1], "continuous_duty": False}
    plan = scara.plan(program(*MOVES[move]), robot=robot, payload=load, **options)  # type: ignore[arg-type]
    assert plan.origin
    _, q, v, _ = plan.origin[1].joints.arrays
    plant = replace(PlantSettings(), model_error=0.05, seed=list(MOVES).index(move))
    arm = ArmBuilder(robot, round(PERIOD * 1e9), servoed=True).build(Load(load), plant)
    assert isinstance(arm, ElasticArm)
    a = np.vstack((np.diff(v, axis=0) / PERIOD, np.zeros((WATCHED, 4))))
    links = np.empty(a.shape)
    quickest(follow, 60.0)(arm.held_k, (*q[0].tolist(), *arm.sag), IMMOVABLE * a, links)
    return len(q) - 1, tool_poses(robot.geometry, links)[:, :3]


def measure(robot: scara.Robot, move: str, load: float, shaping: Shaping) -> tuple[float, float]:
    """Return the time until the tool has settled, and its ringing after the stop."""
    end, tool = run(robot, move, load, shaping)
    distance = np.linalg.norm(tool[end:] - tool[-2000:].mean(axis=0), axis=1)
    settling = np.flatnonzero(distance > SETTLED).max(initial=0)
    return (end + settling) * PERIOD, float(distance.max())


def compare(name: str, frequencies: int) -> None:
    robot, cases = scara.load_robot(name), list(itertools.product(MOVES, LOADS))
    lowest = held_modes(robot, elastic_constants(robot, 2.0), robot.home).frequencies[0]
    tried = np.round(lowest * np.geomspace(0.6, 1.1, frequencies), 1).tolist()
    fixed: list[Shaping] = list(itertools.product(tried, SHAPERS))
    results = {
        shaping: np.array([measure(robot, *case, shaping) for case in cases])
        for shaping in (("off", "zvd"), ("model", "zvd"), *fixed)
    }
    best = min(fixed, key=lambda shaping: results[shaping][:, 0].mean())
    shown = np.array([results[each] for each in (("off", "zvd"), best, ("model", "zvd"))])
    print(f"\n`{name}`: seconds for {', '.join(f'{load:g}' for load in LOADS)} kg\n")
    print(f"| Move | Unshaped | {best[1].upper()} at {best[0]:g} Hz | Model |\n|---|---|---|---|")
    for move, times in zip(MOVES, np.split(shown[..., 0], len(MOVES), axis=1), strict=True):
        print(f"| {move} | {' | '.join(', '.join(f'{t:.2f}' for t in row) for row in times)} |")
    print(f"| **Mean** | {' | '.join(f'{t:.3f}' for t in shown[..., 0].mean(axis=1))} |")
    print(f"| Worst ringing (mm) | {' | '.join(f'{1e3 * x:.2f}' for x in shown[..., 1].max(1))} |")
    print(f"\nThe model is quicker in {(shown[2, :, 0] < shown[1, :, 0]).sum()} of {len(cases)}.")


def draw(file: str) -> None:
    from experiment_io.plots import plot_charts

    robot, curves = scara.load_robot("belt"), []
    for shape, color in zip(("off", "6.6", "model"), COLORS, strict=False):
        tool = run(robot, "at full reach", 2.0, (shape, "zvd"))[1]
        past = 1e3 * (tool[:2000, 1] - tool[-1, 1])
        curves.append(
            Curve(
                f"--shape {shape}",
                PERIOD * np.arange(2000),
                np.where(past > -8, past, np.nan),
                color,
            )
        )
    figure = plot_charts(
        "The belt robot stops at full reach", [Chart("past the target (mm)", curves)]
    )
    figure.set_size_inches(7, 3)
    figure.savefig(file, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frequencies", type=int, default=5, help="how many to try for each kind")
    parser.add_argument("--picture", metavar="FILE", help="only draw the picture of the manual")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.picture:
        draw(arguments.picture)
    for robot_name in () if arguments.picture else ("light-elastic", "belt"):
        compare(robot_name, arguments.frequencies)
