"""Many simulated runs of one motion, with varied loads, model errors, delays or gains."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from experiment_io.charts import Chart
from experiment_io.errors import INTERRUPTED, InputError, RunFaultError, raise_fault
from experiment_io.interrupts import handling_interrupts
from experiment_io.keywords import takes_keywords
from experiment_io.output_folder import OutputFolder
from experiment_io.progress import Progress, log_notes, no_progress
from experiment_io.result import Contents, Result
from experiment_io.settings import check_number
from experiment_io.tables import Columns, parse_table
from loop_compiler.compiler import available
from scara_control.api.inputs import ProgramSource, input_files
from scara_control.api.keywords import SweepOptions
from scara_control.api.motion import prepare
from scara_control.api.results import PlanResult, RunResult
from scara_control.reports.sweep import cloud_charts, render_sweep
from scara_control.reports.sweep_summary import describe, summarise
from scara_control.simulation import offline
from scara_control.simulation.sweep import replay, workers
from scara_control.simulation.sweep.runner import Batch, Runner
from scara_control.simulation.sweep.tally import Tally
from scara_control.simulation.sweep.variation import QUANTITIES, Variation, read_range, sets_loads

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Without compiled code, this many ticks take some tens of seconds.
_MANY_TICKS = 400_000


class SweepResult(Result):
    """A row for each run, in ``columns``, and their spread and the worst run in ``summary``."""

    SUMMARY_KEY, TABLE_NAME, FILE_NAMES = "requested_runs", "runs.csv", (replay.SETTINGS_NAME,)

    _runner: Runner | None = None
    # A new sweep's rows stay in a nameless file until they are saved or asked for.
    _rows: IO[bytes] | None = None

    @cached_property
    def columns(self) -> Columns:
        """The columns of runs.csv by name, but for the faults in words."""
        if self._rows is None:
            return self.contents.columns
        self._rows.seek(0)
        return parse_table(map(bytes.decode, self._rows), "runs.csv")

    @property
    def fault(self) -> str | None:
        """Why the sweep itself ended early, or None. Runs that fault are only counted."""
        return self.summary.get("stopped")

    def replay(self, run: int | None = None) -> RunResult:
        """Simulate one run again, with its full log. By default that is the worst run."""
        if self._runner is None:
            raise InputError("replay", "a saved sweep is replayed by summary['worst']['command']")
        case = self._runner.variation.case(
            int(self.summary["worst"]["run"] if run is None else run)
        )
        experiment, motion = replay.replay_experiment(self._runner, case), self._runner.motion
        return RunResult.of(experiment, motion, offline.simulate(experiment, motion))

    def _charts(self) -> list[Chart]:
        ranges = self.summary["ranges"]
        varied = [q for q in QUANTITIES if ranges[q.column][0] < ranges[q.column][1]]
        return cloud_charts(
            varied or QUANTITIES[:1], self.columns.__getitem__, self.summary["worst"]
        )

    def save_data(self, folder: Path, inputs: Iterable[Path] = ()) -> OutputFolder:
        # The command that replays the worst run names the folder.
        vars(self).pop("contents", None)
        return super().save_data(folder, inputs)

    def _write_table(self, path: Path) -> None:
        if self._rows is None:
            return super()._write_table(path)
        self._rows.seek(0)
        with path.open("wb") as file:
            return shutil.copyfileobj(self._rows, file)


@takes_keywords(SweepOptions)
def sweep(
    program: ProgramSource | PlanResult,
    *,
    runs: int = 1000,
    executor: Executor | None = None,
    progress: Progress = no_progress,
    **options: Unpack[SweepOptions],
) -> SweepResult:
    """Simulate many runs, each with values that are drawn evenly from the ranges.

    A range is ``(low, high)``, or one number to hold. The runs are shared among ``jobs`` processes,
    by default one for each core, or given to any `concurrent.futures` ``executor``; the rows are
    the same. Ctrl-C returns the runs so far. The keywords are the options of ``scara sweep``.
    """
    started = time.monotonic()
    runs = int(check_number(runs, "--runs", 1, 10**9))
    shared: dict[str, Any] = {name: x for name, x in options.items() if x is not None}
    jobs = int(check_number(shared.pop("jobs", workers.usable_cores()), "--jobs", 1, 1024))
    ranged = [q for q in QUANTITIES if f"{q.name}_range" in shared]
    given = {q.name: read_range(q, shared.pop(f"{q.name}_range")) for q in ranged}
    experiment, motion = prepare(program, shared, progress)
    runner = Runner(experiment, motion, Variation.of(experiment, motion, given), runs)
    warnings = _warnings(runner, given)
    log_notes(warnings)
    if runner.loop.compiled:
        progress("Compiling the loop", 0.0)
        runner.warm_up()

    jobs, tally = min(jobs, runs), Tally(runner.columns)
    rows = tempfile.TemporaryFile()  # noqa: SIM115
    stopped = _run_all(runner, jobs, executor, rows, tally, progress)
    if not tally.runs:
        rows.close()
        raise_fault(stopped)
    notes = [*experiment.robot.remarks, *motion.notes, *warnings]
    figures: dict[str, Any] = {"stopped": stopped, "notes": notes, "compiled": runner.loop.compiled}
    figures |= {
        "side_by_side": runner.loop.compiled,
        "jobs": jobs,
        "wall_s": time.monotonic() - started,
    }
    inputs = input_files(experiment, motion.plan.program)

    def contents() -> Contents:
        worst = runner.variation.case(int(tally.worst["run"]))
        command = replay.replay_command(runner, worst, program, shared, result.folder)
        summary = summarise(runner, tally, command) | figures
        return replace(_contents(runner, tally, summary), inputs=inputs)

    result = SweepResult(contents)
    result._runner, result._rows = runner, rows
    weakref.finalize(result, rows.close)
    return result


def _warnings(runner: Runner, given: Mapping[str, object]) -> list[str]:
    warnings = list(runner.loop.warnings)
    if "payload" in given and sets_loads(runner.motion):
        warnings.append(
            "--payload-range holds only until the program sets a load; "
            "--load-factor-range varies those too"
        )
    if not available() and runner.runs * len(runner.motion.joints) > _MANY_TICKS:
        warnings.append("compiled sweeps are far faster: pip install 'scara_control[fast]'")
    return warnings


def _run_all(
    runner: Runner,
    jobs: int,
    executor: Executor | None,
    rows: IO[bytes],
    tally: Tally,
    progress: Progress,
) -> str | None:
    """Fill the rows and the tally, and return why that ended early, if it did."""
    numbers, size = range(runner.runs), runner.batch_size(jobs)
    tasks = (numbers[first : first + size] for first in numbers[::size])
    signals: list[int] = []
    with contextlib.ExitStack() as stack:
        # Ctrl-C becomes a question to ask between batches, so that no row is cut short.
        stack.enter_context(handling_interrupts(lambda number, _: signals.append(number)))
        batches: Iterator[Batch]
        if executor:
            batches = workers.map_on(executor, runner, tasks, lambda: bool(signals))
        else:
            pool = stack.enter_context(workers.Workers(runner, jobs))
            batches = pool.map(tasks, lambda: bool(signals))
        rows.write(runner.header.encode())
        progress("Running", 0.0)
        try:
            for batch in batches:
                rows.write(batch.text.encode())
                tally.add(batch)
                tenths = 10 * tally.runs // runner.runs
                # A log shows no bar, but a line for each new stage.
                stage = f"Running, past {tenths}0%" if 0 < tenths < 10 else "Running"
                progress(stage, tally.runs / runner.runs)
        except RunFaultError as error:
            return str(error)
        except OSError as error:
            cause = f"cannot hold the rows: {error.strerror}; set TMPDIR to a larger disk"
            raise InputError(tempfile.gettempdir(), cause) from None
    return INTERRUPTED if tally.runs < runner.runs else None


def _contents(runner: Runner, tally: Tally, summary: dict[str, Any]) -> Contents:
    title = f"{summary['program']} on {summary['robot']}, swept offline"
    facts, worst = describe(runner, summary), runner.variation.case(summary["worst"]["run"])

    def report() -> str:
        return render_sweep(title, facts, summary["notes"], runner, tally)

    files = {replay.SETTINGS_NAME: replay.replay_settings(runner, worst)}
    return Contents(title, summary, facts, files=files.copy, report=report)
