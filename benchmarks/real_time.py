"""Run the course in real time several times, with and without real-time priority."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

LATE_TARGET, ERROR_TARGET = 0.01, 0.5e-3


def stolen_seconds() -> float:
    """Return for how long a virtual machine's host has withheld the processors, since boot."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def run_course(priority: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "settings.yaml")
        settings.write_text(f"/**: {{ros__parameters: {{priority: {priority}}}}}")
        command = [sys.executable, "-m", "scara_control", "run", "course"]
        options = ["--settings", str(settings), "--out", folder]
        before = stolen_seconds()
        subprocess.run([*command, *options], check=True, capture_output=True, timeout=120)
        summary = json.loads(Path(folder, "summary.json").read_text())
        return summary | {"stolen_s": stolen_seconds() - before}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    count = parser.parse_args().runs
    print(f"Median (worst) of {count} runs. Targets: under 1% late, and a peak under 500 µm.\n")
    print("| Priority | Late % | Peak µm | Round trip p50 µs | p99 µs | Stolen ms | On target |")
    print("|---|---|---|---|---|---|---|")
    for priority in (40, 0):
        runs = [run_course(priority) for _ in range(count)]
        late = [run["late_ticks"] / run["ticks"] for run in runs]
        error = [run["peak_error_m"] for run in runs]
        met = sum(a < LATE_TARGET and b < ERROR_TARGET for a, b in zip(late, error, strict=True))
        cells = [
            f"{statistics.median(values) * scale:.{digits}f} ({max(values) * scale:.{digits}f})"
            for values, scale, digits in (
                (late, 100, 2),
                (error, 1e6, 1),
                ([run["round_trip_p50_s"] for run in runs], 1e6, 0),
                ([run["round_trip_p99_s"] for run in runs], 1e6, 0),
                ([run["stolen_s"] for run in runs], 1e3, 0),
            )
        ]
        print(f"| {runs[0]['priority']} | {' | '.join(cells)} | {met} of {count} |", flush=True)


if __name__ == "__main__":
    main()
