"""The architecture's import rules (docs/architecture.md)."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[1] / "src"
SHARED = {"experiment_io", "lagrange_dynamics", "loop_compiler", "motion_view", "plant_ros"}
APPLICATIONS = {path.parent.name for path in SOURCE.glob("*/__init__.py")} - SHARED
# Each of the SCARA's packages may import only those before it.
LAYERS = [
    *("model", "settings", "description", "cell", "programs", "paths", "timing", "control"),
    *("execution", "simulation", "commissioning", "ros", "reports", "api", "pendant", "cli"),
]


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
        return "reports" in path.parts or path.stem in ("plots", "drawing")
    return True


def test_each_import_is_where_it_belongs():
    files = [path.relative_to(SOURCE) for path in SOURCE.rglob("*.py")]
    assert "scara_control" in APPLICATIONS
    assert [
        (f, name) for f in files for name in imports(SOURCE / f) if not is_allowed(f, name)
    ] == []


@pytest.fixture(scope="module")
def graph():
    """For each module, those of ours that it imports anywhere: in a function or for types too."""
    files = {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in SOURCE.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                for name in (f"{node.module}.{alias.name}" for alias in node.names):
                    yield name if name in files else node.module

    return {module: set(imported(path)) & files.keys() for module, path in files.items()}


def test_the_scaras_imports_follow_the_way_of_the_data(graph):
    def layer(module):
        # The package itself is the API.
        return LAYERS.index((*module.split("."), "api")[1])

    inside = {m for m in graph if re.fullmatch(r"scara_control\.(?!__main__).*", m)}
    targets = inside | {"scara_control"}
    upwards = [(a, b) for a in inside for b in graph[a] & targets if layer(b) > layer(a)]
    assert upwards == []


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_no_packages_or_files_import_each_other_in_a_circle(graph, depth):
    """At depth 1 the units are the top packages, at 2 what is directly in them, and so on."""
    units = {}
    for module, imports in graph.items():
        unit, *others = (".".join(name.split(".")[:depth]) for name in (module, *imports))
        units.setdefault(unit, set()).update(set(others) - {unit})
    assert len(list(graphlib.TopologicalSorter(units).static_order())) == len(units) > 5


@pytest.mark.parametrize("application", sorted(APPLICATIONS))
def test_no_node_loads_sympy_or_matplotlib(ros, application):
    folder = "ros" if application == "scara_control" else "nodes"
    files = SOURCE.glob(f"{application}/{folder}/**/[a-z]*.py")
    modules = [".".join(path.relative_to(SOURCE).with_suffix("").parts) for path in files]
    code = f"import sys, {', '.join(modules)}; print({{'sympy', 'matplotlib'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
