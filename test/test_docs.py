"""The manual's commands run, its examples work and its links lead somewhere."""

import importlib.util
import os
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import scara_control

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = {
    "scara": "scara_control",
    "cart-pendulum": "cart_pendulum_sim",
    "horseshoe": "horseshoe_sim",
}
# These wait for a person, or need hardware or running nodes. Other tests do what they do.
ONLY_PARSED = {"--view", "view", "--driver", "--attach", "goal", "tell", "pendant"}
JOB = "moves:\n  - line: {x: 0.55, y: -0.55, z: 0.35}\n"


def group(program):
    return importlib.import_module(f"{MODULES[program]}.cli").main


def commands(page):
    text = page.read_text().replace("\\\n", " ")
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    indented = re.findall(r"^    (\S.*)", re.sub(r"```.*?```", "", text, flags=re.DOTALL), re.M)
    lines = [line for line in (*blocks.splitlines(), *indented) if line.split(" ")[0] in MODULES]
    return [shlex.split(line, comments=True) for line in lines]


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / name).read_text(), re.DOTALL)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with the files that the manual speaks of."""
    for folder in ("config", "urdf"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "urdf/course_scara.urdf", tmp_path / "arm.urdf")
    (tmp_path / "points.csv").write_text("x,y,z\n0,-0.8,0.1\n0.1,-0.8,0.2\n")
    (tmp_path / "job.yaml").write_text(JOB)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.stem)
def test_the_commands_run(page, desk, python, command, request):
    text = page.read_text()
    # A block that begins with a file's name is that file.
    for name, content in re.findall(r"```\w+\n# ([\w-]+\.\w+)\n(.*?)```", text, re.DOTALL):
        (desk / name).write_text(content)
    for source, copy in re.findall(r"^cp (\S+) (\S+)$", text, re.MULTILINE):
        shutil.copy(source, copy)
    refused = [shlex.split(line)[1:] for line in re.findall(r"^(.*?) +# refused$", text, re.M)]
    for program, name, *words in commands(page):
        status = 3 if [name, *words] in refused else 0
        if ONLY_PARSED & {name, *words} or any("worst" in word for word in words):
            group(program).commands[name].make_context(name, words)
            continue
        if name == "run":
            request.getfixturevalue("ros")
            words += ["--lockstep", *["--one-process"] * (program == "scara")]
        if name == "sweep":
            words += ["--runs", "2"] if program == "scara" else ["--angles", "2", "--spins", "2"]
        (python if name == "run" else command)(MODULES[program], name, *words, status=status)


@pytest.mark.parametrize("name", ["python", "model", "sweep", "identification"])
def test_the_python_examples_run(name, desk, capsys, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec("\n".join(blocks(f"docs/{name}.md", "python")), {})
    assert capsys.readouterr().out


def test_goals_reach_running_nodes_as_described(ros, desk, python):
    from plant_ros.graph import run_graph
    from scara_control.execution.experiment import Experiment
    from scara_control.ros.graph import describe_graph

    namespace = f"docs_{os.getpid()}"
    nodes = describe_graph(Experiment.load(loop__one_process=True), None, lockstep=True)
    with run_graph(nodes, f"/{namespace}"):
        (example,) = blocks("docs/ros.md", "python")
        names = {}
        exec(example.replace('Client("scara")', f'Client("{namespace}", 120)'), names)
        assert names["result"].done
        for _, *words in commands(ROOT / "docs/ros.md"):
            python("scara_control", *words, "--namespace", namespace)


@pytest.mark.parametrize("example", blocks("docs/control.md", "python"), ids=["object", "plain"])
def test_the_example_laws_track(example, desk, monkeypatch):
    if importlib.util.find_spec("llvmlite"):
        monkeypatch.setenv("SCARA_CONTROL_COMPILE", "always")
    (desk / "law.py").write_text(example)
    assert scara_control.simulate("cycle", controller="law.py").error.max() < 2e-5


@pytest.mark.parametrize("program", MODULES)
def test_every_help_has_an_example_that_parses(program):
    main = group(program)
    for words in [[], *([name] for name in main.commands)]:
        text = CliRunner().invoke(main, [*words, "--help"]).output.replace("\\\n", " ")
        examples = re.findall(rf"^ +{program} (.*)", text.partition("Example")[2], re.M)
        assert examples, words
        for name, *arguments in (shlex.split(line, comments=True) for line in examples):
            assert isinstance(main.commands[name].make_context(name, arguments), click.Context)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
