"""Programs from Python, G-code and Epson points, and the columns of a table that ask something."""

import dataclasses
import inspect
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scara_control as api
from scara_control import By, Frame, InputError, Joints, Point, ProgramBuilder, RefusedError
from scara_control.model.load import Load
from scara_control.programs.goals import program_to_pose
from scara_control.programs.loading import load_program
from scara_control.programs.program import parse_program

START = "G0 X400 Y0 Z100\n"


@pytest.fixture
def read(tmp_path):
    def write_and_load(name, text):
        (tmp_path / name).write_text(text)
        return load_program(tmp_path / name)

    return write_and_load


def placeless(program):
    return [dataclasses.replace(step, place="") for step in program.steps]


def tool_path(program):
    plan = api.plan(program, robot="light")
    return plan, plan.tool[:, :3] * 1000


def test_a_built_program_is_the_same_as_its_yaml():
    bench = Frame(740, 250, 100, yaw=30)
    part = Point(720, -400, 150, yaw=0, name="part")
    job = ProgramBuilder("pick", length="mm", angle="deg", start=Joints([0, -60, 700, 0]), jerk=9e4)
    job.tool(z=-50, mass=0.5).joint(part.offset(z=50), blend=10).line(part, speed=np.float64(200))
    job.gripper("close").payload(2, centre=(10, 0)).dwell(0.1)
    job.jump(Point(0, 0, 0, frame=bench), lift=60, clear=(5, 20), cross="joint")
    job.arc(np.array([800, 0, 100]), through=By(x=5, frame="tool")).circle(By(y=20), angle=90)
    written = """
        units: {length: mm, angle: deg}
        frames: {bench: {x: 740, y: 250, z: 100, yaw: 30}}
        tools: {cup: {z: -50, mass: 0.5}}
        tool: cup
        start: {joints: [0, -60, 700, 0]}
        jerk: 90000
        points: {part: [720, -400, 150, 0]}
        moves:
        - {joint: {name: near part, x: 720, y: -400, z: 200, yaw: 0}, blend: 10}
        - {line: part, speed: 200}
        - gripper: close
        - payload: {mass: 2, centre: [10, 0]}
        - dwell: 0.1
        - {jump: {x: 0, y: 0, z: 0, frame: bench}, lift: 60, clear: [5, 20], cross: joint}
        - {arc: [800, 0, 100], through: {by: {x: 5}, frame: tool}}
        - {circle: {by: {y: 20}}, angle: 90}
    """
    assert placeless(job.build()) == placeless(parse_program(written, "pick.yaml"))
    assert parse_program(job.to_yaml(), "program").steps == job.build().steps


def test_errors_of_a_built_program_name_the_line_of_python():
    job, line = ProgramBuilder(), inspect.currentframe().f_lineno
    job.line((3, 0, 0.5))
    with pytest.raises(RefusedError, match=f"^test_program_formats.py, line {line + 1}: .* reach"):
        api.plan(job)
    with pytest.raises(InputError, match=r"^test_program_formats.py, line .*: is 90 in degrees"):
        job.line(Point(yaw=90)).build()
    with pytest.raises(InputError, match="did you mean 'speed'"):
        ProgramBuilder().line((0.8, 0, 0.5), sped=1).build()
    with pytest.raises(InputError, match="must be a finite number"):
        ProgramBuilder().line((0.8, math.nan, 0.5)).build()
    with pytest.raises(InputError, match="has no move"):
        ProgramBuilder().build()


def test_any_name_stays_text():
    name = 'a: "b" #\x85\N{LINE SEPARATOR}é\n- x'
    program = ProgramBuilder().line(Point(z=0.3, name=name)).gripper("{x}: 😀").build()
    assert program.steps[1].target.name == 'a: "b" #  é - x'
    assert program.steps[1].events[0].gripper == "{x}: 😀"


def test_a_pose_in_degrees_is_refused_and_no_line_is_cited():
    with pytest.raises(InputError, match=r"is a yaw of 90 in degrees\? .* 1.5708"):
        program_to_pose((0.8, 0, 0.5, 90), 0.25)
    with pytest.raises(InputError, match=r"is a yaw of -15 in degrees\? .* -0.261799"):
        program_to_pose((0.8, 0, 0.5, -15), 0.25)
    sent = parse_program(program_to_pose((3, 0, 0.5, 0), 0.25).to_yaml(), "program")
    with pytest.raises(RefusedError, match=r"^the pose: waypoint goal"):
        api.plan(sent)


@pytest.mark.parametrize(
    ("title", "cell", "key", "value"),
    [
        ("speed", "10", "speed", 0.01),
        ("TCP Speed (m/s)", "0.01", "speed", 0.01),
        ("feed [mm/min]", "600", "speed", 0.01),
        ("velocity_mm_s", "10", "speed", 0.01),
        ("speed %", "25", "speed_share", 0.25),
        ("accel [m/s^2]", "2", "acceleration", 2),
        ("blend", "3", "via", ("blend", 0.003)),
    ],
)
def test_a_column_of_rates_is_obeyed_and_holds_below(read, title, cell, key, value):
    rows = f"x_mm;y_mm;z_mm;{title}\n800;0;100;\n800;20;100;{cell}\n800;40;100;\n"
    program = read("a.csv", rows)
    assert [getattr(step.style, key) for step in program.steps[1:]] == [pytest.approx(value)] * 2
    assert parse_program(program.to_yaml(), "program").steps == program.steps


def test_a_speed_column_sets_the_time(read):
    plan = api.plan(read("a.csv", "x,y,z,speed\n0.8,0,0.1,0.1\n0.8,0.2,0.1,0.1"))
    assert plan.summary["cycle_s"] == pytest.approx(2, rel=0.05)


def test_columns_of_gripper_payload_and_elbow_are_obeyed(read):
    rows = "x,y,z,Gripper,payload [kg],Hand,Rx\n"
    rows += ".8,0,0,open,,L,180\n.8,.1,0,open,,L,-180\n.8,.2,0,close,2,lefty,180"
    program = read("a.csv", rows)
    events = [[(e.gripper, e.load) for e in step.events] for step in program.steps]
    assert events == [[("open", None)], [], [("close", Load(2))]]
    assert program.steps[0].elbow == -1
    assert parse_program(program.to_yaml(), "program").steps == program.steps


@pytest.mark.parametrize(
    ("title", "cells", "message"),
    [
        ("feed", "600 600", "state the unit of 'feed'"),
        ("speed [rpm]", "1 1", "state the unit"),
        ("speed", "1 0", "line 3: the speed 0 is out of range"),
        ("elbow", "left right", "line 3: .* cannot change the elbow"),
        ("hand", "1 1", "line 2: the elbow must be left or right"),
        ("pitch", "0 15", "line 3: .* cannot tilt"),
        ("Ry", "0 180", "line 3: .* cannot tilt"),
        ("wait", "0 2", "line 3: 'wait' is '2', but a table cannot"),
        ("Move type", "joint joint", "line 2: 'Move type' is 'joint'"),
        ("vacuum on", "0 1", "line 3: 'vacuum on' is '1'"),
    ],
)
def test_any_other_request_is_refused(read, title, cells, message):
    first, second = cells.split()
    with pytest.raises(InputError, match=message):
        read("a.csv", f"x,y,z,{title}\n.8,0,0,{first}\n.8,.1,0,{second}")


def test_a_plans_own_table_can_be_read_as_a_program(tmp_path):
    api.plan("light-cycle", robot="light").save(tmp_path)
    assert load_program(tmp_path / "plan.csv").has_times


@pytest.mark.parametrize(
    ("stated", "taken"),
    [
        ((178, -179, -170, 175), (178, 181, 190, 175)),
        ((350, 10), (350, 370)),
        ((0, 360), (0, 360)),
        ((-200, 200), (-200, 200)),
        ((0, 180, 0), (0, 180, 0)),
    ],
)
def test_a_wrapped_yaw_takes_the_short_way(read, stated, taken):
    program = read("a.csv", "x,y,z,yaw°\n" + "".join(f".8,0,0,{yaw}\n" for yaw in stated))
    assert_allclose([math.degrees(step.target.pose[3]) for step in program.steps], taken)


def test_a_yaw_that_may_be_wrapped_is_refused_with_both_readings(read):
    with pytest.raises(InputError, match=r"line 3: .* by -240° or by 120°\?.* write it as 240°"):
        read("a.csv", "x,y,z,yaw°\n.8,0,0,120\n.8,0,0,-120")


@pytest.mark.parametrize(
    "text",
    [
        "G21 G90 G17 (mm)\nG0 X400 Y0 Z100\nG1 X425.4 F6000 ; along x\nY25.4\nM30\nnot read",
        "%\nn10 g0x400y0z100\nn20 G91 G01 X25.4 F6000\nn30 Y25.4\n%",
        "G0 X400 Y0 Z100\nG20 G91 G1 X1 F236.2204724\nY1.",
    ],
)
def test_spellings_of_one_toolpath(read, text):
    plan, points = tool_path(read("a.nc", text))
    assert_allclose(points[-1], (425.4, 25.4, 100), atol=1e-6)
    cutting = plan.t > plan.t[-1] - 0.3
    speed = np.hypot(plan.columns["vx"], plan.columns["vy"])[cutting]
    assert speed.max() == pytest.approx(0.1, rel=0.01)
    assert np.linalg.norm(points - (425.4, 0, 100), axis=1).min() < 0.06


@pytest.mark.parametrize(
    ("arc", "centre", "end", "passes"),
    [
        ("G2 X440 Y0 I20", (420, 0, 100), (440, 0, 100), (420, 20, 100)),
        ("G3 X440 Y0 I20", (420, 0, 100), (440, 0, 100), (420, -20, 100)),
        ("G2 X420 Y20 R20", (420, 0, 100), (420, 20, 100), (405.858, 14.142, 100)),
        ("G2 X420 Y20 R-20", (400, 20, 100), (420, 20, 100), (380, 20, 100)),
        ("G90.1 G3 I420 J0", (420, 0, 100), (400, 0, 100), (440, 0, 100)),
        ("G18 G3 X440 I20", (420, 0, 100), (440, 0, 100), (420, 0, 120)),
    ],
)
def test_arcs_keep_their_radius_and_their_sense(read, arc, centre, end, passes):
    _, points = tool_path(read("a.gcode", f"{START}G4 P0.01\n{arc} F12000"))
    points = points[np.linalg.norm(points - (400, 0, 100), axis=1).argmin() :]
    points = points[np.flatnonzero(np.linalg.norm(points - (400, 0, 100), axis=1) < 1e-6)[0] :]
    assert_allclose(np.linalg.norm(points - centre, axis=1), 20, atol=0.01)
    assert_allclose(points[-1], end, atol=1e-6)
    assert np.linalg.norm(points - passes, axis=1).min() < 0.2


def test_a_helix_rises_evenly(read):
    _, points = tool_path(read("a.gcode", f"{START}G4 P0.01\nG3 I20 Z110 F12000"))
    points = points[np.flatnonzero(np.linalg.norm(points - (400, 0, 100), axis=1) < 1e-6)[0] :]
    angles = np.unwrap(np.arctan2(-points[:, 1], 420 - points[:, 0]))
    assert_allclose(points[:, 2], 100 + 10 * angles / math.tau, atol=0.01)


def test_outputs_are_events_where_the_tool_stops_and_a_frame_places_the_toolpath(read, tmp_path):
    text = "G0 X0 Y0 Z0\nM3 S800\nG4 P50\nG1 X10 F3000\nS800 Y10\nS200\nX0\nM5\nM300 S50"
    (tmp_path / "pen.gcode").write_text(text)
    head = "units: {length: mm, angle: deg}\nframes: {paper: {x: 400, z: 100, yaw: 90}}\n"
    program = read("a.yaml", head + "moves: [{toolpath: pen.gcode, frame: paper, dwell_unit: ms}]")
    (tmp_path / "pen.gcode").unlink()
    assert parse_program(program.to_yaml(), "program").steps[1:] == program.steps[1:]
    assert program.steps[2].duration == 0.05
    plan, points = tool_path(program)
    events = plan.summary["events"]
    assert [event["gripper"] for event in events] == ["M3 S800", "M3 S200", "M5", "M300 S50"]
    rows = np.searchsorted(plan.t, [event["t"] for event in events[:3]])
    assert_allclose(points[rows], [(400, 0, 100), (390, 10, 100), (390, 0, 100)], atol=1e-3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("G28", "G28 is not supported"),
        ("G92 X0", "G92 is not supported"),
        ("M6 T1", "M6 is not supported"),
        ("G1 X1 E0.5 F100", "the word E is not supported"),
        ("G1 X1", "G1 needs a feed"),
        ("G1 X1,5 F100", "',5' is not G-code"),
        ("G1 X#1 F100", "is not G-code"),
        ("G0 G1 X1", "contradict each other"),
        ("G0 X1 X2", "X is given twice"),
        ("G4 P500", "in seconds or in milliseconds"),
        ("G2 X440 I10 F100", "10.000 and 30.000 mm from its centre"),
        ("G2 X440 R10 F100", "no arc of the radius"),
        ("G1 X1 I5 F100", "the word I is not supported"),
    ],
)
def test_other_gcode_is_refused_by_its_line(read, line, message):
    with pytest.raises(InputError, match=f"a.gcode, line 2: .*{message}"):
        read("a.gcode", START + line)


def point_file(*points):
    blocks = [
        f"Point{n + 1} {{\n\tnNumber={n}\n"
        + "".join(f"\t{k}={v}\n" for k, v in point.items())
        + "}\n"
        for n, point in enumerate(points)
    ]
    head = f'ENVT0100,LM:2024/01/01\nsVersion="2.0.0"\nnNumberOfPoints={len(points)}\n'
    return head + "".join(blocks)


PICK = {
    "sLabel": '"pick"',
    "nUndefined": 448,
    "rX": 400,
    "rY": -100,
    "rZ": 100,
    "rU": 30,
    "nHand": 1,
}
PLACE = PICK | {"sLabel": '""', "rY": 100, "nHand": 2}


def test_epson_points_are_visited_with_their_hands(read):
    program = read("robot1.pts", point_file(PICK, PICK | {"nUndefined": 262143}, PLACE))
    assert [step.target.name for step in program.steps[1:]] == ["pick", "P2"]
    plan, points = tool_path(program)
    at_pick = np.linalg.norm(points - (400, -100, 100), axis=1).argmin()
    assert_allclose(plan.tool[-1], (0.4, 0.1, 0.1, math.radians(30)), atol=1e-9)
    # A right-handed arm has its elbow to the right of the line to the tool, as a person's is.
    assert plan.q[at_pick, 1] > 0 > plan.q[-1, 1]


def test_a_line_cannot_reach_a_point_of_the_other_hand(read, tmp_path):
    (tmp_path / "robot1.pts").write_text(point_file(PICK, PLACE))
    head = "include: robot1.pts\nstart: pick\nmoves:\n"
    tool_path(read("a.yaml", head + "- {jump: P1, lift: 0.03, cross: joint}"))
    with pytest.raises(RefusedError, match="line 4: P1 has the elbow on the other side"):
        tool_path(read("a.yaml", head + "- line: P1"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (point_file(PICK | {"nLocal": 1}), "line 13: nLocal must be 0"),
        (point_file(PICK | {"rV": 10}), "line 13: rV must be 0"),
        (point_file(PICK | {"nHand": 3}), "line 12: nHand must be 1"),
        (point_file(PICK | {"nUndefined": 4}), "line 7: some of x, y, z and u"),
        (point_file(PICK | {"rQ": 0}), "line 13: 'rQ=0' does not belong"),
        (point_file(PICK | {"rX": "1,5"}), "line 8: rX must be a finite number"),
        (point_file(PICK)[:-2], "line 4: the file ends inside"),
        (point_file(PICK).replace("Points=1", "Points=2"), "line 3: the file has 1 points"),
        ("3\n0.1 0.2 0.3", "line 1: '3' does not belong"),
    ],
)
def test_anything_else_in_a_point_file_is_refused_by_its_line(read, text, message):
    with pytest.raises(InputError, match=f"a.pts, {message}"):
        read("a.pts", text)
