"""The closed form against the course's published values, and against Pinocchio."""

import dataclasses
import math

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from scara_control.model import generated_dynamics as generated
from scara_control.model import kinematics
from scara_control.model.derivation import generate_source
from scara_control.model.loading import load_robot
from scara_control.model.robot import Drive

ORDERS = ["RRPR", "PRRR", "RPRR", "RRRP"]


def states(count=25):
    return np.random.default_rng(1).uniform(-3, 3, (count, 3, 4))


def test_course_dynamics_are_the_published_ones(robot):
    k = robot.dynamics()
    for q, v, a in states():
        c, h = math.cos(q[1]), 6.875 * math.sin(q[1])
        mass = np.array(
            [
                [27.8902 + 13.75 * c, 11.3276 + 6.875 * c, -0.5, 1.1],
                [11.3276 + 6.875 * c, 11.3276, -0.5, 1.1],
                [-0.5, -0.5, 40, 0],
                [1.1, 1.1, 0, 3],
            ]
        )
        coriolis = [-h * (2 * v[0] * v[1] + v[1] ** 2), h * v[0] ** 2, 0, 0]
        effort = mass @ a + coriolis + [1e-4, 1e-4, 25, 2] * v + [0, 0, -147.15, 0]
        assert_allclose(generated.mass_matrix(q, k), mass, rtol=0, atol=1e-10)
        assert_allclose(generated.inverse_dynamics(q, v, a, k), effort, rtol=0, atol=1e-10)
        assert_allclose(generated.forward_dynamics(q, v, effort, k), a, rtol=0, atol=1e-10)


def test_course_kinematics_are_the_published_ones(robot):
    for (t1, t2, d3, t4), _, _ in states():
        x = 0.5 * math.cos(t1) + 0.5 * math.cos(t1 + t2)
        y = 0.5 * math.sin(t1) + 0.5 * math.sin(t1 + t2)
        pose = kinematics.forward_kinematics(robot.geometry, (t1, t2, d3, t4))
        assert_allclose(pose, (x, y, 1 - d3, t1 + t2 + t4), rtol=0, atol=1e-12)


def assert_equals_pinocchio_plus_rotors(robot):
    model = pin.buildModelFromXML(robot.urdf)
    data, order, k = model.createData(), robot.chain_order, robot.dynamics()
    drives = [robot.joints[role].drive for role in order]
    friction = model.damping + [d.motor_friction * d.gear_ratio**2 for d in drives]
    for q, v, a in states():
        # Each rotor spins with the link before its joint, plus its gear along the joint's axis.
        twists = pin.computeJointJacobians(model, data, q[order]).copy()
        rotors = np.zeros((4, 4))
        for index, (role, drive) in enumerate(zip(order, drives, strict=True)):
            spin = np.where(np.arange(4) < index, twists[5], 0.0)
            spin[index] = drive.gear_ratio * twists[2 if robot.joints[role].prismatic else 5, index]
            rotors += drive.rotor_inertia * np.outer(spin, spin)
        expected = pin.rnea(model, data, q[order], v[order], a[order])
        expected = expected + rotors @ a[order] + friction * v[order]
        effort = np.array(generated.inverse_dynamics(q, v, a, k))
        assert_allclose(effort[order], expected, rtol=0, atol=1e-10)
        assert_allclose(generated.forward_dynamics(q, v, effort, k), a, rtol=0, atol=1e-10)


def test_course_dynamics_equal_pinocchios_plus_the_rotors(robot):
    assert_equals_pinocchio_plus_rotors(robot)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("seed", range(3))
def test_dynamics_of_any_joint_order_equal_pinocchios(random_urdf, order, seed):
    robot = load_robot(str(random_urdf(order, seed)))
    joints = [
        dataclasses.replace(joint, drive=Drive(gear, 1e-3 * abs(gear), 1e-3))
        for joint, gear in zip(robot.joints, (10, -7, 30, 4), strict=True)
    ]
    assert_equals_pinocchio_plus_rotors(dataclasses.replace(robot, joints=tuple(joints)))


@pytest.mark.parametrize("order", ORDERS)
def test_pose_jacobian_and_drift_equal_pinocchios(random_urdf, order):
    robot = load_robot(str(random_urdf(order, 5)))
    model = pin.buildModelFromXML(robot.urdf)
    data, tip, chain = model.createData(), model.getFrameId("tip"), robot.chain_order
    world, rows = pin.LOCAL_WORLD_ALIGNED, [0, 1, 2, 5]
    for q, v, _ in states():
        pose, rate, drift = kinematics.tool_motion(robot.geometry, q, v)
        jacobian = pin.computeFrameJacobian(model, data, q[chain], tip, world)[rows]
        pin.forwardKinematics(model, data, q[chain], v[chain], np.zeros(4))
        frame = pin.updateFramePlacement(model, data, tip)
        heading = frame.rotation[:, 0 if abs(frame.rotation[2, 0]) < 0.9 else 1]
        expected_drift = pin.getFrameClassicalAcceleration(model, data, tip, world).vector[rows]
        assert_allclose(pose[:3], frame.translation, rtol=0, atol=1e-10)
        assert abs(math.remainder(pose[3] - math.atan2(heading[1], heading[0]), math.tau)) < 1e-10
        assert_allclose(kinematics.jacobian(robot.geometry, q)[:, chain], jacobian, atol=1e-10)
        assert_allclose(rate, jacobian @ v[chain], rtol=0, atol=1e-10)
        assert_allclose(drift, expected_drift, rtol=0, atol=1e-10)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("side", [1.0, -1.0])
def test_inverse_kinematics_inverts_on_the_side_asked_for(random_urdf, order, side):
    geometry = load_robot(str(random_urdf(order, 6))).geometry
    poses = kinematics.tool_poses(geometry, states()[:, 0])
    q = kinematics.inverse_kinematics(geometry, poses, side)
    assert_allclose(kinematics.tool_poses(geometry, q), poses, rtol=0, atol=1e-10)
    assert {kinematics.elbow_side(geometry, row) for row in q} == {side}


def test_payload_is_a_point_mass_on_the_tool(robot):
    for q, v, a in states():
        jacobian = kinematics.jacobian(robot.geometry, q)[:3]
        drift = kinematics.tool_motion(robot.geometry, q, v)[2][:3]
        force = 7.0 * (jacobian @ a + drift + [0, 0, 9.81])
        loaded, bare = (generated.inverse_dynamics(q, v, a, robot.dynamics(m)) for m in (7.0, 0.0))
        assert_allclose(np.subtract(loaded, bare), jacobian.T @ force, rtol=0, atol=1e-10)


def test_energy_is_conserved_without_friction_or_effort(random_urdf, robot):
    for arm in (robot, load_robot(str(random_urdf("PRRR", 7)))):
        joints = tuple(
            dataclasses.replace(
                joint, damping=0.0, drive=dataclasses.replace(joint.drive, motor_friction=0.0)
            )
            for joint in arm.joints
        )
        k = dataclasses.replace(arm, joints=joints).dynamics()
        q, v = (0.3, -1.0, 0.5, 0.2), (2.0, -1.5, -1.0, 3.0)
        before = generated.energy(q, v, k)
        for _ in range(2000):
            q, v = generated.step(q, v, kinematics.REST, 1e-3, k)
        assert abs(q[2] - 0.5) > 1, "the slide must have traded energy by falling"
        assert generated.energy(q, v, k) == pytest.approx(before, abs=1e-7)


def test_generated_code_is_fresh():
    """Compared numerically, because SymPy's versions order the terms differently."""
    fresh = {}
    exec(generate_source(), fresh)
    assert fresh["PARAMETERS"] == generated.PARAMETERS
    parameters = np.random.default_rng(2).uniform(0.5, 1.5, len(generated.PARAMETERS))
    k, fresh_k = generated.constants(parameters), fresh["constants"](parameters)
    for q, v, a in states():
        for name, arguments in {
            "mass_matrix": (q,),
            "energy": (q, v),
            "inverse_dynamics": (q, v, a),
            "forward_dynamics": (q, v, a),
            "step": (q, v, a, 1e-3),
        }.items():
            committed = getattr(generated, name)(*arguments, k)
            assert_allclose(committed, fresh[name](*arguments, fresh_k), rtol=1e-7, err_msg=name)
