"""The continuous check on joint paths, against coal and against distances worked out by hand."""

import math
import re

import numpy as np
import pytest

from experiment_io import InputError, RefusedError
from scara_control.cell.cell_file import load_cell, parse_cell
from scara_control.cell.check import CollisionError, Stretch, check_motion
from scara_control.model.shapes import NOTHING

MM = "units: {length: mm, angle: deg}\n"
# The stretched arm swings through y = 0 with its flange, of 26 mm radius, 130 mm above the table.
SWING = [(-0.5, 0, -0.15, 0), (0.5, 0, -0.15, 0)]


def check(robot, cell, q, **options):
    cell = parse_cell(MM + cell, "cell.yaml") if isinstance(cell, str) else cell
    time = np.linspace(0, 1, len(q))
    stretches = [Stretch(0, 1, NOTHING, frozenset(), "move")]
    q = np.array(q, float)
    return check_motion(robot, cell, time, q, stretches, "at {:.3f}".format, **options)


def random_solid(random):
    a, b, c = random.uniform(0.02, 0.2, 3)
    return [
        (f'<box size="{a} {b} {c}"/>', f"box: [{a}, {b}, {c}]"),
        (
            f'<cylinder radius="{a / 3}" length="{b}"/>',
            f"cylinder: {{radius: {a / 3}, length: {b}}}",
        ),
        (f'<sphere radius="{a / 3}"/>', f"sphere: {{radius: {a / 3}}}"),
    ][random.choice(3, p=(0.5, 0.4, 0.1))]


def random_cell(random, count, centre, spread, tilt):
    lines = ["clearance: 0.01", "obstacles:"]
    for number in range(count):
        x, y, z = random.normal(centre, spread)
        roll, yaw = random.uniform(-3, 3, 2) * (tilt, 1)
        at = f"at: {{x: {x}, y: {y}, z: {z}, roll: {roll}, yaw: {yaw}}}"
        lines.append(f"  o{number}: {{{random_solid(random)[1]}, {at}}}")
    return parse_cell("\n".join(lines), "cell")


def assert_agrees(robot, urdf, cell, corners, coal_distances):
    """Return whether the path was free."""
    places = np.linspace(0, len(corners) - 1, 400)
    dense = np.column_stack([np.interp(places, range(len(corners)), q) for q in corners.T])
    true = coal_distances(urdf, cell, dense[:, robot.chain_order])
    try:
        found, free = check(robot, cell, corners).least, True
    except CollisionError as error:
        found, free = error.encounter, False
    there = coal_distances(urdf, cell, [np.array(found.q)[robot.chain_order]])[0]
    if free:
        assert true.min() > 0.01
        assert found.distance == pytest.approx(there, abs=1e-5)
        assert found.distance < true.min() * 1.021 + 4e-4
    else:
        assert there < 0.01 + 2e-4, "it is cautious by no more than this"
        assert (true[places < found.time * places[-1] - 1e-9] > 0.01 - 2e-4).all(), (
            "it is the first"
        )
    return free


def test_upright_shapes_agree_with_coal(light, root, coal_distances):
    urdf, verdicts = (root / "urdf/light_scara.urdf").read_text(), []
    for seed in range(24):
        random = np.random.default_rng(seed)
        cell = random_cell(random, 4, (0.35, 0, 0.12), (0.12, 0.3, 0.1), tilt=0)
        corners = random.uniform((-2, -2, -0.2, -3), (2, 2, 0, 3), (3, 4))
        verdicts.append(assert_agrees(light, urdf, cell, corners, coal_distances))
    assert 5 < sum(verdicts) < 19


@pytest.mark.parametrize(
    ("order", "up"), [("RRPR", "z"), ("PRRR", "y"), ("RPRR", "z"), ("RRP", "z")]
)
def test_tilted_shapes_on_any_robot_agree_with_coal(load, random_urdf, coal_distances, order, up):
    random = np.random.default_rng(list(order.encode()))
    urdf = re.sub(
        "</link>",
        lambda _: (
            '<collision><origin xyz="0.05 0 0.02" rpy="0.3 0.2 1"/>'
            f"<geometry>{random_solid(random)[0]}</geometry></collision></link>"
        ),
        random_urdf(order, 3, np.eye(3)["xyz".index(up)]),
    )
    links = re.findall('<link name="(.*?)"', urdf)
    touching = ", ".join(f"{link}: {{may_touch: [{', '.join(links)}]}}" for link in links)
    robot, verdicts = load(urdf, f"up: {up}\nlinks: {{{touching}}}"), []
    for _ in range(6):
        corners = random.uniform(-1, 1, (2, 4)) * (1, 1, 0.2, robot.has_wrist)
        middle = robot.forward_kinematics(corners.mean(axis=0)[robot.chain_order])[:3]
        cell = random_cell(random, 2, middle, 0.17, tilt=1)
        verdicts.append(assert_agrees(robot, urdf, cell, corners, coal_distances))
    assert 0 < sum(verdicts) < 6


def test_a_thin_wall_is_not_stepped_over(light):
    wall = "clearance: 0\nobstacles: {foil: {box: [200, 0.1, 140], at: {x: 550, z: 70}}}"
    with pytest.raises(
        CollisionError, match="link flange would come against the obstacle foil"
    ) as hit:
        check(light, wall, SWING)
    found = hit.value.encounter
    assert found.q[0] == pytest.approx(-math.asin(26.05 / 550), abs=4e-4)
    assert found.point[1] == pytest.approx(0, abs=3e-4)


@pytest.mark.parametrize(
    ("shape", "gap"),
    [
        ("obstacles: {it: {box: [200, 2, 200], at: {x: 550, z: 30 - GAP}}}", 5.3),
        ("obstacles: {it: {cylinder: {radius: 10, length: 200}, at: {x: 586 + GAP, z: 100}}}", 5.3),
        ("obstacles: {it: {half_space: {normal: [0, 0, 1]}, at: {z: 130 - GAP}}}", 5.0),
        ("obstacles: {it: {half_space: {normal: [-1, 0, 0]}, at: {x: 598 + GAP}}}", 5.3),
        ("obstacles: {it: {mesh: slab.stl, at: {x: 550, z: 30 - GAP, yaw: 20}}}", 5.3),
        ("keep_in: {it: {box: [2000, 2000, 2000], at: {x: -402 + GAP}}}", 5.3),
        ("keep_in: {it: {cylinder: {radius: 598 + GAP, length: 2000}}}", 5.3),
    ],
)
def test_each_kind_keeps_its_clearance_and_no_more(light, tmp_path, write_box_mesh, shape, gap):
    write_box_mesh(tmp_path / "slab.stl", (200, 2, 200))

    def cell(gap):
        text = re.sub(
            r"(-?\d+) ([+-]) GAP", lambda m: str(int(m[1]) + float(f"{m[2]}{gap}")), shape
        )
        (tmp_path / "cell.yaml").write_text(MM + text)
        return load_cell(tmp_path / "cell.yaml")

    least = check(light, cell(gap), SWING).least
    assert (least.obstacle, least.distance) == ("it", pytest.approx(gap / 1000, abs=4e-4))
    with pytest.raises(CollisionError, match=r"within the clearance of 5 mm of the .* it$"):
        check(light, cell(4.8), SWING)


def test_an_arm_that_starts_inside_a_mesh_is_not_free(light, tmp_path, write_box_mesh):
    write_box_mesh(tmp_path / "block.stl", (3000, 3000, 3000))
    (tmp_path / "cell.yaml").write_text(MM + "obstacles: {block: {mesh: block.stl}}")
    with pytest.raises(CollisionError, match=r"at 0.000 .* against the obstacle block"):
        check(light, load_cell(tmp_path / "cell.yaml"), SWING)


def test_a_whole_cell_as_one_mesh_is_checked_like_its_parts(light, tmp_path, write_box_mesh):
    parts = [
        ((1400, 1400, 10), (0, 0, -5)),
        ((30, 30, 900), (620, 0, 450)),
        ((200, 4, 120), (500, 150, 60)),
    ]
    write_box_mesh(tmp_path / "cell.stl", *parts[0], *parts[1:])
    (tmp_path / "cell.yaml").write_text(MM + "obstacles: {all: {mesh: cell.stl}}")
    cell = load_cell(tmp_path / "cell.yaml")
    assert check(light, cell, SWING).least.distance == pytest.approx(0.605 - 0.598, abs=4e-4)
    with pytest.raises(CollisionError) as hit:
        check(light, cell, np.subtract(SWING, (0, 0, 0.006, 0)))
    assert hit.value.encounter.point[2] == pytest.approx(0.124)


def test_an_arm_that_is_too_near_may_only_move_away(light):
    table = "obstacles: {table: {half_space: {normal: [0, 0, 1]}, at: {z: 128}}}"
    start = SWING[0]
    up, down, along = (
        np.linspace(start, np.add(start, by), 50)
        for by in np.eye(4)[[2, 2, 0]] * [[0.05], [-0.001], [1]]
    )
    check(light, table, up, is_there=True)
    for q, is_there in ((up, False), (down, True), (along, True), ([*up, *up[::-1]], True)):
        with pytest.raises(CollisionError, match="table"):
            check(light, table, q, is_there=is_there)


@pytest.fixture
def light_with(load, root):
    return lambda extra="", change=str: load(
        change((root / "urdf/light_scara.urdf").read_text()), extra
    )


def test_the_arm_is_checked_against_itself_without_a_cell(light, light_with):
    fold = [(0, 1, -0.1, 0), (0, 2.55, -0.1, 0)]
    assert check(light, (), fold) == (None, ())
    # The wrist comes to 167.3 mm from the axis of a base whose radius is 70 mm.
    disc = "links: {{flange: {{shape: {{cylinder: {{radius: {}, length: 0.01}}}}{}}}}}"
    check(light_with(disc.format(0.097, "")), (), fold)
    with pytest.raises(
        CollisionError, match="flange would come against the arm's own link base_link"
    ):
        check(light_with(disc.format(0.098, "")), (), fold)
    check(light_with(disc.format(0.098, ", may_touch: base_link")), (), fold)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda body: "", "no <collision> or <visual>"),
        (
            lambda body: '<collision><geometry><mesh filename="a.stl"/></geometry></collision>',
            "not found",
        ),
        (
            lambda body: '<visual><geometry><mesh filename="arm.urdf"/></geometry></visual>',
            "must be one of",
        ),
        (lambda body: f"{body}<collision><geometry><cone/></geometry></collision>", "no shape"),
    ],
)
def test_an_unknown_shape_is_never_passed_as_clear(light_with, change, reason):
    def changed(urdf):
        return re.sub('(?s)(?<=<link name="quill">).*?(?=</link>)', lambda m: change(m[0]), urdf)

    far = "obstacles: {far: {box: [1, 1, 1], at: {x: 5000}}}"
    with pytest.raises(RefusedError, match=f"the shape of quill is not known.*{reason}"):
        check(light_with(change=changed), far, SWING)
    assert "not checked for quill" in check(light_with(change=changed), (), SWING).notes[0]
    mended = light_with("links: {quill: {shape: {sphere: {radius: 0.01}}}}", changed)
    assert check(mended, far, SWING).least.distance == pytest.approx(4.9995 - 0.598, rel=0.02)


def test_a_link_of_meshes_is_checked_by_its_triangles(light_with, tmp_path, write_box_mesh):
    write_box_mesh(tmp_path / "bar.stl", (200, 10, 10))
    mesh = '<mesh filename="bar.stl" scale="0.001 0.001 0.001"/>'
    robot = light_with(
        change=lambda urdf: urdf.replace('<cylinder radius="0.026" length="0.015"/>', mesh)
    )
    post = "obstacles: {post: {cylinder: {radius: 10, length: 200}, at: {x: 670, z: 100}}}"
    gap = 0.11 - math.hypot(0.1, 0.005)
    assert check(
        robot, post, [(0, 0, -0.15, -1), (0, 0, -0.15, 1)]
    ).least.distance == pytest.approx(gap, abs=4e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("obstacles: {a: {box: [1, 2]}}", "box must be a list of 3"),
        ("obstacles: {a: {box: [1, 2, 0]}}", "must be greater than 0"),
        ("obstacles: {a: {boxx: [1, 2, 3]}}", "did you mean 'box'"),
        ("obstacles: {a: {at: {x: 1}}}", "needs exactly one of"),
        ("obstacles: {a: {cylinder: {radius: 1}}}", "needs 'length'"),
        ("obstacles: {a: {box: [1, 1, 1], at: {yaw: 45}}}", "is 45 in degrees"),
        ("obstacles: {a: {mesh: none.stl}}", "no such mesh file"),
        ("obstacles: {a: {mesh: bad.stl}}", "cannot be read as a mesh"),
        ("obstacles: {a: {half_space: {normal: [0, 0, 0]}}}", "must not be 0"),
        ("obstacles: {a: {box: [1, 1, 1]}, a: {box: [1, 1, 1]}}", "given twice"),
        ("keep_in: {a: {sphere: {radius: 1}}}", "unknown key 'sphere'"),
        ("clearance: -1", "must not be negative"),
        ("format: 2", "format 2 is unknown"),
        pytest.param(
            "obstacles: {" + ", ".join(f"o{n}: {{box: [1, 1, 1]}}" for n in range(1001)) + "}",
            "limit of 1,000 shapes",
            id="many",
        ),
    ],
)
def test_a_bad_cell_file_names_its_line(tmp_path, text, message):
    (tmp_path / "bad.stl").write_text("solid, but no more than that")
    (tmp_path / "cell.yaml").write_text(f"# A cell\n{text}")
    with pytest.raises(InputError, match=f"cell.yaml, line 2: .*{message}"):
        load_cell(tmp_path / "cell.yaml")


def test_a_mesh_with_too_many_triangles_is_refused(tmp_path, write_box_mesh, monkeypatch):
    monkeypatch.setattr("scara_control.description.meshes.MAX_TRIANGLES", 11)
    write_box_mesh(tmp_path / "box.stl", (1, 1, 1))
    with pytest.raises(InputError, match=r"line 1: .*needs 1 to 11 triangles .* has 12"):
        parse_cell("obstacles: {a: {mesh: box.stl}}", str(tmp_path / "cell.yaml"))
