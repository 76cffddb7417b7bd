"""Settings, result folders and plots."""

from dataclasses import dataclass

import numpy as np
import pytest
from matplotlib.figure import Figure

from experiment_io import InputError
from experiment_io.report import plot_curve
from experiment_io.results import write_results
from experiment_io.settings import read_settings, setting
from experiment_io.timing import LoopTiming
from experiment_io.yaml_document import parse_yaml


@dataclass(frozen=True)
class Example:
    gain: float = setting(1.0, "A gain", minimum=0, maximum=10)
    count: int = setting(1, "A count")
    pair: tuple[float, ...] | None = setting(None, "Two numbers", length=2)
    on: bool = setting(False, "A switch")


def test_settings_take_the_declared_type():
    entry = parse_yaml("gain: 1e-3\npair: [1, 2]\non: True", "file")
    assert read_settings(Example(count=3), entry) == Example(0.001, 3, (1.0, 2.0), True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gain: 11", "gain must be a number from 0 to 10, but is 11"),
        ("count: 1.5", "count must be a whole number"),
        ("pair: [1]", "pair must be a list of 2 numbers"),
        ("on: 1", "on must be true or false"),
        ("gian: 1", "unknown key 'gian' in the document; did you mean 'gain'"),
    ],
)
def test_bad_settings(text, message):
    with pytest.raises(InputError, match=f"file, line 1: {message}"):
        read_settings(Example(), parse_yaml(text, "file"))


def test_a_failed_write_keeps_the_earlier_results(tmp_path, read_table):
    values = np.array([0.1, 1 / 3, 1e-300])
    write_results(tmp_path, "log.csv", {"a": values, "b": values}, {"format": 1}, "first")
    (tmp_path / "summary.json").unlink()
    (tmp_path / "summary.json").mkdir()
    with pytest.raises(InputError, match=r"summary\.json: is a folder"):
        write_results(tmp_path, "log.csv", {"a": values * 2}, {"format": 1}, "second")
    assert read_table(tmp_path / "log.csv")["a"].tolist() == values.tolist()
    assert (tmp_path / "report.html").read_text() == "first"
    assert len(list(tmp_path.iterdir())) == 3


def test_thinning_a_long_curve_keeps_its_peaks():
    values = np.zeros(600_001)
    values[[123_457, 123_458]] = 5, -7
    axes = Figure().subplots()
    plot_curve(axes, np.arange(len(values), dtype=float), values, "curve", "black")
    drawn = axes.lines[0].get_ydata()
    assert (drawn.max(), drawn.min()) == (5, -7)
    assert len(drawn) < 6000


def test_an_unanswered_tick_counts_as_late():
    summary = LoopTiming(10**6, False, 0, np.array([1e-4, np.nan, 3e-4, np.nan, 2e-4])).summary()
    assert (summary["ticks"], summary["late_ticks"], summary["round_trip_p50_s"]) == (5, 2, 2e-4)
