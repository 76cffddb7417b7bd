"""Compiled code gives what plain Python gives, for one run and for each of several side by side."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment_io.errors import InputError
from loop_compiler import compiler, machine_code
from loop_compiler.batched import Batched
from loop_compiler.tuples import clamp, inverse, replaced
from loop_compiler.vector_code import NotCompilableError

WIDTHS = [1, 8]


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    pytest.importorskip("llvmlite")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


class Point(NamedTuple):
    x: float
    count: int
    flag: bool


def waves(x):
    return math.sin(x), math.cos(x)


def branches(point, y, table, own):
    if point.x < -2:
        return Point(0.0, -1, False), (y, y, y)
    total, three = 0.0, (1.0, y, point.x)
    for step in range(point.count):
        total += clamp(-y, -0.5, 0.5) * point.x**2 - max(y, 0.1, point.x) / math.sqrt(abs(y) + 1)
        if total > 4 and not point.flag:
            break
        own[step % 2] = total
    row = 0
    while row < len(table) and table[row, 0] < y:
        row += 1
    if 0 < row < 4 or point.count in (2, 5):
        three = replaced(three, 1, table[row - 1, 1] if row else math.tanh(y))
    elif three == (1.0, y, y) or point.flag:
        total = three[point.count % 3 - 1] + 2.0**y
    whole = math.floor(-point.x) // 2 + (int(5 * y) % -3 << 2 ^ point.count)
    return point._replace(x=total + own[1] + y % 0.7, count=whole, flag=not y > 0), three


def results(code, runs, width):
    return [each for first in range(0, len(runs), width) for each in code(runs[first:][:width])]


@pytest.mark.parametrize("width", WIDTHS)
def test_sine_and_cosine_are_exact_to_rounding(width):
    random = np.random.default_rng(0)
    angles = np.concatenate([random.uniform(-1, 1, 200) * size for size in (1e-3, 7, 1e6)])
    found = results(Batched(waves, (0.0,), width), [(x,) for x in angles.tolist()], width)
    assert_allclose(np.transpose(found), (np.sin(angles), np.cos(angles)), rtol=0, atol=5e-16)


@pytest.mark.parametrize("width", WIDTHS)
def test_each_run_takes_its_own_way(width):
    def cases():
        random, table = np.random.default_rng(0), np.arange(-5.0, 5).reshape(5, 2) / 2
        for _ in range(403):
            x, y = random.uniform(-3, 3, 2).tolist()
            yield Point(x, int(random.integers(7)), random.random() < 0.5), y, table, np.zeros(2)

    runs, expected = list(cases()), list(cases())
    found = results(Batched(branches, runs[0], width), runs, width)
    for (point, three), run, same in zip(found, runs, expected, strict=True):
        wanted = branches(*same)
        assert (*point, *three) == pytest.approx((*wanted[0], *wanted[1]), rel=1e-13)
        assert (type(point), type(point.count), type(point.flag)) == (Point, int, bool)
        assert run[3] == pytest.approx(same[3], rel=1e-13)


def test_specialized_code_gives_up_on_what_it_has_not_seen():
    def scaled(x, factor):
        if x < 0:
            return -1.0
        return x * factor

    general = Batched(scaled, (1.0, 2.0), 8)
    general([(1.0, 2.0), (3.0, 2.0)])
    special = Batched(scaled, (1.0, 2.0), 8, general.specialization())
    assert special([(4.0, 2.0), (5.0, 2.0)]) == [8, 10]
    assert special([(4.0, 2.0), (-5.0, 2.0)]) is None, "another way"
    assert special([(4.0, 2.0), (5.0, 3.0)]) is None, "another number"


@pytest.mark.parametrize("shared", [("x",), ("y",), ("count",), ("x", "count"), ("x", "y", "flag")])
def test_numbers_that_runs_share_mix_with_those_that_they_do_not(shared):
    table = np.arange(-5.0, 5).reshape(5, 2) / 2

    def groups():
        random = np.random.default_rng(1)

        def draw():
            x, y = random.uniform(-3, 3, 2).tolist()
            return {"x": x, "y": y, "count": int(random.integers(7)), "flag": random.random() < 0.5}

        for size in [8, 8, 3] * 30:
            common = {name: value for name, value in draw().items() if name in shared}
            runs = [draw() | common for _ in range(size)]
            yield [(Point(r["x"], r["count"], r["flag"]), r["y"], table, np.zeros(2)) for r in runs]

    example = next(groups())[0]
    general = Batched(branches, example, 8)
    for group in groups():
        general(group)
    special = Batched(branches, example, 8, general.specialization())
    for group, expected in zip(groups(), groups(), strict=True):
        for (point, three), run, same in zip(special(group), group, expected, strict=True):
            wanted = branches(*same)
            assert (*point, *three) == pytest.approx((*wanted[0], *wanted[1]), rel=1e-13)
            assert run[3] == pytest.approx(same[3], rel=1e-13)
    assert special([group[0] for group in groups()][:8]) is None, "these share nothing"


def test_a_single_run_is_built_again_when_a_zero_or_one_changes():
    def line(constants, x):
        return constants[0] * x + constants[1]

    def guarded(constants, x):
        return x if x > 0 else 1 / constants[0]

    compiled = compiler.quickest(line, 100)
    for slope, offset in ((1.0, 0.0), (1.0, 2.0), (0.0, 0.0), (-1.0, 5.0), (1.0, 0.0)):
        assert compiled((slope, offset), 3.0) == 3 * slope + offset
    assert compiler.quickest(guarded, 100)((0.0,), 3.0) == 3


def test_what_cannot_be_compiled_is_named():
    def with_a_dict(x):
        return {"x": x}["x"]

    with pytest.raises(NotCompilableError, match=r"with_a_dict in .*test_compiler\.py cannot be"):
        Batched(with_a_dict, (1.0,), 1)


def test_code_is_kept_and_a_damaged_file_is_made_again(tmp_path):
    def build():
        machine_code._load.cache_clear()
        return Batched(waves, (0.0,), 1)([(0.0,)])

    build()
    (file,) = tmp_path.glob("*/*")
    whole, written = file.read_bytes(), file.stat().st_mtime_ns
    assert (build(), file.stat().st_mtime_ns) == ([(0, 1)], written)
    file.write_bytes(whole[:-9])
    assert (build(), file.read_bytes()) == ([(0, 1)], whole)


def test_it_compiles_only_where_that_pays_and_can_be_done(monkeypatch):
    monkeypatch.delenv(compiler.SWITCH, raising=False)
    assert compiler.quickest(inverse, 0.1) is inverse
    compiled = compiler.quickest(inverse, 100)
    assert compiled is not inverse
    for matrix in (((2, 1), (1, 3)), ((2.5, 1.0), (1.0, 3.0))):
        assert_allclose(compiled(matrix), np.linalg.inv(matrix), atol=1e-15)
    monkeypatch.setattr(compiler, "available", lambda: False)
    assert compiler.quickest(inverse, 1e6) is inverse
    for choice, message in (("always", r"scara_control\[fast\]"), ("yes", "must be auto, always")):
        monkeypatch.setenv(compiler.SWITCH, choice)
        with pytest.raises(InputError, match=message):
            compiler.quickest(inverse, 1e6)
