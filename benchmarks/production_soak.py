"""A program without an end, for 10,000 parts: does its memory stop growing?

The sequencer, the controller and the simulated plant run in one process, at 250 Hz to save time.
Each part is waited for, picked, checked by a sensor and placed. One pick in twenty fails.
"""

import argparse
import resource
import time

from scara_control.execution.experiment import Experiment
from scara_control.execution.sequencing.rehearsal import prepare_program
from scara_control.programs.attachments import embedded
from scara_control.programs.program import parse_program
from scara_control.simulation.reacting import SimulatedRun
from scara_control.simulation.scripts import NO_SCRIPTS

CELL = """units: {length: mm, angle: deg}
simulation:
  feeder: {at: {x: 350, y: 0, z: 150}, input: ready, refill: 0.1}
  gripper: {holding: holding, failed_picks: 0.05}"""
PROGRAM = f"""units: {{length: mm, angle: deg}}
cell: {embedded(CELL, "cell")}
start: [350, 0, 150, 0]
moves:
  - repeat: forever
    moves:
      - retry: 9
        moves: [gripper: open, {{wait: ready, timeout: 1}}, {{line: {{y: 0}}, gripper: close}}]
        until: holding
      - {{line: {{y: 15}}, gripper: open}}
      - count: parts"""


def main(parts: int) -> None:
    experiment = Experiment.load("light", loop__rate=250)
    motion = prepare_program(experiment, parse_program(PROGRAM, "soak"))
    run = SimulatedRun(experiment, motion, NO_SCRIPTS)
    goal, production = (
        run.loop.dispatcher.submit("soak", motion.plan.program),
        run.record.production,
    )
    print("| Parts | Picks | Simulated | CPU | Peak memory |\n|---|---|---|---|---|")
    for fifth in range(1, 6):
        while production.parts < parts * fifth // 5:
            assert not goal.has_ended, goal.reason
            run.tick()
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        times = f"{run.time:.0f} s | {time.process_time():.0f} s"
        print(
            f"| {production.parts} | {production.picks} | {times} | {megabytes:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=10_000)
    main(parser.parse_args().parts)
