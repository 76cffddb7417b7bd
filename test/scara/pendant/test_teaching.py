"""Teaching, and the points file that it writes, with a real robot's kinematics and no nodes."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scara_control as scara
from experiment_io.errors import InputError, RefusedError
from scara_control.execution.jog_path import JOINTS, ROOT, Jog
from scara_control.pendant import manual_moves
from scara_control.pendant.points_file import PointsFile
from scara_control.pendant.project import Project
from scara_control.pendant.teacher import Teacher

TIP = np.array([0.031, -0.012, -0.047])
HERE = {"x": "1", "y": "2", "z": "3", "yaw": "4", "elbow": "left"}
WRITTEN = "{x: 1, y: 2, z: 3, yaw: 4, elbow: left}"
UNITS = "units: {length: mm, angle: deg}\n"


@pytest.fixture(scope="module")
def light():
    return scara.load_robot("light")


@pytest.fixture
def teacher(light, tmp_path):
    return Teacher(light, Project(tmp_path, "points.yaml"))


def touching(robot, point, yaw, elbow="right"):
    """Return the joints that put the tip at a point."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    link = point - np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ TIP
    return tuple(robot.inverse_kinematics((*link, yaw), elbow).tolist())


def save(teacher, section, name, values):
    teacher.save(section, name, values, teacher.points.version)


def test_a_program_goes_to_what_was_taught(light, teacher, tmp_path):
    pin = (0.38, 0.05, 0.1)
    save(teacher, "points", "pin", teacher.points.fields(pin))
    for yaw in (0, 1.5, -1.5):
        teacher.touch(touching(light, pin, yaw))
    save(teacher, "tools", "tip", teacher.touched_tool("tip", "pin")[0])
    teacher.tool_name = "tip"
    assert_allclose(teacher.tool, (*TIP, 0), atol=1e-6)

    for point in ((0.3, -0.2, 0.1), (0.4, -0.1, 0.1)):
        teacher.touch(touching(light, point, 0))
    save(teacher, "frames", "table", teacher.touched_frame())
    teacher.frame_name = "table"
    part = touching(light, (0.35, -0.15, 0.12), 0.2, "left")
    assert_allclose(
        teacher.pose(part), (math.hypot(0.05, 0.05), 0, 0.02, 0.2 - math.pi / 4), atol=2e-6
    )
    name = 'a: "b" #<i>ü'
    save(teacher, "points", name, teacher.point_at(part, name))
    for corner in ((0.3, 0.1, 0.1), (0.4, 0.11, 0.1), (0.3, 0.2, 0.102)):
        teacher.touch(touching(light, corner, 0))
    save(teacher, "pallets", "tray", teacher.touched_pallet([3, 2]))

    def end_of(target):
        (tmp_path / "job.yaml").write_text(
            f"include: points.yaml\ntool: tip\nmoves:\n- joint: {target}\n", encoding="utf-8"
        )
        return scara.plan(tmp_path / "job.yaml", robot=light).q[-1]

    assert_allclose(end_of(f"'{name}'"), part, atol=2e-5)
    middle_of_last_row = touching(light, (0.35, 0.205, 0.102), 0)
    assert_allclose(end_of("{pallet: tray, index: 5}"), middle_of_last_row, atol=2e-5)
    way = manual_moves.program_to_point(light, teacher.points, name, teacher.tool, light.home, [])
    assert_allclose(scara.plan(way, robot=light).q[-1], part, atol=2e-5)


@pytest.mark.parametrize(
    ("yaws", "slip", "cause"),
    [
        ((0, 1.5), 0, "3 or more touches"),
        ((0, 0.1, 0.2), 0, "too nearly the same yaw"),
        ((0, 1.5, 3, -1.5), 0.003, "touch 4 misses it by"),
    ],
)
def test_touches_that_do_not_show_a_tool_are_refused(light, teacher, yaws, slip, cause):
    for yaw in yaws:
        teacher.touch(touching(light, (0.38, 0.05, 0.1 + slip * (yaw < 0)), yaw))
    with pytest.raises(RefusedError, match=cause):
        teacher.touched_tool("tip", "")


def test_the_manuals_program_includes_its_points_file(light, root, tmp_path):
    texts = re.findall(r"```yaml\n(.*?)```", (root / "docs/pendant.md").read_text("utf-8"), re.S)
    for name, text in zip(("points.yaml", "job.yaml"), texts, strict=True):
        (tmp_path / name).write_text(text)
    end = light.forward_kinematics(scara.plan(tmp_path / "job.yaml", robot=light).q[-1])
    assert_allclose(end[:3], (0.35, -0.15, 0.17), atol=1e-6)


def test_a_step_is_exact_or_says_what_is_in_its_way(light):
    q = tuple(light.inverse_kinematics((0.35, 0, 0.275, 0)).tolist())
    jog = Jog(ROOT, (0.025, 0, 0, 0))
    end = manual_moves.step_end(light, jog, 0.4, q)
    assert_allclose(light.forward_kinematics(end), (0.36, 0, 0.275, 0), atol=1e-12)
    with pytest.raises(RefusedError, match="joint slide is at its upper limit"):
        manual_moves.step_end(light, Jog(JOINTS, (0, 0, 0.025, 0)), 0.4, q)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"format: 1\n{UNITS}points:\n  a: {WRITTEN}\n"),
        ("# mine", f"# mine\nformat: 1\n{UNITS}points:\n  a: {WRITTEN}\n"),
        (f"{UNITS}points:  # none\n", f"{UNITS}points:  # none\n  a: {WRITTEN}\n"),
        (f"{UNITS}points: {{}}", f"{UNITS}points: {{a: {WRITTEN}}}\n"),
        (
            f"Points:\n    z: [0, 0, 0]  # é\n    A: z\n\n# units\n{UNITS}",
            f"Points:\n    z: [0, 0, 0]  # é\n    A: z\n    a: {WRITTEN}\n\n# units\n{UNITS}",
        ),
        (
            f"{UNITS}points:\n  a:  # old\n    Y: 9  # why\n    x: 8\n  # next\n  b: a\n",
            f"{UNITS}points:\n  a:  # old\n    Y: 2  # why\n    x: 1\n    z: 3\n    yaw: 4\n"
            "    elbow: left\n  # next\n  b: a\n",
        ),
        (f"{UNITS}points:\n  a: [7, 8, 9] # c\n", f"{UNITS}points:\n  a: {WRITTEN} # c\n"),
    ],
)
@pytest.mark.parametrize("windows", [False, True])
def test_saving_changes_nothing_else(tmp_path, before, after, windows):
    def saved(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig") if windows else text.encode()

    windows, path = windows and "\n" in before, tmp_path / "points.yaml"
    path.write_bytes(saved(before))
    path.chmod(0o640)
    PointsFile.read(path).save("points", "a", HERE)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (saved(after), 0o640)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("points", "name", "cause"),
    [
        ("\n  a: {point: b, by: {z: 5}}\n  b: [0, 0, 0]", "a", "line 3: a is written with 'point'"),
        ("\n  a: &a {x: 0, y: 0, z: 0}\n  b: *a", "a", "without changing a comment or another"),
        ("\n  a:\n  - 0  # x\n  - 0\n  - 0", "a", "without changing a comment"),
        ("", "here", "the name 'here' is taken"),
        ("", "a\nb", "needs 1 to 200 letters"),
    ],
)
def test_a_save_that_would_lose_something_is_refused(tmp_path, points, name, cause):
    (path := tmp_path / "points.yaml").write_text(text := f"{UNITS}points:{points}\n")
    with pytest.raises(InputError, match=cause):
        PointsFile.read(path).save("points", name, HERE)
    assert path.read_text() == text


def test_a_file_that_was_changed_meanwhile_is_not_overwritten(teacher):
    seen, path = teacher.points.version, teacher.points.path
    path.write_text(theirs := f"{UNITS}points: {{a: [5, 6, 7]}}\n")
    # First before the pendant has noticed, and then before the page has.
    for _ in range(2):
        with pytest.raises(RefusedError, match="was changed meanwhile"):
            teacher.save("points", "a", HERE, seen)
        assert (path.read_text(), list(path.parent.iterdir())) == (theirs, [path])
    save(teacher, "points", "b", HERE)
    assert list(teacher.points.points) == ["a", "b"]


def test_a_save_that_fails_leaves_the_old_file_whole(teacher, monkeypatch):
    save(teacher, "points", "a", HERE)
    path = teacher.points.path
    before = path.read_bytes()

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match="cannot be written: No space left"):
        save(teacher, "points", "b", HERE)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_only_the_project_folder_is_read_and_written(tmp_path):
    (folder := tmp_path / "project").mkdir()
    outside = {"job.yaml": "moves: [dwell: 1]", "points.yaml": "points: {}", "wall.stl": ""}
    for name, text in outside.items():
        (tmp_path / name).write_text(text)
    (folder / "link.yaml").symlink_to(tmp_path / "job.yaml")
    (folder / "walls.yaml").write_text("obstacles: {wall: {mesh: ../wall.stl}}")
    for name, key in (
        ("a", "include: ../points.yaml"),
        ("b", "cell: walls.yaml"),
        ("c", "cell: workcell"),
    ):
        (folder / f"{name}.yaml").write_text(f"{key}\nmoves: [dwell: 1]\n")
    project = Project(folder, "points.yaml")
    assert project.program_names() == ["a.yaml", "b.yaml", "c.yaml"]
    assert project.program("c.yaml")[0].cell
    for name in ("a.yaml", "b.yaml"):
        with pytest.raises(InputError, match="is outside the project folder"):
            project.program(name)
    for name in ("link.yaml", "../job.yaml", str(tmp_path / "job.yaml")):
        with pytest.raises(InputError, match="is not a program in"):
            project.program(name)
    for points in ("../points.yaml", "link.yaml"):
        with pytest.raises(InputError, match="is outside the project folder"):
            Project(folder, Path(points))
