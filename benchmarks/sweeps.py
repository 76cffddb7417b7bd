"""Sweeps: closed-loop steps a second on one core, beside mujoco.batch, and as whole commands."""

import argparse
import importlib.util
import os
import tempfile
from collections.abc import Callable
from functools import partial
from unittest import mock

import numpy as np
from offline.task import course_task
from offline.timing import least_times, whole_process

import scara_control
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.simulation.sweep.runner import Runner
from scara_control.simulation.sweep.variation import Variation
from scara_control.simulation.sweep.workers import usable_cores

PEER = "mujoco.batch, computed torque"
CASES = {
    "Ours, computed torque on the ideal plant": {},
    "Ours, adaptive on the realistic plant": {
        "settings": "realistic",
        "controller__law": "adaptive",
    },
}
_OUR_RUNS, _PEER_RUNS, _PEER_TICKS = 400, 1024, 100


def ours(options: dict[str, str], runs: int) -> tuple[Callable[[], object], int]:
    """Return a batch of a sweep, from drawing its cases to the text of its rows, and its steps."""
    experiment = Experiment.load(**options)
    motion = prepare_motion(experiment, load_program("course"))
    runner = Runner(experiment, motion, Variation.of(experiment, motion, {}), runs)
    runner.warm_up()
    return partial(runner, range(runs - _OUR_RUNS, runs)), _OUR_RUNS * len(motion.joints)


def per_core(runs: int) -> None:
    work = {name: ours(options, runs) for name, options in CASES.items()}
    if importlib.util.find_spec("mujoco"):
        from offline.with_mujoco import batched

        work[PEER] = batched(course_task(), _PEER_RUNS, _PEER_TICKS), _PEER_RUNS * _PEER_TICKS
    times = least_times({name: run for name, (run, _) in work.items()}, rounds=5)
    rates = {name: steps / times[name] for name, (_, steps) in work.items()}
    print("| On one core | Steps a second | Times the peer |\n|---|---|---|")
    for name, rate in rates.items():
        ratio = f"{rate / rates[PEER]:.0f}" if PEER in rates else "not measured"
        print(f"| {name} | {rate:,.0f} | {ratio} |", flush=True)


def whole(runs: int) -> None:
    print(
        f"\n| `scara sweep course --runs {runs}`, {usable_cores()} cores | Wall time | CPU time |"
    )
    print("|---|---|---|")
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, XDG_CACHE_HOME=cache):
        for name in ("From an empty cache", "Again"):
            wall, cpu, _ = whole_process("scara_control", "sweep", "course", "--runs", str(runs))
            print(f"| {name} | {wall:.1f} s | {cpu:.1f} s |", flush=True)


def on_dask() -> None:
    from distributed import Client

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, **local) as client:
        theirs = scara_control.sweep("course", runs=2000, executor=client.get_executor()).columns
    own = scara_control.sweep("course", runs=2000).columns
    if not all(np.array_equal(own[name], theirs[name]) for name in own):
        raise SystemExit("A local Dask cluster gives other rows")
    print("\nA local Dask cluster gives the same 2,000 rows, to the last digit.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000, help="runs of the whole sweep")
    runs = max(parser.parse_args().runs, _OUR_RUNS)
    if not importlib.util.find_spec("llvmlite"):
        raise SystemExit("This needs llvmlite: pip install 'scara_control[fast]'")
    per_core(runs)
    whole(runs)
    if importlib.util.find_spec("distributed"):
        on_dask()


if __name__ == "__main__":
    main()
