"""Learn from the log of a run how to command the next run of the same program."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from experiment_io.charts import Chart
from experiment_io.errors import (
    INTERRUPTED,
    InputError,
    RefusedError,
    ScaraControlError,
)
from experiment_io.keywords import takes_keywords
from experiment_io.progress import Progress, log_fault, log_notes, no_progress
from experiment_io.result import Contents, Result
from experiment_io.settings import check_number
from experiment_io.text import user_path
from scara_control.api.inputs import ProgramSource, as_program, input_files, load_experiment
from scara_control.api.keywords import File, TaskOptions
from scara_control.api.results import RunResult
from scara_control.commissioning.learning.rounds import Round, learn_round
from scara_control.commissioning.signals import POSITION, Signal, read_signal
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, prepare_motion, start_of
from scara_control.programs.correction import CORRECTION_NAME, Correction, parse_correction
from scara_control.programs.program import Program, check_repeats, with_correction
from scara_control.reports import learning as report
from scara_control.reports.tracking import format_length

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_ROUNDS = 1000


class Learning(Result):
    """A correction for the next run. Give it as ``correction`` to `plan`, `simulate` or `run`."""

    SUMMARY_KEY, TABLE_NAME, FILE_NAMES = "largest_correction", None, (CORRECTION_NAME,)
    ANNOUNCED = MappingProxyType({"Correction": CORRECTION_NAME})

    def _charts(self) -> list[Chart]:
        text = self.contents.files()[CORRECTION_NAME]
        text = text.decode() if isinstance(text, bytes) else text
        return [report.correction_chart(parse_correction(text, CORRECTION_NAME))]


@takes_keywords(TaskOptions)
def learn(
    program: ProgramSource,
    log: File | RunResult,
    *,
    topic: str | None = None,
    progress: Progress = no_progress,
    **options: Unpack[TaskOptions],
) -> Learning:
    """Turn the ``log`` of a run of ``program`` into a correction for its next run.

    ``log`` is a CSV file with ``t`` and ``q.J``, a bag, or the result of a run. ``correction`` is
    the one that this run had, and the other keywords must be those of the run too.
    """
    experiment, loaded = load_experiment(options), as_program(program, options.get("correction"))
    check_repeats(loaded)
    progress("Reading", 0.0)
    source = log.columns if isinstance(log, Result) else os.fspath(log)
    signal = read_signal(source, POSITION, experiment.robot.role_names, topic)
    result = _learn(experiment, loaded, signal, progress)
    summary = report.summarise_round(result)
    log_notes(summary["notes"])
    title = f"Learning {loaded.name} on {experiment.robot.name}"
    facts = report.describe_round(experiment.robot, summary)
    facts["Log"] = f"{signal.source}, at {1 / signal.period:.4g} Hz"
    contents = Contents(
        title,
        summary,
        facts,
        files=lambda: {CORRECTION_NAME: result.correction.to_csv()},
        report=lambda: report.round_report(title, facts, summary["notes"], result),
        inputs=[*input_files(experiment, loaded), user_path(signal.source).absolute()],
    )
    return Learning(lambda: contents)


def repeat(
    experiment: Experiment,
    program: ProgramSource,
    correction: File | Result | None,
    rounds: int,
    run_once: Callable[[Program], RunResult],
    progress: Progress,
) -> RunResult:
    """Run and learn in turn. Return the best run, with the correction that it had.

    A fault ends the rounds. That run is then returned, with the best correction so far.
    """
    rounds = int(check_number(rounds, "--rounds", 1, _MOST_ROUNDS))
    bare, loaded = as_program(program), as_program(program, correction)
    check_repeats(bare)
    if bare.correction:
        raise InputError("--rounds", "takes a correction as --correction, and not in the program")
    result, fault = run_once(loaded), None
    best, distances = (result, loaded.correction), []
    try:
        while not result.fault:
            log = read_signal(result.columns, POSITION, experiment.robot.role_names)
            learnt = _learn(experiment, loaded, log, progress)
            distances.append(learnt.rms)
            if learnt.rms == min(distances):
                best = result, _as_it_ran(learnt.correction, loaded.correction)
            remarks = ["its correction is dropped"] * learnt.is_dropped + [learnt.shortfall]
            measured = f"round {len(distances)} is {format_length(learnt.rms)} RMS from the path"
            log_notes(["; ".join(filter(None, (measured, *remarks)))])
            if len(distances) == rounds:
                break
            loaded = with_correction(bare, learnt.correction.to_csv(), CORRECTION_NAME)
            result = run_once(loaded)
    except (ScaraControlError, KeyboardInterrupt) as error:
        # The runs so far cannot be made again, so they are kept.
        fault = f"the rounds ended after {len(distances)} of {rounds}: {error}"
        fault = INTERRUPTED if isinstance(error, KeyboardInterrupt) else fault
        log_fault(fault)
    shown = result if result.fault else best[0]
    return RunResult(lambda: _with_rounds(shown.contents, distances, best[1], fault))


def _as_it_ran(learnt: Correction, used: Correction | None) -> Correction:
    offset = used.offset if used else np.zeros(learnt.offset.shape)
    return dataclasses.replace(learnt, offset=offset, best=offset)


def _with_rounds(
    run: Contents, distances: list[float], correction: Correction | None, fault: str | None
) -> Contents:
    summary, facts = run.summary | {"rounds_rms_path_error_m": distances}, dict(run.facts)
    if fault:
        summary["fault"], facts = fault, {"Stopped early": fault} | facts
    files = {CORRECTION_NAME: correction.to_csv()} if correction else {}
    if distances:
        best = f"round {distances.index(min(distances)) + 1} was the best"
        first, least = format_length(distances[0]), format_length(min(distances))
        facts["Learning"] = f"RMS {first} to {least}; {best}, and {CORRECTION_NAME} is what it had"
    return dataclasses.replace(
        run, summary=summary, facts=facts, files=lambda: {**run.files(), **files}
    )


def _learn(experiment: Experiment, program: Program, log: Signal, progress: Progress) -> Round:
    results, errors = [], []
    for motion in _possible_motions(experiment, program, log, progress):
        progress("Learning", 0.5)
        try:
            results.append(learn_round(experiment, motion, log, program.correction))
        except (InputError, RefusedError) as error:
            errors.append(error)
    if not results:
        raise errors[0]
    return min(results, key=lambda result: result.misfit)


def _possible_motions(
    experiment: Experiment, program: Program, log: Signal, progress: Progress
) -> Iterator[Motion]:
    """The log tells the arm's posture. Under the fastest timing, `plan` keeps no effort back."""
    bare, planner = dataclasses.replace(program, correction=None), experiment.settings.planner
    start = None
    with suppress(RefusedError):
        start = start_of(experiment, bare, tuple(log.values[0].tolist()))
    for closed_loop in (True, False)[: 1 + (planner.reserve(True) != planner.reserve(False))]:
        yield prepare_motion(experiment, bare, progress, closed_loop, measured=start)
