"""The package as it is installed. `make colcon` runs this on colcon's copy."""

import importlib.metadata
import runpy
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


def test_every_entry_point_loads():
    entry_points = importlib.metadata.distribution("scara_control").entry_points
    assert {"scara", "scara_planner", "scara_clik", "scara_controller", "scara_plant"} <= {
        entry.name for entry in entry_points if callable(entry.load())
    }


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
