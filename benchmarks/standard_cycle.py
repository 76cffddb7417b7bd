"""The 25-305-25 mm cycle, there and back, under each timing: its time and tracking error."""

import numpy as np

from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.programs.program import Program, parse_program
from scara_control.reports.outcome import Outcome
from scara_control.reports.summary import format_length
from scara_control.simulation.offline import simulate


def run(program: Program, **options: object) -> Outcome:
    experiment = Experiment.load(**options)
    motion = prepare_motion(experiment, program)
    return Outcome.of(experiment, motion, simulate(experiment, motion))


def main() -> None:
    arches = load_program("cycle")
    # A jump that stays vertical for its whole lift stops at both corners.
    stops = parse_program(arches.to_yaml().replace("clear: 5", "clear: 25"), "stops")
    smooth = parse_program(arches.to_yaml() + "profile: s-curve", "smooth")
    fastest = {"planner__timing": "fastest"}
    print("| Timing | Cycle | Peak effort | Peak error | RMS error | Peak error, 1 kg unknown |")
    print("|---|---|---|---|---|---|")
    for name, program, options in (
        ("Trapezoids, stopping at each point", stops, {}),
        ("Trapezoids, blended", arches, {}),
        ("S-curves, blended", smooth, {}),
        ("Fastest, stopping at each point", stops, fastest),
        ("Fastest, blended", arches, fastest),
        ("The same with no reserve", arches, fastest | {"planner__effort_reserve": 0}),
    ):
        known = run(program, **options)
        unknown = run(program, payload=6, assumed_payload=5, **options)
        limits = [joint.effort_limit for joint in known.experiment.robot.joints]
        errors = (known.tracking.peak, known.tracking.rms, unknown.tracking.peak)
        effort = np.abs(known.effort / limits).max()
        cells = (f"{known.plan.cycle_time:.3f} s", f"{effort:.0%}", *map(format_length, errors))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
