"""What ``scara sweep`` does."""

import contextlib
import gc
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from experiment_io.console import print_facts, print_notes, progress_display
from experiment_io.errors import INTERRUPTED, RunFaultError, raise_fault
from experiment_io.results import (
    REPORT_NAME,
    SUMMARY_NAME,
    check_writable,
    replacing_files,
    summary_text,
)
from loop_compiler.compiler import available
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.simulation.sweep.replay import SETTINGS_NAME, replay_command, replay_settings
from scara_control.simulation.sweep.runner import Runner
from scara_control.simulation.sweep.summary import describe, summarise
from scara_control.simulation.sweep.tally import Tally
from scara_control.simulation.sweep.variation import QUANTITIES, Variation, check_range, sets_loads
from scara_control.simulation.sweep.workers import Workers, usable_cores

# Without Numba, this many ticks take some tens of seconds.
_MANY_TICKS = 400_000


def sweep(
    program: str,
    out: Path,
    runs: int,
    jobs: int | None,
    sim_options: Mapping[str, Sequence[str]],
    **setup: Any,
) -> None:
    """``setup`` holds the ranges, and the options of an `Experiment`."""
    started = time.monotonic()
    check_writable(out)
    runner, notes = _prepare(program, runs, setup)
    jobs, tally = min(jobs or usable_cores(), runs), Tally(runner.columns)
    with _held_interrupts() as interrupted, replacing_files(out) as staging:
        stopped = _run_all(runner, jobs, staging / "runs.csv", tally, interrupted)
        if not tally.runs:
            raise_fault(stopped)
        case = runner.variation.case(int(tally.worst["run"]))
        replay = replay_command(runner, case, program, sim_options, out)
        summary = summarise(runner, tally, replay)
        summary |= {"stopped": stopped, "notes": notes, "compiled": runner.loop.compiled}
        summary |= {
            "side_by_side": runner.together,
            "jobs": jobs,
            "wall_s": time.monotonic() - started,
        }
        facts = describe(runner, summary)
        title = f"{summary['program']} on {summary['robot']}, swept offline"
        with progress_display() as progress:
            progress("Writing the report", 0.0)
            # Matplotlib is slow to import, and neither a refusal nor a worker needs it.
            from scara_control.reports.sweep import render_sweep

            texts = {
                REPORT_NAME: render_sweep(title, facts, notes, runner, tally),
                SUMMARY_NAME: summary_text(summary),
                SETTINGS_NAME: replay_settings(runner, case),
            }
        for name, text in texts.items():
            (staging / name).write_text(text, encoding="utf-8")
    print_facts(title, facts | {"Report": str(out / REPORT_NAME)})
    raise_fault(stopped)


def _prepare(program: str, runs: int, setup: dict[str, Any]) -> tuple[Runner, list[str]]:
    given = {}
    for quantity in QUANTITIES:
        if ends := setup.pop(quantity.parameter):
            check_range(quantity, ends)
            given[quantity.name] = ends
    with progress_display() as progress:
        experiment = Experiment.load(**setup)
        print_notes(experiment.robot.remarks)
        motion = prepare_motion(experiment, load_program(program), progress)
        runner = Runner(experiment, motion, Variation.of(experiment, motion, given), runs)
        notes = [*motion.notes, *runner.loop.warnings]
        if "payload" in given and sets_loads(motion):
            notes.append(
                "--payload-range holds only until the program sets a load; "
                "--load-factor-range varies those too"
            )
        if not available() and runs * len(motion.joints) > _MANY_TICKS:
            notes.append("Numba makes sweeps far faster: pip install 'scara_control[fast]'")
        print_notes(notes)
        if runner.loop.compiled:
            progress("Loading the loop (the first time, compiling it takes up to a minute)", 0.0)
            runner.warm_up()
    return runner, [*experiment.robot.remarks, *notes]


def _run_all(
    runner: Runner, jobs: int, table: Path, tally: Tally, interrupted: Callable[[], bool]
) -> str | None:
    """Fill the table and the tally, and return why that ended early, if it did."""
    numbers, size = range(runner.runs), runner.batch_size(jobs)
    batches = (numbers[first : first + size] for first in numbers[::size])
    # A worker's garbage collector would otherwise visit, and so copy, all that it inherits.
    gc.freeze()
    with (
        Workers(runner, jobs) as workers,
        progress_display() as progress,
        table.open("w", newline="", encoding="utf-8") as file,
    ):
        file.write(runner.header)
        progress("Running", 0.0)
        try:
            for batch in workers.map(batches, interrupted):
                file.write(batch.text)
                tally.add(batch)
                tenths = 10 * tally.runs // runner.runs
                # A log shows no bar, but a line for each new stage.
                stage = f"Running, past {tenths}0%" if 0 < tenths < 10 else "Running"
                progress(stage, tally.runs / runner.runs)
        except RunFaultError as error:
            return str(error)
    return INTERRUPTED if tally.runs < runner.runs else None


@contextlib.contextmanager
def _held_interrupts() -> Iterator[Callable[[], bool]]:
    """Turn Ctrl-C and termination into a question to ask, so that no row or file is cut short."""
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda caught, _: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
