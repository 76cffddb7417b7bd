"""The package as it is installed. `make colcon` runs this on colcon's copy."""

import importlib.metadata
import os
import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest

import scara_control
from experiment_io.shipped import shipped
from scara_control.settings import Settings, load_settings


def test_every_data_file_is_found(root):
    files = [f for folder in ("config", "launch", "urdf") for f in (root / folder).rglob("*.*")]
    assert files
    for file in files:
        if "__pycache__" not in file.parts:
            assert shipped(str(file.relative_to(root))).read_bytes() == file.read_bytes()


def test_it_simulates_away_from_the_checkout(python, tmp_path):
    assert "peak 3.5 µm" in python("scara_control", "sim", "course", cwd=tmp_path).stdout


def test_every_command_and_node_is_installed(root):
    marker = "share/colcon-core/packages/scara_control"
    prefix = next((p for p in Path(scara_control.__file__).parents if (p / marker).exists()), None)
    names = re.findall(r'"([\w-]+) = [\w.]+:\w+"', (root / "setup.py").read_text())
    assert {"scara", "scara_planner", "scara_clik", "scara_controller", "scara_plant"} <= {*names}
    if prefix:
        for name in names:
            assert os.access(prefix / "lib/scara_control" / name, os.X_OK)
            assert "sys" in runpy.run_path(str(prefix / "lib/scara_control" / name))
        assert importlib.import_module("scara_control.action").Move.Result.DONE
    else:
        entries = importlib.metadata.distribution("scara_control").entry_points
        assert {entry.name for entry in entries if callable(entry.load())} == {*names}


def test_a_file_that_skips_itself_takes_no_other_with_it(root, python, tmp_path):
    """With ROS, launch_testing's plugin is loaded, and would lose the whole folder."""
    (tmp_path / "conftest.py").write_bytes((root / "test/conftest.py").read_bytes())
    (tmp_path / "test_a.py").write_text("import pytest\npytest.importorskip('not_installed')\n")
    (tmp_path / "test_b.py").write_text("def test_b():\n    pass\n")
    result = python("pytest", cwd=tmp_path, env=os.environ | {"PYTEST_ADDOPTS": ""})
    assert "1 passed, 1 skipped" in result.stdout


def test_the_versions_agree():
    manifest = ElementTree.parse(shipped("package.xml")).findtext("version")
    assert manifest == importlib.metadata.version("scara_control") == scara_control.__version__


def test_the_shipped_settings_are_the_nodes_defaults():
    assert load_settings() == Settings()


@pytest.mark.parametrize(
    ("system", "machine", "version", "reason"),
    [
        ("Darwin", "arm64", (3, 12), "only for x86-64 Linux, and this is arm64 Darwin"),
        ("Linux", "aarch64", (3, 12), "only for x86-64 Linux, and this is aarch64 Linux"),
        ("Linux", "x86_64", (3, 15), "end at Python 3.14, and this is 3.15"),
    ],
)
def test_make_says_why_there_is_no_ros(root, system, machine, version, reason):
    why_no_ros = runpy.run_path(str(root / "tools/make_venv.py"))["why_no_ros"]
    assert reason in why_no_ros(system, machine, version)
    assert why_no_ros("Linux", "x86_64", (3, 12)) == ""
