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
from scara_control.model.path_kinematics import follow_path
from scara_control.model.trajectory import Trajectory

ORDERS = ["RRPR", "PRRR", "RPRR", "RRRP", "RRP", "PRR", "RPR"]
UPS = {"z": (0, 0, 1), "y": (0, 1, 0), "-x": (-1, 0, 0)}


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


def assert_equals_pinocchio_plus_motors(robot, urdf, ratios, rotors, frictions, up=(0, 0, 1)):
    """Row i of ``ratios`` is motor i's angle per unit of each joint, all from base to tool."""
    model = pin.buildModelFromXML(urdf)
    model.gravity = pin.Motion(-9.81 * np.array(up, float), np.zeros(3))
    data, order, k = model.createData(), robot.chain_order, robot.dynamics()
    friction = np.diag(model.damping) + ratios.T @ np.diag(frictions) @ ratios
    for state in states():
        state[:, len(order) :] = 0
        q, v, a = state[:, order]
        # Each rotor spins with the link before its joint, plus its motor about the joint's axis.
        twists = pin.computeJointJacobians(model, data, q)
        turning, axes = up @ twists[3:], up @ (twists[3:] + twists[:3] * ~twists[3:].any(axis=0))
        spins = np.tril(np.tile(turning, (len(order), 1)), -1) + axes[:, None] * ratios
        expected = pin.rnea(model, data, q, v, a) + spins.T @ np.diag(rotors) @ spins @ a
        effort = np.array(generated.inverse_dynamics(*state, k))
        assert_allclose(effort[order], expected + friction @ v, rtol=0, atol=1e-10)
        assert not effort[len(order) :].any()
        assert_allclose(generated.forward_dynamics(*state[:2], effort, k), state[2], atol=1e-9)


def test_course_dynamics_equal_pinocchios_plus_the_rotors(robot, course_urdf):
    motors = [1e-4, 1e-4, 0.01, 0.005]
    assert_equals_pinocchio_plus_motors(robot, course_urdf, np.diag([1, 1, 50, 20]), motors, motors)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("up", UPS)
def test_dynamics_of_any_scara_equal_pinocchios(load, random_urdf, order, up):
    rng, size = np.random.default_rng(list((order + up).encode())), len(order)
    ratios = rng.uniform(-30, 30, (size, size)).round(3)
    rotors, frictions = rng.uniform(0, 0.01, (2, size)).round(4)
    joints = {
        f"joint{i}": {
            "gear_ratio": ratios[i, i].item(),
            "coupling": {f"joint{j}": ratios[i, j].item() for j in range(size) if j != i},
            "rotor_inertia": rotors[i].item(),
            "motor_friction": frictions[i].item(),
        }
        for i in range(size)
    }
    urdf = random_urdf(order, rng, UPS[up])
    robot = load(urdf, f"up: {up}\njoints: {joints}")
    assert_equals_pinocchio_plus_motors(robot, urdf, ratios, rotors, frictions, UPS[up])


def test_a_belt_drives_motor_rides_on_the_link_that_is_named(load, course_urdf):
    """An elbow motor on the base turns by 10 (θ1 + θ2), and is carried by nothing."""
    motor = "{gear_ratio: 10, coupling: {theta1: 10}, rotor_inertia: 0.01, motor_link: base_link}"
    bare, belted = (
        np.array(generated.mass_matrix(kinematics.REST, load(course_urdf, extra).dynamics()))
        for extra in ("", f"joints: {{theta2: {motor}}}")
    )
    assert_allclose(belted - bare, np.outer([1, 1, 0, 0], [1, 1, 0, 0]), rtol=0, atol=1e-12)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("up", UPS)
def test_pose_jacobian_and_drift_equal_pinocchios(load, random_urdf, order, up):
    robot = load(random_urdf(order, list((up + order).encode()), UPS[up]), f"up: {up}")
    model, vertical = pin.buildModelFromXML(robot.urdf), "xyz".index(up[-1])
    data, tip, chain = model.createData(), model.getFrameId("tip"), robot.chain_order
    world, rows = pin.LOCAL_WORLD_ALIGNED, [0, 1, 2, 3 + vertical]
    for q, v, _ in states() * (np.arange(4) < len(order)):
        pose, rate, drift = kinematics.tool_motion(robot.geometry, q, v)
        jacobian = pin.computeFrameJacobian(model, data, q[chain], tip, world)[rows]
        pin.forwardKinematics(model, data, q[chain], v[chain], np.zeros(len(order)))
        frame = pin.updateFramePlacement(model, data, tip)
        axes = np.roll(frame.rotation, 2 - vertical, axis=0)
        heading = axes[:, 0 if abs(axes[2, 0]) < 0.9 else 1]
        expected_drift = pin.getFrameClassicalAcceleration(model, data, tip, world).vector[rows]
        assert_allclose(pose[:3], frame.translation, rtol=0, atol=1e-10)
        assert abs(math.remainder(pose[3] - math.atan2(heading[1], heading[0]), math.tau)) < 1e-10
        assert_allclose(kinematics.jacobian(robot.geometry, q)[:, chain], jacobian, atol=1e-10)
        assert_allclose(rate, jacobian @ v[chain], rtol=0, atol=1e-10)
        assert_allclose(drift, expected_drift, rtol=0, atol=1e-10)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("side", [1.0, -1.0])
def test_inverse_kinematics_inverts_on_the_side_asked_for(load, random_urdf, order, side):
    geometry = load(random_urdf(order, 6, UPS["y"]), "up: y").geometry
    poses, (_, rates, accelerations) = (
        kinematics.tool_poses(geometry, states()[:, 0]),
        states().swapaxes(0, 1),
    )
    task = Trajectory(np.zeros(len(poses)), poses, rates, accelerations)
    _, positions, velocities, joint_accelerations = follow_path(geometry, task, side).arrays
    for row, (q, v, a) in enumerate(zip(positions, velocities, joint_accelerations, strict=True)):
        pose, rate, drift = kinematics.tool_motion(geometry, q, v)
        found = (pose, rate, kinematics.jacobian(geometry, q) @ a + drift)
        assert_allclose(found, [values[row] for values in task.arrays[1:]], rtol=0, atol=1e-7)
        assert kinematics.elbow_side(geometry, q) == side


@pytest.mark.parametrize("order", ["", "PRRR", "RRP"])
def test_payload_is_a_point_mass_on_the_tool(robot, load, random_urdf, order):
    robot = load(random_urdf(order, 8)) if order else robot
    for q, v, a in states() * (np.arange(4) < len(robot.chain_order)):
        jacobian = kinematics.jacobian(robot.geometry, q)[:3]
        drift = kinematics.tool_motion(robot.geometry, q, v)[2][:3]
        force = 7.0 * (jacobian @ a + drift + [0, 0, 9.81])
        loaded, bare = (generated.inverse_dynamics(q, v, a, robot.dynamics(m)) for m in (7.0, 0.0))
        real = robot.chain_order
        assert_allclose(
            np.subtract(loaded, bare)[real], (force @ jacobian)[real], rtol=0, atol=1e-10
        )


def test_energy_is_conserved_without_friction_or_effort(load, random_urdf, robot):
    for arm in (robot, load(random_urdf("PRRR", 7))):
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
