"""Reading programs and waypoint tables."""

import pytest

from experiment_io import InputError
from scara_control.planning.loading import load_program
from scara_control.planning.program import parse_program

POINTS = [(0.0, (0.0, -0.8, 0.001, 0.0)), (1.5, (0.5, -0.6, 0.25, 0.0))]
TABLE = "t,x,y,z,yaw\n0,0,-0.8,1e-3,0\n1.5,0.5,-0.6,0.25,0\n"
YAML = "waypoints:\n- {t: 0, x: 0, y: -0.8, z: 1e-3}\n- {t: 1.5, x: .5, y: -0.6, z: '0.25'}\n"


def points(program):
    return [(waypoint.time, waypoint.pose) for waypoint in program.waypoints]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.yaml", YAML.encode()),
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
        pytest.param("a.yaml", "[" * 5000, "nested too deeply", id="nested"),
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
        ("a.csv", TABLE.replace("yaw", "yaw [deg]"), "line 1: is 'yaw .deg.' the yaw"),
        ("a.csv", TABLE.replace("z", "h"), "line 1: the header needs a column 'z'"),
    ],
)
def test_malformed_program(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_program(str(tmp_path / name))


def test_a_program_travels_as_text_without_rounding():
    course = load_program("course")
    copy = parse_program(course.to_yaml(), "program")
    assert points(copy) == points(course)
    assert copy.acceleration == course.acceleration
    assert [(w.name, w.anticipation) for w in copy.waypoints] == [(f"p{i}", 0.2) for i in range(5)]
