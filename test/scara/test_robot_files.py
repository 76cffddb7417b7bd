"""Robot files with the habits of real ones: each is understood, or refused with the reason."""

import math
import re

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from experiment_io import InputError, RefusedError
from scara_control.model import generated_dynamics
from scara_control.model.kinematics import REST, forward_kinematics

INERTIAL = re.compile("<inertial>.*?</inertial>", re.DOTALL)
WRIST = '<joint name="theta4" type="revolute">'
Q = (0.3, -1.0, 0.6, 0.4)


def inertial(mass, moments):
    terms = 'ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"'.format(*moments)
    return f'<inertial><mass value="{mass}"/><inertia {terms}/></inertial>'


def part(name, parent, kind="fixed", child=None, xyz="0 0 0", axis="0 1 0", more="", mass=0):
    return (
        (f'<link name="{name}">{inertial(mass, (0, 0, 0))}</link>')
        + f'<joint name="{name}_joint" type="{kind}"><parent link="{parent}"/>'
        + f'<child link="{child or name}"/><origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        + f'<limit lower="0.1" upper="0.5" effort="1" velocity="1"/>{more}</joint>'
    )


def extended(urdf, *parts):
    return urdf.replace("</robot>", "".join(parts) + "</robot>")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", "</robt>", r"arm.urdf, line \d+: not valid XML: mismatched tag"),
        ('<mass value="10"/>', '<mass value="1,5"/>', r"line \d+: value of <mass> must be a"),
        ('xyz="0.5 0 0.13"', 'xyz="0.5 0"', r"line \d+: xyz of <origin> must be 3 number"),
        ('<axis xyz="0 0 -1"/>', '<axis xyz="0 0.1 -1"/>', "'d3' is 5.71° from the vertical"),
        ('<axis xyz="0 0 1"/>', '<axis xyz="1 0 0"/>', "'theta1' .* moves in a vertical plane"),
        ('<axis xyz="0 0 -1"/>', '<axis xyz="0 0 0"/>', "'d3' has length 0"),
        ('type="prismatic"', 'type="revolute"', "4 revolute and 0 prismatic"),
        ('type="prismatic"', 'type="prismatik"', "did you mean 'prismatic'"),
        ('"tool_mount" type="fixed">', '"e" type="continuous"><axis xyz="0 0 1"/>', "4 revolute"),
        (WRIST, f'{WRIST}<mimic joint="theta1"/>', "moves the tool, and mimics 'theta1'"),
        ('<origin xyz="0.5 0 0.13"/>', '<origin xyz="0 0 0.13"/>', "every pose is singular"),
        ('<link name="tool"/>', '<link name="tool"/><link name="x"/>', "one root link"),
        ('<parent link="quill"/>', '<parent link="payload"/>', "form a loop"),
        ('<parent link="quill"/>', '<parent link="quil"/>', "unknown link 'quil'"),
        ("<robot ", '<!DOCTYPE robot [<!ENTITY a "b">]><robot ', "entities are not read"),
        ("</robot>", "<a>" * 40, "nested 32 deep"),
        ("</robot>", "<xacro:property/></robot>", "this is xacro"),
    ],
)
def test_what_is_no_scara_is_refused(load, course_urdf, capfd, old, new, message):
    assert old in course_urdf
    with pytest.raises(InputError, match=message):
        load(course_urdf.replace(old, new), tool="payload" if "mimic" in new else None)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tool: tol", "line 2: the robot has no link 'tol'; did you mean 'tool'"),
        ("joints: {d4: {}}", "line 2: unknown key 'd4' in joints"),
        ("joints: {d3: {efort: 1}}", "line 2: .* did you mean 'effort'"),
        ("joints: {d3: {rotor_inertia: -1}}", "line 2: rotor_inertia must not be negative"),
        ("joints: {d3: {lower: 2}}", "line 2: joint 'd3' needs lower < upper"),
        ("joints: {theta2: {lower: -0.01, upper: 0.01}}", "every pose is singular"),
        ("links: {tool: {mass: 1}}", "line 2: .* 'centre' is needed too"),
        ("tool_offset: [1, 2]", "line 2: tool_offset must be a list of 3 numbers"),
        ("payload_link: forearm", "line 2: .*'forearm' must be fixed to the tool"),
        ("locked: {theta4: 40}", "line 2: theta4 is locked outside its range"),
        ("up: w", "line 2: up must be x, y, z"),
        ("xacro_args: {a: 1}", "takes no xacro arguments"),
        ("format: 2\nmotors: []", "line 2: format 2 is unknown"),
    ],
)
def test_broken_robot_yaml(load, course_urdf, line, message):
    with pytest.raises(InputError, match=message):
        load(course_urdf, line)


def test_the_course_robot_needs_no_remark(robot):
    assert robot.remarks == []


def test_rail_fingers_and_mimic_are_locked_and_their_mass_counted(load, course_urdf):
    urdf = extended(
        course_urdf,
        part("floor", "floor", "prismatic", child="base_link", axis="2 0 0"),
        part("left", "gripper", "prismatic", mass=2),
        part("right", "gripper", "revolute", more='<mimic joint="left_joint" offset="1"/>', mass=1),
        part("camera", "forearm", "continuous", xyz="0.2 0 0", axis="0 0 1", mass=4),
    )
    plain, robot, moved = load(course_urdf), load(urdf), load(urdf, "locked: {floor_joint: 0.4}")
    assert robot.role_names == plain.role_names
    assert (
        "floor_joint at 0.1, camera_joint at 0, left_joint at 0.1, right_joint at 1.1"
        in robot.notes[0]
    )
    assert robot.masses.lifted == pytest.approx(plain.masses.lifted + 3)
    for arm, rail in ((robot, 0.1), (moved, 0.4)):
        pose = np.add(forward_kinematics(plain.geometry, Q), (rail, 0, 0, 0))
        assert_allclose(forward_kinematics(arm.geometry, Q), pose, atol=1e-12)

    full = pin.buildModelFromXML(urdf)
    q = pin.neutral(full)
    values = dict(zip(robot.role_names, Q, strict=True)) | {"left_joint": 0.1, "right_joint": 1.1}
    for name, value in values.items():
        q[full.idx_qs[full.getJointId(name)]] = value
    rows = [full.idx_vs[full.getJointId(name)] for name in robot.role_names]
    expected = pin.crba(full, full.createData(), q)[np.ix_(rows, rows)]
    assert_allclose(generated_dynamics.mass_matrix(Q, robot.dynamics()), expected, atol=1e-10)
    assert pin.buildModelFromXML(robot.urdf).nv == 4, "the viewers get the locked joints as fixed"


def test_the_tool_is_found_only_where_it_is_obvious(load, course_urdf):
    unnamed = course_urdf.replace('"tool"', '"mount"')
    cup, lens = (part(name, "gripper", xyz="0.1 0 0") for name in ("cup", "lens"))
    assert load(extended(course_urdf, cup, lens)).geometry.tool_x == 0
    with pytest.raises(InputError, match="--tool, from: payload, cup, lens"):
        load(extended(unnamed, cup, lens))
    with pytest.raises(InputError, match="--tool, from: tool, my/tcp"):
        load(extended(course_urdf, part("my/tcp", "gripper", xyz="0 0 0.1")))
    assert load(extended(unnamed, cup, lens), tool="cup").geometry.tool_x == pytest.approx(0.1)


def test_cameras_and_fingers_are_not_taken_for_the_arm(load, course_urdf):
    unnamed = course_urdf.replace('"tool"', '"mount"')
    camera = part("camera_tool", "gripper", xyz="0.1 0 0")
    assert load(extended(unnamed, camera)).tool_link == "payload"
    plunger = part("plunger", "tool", "prismatic", axis="0 0 1")
    assert load(extended(course_urdf, plunger)).tool_link == "tool"
    jaws = (part(name, "gripper", "revolute", axis="0 0 1") for name in ("left", "right"))
    robot = load(extended(course_urdf.replace(WRIST, WRIST.replace("revolute", "fixed")), *jaws))
    assert (robot.role_names, robot.tool_link) == (["theta1", "theta2", "d3"], "tool")


def test_tool_offset(load, course_urdf):
    robot = load(course_urdf, "tool_offset: [0.1, 0.2, -0.3]")
    assert_allclose(forward_kinematics(robot.geometry, REST), (1.1, 0.2, 0.7, 0), atol=1e-12)


def test_a_tilted_axis_states_its_worst_error(load, course_urdf):
    robot = load(course_urdf.replace('"0 0 -1"', f'"0 {math.tan(math.radians(1))} -1"'))
    # Half the stroke of 0.75 m, leaning by 1°.
    chord = 0.375e3 * 2 * math.sin(math.radians(0.5))
    assert robot.notes == (
        "d3 is 1° off vertical, and taken as vertical; "
        f"the worst resulting position error is {chord:.3f} mm",
    )


def test_a_y_up_root_has_kinematics_and_needs_its_up_for_dynamics(load, random_urdf):
    urdf = random_urdf("PRRR", 1, up=(0, 1, 0))
    assert "say 'up: y'" in load(urdf).problems[0]
    up, down = (load(urdf, f"up: {axis}").dynamics() for axis in ("y", "-y"))
    weights = [generated_dynamics.inverse_dynamics(Q, REST, REST, k)[2] for k in (up, down)]
    assert weights[0] == -weights[1] != 0


@pytest.mark.parametrize(
    ("old", "new", "note", "field", "value"),
    [
        ('effort="600"', 'effort="0"', "d3: the effort limit is 0", "effort_limit", math.inf),
        (' velocity="1.5"', "", "d3: the velocity limit is 0 or", "speed_limit", math.inf),
        ('lower="0.25" upper="1"', 'lower="1" upper="0.25"', "d3: .* swapped", "lower", 0.25),
        ('lower="0.25" upper="1"', 'lower="0" upper="0"', "d3: no range", "upper", math.inf),
        ('ixx="0.9" iyy="0.9"', 'ixx="0.9" iyy="0.1"', "quill: an impossible", "upper", 1),
    ],
)
def test_each_default_and_doubt_is_stated(load, course_urdf, old, new, note, field, value):
    robot = load(course_urdf.replace(old, new))
    (remark,) = robot.remarks
    assert re.match(note, remark)
    assert getattr(robot.joints[2], field) == value


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda urdf: INERTIAL.sub("", urdf), "upper_arm, forearm, quill, gripper: no inertial"),
        (lambda urdf: INERTIAL.sub(inertial(1, (1, 1, 1)), urdf), "a placeholder inertial"),
        (lambda urdf: urdf.replace('izz="5"', 'izz="-5"'), "upper_arm, forearm: an impossible"),
        (lambda urdf: urdf.replace('<mass value="10"/>', ""), "quill: an inertial without"),
        (lambda urdf: urdf.replace('value="25"', 'value="0.001"'), "next to no mass"),
        (lambda urdf: urdf.replace('izz="1"', 'izz="0"'), "theta4: moves no mass"),
        (lambda urdf: urdf.replace('effort="600"', 'effort="1"'), "1 N cannot hold .* 147.2 N"),
    ],
)
def test_unsound_dynamics_are_never_used_and_the_yaml_mends_them(
    load, course_urdf, change, problem
):
    robot = load(change(course_urdf))
    assert robot.known_dynamics(0.0) is None
    with pytest.raises(RefusedError, match=problem):
        robot.dynamics()

    mended = load(
        change(course_urdf),
        """joints: {d3: {effort: 600}}
links:
  upper_arm: {mass: 25, centre: [0.25, 0, 0], inertia: 5}
  forearm: {mass: 25, centre: [0.25, 0, 0], inertia: 5}
  quill: {mass: 10, centre: [0, 0, 0], inertia: 0}
  gripper: {mass: 0, centre: [0, 0, 0], inertia: 1}
  payload: {mass: 5, centre: [0, 0, 0], inertia: 0}""",
    )
    assert_allclose(mended.dynamics(), load(course_urdf).dynamics(), rtol=0, atol=1e-12)


def test_coulomb_friction_comes_from_the_robot_yaml(load, course_urdf):
    robot = load(course_urdf, "joints: {d3: {coulomb_friction: 9}}")
    assert [joint.coulomb_friction for joint in robot.joints] == [0, 0, 9, 0]
    with pytest.raises(InputError, match="line 2: coulomb_friction must not be negative"):
        load(course_urdf, "joints: {d3: {coulomb_friction: -1}}")
