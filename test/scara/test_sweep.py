"""`scara sweep`: its draws, its figures, the replay of its worst run, and how it ends."""

import csv
import json
import multiprocessing
import shlex
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
import scipy.stats

import scara_control as api
from experiment_io.errors import RunFaultError
from loop_compiler.compiler import SWITCH
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.simulation.sweep import runner as runner_module
from scara_control.simulation.sweep import workers
from scara_control.simulation.sweep.runner import Batch, Runner
from scara_control.simulation.sweep.tally import Tally
from scara_control.simulation.sweep.variation import Variation

LIFT = """
start: {x: 0.8, y: 0, z: 0.3, yaw: 0}
moves:
  - {gripper: close, payload: 4}
  - line: {x: 0.8, y: 0.02, z: 0.32}
"""


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv(SWITCH, "never")


@pytest.fixture(scope="module")
def short(tmp_path_factory, program_text):
    file = tmp_path_factory.mktemp("sweep") / "short one.yaml"
    file.write_text(program_text((0, 0.8, 0, 0.3, 0), (0.4, 0.8, 0.05, 0.35, 0.1)))
    return file


def results(folder):
    with (folder / "runs.csv").open() as file:
        return list(csv.DictReader(file)), json.loads((folder / "summary.json").read_text())


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def check_replay(scara, folder):
    worst = results(folder)[1]["worst"]
    scara(*shlex.split(worst["command"])[1:], status=4 if worst["fault"] else 0)
    replay = json.loads((folder / "worst/summary.json").read_text())
    assert replay["fault"] == worst["fault"]
    for name in ("peak_error_m", "rms_error_m"):
        assert replay[name] == pytest.approx(worst[name], rel=1e-9)
    for joint, effort in replay["peak_effort"].items():
        assert effort == pytest.approx(worst[f"peak_effort.{joint}"], rel=1e-9)


def test_draws_are_even_independent_and_seeded(course, course_motion):
    variation = Variation.of(course, course_motion, {"delay": (0.001, 0.003)})
    cases = np.array([variation.case(run) for run in range(4000)])
    for index, low, high in ((2, 2.5, 7.5), (4, 0, 0.2), (5, 0.001, 0.003)):
        assert low <= cases[:, index].min() < cases[:, index].max() <= high
        assert scipy.stats.kstest(cases[:, index], "uniform", (low, high - low)).pvalue > 0.001
    assert np.corrcoef(cases[:, [0, 1, 2, 4, 5]].T) == pytest.approx(np.eye(5), abs=0.06)
    assert (cases[:, [3, 6, 7]] == 1).all()
    other = Variation(1, variation.ranges)
    assert not {other.case(run).seed for run in range(4000)} & set(cases[:, 1])


def test_rows_follow_statics_and_depend_on_neither_jobs_nor_runs(scara, tmp_path, program_text):
    program = tmp_path / "hold.yaml"
    program.write_text(program_text((0, 0.8, 0, 0.3, 0), (1, 0.8, 0, 0.3, 0)))
    for jobs, runs in ((3, 7), (1, 5)):
        options = ("--runs", runs, "--jobs", jobs, "--model-error-range", 0, "--seed", 4)
        scara("sweep", program, *options, "--out", tmp_path / str(jobs))
    rows, summary = results(tmp_path / "3")
    assert rows[:5] == results(tmp_path / "1")[0]
    assert column(rows, "run").tolist() == list(range(7))
    # The unknown weight is borne by the slide's stiffness, which is kp times its 40 kg.
    sag = 9.81 * np.abs(column(rows, "payload_kg") - 5) / (500 * 40)
    assert column(rows, "peak_error_m") == pytest.approx(sag, rel=0.01)
    assert summary["worst"]["run"] == sag.argmax()
    assert summary["spread"]["peak_error_m"]["median"] == np.median(column(rows, "peak_error_m"))


def test_faults_are_counted_and_the_worst_replays(scara, short, tmp_path):
    ranges = ("--delay-range", "0,0.06", "--kp-range", "0.5,2", "--kd-range", "0.8,1.2")
    others = ("--integral", "--settings", "realistic", "--assumed-payload", 4, "--seed", 2)
    scara("sweep", short, "--runs", 12, *ranges, *others, "--out", tmp_path)
    rows, summary = results(tmp_path)
    faulted = [row for row in rows if row["fault"]]
    assert 0 < len(faulted) < 12
    assert summary["fault_share"] == len(faulted) / 12 == column(rows, "faulted").mean()
    assert sum(kind["runs"] for kind in summary["faults"]) == len(faulted)
    assert summary["worst"]["peak_error_m"] == column(faulted, "peak_error_m").max()
    assert summary["faults"][0]["first_fault"] in (tmp_path / "report.html").read_text()
    check_replay(scara, tmp_path)


def test_loads_that_a_program_picks_up_are_varied(scara, tmp_path):
    (tmp_path / "lift.yaml").write_text(LIFT)
    options = ("--runs", 5, "--model-error-range", 0, "--timing", "fastest", "--out", tmp_path)
    scara("sweep", tmp_path / "lift.yaml", *options)
    rows, _ = results(tmp_path)
    unknown = np.abs(column(rows, "load_factor") - 1)
    assert np.corrcoef(unknown, column(rows, "peak_error_m"))[0, 1] > 0.99
    check_replay(scara, tmp_path)


def test_runs_side_by_side_equal_single_runs_in_python(short, monkeypatch):
    """The code is specialized for two runs, and others take ways that those did not."""
    pytest.importorskip("llvmlite")
    monkeypatch.setattr(runner_module, "_SAMPLE_RUNS", 2)
    strict = {"supervisor__max_slide_error": 0.002}
    experiment = Experiment.load(settings="realistic", controller__law="adaptive", **strict)
    motion = prepare_motion(experiment, load_program(short))
    variation = Variation.of(experiment, motion, {"delay": (0.0, 0.02), "kp": (0.8, 1.2)})
    single = Runner(experiment, motion, variation, 10**6)(range(20))
    monkeypatch.setenv(SWITCH, "always")
    runner = Runner(experiment, motion, variation, 10**6)
    runner.warm_up()
    joined = runner(range(20))
    assert 0 < sum(map(bool, single.faults)) < 20
    assert joined.faults == single.faults
    assert joined.numbers == pytest.approx(single.numbers, rel=1e-7)
    size = runner.batch_size(jobs=10**6)
    assert runner(range(size)).text + runner(range(size, 20)).text == joined.text


def test_any_executor_gives_the_same_rows_and_a_run_replays(short):
    own = api.sweep(short, runs=5, jobs=1)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        given = api.sweep(short, runs=5, executor=pool)
    for name, values in own.columns.items():
        assert given.columns[name].tolist() == values.tolist()
    assert own.replay(3).error.max() == pytest.approx(own.columns["peak_error_m"][3], rel=1e-9)


def start_endless(spawn, program, out):
    """Return a sweep, and its workers, once it has written rows."""
    process = spawn("scara_control", "sweep", program, "--runs", 10**9, "--jobs", 2, "--out", out)
    files = Path(f"/proc/{process.pid}/fd")
    while not (
        process.children() and any(f.stat().st_size for f in files.iterdir() if f.is_file())
    ):
        assert process.poll() is None
        time.sleep(0.05)
    return process, process.children()


@pytest.mark.parametrize("killed", [False, True])
def test_ctrl_c_or_a_lost_worker_keeps_the_rows(spawn, short, tmp_path, killed):
    process, children = start_endless(spawn, short, tmp_path)
    for target in children[-1:] if killed else (process, *children):
        target.send_signal(signal.SIGKILL if killed else signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == (4 if killed else 130)
    rows, summary = results(tmp_path)
    assert rows
    assert column(rows, "run").tolist() == list(range(summary["runs"]))
    assert ("worker" if killed else "interrupted") in summary["stopped"]
    assert not psutil.wait_procs(children, timeout=20)[1]
    assert not list(tmp_path.glob(".writing*"))


def test_workers_end_with_a_killed_parent(spawn, short, tmp_path):
    process, _ = start_endless(spawn, short, tmp_path)
    process.kill()
    # The workers share its standard error, which therefore ends only when they have.
    assert "Traceback" not in process.communicate(timeout=120)[1]


def test_spawned_workers_give_the_same_rows(course, course_motion, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", "spawn")
    runner = Runner(course, course_motion, Variation.of(course, course_motion, {}), 1)
    with workers.Workers(runner, 1) as pool:
        (batch,) = pool.map([range(1)], lambda: False)
    assert batch.text == runner(range(1)).text


def test_a_task_that_fails_ends_the_results_there():
    def square(number):
        if number == 300:
            raise RunFaultError("too large")
        return number**2

    squares = []
    with workers.Workers(square, 3) as pool, pytest.raises(RunFaultError, match="too large"):
        squares.extend(pool.map(range(10**9), lambda: False))
    assert squares == [number**2 for number in range(300)]


def test_extremes_and_counts_cover_the_runs_beyond_the_sample():
    tally = Tally(("run", "peak_error_m", "saturated_ticks", "faulted"), sample_size=15)
    rows = np.array([(run, run / 10, run % 2, run in (33, 47)) for run in range(100)], float)
    for part in np.split(rows, 10):
        tally.add(Batch("", part, [f"d3 is at {-r[1]:e} m" if r[3] else None for r in part]))
    assert (tally.runs, tally.faults, tally.saturated, tally.worst["run"]) == (100, 2, 50, 47)
    assert [(kind.first_run, kind.runs) for kind in tally.fault_kinds] == [(33, 2)]
    spread = tally.spread("peak_error_m")
    assert (spread["min"], spread["median"], spread["max"]) == (0, 0.7, 9.9)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--runs", "0"),
        ("--payload-range", "-1,2"),
        ("--payload-range", "3,2"),
        ("--model-error-range", "0,1"),
        ("--delay-range", "nan"),
        ("--kp-range", "-1,2"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(scara, tmp_path, option, value):
    result = scara("sweep", "course", option, value, "--out", tmp_path / "out", status=2)
    assert option in result.stderr
    assert not (tmp_path / "out").exists()
