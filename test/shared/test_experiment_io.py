"""Settings, charts and loop timing."""

from dataclasses import dataclass

import numpy as np
import pytest

from experiment_io import InputError
from experiment_io.charts import Curve
from experiment_io.settings import read_settings, setting
from experiment_io.tables import parse_table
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


def test_thinning_a_long_curve_keeps_its_peaks():
    values = np.zeros(600_001)
    values[[123_457, 123_458]] = 5, -7
    _, drawn = Curve("", np.arange(len(values)), values).points()
    assert (drawn.max(), drawn.min()) == (5, -7)
    assert len(drawn) < 6000


def test_an_unanswered_tick_counts_as_late():
    summary = LoopTiming(10**6, False, 0, np.array([1e-4, np.nan, 3e-4, np.nan, 2e-4])).summary()
    assert (summary["ticks"], summary["late_ticks"], summary["round_trip_p50_s"]) == (5, 2, 2e-4)


@pytest.mark.parametrize("text", ["t,x\n0.5,-1E-3", "\n;\nt;x\n0,5;-1,0E-03", "t\tx\n0,5\t-0.001"])
def test_a_table_that_a_spreadsheet_saved_again_reads_the_same(text):
    table = parse_table(text.splitlines(), "table")
    assert {name: list(column) for name, column in table.items()} == {"t": [0.5], "x": [-0.001]}
