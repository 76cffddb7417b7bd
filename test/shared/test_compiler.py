"""Compiling plain functions: when it happens, what is cached, and that nothing changes."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiment_io.errors import InputError
from loop_compiler import compiler
from loop_compiler.tuples import inverse

MAIN = """
import sys
import helper
from loop_compiler.compiler import quickest

def total(x):
    return helper.double(x) + 1

function = quickest(total, float(sys.argv[1]))
print(function(3.0), "numba" in sys.modules and ("read" if function.stats.cache_hits else "built"))
"""


def waves(angles, out):
    for row in range(len(angles)):
        out[row, 0], out[row, 1] = math.sin(angles[row]), math.cos(angles[row])


def test_compiled_code_agrees_with_numpy(monkeypatch, tmp_path):
    pytest.importorskip("numba")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv(compiler.SWITCH, "always")
    rng = np.random.default_rng(0)
    angles = np.concatenate(
        [np.arange(-8, 9) * np.pi / 2, *(rng.uniform(-n, n, 9999) for n in (7, 1e6))]
    )
    out = np.empty((len(angles), 2))
    compiler.quickest(waves, 0)(angles, out)
    assert_allclose(out.T, (np.sin(angles), np.cos(angles)), rtol=0, atol=5e-16)
    factor = rng.normal(size=(3, 3))
    rows = tuple(map(tuple, (factor @ factor.T + np.eye(3)).tolist()))
    for function in (inverse, compiler.quickest(inverse, 0)):
        assert_allclose(function(rows), np.linalg.inv(rows), atol=1e-14)


def test_the_cache_follows_every_source_and_stays_out_of_the_installation(tmp_path):
    pytest.importorskip("numba")
    (source := tmp_path / "source").mkdir()
    (source / "main.py").write_text(MAIN)
    (source / "helper.py").write_text("def double(x):\n    return 2 * x\n")

    def run(python_seconds, cache="cache"):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / cache), compiler.SWITCH: ""}
        command = [sys.executable, "-B", source / "main.py", str(python_seconds)]
        return subprocess.check_output(command, env=environment, text=True).strip()

    assert run(5) == "7.0 False", "too short to compile for"
    assert run(1000) == "7.0 built"
    assert run(5) == "7.0 read"
    assert run(0.1) == "7.0 False", "too short to import Numba for"
    (source / "helper.py").write_text("def double(x):\n    return 3 * x\n")
    assert run(1000) == "10.0 built"
    assert run(1000, cache="source/main.py/cannot be made") == "10.0 built"
    assert sorted(file.name for file in source.iterdir()) == ["helper.py", "main.py"]


def test_without_numba(monkeypatch):
    def plain():
        pass

    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.delitem(sys.modules, "loop_compiler.numba_backend", raising=False)
    monkeypatch.delenv(compiler.SWITCH, raising=False)
    assert compiler.quickest(plain, 1e6) is plain
    for choice, message in (("always", r"scara_control\[fast\]"), ("yes", "must be auto, always")):
        monkeypatch.setenv(compiler.SWITCH, choice)
        with pytest.raises(InputError, match=message):
            compiler.quickest(plain, 1e6)
