"""`scara plan` and `scara sim` as a user runs them."""

import html.parser
import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scara_control.model import generated_dynamics

JOINTS = ["theta1", "theta2", "d3", "theta4"]


def per_joint(*prefixes):
    return [f"{prefix}.{joint}" for prefix in prefixes for joint in JOINTS]


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


def test_plan(scara, read_table, tmp_path):
    result = scara("plan", "course", "--out", tmp_path)
    assert "p1 by 44.49 mm, p2 by 22.17 mm, p3 by 49.17 mm" in result.stdout
    files = {file.name for file in tmp_path.iterdir()}
    assert files == {"plan.csv", "summary.json", "report.html", "view.json", ".written.json"}
    table = read_table(tmp_path / "plan.csv")
    task = [rate + axis for rate in ("", "v", "a") for axis in ("x", "y", "z", "yaw")]
    assert list(table) == ["t", *task, *per_joint("q", "v", "a", "tau")]
    assert table["az"][0] == pytest.approx(2.4 * np.pi)
    assert table["tau.d3"][0] == pytest.approx(-40 * 2.4 * np.pi - 15 * 9.81)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["format"], summary["motion_s"]) == (1, 3.4)


def test_sim(python, read_table, robot, tmp_path):
    result = python("scara_control", "sim", "course", "--assumed-payload", 0, "--out", tmp_path)
    assert "peak 4.19 mm, RMS 2.76 mm" in result.stdout
    log = read_table(tmp_path / "log.csv")
    poses = ["x_d", "y_d", "z_d", "yaw_d", "x", "y", "z", "yaw"]
    assert list(log) == ["t", *poses, *per_joint("q_d", "q", "v", "tau")]
    error = np.sqrt(sum((log[f"{axis}_d"] - log[axis]) ** 2 for axis in "xyz"))
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["peak_error_m"] == pytest.approx(error.max(), rel=1e-12)

    # Each row's effort takes the true plant to the next row, to the last digit.
    q, v, tau = (np.column_stack([log[name] for name in per_joint(p)]) for p in ("q", "v", "tau"))
    for row in range(0, 4000, 97):
        after = generated_dynamics.step(q[row], v[row], tau[row], 1e-3, robot.dynamics(5.0))
        assert_allclose(after, (q[row + 1], v[row + 1]), rtol=0, atol=1e-15)

    tags = Page(tmp_path / "report.html").tags
    assert re.findall("<h2>(.*?)</h2>", (tmp_path / "report.html").read_text()) == [
        *("Path", "Tracking error", "Ringing and settling", "Efforts", "Limits", "Timing laws"),
        "Position, velocity and acceleration",
        *("Joint setpoints", "CLIK error", "Coriolis matrix", "Moves"),
    ]
    assert all(a[key].startswith("data:") for _, a in tags for key in {"src", "href"} & set(a))


def test_names_stay_plain_text_and_settings_apply(scara, read_table, program_text, tmp_path):
    name = r"'<script>$\bad{$'"
    text = program_text((0, 0, -0.8, 0, 0), (1, 0, -0.8, 0.1, 0), name=name)
    (tmp_path / "job.yaml").write_text(text.replace("{t: 1", f"{{name: {name}, t: 1"))
    (tmp_path / "slow.yaml").write_text("/**: {ros__parameters: {rate: 500}}")
    scara("sim", "job.yaml", "--settings", "slow.yaml", cwd=tmp_path)
    assert "<script>$" not in (tmp_path / "out/sim/report.html").read_text()
    assert len(read_table(tmp_path / "out/sim/log.csv")["t"]) == 501


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (
            ["plan", "far.csv"],
            3,
            "refused: far.csv, line 3: waypoint p1 (x = 1.5, y = 0, z = 0) is out",
        ),
        (["sim", "course", "--payload", "20"], 3, "would need an effort"),
        (
            ["sim", "cours"],
            2,
            "error: cours: is neither a file nor a shipped program (",
        ),
        (["plan", "~nobody-here/a.csv"], 2, "cannot be read"),
        (["sim", "course", "--robot", "no.urdf"], 2, "error: no.urdf: cannot be read"),
        (
            ["sim", "course", "--payload", "nan"],
            2,
            "--payload: payload must be a number of at least 0",
        ),
        (["sim", "course", "--settings", "far.csv"], 2, "far.csv, line 1: the document must be a"),
        (["sim", "course", "--out", "far.csv/x"], 2, "cannot write the results here"),
    ],
)
def test_errors_write_nothing(scara, tmp_path, arguments, status, message):
    (tmp_path / "far.csv").write_text("t,x,y,z\n0,0.8,0,0\n1,1.5,0,0\n")
    assert message in scara(*arguments, status=status, cwd=tmp_path).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["far.csv"]


def test_an_unstable_loop_is_a_fault_that_keeps_its_log(scara, course_urdf, tmp_path):
    (tmp_path / "arm.urdf").write_text(re.sub('effort=".*?"', 'effort="0"', course_urdf))
    (tmp_path / "hot.yaml").write_text("/**/controller: {ros__parameters: {kd: [9, 9, 9, 3000]}}")
    options = ("--robot", "arm.urdf", "--settings", "hot.yaml")
    result = scara("sim", "course", *options, status=4, cwd=tmp_path)
    summary = json.loads((tmp_path / "out/sim/summary.json").read_text())
    assert "The control loop is unstable" in summary["fault"]
    assert result.stderr.endswith(f"fault: {summary['fault']}\n")
    assert 0 < summary["duration_s"] < 4
