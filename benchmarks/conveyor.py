"""How far the tool is from a part on a belt while its gripper closes.

The light robot picks six parts, and rides on each for 0.3 s. The errors are the simulated arm's
true ones, from the part's true place. The belt runs at 0.25 m/s, or changes by a fifth each second.
"""

import time

import numpy as np

import scara_control
from scara_control.programs.attachments import embedded
from scara_control.programs.program import parse_program
from scara_control.simulation.scripts import NO_SCRIPTS
from scara_control.simulation.world import World

EVERY, RIDE = 1.83, 0.3
STEADY, CHANGING = [[0, 250]], [[second, 250 - 50 * (second % 2)] for second in range(100)]
CELL = """units: {length: mm, angle: deg}
conveyors:
  belt: {origin: {x: 400, y: -560, z: 120, yaw: 90}, window: [300, 860], encoder: wheel, scale: 40}
simulation: {belts: {belt: {every: %s, speeds: %s}}}"""
PROGRAM = """units: {length: mm, angle: deg}
cell: %s
start: [330, 0, 200, 90]
moves:
  - repeat: 6
    moves:
      - track: belt
        moves: [{jump: belt, lift: 30}, gripper: close, dwell: %s, line: {by: {z: 30}}]
      - {jump: [250, 200, 150], lift: 10, gripper: open}"""
ARMS = {
    "ideal plant": [],
    "realistic plant": ["realistic"],
    "position servo, 40 ms late": ["denso", {"plant": {"servo_delay": 0.04}}],
}


def errors(settings: list, speeds: list) -> tuple[str, str]:  # type: ignore[type-arg]
    """Return the largest error in the belt's plane with any misses, and that in height."""
    program = parse_program(PROGRAM % (embedded(CELL % (EVERY, speeds), "cell"), RIDE), "belt")
    run = scara_control.simulate(program, robot="light", settings=settings)
    assert run.fault is None, run.fault
    world, level, height = World(program.devices, 0.0, 0, NO_SCRIPTS), 0.0, 0.0
    for event in (each for each in run.summary["events"] if each.get("gripper") == "close"):
        rows = (run.t >= event["t"]) & (run.t <= event["t"] + RIDE - 0.05)
        x, y, z, _ = run.tool[rows].T
        travel = np.array([world.travel("belt", t) for t in run.t[rows]])
        parts = (travel - world.travel("belt", EVERY * number) - 0.56 for number in range(40))
        level = max(level, min(np.hypot(x - 0.4, y - part).max() for part in parts))
        height = max(height, np.abs(z - 0.12).max())
    misses = run.summary["production"]["misses"]
    return f"{1e3 * level:.2f} mm" + f", {misses} missed" * bool(misses), f"{1e3 * height:.2f} mm"


def main() -> None:
    print("| Arm | Steady belt | Changing belt | In height |\n|---|---|---|---|")
    for name, settings in ARMS.items():
        (steady, height), (changing, _) = errors(settings, STEADY), errors(settings, CHANGING)
        print(f"| {name} | {steady} | {changing} | {height} |", flush=True)
    start = time.process_time()
    run = scara_control.simulate("belt-pick", robot="light")
    figures, seconds = run.summary["production"], time.process_time() - start
    print(
        f"belt-pick: {figures['parts']} parts, {figures['misses']} missed, {seconds:.1f} s of CPU"
    )


if __name__ == "__main__":
    main()
