"""The newer and rarer parts of URDF, the file that viewers get, and a robot's public methods."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from experiment_io import InputError, RefusedError

LIMIT = 'effort="400" velocity="3"/>'


def test_quaternions_give_the_robot_that_their_angles_do(load, random_urdf):
    def as_quaternion(match):
        turn = Rotation.from_euler("xyz", np.array(match[1].split(), float))
        return 'quat_xyzw="{} {} {} {}"'.format(*2 * turn.as_quat())

    urdf = random_urdf("RRPR", 5)
    plain, turned = load(urdf), load(re.sub('rpy="(.*?)"', as_quaternion, urdf))
    assert_allclose(turned.geometry, plain.geometry, atol=1e-12)
    assert_allclose(turned.dynamics(), plain.dynamics(), atol=1e-12)
    assert "quat_xyzw" not in turned.urdf, "older viewers would pass over it"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('xyz="0.5 0 0.13"', 'xyz="0.5 0 0.13" quat_wxyz="1 0 0 0"', "did you mean 'quat_xyzw'"),
        ('xyz="0.5 0 0.13"', 'rpy="0 0 0" quat_xyzw="0 0 0 1"', "or stand beside rpy"),
        ("<robot ", '<robot version="1.3" ', "URDF 1.3 is unknown"),
    ],
)
def test_a_pose_is_never_passed_over(load, course_urdf, old, new, message):
    with pytest.raises(InputError, match=rf"line \d+: .*{message}"):
        load(course_urdf.replace(old, new))


@pytest.mark.parametrize(
    ("new", "field", "value", "note"),
    [
        ('acceleration="7"/>', "acceleration_limit", 7, None),
        ('acceleration="7" deceleration="5"/>', "acceleration_limit", 5, "the lower of"),
        ('jerk="90"/>', "jerk_limit", 90, None),
        (
            '/><safety_controller soft_lower_limit="-1" soft_upper_limit="9"/>',
            "lower",
            -1,
            "safety",
        ),
        (
            '/><safety_controller soft_lower_limit="-1" soft_upper_limit="9"/>',
            "upper",
            math.pi / 2,
            "safety",
        ),
        (
            '/><safety_controller soft_lower_limit="0" soft_upper_limit="0"/>',
            "upper",
            math.pi / 2,
            None,
        ),
        ('snap="1"/>', "speed_limit", 3, "snap of <limit> cannot be read"),
    ],
)
def test_further_limits_are_read(load, course_urdf, new, field, value, note):
    robot = load(course_urdf.replace(LIMIT, f"{LIMIT[:-2]} {new}"))
    assert getattr(robot.joints[0], field) == value
    assert [note in text for text in robot.notes] == [True] * bool(note)


def test_a_driver_needs_a_range_and_a_speed_for_each_joint(load, course_urdf):
    urdf = course_urdf.replace('lower="0.25" upper="1"', "").replace(LIMIT, 'effort="400"/>')
    with pytest.raises(RefusedError, match="theta1 needs 'velocity'; d3 needs 'lower' and 'upper'"):
        load(urdf).require_limits()
    load(urdf, "joints: {theta1: {velocity: 1}, d3: {lower: 0, upper: 1}}").require_limits()


def test_viewers_get_a_valid_file_in_which_every_link_is_seen(load, course_urdf, tmp_path, capfd):
    (tmp_path / "block.stl").touch()
    urdf = re.sub("<limit [^>]*>", "", course_urdf)
    urdf = urdf.replace('<box size="0.1 0.1 0.09"/>', '<mesh filename="block.stl"/>')
    forearm = '<visual><geometry><mesh filename="package://absent/a.stl"/></geometry></visual>'
    urdf = re.sub('(?s)(<link name="forearm">.*?</inertial>).*?(?=</link>)', rf"\1{forearm}", urdf)
    text = load(urdf).urdf
    # Pinocchio reads it with urdfdom, as robot_state_publisher and RViz do.
    assert pin.buildModelFromXML(text).nv == 4
    assert capfd.readouterr().err == ""
    robot = ElementTree.fromstring(text)
    assert [mesh.get("filename") for mesh in robot.iter("mesh")] == [f"file://{tmp_path}/block.stl"]
    assert robot.findall("link[@name='forearm']/visual/geometry/cylinder")
    # No box has the inertia of a point, of a rod or of a massless disc.
    assert [link.get("name") for link in robot.iterfind("link[inertial]")] == [
        "upper_arm",
        "forearm",
    ]


@pytest.mark.parametrize("order", ["PRRR", "RRP"])
def test_the_public_methods_agree_with_pinocchio_from_base_to_tool(load, random_urdf, order):
    urdf = re.sub("<dynamics[^>]*>", "", random_urdf(order, 2))
    robot, model = load(urdf), pin.buildModelFromXML(urdf)
    data, tip = model.createData(), model.getFrameId("tip")
    assert robot.joint_names == list(model.names)[1:]
    rows = np.random.default_rng(0).uniform(-1, 1, (3, 2, len(order)))
    q, v, a = rows[:, 1]
    pin.framesForwardKinematics(model, data, q)
    assert_allclose(robot.forward_kinematics(q)[:3], data.oMf[tip].translation, atol=1e-12)
    jacobian = pin.computeFrameJacobian(model, data, q, tip, pin.LOCAL_WORLD_ALIGNED)
    assert_allclose(robot.jacobian(q), jacobian[[0, 1, 2, 5]], atol=1e-12)
    assert_allclose(robot.mass_matrix(q), pin.crba(model, data, q), atol=1e-10)
    assert_allclose(robot.inverse_dynamics(*rows)[1], pin.rnea(model, data, q, v, a), atol=1e-10)
    poses, size = robot.forward_kinematics(rows[0]), len(order)
    solutions = [robot.inverse_kinematics(poses, elbow) for elbow in ("left", "right")]
    assert not np.allclose(*solutions)
    for solution in solutions:
        assert_allclose(robot.forward_kinematics(solution)[:, :size], poses[:, :size], atol=1e-9)


def test_the_public_methods_refuse_what_cannot_be(robot):
    assert robot.inverse_kinematics((0, -0.8, 0, 0)) == pytest.approx(
        (-0.927295, -1.287002, 1, 2.214297), abs=1e-6
    )
    with pytest.raises(RefusedError, match="out of the reach"):
        robot.inverse_kinematics((2, 0, 0.5, 0))
    with pytest.raises(RefusedError, match="with the right elbow, theta2 would be at"):
        robot.inverse_kinematics((0.8, 0, 0.5, 0), elbow="right")
    with pytest.raises(InputError, match="needs the 4 values theta1, theta2, d3, theta4"):
        robot.forward_kinematics([0, 0, 0])
