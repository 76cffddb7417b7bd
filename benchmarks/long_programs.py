"""Time and memory of `scara plan` and `scara sim`, as whole processes, against a program's size."""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from experiment_io.errors import InputError, RefusedError

SECONDS_PER_MOVE = 0.06
# The last is longer than one motion may be.
SIZES = (100, 1000, 10_000, 100_000)
_REFUSALS = (InputError.exit_status, RefusedError.exit_status)


def circle(waypoints: int) -> str:
    """Return a table that goes round a circle in steps of 1 mm."""
    rows = ["t,x,y,z,yaw"]
    for index in range(waypoints):
        x, y = 0.85 + 0.05 * math.cos(index / 50), 0.05 * math.sin(index / 50)
        rows.append(f"{index * SECONDS_PER_MOVE:.2f},{x},{y},0.3,0")
    return "\n".join(rows)


def measure(command: str, table: Path, may_refuse: bool) -> str:
    arguments = [sys.executable, "-m", "scara_control", command, table, "--out", table.parent]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    is_refused = os.waitstatus_to_exitcode(status) in _REFUSALS
    if status and not (is_refused and may_refuse):
        sys.exit(f"scara {command} failed")
    cost = f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"
    return "refused in " * is_refused + cost


def main() -> None:
    print("| Waypoints | Duration | `scara plan` | `scara sim` |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "circle.csv")
        for waypoints in SIZES:
            table.write_text(circle(waypoints))
            is_last = waypoints == SIZES[-1]
            cells = " | ".join(measure(command, table, is_last) for command in ("plan", "sim"))
            print(f"| {waypoints:,} | {waypoints * SECONDS_PER_MOVE:.0f} s | {cells} |", flush=True)


if __name__ == "__main__":
    main()
