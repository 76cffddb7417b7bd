"""Programs in a cell: refusals, tools and parts, allowed touches, and the routes of `travel`."""

import json
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import scara_control as api
from scara_control.cell.cell_file import parse_cell
from scara_control.execution.experiment import Experiment
from scara_control.execution.joint_trajectory import JointTrajectory
from scara_control.execution.motion import prepare_motion
from scara_control.model.load import Load
from scara_control.model.trajectory import Trajectory
from scara_control.programs.attachments import embedded
from scara_control.programs.goals import program_to_joints, program_to_pose
from scara_control.programs.holding import HeldShapes
from scara_control.programs.program import parse_program

MM = "units: {length: mm, angle: deg}\n"
WALL = "wall: {box: [400, 2, 150], at: {x: 400, z: 75}}"
POST = "post: {cylinder: {radius: 20, length: 900}, at: {x: 470, z: 450}}"
TABLE = "table: {half_space: {normal: [0, 0, 1]}, at: {z: 60}}"
PART = "{payload: {mass: 1, shape: {box: [20, 20, 40], at: {z: -20}}}}"
THERE = "[400, 200, 100, 0]"


def cell_text(*obstacles):
    return f"{MM}obstacles: {{{', '.join(obstacles)}}}"


def program(obstacles, *moves, head="start: [400, -200, 100, 0]"):
    """Move i is on line i + 4, counted from 1."""
    cell = f"cell: {embedded(cell_text(*obstacles), 'cell.yaml')}" if obstacles else ""
    items = "".join(f"- {move}\n" for move in moves)
    return parse_program(f"{MM}{cell}\n{head}\nmoves:\n{items}", "job.yaml")


@pytest.fixture(scope="module")
def arm(light):
    return Experiment.load(light)


@pytest.fixture(scope="module")
def least_by_coal(root, coal_distances):
    def measure(motion):
        urdf, cell = (root / "urdf/light_scara.urdf").read_text(), motion.plan.program.cell
        return coal_distances(urdf, cell, motion.joints.position[::2]).min()

    return measure


def test_a_refusal_names_the_move_the_time_the_link_and_the_obstacle(arm):
    message = (
        r"job.yaml, line 6: on the way from p1 to p2 \(t = .* s\) the link (quill|flange) .* wall$"
    )
    with pytest.raises(api.CollisionError, match=message) as refusal:
        prepare_motion(arm, program([WALL], "line: {y: -100}", f"line: {THERE}"))
    found = pickle.loads(pickle.dumps(refusal.value)).encounter
    # The flange has a radius of 26 mm.
    assert arm.robot.forward_kinematics(found.q)[1] == pytest.approx(-0.032, abs=3e-4)


def test_a_plan_states_its_least_clearance(light):
    plan = api.plan(program([WALL], f"{{jump: {THERE}, lift: 62}}"), robot=light)
    least = plan.summary["least_clearance"]
    assert (least["link"], least["obstacle"]) == ("flange", "wall")
    assert least["distance_m"] == pytest.approx(0.012, abs=1e-6)
    assert api.plan(program([], "dwell: 0.1"), robot=light).summary["least_clearance"] is None


def test_a_part_counts_between_its_pick_and_its_place(arm):
    over, back = f"{{jump: {THERE}, lift: 70}}", "{jump: {y: -200}, lift: 70}"
    prepare_motion(arm, program([WALL], over, PART, "dwell: 0.1", "payload: 0", back))
    with pytest.raises(api.CollisionError, match=r"line 7: .* the part would come .* wall"):
        prepare_motion(arm, program([WALL], over, PART, back))


def test_a_tool_has_a_shape_and_a_mass(arm):
    head = "tools: {long: {z: -80, mass: 0.5, shape: {box: [10, 10, 80], at: {z: -40}}}}"
    moves = "tool: long", "{payload: {mass: 1.5, centre: [40, 0]}}", "dwell: 0.1"
    loads = [event.load for event in prepare_motion(arm, program([], *moves, head=head)).events]
    assert loads[0] == Load(0.5)
    assert (loads[1].mass, *loads[1].centre) == pytest.approx((2, 0.03, 0))
    assert loads[1].inertia == pytest.approx(0.5 * 0.03**2 + 1.5 * 0.01**2)
    with pytest.raises(api.CollisionError, match=r"the tool would come .* table"):
        prepare_motion(arm, program([TABLE], "tool: long", "line: {z: 62}", head=head))


def test_a_move_can_allow_a_touch_and_leaving_needs_no_word(arm):
    def place(allow):
        down = f"{{line: {{z: 100}}{allow}}}"
        return program(
            [TABLE],
            PART,
            "line: {z: 150}",
            down,
            "dwell: 0.1",
            "line: {z: 150}",
            head="start: [400, 0, 120]",
        )

    prepare_motion(arm, place(", allow: table"))
    prepare_motion(arm, place(", allow: {table: part}"))
    for allow in ("", ", allow: {table: flange}"):
        with pytest.raises(api.CollisionError, match=r"line 7: .* the part"):
            prepare_motion(arm, place(allow))
    with pytest.raises(api.InputError, match=r"line 7: .* did you mean 'table'"):
        prepare_motion(arm, place(", allow: tabel"))


def test_the_other_elbow_is_tried_when_one_collides(arm):
    sides = []
    for y in (200, -200):
        post = f"post: {{cylinder: {{radius: 20, length: 900}}, at: {{x: 230, y: {y}}}}}"
        motion = prepare_motion(arm, program([post], "line: {x: 420}", head="start: [400, 0, 100]"))
        sides.append(np.sign(motion.start[1]))
    assert sides == [1, -1]


def test_a_free_travel_is_a_joint_move(arm):
    moves = (program([TABLE], f"{kind}: {THERE}") for kind in ("travel", "joint"))
    assert_array_equal(*(prepare_motion(arm, move).joints.position for move in moves))


def test_a_travel_lifts_over_what_is_low_and_is_quicker_than_a_jump(arm, least_by_coal):
    moves = f"travel: {THERE}", f"travel: {THERE}", f"{{jump: {THERE}, lift: 56}}"
    first, again, jump = (prepare_motion(arm, program([WALL], move)) for move in moves)
    assert_array_equal(first.joints.position, again.joints.position)
    assert_allclose(first.plan.task.position[-1], (0.4, 0.2, 0.1, 0), atol=1e-9)
    assert 0.005 < least_by_coal(first) < 0.02
    assert first.plan.cycle_time < jump.plan.cycle_time


def test_a_travel_goes_round_what_is_tall(arm, least_by_coal):
    motion = prepare_motion(arm, program([POST], f"travel: {THERE}"))
    assert least_by_coal(motion) > 0.005
    x, y = motion.plan.task.position[:, :2].T
    assert x[np.abs(y).argmin()] < 0.47 - 0.02 - 0.048


def test_a_travel_changes_the_elbow_if_it_must(arm):
    post = "post: {cylinder: {radius: 20, length: 900}, at: {x: 320, y: 10}}"
    head = "start: [100, 450, 100, 0]\nelbow: right"
    motion = prepare_motion(arm, program([post], f"travel: {THERE}", head=head))
    assert motion.start[1] > 0 > motion.joints.position[-1, 1]
    with pytest.raises(api.CollisionError, match=r"no free route: at its end .* post"):
        prepare_motion(arm, program([post], f"{{travel: {THERE}, elbow: right}}", head=head))


def test_a_travel_lifts_its_part_straight_off_and_sets_it_straight_down(arm):
    motion = prepare_motion(arm, program([TABLE, WALL], PART, f"{{travel: {THERE}, allow: table}}"))
    pose = motion.plan.task.position
    low = pose[pose[:, 2] < 0.105]
    assert_allclose(np.abs(low[:, :2]), np.tile((0.4, 0.2), (len(low), 1)), atol=1e-6)


def test_a_part_that_is_picked_at_the_start_goes_straight_up(arm):
    motion = prepare_motion(arm, program([TABLE], PART, "travel: {z: 150}"))
    assert np.diff(motion.plan.task.position[:, 2]).min() >= 0


def test_with_no_route_it_says_what_blocks(arm):
    wall = "gate: {box: [600, 10, 900], at: {x: 400}}"
    message = r"line 5: the travel from start to p1 has no free route: on the direct way .* gate"
    with pytest.raises(api.CollisionError, match=message):
        prepare_motion(arm, program([wall], "travel: [0, 450, 100]", head="start: [0, -450, 100]"))


def test_seeded_cells_get_free_routes(arm, least_by_coal):
    for seed in range(6):
        random = np.random.default_rng(seed)
        places = random.uniform((410, -110, 150), (520, 110, 600), (3, 3))
        posts = [
            f"p{n}: {{cylinder: {{radius: 15, length: {2 * z}}}, at: {{x: {x}, y: {y}}}}}"
            for n, (x, y, z) in enumerate(places)
        ]
        job = program(
            [WALL, TABLE, *posts], "travel: [250, 400, 100, 90]", head="start: [250, -400, 90, 0]"
        )
        assert least_by_coal(prepare_motion(arm, job)) > 0.005


def test_a_pose_an_approach_and_a_splice_keep_to_the_planners_cell(light, tmp_path, least_by_coal):
    (tmp_path / "cell.yaml").write_text(cell_text(WALL))
    arm = Experiment.load(light, planner__cell=str(tmp_path / "cell.yaml"))
    here, there = (tuple(light.inverse_kinematics((0.4, y, 0.1, 0))) for y in (-0.2, 0.2))
    with pytest.raises(api.CollisionError, match=r"^the pose: on the way .* wall"):
        prepare_motion(arm, program_to_pose((0.4, 0.2, 0.1, 0), 0.5), measured=here)
    approach = prepare_motion(arm, program_to_joints(light, there, 0.5), measured=here)
    assert least_by_coal(approach) > 0.005

    # The new goal leads away from the wall, but the braking would reach it first.
    away = program_to_pose((0.4, -0.3, 0.1, 0), 0.5)
    prepare_motion(arm, away, measured=here, moving=((1, 0, 0, 0), (0,) * 4))
    with pytest.raises(api.CollisionError, match="wall"):
        prepare_motion(arm, away, measured=here, moving=((8.9, 0, 0, 0), (0,) * 4))


def test_a_joint_trajectory_from_outside_is_checked(light):
    q = light.inverse_kinematics([(0.4, y, 0.1, 0) for y in (-0.2, 0.2)])
    goal = JointTrajectory(Trajectory(np.array([0.0, 2.0]), q, 0 * q, 0 * q), 0.0, (1.0,) * 4)
    with pytest.raises(api.CollisionError, match="wall"):
        goal.setpoints(light, None, tuple(q[0]), 1_000_000, parse_cell(cell_text(WALL), "cell"))


def test_a_part_stays_in_the_hand_from_one_goal_to_the_next(arm):
    held, empty = HeldShapes(), Load(0.0)
    held.remember(program([], PART, "dwell: 0.1", "payload: 0"), empty)
    down = program([TABLE], "line: {z: 90}", head="start: [400, 0, 150]")
    prepare_motion(arm, held.applied_to(down, empty))
    # With this load, the first program was stopped between its pick and its place.
    with pytest.raises(api.CollisionError, match="the part"):
        prepare_motion(arm, held.applied_to(down, Load(1.0)))


def test_an_excitation_is_narrowed_until_it_is_free(light, tmp_path, root, coal_distances):
    (tmp_path / "cell.yaml").write_text(
        text := cell_text("back: {box: [10, 2000, 2000], at: {x: -130}}")
    )
    wide, free = (
        api.excite(robot=light, duration=4, cell=cell) for cell in (None, tmp_path / "cell.yaml")
    )
    least = [
        coal_distances(
            (root / "urdf/light_scara.urdf").read_text(),
            parse_cell(text, "cell"),
            np.column_stack([made.columns[name] for name in light.joint_names])[::20],
        ).min()
        for made in (wide, free)
    ]
    assert least[0] < 0.005 < least[1]


def test_the_command_reports_the_place_of_a_refusal(scara, tmp_path):
    (tmp_path / "job.csv").write_text("x,y,z\n.4,-.1,.1\n.35,.25,.1")
    words = (
        "plan",
        tmp_path / "job.csv",
        "--robot",
        "light",
        "--cell",
        "workcell",
        "--out",
        tmp_path / "out",
    )
    assert "report.html shows the place" in scara(*words, status=3).stderr
    found = json.loads((tmp_path / "out/summary.json").read_text())["collision"]
    assert found["obstacle"] in ("camera", "wall")
    assert "The place" in (tmp_path / "out/report.html").read_text()


def test_the_manuals_examples_work(light, root, load):
    cell, links, job, contact = re.findall(
        "```yaml\n(.*?)```", (root / "docs/cell.md").read_text(), re.DOTALL
    )
    assert [obstacle.name for obstacle in parse_cell(cell, "cell")] == [
        "table",
        "post",
        "wall",
        "guard",
    ]
    robot = load((root / "urdf/course_scara.urdf").read_text(), links + contact)
    assert [len(link.shapes) for link in robot.links if link.name in ("forearm", "quill")] == [2, 0]
    assert api.plan(parse_program(job, "job.yaml"), robot=light).summary["least_clearance"]


def test_the_shipped_job_runs_and_its_view_has_the_cell(light):
    plan = api.plan("light-tray", robot=light)
    assert plan.summary["least_clearance"]["distance_m"] > 0.005
    robot = ElementTree.fromstring(json.loads(plan.contents.files()["view.json"])["urdf"])
    sizes = [box.get("size") for box in robot.iterfind("link[@name='base_link']/visual//box")]
    assert "0.3 0.01 0.13" in sizes, "the wall"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("obstacles: {wall: {box: [400, 2, 150], at: {x: 400}}}", "line 1: is 400 in mm"),
        ("obstacles: {post: {sphere: {radius: 10}, at: {y: -300}}}", "line 1: is 300 in mm"),
        ("obstacles: {jig: {mesh: mm.obj}}", "300 m across; .* scale: 0.001"),
        ("units: {length: mm}\nobstacles: {jig: {mesh: m.obj}}", "0.3 mm across; .* scale: 1000"),
    ],
)
def test_a_shape_in_the_wrong_unit_does_not_pass_as_clear(tmp_path, text, cause):
    for unit, side in (("mm", 300), ("m", 0.3)):
        (tmp_path / f"{unit}.obj").write_text(f"v 0 0 0\nv {side} 0 0\nv 0 0 {side}\nf 1 2 3\n")
    (tmp_path / "cell.yaml").write_text(text)
    with pytest.raises(api.InputError, match=cause):
        api.plan("light-cycle", robot="light", cell=tmp_path / "cell.yaml")
