"""The architecture's import rules (docs/architecture.md)."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[1] / "src"
SHARED = {"experiment_io", "lagrange_dynamics", "loop_compiler", "motion_view", "plant_ros"}
APPLICATIONS = {path.parent.name for path in SOURCE.glob("*/__init__.py")} - SHARED


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield node.module.partition(".")[0]


def is_allowed(path, name):
    if name in APPLICATIONS:
        return path.parts[0] == name
    if name.startswith(("rcl", "launch")) or name.endswith(("_msgs", "_srvs", "_interfaces")):
        return path.parts[0] == "plant_ros" or bool({"nodes", "ros"} & set(path.parts))
    if name == "sympy":
        return path.parts[0] == "lagrange_dynamics" or path.stem == "derivation"
    if name == "matplotlib":
        return "reports" in path.parts or path.as_posix() in (
            "experiment_io/plots.py",
            "experiment_io/drawing.py",
        )
    return True


def test_each_import_is_where_it_belongs():
    files = [path.relative_to(SOURCE) for path in SOURCE.rglob("*.py")]
    assert "scara_control" in APPLICATIONS
    assert [
        (f, name) for f in files for name in imports(SOURCE / f) if not is_allowed(f, name)
    ] == []


@pytest.mark.parametrize("application", sorted(APPLICATIONS))
def test_no_node_loads_sympy_or_matplotlib(ros, application):
    folder = "ros" if application == "scara_control" else "nodes"
    files = SOURCE.glob(f"{application}/{folder}/**/[a-z]*.py")
    modules = [".".join(path.relative_to(SOURCE).with_suffix("").parts) for path in files]
    code = f"import sys, {', '.join(modules)}; print({{'sympy', 'matplotlib'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
