"""Reading programs and waypoint tables."""

import dataclasses
import math

import pytest

from experiment_io import InputError
from scara_control.execution.motion import prepare_motion
from scara_control.programs.loading import load_program
from scara_control.programs.program import parse_program

POINTS = [(0.0, (0.0, -0.8, 0.001, 0.0)), (1.5, (0.5, -0.6, 0.25, 0.0))]
TABLE = "t,x,y,z,yaw\n0,0,-0.8,1e-3,0\n1.5,0.5,-0.6,0.25,0\n"
YAML = "waypoints:\n- {t: 0, x: 0, y: -0.8, z: 1e-3}\n- {t: 1.5, x: .5, y: -0.6, z: '0.25'}\n"
BOMB = "waypoints: [&l0 [0], " + ", ".join(f"&l{n + 1} [*l{n}, *l{n}]" for n in range(99)) + "]"


def points(program):
    return [(step.time, tuple(v or 0.0 for v in step.target.pose)) for step in program.steps]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.yaml", YAML.encode()),
        (
            "a.yaml",
            b"Units: {Length: mm}\nWaypoints: [{T: 0, X: 0, y: -800, z: 1},"
            b" {t: 1.5, x: 500, y: -600, z: 250}]",
        ),
        (
            "a.csv",
            "sep=;\nTime (ms);X [mm];y_mm;Z / cm;Yaw°\n0;0;-800;0,1;0\n1500;500;-600;25;0".encode(),
        ),
        ("a.csv", b'x,y,z,t,x_speed\nmm,mm,mm,s,\n0,-800,1,0,9\n500,-600,250,"1,5",9'),
        ("a.txt", b"# t  x [m]  y  z\n 0 0 -0.8 0.001\n# then\n1.5  0.5 -0.6 0.25\n"),
        ("a.csv", b"x, y and more\nNo,t,x,y,z\n#1,0,0,-.8,.001\n# skip,9,9,9,9\n#2,1.5,.5,-.6,.25"),
        ("a.csv", b"Waypoints: tray 3\n# columns: t, x, y, z\n" + TABLE.replace(",", ";").encode()),
        (
            "a.csv",
            b'No,t,TCP X [m],y_pos,Z Position (m),z_min\n#1 up,0,0,-.8,.001,"a\nb"\n'
            b"#2a,1.5,.5,-.6,.25,",
        ),
        ("a.yml", YAML.replace("\n", "\r\n").encode("utf-16")),
        ("a.csv", TABLE.encode("utf-8-sig")),
        ("a.CSV", TABLE.replace(",", ";").replace(".", ",").encode()),
        ("a.tsv", TABLE.replace(",", "\t").replace("-0", "\N{MINUS SIGN}0").encode()),
        ("a.csv", "Pièce\n\nZ, Y ,X,T,note\n.001,-.8,0,0,é\n,,,,\n.25,-.6,.5,1.5".encode("cp1252")),
    ],
)
def test_spellings_of_one_program(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert points(load_program(str(tmp_path / name))) == POINTS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "", "is empty"),
        ("a.yaml", "waypoints: [", "line 1: not valid YAML"),
        pytest.param("a.yaml", "[" * 40, "nested too deeply", id="nested"),
        ("a.yaml", YAML + "aceleration: 1", "line 4: unknown key .* did you mean 'acceleration'"),
        ("a.yaml", YAML + "acceleration: 0", "line 4: acceleration must be greater than 0"),
        ("a.yaml", YAML + "anticipation: -1", "line 4: anticipation must not be negative"),
        ("a.yaml", YAML + "waypoints: []", "line 4: 'waypoints' is given twice"),
        ("a.yaml", YAML + "format: 2", "line 4: format 2 is unknown"),
        ("a.yaml", YAML.replace("1.5", ".nan"), "line 3: t must be a finite number"),
        ("a.yaml", YAML.replace("1.5", "1,5"), "line 3: .* decimals with a point"),
        ("a.yaml", YAML.replace("x: 0, ", ""), "line 2: item 1 of waypoints needs 'x'"),
        ("a.yaml", "waypoints: []", "at least 2 waypoints"),
        ("a.csv", "0,0,-0.8,0\n", "has no header"),
        ("a.csv", TABLE.replace("0.25", "high"), "line 3: z must be a finite number .* 'high'"),
        ("a.csv", TABLE.replace("0.25", "0,25"), "line 3: has 6 cells, but the header has 5"),
        ("a.csv", TABLE.replace("yaw", "angle"), "line 1: did you mean 'yaw' by 'angle'"),
        ("a.csv", TABLE.replace("t,", "tme,"), "line 1: did you mean 't' by 'tme'"),
        ("a.csv", TABLE.replace("yaw", "yaw [grad]"), "line 1: unknown unit 'grad'"),
        ("a.csv", TABLE.replace("x", "x [mm]"), "line 1: give the unit of y and z too"),
        ("a.csv", TABLE.replace("yaw", "X [m]"), "line 1: 'x' and 'X .m.' both name the column x"),
        ("a.csv", TABLE.replace("0.25,0", "0.25,90"), "line 3: is a yaw of 90 in degrees"),
        ("a.csv", TABLE.replace("1.5", ""), "line 3: this waypoint has no t"),
        ("a.csv", "x;y;z\n1.200;0,5;0,1\n1;1;1", "line 2: '1.200' and '0,5' mix"),
        ("a.tsv", "x\ty\tz\n1,200\t5\t0\n1\t1\t1", "line 2: is the comma in '1,200' decimal"),
        ("a.csv", TABLE.removesuffix(",0\n"), "line 3: has 4 cells, but the header has 5"),
        ("a.csv", "n,x,y,z\na,1,0,0\nb,0,1,0\nTotal,1,1,0", "line 4: 'Total' looks like a sum"),
        ("a.yaml", "waypoints:\n\t- {}", "line 2: .* spaces, not tabs"),
        ("a.csv", TABLE.replace("1.5", "#N/A"), "line 3: t must be a finite number"),
        ("a.csv", 'x,y,z,note\n1,0,0,"open\n0,1,0,a\n0,0,1,b', 'line 2: a " opens a cell'),
        ("a.csv", "x_mm;y_mm;z_mm\n5;6;1.000\n5;6;7", "line 2: is the point in '1.000' decimal"),
        ("a.csv", "x_mm;y_mm;z_mm;speed\n5;6;7;1.000\n5;6;7;9", "line 2: is the point in '1.000'"),
        ("a.csv", "x,y,z,note\n6,4,5,100\n6,4,5", "line 2: has 4 cells, but another row has 3"),
        ("a.csv", "x_mm,y_mm,z_mm,yaw\n5,6,7,0\n5,6,7,3", "line 3: is a yaw of 3 in degrees"),
        ("a.csv", TABLE.replace("t,", "Zeit [s],"), "line 1: did you mean 't' by 'Zeit"),
        ("a.csv", TABLE.replace("yaw", "A [deg]"), "line 1: did you mean 'yaw' by 'A"),
        ("a.xlsx", "PK", "is a workbook"),
        pytest.param("a.csv", "x,y,z\n" + "1,1,1\n" * 100_002, "100,000 waypoints", id="many"),
        pytest.param("a.csv", " " * 20_000_001, "larger than the limit", id="large"),
        pytest.param("a.yaml", BOMB, "line 1: item 1 of waypoints must be a mapping", id="bomb"),
        ("a.csv", TABLE.replace("z", "h"), "line 1: the header needs a column 'z'"),
    ],
)
def test_malformed_program(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_program(str(tmp_path / name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("moves: [{lime: a}]", "unknown key 'lime' .* did you mean 'line'"),
        ("moves: [{line: prt}]", "unknown point 'prt'; did you mean 'part'"),
        ("moves: [{line: part, joint: part}]", "'joint' does not go with 'line'; begin another"),
        ("moves: [{joint: part, jerk: 1}]", "'jerk' does not go with 'joint'"),
        ("moves: [{line: part, blend: 1, via: stop}]", "give blend or via, not both"),
        ("moves: [{line: {point: part, z: 1}}]", "'z' does not go with point"),
        ("moves: [{line: {x: 1, frame: bench}}]", "unknown frame 'bench'"),
        ("moves: [{line: {yaw: 90}}]", "is 90 in degrees"),
        ("moves: [{line: [1, 2]}]", r"must be \[x, y, z\]"),
        ("moves: [{line: [0,5, 1, 0]}]", "'0,5' may be one number or two; write 0.5, or"),
        ("moves: [{jump: part}]", "needs 'lift'"),
        ("moves: [{jump: part, lift: 1, clear: 2}]", "clear must not be more than lift"),
        ("moves: [{line: tray}]", "tray is a pallet"),
        ("moves: [{line: {pallet: tray, index: 7}}]", "from 1 to 6, not 7"),
        ("moves: [{repeat: 1.5, moves: [{dwell: 1}]}]", "repeat must be a whole number"),
        ("moves: [{line: part, payload: -1}]", "payload must not be negative"),
        ("moves: [{line: part, jerk: 1, profile: trapezoid}]", "a trapezoid has no jerk limit"),
        ("moves: &m [{repeat: 1, moves: *m}]", "nested too deeply"),
        ("moves: [{joint: {joints: [0, 1]}}]", "joints needs 4 values: theta1, theta2, d3, theta4"),
        ("moves: [{joint: {joints: {theta: 1}}}]", "no joint 'theta'; did you mean"),
    ],
)
def test_malformed_moves(course, text, message):
    places = "points: {part: [.8, 0, 0]}\n"
    places += "pallets: {tray: {first: part, counts: [3, 2], pitch: [.1, .1]}}\n"
    with pytest.raises(InputError, match=f"^a.yaml, line 3: .*{message}"):
        prepare_motion(course, parse_program(places + text, "a.yaml"))


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ("a: b, b: a", "a is defined in terms of itself"),
        ("a: prt, part: [1, 0, 0]", "did you mean 'part'"),
        pytest.param(", ".join(f"p{n}: p{n + 1}" for n in range(999)), "above the", id="chain"),
    ],
)
def test_malformed_points(points, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        parse_program(f"points: {{{points}}}\nmoves: [dwell: 1]", "a")


@pytest.mark.parametrize("point", ["[1,0,0,2]", "[1, 0, 0, 2]", "[1.0, 0,0, 2]"])
def test_commas_that_cannot_be_decimal_are_read(point):
    program = parse_program(f"moves: [line: {point}]", "a")
    assert tuple(program.steps[-1].target.pose) == (1, 0, 0, 2)


def test_repeats_cannot_expand_without_bound():
    with pytest.raises(InputError, match="limit of 100,000 moves"):
        parse_program("moves: [{repeat: 999, moves: [{repeat: 999, moves: [dwell: 1]}]}]", "a")


def test_a_program_travels_as_text_without_rounding(tmp_path):
    (tmp_path / "a.csv").write_text(
        'name,t,x_in,y_in,z_in,yaw°\n"é: ""b",0,1,2,3,\n,.1,4,5,6e-9,50'
    )
    for program in (load_program("pallet"), load_program(str(tmp_path / "a.csv"))):
        copy = parse_program(program.to_yaml(), program.source)
        assert (copy.name, copy.has_yaw) == (program.name, True)
        for ours, theirs in zip(program.steps, copy.steps, strict=True):
            assert dataclasses.replace(theirs, place=ours.place) == ours


def test_degrees_and_gaps_in_the_yaw(course, tmp_path):
    text = "Point,x,y,z,Yaw (deg)\nA,.8,0,0,\n,.8,0,0,90\nC\x1b,.8,0,0,\n"
    (tmp_path / "a.csv").write_text(text)
    program = load_program(str(tmp_path / "a.csv"))
    assert [(w.name, w.pose[3]) for w in prepare_motion(course, program).plan.waypoints] == [
        (name, pytest.approx(math.pi / 2)) for name in ("A", "p1", "C")
    ]
    assert (program.has_times, program.has_yaw) == (False, True)
