"""How the offline benchmarks measure a function and a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Usage(NamedTuple):
    """Seconds, with those of the children, and the largest process's MB, at least the caller's."""

    wall: float
    cpu: float
    memory: float


def least_times(functions: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Return each one's least CPU time. They take turns, so that a busy spell hits them all."""
    least = dict.fromkeys(functions, float("inf"))
    for _ in range(rounds):
        for name, function in functions.items():
            # A short function is repeated, since its first call finds the caches cold.
            first = time.process_time()
            while (start := time.process_time()) - first < 0.05:
                function()
                least[name] = min(least[name], time.process_time() - start)
    return least


def whole_process(module: str, *arguments: str) -> Usage:
    """Run ``python -m module arguments`` in a folder that is then removed."""
    # An installed package has its bytecode.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        command = [sys.executable, "-m", module, *arguments]
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        if status:
            output.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output.read()}")
    return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
