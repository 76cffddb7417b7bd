"""The 25-305-25 mm cycle, there and back, under each timing: its time and tracking error."""

from typing import Any

from scara_control import load_robot, simulate
from scara_control.programs.loading import load_program
from scara_control.programs.program import parse_program

FASTEST = {"timing": "fastest"}
ONCE = FASTEST | {"continuous_duty": False}


def row(name: str, text: str, robot: str | None, payload: float, **options: Any) -> None:
    program, arm = parse_program(text, name), load_robot(robot)
    known = simulate(program, robot=robot, payload=payload, **options).summary
    unknown = simulate(
        program, robot=robot, payload=payload + 1, assumed_payload=payload, **options
    )
    peak = max(known["peak_effort"][j.name] / j.effort_limit for j in arm.joints)
    rms = max(known["rms_effort"][j.name] / j.rated_effort for j in arm.joints)
    errors = [f"{summary['peak_error_m'] * 1e6:.0f} µm" for summary in (known, unknown.summary)]
    if unknown.fault:
        errors[1] = "saturates, and is stopped"
    heat = f" {rms:.0%} |" if robot else ""
    print(
        f"| {name} | {known['cycle_s']:.3f} s | {peak:.0%} |{heat} {errors[0]} | {errors[1]} |",
        flush=True,
    )


def main() -> None:
    errors = "Peak error | With 1 kg unknown |"
    print(f"| Light robot, 2 kg | Cycle | Peak effort | RMS of rating | {errors}\n{'|---' * 6}|")
    arches = load_program("light-cycle").to_yaml()
    round_ = arches.replace("clear: 5", "clear: 5, cross: joint")
    for name, text, options in (
        ("The program's own timing", arches, {}),
        ("Fastest, repeating for ever", arches, FASTEST),
        ("The same with `cross: joint`", round_, FASTEST),
        ("Fastest, once", arches, ONCE),
    ):
        row(name, text, "light", 2, **options)

    print(f"\n| Course robot, 5 kg | Cycle | Peak effort | {errors}\n{'|---' * 5}|")
    arches = load_program("cycle").to_yaml()
    # A jump that stays vertical for its whole lift stops at both corners.
    stops = arches.replace("clear: 5", "clear: 25")
    for name, text, options in (
        ("Own timing, stopping at each point", stops, {}),
        ("Own timing", arches, {}),
        ("Own timing with `profile: s-curve`", arches + "profile: s-curve", {}),
        ("Fastest, stopping at each point", stops, FASTEST),
        ("Fastest", arches, FASTEST),
        ("Fastest with no reserve", arches, FASTEST | {"effort_reserve": 0}),
    ):
        row(name, text, None, 5, **options)


if __name__ == "__main__":
    main()
