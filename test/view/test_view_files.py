"""What a run's folder holds for the view and as a bag, and how the view reads a URDF."""

import json
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from experiment_io.errors import InputError
from motion_view.linkage import Linkage
from motion_view.recording import Recording
from motion_view.stage import Trace, planned_path
from scara_control.execution.experiment import Experiment
from scara_control.model.trajectory import Trajectory
from scara_control.reports.stage import describe_stage

LIMIT = '<limit lower="-1" upper="1" effort="1" velocity="1"/>'
SKEWED = f"""<robot name="skewed">
  <link name="tip"/><link name="b"/><link name="a"/><link name="root"/>
  <joint name="end" type="fixed">
    <parent link="b"/><child link="tip"/><origin xyz="0.1 0.2 0.3" rpy="1 0 2"/></joint>
  <joint name="slide" type="prismatic">
    <parent link="a"/><child link="b"/><origin rpy="0.3 -0.4 0.5"/>{LIMIT}</joint>
  <joint name="turn" type="revolute">
    <parent link="root"/><child link="a"/><origin xyz="1 2 3" rpy="-1 0.2 0.7"/>
    <axis xyz="0 3 4"/>{LIMIT}</joint>
</robot>"""


def path_of(recording, index=0):
    stage = recording.stage
    return Linkage(stage.urdf, stage.joints).path(stage.traces[index], recording.position)


def distance_to_line(points, corners):
    start, edge = corners[:-1], np.diff(corners, axis=0)
    offset = points[:, None] - start
    share = ((offset * edge).sum(axis=2) / ((edge**2).sum(axis=1) + 1e-30)).clip(0, 1)
    return np.linalg.norm(offset - share[..., None] * edge, axis=2).min(axis=1)


def test_links_are_where_pinocchio_puts_them():
    model, q = pinocchio.buildModelFromXML(SKEWED), np.array([0.8, -0.6])
    data = model.createData()
    pinocchio.framesForwardKinematics(model, data, q)
    linkage, tip = Linkage(SKEWED, ["slide", "turn"]), data.oMf[model.getFrameId("tip")]
    assert_allclose(linkage.poses(q[None, ::-1])["tip"][0], tip.homogeneous, atol=1e-12)
    point = linkage.path(Trace("tip", (1, 2, 3)), q[None, ::-1])[0]
    assert_allclose(point, tip.act(np.array([1.0, 2, 3])), atol=1e-12)


def test_the_scaras_paths_are_those_of_its_log(saved, read_table):
    recording, log = Recording.read(saved("scara")), read_table(saved("scara") / "log.csv")
    assert_allclose(path_of(recording), np.c_[log["x"], log["y"], log["z"]], atol=1e-12)
    setpoints = np.c_[log["x_d"], log["y_d"], log["z_d"]]
    assert distance_to_line(setpoints, np.array(recording.stage.planned[0])).max() < 3e-4


def test_the_bobs_follow_their_planned_paths(saved):
    recording = Recording.read(saved("cart_pendulum"))
    x, *angles = recording.position.T
    for index, length in enumerate((0.7, 0.5)):
        path, angle = path_of(recording, index), angles[index]
        assert_allclose(path[:, ::2], np.c_[x - length * np.sin(angle), length * np.cos(angle)])
        assert distance_to_line(path[:1500], np.array(recording.stage.planned[index])).max() < 0.01


def test_a_throws_impacts_are_marked(saved):
    (impact,) = json.loads((saved("horseshoe") / "summary.json").read_text())["impacts"]
    (mark,) = Recording.read(saved("horseshoe")).stage.marks
    assert (mark.time, [*mark.point[:2]]) == (impact["t"], impact["contacts"][0]["point"])


def test_a_long_path_keeps_its_corners_and_nothing_else():
    time = np.arange(200_001) / 1e5
    points = np.c_[time.clip(0, 1), (time - 1).clip(0, 1), 0 * time]
    assert planned_path(time, points) == ((0, 0, 0), (1, 0, 0), (1, 1, 0))


@pytest.mark.parametrize(
    ("system", "columns"),
    [("cart_pendulum", "x theta1 theta2 v omega1 omega2"), ("horseshoe", "x y theta vx vy omega")],
)
def test_a_bag_holds_the_log(saved, read_table, system, columns):
    pytest.importorskip("rosbags")
    reader, decoder = map(pytest.importorskip, ("mcap.reader", "mcap_ros2.decoder"))
    log, columns = read_table(saved(system) / "log.csv"), columns.split()
    with (saved(system) / "bag/bag.mcap").open("rb") as file:
        bag = reader.make_reader(file, decoder_factories=[decoder.DecoderFactory()])
        states = [m.decoded_message for m in bag.iter_decoded_messages(f"/{system}/joint_feedback")]
    assert states[0].name == columns[:3]
    rows = [[*state.position, *state.velocity] for state in states]
    assert_array_equal(rows, np.transpose([log[name] for name in columns]))
    if "force" in log:
        assert_array_equal([state.effort for state in states], np.outer(log["force"], (1, 0, 0)))


def test_meshes_are_found_scaled_and_else_sketched(viser, root, tmp_path):
    import trimesh

    from motion_view.solids import link_solids

    package = tmp_path / "arm_description"
    (package / "meshes").mkdir(parents=True)
    trimesh.creation.box((100, 200, 300)).export(package / "meshes/base.stl")
    trimesh.creation.box((1, 2, 3)).export(package / "meshes/arm.dae")
    (package / "meshes/damaged.stl").write_text("solid, but no more than that")
    base = "package://arm_description/meshes/base.stl"
    visuals = {
        "base_link": f'<mesh filename="{base}" scale="0.01 0.01 0.01"/>',
        "upper_arm": '<mesh filename="meshes/arm.dae"/>',
        "forearm": '<mesh filename="package://absent/forearm.stl"/>',
        "quill": '<mesh filename="meshes/damaged.stl"/>',
        "gripper": '<cylinder radius="0" length="0"/>',
    }
    robot = Linkage((root / "urdf/course_scara.urdf").read_text(), []).robot
    for link in robot.findall("link"):
        link[:] = link.findall("inertial")
        if shape := visuals.get(link.get("name")):
            link.append(ElementTree.fromstring(f"<visual><geometry>{shape}</geometry></visual>"))
    ElementTree.ElementTree(robot).write(package / "arm.urdf")
    (tmp_path / "robot.yaml").write_text("urdf: arm_description/arm.urdf\n")

    still = Trajectory(np.arange(2.0), *np.full((3, 2, 4), 0.5))
    stage = describe_stage(Experiment.load(str(tmp_path / "robot.yaml")), still, still)
    solids, sketched = link_solids(Linkage(stage.urdf, stage.joints))
    assert sketched == ["forearm", "quill"]
    assert solids["gripper"] == []
    for link in ("base_link", "upper_arm"):
        assert_allclose(solids[link][0].mesh.extents, (1, 2, 3), rtol=1e-6)
    # The forearm's sketch reaches from the elbow to the quill, 0.5 m away.
    reach = trimesh.util.concatenate([solid.mesh for solid in solids["forearm"]]).bounds[:, 0]
    assert_allclose(reach, (0, 0.5), atol=0.06)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("view.json", '"format": 1', '"format": 2', "view.json: is not a view of format 1"),
        ("view.json", '"title":', '"title"', "view.json, line 1: not JSON"),
        ("view.json", '"eye": [1.0', '"eye": [NaN', "view.json, eye: must be a number, not nan"),
        ("view.json", '"link": "shoe"', '"link": "boot"', "view.json, traces: needs links of"),
        ("view.json", '["x", "y"', '["w", "y"', "view.json, urdf: lacks 'w'"),
        ("view.json", "</robot>", "", "view.json, urdf: is not a tree of links and joints"),
        ("view.json", '"log.csv"', '"gone.csv"', "gone.csv: cannot be read"),
        ("log.csv", "theta", "angle", "log.csv: its first line needs one column 'theta'"),
        ("log.csv", "\n0.002,", "\n0.001,", "log.csv, line 4: t must grow"),
        ("log.csv", "\n0.002,", "\nnan,", "log.csv, line 4: t must be a finite number"),
        ("log.csv", "\n0.002,", "\n", "log.csv, line 4: has 6 values for 7 columns"),
    ],
)
def test_a_damaged_folder_is_blamed_by_file_and_place(saved, tmp_path, file, old, new, message):
    shutil.copytree(saved("horseshoe"), tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        Recording.read(tmp_path)


@pytest.mark.parametrize("task", [("sim",), ("run", "--lockstep")])
def test_a_missing_extra_is_named_before_anything_runs(ros, monkeypatch, tmp_path, task):
    from click.testing import CliRunner

    from horseshoe_sim.cli import main

    monkeypatch.setitem(sys.modules, "viser", None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    result = CliRunner().invoke(main, [*task, "--view", "--out", str(tmp_path / "out")])
    assert result.exit_code == 2
    assert (
        result.output
        == "error: --view: needs the extra 'view': pip install 'scara_control[view]'\n"
    )
    assert not list(tmp_path.iterdir())
